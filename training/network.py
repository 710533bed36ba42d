"""Granite 4.0 350M with LoRA, laid out to train on a CPU.

A notebook's opening is read once, and each of its conversations sees only that and itself. The
frozen weights multiply in 8 bits, which is twice as fast as 32 on a CPU with no bfloat16.
"""

from __future__ import annotations

import functools
import itertools
import json
from pathlib import Path
from typing import Any

import torch
import torch.nn.functional as F
from huggingface_hub import snapshot_download
from safetensors.torch import load_file
from torch import Tensor

from forge_magics.models.adapter import TEMPERATURE
from forge_magics.models.weights import DEFAULT

REVISION = "bd8a1497065c0d6ba1ef19af6b0d2b14bacf71c2"
RANK, SCALE, FIRST_LAYER = 16, 4.0, 6
# Weights that read the same input are stacked, and share their LoRA's A.
STACKS = {
    "qkv": ("self_attn.q_proj", "self_attn.k_proj", "self_attn.v_proj"),
    "attended": ("self_attn.o_proj",),
    "gate_up": ("shared_mlp.input_linear",),
    "down": ("shared_mlp.output_linear",),
}
HEAD = 64
_BLOCK = 32
_ATTENDED_AT_ONCE = 128
_HADAMARD = functools.reduce(torch.kron, [torch.tensor([[1.0, 1], [1, -1]])] * 5) / _BLOCK**0.5


def base_folder() -> Path:
    return Path(snapshot_download(DEFAULT, revision=REVISION))


def _mixed(rows: Tensor) -> Tensor:
    """A rotation that spreads each outlier over its neighbours, so that few bits are enough."""
    return (rows.reshape(-1, _BLOCK) @ _HADAMARD).view(rows.shape)


@torch.compile(dynamic=True)
def _seven_bits(rows: Tensor) -> tuple[Tensor, Tensor]:
    """With 8, AVX2's sums of products would overflow."""
    step = rows.abs().amax(1, keepdim=True).clamp_min(1e-20) / 63
    return (rows / step + 64.5).to(torch.uint8), step


class Product:
    """`x @ weight.T`, to about 2%."""

    def __init__(self, weight: Tensor) -> None:
        mixed = _mixed(weight)
        self._steps = mixed.abs().amax(1).clamp_min(1e-20) / 127
        whole = (mixed / self._steps[:, None]).round().to(torch.int8)
        self._packed = torch.ops.onednn.qlinear_prepack(whole, None)
        self._zeros = torch.zeros(len(weight), dtype=torch.long)

    def __call__(self, x: Tensor) -> Tensor:
        whole, step = _seven_bits(_mixed(x))
        weight = (self._packed, self._steps, self._zeros)
        plain = (None, 1.0, 0, torch.float32, "none", [], "")
        return torch.ops.onednn.qlinear_pointwise(whole, 1.0, 64, *weight, *plain).mul_(step)


class Adapted(torch.autograd.Function):
    """A frozen weight and its LoRA."""

    @staticmethod
    def forward(context: Any, x: Tensor, a: Tensor, b: Tensor, ways: tuple[Product, ...]) -> Tensor:
        narrow = x @ a.T * SCALE
        context.save_for_backward(x, a, b, narrow)
        context.back = ways[1]
        return ways[0](x.detach()).addmm_(narrow, b.T)

    @staticmethod
    def backward(context: Any, slope: Tensor) -> tuple[Tensor | None, ...]:
        x, a, b, narrow = context.saved_tensors
        inner = slope @ b * SCALE
        return context.back(slope).addmm_(inner, a), inner.T @ x, (narrow.T @ slope).T, None


@torch.compile(dynamic=True)
def _normed(x: Tensor, weight: Tensor) -> Tensor:
    return x * (x.square().mean(-1, keepdim=True) + 1e-5).rsqrt() * weight


@torch.compile(dynamic=True)
def _gated(both: Tensor) -> Tensor:
    gate, up = both.chunk(2, -1)
    return F.silu(gate) * up


@torch.compile(dynamic=True)
def _rotated(x: Tensor, cos: Tensor, sin: Tensor) -> Tensor:
    first, second = x.chunk(2, -1)
    return torch.cat([first * cos - second * sin, second * cos + first * sin], -1)


