"""Work that must survive a restart."""

from sqlalchemy import (
    JSON,
    Column,
    Index,
    Integer,
    Table,
    Text,
)

from dreamkin_memory.store.columns import Moment, belongs_to, link, metadata, serial
from dreamkin_memory.store.sqlite import NEVER_REUSE_IDS

unanswered = Table(
    "unanswered",
    metadata,
    belongs_to("message_id", "messages", key=True),
    link("character_id", "characters", key=True),  # who is to answer it
    link("place_id", "places", index=True),
    Column("position", Integer, nullable=False),  # among those who are to
)

outbox = Table(
    "outbox",
    metadata,
    serial(),
    link("place_id", "places"),
    belongs_to(
        "message_id", "messages", optional=True, index=True
    ),  # a reply, whose text stays in the log alone
    Column("notice", Text),  # or else the program's own words
    Column("offers", JSON),  # the commands that a notice's buttons stand for, by label
    Column("state", Text, nullable=False),
    Column("parts_sent", Integer, nullable=False, server_default="0"),
    Column("failures", Integer, nullable=False, server_default="0"),
    Column("retry_at", Moment),
    Index(None, "state", "place_id"),
    **NEVER_REUSE_IDS,
)

deliveries = Table(
    "deliveries",
    metadata,
    link("place_id", "places", key=True),
    Column("outside_id", Text, primary_key=True),  # the platform's id for one part of a reply
    belongs_to("message_id", "messages", index=True),
)
