"""Memories, and the dreams that made them."""

from sqlalchemy import (
    Boolean,
    Column,
    Float,
    Integer,
    Table,
    Text,
)

from dreamkin_memory.store.columns import Moment, belongs_to, link, metadata

memories = Table(
    "memories",
    metadata,
    belongs_to("id", "items", key=True),
    link("mind_id", "minds", index=True),
    Column("kind", Text, nullable=False),
    Column("text", Text, nullable=False),
    Column("provenance", Text, nullable=False),
    Column("confidence", Float, nullable=False),
    Column("significance", Float, nullable=False),
    Column("said_at", Moment, nullable=False),  # when its latest source was said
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
