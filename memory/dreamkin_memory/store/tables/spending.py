"""What each call to a model cost. It holds no text, so it outlives erasure and the caps still hold."""

from sqlalchemy import Column, Float, Index, Integer, Table, Text

from dreamkin_memory.store.columns import Moment, link, metadata, serial
from dreamkin_memory.store.sqlite import NEVER_REUSE_IDS

calls = Table(
    "calls",
    metadata,
    serial(),
    Column("at", Moment, nullable=False, index=True),
    Column("purpose", Text, nullable=False),
    Column("model", Text, nullable=False),
    link("person_id", "people", optional=True),
    link("server_id", "circles", optional=True),  # a group's circle, or its server's open one
    Column("tokens_read", Integer, nullable=False),
    Column("tokens_written", Integer, nullable=False),
    Column("money", Float),  # at the prices then set
    Column("outcome", Text, nullable=False),
    Index(None, "person_id", "at"),
    Index(None, "server_id", "at"),
    **NEVER_REUSE_IDS,
)
