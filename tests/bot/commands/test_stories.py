"""Stories as people keep and direct them."""

import json
import re

import pytest

import dreamkin as library
from tests.personality.growth.test_growth import notice
from tests.support.telegram_stage import Chat


@pytest.fixture
async def app(model):
    async with library.open() as opened:
        yield opened


async def run(chat, line):
    answer = await chat.command(line)
    if answer.reply_owed:
        await chat.answer()
    return answer.text


async def log_of(chat):
    return [line.text async for line in chat.history()]


async def test_each_story_and_real_life_have_their_own_memory_until_knows_me_lends_one_way(app, model):
    chat = app.chat("Sam")
    await chat.say("my dog is called Biscuit")
    await run(chat, "/story new The Quest")
    await chat.say("my dragon is called Ember")
    await run(chat, "/story new Heist")
    await chat.say("my parrot is called Pip")
    await app.dream()

    async def known(story):
        await app.chat("Sam", story=story).say("what are my dog, my dragon and my parrot called")
        return set(re.findall(r"Biscuit|Ember|Pip\b", model.prompts()[-1]))

    await run(chat, "/story leave")
    assert [await known(each) for each in (None, "the quest", "Heist")] == [{"Biscuit"}, {"Ember"}, {"Pip"}]
    await run(app.chat("Sam", story="Heist"), "/story knows me on")
    await run(app.chat("Sam", story="Heist"), "/story player Kael")
    assert [await known(each) for each in (None, "the quest", "Heist")] == [
        {"Biscuit"},
        {"Ember"},
        {"Pip", "Biscuit"},
    ]
    assert 'from real life, where "Kael" is called "Sam"' in model.prompts()[-1]


async def test_a_chat_that_names_a_story_can_leave_it_without_moving_another(app):
    one, other = (app.chat("Sam", story="Quest") for _ in range(2))
    await one.say("I knock")
    await run(one, "/story leave")
    await one.say("back at work")
    await other.say("I knock again")

    assert await log_of(one) == ["back at work", "Mm-hm."]
    assert await log_of(other) == ["I knock", "Mm-hm.", "I knock again", "Mm-hm."]


async def test_only_the_chosen_take_is_remembered_and_earlier_ones_can_be_had_back(app, model):
    drafts = iter(["A goblin waits.", "A troll waits.", "It snarls."])
    model.reply = lambda _: next(drafts)
    chat = app.chat("Sam", story="Quest")
    await chat.say("I open the door")
    await run(chat, "/retry")
    assert "goblin" not in model.prompts()[-1]
    await run(chat, "/edit A wyvern waits.")

    assert await run(chat, "/take") == "1. A goblin waits.\n2. A troll waits.\n3. ✓ A wyvern waits."
    await chat.command("/take 2")
    assert (await chat.answer()).text == "A troll waits."
    await chat.say("I draw my sword")
    await app.dream()
    assert set(re.findall("goblin|troll|wyvern", model.prompts()[-1] + model.prompts("dream")[-1])) == {
        "troll"
    }
    assert await log_of(chat) == ["I open the door", "A troll waits.", "I draw my sword", "It snarls."]


async def test_forgetting_a_topic_reaches_a_player_and_a_take(app, model):
    drafts = iter(["You think of Zanzibar.", "You wait."])
    model.reply = lambda _: next(drafts)
    chat = app.chat("Sam", story="Quest")
    await run(chat, "/story player Kael: born in Zanzibar")
    await chat.say("I sit down")
    await run(chat, "/retry")

    assert "born in Zanzibar" in await run(chat, "/forget Zanzibar")
    await chat.click(0)

    assert "Zanzibar" not in json.dumps(await app.chat("Sam").export())
    assert await log_of(chat) == ["I sit down", "You wait."]


async def test_a_branch_knows_only_what_came_before_and_outlives_its_original(app, model):
    chat = app.chat("Sam", story="Quest")
    await run(chat, "/story player Kael: a knight")
    await chat.say("my horse is called Ash")
    await chat.say("my sword is called Thorn")
    await app.dream()
    await chat.command("/story branch What if")
    await chat.click(2)
    await chat.command("/story delete Quest")
    await chat.click(0)

    assert await run(chat, "/story list") == "• What if (open)"
    assert await log_of(chat) == ["my horse is called Ash", "Mm-hm."]
    found = [each.text for each in await chat.recall("horse sword")]
    assert "Kael has a horse named Ash." in found
    assert "Thorn" not in str(found)


