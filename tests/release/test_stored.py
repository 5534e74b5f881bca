"""What a release stored opens whole in every later one. Each sample was made by the release that it names.

0.1.0 is a database and an export. The others are whole installations, as `scripts/stored_sample.py` makes them.
"""

import gzip
import hashlib
import json
import os
import shutil
import tomllib
from contextlib import closing
from pathlib import Path

import psycopg
import pytest
from pydantic import SecretStr
from pydantic_core import to_jsonable_python
from sqlalchemy import inspect, text

from dreamkin_bot.config.files import load_settings
from dreamkin_bot.config.upgrading import CHANGED_DEFAULTS, upgrade_notice
from dreamkin_bot.runtime.installation import Installation
from dreamkin_memory.privacy.publishing.diary_file import read_diary
from dreamkin_memory.store.sqlite import Sqlite
from dreamkin_memory.store.transactions import Store

SAMPLES = Path(__file__).parent / "stored"
KEY = "5a" * 32
pytestmark = [pytest.mark.sqlite, pytest.mark.unmigrated]
each_release = pytest.mark.parametrize("release", sorted(path.name for path in SAMPLES.glob("*")))
each_installation = pytest.mark.parametrize(
    "release", sorted(path.parent.name for path in SAMPLES.glob("*/config.toml"))
)


def rows_in(db):
    def plain(value):
        return hashlib.sha256(value).hexdigest()[:16] if isinstance(value, bytes) else value

    return {
        table: [
            {column: plain(value) for column, value in row.items() if value is not None}
            for row in db.execute(text(f'SELECT * FROM "{table}"')).mappings()
        ]
        for table in inspect(db).get_table_names()
        if table != "alembic_version"
    }


def assert_rows_are_kept(release, rows_now):
    """A migration that moves a value must say here where it went."""
    for table, rows in json.loads((SAMPLES / release / "rows.json").read_bytes()).items():
        for row in rows:
            assert any(row.items() <= each.items() for each in rows_now[table]), (table, row)


def spelt(value):
    """A URL may gain a slash, and a locale's hyphen becomes an underscore."""
    return str(to_jsonable_python(value, fallback=str)).rstrip("/").replace("_", "-").removesuffix(".0")


def assert_settings_are_read(written, read):
    for key, value in written.items():
        now = read[key.lower()]
        if value and isinstance(value, dict):
            assert_settings_are_read(value, now)
        else:
            assert spelt(now.get_secret_value() if isinstance(now, SecretStr) else now) == spelt(value), key


def assert_the_talk_carries_on(dreamkin, model):
    shown = dreamkin("chat --user Sam", "/memory", "/persona", "/rules", "Where do I live?").out

    for words in ("dog named Biscuit", "allergic to walnuts", "fond of kingfishers", "one thing at a time"):
        assert words in shown
    (prompt,) = model.prompts()
    assert "Sam lives in Bergen" in prompt
    assert "fond of kingfishers" in prompt
    assert "swordfish" not in dreamkin("log --user Sam").out
    assert "Gussie" in dreamkin("recall --group cafe --character Otto", "newt").out
    assert "Bergen" not in dreamkin("recall --group cafe --character Wren", "Where does Sam live?").out


@pytest.fixture
def old_files(release, home, configure, model):
    home.data.mkdir(parents=True)
    configure(key=KEY)
    for name, target in (("characters", home.characters), ("diary", home.data / "diary")):
        if (SAMPLES / release / name).exists():
            shutil.copytree(SAMPLES / release / name, target)


@pytest.fixture
def old_database(release, old_files, home, database_url):
    if database_url:
        with psycopg.connect(database_url, autocommit=True) as server:
            server.execute(gzip.decompress((SAMPLES / release / "postgres.sql.gz").read_bytes()))
    else:
        shutil.copy(SAMPLES / release / "dreamkin.db", home.database)


@each_release
def test_every_row_of_a_database_is_still_there(release, old_database):
    with closing(Installation.open().store) as store, store.reading() as db:
        assert_rows_are_kept(release, rows_in(db))


@each_installation
@pytest.mark.postgres
def test_every_row_on_postgres_is_still_there(release, old_database, dreamkin):
    dreamkin("backup copy.db")  # in which values are spelt as the list of rows has them

    with closing(Store(Sqlite(Path("copy.db"), KEY))) as store, store.reading() as db:
        assert_rows_are_kept(release, rows_in(db))


@each_installation
@pytest.mark.both_databases
def test_a_conversation_and_its_diary_carry_on_from_a_database(release, old_database, dreamkin, model, home):
    assert_the_talk_carries_on(dreamkin, model)

    published = read_diary(home.data / "diary")
    assert {row.kind for row in published} == {"introduction", "line", "memory"}
    assert published == read_diary(SAMPLES / release / "diary")


