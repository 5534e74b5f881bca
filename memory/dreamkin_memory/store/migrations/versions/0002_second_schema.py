"""Format 2. It adds tables and columns, and changes no value that format 1 stored.

What format 1 told by a platform's name, or by how a text was worded, is stored as a mark beside it.
"""

import re
from itertools import takewhile

import sqlalchemy as sa
from alembic import op

revision = "0.2"
down_revision = "0.1"

_NOTICES = {
    "referral": "If you are thinking of hurting yourself",
    "cannot see": "I can't see pictures",
    "cannot hear": "I can't hear voice notes",
}
_REMARKS = {"lookup": ("Used ",), "review": ("A draft was rejected", "The critic", "No draft passed")}
_ATTACHMENT = re.compile(r"\[(image|voice note|sticker|GIF|file)(: .*)?\]")
_PERCEIVED = re.compile(r"\[(image: (?!not seen)|voice note: (?!not heard))")
_MIND_KEY = ("character_id", "circle_id", "story_id")
_MIND_KEY_NAME = "uq_minds_character_id_circle_id_story_id"


def upgrade() -> None:
    _mark_local_places()
    _mark_notices()
    _mark_remarks()
    _mark_attachments()
    _share_circles()
    _withhold_deleted_places()
    _keep_server_settings()
    _keep_locales_and_buttons()
    _remember_what_is_left_out()
    _track_partial_messages()
    _detail_the_audit()
    _mark_corrections()
    _keep_api_keys()
    _record_models()
    _settle_scenes()
    _keep_doubts()
    _add_stories()
    _keep_lookups()
    _add_presence()


def _mark_local_places() -> None:
    op.add_column("places", sa.Column("local", sa.Boolean(), nullable=False, server_default=sa.false()))
    places = sa.table("places", sa.column("platform"), sa.column("local", sa.Boolean))
    op.execute(places.update().where(places.c.platform == "terminal").values(local=True))


def _mark_notices() -> None:
    op.add_column("outbox", sa.Column("kind", sa.Text()))
    outbox = sa.table("outbox", sa.column("notice", sa.Text), sa.column("kind", sa.Text))
    for kind, opening in _NOTICES.items():
        op.execute(outbox.update().where(outbox.c.notice.startswith(opening)).values(kind=kind))


def _mark_remarks() -> None:
    op.add_column("traces", sa.Column("remark_kinds", sa.JSON()))
    traces = sa.table(
        "traces", sa.column("id"), sa.column("remarks", sa.JSON), sa.column("remark_kinds", sa.JSON)
    )
    db, after = op.get_bind(), 0
    marking = traces.update().where(traces.c.id == sa.bindparam("trace"))
    page = sa.select(traces.c.id, traces.c.remarks).order_by(traces.c.id).limit(5000)
    while rows := db.execute(page.where(traces.c.id > after)).all():
        db.execute(
            marking, [{"trace": row.id, "remark_kinds": list(map(_kind_of, row.remarks))} for row in rows]
        )
        after = rows[-1].id


def _kind_of(remark: str) -> str:
    return next((kind for kind, openings in _REMARKS.items() if remark.startswith(openings)), "prompt")


def _mark_attachments() -> None:
    attachments = op.create_table(
        "attachments",
        sa.Column("message_id", sa.Integer(), nullable=False),
        sa.Column("lines", sa.Integer(), nullable=False),
        sa.Column("perceived", sa.Boolean(), nullable=False),
        sa.ForeignKeyConstraint(["message_id"], ["messages.id"], name="fk_attachments_message_id"),
        sa.PrimaryKeyConstraint("message_id", name="pk_attachments"),
    )
    messages = sa.table("messages", sa.column("id"), sa.column("character_id"), sa.column("text", sa.Text))
    candidates = sa.select(messages.c.id, messages.c.text).where(
        messages.c.character_id.is_(None), messages.c.text.endswith("]")
    )
    marks = [
        {"message_id": row.id, "lines": len(lines), "perceived": any(map(_PERCEIVED.match, lines))}
        for row in op.get_bind().execute(candidates).all()
        if (lines := list(takewhile(_ATTACHMENT.fullmatch, reversed(row.text.split("\n")))))
    ]
    op.bulk_insert(attachments, marks)


