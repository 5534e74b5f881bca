"""Writes to different circles, on real PostgreSQL, from what stand for several processes."""

import threading
from itertools import count

import pytest
from sqlalchemy import event, func, select

from dreamkin_bot.chat.story_state import EVERY
from dreamkin_bot.runtime.jobs.hints import LocalHints
from dreamkin_bot.runtime.library.app import App
from dreamkin_memory import Scope
from dreamkin_memory.log.circles import CircleKind
from dreamkin_memory.store.postgres import Postgres
from dreamkin_memory.store.scopes import overreach
from dreamkin_memory.store.tables.conversations import lookups, messages
from dreamkin_memory.store.tables.knowledge import grown_scenes, memories
from tests.bot.chat.test_review import calling
from tests.support.world import World

pytestmark = pytest.mark.postgres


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
