"""Safetensors to GGUF, a slab of rows at a time and without torch."""

from __future__ import annotations

import json
import math
from collections.abc import Callable
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import gguf
import numpy as np

from ..errors import InputError
from .architectures import Architecture, architecture_of

QUANTIZATIONS = ("Q4_0", "Q5_0", "Q8_0", "F16")
# Below this many weights 4 bits cost much accuracy and save little time.
_SMALL_MODEL = 1_000_000_000
_SLAB_ROWS = 2048
_DTYPES = {"BF16": "<u2", "F16": "<f2", "F32": "<f4"}


@dataclass(frozen=True)
class _Tensor:
    name: str
    file: Path
    offset: int
    dtype: str
    shape: tuple[int, ...]

    def rows(self, start: int, stop: int) -> np.ndarray:
        stored = np.dtype(_DTYPES[self.dtype])
        width = math.prod(self.shape[1:])
        offset = self.offset + start * width * stored.itemsize
        values = np.fromfile(self.file, stored, (stop - start) * width, offset=offset)
        if self.dtype == "BF16":
            values = (values.astype(np.uint32) << 16).view(np.float32)
        return values.astype(np.float32, copy=False).reshape(stop - start, *self.shape[1:])


def check_convertible(folder: Path, label: str) -> Architecture:
    """Needs the model's small files alone, so it can come before the weights are fetched."""
    return architecture_of(_read(folder / "config.json"), _read(folder / "tokenizer.json"), label)


def convert(
    folder: Path, target: Path, name: str, quant: str | None, advance: Callable[[float], None]
) -> None:
    """Write the model in `folder` to `target`, calling `advance` with the fraction done."""
    config, row = _read(folder / "config.json"), check_convertible(folder, name)
    stored = [tensor for file in sorted(folder.glob("*.safetensors")) for tensor in _index(file)]
    tensors = [part for tensor in stored for part in _parts(tensor, row)]
    total = sum(math.prod(tensor.shape) for tensor in tensors)
    quant = quant or ("Q8_0" if total < _SMALL_MODEL else "Q4_0")
    names = gguf.get_tensor_name_map(gguf.MODEL_ARCH.LLAMA, config["num_hidden_layers"])
    writer = gguf.GGUFWriter(target, row.name)
    try:
        writer.add_name(name)
        writer.add_file_type(gguf.LlamaFileType[f"MOSTLY_{quant}"])
        _describe_network(writer, config, row)
        _describe_tokenizer(writer, folder, config, row)
        for tensor in tensors:
            kind = _storage(tensor, quant)
            block, block_bytes = gguf.GGML_QUANT_SIZES[kind]
            writer.add_tensor_info(
                names.get_name(tensor.name, (".weight",)) or tensor.name,
                tensor.shape,
                np.dtype(np.float32),
                math.prod(tensor.shape) // block * block_bytes,
                raw_dtype=kind,
            )
        writer.write_header_to_file()
        writer.write_kv_data_to_file()
        writer.write_ti_data_to_file()
        done = 0
        for tensor in tensors:
            writer.write_tensor_data(_encode(tensor, _storage(tensor, quant), config))
            done += math.prod(tensor.shape)
            advance(done / total)
    finally:
        writer.close()


def _read(file: Path) -> dict[str, Any]:
    try:
        return dict(json.loads(file.read_bytes()))
    except (OSError, ValueError, TypeError) as error:
        raise InputError(
            f"Can't read {file.name} of this model ({error}). "
            "Use a GGUF of it, or the transformers backend."
        ) from None


def _index(file: Path) -> list[_Tensor]:
    size = file.stat().st_size
    with file.open("rb") as stream:
        length = int.from_bytes(stream.read(8), "little")
        if length > size:
            raise ValueError(f"{file.name} is not a safetensors file")
        header = json.loads(stream.read(length))
    header.pop("__metadata__", None)
    if any(8 + length + entry["data_offsets"][1] > size for entry in header.values()):
        raise ValueError(f"{file.name} is cut short")
    return [
        _Tensor(name, file, 8 + length + at["data_offsets"][0], at["dtype"], tuple(at["shape"]))
        for name, at in header.items()
    ]


