"""Give minds, places and the log a story. All that is stored already is real life."""

import sqlalchemy as sa
from alembic import op

revision = "0012_stories"
down_revision = "0011_doubts"

_MIND_KEY = ("character_id", "circle_id", "story_id")
_MIND_KEY_NAME = "uq_minds_character_id_circle_id_story_id"


def upgrade() -> None:
    for table in ("places", "scenes", "messages"):
        op.add_column(table, _in_story())
    op.create_index("ix_messages_story_id_id", "messages", ["story_id", "id"])
    op.add_column("summaries", sa.Column("kind", sa.Text(), nullable=False, server_default="summary"))
    op.create_index("ix_summaries_mind_id_kind", "summaries", ["mind_id", "kind"])
    op.add_column("outbox", sa.Column("otherwise_id", sa.Integer()))
    _create_tables()
    if op.get_bind().dialect.name == "sqlite":
        _rebuild_minds()
    else:
        op.add_column("minds", _in_story())
        op.drop_constraint("uq_minds_character_id_circle_id", "minds")
        op.create_unique_constraint(_MIND_KEY_NAME, "minds", list(_MIND_KEY))


def _in_story() -> sa.Column[int]:
    return sa.Column("story_id", sa.Integer(), nullable=False, server_default="0")


def _link(table: str, column: str, target: str, *, optional: bool = False) -> sa.Column[int]:
    key = sa.ForeignKey(f"{target}.id", name=f"fk_{table}_{column}")
    return sa.Column(column, sa.Integer(), key, nullable=optional)


def _create_tables() -> None:
    op.create_table(
        "stories",
        sa.Column("id", sa.Integer(), nullable=False),
        sa.Column("name", sa.Text()),
        _link("stories", "person_id", "people", optional=True),
        _link("stories", "place_id", "places", optional=True),
        sa.Column("knows_me", sa.Boolean(), nullable=False, server_default=sa.false()),
        sa.PrimaryKeyConstraint("id", name="pk_stories"),
        sqlite_autoincrement=True,
    )
    op.create_index("ix_stories_person_id", "stories", ["person_id"])
    op.create_index("ix_stories_place_id", "stories", ["place_id"])
    op.create_table(
        "story_casts",
        _link("story_casts", "story_id", "stories"),
        _link("story_casts", "character_id", "characters"),
        sa.Column("position", sa.Integer(), nullable=False),
        sa.PrimaryKeyConstraint("story_id", "character_id", name="pk_story_casts"),
    )
    op.create_table(
        "story_entries",
        _link("story_entries", "message_id", "messages"),
        _link("story_entries", "story_id", "stories"),
        sa.Column("kind", sa.Text(), nullable=False),
        sa.PrimaryKeyConstraint("message_id", name="pk_story_entries"),
    )
    op.create_index("ix_story_entries_story_id_kind", "story_entries", ["story_id", "kind"])


def _rebuild_minds() -> None:
    """SQLite cannot change a constraint, so the table is made again, with its references checked at commit.

    Each mind that goes or returns is looked up in every table that refers to minds, hence the indexes.
    """
    schema = sa.inspect(op.get_bind())
    referring = [
        (table, key["constrained_columns"])
        for table in schema.get_table_names()
        for key in schema.get_foreign_keys(table)
        if key["referred_table"] == "minds"
    ]
    for number, (table, columns) in enumerate(referring):
        op.create_index(f"rebuilding_{number}", table, columns)
    op.execute("PRAGMA defer_foreign_keys = ON")
    op.execute("CREATE TABLE earlier_minds AS SELECT id, character_id, circle_id, version FROM minds")
    op.drop_table("minds")
    op.create_table(
        "minds",
        sa.Column("id", sa.Integer(), nullable=False),
        _link("minds", "character_id", "characters"),
        _link("minds", "circle_id", "circles"),
        sa.Column("version", sa.Integer(), server_default="0", nullable=False),
        _in_story(),
        sa.PrimaryKeyConstraint("id", name="pk_minds"),
        sa.UniqueConstraint(*_MIND_KEY, name=_MIND_KEY_NAME),
        sqlite_autoincrement=True,
    )
    op.execute("INSERT INTO minds (id, character_id, circle_id, version) SELECT * FROM earlier_minds")
    op.drop_table("earlier_minds")
    op.create_index("ix_minds_circle_id", "minds", ["circle_id"])
    for number in range(len(referring)):
        op.drop_index(f"rebuilding_{number}")
