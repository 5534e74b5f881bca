"""Choosing what goes in the diary, and what the studio says of it."""

import re

import pytest
from sqlalchemy import update

from dreamkin_bot.web.diary.site import diary_open
from dreamkin_bot.web.studio.character_form import to_form
from dreamkin_bot.web.studio.mind import choose_lines_pages
from dreamkin_memory.log.records import Speaker
from dreamkin_memory.privacy.publishing.contributors import is_named
from dreamkin_memory.privacy.publishing.diary_file import read_diary
from dreamkin_memory.privacy.publishing.flags import allow_publishing, publish, published_of
from dreamkin_memory.privacy.sharing import share_item
from dreamkin_memory.store.tables.operations import publications
from tests.support.world import World


def public(installation):
    return [row.text for row in read_diary(installation.memory.publisher.folder)]


async def choice_at(studio, path, without=()):
    """What a browser would send from the page on which lines are ticked."""
    page = (await studio.get(path)).text
    ticked = map(int, re.findall(r'name="line" value="(\d+)" checked', page))
    hidden = dict(re.findall(r'type="hidden" name="(\w+)" value="(.*?)"', page))
    return hidden | {"line": [line for line in ticked if line not in without]}


@pytest.fixture
def chat(installation):
    """Three lines of the author's, which two characters heard."""
    with installation.store.writing() as db:
        world = World(db)
        cafe = world.group()
        lines = [world.say("Sam", cafe, text, ("Wren", "Otto")) for text in ("hiya", "im broke", "cya")]
        minds = [f"/minds/{world.mind(name, cafe).id}" for name in ("Wren", "Otto")]
    return lines, minds, [f"{mind}/conversations/{lines[0].scene}" for mind in minds]


@pytest.mark.both_databases
async def test_lines_are_chosen_and_previewed_before_any_is_public(studio, installation, chat):
    lines, _, (wrens, ottos) = chat
    choice = await choice_at(studio, f"{wrens}/publish", without=[lines[1].id])

    preview = await studio.read(f"{wrens}/preview", **choice)
    assert "Sam hiya Sam cya" in preview
    assert not public(installation)

    assert "Published 2 of 3 lines" in await studio.submit(f"{wrens}/lines", **choice)
    await studio.submit(f"{ottos}/lines", **await choice_at(studio, f"{ottos}/publish"))
    assert public(installation) == ["hiya", "cya"] * 2

    choice = await choice_at(studio, f"{ottos}/publish")
    await studio.submit(f"{ottos}/lines", **choice | {"line": [lines[1].id]})
    assert public(installation) == ["im broke"]


async def test_a_line_left_out_stays_out_of_every_diary_and_after_a_restore(
    studio, installation, chat, dreamkin
):
    lines, minds, conversations = chat
    for path in conversations:
        await studio.submit(f"{path}/publish", on=True, through=lines[-1].id)
    stale = await choice_at(studio, f"{conversations[1]}/publish")
    dreamkin("backup then")

    assert "left out of the diary" in await studio.submit(f"{minds[0]}/messages/{lines[1].id}/unpublish")
    assert "choose again" in await studio.submit(f"{conversations[1]}/lines", 400, **stale)
    dreamkin("restore then --yes")
    for path in conversations:
        assert "You left out 1 line" in await studio.submit(f"{path}/publish", on=True, through=lines[-1].id)

    assert public(installation) == ["hiya", "cya"] * 2


async def test_a_choice_covers_only_the_page_that_was_seen(studio, installation, chat, monkeypatch):
    monkeypatch.setattr(choose_lines_pages, "LINES_A_PAGE", 2)
    lines, _, (path, _) = chat

    await studio.submit(f"{path}/lines", **await choice_at(studio, f"{path}/publish") | {"line": [line.id for line in lines]})  # fmt: skip

    assert public(installation) == ["hiya", "im broke"]


def test_what_was_shared_from_a_dm_needs_consent_there(world):
    cafe, dm = world.group(), world.dm("Ana")
    said = world.say("Ana", dm, "i have lupus")
    ana, mind = said.speaker.person, world.mind("Wren", cafe)
    memory = world.remember("Wren", dm, "She has lupus", said)
    share_item(world.db, cafe, mind, Speaker("Ana", ana), memory, world.now)
    gate = world.gate("Wren", cafe)
    (line,), (copy,) = gate.messages(world.db), gate.memories(world.db)
    echo = world.reply(cafe, "Lupus is tiring", world.say("Ana", cafe, "so tired"), recalled=[copy])

    for place, expected in ((cafe, set()), (dm, {line.id, copy.id, echo.id})):
        allow_publishing(world.db, ana, [place.circle.id], world.now)
        publish(world.db, mind, [line, copy, echo], None, world.now)
        assert published_of(world.db, mind) == expected