def _parts(tensor: _Tensor, row: Architecture) -> list[_Tensor]:
    for stored, names in row.parts.items():
        if stored in tensor.name:
            shape = (tensor.shape[0] // len(names), *tensor.shape[1:])
            size = math.prod(shape) * np.dtype(_DTYPES[tensor.dtype]).itemsize
            return [
                replace(
                    tensor,
                    name=tensor.name.replace(stored, name),
                    offset=tensor.offset + at * size,
                    shape=shape,
                )
                for at, name in enumerate(names)
            ]
    return [tensor]


def _storage(tensor: _Tensor, quant: str) -> gguf.GGMLQuantizationType:
    if len(tensor.shape) == 1:
        quant = "F32"
    elif quant != "F16" and tensor.name.endswith(("embed_tokens.weight", "lm_head.weight")):
        quant = "Q8_0"
    return gguf.GGMLQuantizationType[quant]


def _encode(tensor: _Tensor, kind: gguf.GGMLQuantizationType, config: dict[str, Any]) -> np.ndarray:
    count = tensor.shape[0]
    if len(tensor.shape) == 1:
        return tensor.rows(0, count)
    slabs = [
        gguf.quantize(tensor.rows(start, min(start + _SLAB_ROWS, count)), kind)
        for start in range(0, count, _SLAB_ROWS)
    ]
    rows = np.concatenate(slabs)
    if tensor.name.endswith(("q_proj.weight", "k_proj.weight")):
        # llama.cpp rotates neighbouring pairs; transformers pairs each head's two halves.
        half = config["hidden_size"] // config["num_attention_heads"] // 2
        rows = rows[np.arange(count).reshape(-1, 2, half).swapaxes(1, 2).ravel()]
    return rows


def _describe_network(writer: gguf.GGUFWriter, config: dict[str, Any], row: Architecture) -> None:
    heads = config["num_attention_heads"]
    writer.add_block_count(config["num_hidden_layers"])
    writer.add_context_length(config["max_position_embeddings"])
    writer.add_embedding_length(config["hidden_size"])
    writer.add_feed_forward_length(config[row.feed_forward])
    writer.add_head_count(heads)
    writer.add_head_count_kv(config.get("num_key_value_heads", heads))
    writer.add_layer_norm_rms_eps(config["rms_norm_eps"])
    writer.add_rope_freq_base(float(config.get("rope_parameters", config)["rope_theta"]))
    writer.add_rope_dimension_count(config["hidden_size"] // heads)
    writer.add_vocab_size(config["vocab_size"])
    for key, source in row.scales.items():
        writer.add_float32(f"{row.name}.{key}", float(config[source]))
    for key in row.switches:
        writer.add_bool(f"{row.name}.{key}", True)


def _describe_tokenizer(
    writer: gguf.GGUFWriter, folder: Path, config: dict[str, Any], row: Architecture
) -> None:
    tokenizer = _read(folder / "tokenizer.json")
    tokens = [f"[PAD{number}]" for number in range(config["vocab_size"])]
    kinds = [gguf.TokenType.UNUSED] * len(tokens)
    for text, number in tokenizer["model"]["vocab"].items():
        tokens[number], kinds[number] = text, gguf.TokenType.NORMAL
    for added in tokenizer["added_tokens"]:
        kind = gguf.TokenType.CONTROL if added["special"] else gguf.TokenType.USER_DEFINED
        tokens[added["id"]], kinds[added["id"]] = added["content"], kind
    writer.add_tokenizer_model("gpt2")
    writer.add_tokenizer_pre(row.pre_tokenizer)
    writer.add_token_list(tokens)
    writer.add_token_types(kinds)
    writer.add_add_bos_token(False)
    gguf.SpecialVocab(folder, load_merges=True).add_to_gguf(writer, quiet=True)