def _share_circles() -> None:
    op.add_column("rooms", sa.Column("sharing", sa.Text(), nullable=False, server_default="shared"))
    rooms = sa.table("rooms", *map(sa.column, ("outside_id", "server", "sharing")))
    # Each restricted channel has had a memory of its own. Only an admin may join them.
    op.execute(rooms.update().where(rooms.c.outside_id != rooms.c.server).values(sharing="unjoined"))
    op.create_index("ix_rooms_server", "rooms", ["server"])
    op.add_column("places", sa.Column("shut_out", sa.JSON()))
    op.create_table(
        "loans",
        sa.Column("circle_id", sa.Integer(), nullable=False),
        sa.Column("lender_id", sa.Integer(), nullable=False),
        sa.ForeignKeyConstraint(["circle_id"], ["circles.id"], name="fk_loans_circle_id"),
        sa.ForeignKeyConstraint(["lender_id"], ["circles.id"], name="fk_loans_lender_id"),
        sa.PrimaryKeyConstraint("circle_id", "lender_id", name="pk_loans"),
    )


def _withhold_deleted_places() -> None:
    op.add_column("places", sa.Column("deleted", sa.Boolean(), nullable=False, server_default=sa.false()))
    op.add_column("places", sa.Column("withheld_with", sa.Integer()))
    op.add_column("places", sa.Column("erase_at", sa.DateTime()))
    op.create_index("ix_places_erase_at", "places", ["erase_at"])
    op.create_table(
        "withheld",
        sa.Column("message_id", sa.Integer(), nullable=False),
        sa.Column("mind_id", sa.Integer(), nullable=False),
        sa.Column("place_id", sa.Integer(), nullable=False),
        sa.ForeignKeyConstraint(["message_id"], ["messages.id"], name="fk_withheld_message_id"),
        sa.ForeignKeyConstraint(["mind_id"], ["minds.id"], name="fk_withheld_mind_id"),
        sa.ForeignKeyConstraint(["place_id"], ["places.id"], name="fk_withheld_place_id"),
        sa.PrimaryKeyConstraint("message_id", "mind_id", "place_id", name="pk_withheld"),
    )


def _keep_server_settings() -> None:
    op.create_table(
        "servers",
        sa.Column("address", sa.Text(), nullable=False),
        sa.Column("moderators", sa.JSON()),
        sa.Column("aliases", sa.JSON()),
        sa.Column("locale", sa.Text()),
        sa.Column("platform_locale", sa.Text()),
        sa.PrimaryKeyConstraint("address", name="pk_servers"),
    )
    op.create_table(
        "server_sheets",
        sa.Column("kind", sa.Text(), nullable=False),
        sa.Column("key", sa.Text(), nullable=False),
        sa.Column("server", sa.Text(), nullable=False),
        sa.Column("revision", sa.Integer(), nullable=False),
        sa.Column("sheet", sa.Text()),
        sa.Column("picture", sa.LargeBinary()),
        sa.PrimaryKeyConstraint("kind", "key", name="pk_server_sheets"),
    )
    op.create_index("ix_server_sheets_revision", "server_sheets", ["revision"])


def _keep_locales_and_buttons() -> None:
    op.add_column("people", sa.Column("locale", sa.Text()))
    op.add_column("people", sa.Column("platform_locale", sa.Text()))
    op.create_table(
        "buttons",
        sa.Column("digest", sa.Text(), nullable=False),
        sa.Column("sealed", sa.LargeBinary(), nullable=False),
        sa.Column("expires_at", sa.DateTime(), nullable=False),
        sa.PrimaryKeyConstraint("digest", name="pk_buttons"),
    )
    op.create_index("ix_buttons_expires_at", "buttons", ["expires_at"])


