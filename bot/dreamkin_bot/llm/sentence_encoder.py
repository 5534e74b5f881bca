"""The default embedder's network: converted once from its makers' checkpoint, and run in llama.cpp."""

import base64
import json
import secrets
import tempfile
import unicodedata
from pathlib import Path
from typing import Any

import xllamacpp
from huggingface_hub import hf_hub_download

from dreamkin_bot import console
from dreamkin_bot.config.home import model_cache
from dreamkin_bot.llm.hub import downloading, size_on_hub
from dreamkin_memory import ModelError, clip, translatable

_POSITIONS = 192  # llama.cpp keeps a megabyte, for good, for each token of the longest text that it has read
_TRAINED_ON = 125  # tokens, as `clip` estimates them
_SURE_TO_FIT = 45  # at most 180 characters, so it fits the positions however it is split
_WEIGHTS = "model.safetensors"


class SentenceEncoder:
    """A BERT network with a SentencePiece vocabulary and mean pooling. It needs no PyTorch."""

    def __init__(self, repository: str) -> None:
        params = xllamacpp.CommonParams()
        params.model.path = str(_converted(repository))
        params.hostnames, params.port, params.api_keys = ["127.0.0.1"], 0, [secrets.token_urlsafe()]
        params.embedding, params.n_parallel, params.cache_ram_mib = True, 1, 0
        params.n_ctx = params.n_batch = params.n_ubatch = _POSITIONS
        params.cpuparams.n_threads = params.cpuparams_batch.n_threads = 1
        params.ui, params.endpoint_slots, params.verbosity = False, False, -1
        try:
            self._server = xllamacpp.Server(params)
        except RuntimeError as error:
            raise ModelError(
                translatable("llama.cpp cannot load {path}. Delete that file.", path=params.model.path)
            ) from error

    def encode(self, text: str) -> list[float]:
        """A text with far more tokens than prose has, such as a key or a drawing, is cut shorter."""
        for budget in (_TRAINED_ON, _SURE_TO_FIT):
            fitted = clip(unicodedata.normalize("NFKC", text), budget) or " "
            if "data" in (answer := self._server.handle_embeddings({"input": [fitted]})):
                vector: list[float] = answer["data"][0]["embedding"]
                return vector
        raise ModelError(translatable("llama.cpp could not embed a text ({cause}).", cause=answer))


def _converted(repository: str) -> Path:
    target = model_cache() / f"{repository.replace('/', '--')}.gguf"
    if not target.exists():
        with downloading(repository):
            size = size_on_hub(repository, _WEIGHTS)
            console.tell(f"Downloading the embedder {repository} ({size}) from Hugging Face, once.")
            files = [
                hf_hub_download(repository, name) for name in ("config.json", "tokenizer.json", _WEIGHTS)
            ]
        config, tokenizer, weights = map(Path, files)
        target.parent.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(dir=target.parent) as scratch:
            draft = Path(scratch) / target.name
            _write(json.loads(config.read_bytes()), json.loads(tokenizer.read_bytes()), weights, draft)
            draft.replace(target)
    return target


def _write(config: dict[str, Any], tokenizer: dict[str, Any], weights: Path, target: Path) -> None:
    import gguf  # slow to import, and needed only once
    from safetensors import safe_open

    writer = gguf.GGUFWriter(target, "bert")
    writer.add_context_length(config["max_position_embeddings"])
    writer.add_embedding_length(config["hidden_size"])
    writer.add_feed_forward_length(config["intermediate_size"])
    writer.add_block_count(config["num_hidden_layers"])
    writer.add_head_count(config["num_attention_heads"])
    writer.add_layer_norm_eps(config["layer_norm_eps"])
    writer.add_causal_attention(False)
    writer.add_pooling_type(gguf.PoolingType.MEAN)
    writer.add_token_type_count(config["type_vocab_size"])

    pieces, scores = map(list, zip(*tokenizer["model"]["vocab"], strict=True))
    ids = {token["content"]: token["id"] for token in tokenizer["added_tokens"]}
    kinds = [gguf.TokenType.CONTROL if piece in ids else gguf.TokenType.NORMAL for piece in pieces]
    kinds[ids["<unk>"]] = gguf.TokenType.UNKNOWN
    unused = range(len(pieces), config["vocab_size"])
    writer.add_tokenizer_model("t5")
    writer.add_token_list([*pieces, *(f"[unused {number}]" for number in unused)])
    writer.add_token_scores([*scores, *(-1e4 for _ in unused)])
    writer.add_token_types([*kinds, *(gguf.TokenType.UNUSED for _ in unused)])
    writer.add_precompiled_charsmap(base64.b64decode(tokenizer["normalizer"]["precompiled_charsmap"]))
    writer.add_add_space_prefix(True)
    writer.add_remove_extra_whitespaces(True)
    writer.add_bos_token_id(ids["<s>"])
    writer.add_eos_token_id(ids["</s>"])
    writer.add_unk_token_id(ids["<unk>"])
    writer.add_pad_token_id(ids["<pad>"])
    writer.add_add_bos_token(True)
    writer.add_add_eos_token(True)

    renaming = gguf.get_tensor_name_map(gguf.MODEL_ARCH.BERT, config["num_hidden_layers"])
    eight_bits = gguf.GGMLQuantizationType.Q8_0
    with safe_open(weights, "numpy") as file:
        for key in file.keys():  # noqa: SIM118 (it is no dict)
            if key.startswith(("pooler.", "embeddings.position_ids")):
                continue
            name, tensor = str(renaming.get_name(key, (".weight", ".bias"))), file.get_tensor(key)
            if tensor.ndim == 1 or name.startswith(("position_embd", "token_types")):
                writer.add_tensor(name, tensor)
            else:
                writer.add_tensor(name, gguf.quants.quantize(tensor, eight_bits), raw_dtype=eight_bits)
    writer.write_header_to_file()
    writer.write_kv_data_to_file()
    writer.write_tensors_to_file()
    writer.close()
