"""For a loop that the user writes around `send`."""

from __future__ import annotations

from dataclasses import replace
from typing import Any

from ..core import seam
from ..core.messages import Message, ToolCall, tool_message
from ..tools.results import tell


def result_message(call: ToolCall, value: Any) -> Message:
    told = tell(value).text
    if tape := seam.notebook_tape():
        tape.stand_in(replace(call, status="done", result=value, told=told, _raised=""))
    return tool_message(call, told)
