"""Writes to different circles, on real PostgreSQL, from what stand for several processes."""

import asyncio
import random
import re
import threading
import time
from itertools import count, cycle

import pytest
from sqlalchemy import event, func, select, text

from dreamkin_bot.chat.story_state import EVERY
from dreamkin_bot.platforms.events import Invocation
from dreamkin_bot.runtime.jobs.hints import LocalHints
from dreamkin_bot.runtime.library.app import App
from dreamkin_memory import Scope, erase
from dreamkin_memory.log import derivation
from dreamkin_memory.log.circles import CircleKind
from dreamkin_memory.store.columns import belongings
from dreamkin_memory.store.postgres import Postgres
from dreamkin_memory.store.scopes import overreach
from dreamkin_memory.store.tables.conversations import derivations, items, lookups, messages
from dreamkin_memory.store.tables.knowledge import grown_scenes, memories
from dreamkin_memory.store.tables.operations import unanswered
from tests.bot.chat.test_review import calling
from tests.support.world import World

pytestmark = pytest.mark.postgres

PEOPLE = ("Ana", "Bo", "Cy")
HOLDS_UP_A_SOLE_WRITE = text("""
    SELECT count(*) FROM pg_locks WHERE NOT granted AND pg_backend_pid() = ANY(pg_blocking_pids(pid))
    AND (locktype != 'advisory' OR (objsubid = 1 AND mode = 'ExclusiveLock'))
""")


@pytest.fixture
def places(store):
    with store.writing() as db:
        world = World(db)
        hall = world.group()
        return {
            "sam": world.dm("Sam"),
            "ana": world.dm("Ana"),
            "hall": hall,
            "vault": world.group(CircleKind.RESTRICTED, hall),
        }


@pytest.mark.parametrize(
    ("one", "other", "beside"),
    [
        ("sam", "ana", True),
        ("sam", "sam", False),
        ("hall", "vault", False),
        ("sam", None, False),
        (None, "sam", False),
        ("spending", "sam", True),
        ("spending", "spending", False),
    ],
)
def test_only_writes_that_name_unrelated_circles_overlap(store, other_store, places, one, other, beside):
    def view(of, name):
        if name is None:
            return of
        return of.within(Scope.spending() if name == "spending" else Scope.place(places[name].id))

    begun, done = threading.Event(), threading.Event()
    first = view(store, one).queue(lambda db: begun.set() or done.wait(30 if beside else 0.1))
    begun.wait(30)
    view(other_store, other).queue(lambda db: done.set()).result()

    assert first.result() is beside


async def test_a_write_that_reaches_beyond_its_circle_is_undone_and_run_alone(store, places):
    def say_and_erase(db):
        world = World(db)
        runs.append(db.get_execution_options().get("scoped", False))
        world.erase(world.say("Sam", places["sam"], "hello"))

    runs = []
    await store.write(lambda db: World(db).mind("Wren", places["sam"]))
    await store.within(Scope.place(places["sam"].id)).write(say_and_erase)

    assert runs == [True, False]
    assert await store.read(lambda db: db.scalar(select(func.count()).select_from(messages))) == 1


@pytest.mark.sqlite
@pytest.mark.parametrize(
    ("statement", "allowed"),
    [
        ("SELECT 1 FROM items FOR UPDATE OF items", True),
        ("INSERT INTO leases VALUES (1) ON CONFLICT DO UPDATE SET holder = 1", True),
        ("INSERT INTO a_new_table VALUES (1)", False),
        ("UPDATE items SET revision = 2", False),
        ("WITH gone AS (DELETE FROM witnesses RETURNING *) SELECT 1", False),
        ("TRUNCATE outbox", False),
    ],
)
def test_any_change_that_is_not_listed_needs_the_sole_turn(statement, allowed):
    assert (overreach(statement) is None) is allowed


@pytest.fixture
def sole_turns(monkeypatch):
    """The changes made by each write that ran alone, whether it named no circle or reached beyond its own."""
    turns, begin = [], Postgres.begin_writing

    def noting(self, db):
        turns.append(changes := [])
        event.listen(db, "before_cursor_execute", lambda *about: changes.append(overreach(about[2])))
        begin(self, db)

    monkeypatch.setattr(Postgres, "begin_writing", noting)
    return turns


