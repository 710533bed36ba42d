"""The written notebooks of data/, as lines. data/README.md has the format."""

from __future__ import annotations

import re
from dataclasses import dataclass
from pathlib import Path

DATA = Path(__file__).with_name("data")
_SHAPE = re.compile(r"S?(U([CX]\+*R+|[QY!]|P)*A)+")


@dataclass(frozen=True)
class Conversation:
    # The file and the line, for messages.
    place: str
    # Each line's mark, such as U or C, and its text.
    lines: tuple[tuple[str, str], ...]

    def check_shape(self) -> None:
        marks = ("P" if text.startswith("chart(") else mark[-1] for mark, text in self.lines)
        if not _SHAPE.fullmatch("".join(marks)):
            raise ValueError("a turn is U, then calls with their results or queries, then A")


@dataclass(frozen=True)
class Notebook:
    place: str
    title: str
    functions: tuple[str, ...]
    # The column lists, by name.
    frames: dict[str, str]
    tables: dict[str, str]
    conversations: tuple[Conversation, ...]

    def __str__(self) -> str:
        lines = [f"=== {self.title}", *self.functions]
        for kind, lists in (("frame", self.frames), ("table", self.tables)):
            lines += [f"{kind} {name}: {columns}" for name, columns in lists.items()]
        for conversation in self.conversations:
            lines += ["---", *map(": ".join, conversation.lines)]
        return "\n".join(lines) + "\n"


def files() -> list[Path]:
    return sorted(DATA.glob("*/*.txt"))


def read(file: Path) -> list[Notebook]:
    books: list[list[list[tuple[str, str]]]] = []
    for number, line in enumerate(file.read_text("utf-8").splitlines(), 1):
        placed = (f"{file.name}:{number}", line.strip())
        if line.startswith("==="):
            books.append([[placed]])
        elif line.strip() == "---":
            books[-1].append([])
        elif line.strip():
            books[-1][-1].append(placed)
    return [_notebook(head, blocks) for head, *blocks in books]


def _notebook(head: list[tuple[str, str]], blocks: list[list[tuple[str, str]]]) -> Notebook:
    functions, data = [], {"frame": {}, "table": {}}
    for _, line in head[1:]:
        if found := re.fullmatch(r"(frame|table) (\w+): (.*)", line):
            data[found[1]][found[2]] = found[3]
        else:
            functions.append(line)
    conversations = tuple(
        Conversation(block[0][0], tuple(line.partition(": ")[::2] for _, line in block))
        for block in blocks
        if block
    )
    place, title = head[0]
    return Notebook(place, title[4:], tuple(functions), data["frame"], data["table"], conversations)
