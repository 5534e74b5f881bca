"""Pictures, renaming, copying, exporting and deleting; worlds; and imports."""

import asyncio
import io
import json
import re
import zipfile

import pytest
from PIL import Image

from dreamkin_bot.config.files import load_settings
from dreamkin_bot.runtime.library.app import App
from dreamkin_personality.authoring.sheet_files import read_sheet_file
from dreamkin_personality.character.definition import Character
from dreamkin_personality.character.hosted import HostedSheet, save_hosted
from dreamkin_personality.character.parts import parts_of
from dreamkin_personality.character.world import Lore

WORLD = json.dumps({"entries": {"0": {"key": ["fen"], "content": "The fen floods."}}})


def picture(colour, kind="JPEG"):
    Image.new("RGB", (30, 50), colour).save(saved := io.BytesIO(), kind)
    return saved.getvalue()


def is_red(data):
    red, green, *_ = Image.open(io.BytesIO(data)).getpixel((5, 5))
    return red > 200 > green


@pytest.fixture
async def ivy(studio):
    """Misspelt, with a picture, a world and a memory."""
    await studio.submit("/workshop/characters", name="Ivvy", text="You are a gardener.")
    await studio.post("/workshop/manage/picture?name=Ivvy", files={"picture": ("me.jpg", picture("red"))})
    await studio.post("/workshop/cards", files={"card": ("Fens.json", WORLD)}, data={"knower": "Ivvy"})
    await studio.submit("/workshop/talk?name=Ivvy", text="/remember my dog is called Biscuit")


async def test_a_renamed_character_keeps_its_memories_picture_world_and_place_as_the_default(
    studio, ivy, home, model
):
    home.config_file.write_text("[Characters.IVVY]\ntemperature = 0.25\n[Characters.Otto]\ntemperature = 1\n")
    await studio.submit("/setup/character", name="Ivvy")
    assert "already a character" in await studio.submit(
        "/workshop/manage/rename?name=Ivvy", 400, new_name="otto"
    )
    await studio.submit("/workshop/manage/rename?name=Ivvy", new_name="Ivy")

    await studio.submit("/workshop/talk?name=Ivy", text="does my dog like the fen")
    assert all(each in model.prompts()[-1] for each in ("You are Ivy.", "Biscuit", "The fen floods."))
    assert is_red((await studio.get("/workshop/portrait?name=Ivy")).content)
    assert "Ivvy" not in await studio.read("/")
    settings = load_settings(home)
    assert (settings.character, set(settings.characters)) == ("Ivy", {"ivy", "otto"})
    assert [each.body["temperature"] for each in model.asked if each.purpose == "reply"] == [0.25]


async def test_after_a_rename_old_lines_keep_the_picture_and_a_variable_left_behind_is_named(
    studio, ivy, configure, installation
):
    configure(characters__ivvy__temperature=0.25)
    await installation.follow_settings()
    await studio.submit("/workshop/talk?name=Ivvy", text="hello")

    renamed = await studio.submit("/workshop/manage/rename?name=Ivvy", new_name="Ivy")

    assert "DREAMKIN_CHARACTERS__IVVY__TEMPERATURE is set in the environment" in renamed
    assert "/workshop/portrait?name=Ivy" in (await studio.get("/workshop/talk/thread?name=Ivy")).text


async def test_a_copy_and_a_card_have_the_picture_and_the_lore_but_no_memories(studio, ivy, tmp_path):
    await studio.submit("/workshop/manage/copy?name=Ivvy", new_name="Fern")
    card = (await studio.get("/workshop/manage/export?name=Fern")).content
    (tmp_path / "fern.png").write_bytes(card)

    fern = read_sheet_file(tmp_path / "fern.png")
    assert (fern.sheet.name, fern.sheet.lore[0].text, is_red(fern.avatar)) == (
        "Fern",
        "The fen floods.",
        True,
    )
    assert "Biscuit" not in await studio.read("/workshop/talk/memory", name="Fern")


async def test_deleting_erases_what_only_that_character_knew_and_frees_its_name(studio, ivy, installation):
    app = App(installation)
    await app.chat("Ana", ["Ivvy", "Wren"], "Club").say("Wren, the club meets on Fridays")
    assert "1 message and 1 memory" in await studio.read("/workshop/manage", name="Ivvy")
    assert "type Ivvy" in await studio.submit("/workshop/manage/delete?name=Ivvy", 400, confirmation="yes")

    await studio.submit("/workshop/manage/delete?name=Ivvy", confirmation="ivvy")

    assert [line async for line in app.chat("Sam").history()] == []
    assert "Fridays" in (await app.chat("Ana", "Wren", "Club").recall("club meets"))[0].description
    assert "Ivvy" not in await studio.read("/") + await studio.read("/minds")
    await studio.submit("/workshop/characters", name="Ivvy")
    assert await app.chat("Ana", "Ivvy", "Club").recall("club meets") == []


