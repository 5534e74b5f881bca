"""One Qdrant collection per mind, in this process or on a server. It holds ids and vectors, never text.

A point is a memory, or a passage under the id of its first message.
"""

import hashlib
from collections.abc import Iterator, Mapping
from contextlib import contextmanager

from qdrant_client import QdrantClient, models
from qdrant_client.http.exceptions import ApiException

from dreamkin_memory.errors import VectorSearchError
from dreamkin_memory.ids import ItemId, MindId
from dreamkin_memory.index.contents import Points
from dreamkin_memory.index.settings import QdrantSettings
from dreamkin_memory.protocols import Vectors
from dreamkin_memory.store import batches


class Collections:
    def __init__(self, settings: QdrantSettings, embedder: str) -> None:
        self._settings = settings
        self._vector = hashlib.sha256(embedder.encode()).hexdigest()[:16]  # names the model that made them
        self._ready: set[MindId] = set()
        if settings.url is None:
            self._client = QdrantClient(":memory:")
        else:
            key = settings.api_key.get_secret_value() if settings.api_key else None
            self._client = QdrantClient(str(settings.url), api_key=key, timeout=10, check_compatibility=False)

    @property
    def on_server(self) -> bool:
        return self._settings.url is not None

    def update(self, mind: MindId, points: Points) -> None:
        name = self._name(mind)
        with self._reaching():
            self._write(name, points.blanked)  # a deleted point is only marked as such, and keeps its vector
            if points.dropped and self._client.collection_exists(name):
                self._client.delete(name, models.PointIdsList(points=list(points.dropped)))
            if points.written and mind not in self._ready:
                self._prepare(mind, size=len(next(iter(points.written.values()))))
            self._write(name, points.written)

    def nearest(self, mind: MindId, vector: Vectors, limit: int) -> list[ItemId]:
        if mind not in self._ready:
            return []
        with self._reaching():
            found = self._client.query_points(
                self._name(mind), vector, using=self._vector, limit=limit, with_payload=False
            )
        return [ItemId(int(point.id)) for point in found.points]

    def release(self, mind: MindId) -> None:
        """Free what a mind takes up in this process."""
        if mind in self._ready and not self.on_server:
            self._client.delete_collection(self._name(mind))
        self._ready.discard(mind)

    def close(self) -> None:
        self._client.close()

    def _write(self, name: str, points: Mapping[ItemId, Vectors]) -> None:
        for batch in batches(points):
            vectors = {self._vector: [points[item].tolist() for item in batch]}
            self._client.upsert(name, models.Batch(ids=list(batch), vectors=dict(vectors)))

    def _prepare(self, mind: MindId, size: int) -> None:
        name = self._name(mind)
        if self._client.collection_exists(name):
            held = self._client.get_collection(name).config.params.vectors
            if isinstance(held, dict) and self._vector in held:
                self._ready.add(mind)
                return
            self._client.delete_collection(name)
        # The vectors have unit length, so the dot product is their cosine.
        shape = models.VectorParams(size=size, distance=models.Distance.DOT)
        self._client.create_collection(name, {self._vector: shape})
        self._ready.add(mind)

    def _name(self, mind: MindId) -> str:
        return f"{self._settings.prefix}-mind-{mind}"

    @contextmanager
    def _reaching(self) -> Iterator[None]:
        try:
            yield
        except ApiException as error:
            cause = str(error).partition("\n")[0]
            raise VectorSearchError(
                f"Qdrant at {self._settings.url} cannot be used ({cause}). Start it, or correct qdrant.url."
            ) from error
