"""The schema. What people and models wrote is read only through `access`, and removed only by `erasure`."""

from sqlalchemy import (
    JSON,
    Boolean,
    Column,
    Float,
    Index,
    Integer,
    LargeBinary,
    Table,
    Text,
    UniqueConstraint,
)

from dreamkin_memory.store.columns import Moment, link, metadata, serial
from dreamkin_memory.store.sqlite import NEVER_REUSE_IDS

# Who and where

people = Table(
    "people",
    metadata,
    serial(),
    Column("name", Text, nullable=False),
    Column("timezone", Text),
    **NEVER_REUSE_IDS,
)

accounts = Table(
    "accounts",
    metadata,
    Column("platform", Text, primary_key=True),
    Column("outside_id", Text, primary_key=True),
    link("person_id", "people", index=True),
)

characters = Table(
    "characters",
    metadata,
    serial(),
    Column("key", Text, nullable=False, unique=True),
    Column("name", Text, nullable=False),
    **NEVER_REUSE_IDS,
)

circles = Table(
    "circles",
    metadata,
    serial(),
    Column("kind", Text, nullable=False),
    link("person_id", "people", optional=True, index=True),  # whose DMs these are
    link("parent_id", "circles", optional=True),  # the open circle of a restricted channel's server
    **NEVER_REUSE_IDS,
)

memberships = Table(
    "memberships",
    metadata,
    link("person_id", "people", key=True),
    link("circle_id", "circles", key=True),
    Column("since", Moment, nullable=False),
)

places = Table(
    "places",
    metadata,
    serial(),
    Column("platform", Text, nullable=False),
    Column("outside_id", Text, nullable=False),
    Column("name", Text, nullable=False),
    link("circle_id", "circles", index=True),  # its audience now; a message keeps the one it was said to
    Column(
        "failures", Integer, nullable=False, server_default="0"
    ),  # attempts to reply, since the last reply
    Column("retry_at", Moment),
    UniqueConstraint("platform", "outside_id"),
    **NEVER_REUSE_IDS,
)

casts = Table(
    "casts",
    metadata,
    link("place_id", "places", key=True),
    link("character_id", "characters", key=True),
    Column("position", Integer, nullable=False),
)

minds = Table(
    "minds",
    metadata,
    serial(),
    link("character_id", "characters"),
    link("circle_id", "circles", index=True),
    Column("version", Integer, nullable=False, server_default="0"),  # of its latest row in `changes`
    UniqueConstraint("character_id", "circle_id"),
    **NEVER_REUSE_IDS,
)

# Items, and what each was made from

items = Table(
    "items",
    metadata,
    serial(),
    Column("kind", Text, nullable=False),
    Column("revision", Integer, nullable=False, server_default="1"),
    Column("erased_at", Moment),
    **NEVER_REUSE_IDS,
)

derivations = Table(
    "derivations",
    metadata,
    link("derived_id", "items", key=True),
    link("source_id", "items", key=True, index=True),
    Column("role", Text, nullable=False),
    Column("position", Integer, nullable=False),
)

# The log

scenes = Table(
    "scenes",
    metadata,
    serial(),
    link("place_id", "places"),
    link("circle_id", "circles", index=True),
    Column("began_at", Moment, nullable=False),
    Column("ended_at", Moment, nullable=False),
    Column("closed", Boolean, nullable=False, index=True),
    Column("imported", Boolean, nullable=False),
    Column("revision", Integer, nullable=False, server_default="1"),
    Index(None, "place_id", "ended_at"),
    **NEVER_REUSE_IDS,
)

messages = Table(
    "messages",
    metadata,
    link("id", "items", key=True),  # also the order of arrival
    link("place_id", "places"),
    link("circle_id", "circles"),
    link("scene_id", "scenes", index=True),
    link("person_id", "people", optional=True, index=True),
    link("character_id", "characters", optional=True),
    Column("speaker", Text, nullable=False),  # their name at the time, for display only
    Column("text", Text),  # none once erased or expired
    Column("said_at", Moment, nullable=False),
    Column("utc_offset", Integer),  # minutes, where the source gave the speaker's own
    Column("outside_id", Text),
    Column("consent", Text, nullable=False),
    Index(None, "place_id", "id"),
    Index(None, "place_id", "outside_id"),
    Index(None, "circle_id", "said_at"),
)

witnesses = Table(
    "witnesses",
    metadata,
    link("message_id", "messages", key=True),
    link("mind_id", "minds", key=True),
)

# What is derived from the log

memories = Table(
    "memories",
    metadata,
    link("id", "items", key=True),
    link("mind_id", "minds", index=True),
    Column("kind", Text, nullable=False),
    Column("text", Text, nullable=False),
    Column("provenance", Text, nullable=False),
    Column("confidence", Float, nullable=False),
    Column("significance", Float, nullable=False),
    Column("said_at", Moment, nullable=False),  # when its latest source was said
)

summaries = Table(
    "summaries",
    metadata,
    link("id", "items", key=True),
    link("mind_id", "minds"),
    link("place_id", "places"),
    link("through_id", "messages"),  # the last message that it covers
    Column("text", Text, nullable=False),
    Index(None, "place_id", "mind_id"),
)

traces = Table(
    "traces",
    metadata,
    link("id", "messages", key=True),  # the reply; what its prompt held is in `derivations`
    link("mind_id", "minds"),
    Column("model", Text, nullable=False),
    Column("prompt_tokens", Integer, nullable=False),
    Column("forgotten", Integer, nullable=False, server_default="0"),  # items of its prompt since erased
    Column("remarks", JSON, nullable=False),  # written by code, never quoting anyone
)

dreams = Table(
    "dreams",
    metadata,
    link("scene_id", "scenes", key=True),
    link("mind_id", "minds", key=True),
    Column("revision", Integer, primary_key=True),
    Column("done", Boolean, nullable=False),
    Column("at", Moment, nullable=False),
    Column("failures", Integer, nullable=False),
    Column("retry_at", Moment),
    Column("model", Text),
    Column("kept", Integer, nullable=False),
    Column("dropped", Integer, nullable=False),
)

# What the search index is loaded from

changes = Table(
    "changes",
    metadata,
    link("mind_id", "minds", key=True),
    Column("version", Integer, primary_key=True),
    link("item_id", "items", key=True),
)

vectors = Table(
    "vectors",
    metadata,
    link("item_id", "items", key=True),
    Column("embedder", Text, primary_key=True),
    Column("vector", LargeBinary, nullable=False),
)

# Work that must survive a restart

unanswered = Table(
    "unanswered",
    metadata,
    link("message_id", "messages", key=True),
    link("place_id", "places", index=True),
)

outbox = Table(
    "outbox",
    metadata,
    serial(),
    link("place_id", "places"),
    link("message_id", "messages", optional=True, index=True),  # a reply, whose text stays in the log alone
    Column("notice", Text),  # or else the program's own words
    Column("state", Text, nullable=False),
    Column("parts_sent", Integer, nullable=False, server_default="0"),
    Column("failures", Integer, nullable=False, server_default="0"),
    Column("retry_at", Moment),
    Index(None, "state", "place_id"),
    **NEVER_REUSE_IDS,
)
