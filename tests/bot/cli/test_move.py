import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor, wait
from contextlib import closing
from pathlib import Path

import pytest
from sqlalchemy import delete, insert, null, select, update

from dreamkin_bot.runtime.installation import Installation
from dreamkin_memory.archive.backups import back_up
from dreamkin_memory.base.sections import DatabaseSettings
from dreamkin_memory.store import copying
from dreamkin_memory.store.postgres import Postgres
from dreamkin_memory.store.rows import add_row
from dreamkin_memory.store.tables import metadata
from dreamkin_memory.store.tables.audience import circles, people
from dreamkin_memory.store.tables.operations import outbox
from dreamkin_memory.store.transactions import Store

pytestmark = pytest.mark.sqlite


@pytest.fixture
def server(new_postgres):
    return new_postgres(migrated=False)


@pytest.fixture
def lived(server, dreamkin):
    dreamkin("chat --user Sam", "My dog is called Biscuit", "小白 🐕 \\u0000 \uffff0")
    dreamkin("chat --group cafe --user Ana", "My newt is called Gussie")
    dreamkin("dream")


def opened():
    return closing(Installation.open().store)


def contents(store):
    with store.reading() as db:
        return {
            name: db.execute(select(table).order_by(*table.primary_key)).all()
            for name, table in metadata.tables.items()
        }


def tables_in(url):
    with closing(Store(Postgres(DatabaseSettings(url=url)))) as store, store.reading() as db:
        return db.dialect.get_table_names(db)


def test_everything_moves_and_life_goes_on_there(dreamkin, lived, server, home, monkeypatch):
    monkeypatch.setattr(copying, "_BATCH", 2)
    with opened() as store:
        with store.writing() as db:
            add_row(db, people, name="N\0L", id=2**40)
            gone = add_row(db, people, name="Gone")
            db.execute(delete(people).filter_by(id=gone))
            later = [add_row(db, circles, kind="group") for _ in range(5)]
            db.execute(update(circles).filter_by(id=later[0]).values(parent_id=later[-1]))
            for offers in (None, null(), {"z": "\0", "a": 0.1}):
                db.execute(insert(outbox).values(place_id=1, state="failed", notice="", offers=offers))
            unset = set(db.scalars(select(outbox.c.id).where(outbox.c.offers.is_(None))))
        before = contents(store)
    file, exported = home.database.read_bytes(), dreamkin("export --user Sam --markdown").out

    moved = dreamkin(f"move {server}")

    rows = sum(map(len, before.values()))
    assert f"Moved {rows} rows" in moved.out
    assert f"{rows} of {rows}" in moved.err
    assert home.database.read_bytes() == file
    with opened() as store:
        assert isinstance(store.backend, Postgres)
        assert contents(store) == before
        with store.writing() as db:
            assert add_row(db, people, name="New") > gone
            assert set(db.scalars(select(outbox.c.id).where(outbox.c.offers.is_(None)))) == unset
    assert dreamkin("export --user Sam --markdown").out == exported
    dreamkin("chat --user Sam", "I bought a kayak")
    assert "kayak" in dreamkin("recall --user Sam --character Wren", "kayak").out
    assert "Erasure does not reach it" in dreamkin("doctor").out


def test_the_old_file_is_used_again_only_on_purpose_and_never_moved_over_newer_data(server, dreamkin, home):
    dreamkin("chat --user Sam", "hello")
    dreamkin(f"move {server}")
    dreamkin("chat --user Sam", "I bought a kayak")
    home.config_file.unlink()

    assert "has moved to PostgreSQL" in dreamkin("chat --user Sam", "hello?", fails=True).error
    (home.data / "moved").unlink()
    assert len(dreamkin("log --user Sam").records) == 2
    assert "already holds" in dreamkin(f"move {server}", fails=True).error


