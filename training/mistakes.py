"""Let the adapter play training notebooks, and keep the conversations in which it goes wrong.

`python -m training.mistakes OUT --minutes 10`. A reply of its own that fails goes in before the
right one, to teach the way on from that error. A wrong call that runs has no written result.
"""

from __future__ import annotations

import argparse
import contextlib
import random
import re
import time
from dataclasses import replace
from pathlib import Path

from forge_magics.backends.client import Client
from forge_magics.backends.manager import Server
from forge_magics.backends.plan import Plan
from forge_magics.core.events import Watch
from forge_magics.core.messages import ToolCall
from forge_magics.errors import ModelError
from forge_magics.tools.runner import Runner

from . import notebooks
from .notebooks import Conversation, Notebook
from .playing import Stage

_REPLIES = ("C", "X", "Q", "Q!", "Y", "A")
_CONVERSATIONS_A_NOTEBOOK = 8


def mended(conversation: Conversation, stage: Stage, client: Client) -> Conversation | None:
    """The conversation for another lesson, or None if the model makes every call as written."""
    stage.begin()
    stage.play(conversation)
    lines, ask = conversation.lines, stage.situation()
    places = [at for at, (mark, _) in enumerate(lines) if mark in _REPLIES]
    replies = [at for at, message in enumerate(ask.messages) if message["role"] == "assistant"]
    for place, at in zip(places, replies, strict=True):
        if lines[place][0] not in ("C", "Q"):
            continue
        settings = ask.settings.but(max_tokens=128)
        step = client._step(replace(ask, messages=ask.messages[:at], settings=settings), Watch())
        wanted = [ToolCall(**call["function"]) for call in ask.messages[at]["tool_calls"]]
        if [*map(_gist, step.calls)] != [*map(_gist, wanted)]:
            failure = _failure(step.calls[0], stage) if len(step.calls) == 1 else ()
            return replace(conversation, lines=(*lines[:place], *failure, *lines[place:]))
    return None


def _gist(call: ToolCall) -> ToolCall:
    """A query is the same with or without quotes round a plain name."""
    if call.name != "sql":
        return ToolCall(call.name, call.arguments)
    return ToolCall("sql", {"query": re.sub(r'"(\w+)"', r"\1", call.arguments["query"])})


def _failure(call: ToolCall, stage: Stage) -> tuple[tuple[str, str], ...]:
    """The lines for a call that fails whatever its function would give."""
    if call.name == "sql":
        stage.run(call, "")
        return (("Y", " ".join(call.arguments["query"].split())),) if call.error else ()
    is_valid = call.name == "chart" or Runner().check(call, stage.toolbox, Watch()) is not None
    return () if is_valid else (("X", str(call)), ("R", "None"))


def lessons(book: Notebook, client: Client, rng: random.Random) -> Notebook:
    stage, kept = Stage(book, rng), []
    for conversation in rng.sample(book.conversations, len(book.conversations))[
        :_CONVERSATIONS_A_NOTEBOOK
    ]:
        with contextlib.suppress(ValueError, ModelError):
            kept += filter(None, [mended(conversation, stage, client)])
    return replace(book, conversations=tuple(kept))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("out", type=Path)
    parser.add_argument("files", nargs="*", type=Path, help="default: all of data/")
    parser.add_argument("--minutes", type=float, default=10)
    options, rng = parser.parse_args(), random.Random()
    books = [book for file in options.files or notebooks.files() for book in notebooks.read(file)]
    server, end = Server(Plan()), time.monotonic() + 60 * options.minutes
    try:
        with options.out.open("x", encoding="utf-8") as out:
            for book in rng.sample(books, len(books)):
                if time.monotonic() > end:
                    break
                if (found := lessons(book, server.client, rng)).conversations:
                    out.write(str(found))
    finally:
        server.stop()


if __name__ == "__main__":
    main()