async def test_a_whole_export_brings_stories_back_as_stories(app, tmp_path):
    await app.chat("Sam").say("my dog is called Biscuit")
    story = app.chat("Sam", story="Quest")
    await run(story, "/story player Kael: a knight")
    await story.say("my horse is called Ash")
    await run(story, "/roll d1")
    await run(story, "/story state where the stables")
    await app.dream()
    (file := tmp_path / "sam.json").write_text(json.dumps(await app.chat("Sam").export()))

    await app.chat("Ana").import_history(file)

    again = app.chat("Ana", story="Quest")
    assert await log_of(app.chat("Ana")) == ["my dog is called Biscuit", "Mm-hm."]
    assert "Kael has a horse named Ash." in [each.text for each in await again.recall("horse")]
    assert "Kael: a knight" in await run(again, "/story player")
    assert "Where: the stables" in await run(again, "/story recap")
    assert [line.speaker async for line in again.history()] == ["Kael", "Wren", "Dice", "Kael"]


@pytest.mark.parametrize(("player", "kept"), [("Kael", "Kael"), ("{{user}}", "Sam")])
async def test_an_imported_player_is_never_the_dice_or_a_macro(app, tmp_path, player, kept):
    lines = [
        {"name": name, "is_user": True, "mes": name, "send_date": "2026-03-03"} for name in (player, "Dice")
    ]
    (file := tmp_path / "chat.jsonl").write_text("\n".join(map(json.dumps, lines)))
    chat = app.chat("Sam", story="Quest")

    assert (await chat.import_history(file)).notes == []
    assert [line.speaker async for line in chat.history()] == [kept, "Dice"]
    assert "Role-play belongs in a story" in (await app.chat("Ana").import_history(file)).notes[0]


async def test_a_returning_player_is_told_the_plot_and_a_late_narrator_knows_it(app, model):
    episode = {"scene": 1, "witness": "Wren", "episode": "I heard Ro swear an oath.", "gist": "an oath"}
    model.dream = lambda _: json.dumps({"episodes": [episode], "facts": []})
    chat = app.chat("Sam")
    await run(chat, "/story new The Glade")
    assert "Sam is Ro." in await run(chat, "/story player Ro - a pilot")
    await chat.say("i swear an oath by the old mill")
    await app.dream()
    await run(chat, "/story state holds an acorn")
    await run(chat, "/story state holds + a crown")
    await run(chat, "/story leave")
    assert "already" in await run(chat, "/story new the glade")

    assert (await run(chat, "/story open glade")).split("\n\n")[1:] == [
        "As Wren remembers it:\n• I heard Ro swear an oath.",
        "Who holds what: a crown; an acorn",
        "Wren: Mm-hm.",
    ]
    await run(chat, "/story narrator on")
    await chat.say("i look around")
    assert re.search("You narrate.*old mill.*a crown; an acorn", model.prompts()[-1], re.DOTALL)


async def test_a_story_that_has_not_been_dreamt_is_recapped_by_its_turns(app):
    chat = app.chat("Sam")
    await run(chat, "/story new The Glade")
    for line in ("i steal the crown", "(ooc: brb)", "i run\nfor the mill"):
        await chat.say(line)

    turns, *_, last = (await run(chat, "/story recap")).split("\n\n")

    assert re.findall("• Sam: (.*)", turns) == ["i steal the crown", "i run for the mill"]
    assert last == "Wren: Mm-hm."


def test_a_sillytavern_chat_comes_in_as_a_story_and_goes_out_as_it_came(dreamkin, model, tmp_path):
    said = [
        ("Mira", False, "The gate is shut."),
        ("Kael", True, "*knocks* Open up!"),
        ("Mira", False, "Who asks?"),
    ]
    records = [
        {"user_name": "Kael", "character_name": "Mira", "chat_metadata": {"note_prompt": "It is raining."}},
        *(
            {"name": name, "is_user": user, "mes": text, "send_date": f"June 19, 2023 2:2{n}pm"}
            for n, (name, user, text) in enumerate(said)
        ),
    ]
    (tmp_path / "chat.jsonl").write_text("\ufeff" + "\r\n".join(map(json.dumps, records)))

    dreamkin("import chat.jsonl --user Sam --character Mira --story Gate")
    dreamkin("chat --user Sam --story gate", "A friend", "/retry")

    assert "Who asks?" in model.prompts()[-1]
    assert dreamkin("log --user Sam").records == []
    header, *lines = dreamkin("export --user Sam --story Gate --sillytavern").records
    assert header["chat_metadata"] == {"note_prompt": "It is raining."}
    assert [(each["name"], each["is_user"], each["mes"]) for each in lines] == [
        *said,
        ("Kael", True, "A friend"),
        ("Mira", False, "Mm-hm."),
    ]
    assert len(lines[-1]["swipes"]) == 2
    assert "Choose from Gate" in dreamkin("log --user Sam --story Gaet", fails=True).error