def test_a_process_that_starts_during_a_move_does_not_go_on_with_the_old_file(server, dreamkin, monkeypatch):
    dreamkin("chat --user Sam", "hello")
    late = []
    with ThreadPoolExecutor(1) as pool:

        def start_another(backend, db):
            late.append(pool.submit(Installation.open))
            wait(late, timeout=0.3)

        monkeypatch.setattr(Postgres, "analyse", start_another)
        dreamkin(f"move {server}")

    assert "has moved to PostgreSQL" in str(late[0].exception())


def test_setting_the_url_first_leads_to_the_move_and_not_to_a_blank_mind(server, dreamkin, configure, home):
    dreamkin("chat --user Sam", "hello")
    configure(database__url=server)

    assert "Run dreamkin move" in dreamkin("chat --user Sam", "hello?", fails=True).error
    assert "another database" in dreamkin(f"move {server}2", fails=True).error
    dreamkin("move")

    assert dreamkin("log --user Sam").records[0]["text"] == "hello"
    assert not home.config_file.exists()


def test_the_move_is_refused_while_another_process_has_the_database_open(server, dreamkin, home):
    dreamkin("chat --user Sam", "hello")
    idle = (
        "import sys, sqlcipher3; db = sqlcipher3.connect(sys.argv[1]);"
        "db.execute(f'''PRAGMA key = \"x'{sys.argv[2]}'\"'''); db.execute('SELECT 1 FROM people').fetchall();"
        "print(flush=True); sys.stdin.read()"
    )
    command = [sys.executable, "-c", idle, home.database, home.key_file.read_text().strip()]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as bot:
        bot.stdout.readline()

        assert "Stop the bot" in dreamkin(f"move {server}", fails=True).error

    assert tables_in(server) == []


def test_a_copy_that_differs_is_not_kept(server, dreamkin, home, monkeypatch):
    dreamkin("chat --user Sam", "hello")
    monkeypatch.setattr(
        "dreamkin_memory.store.postgres_dialect._unescape",
        lambda text: text and text.replace("hello", "hullo"),
    )

    assert "table messages (2 rows) is not the same" in dreamkin(f"move {server}", fails=True).err

    assert (tables_in(server), home.config_file.exists()) == ([], False)


@pytest.mark.parametrize(
    ("command", "advice"),
    [
        ("move", "Say where to"),
        ("move mysql://sam:hunter2@127.0.0.1/x", "write it as postgresql://"),
        ("move postgresql://sam:hunter2@127.0.0.1/x", "There is no"),
    ],
)
def test_a_mistaken_move_is_one_line(dreamkin, command, advice):
    error = dreamkin(command, fails=True).error

    assert advice in error
    assert "hunter2" not in error


def test_a_backup_from_either_database_restores_into_the_other(
    dreamkin, lived, server, home, configure, tmp_path
):
    log = dreamkin("log --user Sam").out
    dreamkin("backup first")
    configure(home=tmp_path / "second", database__url=server)
    dreamkin(f"restore first --key-file {home.key_file}")
    assert dreamkin("log --user Sam").out == log
    dreamkin("chat --user Sam", "I bought a kayak")
    log = dreamkin("log --user Sam").out
    dreamkin("backup second.backup")

    configure(home=tmp_path / "third", database__url="")
    dreamkin(f"restore second.backup --key-file {tmp_path / 'second' / 'key'}")

    assert dreamkin("log --user Sam").out == log
    assert b"kayak" not in Path("second.backup").read_bytes()


@pytest.mark.postgres
def test_a_backup_begun_during_a_restore_is_whole(dreamkin, store, home, monkeypatch):
    dreamkin("chat --user Sam", "hello")
    dreamkin("backup first")
    late, key = [], home.key_file.read_text().strip()
    with ThreadPoolExecutor(1) as pool, monkeypatch.context() as patch:

        def begin_backup(backend, db):
            late.append(pool.submit(back_up, store, Path("second"), key))
            wait(late, timeout=1)

        patch.setattr(Postgres, "analyse", begin_backup)
        dreamkin("restore first --yes")
    late[0].result()

    dreamkin("restore second --yes")
    assert dreamkin("log --user Sam").records[0]["text"] == "hello"
