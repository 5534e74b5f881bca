"""What must hold on every platform."""

from datetime import timedelta

from dreamkin_bot.work.dispatch import CANNOT_ANSWER
from dreamkin_bot.work.dreaming import dreamer_of
from tests.support.waiting import until


async def test_the_dogs_name_is_remembered_after_a_dream_and_a_restart(stage, model, configure):
    configure(reply__window=4)
    async with stage.running():
        await stage.talk("Sam", "My dog is called Biscuit")
        for filler in ("Long day", "Soup for dinner", "Rain again", "Time for bed"):
            await stage.talk("Sam", filler)
        assert "Biscuit" not in model.prompts()[-1]
        await dreamer_of(stage.installation).dream(asked=True)

    model.reply = lambda asked: "Biscuit!" if "Biscuit" in asked.text else "I don't know."
    async with stage.running():
        assert await stage.talk("Sam", "What is my dog's name?") == ["Biscuit!"]
        why = await stage.command("Sam", "why")
        assert "Sam has a dog named Biscuit." in why
        assert "“My dog is called Biscuit”" in why
        assert "Sam has a dog named Biscuit." in await stage.command("Sam", "memory")
        assert "Biscuit" in await stage.command("Sam", "memory", about="my dog")

        assert await stage.talk("Ana", "What is my dog's name?") == ["I don't know."]
        assert not any(word in model.prompts()[-1] for word in ("Sam", "Long day", "They chatted"))
        for command, options in [("why", {}), ("memory", {}), ("memory", {"about": "dog named"})]:
            assert "Biscuit" not in await stage.command("Ana", command, **options)


async def test_every_command_is_offered_and_explained(stage, model):
    async with stage.running():
        explained = await stage.command("Sam", "help")
        offered = await stage.offered()

    assert {"help", "memory", "why"} <= set(offered)
    assert all(f"/{command}" in explained for command in offered)
    assert model.asked == []


async def test_a_long_reply_arrives_whole(stage, model):
    sentences = [f"Sentence {number} has a dog 🐕 in it." for number in range(200)]
    model.reply = lambda asked: " ".join(sentences)
    async with stage.running():
        parts = await stage.talk("Sam", "Tell me everything")

    assert len(parts) > 1
    assert " ".join(parts) == " ".join(sentences)


async def test_quick_lines_get_one_reply(stage, model, configure):
    configure(reply__burst_seconds=1)
    async with stage.running():
        await stage.send("Sam", "so")
        await stage.send("Sam", "guess what")
        assert await stage.say("Sam", "I got the job") == ["Mm-hm."]

    assert model.asked[0].last.endswith("so\nguess what\nI got the job")


async def test_a_model_that_is_down_is_owned_up_to_without_its_address(stage, model):
    model.down = True
    async with stage.running():
        assert await stage.talk("Sam", "hello") == [CANNOT_ANSWER]


async def test_the_schedule_dreams_scenes_that_have_ended(stage, model, configure):
    configure(dream__every_minutes=0.002)
    async with stage.running():
        await stage.talk("Sam", "My dog is called Biscuit")
        tomorrow = stage.installation.clock() + timedelta(days=1)
        stage.installation.clock = lambda: tomorrow

        assert "Biscuit" in (await until(lambda: model.prompts("dream")))[0]
