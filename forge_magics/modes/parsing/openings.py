"""Where a call without markers may begin. Shared, so the stream hides what the parser reads."""

import functools
import re
from collections.abc import Collection

from .formats import (
    ARGUMENT_KEYS,
    CALL_FENCE_LANGUAGES,
    FORMAT_BY_OPENER,
    NAME_KEYS,
    NAMESPACES,
    WRAPPER_KEYS,
    any_of,
)

LOOKAHEAD = 256
FENCE = re.compile(r"(`{3,8})(\w*)\s*")
INLINE_CODE = re.compile(r"(``?)(?!`)[^`\n]{1,200}\1")
SENTENCE_GOES_ON = re.compile(r"[,.]|[`\"'](?!\w)| [A-Za-z]{1,20}[ ,.]")

_SPACES_AND_QUOTES = str.maketrans("", "", " \t\r\n\"'")
_NAMELESS_JSON_OPENINGS = (
    "{type:function",
    "{type:tool",
    "{id:call",
    "{tool_call_id:",
    *(f"{{{key}:{bracket}" for key in WRAPPER_KEYS for bracket in "{["),
    *(f"{{{key}:{{" for key in ARGUMENT_KEYS),
)


class Place:
    """What the prose so far says about the next character."""

    def __init__(self) -> None:
        self.reply_start = True
        self.line_start = True

    def advance(self, prose: str) -> None:
        _, newline, last_line = prose.rpartition("\n")
        self.line_start = (self.line_start or bool(newline)) and not last_line.strip()
        self.reply_start = self.reply_start and not prose.strip()


class Prefixes:
    def __init__(self, literals: Collection[str]) -> None:
        self._whole = tuple(literals)
        self.partial = {text[:size] for text in literals for size in range(len(text))}

    def begin(self, text: str) -> bool | None:
        """Whether text begins with one of the literals; None if more text would decide."""
        return text.startswith(self._whole) or (None if text in self.partial else False)


_MARKERS = Prefixes(FORMAT_BY_OPENER)


class Openings:
    def __init__(self, tool_names: Collection[str]) -> None:
        self.names = [space + name for name in tool_names for space in ("", *NAMESPACES)]
        named = [f"{{{key}:{name}" for key in NAME_KEYS for name in self.names]
        self._json = Prefixes([*named, *_NAMELESS_JSON_OPENINGS])
        self._python = Prefixes([f"{name}(" for name in self.names])
        self._attempt = re.compile(
            rf"[{{,](?:{any_of(NAME_KEYS)}):"
            rf"(?:(?:{any_of(self.names)})(?![\w.-])|[\w.-]+,arguments:)"
        )

    def may_be_call(self, text: str, start: int, place: Place) -> bool | None:
        """Whether a call may begin at `start`; None if more text would decide."""
        ahead = text[start : start + LOOKAHEAD]
        verdict = self._judge(ahead, place) if self.names else False
        return False if verdict is None and len(ahead) == LOOKAHEAD else verdict

    def names_a_tool(self, text: str, start: int) -> bool:
        """Whether JSON that could not be read was clearly meant as a call."""
        ahead = text[start : start + LOOKAHEAD]
        return bool(self._attempt.search(ahead.translate(_SPACES_AND_QUOTES)))

    def _judge(self, ahead: str, place: Place) -> bool | None:
        python_allowed = place.line_start
        if fence := FENCE.match(ahead):
            ahead = ahead[fence.end() :]
            if not ahead:
                return None
            if fence[2].lower() not in CALL_FENCE_LANGUAGES:
                return False
            # After prose, fenced Python and fenced markers are examples.
            python_allowed = place.reply_start
            if place.reply_start and (marked := _MARKERS.begin(ahead)) is not False:
                return marked
        ahead = ahead.removeprefix("[").lstrip()
        if not ahead:
            return None
        if ahead.startswith("{"):
            if place.reply_start and not fence:
                return True
            return self._json.begin(ahead.translate(_SPACES_AND_QUOTES))
        return python_allowed and self._python.begin(ahead)


@functools.lru_cache(maxsize=8)
def openings_for(tool_names: tuple[str, ...]) -> Openings:
    return Openings(tool_names)
