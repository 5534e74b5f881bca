"""Keeps each item's vector in SQL, so that loading a mind never embeds anything twice."""

from collections.abc import Mapping, Sequence

import numpy as np
from sqlalchemy import Connection, bindparam, delete, select

from dreamkin_memory.base.types import ItemId, Vectors
from dreamkin_memory.log.derivation import Item, unchanged
from dreamkin_memory.store.rows import add_rows
from dreamkin_memory.store.tables.knowledge import vectors
from dreamkin_memory.store.transactions import batches

_FORMAT = "<f4"
_STORED = select(*vectors.c["item_id", "vector"]).where(
    vectors.c.embedder == bindparam("embedder"), vectors.c.item_id.in_(bindparam("wanted"))
)
_DROP = delete(vectors).where(vectors.c.item_id.in_(bindparam("items")))


def load_vectors(db: Connection, embedder: str, wanted: Sequence[ItemId]) -> dict[ItemId, Vectors]:
    return {
        row.item_id: np.frombuffer(row.vector, _FORMAT)
        for batch in batches(wanted)
        for row in db.execute(_STORED, {"embedder": embedder, "wanted": batch})
    }


def save_vectors(db: Connection, embedder: str, read: Sequence[Item], made: Mapping[ItemId, Vectors]) -> None:
    """Store new vectors.

    Items that changed while being embedded are left out. Another embedder's vectors are dropped.
    """
    if fresh := unchanged(db, read):
        db.execute(_DROP, {"items": list(fresh)})
        packed = {item: made[item].astype(_FORMAT).tobytes() for item in fresh}
        add_rows(
            db, vectors, *({"item_id": item, "embedder": embedder, "vector": packed[item]} for item in fresh)
        )
