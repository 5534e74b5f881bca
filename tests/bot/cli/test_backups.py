"""Backups, damage, and restoring when it is most needed."""

import random
import shutil
import subprocess
import sys
from contextlib import closing
from datetime import UTC, datetime, timedelta
from pathlib import Path

import pytest
from sqlalchemy import text

from dreamkin_bot.config.files import load_settings
from dreamkin_bot.runtime.backups import Backups
from dreamkin_bot.runtime.installation import Installation
from dreamkin_bot.runtime.storage import find_key, open_store
from dreamkin_bot.safety.consent import privacy_policy
from dreamkin_memory.archive.backup_folder import draft_folder, sweep_drafts
from dreamkin_memory.archive.backups import _tables_in
from dreamkin_memory.base.errors import DreamkinError
from dreamkin_memory.base.sections import DatabaseSettings
from dreamkin_memory.store import migrations
from dreamkin_memory.store.copying import copy_tables, fingerprint
from dreamkin_memory.store.postgres import Postgres
from dreamkin_memory.store.sqlite import DamagedError, Sqlite
from dreamkin_memory.store.transactions import Store
from tests.release.test_stored import KEY
from tests.support.world import World

pytestmark = pytest.mark.sqlite

FIRST_RELEASE = Path(__file__).parents[2] / "release/stored/0.1.0/dreamkin.db"
NOON = datetime(2026, 3, 1, 12, tzinfo=UTC)
NOISE = random.Random(0).randbytes(512)


def overwritten(at, by=bytes(512)):
    return lambda whole: whole[:at] + by + whole[at:][len(by) :]


