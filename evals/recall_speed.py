"""Search time beside mem0's, in one run: the same messages, queries and embedder, on embedded Qdrant.

mem0 stores each message as it is (infer=False), with telemetry off and no keyword search. Both sides embed
the query, and return ten results with their text. They take turns, so that a busy machine slows both alike.
"""

import logging
import os
import tempfile
import time
from collections.abc import Callable
from pathlib import Path
from statistics import median

from dreamkin_bot.config.settings import Settings
from dreamkin_bot.llm.embedders import embedder_for
from dreamkin_memory.base.types import Embedder
from dreamkin_memory.recall.search import recall
from evals.recall_data import Conversation, arguments, imported, read_sets, remembering

USER = {"user_id": "someone"}


class ForMem0:
    def __init__(self, embedder: Embedder) -> None:
        self.embedder = embedder

    def embed(self, text: str, memory_action: str | None = None) -> list[float]:
        return self.embedder.embed([text])[0].tolist()

    def embed_batch(self, texts: list[str], memory_action: str | None = None) -> list[list[float]]:
        return self.embedder.embed(texts).tolist()


def fill_mem0(folder: Path, conversation: Conversation, embedder: Embedder) -> object:
    os.environ.update(MEM0_TELEMETRY="False", MEM0_DIR=str(folder))
    from mem0 import Memory

    logging.getLogger("mem0").setLevel(logging.ERROR)
    unused = {"provider": "openai", "config": {"api_key": "none", "openai_base_url": "http://127.0.0.1:9/v1"}}
    qdrant = {"path": str(folder / "qdrant"), "embedding_model_dims": len(embedder.embed(["size"])[0])}
    memory = Memory.from_config(
        {
            "llm": unused,
            "embedder": unused,
            "vector_store": {"provider": "qdrant", "config": qdrant},
            "history_db_path": str(folder / "history.db"),
        }
    )
    memory.embedding_model = ForMem0(embedder)
    memory.vector_store._get_bm25_encoder = lambda: None  # dense only, and nothing to download
    for line in conversation.lines.values():
        memory.add(f"{line['speaker']}: {line['text']}", **USER, infer=False)
    return memory


def timed(search: Callable[..., object], *given: object, **named: object) -> float:
    started = time.perf_counter()
    search(*given, **named)
    return (time.perf_counter() - started) * 1000


def main() -> None:
    options = arguments(__doc__, "a set of one-to-one conversations").parse_args()
    live = embedder_for(Settings().embedder)
    ours, theirs, embedding = [], [], []
    with remembering(options.vectors) as embedder:
        for conversation in next(iter(read_sets(options.data).values())):
            with imported(conversation, embedder) as stored, tempfile.TemporaryDirectory() as folder:
                index, memory = (
                    stored.installation.memory.index,
                    fill_mem0(Path(folder), conversation, embedder),
                )
                index.embedder, memory.embedding_model = live, ForMem0(live)
                assert memory.search(conversation.asks[0].query, filters=USER, top_k=10)["results"]
                for ask in conversation.asks:
                    embedding.append(timed(live.embed, [ask.query]))
                    ours.append(timed(recall, index, stored.gates[ask.character], ask.query, limit=10))
                    theirs.append(timed(memory.search, ask.query, filters=USER, top_k=10))
                memory.vector_store.client.close()
    print(f"Medians of {len(ours)} searches, of which embedding the query takes {median(embedding):.1f} ms:")
    ratio = median(ours) / median(theirs)
    print(f"Dreamkin {median(ours):.1f} ms, mem0 {median(theirs):.1f} ms, ratio {ratio:.2f}")


if __name__ == "__main__":
    main()
