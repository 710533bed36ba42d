"""What a turn looks like while it runs: widgets that are closed when it ends."""

from __future__ import annotations

import contextlib
import functools
import threading
import time
from collections import deque
from collections.abc import Iterator, Sequence
from typing import Any

import ipywidgets
from IPython.display import display

from ..core.events import Aside, CallChanged, Delta, Event, Progress, Reading, Stepped
from ..core.notes import Note
from . import blocks, transcript
from .blocks import Block

_TICK_SECONDS = 0.1
# A streaming answer moves on to a new widget at this length, so that an update stays small.
_PIECE_CHARACTERS = 1500
_WIDGET_TYPE = "application/vnd.jupyter.widget-view+json"


def close(widget: Any) -> None:
    """Close a widget with the layout and style widgets that it owns."""
    for part in (*getattr(widget, "children", ()), widget.layout, getattr(widget, "style", None)):
        if part is not None:
            close(part) if hasattr(part, "layout") else part.close()
    widget.close()


def show(widget: Any) -> Any:
    """Display the widget's own mime type alone, which nbval ignores."""
    view = {"version_major": 2, "version_minor": 0, "model_id": widget.model_id}
    return display({_WIDGET_TYPE: view}, raw=True, display_id=True)


class Pane:
    """One column of rows. Events queue up from any thread, and `draw` applies them."""

    def __init__(self, title: str = "") -> None:
        self.box = ipywidgets.VBox(layout={"flex": "1 1 19em", "min_width": "0"})
        self._title = title
        self._events: deque[Event | None] = deque()
        self._widgets: dict[object, Any] = {}
        self._start_over()

    def __call__(self, event: Event) -> None:
        self._events.append(event)

    def clear(self) -> None:
        self._events.append(None)

    def _start_over(self) -> None:
        self._rows: dict[object, str] = {}
        self._pieces: list[tuple[str, str]] = []
        self._status: Progress | None = None
        self._since: float | None = None
        if self._title:
            self._set("title", blocks.heading(self._title))

    def _set(self, key: object, block: Block) -> None:
        if block:
            self._rows[key] = blocks.page(block)

    def _apply(self, event: Event | None) -> None:
        match event:
            case None:
                self._start_over()
            case Progress():
                self._status, self._since = event, None
            case (Note() as note) | Aside(note):
                self._set(len(self._rows), blocks.note(note))
            case Reading():
                self._drop_pieces(keep="reasoning")
                self._status, self._since = Progress("Reading the prompt"), time.monotonic()
            case Delta(kind, text):
                self._status = Progress("Thinking" if kind == "reasoning" else "Writing")
                if text:
                    self._add_text(kind, text)
            case Stepped(step):
                self._status = None
                if step.calls:
                    self._drop_pieces()
                    said = [transcript.reasoning(step), transcript.words(step)]
                    self._set(len(self._rows), blocks.stack(said))
            case CallChanged(call):
                self._set(("call", call.id), transcript.call_card(call))

    def _add_text(self, kind: str, text: str) -> None:
        last_kind, last = self._pieces[-1] if self._pieces else ("", "")
        if last_kind == kind:
            self._pieces.pop()
            text = last + text
        while len(text) > _PIECE_CHARACTERS:
            at = (
                text.rfind("\n", 0, _PIECE_CHARACTERS) + 1
                or text.rfind(" ", 0, _PIECE_CHARACTERS) + 1
            )
            self._pieces.append((kind, text[: at or _PIECE_CHARACTERS]))
            text = text[at or _PIECE_CHARACTERS :]
        self._pieces.append((kind, text))

    def _drop_pieces(self, keep: str = "") -> None:
        self._pieces = [piece for piece in self._pieces if piece[0] == keep]

    def draw(self) -> None:
        for _ in range(len(self._events)):
            self._apply(self._events.popleft())
        rows = dict(self._rows)
        for number, (kind, text) in enumerate(self._pieces):
            rows["piece", number] = _piece(kind, text)
        if self._status:
            elapsed = f", {time.monotonic() - self._since:.0f} s" if self._since else ""
            meter = blocks.meter(
                self._status.label + elapsed, self._status.fraction, self._status.detail
            )
            rows["status"] = blocks.page(Block(blocks.styled("opacity:0.7", meter.html), ""))
        gone = [self._widgets.pop(key) for key in self._widgets.keys() - rows.keys()]
        for key, html in rows.items():
            if key in self._widgets:
                self._widgets[key].value = html
            else:
                self._widgets[key] = ipywidgets.HTML(html, layout={"margin": "0"})
        self.box.children = tuple(self._widgets[key] for key in rows)
        for widget in gone:
            close(widget)


@functools.lru_cache(maxsize=256)
def _piece(kind: str, text: str) -> str:
    style = "opacity:0.7;font-style:italic;" if kind == "reasoning" else ""
    return blocks.page(Block(blocks.styled(style + blocks.WRAP, text), text))


@contextlib.contextmanager
def showing(top: Pane, side_by_side: Sequence[Pane] = ()) -> Iterator[None]:
    """Show the panes, redraw them ten times a second, then remove and close them."""
    root = top.box
    if side_by_side:
        layout = {"flex_flow": "row wrap", "grid_gap": "0 1.5em"}
        top.box.layout.flex = "none"
        root = ipywidgets.VBox(
            [root, ipywidgets.HBox([p.box for p in side_by_side], layout=layout)]
        )
    done = threading.Event()

    def redraw() -> None:
        while not done.wait(_TICK_SECONDS):
            for pane in (top, *side_by_side):
                pane.draw()

    handle = show(root)
    painter = threading.Thread(target=redraw, name="forge-display", daemon=True)
    painter.start()
    try:
        yield
    finally:
        done.set()
        painter.join()
        # clear_output would also erase what the user printed or drew.
        handle.update({}, raw=True)
        close(root)
