"""Keeps each item's vector in SQL, so that loading a mind never embeds anything twice.

Each is stored with its embedder's name, so those of two models are never compared.
"""

from collections.abc import Mapping, Sequence

import numpy as np
from sqlalchemy import Connection, bindparam, delete, func, select

from dreamkin_memory.base.types import ItemId, MindId, Vectors
from dreamkin_memory.log.derivation import Item, unchanged
from dreamkin_memory.store.rows import add_rows, among_ids
from dreamkin_memory.store.tables.knowledge import changes, vectors
from dreamkin_memory.store.transactions import batches

_FORMAT = "<f4"
_STORED = select(*vectors.c["item_id", "vector"]).where(
    vectors.c.embedder == bindparam("embedder"), among_ids(vectors.c.item_id, "wanted")
)
_DROP = delete(vectors).where(among_ids(vectors.c.item_id, "items"))


def load_vectors(db: Connection, embedder: str, wanted: Sequence[ItemId]) -> dict[ItemId, Vectors]:
    return {
        row.item_id: np.frombuffer(row.vector, _FORMAT)
        for batch in batches(wanted)
        for row in db.execute(_STORED, {"embedder": embedder, "wanted": batch})
    }


def minds_to_reembed(db: Connection, embedder: str) -> list[MindId]:
    """List the minds that have another embedder's vectors, the one with the latest of them first."""
    others = select(vectors.c.item_id).where(vectors.c.embedder != embedder)
    if db.scalar(others.limit(1)) is None:
        return []
    query = select(changes.c.mind_id).where(changes.c.item_id.in_(others)).group_by(changes.c.mind_id)
    return list(db.scalars(query.order_by(func.max(changes.c.item_id).desc())))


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
