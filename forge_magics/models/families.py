"""What is known about particular models, one row each."""

from __future__ import annotations

import re
from dataclasses import dataclass
from pathlib import Path

_TEMPLATES = Path(__file__).with_name("templates")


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

    def template(self, dialect: str) -> Path | None:
        return next((_TEMPLATES / name for name in self.templates if name.endswith(dialect)), None)


_FAMILIES = (
    Family("SmolLM2", "smollm2", ("smollm2.jinja", "smollm2.gotmpl"), template_ignores_tools=True),
    Family("SmolLM3", "smollm3", ("smollm3.gotmpl",), thinks=True),
    Family("Granite", r"granite.?4", ("granite.gotmpl",)),
)


def family_of(identity: str) -> Family:
    known = (row for row in _FAMILIES if re.search(row.pattern, identity, re.IGNORECASE))
    return next(known, Family())
