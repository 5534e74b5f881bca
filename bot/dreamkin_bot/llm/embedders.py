"""The embedders: a fastembed model on this machine, or an OpenAI-compatible endpoint."""

import os
import threading
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import ArrayLike

from dreamkin_bot import console
from dreamkin_bot.config.home import model_cache
from dreamkin_bot.config.settings import DEFAULT_EMBEDDER, EmbedderSettings
from dreamkin_memory import Embedder, ModelError, Vectors, clip

if TYPE_CHECKING:
    from fastembed import TextEmbedding

_INPUT_TOKENS = 500


def embedder_for(settings: EmbedderSettings) -> Embedder:
    return RemoteEmbedder(settings) if settings.base_url else LocalEmbedder(settings.name)


class LocalEmbedder:
    def __init__(self, name: str) -> None:
        self.name = name
        self._model: TextEmbedding | None = None
        self._loading = threading.Lock()
        self._threads = ThreadPoolExecutor(max((os.cpu_count() or 1) - 1, 1))  # a core is left for the rest

    def embed(self, texts: Sequence[str]) -> Vectors:
        with self._loading:
            self._model = self._model or _load(self.name)
        # One at a time, so that a query never waits for the whole of another's batch. And a quantised model
        # scales a batch as a whole, so in one a text's vector would depend on the others.
        each = (self._model.embed(clip(text, _INPUT_TOKENS)) for text in texts)
        return _unit([self._threads.submit(list, lazy).result()[0] for lazy in each])


class RemoteEmbedder:
    def __init__(self, settings: EmbedderSettings) -> None:
        import openai

        from dreamkin_bot.llm.api_errors import NO_KEY

        self.name = f"{settings.name} (endpoint)"
        self._model = settings.name
        key = settings.api_key.get_secret_value() if settings.api_key else NO_KEY
        self._client = openai.OpenAI(base_url=str(settings.base_url), api_key=key, timeout=60, max_retries=0)

    def embed(self, texts: Sequence[str]) -> Vectors:
        import openai

        from dreamkin_bot.llm.api_errors import explain

        inputs = [clip(text, _INPUT_TOKENS) for text in texts]
        try:
            rows = self._client.embeddings.create(model=self._model, input=inputs).data
            return _unit([row.embedding for row, _ in zip(rows, texts, strict=True)])
        except (openai.OpenAIError, ValueError, AttributeError) as error:  # the last two: not embeddings
            raise explain(error, self._client, "embedder") from error


def _load(name: str) -> "TextEmbedding":
    from fastembed import TextEmbedding
    from fastembed.common.model_description import ModelSource, PoolingType
    from huggingface_hub.utils.tqdm import disable_progress_bars
    from loguru import logger

    from dreamkin_bot.llm.hub import downloading

    logger.disable("fastembed")  # it logs each failure at length before raising it
    known = {model["model"].lower() for model in TextEmbedding.list_supported_models()}
    if name == DEFAULT_EMBEDDER and name.lower() not in known:
        file = "onnx/model_quantized.onnx"
        TextEmbedding.add_custom_model(name, PoolingType.MEAN, True, ModelSource(hf=name), 384, file)
    elif name.lower() not in known:
        raise ModelError(f"fastembed has no model called {name}. Correct embedder.name, or set its base_url.")
    folder = model_cache() / name.replace("/", "--")
    if not any(folder.rglob("*.onnx")):
        console.tell(f"Downloading the embedder {name} from Hugging Face, once.")
    with downloading(name), disable_progress_bars():  # its bars outstay the download, and spoil the prompt
        return TextEmbedding(name, cache_dir=str(folder), threads=1)


def _unit(rows: ArrayLike) -> Vectors:
    vectors = np.asarray(rows, dtype=np.float32)
    unit: Vectors = vectors / np.maximum(np.linalg.norm(vectors, axis=1, keepdims=True), np.float32(1e-9))
    return unit
