"""What the search index is loaded from."""

from sqlalchemy import (
    Column,
    Integer,
    LargeBinary,
    Table,
    Text,
)

from dreamkin_memory.store.columns import belongs_to, link, metadata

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
