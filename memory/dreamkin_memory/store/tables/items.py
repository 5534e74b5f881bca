"""Items, and what each was made from."""

from sqlalchemy import (
    Column,
    Integer,
    Table,
    Text,
)

from dreamkin_memory.store.columns import Moment, belongs_to, metadata, serial
from dreamkin_memory.store.sqlite import NEVER_REUSE_IDS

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
    belongs_to("derived_id", "items", key=True),
    belongs_to("source_id", "items", key=True, index=True),
    Column("role", Text, nullable=False),
    Column("position", Integer, nullable=False),
)