def test_a_line_that_names_someone_waits_for_their_consent(world):
    cafe, dm = world.group(), world.dm("Sam")
    for name in ("Sam", "Ben"):
        world.join(name, cafe)
    for place in (cafe, dm):
        asked, mind = world.say("Sam", place, "whos in"), world.mind("Wren", place)
        named = world.reply(place, "not ben, hes in hospital", asked)
        refusing = publish(world.db, mind, [asked, named], asked.speaker.person, world.now)
        assert published_of(world.db, mind) == {asked.id}
        assert {(each.person, each.circle) for each in refusing} == {(world.person("Ben").id, cafe.circle.id)}


@pytest.mark.parametrize(
    ("name", "text", "named"),
    [
        ("Ana", "thats ana's", True),
        ("Ana", "a banana", False),
        ("José García", "ask Jose", True),
        ("Sam (2)", "SAM!", True),
        ("cool cat", "my cat is asleep", False),
        ("The Dude", "The end", False),
        ("Will", "it will rain", False),
        ("Will", "ask Will", True),
        ("Оля", "оля придёт", True),
        ("田中", "田中さんは病気です", True),
        ("田中", "中国に行く", False),
    ],
)
def test_names_are_found_as_people_write_them(name, text, named):
    assert is_named(name, text) == named


def test_what_an_earlier_release_published_without_consent_is_taken_down(installation):
    with installation.store.writing() as db:
        world = World(db)
        cafe = world.group()
        lines = [world.say("Sam", cafe, text) for text in ("hiya", "ben is ill")]
        publish(db, world.mind("Wren", cafe), lines, lines[0].speaker.person, world.now)
        world.join("Ben", cafe)
        db.execute(update(publications).values(checked_revision=None))

    installation.follow_files()

    assert public(installation) == ["hiya"]


async def test_the_diary_page_says_where_the_diary_is_served(studio, installation):
    assert "not open to visitors" in await studio.read("/published")
    async with diary_open(installation.home, installation.settings) as address:
        assert f'href="{address}"' in (await studio.get("/published")).text
    assert "not open to visitors" in await studio.read("/published")


async def test_an_essence_follows_the_studio_and_is_taken_down_by_its_file(
    studio, installation, home, client
):
    await studio.submit("/workshop/characters", name="Pip", text="You keep a lighthouse.")
    part = await studio.field("/workshop/facets?name=Pip", "part")
    await studio.submit("/workshop/facets/publish?name=Pip", part=part, on=True)
    path = "/workshop/character?name=Pip"
    form = to_form(installation.roster.get("Pip")) | {"version": await studio.field(path, "version")}

    assert "now shows the new words" in await studio.submit(path, **form | {"essence": "You keep bees."})
    assert public(installation) == ["You keep bees."]
    assert "taken out" not in await studio.read("/published")

    file = home.characters / "pip.toml"
    file.write_text(file.read_text().replace("bees", "secrets"))
    async with diary_open(home, installation.settings) as address, client(address) as visitor:
        assert "Nothing has been published" in await visitor.read("/")
    assert "Pip : You keep bees." in await studio.read("/published")
    assert not public(installation)
    assert "bees" not in await studio.submit("/published/dismiss")


async def test_a_published_reply_loses_the_erased_words_and_stays_published(studio, installation):
    with installation.store.writing() as db:
        world = World(db)
        dm = world.dm("Sam")
        mind, secret = world.mind("Wren", dm), world.say("Sam", dm, "i have lupus")
        echo = world.reply(dm, "With lupus, go gently.", to=world.say("Sam", dm, "gym?"), recent=[secret])
        publish(db, mind, [echo], world.person("Sam").id, world.now)
    installation.memory.issue_diary()
    assert public(installation) == [echo.text]

    await studio.submit(f"/minds/{mind.id}/messages/{secret.id}/erase")

    assert public(installation) == ["With […], go gently."]
