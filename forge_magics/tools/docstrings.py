"""What a docstring says of a function and of its parameters."""

from __future__ import annotations

import contextlib
import re
from dataclasses import dataclass

import docstring_parser
from docstring_parser import google

_KEYWORDS = ("Keyword Args", "Keyword Arguments", "Kwargs", "Other Parameters")
_REMARKS = ("Note", "Notes", "Warning", "Warnings", "Return")
_GOOGLE = google.GoogleParser(
    [
        *google.DEFAULT_SECTIONS,
        *(google.Section(title, "param", google.SectionType.MULTIPLE) for title in _KEYWORDS),
        *(google.Section(title, title.lower(), google.SectionType.SINGULAR) for title in _REMARKS),
    ]
)
_TOLD = ("returns", "return", "yields", *(title.lower() for title in _REMARKS))
_MORE_SECTIONS = re.compile(rf"^({'|'.join([*_KEYWORDS, *_REMARKS])}):[ \t]*(?=\S|$)", re.M)


@dataclass(frozen=True)
class Described:
    summary: str
    parameters: dict[str, docstring_parser.DocstringParam]


def summary_and_parameters(text: str) -> Described:
    """As the first rules of recordings have it."""
    return _described(_parsed(text), [])


def in_full(text: str, names: list[str], open_ended: bool) -> Described:
    """Also what it returns, its notes, and the keywords that only the docstring names."""
    doc = _parsed(text)
    if _MORE_SECTIONS.search(text) and (
        not doc.meta or doc.style is docstring_parser.DocstringStyle.GOOGLE
    ):
        # The parser wants a section's text on a line of its own.
        spread = _MORE_SECTIONS.sub(r"\1:\n    ", text).replace(":\n    \n", ":\n")
        with contextlib.suppress(IndexError, docstring_parser.ParseError):
            doc = _GOOGLE.parse(f"\n{spread}")
    remarks = [
        f"{part.args[0].capitalize()}: {part.description}"
        for part in doc.meta
        if part.description and part.args and part.args[0] in _TOLD
    ]
    keywords = [p for p in doc.params if p.arg_name not in names and "*" not in p.arg_name]
    remarks += [f"Keyword {p.arg_name}: {p.description}" for p in keywords if open_ended]
    return _described(doc, remarks)


def _parsed(text: str) -> docstring_parser.Docstring:
    try:
        return docstring_parser.parse(text)
    except (IndexError, docstring_parser.ParseError):
        doc = docstring_parser.Docstring()
        doc.short_description = text
        return doc


def _described(doc: docstring_parser.Docstring, remarks: list[str]) -> Described:
    parts = [doc.short_description or "", doc.long_description or "", *remarks]
    parameters = {name.strip(): p for p in doc.params for name in p.arg_name.split(",")}
    return Described(" ".join(" ".join(parts).split()), parameters)
