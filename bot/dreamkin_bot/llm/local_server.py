"""The built-in model: llama.cpp in this process, serving the OpenAI API on loopback."""

import os
import secrets
from pathlib import Path

import xllamacpp
from huggingface_hub import hf_hub_download, try_to_load_from_cache

from dreamkin_bot import console
from dreamkin_bot.config.home import model_cache
from dreamkin_bot.llm.hub import downloading, size_on_hub
from dreamkin_memory import ModelError, translatable

_SWITCH = "to switch, set DREAMKIN_MODEL__BASE_URL, DREAMKIN_MODEL__NAME and DREAMKIN_MODEL__API_KEY"


class LocalServer:
    def __init__(self, name: str, context: int) -> None:
        if "smollm2" in name.lower():
            console.tell(f"Using {name}, a small trial model that is often wrong; {_SWITCH}.")
        self.key = secrets.token_urlsafe()  # other users of this machine can reach loopback too
        params = xllamacpp.CommonParams()
        params.model.path = str(model_file(name))
        params.hostnames, params.port, params.api_keys = ["127.0.0.1"], 0, [self.key]
        params.n_ctx, params.n_parallel, params.cache_ram_mib = context, 1, 1024
        params.default_template_kwargs = {"enable_thinking": "false"}  # at a few tokens a second
        params.cpuparams.n_threads = params.cpuparams_batch.n_threads = _threads()
        params.ui, params.endpoint_slots, params.verbosity = False, False, -1
        try:
            self._server = xllamacpp.Server(params)
        except RuntimeError as error:
            raise ModelError(
                translatable(
                    "llama.cpp cannot load {path}. Delete that file, or correct model.name.",
                    path=params.model.path,
                )
            ) from error
        self.url = f"{self._server.listening_address}/v1"


def model_file(name: str) -> Path:
    """The GGUF file for a path, a file on Hugging Face, or a checkpoint there, fetched and converted once."""
    if (local := Path(name).expanduser()).is_file():
        return local
    parts = name.split("/")
    if name.lower().endswith(".gguf") and len(parts) > 2 and parts[0] not in ("", ".", "..", "~"):
        return _fetch("/".join(parts[:2]), "/".join(parts[2:]))
    if name.lower().endswith(".gguf") or len(parts) != 2:
        raise ModelError(
            translatable(
                "{name} is neither a GGUF file nor a model on Hugging Face. If an endpoint serves it, set "
                "model.base_url; otherwise correct model.name.",
                name=name,
            )
        )
    converted = model_cache() / f"{'--'.join(parts)}.gguf"
    if not converted.exists():
        from dreamkin_bot.llm.conversion import Checkpoint, convert

        checkpoint = Checkpoint.read(name, lambda file: _fetch(name, file))
        weights = [_fetch(name, file) for file in checkpoint.weight_files]
        with console.progress("Converting the model") as progress:
            convert(checkpoint, weights, converted, progress)
        console.tell(f"Converted once, and kept in {converted}.")
    return converted


def _fetch(repository: str, file: str) -> Path:
    with downloading(repository):
        if isinstance(cached := try_to_load_from_cache(repository, file), str):
            return Path(cached)
        if file.endswith((".gguf", ".safetensors")):
            console.tell(f"Downloading {repository}/{file} ({size_on_hub(repository, file)}), once.")
        return Path(hf_hub_download(repository, file))


def _threads() -> int:
    """Choose how many threads to run a model on.

    More threads than free cores makes llama.cpp many times slower, and past eight it gains little.
    """
    logical = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 2
    return min(logical if logical <= 4 else logical // 2, 8)
