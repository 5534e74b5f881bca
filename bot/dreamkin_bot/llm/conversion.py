"""Converts a SmolLM2 or SmolLM3 checkpoint, as published, into a quantised GGUF file for llama.cpp."""

import json
import tempfile
from collections.abc import Callable, Sequence
from contextlib import ExitStack
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Self

import ml_dtypes  # noqa: F401  (importing it lets NumPy hold the checkpoint's bfloat16)
import numpy as np
from gguf import MODEL_ARCH, GGMLQuantizationType, GGUFWriter, TokenType, get_tensor_name_map, quants
from numpy.typing import NDArray
from safetensors import safe_open

from dreamkin_memory import ModelError, Progress, translatable

# By type of model and size of vocabulary: llama.cpp's name for the rules that split its text into tokens.
_PRE_TOKENIZERS = {("llama", 49_152): "smollm", ("smollm3", 128_256): "smaug-bpe"}
_NEEDS_EIGHT_BITS = 1_000_000_000  # bytes of weights; smaller models lose too much at four bits


@dataclass(frozen=True)
class Checkpoint:
    name: str
    config: dict[str, Any]
    tokenizer: dict[str, Any]
    chat_template: str
    weight_files: tuple[str, ...] = ("model.safetensors",)

    @classmethod
    def read(cls, name: str, fetch: Callable[[str], Path]) -> Self:
        """Fetch a checkpoint's description, and refuse any other kind of model before its weights are
        downloaded.
        """
        config = json.loads(fetch("config.json").read_bytes())
        family = config.get("model_type"), config.get("vocab_size")
        if family in _PRE_TOKENIZERS:
            tokenizer = json.loads(fetch("tokenizer.json").read_bytes())
            if config["model_type"] == "smollm3":
                files = json.loads(fetch("model.safetensors.index.json").read_bytes())["weight_map"].values()
                template = fetch("chat_template.jinja").read_text(encoding="utf-8")
                return cls(name, config, tokenizer, template, tuple(sorted(set(files))))
            if template := json.loads(fetch("tokenizer_config.json").read_bytes()).get("chat_template"):
                return cls(name, config, tokenizer, template)
        raise ModelError(
            translatable(
                "{name} is not a SmolLM2 or SmolLM3 chat model, the only kinds that Dreamkin converts. "
                "Set model.name to a GGUF file: a path, or owner/repository/file.gguf.",
                name=name,
            )
        )


def convert(checkpoint: Checkpoint, weights: Sequence[Path], target: Path, progress: Progress) -> None:
    """Write a checkpoint as a GGUF file. `target` appears only once it is whole."""
    target.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=target.parent) as scratch:
        draft = Path(scratch) / target.name
        writer = GGUFWriter(draft, checkpoint.config["model_type"])
        _describe_network(writer, checkpoint)
        _describe_tokenizer(writer, checkpoint)
        _add_weights(writer, checkpoint, weights, progress)
        writer.write_header_to_file()
        writer.write_kv_data_to_file()
        writer.write_tensors_to_file()
        writer.close()
        draft.replace(target)


def _describe_network(writer: GGUFWriter, checkpoint: Checkpoint) -> None:
    config = checkpoint.config
    writer.add_name(checkpoint.name)
    writer.add_rope_dimension_count(config["hidden_size"] // config["num_attention_heads"])
    fields: dict[str, Callable[[Any], None]] = {
        "hidden_size": writer.add_embedding_length,
        "intermediate_size": writer.add_feed_forward_length,
        "max_position_embeddings": writer.add_context_length,
        "num_attention_heads": writer.add_head_count,
        "num_hidden_layers": writer.add_block_count,
        "num_key_value_heads": writer.add_head_count_kv,
        "rms_norm_eps": writer.add_layer_norm_rms_eps,
        "rope_theta": writer.add_rope_freq_base,
        "bos_token_id": writer.add_bos_token_id,
        "eos_token_id": writer.add_eos_token_id,
    }
    for key, add in fields.items():
        add(config[key])


def _describe_tokenizer(writer: GGUFWriter, checkpoint: Checkpoint) -> None:
    model = checkpoint.tokenizer["model"]
    by_id = {number: token for token, number in model["vocab"].items()}
    kinds = dict.fromkeys(by_id, TokenType.NORMAL)
    for added in checkpoint.tokenizer["added_tokens"]:
        by_id[added["id"]] = added["content"]
        kinds[added["id"]] = TokenType.CONTROL if added["special"] else TokenType.USER_DEFINED
    writer.add_tokenizer_model("gpt2")
    writer.add_tokenizer_pre(_PRE_TOKENIZERS[checkpoint.config["model_type"], len(by_id)])
    writer.add_token_list([by_id[number] for number in range(len(by_id))])
    writer.add_token_types([kinds[number] for number in range(len(by_id))])
    writer.add_token_merges([" ".join(pair) if isinstance(pair, list) else pair for pair in model["merges"]])
    writer.add_add_bos_token(False)
    writer.add_chat_template(checkpoint.chat_template)


def _add_weights(
    writer: GGUFWriter, checkpoint: Checkpoint, weights: Sequence[Path], progress: Progress
) -> None:
    config = checkpoint.config
    head_size = config["hidden_size"] // config["num_attention_heads"]
    renaming = get_tensor_name_map(MODEL_ARCH.LLAMA, config["num_hidden_layers"])
    large = sum(path.stat().st_size for path in weights) > _NEEDS_EIGHT_BITS
    with ExitStack() as opened:
        files = [opened.enter_context(safe_open(path, "numpy")) for path in weights]
        keys = [(file, key) for file in files for key in file.keys()]  # noqa: SIM118  (it is no dict)
        for done, (file, key) in enumerate(keys, start=1):
            name = f"{renaming.get_name(key.removesuffix('.weight'))}.weight"
            tensor = file.get_tensor(key).astype(np.float32)
            if ".attn_q." in name or ".attn_k." in name:
                tensor = tensor[_paired_rows(len(tensor), head_size)]
            if tensor.ndim == 1:
                writer.add_tensor(name, tensor)
            else:
                kind = GGMLQuantizationType.Q4_0 if large and "blk." in name else GGMLQuantizationType.Q8_0
                writer.add_tensor(name, quants.quantize(tensor, kind), raw_dtype=kind)
            progress(done, len(keys))


def _paired_rows(rows: int, head_size: int) -> NDArray[np.int64]:
    """Give the order of rows that llama.cpp expects.

    Within a head, the checkpoint rotates row i with row i + half; llama.cpp rotates neighbouring rows.
    """
    head, offset = np.divmod(np.arange(rows), head_size)
    order: NDArray[np.int64] = head * head_size + offset // 2 + offset % 2 * (head_size // 2)
    return order
