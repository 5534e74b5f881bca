"""What reaches the public database, and all the ways in which it leaves."""

import asyncio
import errno
from pathlib import Path

import pytest
from hypothesis import given, settings, strategies as st
from sqlalchemy import Connection

from dreamkin_bot.platforms.events import Invocation, Origin
from dreamkin_bot.runtime.installation import Installation
from dreamkin_memory import Correction, correct_memory
from dreamkin_memory.log.people import Address
from dreamkin_memory.log.records import Consent
from dreamkin_memory.privacy.erasure import erase, revise_message
from dreamkin_memory.privacy.expiry import expire
from dreamkin_memory.privacy.publishing import flags
from dreamkin_memory.privacy.publishing.contributors import contributors_to
from dreamkin_memory.privacy.publishing.diary_file import read_diary
from dreamkin_memory.privacy.publishing.flags import publish, published_of, unpublish
from tests.support.world import World


def public_bytes(installation):
    return b"".join(file.read_bytes() for file in installation.memory.publisher.folder.glob("*"))


async def in_the_club(installation, name, command, **arguments):
    origin = Origin(
        Address("terminal", name.lower()), name, Address("terminal", "group book club"), local=True
    )
    return (await installation.command_router({}).run_command(Invocation(origin, command, arguments))).text


async def publish_the_club(studio, club, status=200):
    scene = f"{club.path}/conversations/{club.told.scene}/publish"
    outcome = await studio.submit(scene, on=True, through=club.told.id)
    await studio.submit(f"{club.path}/memories/{club.memory.id}/publish", status, on=True)
    return outcome


async def test_anothers_words_and_the_memories_made_of_them_wait_for_their_consent(
    studio, diary, life, installation
):
    assert "Nothing has been published" in await diary.read("/")
    assert not installation.memory.publisher.folder.exists()

    outcome = await publish_the_club(studio, life.club, 400)
    assert "Published 2 of 3 lines. It needs the consent of Ana (in Book club)" in outcome
    assert b"lighthouses" not in public_bytes(installation)

    await in_the_club(installation, "Ana", "diary", choice="allow")
    await publish_the_club(studio, life.club)
    assert (await diary.read(life.book)).count("lighthouses") == 2
    assert "Ana collects" in await studio.read("/published")
    assert "has 2 memories and lines with your words" in await in_the_club(installation, "Ana", "diary")

    await in_the_club(installation, "Ana", "diary", choice="withdraw")
    await in_the_club(installation, "Ana", "diary", choice="allow")
    await studio.read("/published")
    assert b"lighthouses" not in public_bytes(installation)
    assert "with a map at the front" in await diary.read(life.book)


def test_a_reply_holds_the_words_of_those_whom_it_answers_or_repeats(world):
    cafe, dm = world.group(), world.dm("Sam")
    world.join("Sam", cafe)
    ana, ben = world.say("Ana", cafe, "I am expecting twins"), world.say("Ben", cafe, "Lovely weather")
    asked = world.say("Sam", cafe, "Any news?")
    echo = world.reply(cafe, "Twins are on the way", asked, recent=[ana, ben])
    again = world.reply(cafe, "As I said, twins", asked, recent=[echo, ben])
    memory = world.remember("Wren", cafe, "A big year lies ahead", ana)
    private = world.reply(dm, "A big year, I hear", world.say("Sam", dm, "And?"), recalled=[memory])

    for item, place in ((echo, cafe), (again, cafe), (private, dm)):
        people = {voice.person for voice in contributors_to(world.db, item, place.circle.id)}
        assert people == {asked.speaker.person, ana.speaker.person}


def test_what_is_only_passing_through_is_never_published(world):
    dm = world.dm("Sam")
    line = world.say("Sam", dm, "Just chatting", consent=Consent.WITHHELD)
    publish(world.db, world.mind("Wren", dm), [line], line.speaker.person, world.now)
    assert not published_of(world.db, world.mind("Wren", dm))


@pytest.mark.both_databases
async def test_every_way_of_taking_words_back_takes_them_out_of_the_public_file(
    studio, life, installation, dreamkin
):
    await in_the_club(installation, "Ana", "diary", choice="allow")
    await publish_the_club(studio, life.club)
    for memory in life.memories[1:7]:
        await studio.submit(f"{life.path}/memories/{memory.id}/publish", on=True)
    for line in life.said[0], life.said[7]:
        await studio.submit(f"{life.path}/conversations/{line.scene}/publish", on=True, through=line.id)
    store, now, kept = installation.store, installation.clock(), life.memories
    ways = {
        "hoover": lambda: studio.submit(f"{life.path}/memories/{kept[1].id}/publish", on=False),
        "midwife": lambda: studio.submit(f"{life.path}/memories/{kept[2].id}/edit", text="Ana is a nurse."),
        "Sunday": lambda: studio.submit(f"{life.path}/messages/{life.said[3].id}/erase"),
        "bindweed": lambda: store.write(
            correct_memory, kept[4], "Sam gave up the plot.", Correction.CHANGED, now
        ),
        "choir": lambda: store.write(revise_message, life.said[7].id, "Buy my things", now),
        "launderette": lambda: store.write(expire, 170, now),
        "lighthouses": lambda: in_the_club(
            installation, "Ana", "privacy", choice="withdraw", confirmed="yes"
        ),
        "Okafor": lambda: asyncio.to_thread(dreamkin, "forget --user Sam --yes"),
    }
    for number, (word, way) in enumerate(ways.items()):
        assert word.encode() in public_bytes(installation)
        await way()
        assert word.encode() not in public_bytes(installation)
        assert (b"Ana is a nurse" in public_bytes(installation)) == (0 < number < len(ways) - 1)
        assert b"Buy my things" not in public_bytes(installation)


