"""Notice that a call changed a frame in place."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

from ..core.messages import ToolCall
from .frames import is_a, is_frame
from .purity import only_reads
from .spec import ToolSpec
from .vocabulary import frames_read

# A larger frame is known by its shape, its columns and evenly spaced rows.
MAX_CELLS = 500_000


class FrameWatch:
    """Over the frames that a call is given, and those that its function names."""

    def __init__(self, spec: ToolSpec, call: ToolCall, values: Mapping[str, Any]) -> None:
        self._frames = {
            str(call.arguments.get(name, name)): value
            for name, value in values.items()
            if is_frame(value)
        }
        if (named := frames_read(spec.function)) and not only_reads(spec.function):
            self._frames |= named
        self._before = {name: _state(frame) for name, frame in self._frames.items()}

    def changed(self) -> list[str]:
        return [name for name, was in self._before.items() if _state(self._frames[name]) != was]


def _state(frame: Any) -> tuple[Any, ...]:
    stride = max(1, -(-frame.shape[0] * frame.shape[1] // MAX_CELLS))
    outline = (frame.shape, list(map(str, frame.columns)), list(map(str, frame.dtypes)))
    if is_a(frame, "polars", "DataFrame"):
        sample = frame.gather_every(stride)
        plain = sample.select(name for name, kind in sample.schema.items() if not kind.is_object())
        return *outline, plain.hash_rows().to_list() if plain.width else []
    from pandas.util import hash_pandas_object

    sample = frame.iloc[::stride]
    try:
        return *outline, hash_pandas_object(sample, categorize=False).to_numpy().tobytes()
    except (TypeError, ValueError):
        # Lists and dicts in cells have no hash.
        return *outline, hash_pandas_object(sample.astype(str)).to_numpy().tobytes()
