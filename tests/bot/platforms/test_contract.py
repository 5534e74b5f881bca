"""What must hold on every platform."""

import asyncio
import re
from dataclasses import replace
from datetime import timedelta
from zoneinfo import ZoneInfo

from dreamkin_bot.commands.command import NOT_AN_ADMIN, Answer
from dreamkin_bot.commands.registry import COMMANDS
from dreamkin_bot.platforms.signatures import File
from dreamkin_bot.prompts import prompt as template
from dreamkin_bot.runtime.worker import CANNOT_ANSWER, OUT_OF_WORDS
from dreamkin_memory.log.people import Address
from dreamkin_memory.log.places import find_place
from dreamkin_memory.work import outbox
from tests.support.model_server import completion
from tests.support.waiting import until

ATTACHED = template("reply.attached")


async def test_the_dogs_name_is_remembered_after_a_dream_and_a_restart(stage, model, configure):
    configure(reply__window=4)
    async with stage.running():
        await stage.talk("Sam", "My dog is called Biscuit")
        for filler in ("Long day", "Soup for dinner", "Rain again", "Time for bed"):
            await stage.talk("Sam", filler)
        assert "Biscuit" not in model.prompts()[-1].partition("You learned from")[0]
        await stage.installation.dreams.dream(asked=True)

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


async def test_a_photo_and_three_quick_lines_get_one_reply_that_has_seen_it(stage, model, configure):
    configure(reply__burst_seconds=0.5, vision_model__name="eyes")
    model.reply = lambda asked: "A red kite\nover a hill." if asked.body["model"] == "eyes" else "Lovely."
    async with stage.running():
        await stage.send("Sam", "look", photo=b"pixels")
        await stage.send("Sam", "so")
        await stage.send("Sam", "guess what")
        assert await stage.say("Sam", "I made it") == ["Lovely."]

    looked, replied = model.asked
    assert "base64,cGl4ZWxz" in looked.text
    assert ATTACHED in replied.last
    assert "test-token" not in looked.text + str(looked.headers)
    assert replied.last.endswith("look\n[image: A red kite over a hill.]\nso\nguess what\nI made it")


async def test_with_no_model_that_can_see_that_is_said_once(stage, model):
    async with stage.running():
        notice, _ = await stage.say("Sam", "look", photo=b"pixels")
        assert "can't see pictures" in notice
        assert await stage.say("Sam", "and this", photo=b"pixels") == ["Mm-hm."]

    assert model.asked[-1].last.endswith("and this\n[image: not seen]")
    assert ATTACHED not in model.asked[-1].last


async def test_an_edit_or_a_message_that_arrives_while_the_model_writes_is_taken_in(stage, model):
    loop, first = asyncio.get_running_loop(), []

    async def interrupt():
        stage.post_edit(first[0], "I live in Bergen")
        stage.post("Sam", "by the harbour")
        await until(lambda: len(stage.log()) == 2)

    def reply(asked):
        if len(model.asked) == 1:
            asyncio.run_coroutine_threadsafe(interrupt(), loop).result()
        return asked.last.rpartition("\n\n")[2]

    model.reply = reply
    async with stage.running():
        first.append(await stage.send("Sam", "I live in Oslo"))
        await stage.settle()

        assert stage.received("Sam") == ["I live in Bergen\nby the harbour"]
        assert not any("Oslo" in line for line in stage.log())


async def test_code_and_odd_marks_arrive_whole_in_a_group(stage, model):
    code = [f"print({number} * {number})  # line {number}" for number in range(200)]
    model.reply = lambda asked: "\n".join(["--- a lone _ and 2*3*4", "```python", *code, "```"])
    async with stage.running():
        parts = await stage.say("Sam", "Otto, show me", await stage.group())

    assert "--- a lone _ and 2*3*4" in parts[0]
    assert all(part.count("```") % 2 == 0 for part in parts)
    assert [line for part in parts for line in part.splitlines() if line.startswith("print")] == code


async def test_new_clears_the_view_and_forgets_nothing_and_another_character_knows_none_of_it(stage, model):
    async with stage.running():
        await stage.say("Sam", "The picnic is at Heron Lake")
        await stage.command("Sam", "new")
        await stage.command("Sam", "timezone", where="são paulo")
        await stage.say("Sam", "Good morning")
        assert "Heron" not in model.prompts()[-1]
        assert (
            f"{stage.installation.clock().astimezone(ZoneInfo('America/Sao_Paulo')):, %H}:"
            in model.prompts()[-1]
        )
        await stage.say("Sam", "Where is the picnic?")
        assert "Heron" in model.prompts()[-1]

        await stage.command("Sam", "character")
        assert "now talking with Otto" in await stage.click_button("Sam", "Otto")
        await stage.say("Sam", "Where is the picnic?")
        assert model.prompts()[-1].startswith("You are Otto")
        assert "Heron" not in model.prompts()[-1]


