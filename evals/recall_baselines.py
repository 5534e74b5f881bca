"""Evidence recall of BM25, of an embedder alone and of mem0's retriever, scored as in `recall_quality`.

Each is given every message that the character witnessed, as "speaker: text", and is not tuned. BM25 has
English stems and stop words, and pairs of Chinese characters. mem0 stores messages as they are (infer=False),
and searches with its own BM25 and spaCy: `python -m spacy download en_core_web_sm` first. The embedder, for
it too, is the English MiniLM, unless the DREAMKIN_EMBEDDER__ variables name another.
"""

import os
import tempfile
from collections import defaultdict
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from importlib.util import find_spec
from itertools import pairwise
from pathlib import Path
from statistics import mean

import bm25s
import numpy as np
import regex
from bm25s.stopwords import STOPWORDS_EN_PLUS
from py_rust_stemmers import SnowballStemmer

from dreamkin_bot.config.settings import ENGLISH_EMBEDDER
from dreamkin_memory.base.types import Embedder
from evals.mem0_store import USER, mem0_holding
from evals.recall_data import Conversation, arguments, in_4k, read_sets, remembering, share_found

Search = Callable[[str], list[str]]  # a query's message ids, best first
LIMIT = 100
_STEMMER = SnowballStemmer("english")


def words(text: str) -> list[str]:
    chinese = [a + b for run in regex.findall(r"\p{Han}+", text) for a, b in pairwise(f"{run} ")]
    others = regex.findall(r"[^\W\p{Han}]+", text.lower())
    return chinese + _STEMMER.stem_words([word for word in others if word not in STOPWORDS_EN_PLUS])


@contextmanager
def searches(texts: dict[str, str], embedder: Embedder) -> Iterator[dict[str, Search]]:
    def best(scores: np.ndarray) -> list[str]:
        return [ids[at] for at in np.argsort(-scores, kind="stable")[:LIMIT]]

    def ask_mem0(query: str) -> list[str]:
        return [
            each["metadata"]["line"] for each in memory.search(query, filters=USER, top_k=LIMIT)["results"]
        ]

    ids, vectors, keywords = list(texts), embedder.embed(list(texts.values())), bm25s.BM25()
    keywords.index([words(text) for text in texts.values()], show_progress=False)
    with tempfile.TemporaryDirectory() as folder, mem0_holding(Path(folder), texts, embedder) as memory:
        yield {
            "BM25": lambda query: best(keywords.get_scores_from_ids(keywords.get_tokens_ids(words(query)))),
            "embedder": lambda query: best(vectors @ embedder.embed([query])[0]),
            "mem0": ask_mem0,
        }


def score(conversations: list[Conversation], embedder: Embedder) -> dict[str, tuple[float, float]]:
    found = defaultdict(list)
    for conversation in conversations:
        asks = [ask for ask in conversation.asks if ask.evidence]
        for character in sorted({ask.character for ask in asks}):
            with searches(conversation.witnessed_by(character), embedder) as by_name:
                for ask in (ask for ask in asks if ask.character == character):
                    for name, search in by_name.items():
                        labels = search(ask.query)
                        fitting = in_4k(conversation, labels)
                        found[name].append((share_found(ask, labels[:10]), share_found(ask, fitting)))
    return {
        name: tuple(100 * mean(column) for column in zip(*rows, strict=True)) for name, rows in found.items()
    }


def main() -> None:
    options = arguments(__doc__, "a set, or a folder of sets").parse_args()
    if not find_spec("en_core_web_sm"):
        raise SystemExit("mem0 needs spaCy's English model: python -m spacy download en_core_web_sm")
    os.environ.setdefault("DREAMKIN_EMBEDDER__NAME", ENGLISH_EMBEDDER)
    print(f"{'set':12} {'search':9} top10     4k")
    with remembering(options.vectors) as embedder:
        for name, conversations in read_sets(options.data).items():
            for search, (top10, fitting) in score(conversations, embedder).items():
                print(f"{name:12} {search:9} {top10:5.1f} {fitting:6.1f}", flush=True)


if __name__ == "__main__":
    main()
