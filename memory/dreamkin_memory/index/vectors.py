"""Keeps each item's vector in SQL, so that loading a mind never embeds anything twice."""

from collections.abc import Mapping, Sequence

import numpy as np
from sqlalchemy import Connection, delete, insert, select

from dreamkin_memory.derivation import Item, unchanged
from dreamkin_memory.ids import ItemId
from dreamkin_memory.protocols import Vectors
from dreamkin_memory.store import batches
from dreamkin_memory.store.tables.search import vectors

_FORMAT = "<f4"


def load_vectors(db: Connection, embedder: str, wanted: Sequence[ItemId]) -> dict[ItemId, Vectors]:
    query = select(*vectors.c["item_id", "vector"]).where(vectors.c.embedder == embedder)
    return {
        row.item_id: np.frombuffer(row.vector, _FORMAT)
        for batch in batches(wanted)
        for row in db.execute(query.where(vectors.c.item_id.in_(batch)))
    }


def save_vectors(db: Connection, embedder: str, read: Sequence[Item], made: Mapping[ItemId, Vectors]) -> None:
    """Items that changed while being embedded are left out. Another embedder's vectors are dropped."""
    if fresh := unchanged(db, read):
        db.execute(delete(vectors).where(vectors.c.item_id.in_(fresh)))
        rows = [{"item_id": item, "vector": made[item].astype(_FORMAT).tobytes()} for item in fresh]
        db.execute(insert(vectors).values(embedder=embedder), rows)
