"""What both databases must do alike, and what can go wrong only with a server."""

import socket
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import psycopg
import pytest
from hypothesis import example, given, strategies as st
from sqlalchemy import delete, func, insert, make_url, select, text, update

from dreamkin_memory.base.errors import StoreError
from dreamkin_memory.base.sections import DatabaseSettings
from dreamkin_memory.store.postgres import Postgres
from dreamkin_memory.store.rows import add_row
from dreamkin_memory.store.tables import metadata
from dreamkin_memory.store.tables.audience import people
from dreamkin_memory.store.tables.operations import referrals
from dreamkin_memory.store.transactions import Store

pytestmark = pytest.mark.postgres


def names(store):
    with store.reading() as db:
        return db.scalars(select(people.c.name).order_by(people.c.id)).all()


def add(store, name):
    with store.writing() as db:
        return add_row(db, people, name=name)


def cut_every_connection(url):
    """What a restart of the server does to its clients."""
    with psycopg.connect(url) as admin:
        admin.execute(
            "SELECT pg_terminate_backend(pid, 5000) FROM pg_stat_activity "
            "WHERE datname = current_database() AND pid <> pg_backend_pid()"
        )


@pytest.fixture
def impatient(database_url):
    with closing(Store(Postgres(DatabaseSettings(url=database_url, stall_seconds=0.3)))) as store:
        yield store


@pytest.mark.both_databases
def test_any_text_is_kept_exactly_and_found_by_equality(store):
    @given(st.text(st.sampled_from("\0\uffff0\\a '%") | st.characters(codec="utf-8")))
    @example("\uffff0\0\uffff\uffff\0" + "0")
    def keep(name):
        with store.writing() as db:
            db.execute(delete(people))
            add_row(db, people, name=name)
            for same in (people.c.name == name, people.c.name.in_([name, "other"])):
                assert db.scalar(select(people.c.name).where(same)) == name

    keep()


@pytest.mark.both_databases
def test_ids_and_counters_have_64_bits_and_their_sums_are_integers(store):
    with store.writing() as db:
        store.backend.skip_ids(db, {"people": 2**40})
        db.execute(insert(referrals), [{"month": month, "number": 2**61} for month in "ab"])

        assert add_row(db, people, name="Sam") == 2**40 + 1
        assert repr(db.scalar(select(func.sum(referrals.c.number)))) == str(2**62)


def test_text_sorts_by_code_point_whatever_the_servers_language(new_postgres, configure, dreamkin):
    url = new_postgres(migrated=False, options="LOCALE_PROVIDER icu ICU_LOCALE 'en'")
    configure(database__url=url)
    for name in ("ana", "Zoë", "Émile"):
        dreamkin(f"chat --user {name}")

    with psycopg.connect(url) as db:
        assert db.execute("SELECT name FROM people ORDER BY name").fetchall() == [
            ("Zoë",),
            ("ana",),
            ("Émile",),
        ]


@pytest.mark.both_databases
def test_a_reader_sees_one_moment_and_holds_up_no_writer(store):
    add(store, "Sam")
    with store.reading() as db:
        before = db.scalars(select(people.c.name)).all()
        add(store, "Ana")

        assert db.scalars(select(people.c.name)).all() == before == ["Sam"]


@pytest.mark.both_databases
def test_ids_are_committed_in_the_order_in_which_they_are_given(store, other_store):
    with ThreadPoolExecutor(1) as pool:
        with store.writing() as db:
            add_row(db, people, name="first")
            second = pool.submit(add, other_store, "second")
            time.sleep(0.1)
            assert names(store) == []
        second.result()

    assert names(store) == ["first", "second"]


def test_a_reader_cannot_write_past_the_lock(store):
    with pytest.raises(StoreError, match="read-only"), store.reading() as db:
        add_row(db, people, name="Sam")

    assert names(store) == []


def test_a_write_aside_does_not_wait_its_turn(store):
    add(store, "Sam")
    with store.writing(), store.writing_aside() as db:
        db.execute(update(people).values(name="Samuel"))

    assert names(store) == ["Samuel"]


def test_a_restart_between_calls_goes_unnoticed_and_one_during_a_write_loses_only_that(store, database_url):
    add(store, "Sam")
    cut_every_connection(database_url)
    add(store, "Ana")

    with pytest.raises(StoreError, match="Check that it is running"), store.writing() as db:  # noqa: PT012
        add_row(db, people, name="lost")
        cut_every_connection(database_url)

    add(store, "Ben")
    assert names(store) == ["Sam", "Ana", "Ben"]


def test_a_writer_that_freezes_loses_its_turn_and_its_write(impatient, store):
    with pytest.raises(StoreError), impatient.writing() as db:  # noqa: PT012
        add_row(db, people, name="frozen")
        add(store, "Ana")

    assert names(store) == ["Ana"]


def await_a_client_that_waits_for(event, store):
    waiting = text(
        "SELECT 1 FROM pg_stat_activity WHERE datname = current_database() AND wait_event = :event"
    )
    while True:
        with store.reading() as db:
            if db.scalar(waiting, {"event": event}):
                return
        time.sleep(0.02)


