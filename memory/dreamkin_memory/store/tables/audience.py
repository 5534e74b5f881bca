"""Who and where: people, characters, circles, places and minds."""

from sqlalchemy import (
    Column,
    Integer,
    Table,
    Text,
    UniqueConstraint,
)

from dreamkin_memory.store.columns import Moment, link, metadata, serial
from dreamkin_memory.store.sqlite import NEVER_REUSE_IDS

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
