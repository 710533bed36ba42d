"""The LoRA's tensors to and from llama.cpp's adapter file."""

from __future__ import annotations

import json
from pathlib import Path

import gguf
import numpy as np
import torch
from torch import Tensor

from .network import HEAD, RANK, SCALE, STACKS

# llama.cpp's names for the weights in each stack, with their rows.
_PARTS = {
    "qkv": {"attn_q": 1024, "attn_k": 256, "attn_v": 256},
    "attended": {"attn_output": 1024},
    "gate_up": {"ffn_gate": 2048, "ffn_up": 2048},
    "down": {"ffn_down": 1024},
}
_RUNS = "training.runs"
assert _PARTS.keys() == STACKS.keys()


def _row_order(part: str, rows: int) -> np.ndarray:
    """llama.cpp rotates neighbouring pairs; transformers pairs each head's two halves."""
    order = np.arange(rows)
    is_rotated = part in ("attn_q", "attn_k")
    return order.reshape(-1, 2, HEAD // 2).swapaxes(1, 2).ravel() if is_rotated else order


def write(lora: dict[str, Tensor], runs: list[dict[str, float]], file: Path) -> None:
    writer = gguf.GGUFWriter(file, "granite")
    writer.add_type("adapter")
    writer.add_string("adapter.type", "lora")
    writer.add_float32("adapter.lora.alpha", SCALE * RANK)
    writer.add_string(_RUNS, json.dumps(runs))
    for name in [name.removesuffix(".a") for name in lora if name.endswith(".a")]:
        layer, stack = name.split(".")
        a, b = (lora[f"{name}.{it}"].detach().half() for it in "ab")
        for part, rows in zip(_PARTS[stack], b.split([*_PARTS[stack].values()]), strict=True):
            at = f"blk.{layer}.{part}.weight"
            writer.add_tensor(f"{at}.lora_a", a.numpy())
            writer.add_tensor(f"{at}.lora_b", rows.numpy()[_row_order(part, len(rows))])
    writer.write_header_to_file()
    writer.write_kv_data_to_file()
    writer.write_tensors_to_file()
    writer.close()


def read_into(lora: dict[str, Tensor], file: Path) -> list[dict[str, float]]:
    """Gives the runs that made the adapter."""
    reader = gguf.GGUFReader(file)
    stored = {tensor.name: np.array(tensor.data) for tensor in reader.tensors}
    for name, tensor in lora.items():
        layer, stack, factor = name.split(".")
        parts = {it: stored[f"blk.{layer}.{it}.weight.lora_{factor}"] for it in _PARTS[stack]}
        if factor == "a":
            whole = next(iter(parts.values()))
        else:
            whole = np.concatenate([b[_row_order(it, len(b)).argsort()] for it, b in parts.items()])
        tensor.data.copy_(torch.from_numpy(whole))
    return list(json.loads(reader.fields[_RUNS].contents()))