def test_a_writer_that_freezes_half_way_through_a_result_is_thrown_out(impatient, store, other_store):
    with store.writing() as frozen:
        flood = b"SELECT repeat('x', 999) FROM generate_series(1, 50000)"
        frozen.connection.driver_connection.pgconn.send_query(flood)
        await_a_client_that_waits_for("ClientWrite", store)

        with pytest.raises(StoreError, match="writing for a long time"):
            add(impatient, "first try")
        add(other_store, "second try")

        frozen.invalidate()
        frozen.rollback()
    assert names(store) == ["second try"]


def test_a_slow_writer_is_left_to_finish(impatient, store):
    def slowly():
        with store.writing() as db:
            db.execute(select(func.pg_advisory_xact_lock(1)))
            add_row(db, people, name="slow")

    with ThreadPoolExecutor(1) as pool:
        with store.reading() as brake:
            brake.execute(select(func.pg_advisory_xact_lock(1)))
            slow = pool.submit(slowly)
            await_a_client_that_waits_for("advisory", store)
            with pytest.raises(StoreError, match="Try again"):
                add(impatient, "hasty")
        slow.result()

    assert names(store) == ["slow"]


@pytest.mark.both_databases
@pytest.mark.unmigrated
def test_processes_that_start_together_migrate_once():
    start = "from dreamkin_bot.runtime.installation import Installation; print(flush=True); input(); Installation.open()"
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "bufsize": 0}
    processes = [subprocess.Popen([sys.executable, "-c", start], **pipes) for _ in range(2)]
    for process in processes:
        process.stdout.readline()
    for process in processes:
        process.stdin.write(b"\n")

    assert [(process.communicate()[1], process.returncode) for process in processes] == [(b"", 0)] * 2


def test_a_newer_releases_database_is_refused(dreamkin, store):
    with store.writing() as db:
        db.execute(text("INSERT INTO alembic_version VALUES ('9999')"))

    assert "newer release" in dreamkin("chat --user Sam", "hello", fails=True).error
    assert names(store) == []


def test_a_database_that_will_not_do_is_refused_with_the_reason(dreamkin, new_postgres, configure):
    configure(
        database__url=new_postgres(migrated=False, options="ENCODING LATIN1 LOCALE 'C' LOCALE_PROVIDER libc")
    )
    assert "--encoding UTF8" in dreamkin("log --user Sam", fails=True).error

    configure(database__url=(url := new_postgres(migrated=False)))
    with psycopg.connect(url) as other:
        other.execute("CREATE TABLE people (shoe_size int)")
    assert "Another program uses" in dreamkin("log --user Sam", fails=True).error


def test_a_login_that_fails_names_the_server_and_the_cause(dreamkin, database_url, configure):
    url = make_url(database_url).set(username="nobody", password="hunter2")
    configure(database__url=url.render_as_string(hide_password=False))

    error = dreamkin("log --user Sam", fails=True).error

    assert all(words in error for words in (url.database, "nobody", "database.url"))
    assert "hunter2" not in error


@pytest.mark.sqlite
@pytest.mark.parametrize(
    ("url", "advice"),
    [
        ("postgres://sam:hunter2@127.0.0.1:{port}/dreamkin", "Connection refused"),
        ("postgresql://sam:a@hunter2/#?hunter2@127.0.0.1:{port}/dreamkin", "Connection refused"),
        ("postgresql://127.0.0.1:{port}/dreamkin?password=hunter2", "Connection refused"),
        ("postgresql://sam:hunter2@127.0.0.1:{port}/dreamkin?sslmod=require", "sslmod"),
        ("postgresql://sam:hunter2@127.0.0.1:{port}", "write it as postgresql://"),
        ("postgresql://sam:hunter2/dreamkin", "write it as postgresql://"),
        ("host=127.0.0.1 password=hunter2", "write it as postgresql://"),
    ],
)
def test_no_mistake_in_the_url_shows_its_password(dreamkin, configure, caplog, url, advice):
    with socket.socket() as unused:
        unused.bind(("127.0.0.1", 0))
        configure(database__url=url.format(port=unused.getsockname()[1]))

        error = dreamkin("log --user Sam", fails=True).error

    assert advice in error
    assert "hunter2" not in error + caplog.text


def test_emptying_for_a_restore_outlasts_a_deadlock_with_a_reader(store):
    add(store, "Sam")

    def empty():
        with store.writing() as db:
            db.execute(text("SET LOCAL deadlock_timeout = '400ms'"))
            store.backend.empty(db)

    with ThreadPoolExecutor(1) as pool:
        with store.reading() as db:
            db.execute(select(metadata.sorted_tables[-1]))
            emptying = pool.submit(empty)
            await_a_client_that_waits_for("relation", store)
            assert db.scalars(select(people.c.name)).all() == ["Sam"]
        emptying.result()

    assert names(store) == []
