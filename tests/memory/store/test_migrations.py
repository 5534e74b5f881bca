"""What each migration makes of the rows that the one before it left."""

import json
from contextlib import closing

import pytest
from alembic import command
from sqlalchemy import text

from dreamkin_memory.store import migrations
from dreamkin_memory.store.sqlite import Sqlite
from dreamkin_memory.store.transactions import Store


@pytest.fixture
def first_format(tmp_path):
    with closing(Store(Sqlite(tmp_path / "old.db", "00" * 32))) as store:
        with store.writing() as db:
            config = migrations._config()
            config.attributes["connection"] = db
            command.upgrade(config, "0.1")
        yield store


def put(db, table, **values):
    """Add a row, with a blank in every required column that is not given."""
    columns = db.execute(text(f"PRAGMA table_info({table})")).all()
    row = {each.name: 1 for each in columns if each.notnull and not each.pk} | values
    db.execute(text(f"INSERT INTO {table} ({', '.join(row)}) VALUES (:{', :'.join(row)})"), row)


def test_what_was_told_by_its_wording_is_marked(first_format):
    with first_format.writing() as db:
        db.execute(text("PRAGMA defer_foreign_keys = ON"))
        lines = ["look\n[image: a beagle]", "[voice note: not heard]", "an [image] in passing"]
        for number, line in enumerate(lines, start=1):
            put(db, "messages", id=number, text=line)
        put(db, "outbox", id=1, notice="If you are thinking of hurting yourself, please…")
        put(db, "outbox", id=2, notice="Something else")
        put(db, "traces", id=1, remarks=json.dumps(["Used look_up.", "A draft was rejected: long", "Cut"]))

        migrations.upgrade(db)

        assert db.execute(text("SELECT message_id, lines, perceived FROM attachments")).all() == [
            (1, 1, 1),
            (2, 1, 0),
        ]
        assert db.scalars(text("SELECT kind FROM outbox ORDER BY id")).all() == ["referral", None]
        assert json.loads(db.scalar(text("SELECT remark_kinds FROM traces"))) == [
            "lookup",
            "review",
            "prompt",
        ]
        for table in (
            "attachments",
            "traces",
            "outbox",
            "messages",
        ):  # they point to rows that were never made
            db.execute(text(f"DELETE FROM {table}"))
