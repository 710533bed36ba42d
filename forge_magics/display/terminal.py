"""What a turn looks like while it runs in terminal IPython."""

from __future__ import annotations

import sys

from ..core.events import Aside, CallChanged, Delta, Event, ProgressLines, Reading, Stepped
from ..core.notes import Note
from . import blocks, transcript


class Terminal:
    """Prints as it goes, so nothing is printed again at the end."""

    def __init__(self) -> None:
        self._out = sys.stdout
        self._progress = ProgressLines()
        self._kind = ""
        self._streamed: list[str] = []

    def __call__(self, event: Event) -> None:
        match event:
            case Delta(kind, text) if text:
                self._stream(kind, text)
            case Reading():
                self._streamed.clear()
                self._line("")
            case (Note() as note) | Aside(note):
                self._line(blocks.note(note).text)
            case Stepped(step):
                self._finish(step.text)
            case CallChanged(call) if call.status != "running":
                self._line(transcript.call_card(call).text)
            case _:
                self._progress(event)

    def _stream(self, kind: str, text: str) -> None:
        if kind != self._kind:
            self._line("")
            self._kind = kind
            self._write("Reasoning: " if kind == "reasoning" else "")
        if kind == "text":
            self._streamed.append(text)
        self._write(text)

    def _finish(self, text: str) -> None:
        streamed = "".join(self._streamed).strip()
        self._streamed.clear()
        if streamed and text.startswith(streamed):
            self._write(text[len(streamed) :])
            text = ""
        self._line(text)

    def _line(self, text: str) -> None:
        self._write(("\n" if self._kind else "") + (f"{text}\n" if text else ""))
        self._kind = ""

    def _write(self, text: str) -> None:
        self._out.write(blocks.printable(text))
        self._out.flush()