def _remember_what_is_left_out() -> None:
    """Remember lines left out of the diary and facets taken down, and have published items checked again."""
    op.create_table(
        "left_out_lines",
        sa.Column("message_id", sa.Integer(), nullable=False),
        sa.ForeignKeyConstraint(["message_id"], ["messages.id"], name="fk_left_out_lines_message_id"),
        sa.PrimaryKeyConstraint("message_id", name="pk_left_out_lines"),
    )
    op.add_column("publications", sa.Column("checked_revision", sa.Integer()))
    op.add_column(
        "published_facets", sa.Column("taken_down", sa.Boolean(), nullable=False, server_default=sa.false())
    )


def _track_partial_messages() -> None:
    """Record which messages on a platform hold a reply that is not finished."""
    op.add_column("unanswered", sa.Column("stream", sa.Integer()))
    op.add_column("outbox", sa.Column("stream", sa.Integer()))
    op.create_table(
        "partial_messages",
        sa.Column("place_id", sa.Integer(), nullable=False),
        sa.Column("stream", sa.Integer(), nullable=False),
        sa.Column("part", sa.Integer(), nullable=False),
        sa.Column("outside_id", sa.Text(), nullable=False),
        sa.Column("retry_at", sa.DateTime()),
        sa.ForeignKeyConstraint(["place_id"], ["places.id"], name="fk_partial_messages_place_id"),
        sa.PrimaryKeyConstraint("place_id", "stream", "part", name="pk_partial_messages"),
    )


def _detail_the_audit() -> None:
    """Let the audit log hold a kind of action with its values, in place of an English sentence."""
    op.add_column("audit", sa.Column("details", sa.JSON()))


def _mark_corrections() -> None:
    """Mark the beliefs that a person, and not a dream, replaced: as never true, or as changed."""
    op.add_column("memories", sa.Column("corrected", sa.Text()))


def _keep_api_keys() -> None:
    """Keep the hashes of API keys."""
    op.create_table(
        "api_keys",
        sa.Column("id", sa.Integer(), nullable=False),
        sa.Column("digest", sa.Text(), nullable=False),
        sa.Column("ending", sa.Text(), nullable=False),
        sa.Column("person_id", sa.Integer(), nullable=False),
        sa.Column("story", sa.Text()),
        sa.Column("made_at", sa.DateTime(), nullable=False),
        sa.ForeignKeyConstraint(["person_id"], ["people.id"], name="fk_api_keys_person_id"),
        sa.PrimaryKeyConstraint("id", name="pk_api_keys"),
        sa.UniqueConstraint("digest", name="uq_api_keys_digest"),
        sqlite_autoincrement=True,
    )


def _record_models() -> None:
    """Record which model speaks where, what each has turned out to need, and the refused messages."""
    op.add_column("places", sa.Column("model", sa.Text()))
    op.add_column("characters", sa.Column("model", sa.Text()))
    op.create_table(
        "model_quirks",
        sa.Column("model", sa.Text(), nullable=False),
        sa.Column("key", sa.Text(), nullable=False),
        sa.Column("value", sa.JSON(), nullable=False),
        sa.Column("at", sa.DateTime(), nullable=False),
        sa.PrimaryKeyConstraint("model", "key", name="pk_model_quirks"),
    )
    op.create_table(
        "refused_messages",
        sa.Column("message_id", sa.Integer(), nullable=False),
        sa.Column("revision", sa.Integer(), nullable=False),
        sa.ForeignKeyConstraint(["message_id"], ["messages.id"], name="fk_refused_messages_message_id"),
        sa.PrimaryKeyConstraint("message_id", name="pk_refused_messages"),
    )


def _settle_scenes() -> None:
    """Mark the scenes of which nothing more is due, so that the search for dreams passes them by."""
    op.add_column("scenes", sa.Column("settled", sa.Integer(), server_default="0", nullable=False))
    unsettled = sa.text("settled != revision")
    op.create_index(
        "ix_scenes_unsettled", "scenes", ["id"], sqlite_where=unsettled, postgresql_where=unsettled
    )


