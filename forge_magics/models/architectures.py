"""The networks that the converter knows, one row each."""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import Any

from ..errors import InputError

Config = dict[str, Any]

# The pattern by which Granite and SmolLM3 cut text into words, as their tokenizers spell it.
_WORDS = (
    r"(?i:'s|'t|'re|'ve|'m|'ll|'d)|[^\r\n\p{L}\p{N}]?\p{L}+|\p{N}{1,3}"
    r"| ?[^\s\p{L}\p{N}]+[\r\n]*|\s*[\r\n]+|\s+(?!\S)|\s+"
)
_NOT_CONVERTED = ("rope_scaling", "attention_bias", "mlp_bias", "use_sliding_window")


@dataclass(frozen=True)
class Architecture:
    # llama.cpp's names for the network, and for its way of cutting text into words.
    name: str
    pre_tokenizer: str
    # What tokenizer.json must list for that to be true: a step's pattern, or else its type.
    splitters: tuple[str, ...]
    # Entries of config.json that llama.cpp takes for granted.
    assumes: Config = field(default_factory=dict)
    feed_forward: str = "intermediate_size"
    # GGUF keys, each with the entry of config.json that holds its value.
    scales: dict[str, str] = field(default_factory=dict)
    switches: tuple[str, ...] = ()
    # Tensors under another name. With two names, the rows are two tensors stacked.
    parts: dict[str, tuple[str, ...]] = field(default_factory=dict)


_BY_MODEL_TYPE = {
    "llama": Architecture("llama", "smollm", ("Digits", "ByteLevel")),
    "smollm3": Architecture(
        "smollm3", "smaug-bpe", (_WORDS, "ByteLevel"), assumes={"no_rope_layer_interval": 4}
    ),
    "granitemoehybrid": Architecture(
        "granite",
        "dbrx",
        (_WORDS, "ByteLevel"),
        assumes={
            "num_local_experts": 0,
            "position_embedding_type": "rope",
            "layer_types": "attention",
        },
        feed_forward="shared_intermediate_size",
        scales={
            "attention.scale": "attention_multiplier",
            "embedding_scale": "embedding_multiplier",
            "residual_scale": "residual_multiplier",
            "logit_scale": "logits_scaling",
        },
        # For Granite, llama.cpp reads this as "positions are rotary".
        switches=("rope.scaling.finetuned",),
        parts={
            "shared_mlp.input_linear": ("mlp.gate_proj", "mlp.up_proj"),
            "shared_mlp.output_linear": ("mlp.down_proj",),
        },
    ),
}


def architecture_of(config: Config, tokenizer: Config, label: str) -> Architecture:
    """Refuses a model that the converter would get wrong."""
    row = _BY_MODEL_TYPE.get(str(config.get("model_type")))
    if row is None:
        reason = f"its architecture is {config.get('model_type')}"
    elif odd := _unexpected(config, row):
        reason = f"its config.json has another {odd}"
    elif not _splits_as(tokenizer, row):
        reason = "its tokenizer is of another kind"
    else:
        return row
    raise InputError(
        f"Only models built like SmolLM2, SmolLM3 or Granite 4.0 350M are converted, and {label} "
        f"is not: {reason}. Use a GGUF of it, or the transformers backend."
    )


def _unexpected(config: Config, row: Architecture) -> str | None:
    for key, wanted in row.assumes.items():
        found = config.get(key)
        if any(each != wanted for each in (found if isinstance(found, list) else [found])):
            return key
    if (config.get("rope_parameters") or {}).get("rope_type", "default") != "default":
        return "rope_type"
    return next((key for key in _NOT_CONVERTED if config.get(key)), None)


def _splits_as(tokenizer: Config, row: Architecture) -> bool:
    steps = (tokenizer.get("pre_tokenizer") or {}).get("pretokenizers", [])
    found = tuple(step.get("pattern", {}).get("Regex") or step.get("type") for step in steps)
    is_plain = not tokenizer.get("normalizer") and tokenizer.get("model", {}).get("type") == "BPE"
    return is_plain and found == row.splitters
