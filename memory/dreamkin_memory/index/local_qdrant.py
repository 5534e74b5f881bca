"""One Qdrant collection per mind, in this process's memory. It holds ids and vectors, never text.

A point is a memory, or a passage under the id of its first message.

Local Qdrant scans every point, which is why up to four messages share one.
"""

from collections.abc import Mapping

from qdrant_client import QdrantClient, models

from dreamkin_memory.base.types import ItemId, MindId, Vectors
from dreamkin_memory.index.contents import Points
from dreamkin_memory.store.transactions import batches


class Collections:
    def __init__(self) -> None:
        self._client = QdrantClient(":memory:")
        self._made: set[MindId] = set()

    def update(self, mind: MindId, points: Points) -> None:
        if points.blanked:
            self._write(mind, points.blanked)  # a deleted point is only marked as such, and keeps its vector
            self._client.delete(_name(mind), models.PointIdsList(points=list(points.blanked)))
        if points.written and mind not in self._made:
            size = len(next(iter(points.written.values())))
            # The vectors have unit length, so the dot product is their cosine.
            self._client.create_collection(
                _name(mind), models.VectorParams(size=size, distance=models.Distance.DOT)
            )
            self._made.add(mind)
        self._write(mind, points.written)

    def nearest(self, mind: MindId, vector: Vectors, limit: int) -> list[ItemId]:
        if mind not in self._made:
            return []
        found = self._client.query_points(_name(mind), vector, limit=limit, with_payload=False)
        return [ItemId(int(point.id)) for point in found.points]

    def release(self, mind: MindId) -> None:
        """Free what a mind takes up in this process."""
        if mind in self._made:
            self._client.delete_collection(_name(mind))
            self._made.remove(mind)

    def close(self) -> None:
        self._client.close()

    def _write(self, mind: MindId, points: Mapping[ItemId, Vectors]) -> None:
        for batch in batches(points):
            vectors = [points[item].tolist() for item in batch]
            self._client.upsert(_name(mind), models.Batch(ids=list(batch), vectors=vectors))


def _name(mind: MindId) -> str:
    return f"mind-{mind}"