def _keep_doubts() -> None:
    """Keep what dreams could not verify, and what each of their calls saw."""
    op.create_table(
        "doubted_memories",
        sa.Column("id", sa.Integer(), nullable=False),
        sa.Column("mind_id", sa.Integer(), nullable=False),
        sa.Column("scene_id", sa.Integer(), nullable=False),
        sa.Column("person_id", sa.Integer()),
        sa.Column("reason", sa.Text(), nullable=False),
        sa.Column("at", sa.DateTime(), nullable=False),
        sa.Column("memory", sa.JSON(), nullable=False),
        sa.Column("sources", sa.JSON(), nullable=False),
        sa.ForeignKeyConstraint(["id"], ["items.id"], name="fk_doubted_memories_id"),
        sa.ForeignKeyConstraint(["mind_id"], ["minds.id"], name="fk_doubted_memories_mind_id"),
        sa.ForeignKeyConstraint(["person_id"], ["people.id"], name="fk_doubted_memories_person_id"),
        sa.ForeignKeyConstraint(["scene_id"], ["scenes.id"], name="fk_doubted_memories_scene_id"),
        sa.PrimaryKeyConstraint("id", name="pk_doubted_memories"),
    )
    op.create_index("ix_doubted_memories_mind_id", "doubted_memories", ["mind_id"])
    op.create_table(
        "call_inputs",
        sa.Column("item_id", sa.Integer(), nullable=False),
        sa.Column("call", sa.Integer(), nullable=False),
        sa.ForeignKeyConstraint(["item_id"], ["items.id"], name="fk_call_inputs_item_id"),
        sa.PrimaryKeyConstraint("item_id", "call", name="pk_call_inputs"),
    )
    op.create_table(
        "call_memories",
        sa.Column("memory_id", sa.Integer(), nullable=False),
        sa.Column("call", sa.Integer(), nullable=False),
        sa.Column("recheck", sa.Boolean(), nullable=False),
        sa.ForeignKeyConstraint(["memory_id"], ["memories.id"], name="fk_call_memories_memory_id"),
        sa.PrimaryKeyConstraint("memory_id", name="pk_call_memories"),
    )
    op.create_index("ix_call_memories_call", "call_memories", ["call"])
    op.create_index("ix_call_memories_recheck", "call_memories", ["recheck"])


def _add_stories() -> None:
    """Give minds, places and the log a story. All that is stored already is real life."""
    for table in ("places", "scenes", "messages"):
        op.add_column(table, _in_story())
    op.create_index("ix_messages_story_id_id", "messages", ["story_id", "id"])
    op.add_column("summaries", sa.Column("kind", sa.Text(), nullable=False, server_default="summary"))
    op.create_index("ix_summaries_mind_id_kind", "summaries", ["mind_id", "kind"])
    op.add_column("outbox", sa.Column("otherwise_id", sa.Integer()))
    _create_story_tables()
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


def _create_story_tables() -> None:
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


def _keep_lookups() -> None:
    """Keep what each reply's lookups asked and found, and the order of published facets."""
    op.create_table(
        "lookups",
        sa.Column("reply_id", sa.Integer(), nullable=False),
        sa.Column("position", sa.Integer(), nullable=False),
        sa.Column("tool", sa.Text(), nullable=False),
        sa.Column("asked", sa.Text(), nullable=False),
        sa.Column("found", sa.JSON(), nullable=False),
        sa.ForeignKeyConstraint(["reply_id"], ["messages.id"], name="fk_lookups_reply_id"),
        sa.PrimaryKeyConstraint("reply_id", "position", name="pk_lookups"),
    )
    op.add_column("published_facets", sa.Column("position", sa.Integer(), nullable=False, server_default="0"))


def _add_presence() -> None:
    """Repeat reminders, date what a character has brought up, and say in what form a reply is to be sent."""
    op.add_column("reminders", sa.Column("every", sa.Text()))
    op.add_column("reminders", sa.Column("every_count", sa.Integer()))
    op.add_column("reminders", sa.Column("first_at", sa.DateTime()))
    op.add_column("raised_goals", sa.Column("at", sa.DateTime()))
    op.add_column("preferences", sa.Column("voice", sa.Boolean()))
    op.add_column("outbox", sa.Column("send_as", sa.Text()))
    op.add_column("outbox", sa.Column("reacts_to", sa.Text()))
    op.add_column("unanswered", sa.Column("picture", sa.Text()))