@each_installation
@pytest.mark.both_databases
def test_a_backup_is_restored(release, old_files, dreamkin, model):
    restored = dreamkin(["restore", shutil.copy(SAMPLES / release / "backup.db", "old.db"), "--yes"])

    assert not release.startswith("0.1") or "has been upgraded" in restored.err
    assert_the_talk_carries_on(dreamkin, model)


@each_installation
def test_characters_keep_their_cards_worlds_and_books(release, old_database, dreamkin, model):
    dreamkin("chat --user Ana --character Mira", "is the lamp lit over the harbour, and when is a neap tide")

    for words in ("Gull Point", "as of a relative", "walrus oil", "freezes in March", "half moon"):
        assert words in model.prompts()[0]
    assert "Pike" in dreamkin("character list").out


@each_installation
def test_every_setting_is_still_read(release, home, monkeypatch):
    for name in [name for name in os.environ if name.startswith("DREAMKIN_") and name != "DREAMKIN_HOME"]:
        monkeypatch.delenv(name)
    home.config.mkdir()
    shutil.copy(SAMPLES / release / "config.toml", home.config_file)

    read = load_settings(home).model_dump(exclude_unset=True)

    assert_settings_are_read(tomllib.loads(home.config_file.read_text(encoding="utf-8")), read)


@pytest.mark.parametrize("release", ["0.1.0"])
def test_the_first_start_says_what_has_changed_and_leaves_out_what_was_chosen(
    old_database, dreamkin, configure, home
):
    configure(reply__stream="false")

    first, second = dreamkin("log --user Sam").err, dreamkin("log --user Sam").err

    assert str(next((home.data / "backups").iterdir())) in first
    assert "`prompt_tokens = 3400` under `[reply]`" in first
    assert "stream =" not in first
    assert not second


@pytest.mark.parametrize("release", ["0.1.0"])
def test_a_database_is_not_upgraded_under_a_running_release(old_database, dreamkin, home):
    with closing(Store(Sqlite(home.database, KEY))) as old:
        with old.writing() as db:
            db.execute(text("INSERT INTO holders VALUES ('a bot', unixepoch() + 600)"))
        assert "earlier release" in dreamkin("usage", fails=True).error

        with old.writing() as db:
            db.execute(text("UPDATE holders SET expires = unixepoch() - 1"))
    assert "has been upgraded" in dreamkin("usage").err


def test_the_notice_gives_settings_that_work_and_that_the_manual_lists(home):
    lines = [f"{change.setting} = {change.was}" for change in CHANGED_DEFAULTS]
    home.config.mkdir()
    home.config_file.write_text("\n".join(lines), encoding="utf-8")

    assert "To keep it" not in upgrade_notice(load_settings(home), None)
    manual = (SAMPLES.parents[2] / "docs/running.md").read_text(encoding="utf-8")
    assert all(change.remedy in manual for change in CHANGED_DEFAULTS)


@each_release
@pytest.mark.both_databases
def test_an_export_is_imported_whole(release, dreamkin):
    def gist(export):
        (mind,) = export["minds"]
        return (
            [(line["id"], line["time"], line["text"]) for line in export["messages"]],
            sorted((kept["memory"]["text"], len(kept["sources"])) for kept in mind["memories"]),
            [(step["kind"], step["at"], len(step["sources"])) for step in mind["growth"]],
        )

    old = SAMPLES / release / "export.json"
    dreamkin(["import", str(old), "--user", "Sam", "--character", "Wren"])

    was = gist(json.loads(old.read_bytes()))
    assert all(was)
    assert gist(json.loads(dreamkin("export --user Sam").out)) == was


ON_A_SERVER = (
    "INSERT INTO circles (id, kind) VALUES (901, 'group'), (902, 'group')",
    """INSERT INTO rooms (circle_id, platform, outside_id, server, readers, barred)
       VALUES (901, 'discord', '7', '7', '[]', '[]'), (902, 'discord', '8', '7', '[]', '[]')""",
    "INSERT INTO places (id, platform, outside_id, name, circle_id) VALUES (903, 'discord', '8', 'mods', 902)",
)


@pytest.mark.parametrize("release", ["0.1.0-whole"])
@pytest.mark.both_databases
def test_only_a_terminals_places_become_local_and_a_restricted_channel_stays_apart(
    old_database, home, database_url
):
    if database_url:
        with psycopg.connect(database_url, autocommit=True) as server:
            server.execute(";".join(ON_A_SERVER))
    else:
        with closing(Store(Sqlite(home.database, KEY))) as old, old.writing() as db:
            for statement in ON_A_SERVER:
                db.execute(text(statement))

    with closing(Installation.open().store) as store, store.reading() as db:
        marks = {
            (platform, bool(local))
            for platform, local in db.execute(text("SELECT platform, local FROM places"))
        }
        sharing = dict(db.execute(text("SELECT outside_id, sharing FROM rooms")).all())

    assert marks == {("terminal", True), ("discord", False)}
    assert sharing == {"7": "shared", "8": "unjoined"}