async def test_a_world_is_read_taken_back_renamed_and_deleted(studio, ivy, installation):
    assert "The fen floods." in await studio.read("/workshop/world", name="Fens")
    await studio.submit("/workshop/world?name=Fens", known_by=["Otto"], new_name="The Fens")
    roster = installation.roster
    assert (roster.lore_of("Ivvy"), [(each.name, each.known_by) for each in roster.worlds]) == (
        [],
        [("The Fens", ("Otto",))],
    )

    await studio.submit("/workshop/world/delete?name=The Fens")
    assert roster.worlds == []


async def test_a_worlds_entry_is_edited_with_every_setting_added_and_removed(studio, ivy, installation):
    page, path = "/workshop/world?name=Fens", "/workshop/world/lore?name=Fens"
    offered = set(re.findall(r'name="(\w+)"', (await studio.get(page)).text))
    assert offered >= {*Lore.model_fields, "placement"}
    numbers = {"probability": 40, "sticky": 2, "cooldown": 3, "delay": 5, "at_depth": 1, "group_weight": 7}
    form = {"position": 0, "version": await studio.field(page, "version"), "text": "The fen freezes."}

    assert "100 or less" in await studio.submit(path, 400, **form, probability=101)
    await studio.submit(
        path, **form, **numbers, placement="at depth", groups="weather, ice", group_first="on"
    )

    (entry,) = installation.roster.worlds[0].lore
    assert entry.model_dump().items() >= {**numbers, "position": "at depth", "group_first": True}.items()
    assert (entry.text, entry.keys, entry.groups) == ("The fen freezes.", ("fen",), ("weather", "ice"))
    assert "Ivvy keeps eels." in await studio.submit(path, text="{{char}} keeps eels.")
    await studio.submit(path, position=0, version=await studio.field(page, "version"), remove=True)
    assert [each.text for each in installation.roster.worlds[0].lore] == ["{{char}} keeps eels."]


async def test_a_picture_reaches_the_diary_only_when_published_and_values_keep_their_order(
    studio, ivy, diary, installation
):
    refused = await studio.post("/workshop/manage/picture?name=Ivvy", files={"picture": ("a.png", b"text")})
    assert (refused.status_code, "That is no PNG" in refused.text) == (400, True)
    values = [f"I like number {number}" for number in range(5)]
    for text in values:
        await studio.submit("/workshop/facets?name=Ivvy", text=text)
    for part in reversed(parts_of(installation.roster.get("Ivvy"))):
        await studio.submit("/workshop/facets/publish?name=Ivvy", part=part.digest, on=True)

    book = await diary.read("/characters/1")
    assert "diary A gardener. Talk" in book
    assert sorted(values, key=book.index) == values
    assert (await diary.get("/characters/1/portrait")).status_code == 404
    await studio.submit("/workshop/facets/portrait?name=Ivvy", on=True)
    assert is_red((await diary.get("/characters/1/portrait")).content)
    await studio.post(
        "/workshop/manage/picture?name=Ivvy", files={"picture": ("b.gif", picture("blue", "GIF"))}
    )
    assert (await diary.get("/characters/1/portrait")).status_code == 404


async def test_history_is_imported_dreamt_and_downloaded_and_a_fault_names_the_field(studio):
    path = "/workshop/history?name=Wren"
    chat = "13/01/2024, 10:00 - Sammy: My dog is called Biscuit\n13/01/2024, 10:01 - W: Lovely.\n"

    async def outcome():
        while "<progress" in (await studio.get(path)).text:  # noqa: ASYNC110
            await asyncio.sleep(0.02)
        return await studio.read(path)

    await studio.post(path, files={"file": ("chat.txt", chat)}, data={"you": "Samuel"})
    assert "Nobody in the file is called Samuel. Give each name below one of: Sammy, W." in await outcome()
    await studio.post(path, files={"file": ("chat.txt", chat)}, data={"you": "Sammy", "them": "W"})
    assert "Imported 2 messages" in await outcome()
    await studio.post("/workshop/history/dream?name=Wren")
    assert "Dreamt of 1 conversation" in await outcome()

    assert "13 January 2024 Sam: My dog is called" in await studio.read("/workshop/talk/earlier", name="Wren")
    with zipfile.ZipFile(
        io.BytesIO((await studio.get("/workshop/history/export?name=Wren")).content)
    ) as packed:
        assert all(b"Biscuit" in packed.read(name) for name in packed.namelist())


async def test_a_server_s_own_character_is_not_changed_from_the_studio(studio, installation):
    await installation.store.write(save_hosted, HostedSheet("discord:1", Character(name="Mira")))

    assert "belongs to a server" in await studio.submit(
        "/workshop/manage/rename?name=Mira", 400, new_name="Vera"
    )
