"""Write docs/options.md from the magics' own help pages."""

from pathlib import Path

from forge_magics.magics.options import MAGICS, help_page

PAGE = Path(__file__).parent.parent / "docs/options.md"


def text() -> str:
    sections = [f"## `{name}`\n\n```text\n{help_page(name.lstrip('%'))}\n```\n" for name in MAGICS]
    return "\n".join(["# Options\n\nEach is also shown by its name and `?`.\n", *sections])


if __name__ == "__main__":
    PAGE.write_text(text())
