"""The embedders: a model on this machine, in llama.cpp or fastembed, or an OpenAI-compatible endpoint."""

import hashlib
import os
import tempfile
import threading
import time
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np
from cachetools import LRUCache
from numpy.typing import ArrayLike

from dreamkin_bot import console
from dreamkin_bot.config.home import model_cache
from dreamkin_bot.config.settings import DEFAULT_EMBEDDER, ENGLISH_EMBEDDER, EmbedderSettings
from dreamkin_memory import Embedder, ModelError, Vectors, batches, clip, translatable

if TYPE_CHECKING:
    from fastembed import TextEmbedding

_INPUT_TOKENS = 500
_REST_SECONDS = 60  # after a failure that would cost every reply a long wait
_SLOW_SECONDS = 2
_RECENT = 2048  # vectors: a message is read for mood, safety, lore and recall, and again at the next turns


def embedder_for(settings: EmbedderSettings) -> Embedder:
    return RemoteEmbedder(settings) if settings.base_url else LocalEmbedder(settings.name)


def embed_fixed(embedder: Embedder, texts: Sequence[str]) -> Vectors:
    """Embed texts of the program's own. A local model is slow, so its vectors are kept between runs."""
    if not isinstance(embedder, LocalEmbedder):
        return np.concatenate([embedder.embed(batch) for batch in batches(texts, 64)])
    file = model_cache() / f"examples-{_digest(repr((embedder.name, texts))).hex()}.npy"
    if not file.exists():
        vectors = embedder.embed(texts)
        with tempfile.NamedTemporaryFile(dir=file.parent, delete=False) as draft:
            np.save(draft, vectors)
        Path(draft.name).replace(file)
    kept: Vectors = np.load(file)
    return kept


class LocalEmbedder:
    def __init__(self, name: str) -> None:
        self.name = name
        self._encode: Callable[[str], ArrayLike] | None = None
        self._failure = ""
        self._retry: threading.Timer | None = None
        self._lock = threading.Lock()
        self._threads = ThreadPoolExecutor(max((os.cpu_count() or 1) - 1, 1))  # a core is left for the rest
        self._recent = LRUCache[bytes, Vectors](_RECENT)  # by digest, so that it holds nobody's words

    def embed(self, texts: Sequence[str]) -> Vectors:
        """Once the model has failed to load, this fails at once, and loading is retried in the background."""
        with self._lock:
            if self._encode is None and not self._failure:
                self._try_to_load()
            if (encode := self._encode) is None:
                if not (self._retry and self._retry.is_alive()):
                    self._retry = threading.Timer(_REST_SECONDS, self._try_to_load)
                    self._retry.daemon = True
                    self._retry.start()
                raise ModelError(self._failure)
        return _unit([self._one(encode, text) for text in texts])

    def _try_to_load(self) -> None:
        try:
            self._encode = _load(self.name)
        except ModelError as error:
            self._failure = str(error)

    def _one(self, encode: Callable[[str], ArrayLike], text: str) -> Vectors:
        """Embed one text at a time, so that a query never waits for the whole of another's batch.

        A quantised model also scales a batch as a whole, so a text's vector would depend on the others.
        """
        key = _digest(text)
        with self._lock:
            vector = self._recent.get(key)
        if vector is None:
            vector = np.asarray(self._threads.submit(encode, text).result(), np.float32)
            with self._lock:
                self._recent[key] = vector
        return vector


class RemoteEmbedder:
    def __init__(self, settings: EmbedderSettings) -> None:
        import openai

        from dreamkin_bot.llm.api_errors import NO_KEY

        # An endpoint's default stays as it was released, since only the endpoint knows what it serves.
        self._model = settings.name if "name" in settings.model_fields_set else ENGLISH_EMBEDDER
        self.name = f"{self._model} (endpoint)"
        self._failure, self._rest_until = "", 0.0
        key = settings.api_key.get_secret_value() if settings.api_key else NO_KEY
        self._client = openai.OpenAI(base_url=str(settings.base_url), api_key=key, timeout=60, max_retries=0)

    def embed(self, texts: Sequence[str]) -> Vectors:
        import openai

        from dreamkin_bot.llm.api_errors import explain

        if (began := time.monotonic()) < self._rest_until:
            raise ModelError(self._failure)
        inputs = [clip(text, _INPUT_TOKENS) for text in texts]
        try:
            rows = self._client.embeddings.create(model=self._model, input=inputs).data
            return _unit([row.embedding for row, _ in zip(rows, texts, strict=True)])
        except (openai.OpenAIError, ValueError, AttributeError) as error:  # the last two: not embeddings
            failure = explain(error, self._client, "embedder")
            if time.monotonic() - began > _SLOW_SECONDS:
                self._failure, self._rest_until = str(failure), time.monotonic() + _REST_SECONDS
            raise failure from error


def _load(name: str) -> Callable[[str], ArrayLike]:
    if name == DEFAULT_EMBEDDER:
        from dreamkin_bot.llm.sentence_encoder import SentenceEncoder

        return SentenceEncoder(name).encode
    model = _load_fastembed(name)
    return lambda text: next(iter(model.embed(clip(text, _INPUT_TOKENS))))


def _load_fastembed(name: str) -> "TextEmbedding":
    from fastembed import TextEmbedding
    from fastembed.common.model_description import ModelSource, PoolingType
    from huggingface_hub.utils.tqdm import disable_progress_bars
    from loguru import logger

    from dreamkin_bot.llm.hub import downloading

    logger.disable("fastembed")  # it logs each failure at length before raising it
    known = {model["model"].lower() for model in TextEmbedding.list_supported_models()}
    if name == ENGLISH_EMBEDDER and name.lower() not in known:
        file = "onnx/model_quantized.onnx"
        TextEmbedding.add_custom_model(name, PoolingType.MEAN, True, ModelSource(hf=name), 384, file)
    elif name.lower() not in known:
        raise ModelError(
            translatable(
                "fastembed has no model called {name}. Correct embedder.name, or set its base_url.", name=name
            )
        )
    folder = model_cache() / name.replace("/", "--")
    if not any(folder.rglob("*.onnx")):
        console.tell(f"Downloading the embedder {name} from Hugging Face, once.")
    with downloading(name), disable_progress_bars():  # its bars outstay the download, and spoil the prompt
        return TextEmbedding(name, cache_dir=str(folder), threads=1)


def _digest(text: str) -> bytes:
    return hashlib.blake2b(text.encode(), digest_size=16).digest()


def _unit(rows: ArrayLike) -> Vectors:
    vectors = np.asarray(rows, dtype=np.float32)
    unit: Vectors = vectors / np.maximum(np.linalg.norm(vectors, axis=1, keepdims=True), np.float32(1e-9))
    return unit
