"""What the search index is loaded from, and what each mind has lately brought up."""

from sqlalchemy import (
    Boolean,
    Column,
    Integer,
    LargeBinary,
    Table,
    Text,
)

from dreamkin_memory.store.columns import Moment, belongs_to, link, metadata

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
    belongs_to("item_id", "items", key=True),
    Column("embedder", Text, primary_key=True),
    Column("vector", LargeBinary, nullable=False),
)

callbacks = Table(
    "callbacks",
    metadata,
    link("mind_id", "minds", key=True),  # the one that spoke, whoever the item was borrowed from
    belongs_to("item_id", "items", key=True, index=True),
    Column("at", Moment, nullable=False),
    Column("voiced", Boolean, nullable=False),  # otherwise it was only offered
)

# Every mind that has had a collection on a Qdrant server.
collections = Table(
    "collections",
    metadata,
    link("mind_id", "minds", key=True),
    Column("used_at", Moment, nullable=False),
    Column("version", Integer, nullable=False),  # the mind's, when the collection was last compared whole
)
