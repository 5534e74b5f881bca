from datetime import timedelta

from dreamkin_bot.commands.command import NOT_AN_ADMIN
from dreamkin_bot.commands.router import EXPIRED
from dreamkin_memory.privacy.expiry import expire
from dreamkin_memory.store.tables.operations import buttons


async def test_reactions_ask_for_another_take_or_remove_a_reply_but_not_someone_else_s(stage, model):
    takes = iter(["Rain, I think.", "Sun, all day."])
    model.reply = lambda asked: next(takes)
    again, remove = stage.GESTURES
    async with stage.running():
        cafe = await stage.group("Wren")
        await stage.say("Sam", "Wren, what is the weather doing", cafe)

        await stage.react("Ben", stage.last_reply(cafe), remove, cafe)
        assert stage.log()[1:] == ["Wren: Rain, I think."]
        await stage.react("Sam", stage.last_reply(cafe), again, cafe)
        assert stage.log()[1:] == ["Wren: Sun, all day."]
        await stage.react("Sam", stage.last_reply(cafe), remove, cafe)
        assert stage.log()[1:] == []
        assert not [text for text in stage.received(cafe) if "Rain" in text or "Sun" in text]


async def test_in_a_story_a_reaction_to_an_earlier_reply_leaves_the_last_one_alone(discord, model):
    takes = iter(["The rope holds.", "The mast sways.", "The mast snaps."])
    async with discord.running():
        cafe = await discord.group("Wren")
        await discord.command("Ida", "story new", cafe, name="Voyage")
        model.reply = lambda asked: next(takes)
        await discord.say("Sam", "I haul the rope", cafe)
        earlier = discord.last_reply(cafe)
        await discord.say("Sam", "I climb the mast", cafe)

        await discord.react("Sam", earlier, discord.GESTURES[0], cafe)
        assert discord.log()[-1] == "Wren: The mast sways."


async def test_a_moderator_role_can_quiet_block_and_erase_and_no_more(discord):
    async with discord.running():
        cafe = await discord.group()
        role = discord.guild.create_role("Mods")
        discord.env.backend.add_member_role(discord.guild.id, discord.users["Ana"].id, role.id)
        await discord.say("Ben", "the vault code is 4471", cafe)
        assert await discord.command("Ana", "admin quiet", cafe) == NOT_AN_ADMIN

        assert role.mention in await discord.command("Ida", "admin moderator", cafe, who=role.mention)
        assert "Only an admin" in await discord.command("Ana", "admin block", cafe, who="@everyone")
        assert "listen but not speak" in await discord.command("Ana", "admin quiet", cafe)
        await discord.command("Ana", "forget", cafe, about_message=discord.last)
        await discord.click_button("Ana", discord.buttons("Ana")[0])
        assert (await discord.command("Ana", "admin block", cafe, who="Ben")).startswith("Ben (")
        await discord.say("Ben", "it is still 4471", cafe)

        assert discord.log() == []
        assert await discord.command("Ana", "admin cast", cafe, characters="Otto") == NOT_AN_ADMIN
        assert await discord.command("Ana", "admin moderator", cafe, who="Sam") == NOT_AN_ADMIN


async def test_whom_a_note_is_about_is_told_and_can_take_it_down(stage):
    async with stage.running():
        cafe = await stage.group()
        await stage.say("Ana", "morning all", cafe)
        await stage.command("Sam", "remember", cafe, text="ana is a thief")
        await stage.settle()
        assert stage.received(cafe)[-1].startswith("Sam has pinned a note about Ana")
        assert "Nobody has pinned" in await stage.command("Ben", "contest", cafe)

        await stage.command("Ida", "admin block", cafe, who="Ana")
        assert await stage.command("Ana", "contest", cafe) == "1. Sam said: “ana is a thief”"
        await stage.click_button("Ana", "Take down 1")

        assert stage.log() == ["Ana: morning all"]
        assert "thief" not in await stage.command("Ida", "admin memory", cafe)


async def test_members_dms_can_be_switched_off(telegram, configure):
    configure(access__members_dms=False)
    async with telegram.running():
        cafe = await telegram.group()
        assert await telegram.say("Ben", "Wren, hello", cafe) == ["Wren: Mm-hm."]

        await telegram.say("Ben", "just us now")
        assert "Ben: just us now" not in telegram.log()


async def test_someone_who_is_not_remembered_stays_in_the_scene_and_is_answered_the_next_day(
    stage, model, configure
):
    configure(reply__window=6, groups__stale_minutes=9999)
    async with stage.running():
        cafe = await stage.group()
        await stage.command("Ben", "privacy", cafe, choice="pause")
        await stage.say("Ben", "Otto, I have barred the cellar door", cafe)
        his = stage.last_reply(cafe)
        for number in range(6):
            await stage.say("Sam", f"Otto, this is line {number}", cafe)
        assert "line 0" not in model.prompts()[-1]
        assert "barred the cellar" in model.prompts()[-1]
        assert not [each for each in model.prompts("summary") if "cellar" in each]

        await stage.say("Sam", "Wren, good night", cafe)
        await stage.installation.store.write(expire, None, stage.installation.now() + timedelta(days=1))
        await stage.say("Ben", "and is it still shut", cafe, reply_to=his)
        assert (stage.speakers(cafe)[-1], "cellar" in model.prompts()[-1]) == ("Otto", False)


async def test_a_stored_button_cannot_be_read_without_its_token_and_ends_in_time(telegram):
    async with telegram.running():
        await telegram.command("Sam", "character")
        with telegram.installation.store.reading() as db:
            stored = db.execute(buttons.select()).all()
        assert stored
        assert not [row for row in stored if b"Otto" in row.sealed]

        later = telegram.installation.now() + timedelta(days=1)
        telegram.installation.clock = lambda: later
        assert await telegram.click_button("Sam", "Otto") == EXPIRED


async def test_asking_for_another_take_counts_towards_the_rate_limit(telegram, model, configure):
    configure(safety__messages_a_minute=3)
    async with telegram.running():
        await telegram.say("Sam", "tell me a joke")
        for _ in range(5):
            await telegram.react("Sam", telegram.last_reply("Sam"), telegram.GESTURES[0], None)

    assert len(model.prompts()) == 3


async def test_continuing_a_reply_counts_once_towards_the_rate_limit(telegram, model, configure):
    configure(safety__messages_a_minute=2)
    async with telegram.running():
        await telegram.say("Sam", "tell me a joke")
        assert "goes on" in await telegram.command("Sam", "continue")
