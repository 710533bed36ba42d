"""Deciding, while a reply arrives, what is safe to show."""

import re
from collections.abc import Collection
from itertools import groupby
from typing import Literal

from .formats import (
    ALL_TAGS,
    FORMAT_BY_OPENER,
    LONE_REASONING_CLOSERS,
    NON_CALL_TAGS,
    REASONING_BY_OPENER,
    any_of,
)
from .openings import FENCE, INLINE_CODE, LOOKAHEAD, SENTENCE_GOES_ON, Place, Prefixes, openings_for

Piece = tuple[Literal["text", "reasoning"], str]

_UNFINISHED_CODE = re.compile(r"``?[^`\n]{0,200}\Z|``[^`\n]{1,200}`\Z")
_MENTION_LOOKAHEAD = 24


class StreamSplitter:
    """For live display only: `parse_reply` on the whole text is the truth.

    It falls silent for good at the first thing that may be a call, and holds at most
    `LOOKAHEAD` undecided characters between chunks.
    """

    def __init__(self, tool_names: Collection[str]) -> None:
        tags = ALL_TAGS if tool_names else NON_CALL_TAGS
        self._openings = openings_for(tuple(tool_names))
        self._tag = re.compile(any_of(tags))
        self._unfinished_tags = Prefixes(tags).partial
        first_characters = {text[0] for text in (*tags, *self._openings.names, "`", "[", "{")}
        self._stops = re.compile(any_of(first_characters))
        self._place = Place()
        self._pending = ""
        self._reasoning_closer = ""
        self._open_fence = ""
        self._silent = False
        self._pieces: list[Piece] = []

    def feed(self, chunk: str) -> list[Piece]:
        """Return what can be shown now."""
        text, position = self._pending + chunk, 0
        while not self._silent and position < len(text):
            stop = self._stops.search(text, position)
            start = stop.start() if stop else len(text)
            position += self._show(text[position:start])
            if not stop or not (used := self._step(text[start : start + LOOKAHEAD])):
                break
            position += used
        self._pending = "" if self._silent else text[position:]
        pieces, self._pieces = self._pieces, []
        return [
            (kind, "".join(part for _, part in run))
            for kind, run in groupby(pieces, key=lambda piece: piece[0])
        ]

    def _step(self, ahead: str) -> int:
        """Handle what `ahead` begins with. Return the characters used, or 0 to wait."""
        if ahead in self._unfinished_tags:
            return 0
        match = self._tag.match(ahead)
        tag = match.group() if match else ""
        if self._reasoning_closer:
            return self._in_reasoning(ahead, tag)
        if tag in FORMAT_BY_OPENER:
            return self._fall_silent()
        if self._open_fence:
            return self._in_fence(ahead)
        return self._at_tag(tag) if tag else self._in_prose(ahead)

    def _in_reasoning(self, ahead: str, tag: str) -> int:
        if tag == self._reasoning_closer:
            self._reasoning_closer = ""
            return len(tag)
        if tag in FORMAT_BY_OPENER and not SENTENCE_GOES_ON.match(ahead, len(tag)):
            # A closing tag from here on could be inside the call's arguments.
            return 0 if len(ahead) < len(tag) + _MENTION_LOOKAHEAD else self._fall_silent()
        return self._show(ahead[0])

    def _in_fence(self, ahead: str) -> int:
        fence = self._open_fence
        if ahead.startswith(fence):
            self._open_fence = ""
            return self._show(fence)
        return 0 if fence.startswith(ahead) else self._show(ahead[0])

    def _at_tag(self, tag: str) -> int:
        if tag in REASONING_BY_OPENER:
            if not self._place.line_start:
                return self._fall_silent()
            self._reasoning_closer = REASONING_BY_OPENER[tag].closer
        elif tag in LONE_REASONING_CLOSERS:
            self._place = Place()
        return len(tag)

    def _in_prose(self, ahead: str) -> int:
        verdict = self._openings.may_be_call(ahead, 0, self._place)
        if verdict is not False:
            return self._fall_silent() if verdict else 0
        if fence := FENCE.match(ahead):
            if fence.end(1) == len(ahead):
                return 0
            self._open_fence = fence[1]
            return self._show(fence[1])
        if inline := INLINE_CODE.match(ahead):
            return self._show(inline.group())
        return 0 if _UNFINISHED_CODE.match(ahead) else self._show(ahead[0])

    def _show(self, text: str) -> int:
        if self._reasoning_closer:
            piece: Piece = ("reasoning", text)
        else:
            piece = ("text", text.lstrip() if self._place.reply_start else text)
            self._place.advance(text)
        if piece[1]:
            self._pieces.append(piece)
        return len(text)

    def _fall_silent(self) -> int:
        self._silent = True
        return 0
