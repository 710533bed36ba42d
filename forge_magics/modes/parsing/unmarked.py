"""Telling calls written without markers from answers that only contain JSON or code."""

import re

from .formats import ALL_TAGS, FORMAT_BY_OPENER, any_of
from .openings import FENCE, Openings, Place
from .reader import JSON_START, MARKER, PYTHON_START, SEPARATORS, CallReader
from .shapes import Call, is_unmarked_call
from .values import CUT_OFF, TOO_DEEP, Unreadable

_LINE_END = re.compile(r"[ \t\r;]*\n")
_NOTHING_MORE = re.compile(rf"[\s;`]*(?:\Z|{any_of(ALL_TAGS)})")


def read_unmarked(reader: CallReader, openings: Openings, place: Place) -> list[Call]:
    """Read a run of calls, bare or fenced. With none, the text passed over is prose.

    Raises Unreadable only for a clear attempt at a call.
    """
    fence = reader.take(FENCE)
    start = reader.position
    is_python = bool(reader.peek(PYTHON_START))
    is_marked = bool(reader.peek(MARKER))
    calls: list[Call] = []
    try:
        while found := _next_calls(reader, openings, place, fenced=bool(fence), first=not calls):
            calls += found
            end = reader.position
            reader.take(SEPARATORS)
    except Unreadable as error:
        if is_python:
            is_whole_reply = place.reply_start and bool(reader.peek(_NOTHING_MORE))
            is_call_list = place.reply_start and reader.text[start] == "["
            clear = is_whole_reply or is_call_list or str(error) in (CUT_OFF, TOO_DEEP)
        else:
            clear = is_marked or bool(calls) or openings.names_a_tool(reader.text, start)
        if clear:
            raise
        return []
    if not calls:
        return []
    if fence:
        return calls if reader.take_token(fence[1]) or reader.at_tag_or_end() else []
    if reader.at_tag_or_end():
        return calls
    reader.position = end
    ends_line = bool(reader.peek(_LINE_END))
    stands_alone = (
        (place.reply_start and ends_line) if is_python else (place.reply_start or ends_line)
    )
    return calls if stands_alone else []


def _next_calls(
    reader: CallReader, openings: Openings, place: Place, *, fenced: bool, first: bool
) -> list[Call]:
    while fenced and (marker := reader.take(MARKER)):
        if calls := reader.marked(FORMAT_BY_OPENER[marker.group()]):
            reader.take_token("</tool_call>")
            return calls
    if not first and not openings.may_be_call(reader.text, reader.position, Place()):
        return []
    start = reader.position
    if reader.peek(PYTHON_START):
        return reader.python_calls()
    if not reader.peek(JSON_START):
        return []
    value = reader.json_value()
    end = reader.position
    reader.take(SEPARATORS)
    whole_reply = place.reply_start and not fenced and reader.at_tag_or_end()
    reader.position = end
    if is_unmarked_call(value, reader.tools, whole_reply=whole_reply):
        reader.end_of_call()
        return reader.json_calls(value)
    if not first:
        reader.position = start
    return []