class Network:
    def __init__(self) -> None:
        folder = base_folder()
        self.config = json.loads((folder / "config.json").read_bytes())
        self.weights = {k: it.float() for k, it in load_file(folder / "model.safetensors").items()}
        self.lora: dict[str, Tensor] = {}
        self._ways: dict[str, tuple[Product, ...]] = {}
        for layer, stack in itertools.product(range(self.config["num_hidden_layers"]), STACKS):
            parts = [self.weights.pop(f"model.layers.{layer}.{it}.weight") for it in STACKS[stack]]
            weight, name = torch.cat(parts), f"{layer}.{stack}"
            self._ways[name] = (Product(weight),)
            if layer >= FIRST_LAYER:
                self._ways[name] += (Product(weight.T),)
                rows, columns = weight.shape
                self.lora[f"{name}.a"] = (
                    torch.randn(RANK, columns) / columns**0.5
                ).requires_grad_()
                self.lora[f"{name}.b"] = torch.zeros(rows, RANK, requires_grad=True)
        self._embeddings = self.weights["model.embed_tokens.weight"]
        self._rough_head = Product(self._embeddings)

    def _linear(self, x: Tensor, name: str) -> Tensor:
        if f"{name}.a" not in self.lora:
            return self._ways[name][0](x)
        return Adapted.apply(x, self.lora[f"{name}.a"], self.lora[f"{name}.b"], self._ways[name])

    def losses(self, parts: list[list[int]], targets: Tensor) -> tuple[Tensor, Tensor]:
        """For the tokens at `targets`, the loss and whether each was the likeliest.

        `parts` is the opening and then the conversations, and `targets` counts through them all.
        """
        ids = torch.tensor([token for part in parts for token in part])
        hidden, wanted = self._hidden(parts, ids, targets - 1), ids[targets]
        hidden = hidden / (self.config["logits_scaling"] * TEMPERATURE)
        # Of 100,000 tokens, those far from likely add nothing to the loss but time.
        likely = self._rough_head(hidden.detach()).topk(64).indices
        rivals, places = torch.cat([wanted, likely.flatten()]).unique(return_inverse=True)
        logits, right = hidden @ self._embeddings[rivals].T, places[: len(wanted)]
        return F.cross_entropy(logits, right, reduction="none"), logits.argmax(1) == right

    def _hidden(self, parts: list[list[int]], ids: Tensor, kept: Tensor) -> Tensor:
        config, shared = self.config, len(parts[0])
        places = torch.cat([torch.arange(len(it)) + shared * bool(n) for n, it in enumerate(parts)])
        angles = places[:, None, None] * config["rope_theta"] ** (-torch.arange(0, HEAD, 2) / HEAD)
        cos, sin, groups = angles.cos(), angles.sin(), _groups(parts)
        x = self._embeddings[ids] * config["embedding_multiplier"]
        heads, share = config["num_attention_heads"], config["residual_multiplier"]
        for layer in range(config["num_hidden_layers"]):
            norm = f"model.layers.{layer}.{{}}_layernorm.weight".format
            qkv = self._linear(_normed(x, self.weights[norm("input")]), f"{layer}.qkv")
            qk, v = qkv.view(len(x), -1, HEAD).tensor_split([-config["num_key_value_heads"]], 1)
            q, k = _rotated(qk, cos, sin).split(heads, 1)
            seen = _attended(q, k, v, groups, config["attention_multiplier"])
            if layer == config["num_hidden_layers"] - 1:
                x, seen = x[kept], seen[kept]
            x = x.add(self._linear(seen, f"{layer}.attended"), alpha=share)
            both = self._linear(
                _normed(x, self.weights[norm("post_attention")]), f"{layer}.gate_up"
            )
            x = x.add(self._linear(_gated(both), f"{layer}.down"), alpha=share)
        return _normed(x, self.weights["model.norm.weight"])


def _groups(parts: list[list[int]]) -> list[Tensor]:
    """Masks for runs of whole conversations. Each has a row a token, on the opening and the run."""
    runs: list[list[int]] = [[]]
    for number, part in enumerate(parts[1:]):
        if len(runs[-1]) + len(part) > _ATTENDED_AT_ONCE and runs[-1]:
            runs.append([])
        runs[-1] += [number] * len(part)
    own = [(it[:, None] == it).tril() for it in map(torch.tensor, runs)]
    return [F.pad(torch.where(it, 0.0, -torch.inf), (len(parts[0]), 0)) for it in own]


def _attended(q: Tensor, k: Tensor, v: Tensor, masks: list[Tensor], scale: float) -> Tensor:
    sizes = [masks[0].shape[1] - len(masks[0]), *map(len, masks)]
    queries, keys, values = (it.transpose(0, 1)[None].split(sizes, 2) for it in (q, k, v))
    attend = functools.partial(F.scaled_dot_product_attention, scale=scale, enable_gqa=True)
    seen = [attend(queries[0], keys[0], values[0], is_causal=True)]
    for at, mask in enumerate(masks, 1):
        both = (torch.cat([it[0], it[at]], 2) for it in (keys, values))
        seen.append(attend(queries[at], *both, mask))
    return torch.cat([it[0].transpose(0, 1) for it in seen]).flatten(1)
