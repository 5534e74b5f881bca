"""Requests stay within what embedders and Qdrant take."""

import numpy as np

from dreamkin_memory import QdrantSettings
from dreamkin_memory.index.remote_qdrant import Remote
from tests.support.loopback import Loopback


class Scales(Loopback):
    """Weighs each request, and keeps nothing."""

    def __init__(self):
        super().__init__()
        self.sizes = []

    def answer(self, path, headers, body):
        self.sizes.append(len(body))
        return 200, {"status": "ok", "time": 0, "result": {"operation_id": 1, "status": "completed"}}


def test_wide_vectors_reach_qdrant_in_requests_under_its_limit():
    points = dict(enumerate(np.random.default_rng(0).normal(0, 0.01, (400, 4096)).astype(np.float32)))

    with Scales() as server:
        Remote(QdrantSettings(url=server.url), "wide").write(1, points, points)

    assert max(server.sizes) < 32 * 2**20 < sum(server.sizes)


def test_no_more_than_a_hundred_texts_are_embedded_at_once(dreamkin, model, tmp_path):
    lines = (
        f'{{"id": {n}, "time": "2025-03-01T12:00:00Z", "speaker": "Sam", "text": "soup {n}"}}'
        for n in range(130)
    )
    (tmp_path / "log.jsonl").write_text("\n".join(lines))
    answer, sizes = model.answer, []

    def counting(path, headers, body):
        before, answered = len(model.embedded), answer(path, headers, body)
        sizes.append(len(model.embedded) - before)
        return answered

    model.answer = counting
    dreamkin("import log.jsonl --user Sam --character Wren")
    dreamkin("recall --user Sam --character Wren", "soup")

    assert max(sizes) <= 100 < 130 <= sum(sizes)