@pytest.mark.both_databases
async def test_a_restore_publishes_nothing_that_was_taken_back_since(studio, life, installation, dreamkin):
    await in_the_club(installation, "Ana", "diary", choice="allow")
    await publish_the_club(studio, life.club)
    await studio.submit(f"{life.path}/memories/{life.memories[1].id}/publish", on=True)
    await asyncio.to_thread(dreamkin, "backup then.backup")
    await in_the_club(installation, "Ana", "diary", choice="withdraw")
    await studio.submit(f"{life.path}/memories/{life.memories[1].id}/erase")
    await studio.submit(f"{life.path}/memories/{life.memories[6].id}/publish", on=True)

    await asyncio.to_thread(dreamkin, "restore then.backup --yes")

    for _ in ("at once", "and once the studio has written it again"):
        held = [row.text for row in read_diary(installation.memory.publisher.folder)]
        assert held == [life.club.asked.text, life.club.reply.text]
        await studio.read("/published")
    assert "not allowed" in await in_the_club(installation, "Ana", "diary")


async def test_a_crash_between_the_databases_leaves_too_little_and_the_next_start_mends_it(
    studio, life, installation, monkeypatch
):
    def crash(db):
        raise SystemExit

    await studio.submit(f"{life.path}/memories/{life.memories[1].id}/publish", on=True)
    (installation.memory.publisher.folder / ".diary.db.part").write_text("the hoover, half written")
    with monkeypatch.context() as patched:
        patched.setattr(Connection, "commit", crash)
        with pytest.raises(SystemExit), installation.store.writing() as db:
            erase(db, [life.memories[1].id], installation.clock())
    assert not public_bytes(installation)

    await Installation.open().close()
    assert b"hoover" in public_bytes(installation)


async def test_with_no_room_to_rewrite_the_diary_it_is_removed_and_the_erasure_goes_ahead(
    studio, life, installation, monkeypatch
):
    def no_room(path, target):
        raise OSError(errno.ENOSPC, "No space left on device")

    for memory in life.memories[1:3]:
        await studio.submit(f"{life.path}/memories/{memory.id}/publish", on=True)
    monkeypatch.setattr(Path, "replace", no_room)

    assert "Erased" in await studio.submit(f"{life.path}/memories/{life.memories[1].id}/erase")
    assert not public_bytes(installation)


async def test_a_facet_is_public_only_while_it_is_flagged_and_in_its_file(studio, diary, home):
    path = "/workshop/facets?name=Wren"
    await studio.submit("/workshop/facets/publish?name=Wren", part=await studio.field(path, "part"), on=True)
    assert "own words I do not invent memories" in await diary.read("/characters/1")
    version = await studio.field(path, "version")
    await studio.submit(path, version=version, position=0, text="I never make things up")
    assert "own words I never make things up No entries" in (await diary.read("/characters/1"))

    file = home.characters / "wren.toml"
    file.write_text(file.read_text().replace("never make things up", "keep a secret"))
    await Installation.open().close()
    await diary.read("/characters/1", 404)


STEPS = st.lists(st.tuples(st.sampled_from(["publish", "publish", "unpublish", "erase", "allow", "withdraw"]), st.integers(0, 2)), max_size=10)  # fmt: skip


@settings(max_examples=15)
@given(STEPS)
def test_the_public_file_holds_what_is_published_with_consent_and_nothing_else(installation, steps):
    store, names, expected = installation.store, ("Ana", "Ana", "Ben"), set()
    with store.writing() as db:
        world = World(db)
        cafe = world.group()
        mind, lines = (
            world.mind("Wren", cafe),
            [world.say(name, cafe, f"word{n}") for n, name in enumerate(names)],
        )
    willing, erased = set(), set()
    for step, n in [("allow", 0), *steps, ("withdraw", 0), ("withdraw", 2)]:
        line, person = lines[n], lines[n].speaker.person
        with store.writing() as db:
            if step == "publish" and n not in erased:
                publish(db, mind, [line], None, world.now)
                expected |= {n} if names[n] in willing else set()
            elif step == "unpublish":
                unpublish(db, mind, [line.id])
                expected -= {n}
            elif step == "erase":
                erase(db, [line.id], world.now)
                erased, expected = erased | {n}, expected - {n}
            elif step == "allow":
                flags.allow_publishing(db, person, [cafe.circle.id], world.now)
                willing.add(names[n])
            elif step == "withdraw":
                flags.withdraw_publishing(db, person, [cafe.circle.id])
                willing, expected = willing - {names[n]}, {m for m in expected if names[m] != names[n]}
        if step == "publish":
            installation.memory.publisher.issue(store)
        assert {m for m in range(3) if f"word{m}".encode() in public_bytes(installation)} == expected
