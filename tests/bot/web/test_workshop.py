"""Writing a character in the studio, and teaching it."""

import html
import json
import re
from pathlib import Path

from dreamkin_personality.character.roster import Roster

TALK = "/workshop/talk?name=Wren"


async def change(studio, part, status=200, name="Wren", **form):
    path = f"/workshop/{part}?name={name}"
    if part == "character" or "position" in form:
        form.setdefault("version", await studio.field(path, "version"))
    return await studio.submit(path, status, **form)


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
    assert "a b c d There can be 3 of these at most, and there are 4." in refused
    assert "Hours of work." in refused
    assert "Much lore. Keys /(/ " in await change(studio, "lore", 400, text="Much lore.", keys="/(/")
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


async def test_edits_from_two_tabs_are_merged_and_a_clash_can_be_saved_on_the_second_try(studio, home):
    path = "/workshop/character?name=Wren"
    wren = Roster(home.characters).get("Wren")
    stale = {"version": await studio.field(path, "version"), "voice": wren.voice, "flaw": wren.flaw}
    await change(studio, "character", voice="In whispers.", want="Tea.")

    await studio.submit(path, **stale | {"flaw": "Vain."})
    clash = await studio.post(path, data=stale | {"want": "Cake."})
    assert "to “Tea.”. Save again" in clash.text
    await studio.submit(path, **stale | {"want": "Cake.", "version": hidden(clash, "version")})

    after = Roster(home.characters).get("Wren")
    assert (after.voice, after.flaw, after.want) == ("In whispers.", "Vain.", "Cake.")


async def test_an_entry_is_edited_wherever_it_has_moved_and_kept_beside_one_that_has_changed(studio, home):
    path = "/workshop/lore?name=Wren"
    for text in ("One.", "Two."):
        await change(studio, "lore", text=text)
    second = re.findall(r'name="version" value="(\w+)"', (await studio.get(path)).text)[1]
    await change(studio, "lore", position=0, remove=True)

    await change(studio, "lore", position=1, version=second, text="Two, edited.")
    clash = await studio.post(path, data={"position": 1, "version": second, "text": "Two, my way."})
    await studio.submit(path, position=hidden(clash, "position"), version=second, text="Two, my way.")

    assert [each.text for each in Roster(home.characters).get("Wren").lore] == [
        "Two, edited.",
        "Two, my way.",
    ]


def hidden(page, name):
    return re.search(rf'name="{name}" value="(.*?)"', page.text)[1]


async def test_keys_are_parted_at_commas_and_come_back_as_they_were(studio, home):
    keys = ("weir", "the mill", "/a{1,3}h/i", "堰", "水車", "Smith, John", "and/or")
    await change(
        studio, "lore", text="Lore.", keys='weir,the mill , /a{1,3}h/i\r\n堰、水車\n"Smith, John"\nand/or'
    )
    assert Roster(home.characters).get("Wren").lore[0].keys == keys

    shown = re.search(r'name="keys">(.*?)<', (await studio.get("/workshop/lore?name=Wren")).text, re.DOTALL)[
        1
    ]
    await change(studio, "lore", position=0, text="More lore.", keys=html.unescape(shown))
    assert Roster(home.characters).get("Wren").lore[0].keys == keys


async def test_a_typo_in_one_file_is_shown_and_blocks_only_that_character(studio, home):
    home.characters.mkdir(exist_ok=True)
    (home.characters / "ivy.toml").write_text('name = "Ivy"\nvoise = "Softly."\n')

    for page in ("/", "/health"):
        assert "Ivy cannot be used until its file is mended" in await studio.read(page)
    assert "Did you mean voice?" in await studio.read("/workshop/character", 400, name="Ivy")
    assert "Mm-hm." in await studio.submit(TALK, text="hello")
