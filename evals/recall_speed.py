"""Search time beside mem0's, in one run: the same messages, queries and embedder, on embedded Qdrant.

mem0 stores each message as it is (infer=False), with telemetry off and no keyword search. Both sides embed
the query, and return ten results with their text. They take turns, so that a busy machine slows both alike.
"""

import tempfile
import time
from collections.abc import Callable
from pathlib import Path
from statistics import median

from dreamkin_bot.config.settings import Settings
from dreamkin_bot.llm.embedders import embedder_for
from dreamkin_memory.recall.search import recall
from evals.mem0_store import USER, ForMem0, mem0_holding
from evals.recall_data import arguments, imported, read_sets, remembering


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
            texts = conversation.witnessed_by(conversation.characters[0])
            with (
                imported(conversation, embedder) as stored,
                tempfile.TemporaryDirectory() as folder,
                mem0_holding(Path(folder), texts, embedder, keywords=False) as memory,
            ):
                index = stored.installation.memory.index
                index.embedder, memory.embedding_model = live, ForMem0(live)
                assert memory.search(conversation.asks[0].query, filters=USER, top_k=10)["results"]
                for ask in conversation.asks:
                    embedding.append(timed(live.embed, [ask.query]))
                    ours.append(timed(recall, index, stored.gates[ask.character], ask.query, limit=10))
                    theirs.append(timed(memory.search, ask.query, filters=USER, top_k=10))
    print(f"Medians of {len(ours)} searches, of which embedding the query takes {median(embedding):.1f} ms:")
    ratio = median(ours) / median(theirs)
    print(f"Dreamkin {median(ours):.1f} ms, mem0 {median(theirs):.1f} ms, ratio {ratio:.2f}")


if __name__ == "__main__":
    main()
