"""mem0 on embedded Qdrant, with no chat model and no telemetry, for the evals that compare with it."""

import logging
import os
from collections.abc import Iterator, Mapping
from contextlib import closing, contextmanager
from pathlib import Path
from typing import TYPE_CHECKING

from fastembed import SparseTextEmbedding

from dreamkin_memory.base.types import Embedder

if TYPE_CHECKING:
    from mem0 import Memory

USER = {"user_id": "someone"}


class ForMem0:
    def __init__(self, embedder: Embedder) -> None:
        self.embedder = embedder

    def embed(self, text: str, memory_action: str | None = None) -> list[float]:
        return self.embedder.embed([text])[0].tolist()

    def embed_batch(self, texts: list[str], memory_action: str | None = None) -> list[list[float]]:
        return self.embedder.embed(texts).tolist()


@contextmanager
def mem0_holding(
    folder: Path, texts: Mapping[str, str], embedder: Embedder, *, keywords: bool = True
) -> Iterator["Memory"]:
    """Store each text as it is, with its id as the metadata `line`."""
    os.environ.update(MEM0_TELEMETRY="False", MEM0_DIR=str(folder))
    from mem0 import Memory  # it reads those variables as it is imported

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
    if keywords:  # its own encoder, less the download of stop words, which spaCy has already taken out
        memory.vector_store._bm25_encoder = SparseTextEmbedding(
            "Qdrant/bm25", specific_model_path=str(folder)
        )
    else:
        from mem0.utils import spacy_models

        memory.vector_store._get_bm25_encoder = lambda: None
        spacy_models._load_failed_full = spacy_models._load_failed_lemma = True  # as if it were not installed
    with closing(memory.vector_store.client):
        for line, text in texts.items():
            memory.add(text, **USER, metadata={"line": line}, infer=False)
        yield memory
