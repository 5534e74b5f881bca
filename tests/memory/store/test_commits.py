import asyncio
import gc
import threading
from concurrent.futures import wait
from contextlib import contextmanager, nullcontext

import pytest
from sqlalchemy import event, select
from sqlalchemy.exc import IntegrityError

from dreamkin_memory.base.errors import StaleSourceError, StoreError
from dreamkin_memory.store import group_commit
from dreamkin_memory.store.rows import add_row, add_rows, find_rows
from dreamkin_memory.store.tables.audience import accounts, people
from dreamkin_memory.store.transactions import (
    Fenced,
    Store,
    recheck_before_commit,
    reindex_after_commit,
    scrub_after_commit,
)

pytestmark = pytest.mark.both_databases


@pytest.fixture(autouse=True)
def unhurried(monkeypatch):
    monkeypatch.setattr(group_commit, "_LONGEST_SECONDS", 60)


@contextmanager
def held_up(store):
    """Whatever is queued inside waits behind a write of Ana, and then shares its commit."""
    begun, go_on = threading.Event(), threading.Event()
    ana = store.queue(lambda db: (begun.set(), go_on.wait(), add_row(db, people, name="Ana")))
    begun.wait()
    try:
        yield ana
    finally:
        go_on.set()
    wait([ana])


def meeting(name, then=lambda db: None):
    return lambda db: (add_row(db, people, name=name), then(db))[0]


def names(store):
    with store.reading() as db:
        return list(db.scalars(select(people.c.name).order_by(people.c.id)))


def stale(db):
    raise StaleSourceError


def test_writes_that_wait_together_share_one_commit_in_their_order(store):
    made = []
    event.listen(store.backend.engine, "commit", made.append)
    with held_up(store):
        for name in ("Ben", "Cal"):
            store.queue(meeting(name))

    assert names(store) == ["Ana", "Ben", "Cal"]
    assert len(made) == 1


def test_a_message_is_not_kept_waiting_behind_a_queue_of_writes(store):
    with held_up(store):
        store.queue(meeting("Ben"))
        store.queue(meeting("Sam"), first=True)
        store.queue(meeting("Tom"), first=True)

    assert names(store) == ["Ana", "Sam", "Tom", "Ben"]


def test_a_write_that_fails_is_undone_whole_and_takes_no_other_with_it(store):
    def break_a_key(db):
        add_rows(db, accounts, {"platform": "telegram", "outside_id": "1", "person_id": 999})

    def refuse(db):
        raise StoreError("The diary cannot be written.")

    store.recheck = refuse
    with held_up(store):
        failing = {
            StaleSourceError: store.queue(meeting("Ben", stale)),
            IntegrityError: store.queue(meeting("Cal", break_a_key)),
            StoreError: store.queue(meeting("Dee", recheck_before_commit)),
        }
        unleased = Fenced(store, stale).queue(meeting("Eve"))
        store.queue(meeting("Sam"))

    assert names(store) == ["Ana", "Sam"]
    assert [type(each.exception()) for each in failing.values()] == list(failing)
    assert isinstance(unleased.exception(), StaleSourceError)


def test_an_erasure_that_the_diary_or_the_index_would_miss_is_undone(store):
    unserved = Store(store.backend)
    with pytest.raises(RuntimeError, match="no `MemoryService`"), unserved.writing() as db:
        meeting("Ben", scrub_after_commit)(db)
    with pytest.raises(RuntimeError, match="cannot wait for the index"):
        store.queue(meeting("Cal", lambda db: reindex_after_commit(db, [1]))).result()

    assert names(store) == []


def test_nobody_is_told_that_a_write_is_kept_when_its_commit_fails(store):
    def refuse(db):
        raise StoreError("The disk is full.")

    event.listen(store.backend.engine, "commit", refuse, once=True)
    with held_up(store) as ana:
        ben = store.queue(meeting("Ben"))

    assert [str(each.exception()) for each in (ana, ben)] == ["The disk is full."] * 2
    store.queue(meeting("Sam")).result()
    assert names(store) == ["Sam"]


@pytest.mark.sqlite
def test_a_database_that_fills_up_half_way_fails_every_write_of_that_commit(store):
    def fill_up(db):
        db.exec_driver_sql("PRAGMA max_page_count = 1")
        add_row(db, people, name="x" * 1_000_000)

    with held_up(store) as ana:
        full = store.queue(fill_up)

    assert all("disk is full" in str(each.exception()) for each in (ana, full))
    assert names(store) == []


@pytest.mark.postgres
@pytest.mark.parametrize("behind_another", [False, True])
def test_a_connection_that_is_cut_half_way_is_explained_to_every_write(store, behind_another):
    def cut(db):
        db.exec_driver_sql("SELECT pg_terminate_backend(pg_backend_pid())")

    with held_up(store) if behind_another else nullcontext() as ana:
        ben = store.queue(meeting("Ben", cut))

    assert all("Check that it is running" in str(each.exception()) for each in (ana, ben) if each)
    store.queue(meeting("Sam")).result()
    assert names(store) == ["Sam"]


def test_a_scrub_that_fails_is_the_failure_of_the_erasure_alone(store, monkeypatch):
    monkeypatch.setattr(store.backend, "scrub", lambda: stale(None))
    with held_up(store):
        erasure, sam = store.queue(scrub_after_commit), store.queue(meeting("Sam"))

    assert isinstance(erasure.exception(), StaleSourceError)
    assert sam.exception() is None


async def test_brief_reads_go_on_while_another_process_is_writing(store, other_store, monkeypatch):
    monkeypatch.setattr("dreamkin_memory.store.transactions._HELD_UP_SECONDS", 0.01)
    with other_store.writing():
        stuck = store.queue(meeting("Sam"))
        assert store.briefly(find_rows, people) == await store.read_briefly(find_rows, people) == []
        assert not stuck.done()

    assert stuck.result()


def test_a_write_that_is_given_up_while_it_waits_is_not_made(store):
    with held_up(store):
        store.queue(meeting("Ben")).cancel()
        store.queue(meeting("Sam"))

    assert names(store) == ["Ana", "Sam"]


async def test_a_brief_read_never_sees_what_is_not_committed(store):
    with held_up(store):
        store.queue(meeting("Ben"))
        looking = asyncio.create_task(store.read_briefly(lambda db: db.scalars(select(people.c.name)).all()))
        await asyncio.sleep(0)
        store.queue(meeting("Cal", stale))

    assert await looking in ([], ["Ana", "Ben"])


@pytest.mark.sqlite
async def test_a_brief_read_that_fails_after_its_caller_has_gone_is_not_logged(store, caplog):
    begun, gone = threading.Event(), threading.Event()

    def fail(db):
        begun.set()
        gone.wait(30)
        raise LookupError

    reading = asyncio.create_task(store.read_briefly(fail))
    await asyncio.sleep(0)
    begun.wait(30)
    reading.cancel()
    await asyncio.wait([reading])
    gone.set()
    await store.write(lambda db: None)
    del reading
    gc.collect()

    assert "never retrieved" not in caplog.text
