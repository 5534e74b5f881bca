import os
import stat
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import pytest
from alembic.autogenerate import compare_metadata
from alembic.runtime.migration import MigrationContext
from sqlalchemy import delete, event, select, text, update
from sqlcipher3 import dbapi2

from dreamkin_memory.store.rows import add_row, among_ids
from dreamkin_memory.store.sqlite import Sqlite
from dreamkin_memory.store.tables import metadata
from dreamkin_memory.store.tables.audience import people
from dreamkin_memory.store.transactions import Store

pytestmark = pytest.mark.sqlite


def files_of(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


@pytest.mark.both_databases
@pytest.mark.unmigrated
def test_the_migrations_build_exactly_the_declared_schema(store):
    with store.reading() as db:
        assert compare_metadata(MigrationContext.configure(db), metadata) == []


@pytest.mark.both_databases
def test_threads_that_read_and_then_write_lose_no_update(store, other_store):
    with store.writing() as db:
        add_row(db, people, name="")

    def add_a_letter(through):
        with through.writing() as db:
            db.execute(update(people).values(name=db.scalar(select(people.c.name)) + "x"))

    with ThreadPoolExecutor(8) as pool:
        list(pool.map(add_a_letter, [store, other_store] * 40))
    with store.reading() as db:
        assert len(db.scalar(select(people.c.name))) == 80


@pytest.mark.both_databases
def test_an_id_is_never_given_twice(store):
    with store.writing() as db:
        first = add_row(db, people, name="Sam")
        db.execute(delete(people))
        assert add_row(db, people, name="Ana") > first


@pytest.mark.unmigrated
def test_no_file_holds_a_message_in_the_clear_and_only_the_owner_reads_the_key(dreamkin, home):
    dreamkin("chat --user Sam", "My dog is called Biscuit")

    assert home.database in files_of(home.config)
    assert not any(b"Biscuit" in content for content in files_of(home.config).values())
    assert os.name == "nt" or stat.S_IMODE(home.key_file.stat().st_mode) == 0o600
    assert home.data not in home.key_file.parents


@pytest.mark.parametrize("key", ["ab" * 32, "it's a passphrase"])
def test_a_wrong_key_is_refused_and_the_database_is_untouched(dreamkin, home, configure, key):
    dreamkin("chat --user Sam", "hello")
    before = files_of(home.config)
    configure(key=key)

    assert "The key in DREAMKIN_KEY does not open" in dreamkin("log --user Sam", fails=True).error
    assert files_of(home.config) == before


@pytest.mark.parametrize("damage", [lambda path: path.unlink(), lambda path: path.write_text("\n")])
def test_a_lost_key_is_not_replaced_by_a_new_one(dreamkin, home, damage):
    dreamkin("chat --user Sam", "hello")
    damage(home.key_file)
    before = files_of(home.config)

    assert "or set DREAMKIN_KEY" in dreamkin("log --user Sam", fails=True).error
    assert files_of(home.config) == before


def test_a_passphrase_serves_as_the_key_and_is_not_written_down(dreamkin, home, configure):
    configure(key="it's a passphrase")
    dreamkin("chat --user Sam", "hello")

    assert dreamkin("log --user Sam").records[0]["text"] == "hello"
    assert not home.key_file.exists()


def test_a_database_from_a_newer_release_is_refused_untouched(dreamkin, home, store):
    with store.writing() as db:
        db.execute(text("INSERT INTO alembic_version VALUES ('9999')"))
    store.close()
    before = files_of(home.config)

    assert "newer release" in dreamkin("chat --user Sam", "hello", fails=True).error
    assert files_of(home.config) == before


def test_erasure_empties_the_write_ahead_log_even_while_the_bot_has_it_open(dreamkin, home, store):
    dreamkin("chat --user Sam", "My dog is called Biscuit")
    journal = home.database.with_name("dreamkin.db-wal")
    assert journal.stat().st_size > 0

    dreamkin("forget --user Sam --yes")

    assert journal.stat().st_size == 0


def test_a_new_database_opens_while_another_process_is_just_creating_it(tmp_path):
    path, key = tmp_path / "new.db", "ab" * 32
    with closing(dbapi2.connect(path, isolation_level=None, check_same_thread=False)) as other:
        other.execute(f"PRAGMA key = \"x'{key}'\"")
        other.execute("BEGIN IMMEDIATE")
        letting_go = threading.Timer(0.2, other.execute, ["ROLLBACK"])
        letting_go.start()
        try:
            with closing(Store(Sqlite(path, key))) as store, store.reading() as db:
                assert db.exec_driver_sql("PRAGMA journal_mode").scalar_one() == "wal"
        finally:
            letting_go.join()


@pytest.mark.both_databases
def test_a_list_of_ids_is_one_statement_whatever_its_length(store):
    query, sent = select(people.c.id).where(among_ids(people.c.id, "wanted")).order_by(people.c.id), set()
    with store.writing() as db:
        sam, _, ana = (add_row(db, people, name=name) for name in ("Sam", "Bo", "Ana"))
        event.listen(db, "before_cursor_execute", lambda *about: sent.add(about[2]))
        lists = ([], [sam], (ana, sam, ana), [2**40, ana])
        found = [db.scalars(query, {"wanted": each}).all() for each in lists]

    assert found == [[], [sam], [sam, ana], [ana]]
    assert len(sent) == 1