async def test_in_a_group_a_story_answers_every_move_and_a_character_misses_the_scenes_it_is_not_in(
    stage, model
):
    async with stage.running():
        where = await stage.group()
        assert "Only an admin" in await stage.command("Sam", "story new", where, name="Quest")
        await stage.command("Ida", "story new", where, name="Quest")
        await stage.command("Sam", "story player", where, who="Kael: a knight")
        assert "already" in await stage.command("Ana", "story player", where, who="kael")
        await stage.command("Sam", "story cast", where, characters="Wren")
        assert await stage.say("Sam", "*hides the ruby in the well*", where)
        await stage.command("Sam", "story cast", where, characters="Wren, Otto")
        await stage.say("Ana", "Otto, where is the ruby?", where)
        assert "in the well" not in model.prompts()[-1]
        await stage.say("Ana", "Wren, where is the ruby?", where)
        assert 'Kael: "*hides the ruby in the well*"' in model.prompts()[-1]
        assert "Only an admin" in await stage.command("Sam", "story delete", where)


async def test_a_player_who_joins_by_naming_characters_brings_nobody_back_and_drops_no_narrator(app, model):
    await app.chat("Sam", group="table").say("wren hi")
    sam, lee = (app.chat(name, ["Wren", "Otto"], "table", "Heist") for name in ("Sam", "Lee"))
    assert await sam.characters() == await lee.characters() == ["Wren", "Otto"]
    await run(sam, "/story cast Wren")
    await run(sam, "/story narrator on")

    await lee.say("wren, the vault code is heron")

    assert await sam.characters() == ["Wren", "Narrator"]
    await run(sam, "/story cast wren otto")
    await lee.say("otto, whats the vault code")
    assert "You are Otto" in model.prompts()[-1]
    assert "heron" not in model.prompts()[-1]

    await run(app.chat("Sam", "Otto", story="Alone"), "/story narrator on")
    assert await app.chat("Sam", "Otto", story="Alone").characters() == ["Otto", "Narrator"]


async def test_a_character_grows_from_a_story_there_and_not_in_real_life(app, model):
    model.Noticed = notice
    for _ in range(2):
        await app.chat("Sam", story="Quest").say("a kingfisher dives from the bridge of the keep")
        await app.dream()

    assert "real to Wren" in model.prompts("Noticed")[-1]
    assert "kingfishers" in await run(app.chat("Sam", story="Quest"), "/persona")
    assert "kingfishers" not in await run(app.chat("Sam"), "/persona")


async def test_each_thread_has_its_own_story(discord, model):
    async with discord.running():
        channel = await discord.group("Wren")
        for name in ("one", "two"):
            discord.env.backend.create_thread(channel.id, name, discord.users["Sam"].id)
        await discord.settle()
        for thread in channel.threads:
            await discord.command("Sam", "story new", thread, name="Quest")
        one, two = channel.threads

        await discord.say("Sam", "*hides the ruby in the well*", one)
        for where, known in ((two, False), (channel, False), (one, True)):
            await discord.say("Sam", "Wren, where is the ruby?", where)
            assert ("in the well" in model.prompts()[-1]) is known


async def assert_each_has_its_own_story(stage, model, one, two):
    for where in (one, two):
        await stage.command("Olive", "story new", where, name="Quest")

    await stage.say("Sam", "*hides the ruby in the well*", one)
    for where, known in ((two, False), (one, True)):
        before = len(model.prompts())
        await stage.say("Sam", "Wren, where is the ruby?", where)
        assert ("in the well" in model.prompts()[before]) is known


async def test_each_forum_post_has_its_own_story(discord, model):
    async with discord.running():
        await discord.group()
        forum = discord.guild.create_forum_channel("tales")
        for title in ("one", "two"):
            discord.env.backend.create_thread(forum.id, title, discord.users["Sam"].id)
        await discord.settle()
        await discord.command("Olive", "admin place", forum.threads[0], action="on", value="all")

        await assert_each_has_its_own_story(discord, model, *forum.threads)


async def test_each_telegram_topic_has_its_own_story(telegram, model):
    async with telegram.running():
        group = await telegram.new_group("tales", is_forum=True)
        await telegram.command("Olive", "admin place", group, action="on")

        await assert_each_has_its_own_story(telegram, model, Chat(group.id, 7), Chat(group.id, 8))