async def test_talk_and_dreams_in_known_places_never_need_the_sole_turn(
    process, model, configure, sole_turns
):
    configure(spending__daily_tokens=10**7, reply__care="checked")
    wire, reply = process(), iter(count())
    model.reply = lambda asked: calling("search", query="dog") if next(reply) % 2 == 0 else "Mm-hm."

    async def talk():
        await wire.say("Sam", "Wren, my dog is called Biscuit", group="club", summons=True)
        await wire.dispatcher.settle()
        await wire.say("Sam", "my cat is called Fig")
        await wire.dispatcher.settle()

    await wire.switch_on("club")
    await talk()
    sole_turns.clear()
    await talk()
    await wire.installation.scheduler.remind()
    assert not sole_turns, "Name the write's circle, or see the tables in store/scopes.py."

    wire.wait(hours=1)
    await wire.installation.scheduler.schedule_dreams(LocalHints())
    sole_turns.clear()
    await wire.sweep()
    assert not sole_turns

    with wire.installation.store.reading() as db:
        assert all(db.execute(select(table)).first() for table in (lookups, memories, grown_scenes))


async def test_nor_does_a_story_that_is_told_through_the_library(installation, model, sole_turns):
    chat = App(installation).chat("Sam", "Wren", story="The Heist")
    await chat.say("I open the vault")
    sole_turns.clear()
    for _ in range(EVERY // 2):
        await chat.say("I take another step")

    assert model.prompts("PresentState")
    assert not sole_turns


async def test_replies_and_dreams_that_race_erasures_leave_nothing_made_from_the_erased(
    process, model, monkeypatch
):
    talking, dreaming, erasing = process(), process("worker"), process("worker")
    chance, check, erased = random.Random(1), derivation.unchanged, {}
    loop, erasures, aims = asyncio.get_running_loop(), [], cycle([False, True, False])
    model.reply = lambda asked: " ".join(["Hello", *re.findall(r"\w+\dx", asked.last)[-1:]])

    def check_then_be_raced(db, read):
        """Now and then, aim an erasure between a check and its commit. Go on once it has ended or must wait."""
        same = check(db, read)
        in_a_write = threading.current_thread().name.startswith("store")
        if same and in_a_write and len(erased) < 6 and all(each.done() for each in erasures) and next(aims):
            erasures.append(
                asyncio.run_coroutine_threadsafe(erasing.installation.store.write(erase_one, same), loop)
            )
            while not (erasures[-1].done() or db.scalar(HOLDS_UP_A_SOLE_WRITE)):
                time.sleep(0.01)
        return same

    async def talk(name):
        for turn in range(5):
            group = "club" if turn == 0 or chance.random() < 0.4 else None
            mark = f"{'Open' if group else 'Secret'}{name}{turn}x"
            await talking.say(name, f"Wren, my dog is called {mark}", group=group, summons=True)
            await asyncio.sleep(chance.random() / 4)

    async def dream():
        while True:
            await dreaming.installation.dreams.dream(asked=True)
            await asyncio.sleep(0.1)

    def erase_one(db, among):
        theirs = select(messages).where(messages.c.person_id.is_not(None), messages.c.text.is_not(None))
        if line := db.execute(theirs.where(messages.c.id.in_(among)).order_by(messages.c.id.desc())).first():
            erase(db, [line.id], erasing.installation.now())
            erased[line.id] = line.text.split()[-1]

    monkeypatch.setattr(derivation, "unchanged", check_then_be_raced)
    await talking.switch_on("club")
    await talking.dispatcher.run_command(Invocation(talking.origin("Cy"), "story new", {"name": "The Heist"}))
    async with asyncio.TaskGroup() as group:
        dreams = group.create_task(dream())
        await asyncio.gather(*map(talk, PEOPLE))
        await talking.dispatcher.settle()
        dreams.cancel()
    await talking.later()
    await asyncio.gather(*map(asyncio.wrap_future, erasures))

    with talking.installation.store.reading() as db:
        gone = select(items.c.id).where(items.c.erased_at.is_not(None))
        left = {
            str(column): db.scalars(select(column).where(column.in_(gone))).all() for column in belongings()
        }
        kept = " ".join(filter(None, db.scalars(select(memories.c.text).union(select(messages.c.text)))))
        made, source = messages.alias(), messages.alias()
        crossings = db.execute(
            select(source.c.text, made.c.circle_id)
            .join_from(derivations, made, made.c.id == derivations.c.derived_id)
            .join(source, source.c.id == derivations.c.source_id)
            .where(made.c.circle_id != source.c.circle_id)
        ).all()

        assert erased
        assert re.search(r"Hello \w+\dx", kept)
        assert db.execute(select(messages).where(messages.c.story_id != 0)).first()
        assert not any(left.values()), left
        assert not [mark for mark in erased.values() if mark in kept]
        assert not [said for said, _ in crossings if "Secret" in said]
        assert not db.execute(select(unanswered)).all()
