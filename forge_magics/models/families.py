"""What is known about particular models, one row each."""

from __future__ import annotations

import re
from dataclasses import dataclass
from pathlib import Path

_TEMPLATES = Path(__file__).with_name("templates")


@dataclass(frozen=True)
class CallFormat:
    """The text before, between and after the JSON objects of a reply's calls."""

    opener: str = "<tool_call>\n"
    between: str = "\n</tool_call>\n<tool_call>\n"
    closer: str = "\n</tool_call>"


@dataclass(frozen=True)
class Levers:
    """The parts of the guided loop."""

    # How likely the model must find a call: at first, when it is asked the question anew, and
    # straight after a result.
    first_call: float = 0.5
    next_call: float = 0.5
    own_call: float = 0.5
    values: bool = True
    grammar: bool = True
    sources: bool = True
    words: bool = True
    repair: bool = True
    go_on: bool = True
    # After the results. In the system prompt, the same words all but stop SmolLM3 from calling.
    reminder: bool = True
    second_answer: bool = True


@dataclass(frozen=True)
class Family:
    name: str = ""
    # Looked for in the model's name and chat template.
    pattern: str = ""
    # Our chat templates for it, in templates/. Ollama needs one of its own dialect.
    templates: tuple[str, ...] = ()
    template_ignores_tools: bool = False
    # It reasons at length unless it is told not to.
    thinks: bool = False
    calls: CallFormat = CallFormat()
    levers: Levers = Levers()

    def template(self, dialect: str) -> Path | None:
        return next((_TEMPLATES / name for name in self.templates if name.endswith(dialect)), None)


_FAMILIES = (
    Family(
        "SmolLM2",
        "smollm2",
        ("smollm2.jinja", "smollm2.gotmpl"),
        template_ignores_tools=True,
        calls=CallFormat("<tool_call>[", ", ", "]</tool_call>"),
        levers=Levers(first_call=0.025, next_call=0.025, own_call=0.2),
    ),
    Family("SmolLM3", "smollm3", ("smollm3.gotmpl",), thinks=True, levers=Levers(first_call=0.1)),
    Family(
        "Granite",
        r"granite.?4",
        ("granite.gotmpl",),
        levers=Levers(first_call=0.95, reminder=False),
    ),
)


def family_of(identity: str) -> Family:
    known = (row for row in _FAMILIES if re.search(row.pattern, identity, re.IGNORECASE))
    return next(known, Family())
