"""What a release stored opens whole in every later one. `scripts/stored_sample.py` made each sample."""

import hashlib
import json
import shutil
from contextlib import closing
from pathlib import Path

import pytest
from sqlalchemy import inspect, text

from dreamkin_bot.runtime.installation import Installation

SAMPLES = Path(__file__).parent / "stored"
KEY = "5a" * 32
RELEASES = sorted(path.name for path in SAMPLES.glob("*"))

pytestmark = [pytest.mark.sqlite, pytest.mark.parametrize("release", RELEASES)]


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


@pytest.fixture
def old_database(release, home, configure, model):
    home.data.mkdir(parents=True)
    shutil.copy(SAMPLES / release / "dreamkin.db", home.database)
    configure(key=KEY)


def test_every_row_of_a_database_is_still_there(release, old_database):
    """A migration that moves a value must say here where it went."""
    with closing(Installation.open().store) as store, store.reading() as db:
        now = rows_in(db)

    for table, rows in json.loads((SAMPLES / release / "rows.json").read_bytes()).items():
        for row in rows:
            assert any(row.items() <= each.items() for each in now[table]), (table, row)


def test_a_conversation_carries_on_from_a_database(old_database, dreamkin, model):
    shown = dreamkin("chat --user Sam", "/memory", "/persona", "/rules", "Where do I live?").out

    for words in ("dog named Biscuit", "allergic to walnuts", "fond of kingfishers", "one thing at a time"):
        assert words in shown
    (prompt,) = model.prompts()
    assert "Sam lives in Bergen" in prompt
    assert "fond of kingfishers" in prompt
    assert "swordfish" not in dreamkin("log --user Sam").out
    assert "Gussie" in dreamkin("recall --group cafe --character Otto", "newt").out
    assert "Bergen" not in dreamkin("recall --group cafe --character Wren", "Where does Sam live?").out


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


def test_places_that_were_known_by_their_platforms_name_are_marked_local(old_database):
    with closing(Installation.open().store) as store, store.reading() as db:
        marks = db.execute(text("SELECT platform, local FROM places")).all()

    assert marks
    assert all(bool(local) == (platform == "terminal") for platform, local in marks)
