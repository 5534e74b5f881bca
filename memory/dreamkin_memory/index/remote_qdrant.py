"""Speaks to a Qdrant server. Each point carries a checksum, so that comparing needs no vector fetched."""

import hashlib
import re
import warnings
import zlib
from collections.abc import Collection, Iterator, Mapping
from contextlib import contextmanager, suppress
from http import HTTPStatus

from qdrant_client import QdrantClient, models
from qdrant_client.common.client_exceptions import QdrantException
from qdrant_client.http.exceptions import ApiException, UnexpectedResponse

from dreamkin_memory.base.errors import VectorSearchError
from dreamkin_memory.base.sections import QdrantSettings
from dreamkin_memory.base.types import ItemId, MindId, Vectors
from dreamkin_memory.store.transactions import batches

_TIMEOUT_SECONDS = 5
_PAGE = 5000

_NUMBERS_A_REQUEST = 500_000  # each is up to 24 bytes of JSON, and Qdrant takes 32 MiB


class NoCollectionError(Exception):
    """The server has no such collection. It was never made, or has been dropped."""


class Remote:
    def __init__(self, settings: QdrantSettings, embedder: str) -> None:
        self._url = settings.address
        self._prefix = settings.prefix
        self._embedder = hashlib.sha256(embedder.encode()).hexdigest()[:8]
        key = settings.api_key.get_secret_value() if settings.api_key else None
        with warnings.catch_warnings():
            warnings.filterwarnings("ignore", "Api key is used with an insecure")  # as on a private network
            self._client = QdrantClient(
                str(settings.url),
                port=settings.url.port if settings.url else None,
                api_key=key,
                timeout=_TIMEOUT_SECONDS,
                check_compatibility=False,
            )

    def minds(self) -> set[MindId]:
        return {MindId(int(name[1])) for name in self._names() if name[2] == self._embedder}

    def holds(self, mind: MindId) -> bool:
        with self._reaching():
            return self._client.collection_exists(self._name(mind))

    def nearest(self, mind: MindId, vector: Vectors, limit: int) -> list[ItemId]:
        with self._reaching():
            found = self._client.query_points(self._name(mind), vector, limit=limit, with_payload=False)
        return [ItemId(int(point.id)) for point in found.points]

    def differences(self, mind: MindId, points: Mapping[ItemId, Vectors]) -> set[ItemId]:
        """The points that are missing, different or not wanted. A collection that is not there is made."""
        if not self.holds(mind):
            self._create(mind, size=len(next(iter(points.values()))))
        wanted = {(item, zlib.crc32(vector.tobytes())) for item, vector in points.items()}
        return {item for item, _ in wanted ^ set(self._checksums(mind))}

    def write(self, mind: MindId, changed: Collection[ItemId], points: Mapping[ItemId, Vectors]) -> None:
        """Write a mind's changes to the server.

        Those that are not among `points` are blanked first: Qdrant keeps a deleted point's vector.
        """
        name, blank = self._name(mind), next(iter(points.values())) * 0
        with self._reaching():
            for batch in batches(changed, min(max(_NUMBERS_A_REQUEST // len(blank), 1), 500)):
                vectors = [points.get(item, blank) for item in batch]
                written = models.Batch(
                    ids=list(batch),
                    vectors=[vector.tolist() for vector in vectors],
                    payloads=[{"checksum": zlib.crc32(vector.tobytes())} for vector in vectors],
                )
                self._client.upsert(name, written)
                if gone := [item for item in batch if item not in points]:
                    self._client.delete(name, models.PointIdsList(points=list(gone)))

    def drop(self, mind: MindId) -> None:
        self._drop(self._name(mind))

    def drop_other_embedders(self) -> None:
        for name in self._names():
            if name[2] != self._embedder:
                self._drop(name[0])

    def close(self) -> None:
        self._client.close()

    def _create(self, mind: MindId, size: int) -> None:
        shape = models.VectorParams(size=size, distance=models.Distance.DOT)  # of unit vectors, their cosine
        try:
            with self._reaching():
                self._client.create_collection(self._name(mind), shape)
        except VectorSearchError:
            if not self.holds(mind):  # or else another process has just made it
                raise

    def _checksums(self, mind: MindId) -> Iterator[tuple[ItemId, int | None]]:
        offset = None
        while True:
            with self._reaching():
                page, offset = self._client.scroll(self._name(mind), limit=_PAGE, offset=offset)
            yield from ((ItemId(int(point.id)), (point.payload or {}).get("checksum")) for point in page)
            if offset is None:
                return

    def _drop(self, name: str) -> None:
        with suppress(NoCollectionError), self._reaching():
            self._client.delete_collection(name)

    def _name(self, mind: MindId) -> str:
        return f"{self._prefix}-mind-{mind}-{self._embedder}"

    def _names(self) -> list[re.Match[str]]:
        with self._reaching():
            held = self._client.get_collections().collections
        ours = re.compile(rf"{re.escape(self._prefix)}-mind-(\d+)-([0-9a-f]{{8}})")
        return [name for each in held if (name := ours.fullmatch(each.name))]

    @contextmanager
    def _reaching(self) -> Iterator[None]:
        try:
            yield
        except (ApiException, QdrantException, ValueError) as error:  # the last is an answer that is not JSON
            status = error.status_code if isinstance(error, UnexpectedResponse) else None
            if status == HTTPStatus.NOT_FOUND and "Collection" in str(error):
                raise NoCollectionError from error
            refused = status in (HTTPStatus.UNAUTHORIZED, HTTPStatus.FORBIDDEN)
            cause = str(error).partition("\n")[0]
            remedy = "Correct qdrant.api_key." if refused else "Start it, or correct qdrant.url."
            raise VectorSearchError(f"Qdrant at {self._url} cannot be used ({cause}). {remedy}") from error
