"""Stories in the chat page: takes, edits, branches, players, the state and a cast of several."""

import re

import pytest

from dreamkin_bot.web.studio.application import studio_open

TALK = "/workshop/talk?name=Wren"


async def act(studio, do, status=200, **arguments):
    return await studio.submit("/workshop/talk/act?name=Wren", status, do=do, **arguments)


@pytest.fixture(autouse=True)
async def _in_a_story(studio, model):
    numbers = iter(range(1, 100))
    model.reply = lambda asked: f"Answer {next(numbers)}."
    await studio.submit(TALK, text="my real dog is Biscuit")
    page = await act(studio, "story new", name="The fen")
    assert ("In the story The fen" in page, "Biscuit" in page) == (True, False)


async def test_takes_are_kept_chosen_edited_and_continued(studio):
    await studio.submit(TALK, text="I open the door")
    assert re.search(r"Answer 3\. .*Take 2 of 2", await act(studio, "retry"))
    page = await act(studio, "take", number=1)
    assert ("Answer 2." in page, "Answer 3." in page, "Take 1 of 2" in page) == (True, False, True)
    assert re.search(r"It creaks\. .*Take 3 of 3", await act(studio, "edit", text="It creaks."))
    assert re.search(r"It creaks\..*Answer 4\.", await act(studio, "continue"))
    assert "Give a number" in await act(studio, "take", 400, number=9)

    page = await act(studio, "story leave")
    assert ("Biscuit" in page, "door" in page) == (True, False)


async def test_a_branch_holds_only_what_came_before_it(studio):
    await studio.submit(TALK, text="I go left")
    page = await studio.post(TALK, data={"text": "I fall in"})
    line = re.findall(r'id="line-(\d+)"', page.text)[-3]

    branch = await act(studio, "story branch", line=line)

    assert ("The fen 2" in branch, "I go left" in branch, "I fall in" in branch) == (True, True, False)
    assert "I fall in" in await act(studio, "story open", name="The fen")


async def test_the_player_and_the_state_are_set_in_the_panel_and_reach_the_prompt(studio, model):
    await act(studio, "story player", who="Kael: a knight with no lord")
    await studio.submit(
        "/workshop/talk/story/state?name=Wren", where="a sunken chapel", holds="Kael has the key"
    )

    assert "Kael I look around" in await studio.submit(TALK, text="I look around")
    for shown in (model.prompts()[-1], await studio.read("/workshop/talk/story", name="Wren")):
        assert all(each in shown for each in ("a knight with no lord", "a sunken chapel", "Kael has the key"))
    assert (
        "I look around" in (await studio.get("/workshop/talk/story/export?name=Wren&sillytavern=true")).text
    )


async def test_a_roll_is_shown_once_and_the_story_is_exported_by_its_command(studio):
    assert (await studio.submit(TALK, text="/roll 2d6")).count("rolls 2d6") == 1
    assert re.search(r"Download \S+\.zip", await studio.submit(TALK, text="/story export"))


async def test_every_scene_is_shown_and_explained_and_the_cast_outlasts_a_restart(
    studio, installation, client
):
    await studio.submit(TALK, text="I whisper the password")
    await act(studio, "story cast", characters="Otto")

    async with studio_open(installation) as entrance, client(entrance.partition("/enter")[0]) as again:
        await again.get(entrance)
        page = await again.post(TALK, data={"text": "I knock"})
        assert re.search(r"password.*Wren .*Answer 2\..*I knock.*Otto .*Answer 3\.", await again.read(TALK))
        replies = re.findall(r'href="(/workshop/talk/replies/\d+)\?', page.text)
        assert "What Wren recalled" in await again.read(replies[-2], name="Wren")
        assert re.search(
            "What Otto recalled.*The exact prompt System", await again.read(replies[-1], name="Wren")
        )
