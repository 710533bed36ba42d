"""Our LoRA adapter, and the one model that it fits. Its card lies beside it."""

from __future__ import annotations

import mmap
from pathlib import Path

BASE_NAME = "granite-4.0-350m"
FILE = Path(__file__).with_name("adapters") / f"{BASE_NAME}-notebooks.gguf"
# Thirty-two weights from the base model's last value projection, as Q8_0, F16 and BF16 store them.
# A name can't tell it from its fine-tunes and its larger kin, which the adapter would garble.
_MARKS = (
    "a70fda9e550ebfc908391e302bd0b40b64b6eac89d983c0a332a27f72312cece81f9",
    "88a4e0a91829b81ec0a798a6a81bd8262823c0252825c8a590a8181d002a68a8"
    "28a1b0a6f0a938aa3027d01c28261025a824809c2824502008a6f8a598abc89a",
    "91bc3cbd233dd73bf8bcd3bc753bdb3c653cb83ca53cb9bc12bda33b403d0dbd"
    "25bcd6bc3ebd47bde63c9a3bc53ca23c953c90bb853c0a3cc1bcbfbc73bd59bb",
)
# The base model is far surer than it should be. Training divides its logits by this, which
# spares the adapter the work, and so must whoever reads its probabilities.
TEMPERATURE = 1.75
_LARGEST_BASE = 800_000_000


def fits(model: Path) -> bool:
    if not 0 < model.stat().st_size < _LARGEST_BASE:
        return False
    with model.open("rb") as file, mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) as weights:
        return any(weights.rfind(bytes.fromhex(mark)) >= 0 for mark in _MARKS)


def id_among(loaded: tuple[str, ...]) -> int | None:
    return loaded.index(FILE.name) if FILE.name in loaded else None
