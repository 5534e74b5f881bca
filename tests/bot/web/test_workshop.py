"""Writing a character in the studio, and teaching it."""

import json
import re
from pathlib import Path

from dreamkin_personality.character.roster import Roster

TALK = "/workshop/talk?name=Wren"


async def change(studio, part, status=200, name="Wren", **form):
    path = f"/workshop/{part}?name={name}"
    return await studio.submit(path, status, **{"version": await studio.field(path, "version")} | form)


async def test_an_edit_reaches_the_file_and_the_next_reply_and_changes_nothing_else(studio, home, model):
    before = Roster(home.characters).get("Wren")
    await change(studio, "character", essence="You are a heron.", interests="Eels\r\n\r\nMud\r\n", warmth=5)
    await change(studio, "facets", text="I stand very still", kind="voice", strength=95)
    await change(studio, "lore", text="The weir was built in 1850.", keys="weir", enabled="on")
    await studio.submit(TALK, text="Tell me of the weir")

    for told in ("You are a heron.", "I stand very still", "built in 1850"):
        assert told in model.prompts()[-1]
    after = Roster(home.characters).get("Wren")
    assert after.interests == ("Eels", "Mud")
    changed = {key for key, value in after if value != getattr(before, key)}
    assert changed == {"essence", "interests", "dials", "facets", "lore"}

    await change(studio, "lore", position=0, remove=True)
    assert not Roster(home.characters).get("Wren").lore


async def test_a_bad_or_stale_edit_is_refused_and_what_was_typed_is_shown_again(studio, home):
    refused = await change(studio, "character", 400, backstory="Hours of work.", aims="a\nb\nc\nd")
    assert "aims" in refused
    assert "Hours of work." in refused
    assert "Much lore." in await change(studio, "lore", 400, text="Much lore.", keys="/(/")
    assert "has changed since" in await change(studio, "facets", 400, version="old", position=0, remove=True)
    assert "already a character" in await studio.submit("/workshop/characters", 400, name="wren")
    assert not list(home.characters.glob("*.toml"))


async def test_a_card_or_a_lorebook_is_dropped_in_and_its_name_steers_no_path(studio, home):
    async def drop(name, content, **form):
        return await studio.post("/workshop/cards", files={"card": (name, content)}, data=form)

    card = {"name": "../Ivy & co?", "description": "A gardener.", "first_mes": "Mind the beans."}
    assert "Mind the beans." in (await drop("../../ivy.json", json.dumps(card))).text
    book = {"entries": {"0": {"key": ["fen"], "content": "The fen floods."}}}
    assert "known by Otto" in (await drop("C:\\books\\The Fens.json", json.dumps(book), knower="otto")).text
    refused = await drop("notes.txt", "not a card")

    assert refused.status_code == 400
    assert ">notes.txt is not a character card" in refused.text
    files = {file.relative_to(home.characters) for file in home.config.rglob("*.toml")}
    assert files == {Path("ivy-co.toml"), Path("worlds/the-fens.toml")}


async def test_an_answer_is_taken_left_or_done_differently(studio, model):
    async def answer(draft, **verdict):
        model.reply = lambda asked: draft
        page = (await studio.post(TALK, data={"text": "What now?"})).text
        reply = page.rpartition("/workshop/talk/replies/")[2].partition("/")[0]
        return await studio.submit(f"/workshop/talk/replies/{reply}/feedback?name=Wren", **verdict)

    assert "taken Dig first." in await answer("Dig first.", verdict="keep")
    assert "Give up." not in await answer("Give up.", verdict="reject")
    page = await answer("Buy a rotavator.", verdict="rewrite", text="Borrow a fork.", lesson="No shopping")
    assert "your version Borrow a fork." in page

    await studio.submit(TALK, text="And then?")
    prompt = model.prompts()[-1]
    assert ("Borrow a fork." in prompt, "rotavator" in prompt, "Give up." in prompt) == (True, False, False)
    assert "You were taught" in prompt


async def test_the_author_overrules_how_a_lesson_was_judged(studio, model):
    model.LessonComparison = lambda asked: json.dumps({"lessons": [{"number": 1, "bearing": "opposes"}]})
    page = (await studio.post(TALK, data={"text": "What now?"})).text
    reply = page.rpartition("/workshop/talk/replies/")[2].partition("/")[0]
    for lesson in ("no puns", "no riddles"):
        verdict = {"verdict": "rewrite", "text": "Dig.", "lesson": lesson}
        page = (await studio.post(f"/workshop/talk/replies/{reply}/feedback?name=Wren", data=verdict)).text
    assert "No, keep both" in page
    pressed = dict(re.findall(r'name="(taught|occasion)" value="(.*?)"', page))

    lessons = "/workshop/talk/lessons?name=Wren"
    assert "That adds to 1 earlier lesson" in await studio.submit(lessons, **pressed)
    await studio.submit(lessons, 400, taught=reply)


async def test_when_the_model_is_down_the_message_is_kept_and_answered_later(studio, model):
    model.down = True
    assert "Your message is kept. Ask again" in await studio.submit(TALK, text="Anyone there?")
    model.down = False
    assert "Mm-hm." in await studio.submit(TALK, again=True)


async def test_why_tells_a_replys_lookups_from_its_review(studio, model):
    call = {"id": "1", "type": "function", "function": {"name": "present", "arguments": "{}"}}
    looking = {"choices": [{"index": 0, "message": {"role": "assistant", "tool_calls": [call]}}]}
    drafts = iter([(200, looking), "How can I assist you?", "It is teatime."])
    model.reply = lambda asked: next(drafts)
    page = (await studio.post(TALK, data={"text": "What time is it?"})).text

    why = await studio.read(re.search(r"/minds/\d+/replies/\d+", page)[0])

    assert "Lookups Used present. Review A draft was rejected: it sounds like an assistant." in why