async def test_a_code_links_two_accounts_once_and_lets_the_new_one_in(stage, model):
    async with stage.running():
        await stage.say("Sam", "The picnic is at Heron Lake")
        code = re.search(r"/link (\S+)", await stage.command("Sam", "link"))[1]
        assert "private" in await stage.command("Eve", "link", code="AAAA-AAAA-AAAA")

        assert stage.account("Sam") in await stage.command("Eve", "link", code=code.lower())
        assert "Linked" in await stage.click_button("Eve", "Yes, that is me")
        await stage.say("Eve", "Where is the picnic?")
        assert "Heron" in model.prompts()[-1]
        assert "wrong, used or too old" in await stage.command("Ana", "link", code=code)

        code = re.search(r"/link (\S+)", await stage.command("Sam", "link"))[1]
        await stage.command("Ana", "link", code=code)
        later = stage.installation.clock() + timedelta(minutes=11)
        stage.installation.clock = lambda: later
        assert "too old" in await stage.click_button("Ana", "Yes, that is me")


async def test_a_notice_has_buttons_for_anyone_and_an_answer_can_carry_a_file(stage, monkeypatch):
    answer = Answer("Here you are.", files=[File("notes.txt", b"hello")])
    monkeypatch.setitem(COMMANDS, "why", replace(COMMANDS["why"], run=lambda call: answer))
    async with stage.running():
        await stage.command("Sam", "why")
        assert await stage.files("Sam") == {"notes.txt": b"hello"}

        cafe = await stage.group()
        with stage.installation.store.writing() as db:
            place = find_place(db, Address(stage.platform.name, str(cafe.id)))
            outbox.post_notice(db, place.id, "Too loud?", {"Hush": "admin quiet 5m"})
        await stage.dispatcher.sweep()
        await stage.settle()
        for name, outcome in (("Sam", NOT_AN_ADMIN), ("Ida", "listen but not speak")):
            stage.look_at(name, cafe)
            assert outcome in await stage.click_button(name, "Hush")


async def test_a_voice_note_is_answered_by_its_words(stage, model, configure):
    configure(transcription_model__name="ears")
    async with stage.running():
        assert await stage.say("Sam", "", voice=b"good morning") == ["Mm-hm."]

    assert model.asked[-1].last.endswith("[voice note: good morning]")


async def test_a_reply_that_is_taken_back_leaves_the_chat_with_all_its_parts(stage, model):
    def replies(where):
        return [text for text in stage.received(where or "Sam") if "draft" in text]

    async with stage.running():
        for where in (None, await stage.group(cast="Wren")):
            model.reply = lambda asked: " ".join(f"A poor draft, line {n}." for n in range(250))
            assert len(await stage.say("Sam", "Wren, tell me everything", where)) > 1
            model.reply = lambda asked: "A better draft."
            await stage.command("Sam", "retry", where)
            assert replies(where) == ["A better draft."]

            await stage.command("Sam", "undo", where)
            assert replies(where) == []


async def test_new_opens_with_the_next_of_a_characters_greetings_and_the_model_knows_which(
    stage, model, home
):
    home.characters.mkdir(parents=True)
    (home.characters / "pip.toml").write_text(
        'name = "Pip"\ngreeting = "Hello."\nother_greetings = ["The ferry is late, {{user}}.", "Snow!"]'
    )
    async with stage.running():
        assert (await stage.command("Sam", "character", name="Pip")).endswith("Pip: Hello.")
        await stage.say("Sam", "hi")
        assert (await stage.command("Sam", "new")).endswith("Pip: The ferry is late, Sam.")
        await stage.say("Sam", "How so?")
        assert "The ferry is late" in model.prompts()[-1]
        assert (await stage.command("Sam", "new")).endswith("Pip: Snow!")


async def test_at_a_spending_cap_the_person_is_told_kindly_and_answered_the_next_day(stage, model, configure):
    configure(spending__daily_tokens_per_person=5000)
    status, body = completion("Hello.")
    model.reply = lambda asked: (status, body | {"usage": {"prompt_tokens": 5000, "completion_tokens": 5}})
    async with stage.running():
        assert await stage.say("Sam", "hello") == ["Hello."]
        assert await stage.say("Sam", "still there?") == [OUT_OF_WORDS]
        assert await stage.say("Ana", "hello") == ["Hello."]

        tomorrow = stage.installation.clock() + timedelta(days=1)
        stage.installation.clock = lambda: tomorrow
        await stage.dispatcher.sweep()
        await stage.settle()
        assert stage.received("Sam")[2:] == ["Hello."]
        assert model.asked[-1].last.endswith("still there?")


async def test_a_characters_own_care_outranks_the_installations_and_a_places_outranks_both(
    stage, model, home
):
    async def care_taken_by(name):
        model.asked.clear()
        await stage.say("Sam", f"{name}, good evening", cafe)
        return (
            "letter"
            if model.prompts("Critique")
            else "checked"
            if "tools" in model.asked[0].body
            else "quick"
        )

    home.characters.mkdir(parents=True)
    (home.characters / "pip.toml").write_text('name = "Pip"\ncare = "quick"')
    async with stage.running():
        cafe = await stage.group(cast="Wren Pip")
        assert [await care_taken_by(name) for name in ("Wren", "Pip")] == ["checked", "quick"]
        await stage.command("Ida", "admin place", cafe, action="care", value="letter")
        assert [await care_taken_by(name) for name in ("Wren", "Pip")] == ["letter", "letter"]
        await stage.command("Ida", "admin place", cafe, action="care", value="default")
        assert await care_taken_by("Pip") == "quick"