DAMAGE = {
    "zeros at the start": overwritten(0),
    "noise at the start": overwritten(0, NOISE),
    "the first page": overwritten(1024),
    "the last page": overwritten(-3000),
    "half a file": lambda whole: whole[: len(whole) // 8192 * 4096],
    "a few bytes": lambda whole: whole[:100],
    "no bytes": lambda whole: b"",
}


def damage(file, how="the last page"):
    file.write_bytes(DAMAGE[how](file.read_bytes()))


@pytest.fixture
def saved(dreamkin, home):
    with closing(open_store(home, load_settings(home))) as store, store.writing() as db:
        world = World(db)
        world.say("Sam", world.dm("Sam"), "my dog is called biscuit")
    dreamkin("backup saved")


def kept(home):
    return sorted(file.name for file in (home.data / "backups").glob("*"))


@pytest.mark.parametrize("how", DAMAGE)
def test_damage_is_named_and_a_backup_restores_over_it(dreamkin, saved, home, how):
    damage(home.database, how)
    damaged = home.database.read_bytes()

    error = dreamkin("backup second", fails=True).error
    assert "dreamkin.db is damaged" in error
    assert " key" not in error
    assert not Path("second").exists()
    assert "Add --yes" in dreamkin("restore saved", fails=True).error
    assert home.database.read_bytes() == damaged

    assert "It is kept as" in dreamkin("restore saved --yes").out
    assert "biscuit" in dreamkin("log --user Sam").out
    (aside,) = (home.data / "backups").glob("damaged-*.db")
    assert aside.read_bytes() == damaged


def test_doctor_finds_damage_and_says_which_backup_is_whole(dreamkin, saved, home, configure):
    configure(backups__daily=True)
    dreamkin("chat --user Sam", "hello")
    damage(home.database)

    checked = dreamkin("doctor", fails=True)

    assert "is damaged" in checked.error
    assert "The newest backup is whole" in " ".join(checked.out.split())


def test_a_query_that_meets_a_damaged_page_says_so(saved, home):
    settings = load_settings(home)
    with closing(open_store(home, settings)) as store, store.reading() as db:
        page = db.scalar(text("SELECT rootpage FROM sqlite_master WHERE name = 'messages'"))
    home.database.write_bytes(overwritten(page * 4096 - 1000)(home.database.read_bytes()))

    with closing(open_store(home, settings)) as store, pytest.raises(DamagedError), store.reading() as db:
        db.execute(text("SELECT * FROM messages")).all()


@pytest.mark.parametrize("how", [how for how in DAMAGE if how != "noise at the start"])
def test_a_damaged_backup_is_refused_without_blaming_the_key(dreamkin, saved, how):
    damage(Path("saved"), how)

    error = dreamkin("restore saved --yes", fails=True).error

    assert "saved is damaged" in error
    assert "key" not in error


def test_a_backup_that_does_not_read_back_is_not_kept(dreamkin, saved, monkeypatch):
    copy_to = Sqlite.copy_to
    monkeypatch.setattr(Sqlite, "copy_to", lambda file, path: (copy_to(file, path), damage(path)))

    assert "did not read back" in dreamkin("backup second", fails=True).error
    assert sorted(map(str, Path().iterdir())) == ["home", "saved"]


def test_a_damaged_database_is_not_replaced_under_a_running_bot(dreamkin, saved, home):
    elsewhere = "import sys; from dreamkin_memory import Sqlite; from pathlib import Path; "
    elsewhere += "db = Sqlite(Path(sys.argv[1]), sys.argv[2]).engine.connect(); print(flush=True); input()"
    command = [sys.executable, "-c", elsewhere, home.database, home.key_file.read_text().strip()]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as bot:
        bot.stdout.readline()
        damage(home.database)
        assert "Stop the bot" in dreamkin("restore saved --yes", fails=True).error
        bot.communicate(b"\n")
    dreamkin("restore saved --yes")


def test_a_restore_needs_neither_the_key_file_nor_sound_character_files_nor_this_release(
    dreamkin, saved, home
):
    with closing(open_store(home, load_settings(home))) as store, store.writing() as db:
        db.execute(text("UPDATE alembic_version SET version_num = '9999'"))
    home.key_file.rename("spare key")
    home.characters.mkdir()
    (home.characters / "pip.toml").write_text("name = ")

    dreamkin(["restore", "saved", "--yes", "--key-file", "spare key"])

    shutil.rmtree(home.characters)
    assert "biscuit" in dreamkin("log --user Sam").out


def test_what_a_killed_restore_left_is_swept_and_a_living_ones_draft_is_not(dreamkin, saved, home):
    before = set(home.data.iterdir())
    for name in (".dreamkin-draft-0a", "tmpx1y2z3"):
        (home.data / name).mkdir()
        shutil.copy("saved", home.data / name / "restoring")
    dreamkin("log --user Sam")
    assert set(home.data.iterdir()) == before

    with draft_folder(home.data) as living:
        sweep_drafts(home.data)
        assert living.is_dir()
    assert set(home.data.iterdir()) == before


@pytest.mark.both_databases
def test_daily_backups_are_off_until_asked_for_and_then_rotate(dreamkin, home, store, configure):
    Backups(home, load_settings(home), store).keep_up(NOON)
    assert not kept(home)
    assert "daily" not in privacy_policy(load_settings(home))

    configure(backups__daily=True, backups__keep_days=2)
    backups = Backups(home, load_settings(home), store)
    backups.keep_up(NOON)
    for name in ("mine.backup", "damaged-20260301-090000Z.db", "damaged-20260301-090000Z.db-wal"):
        (home.data / "backups" / name).touch()
    for hours in (23, 24, 48):
        backups.keep_up(NOON + timedelta(hours=hours))

    assert kept(home) == ["daily-20260302-120000Z.backup", "daily-20260303-120000Z.backup", "mine.backup"]
    assert "daily backups, which hold what you erase for up to 2 days" in privacy_policy(backups.settings)


def test_no_backup_expires_while_the_database_is_damaged(saved, home, configure):
    configure(backups__daily=True)
    settings = load_settings(home)
    with closing(open_store(home, settings)) as store:
        Backups(home, settings, store).keep_up(NOON)
    damage(home.database)

    with (
        closing(Store(Sqlite(home.database, find_key(home, settings)))) as store,
        pytest.raises(DamagedError),
    ):
        Backups(home, settings, store).keep_up(NOON + timedelta(days=30))

    assert kept(home) == ["daily-20260301-120000Z.backup"]


def rows_in(file):
    with closing(Store(Sqlite(file, KEY))) as store, store.reading() as db:
        return {table.name: fingerprint(db, table) for table in _tables_in(db)}


@pytest.mark.both_databases
@pytest.mark.unmigrated
async def test_a_migration_is_preceded_by_a_backup_which_expires(model, home, configure, database_url):
    configure(key=KEY)
    home.data.mkdir(parents=True)
    first = Path(shutil.copy(FIRST_RELEASE, "first.db"))
    if database_url:
        server = Store(Postgres(DatabaseSettings(url=database_url)))
        with closing(Store(Sqlite(first, KEY))) as file, file.reading() as old, server.writing() as new:
            migrations.upgrade(new, "0.1")
            copy_tables(old, new, tables=_tables_in(old))
        server.close()
    else:
        shutil.copy(first, home.database)
    (home.data / "backups").touch()
    with pytest.raises(DreamkinError, match="was not upgraded"):
        open_store(home, load_settings(home))
    (home.data / "backups").unlink()

    open_store(home, load_settings(home)).close()
    installation = Installation.open(home)

    (backup,) = (home.data / "backups").iterdir()
    assert rows_in(backup) == rows_in(first)
    installation.clock = lambda: datetime.now(UTC) + timedelta(days=7, minutes=1)
    await installation.scheduler.back_up()
    await installation.close()
    assert not kept(home)


@pytest.mark.postgres
def test_a_server_that_has_lost_a_table_is_called_damaged(dreamkin, store):
    with store.writing() as db:
        db.execute(text("DROP TABLE link_codes"))

    assert "It is damaged" in dreamkin("doctor", fails=True).error
    assert "It is damaged" in dreamkin("backup", fails=True).error
