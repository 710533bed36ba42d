"""Play a written conversation through the product, which checks each call and words each result."""

from __future__ import annotations

import ast
import builtins
import datetime
import io
import random
import re
import typing
from typing import Any, Literal

import pandas as pd

from forge_magics import ToolSpec
from forge_magics.core.events import Watch
from forge_magics.core.messages import Message, Picture, Step, ToolCall, tool_message
from forge_magics.core.settings import Settings
from forge_magics.modes.asking import Situation
from forge_magics.safety.marks import tool
from forge_magics.tables.database import Tables
from forge_magics.tools.runner import Runner
from forge_magics.tools.toolbox import Toolbox

from . import slips
from .invented import frames_of
from .notebooks import Conversation, Notebook

# The key that marks a reply which the model is taught to write.
TAUGHT = "taught"
_FIGURE = Picture("image/png", "")
_TYPES = {
    **vars(typing),
    "DataFrame": pd.DataFrame,
    "pd": pd,
    "date": datetime.date,
    "datetime": datetime.datetime,
}
_FAILING = ("X", "Y", "Q!")
_TEXT_OR_BRACKETED = re.compile(r"""'[^']*'|"[^"]*"|(?<=\()\w+(?![\w.(])""")


class Stage:
    """A notebook with made-up rows, and functions that give whatever the conversation says."""

    def __init__(self, book: Notebook, rng: random.Random, with_chart: bool = True) -> None:
        self._rng, self._next_result = rng, ""
        self.frames = frames_of(book.frames, rng)
        self.sources = frames_of(book.tables, rng)
        self.tables = Tables(self.sources) if self.sources else None
        self.tools = [self._function(line) for line in book.functions]
        if self.tables:
            self.tools += [self.tables.tool, *[self._chart()] * with_chart]
        self.begin()

    def begin(self) -> None:
        """Start a conversation afresh."""
        self.toolbox = Toolbox(self.tools, self.frames)
        self.messages: list[Message] = []
        if self.tables:
            self.tables.earlier = self.toolbox.handles

    def situation(self) -> Situation:
        tools, sketches = self.toolbox.offer().tools, self.toolbox.sketches
        return Situation(self.messages, Settings(), tools, sketches=sketches, tables=self.tables)

    def play(self, conversation: Conversation, slipping: float = 0) -> None:
        """Add to `messages`, with a failed try before that share of the calls.

        Raises `ValueError` for whatever doesn't go as it is written.
        """
        conversation.check_shape()
        lines, earlier = list(conversation.lines), self.toolbox.handles_given
        self._rows: list[list[str]] = []
        self._row_count = 0

        def take() -> tuple[str, str]:
            mark, text = lines.pop(0)
            text = re.sub(r"\bresult_(\d+)", lambda it: f"result_{int(it[1]) + earlier}", text)
            return mark, re.sub(r"\{(n|\d+|\d+\.\d+)\}", self._cell, text) if self.tables else text

        while lines:
            mark, text = take()
            if mark in ("S", "U", "A"):
                role = {"S": "system", "U": "user", "A": "assistant"}[mark]
                content = text.replace("\\n", "\n")
                self.messages.append({"role": role, "content": content, TAUGHT: mark == "A"})
                continue
            texts = [text]
            while lines[0][0] == "+":
                texts.append(take()[1])
            calls = [*map(self._query if mark[0] in "QY" else self._read, texts)]
            if mark in ("C", "Q") and len(calls) == 1 and self._rng.random() < slipping:
                self._slip_before(calls[0], lines)
            self.messages.append(Step(calls=calls).message | {TAUGHT: mark not in ("X", "Y")})
            for call in calls:
                is_written = call.name != "chart" and mark[0] not in "QY"
                if is_written and lines[0][0] != "R":
                    raise ValueError(f"{call} has no R: line")
                self.run(call, take()[1] if is_written else "")
                self._check(call, mark)
            if lines[0][0] == "R":
                raise ValueError("there is an R: line too many")

    def run(self, call: ToolCall, result: str) -> None:
        self._next_result, self._arguments = result, call.arguments
        Runner().run(call, self.toolbox, Watch())
        self.messages.append(tool_message(call, call.told))

    def _slip_before(self, right: ToolCall, ahead: list[tuple[str, str]]) -> None:
        question = [it["content"] for it in self.messages if it["role"] == "user"][-1]
        if right.name == "sql":
            query = right.arguments["query"]
            found = [(slips.of_query(query, question, self.sources, self._rng), "")]
        else:
            goes_on = [mark for mark, _ in ahead[:2]] == ["R", "C"]
            chain = (ahead[0][1], self._read(ahead[1][1])) if goes_on else None
            others = () if self.tables else self.toolbox.specs.values()
            found = slips.of_call(right, question, self.frames, others, chain, self._rng)
        if not found:
            return
        (slip, key), toolbox = self._rng.choice(found), self.toolbox.fork()
        self._next_result = f"raise KeyError({key!r})"
        Runner().run(slip, toolbox, Watch())
        if slip.error and (slip.name == right.name or slip.status == "failed"):
            self.messages += [
                Step(calls=[slip]).message | {TAUGHT: False},
                tool_message(slip, slip.told),
            ]

    def _check(self, call: ToolCall, mark: str) -> None:
        may_fail = mark in _FAILING or (
            call.status == "failed" and self._next_result.startswith("raise ")
        )
        if call.error and not may_fail:
            raise ValueError(f"{call}: {call.error}")
        if mark in _FAILING and not call.error:
            raise ValueError(f"{call} does not fail")
        if mark == "Q!" and "No row has" not in str(call.error):
            raise ValueError(f"{call}: {call.error}")
        if mark == "Q" and call.table:
            self._rows, self._row_count = call.table.rows, len(call.result)
            if not self._rows or not any(self._rows[0]):
                raise ValueError(f"{call} finds nothing in the made-up rows")

    def _cell(self, slot: re.Match[str]) -> str:
        row, _, column = slot[1].rpartition(".")
        try:
            return str(self._row_count) if column == "n" else self._rows[int(row or 0)][int(column)]
        except IndexError:
            raise ValueError(f"the last query has no cell {slot[0]}") from None

    def _query(self, text: str) -> ToolCall:
        """A bracket would share a token with the column after it, and then it is badly copied."""
        columns = {column for table in self.sources.values() for column in table}
        query = _TEXT_OR_BRACKETED.sub(lambda it: f'"{it[0]}"' if it[0] in columns else it[0], text)
        return ToolCall("sql", {"query": query})

    def _read(self, text: str) -> ToolCall:
        node = ast.parse(text, mode="eval").body
        if not isinstance(node, ast.Call) or node.args:
            raise ValueError(f"{text} is not a call with keyword arguments")
        given = {str(it.arg): _as_json(ast.literal_eval(it.value)) for it in node.keywords}
        spec = self.toolbox.specs.get(name := ast.unparse(node.func))
        order = [*(spec.parameters["properties"] if spec else ()), *given]
        return ToolCall(name, {key: given[key] for key in order if key in given})

    def _function(self, line: str) -> Any:
        signature, _, said = line.partition("  # ")
        name, _, parameters = signature.partition("(")
        # Naming the frames makes it a function that reads them.
        source = f"def written({parameters}:\n return _result([{', '.join(self.frames)}])"
        namespace = {**_TYPES, **self.frames, "_result": lambda _: self._result()}
        exec(compile(source, name, "exec", dont_inherit=True), namespace)
        summary, *described = re.split(r"(?:^| )\| (?=\w+: )", said)
        function = namespace["written"]
        function.__name__ = name
        function.__doc__ = summary + "\n\nArgs:\n    " * bool(described) + "\n    ".join(described)
        return ToolSpec.from_function(tool(confirm=False)(function))

    def _chart(self) -> ToolSpec:
        """As the product's, without the time that drawing takes."""

        @tool(confirm=False)
        def chart(
            table: str,
            kind: Literal["bar", "line", "scatter", "histogram", "box"],
            x: str,
            y: str | None = None,
            color: str | None = None,
        ) -> Any:
            columns = {**self.sources, **self.toolbox.handles}[table].columns
            if missing := {x, y, color} - {None, *columns}:
                raise KeyError(f"{table} has no {missing.pop()}, only {', '.join(columns)}")
            return _FIGURE

        return ToolSpec.from_function(chart)

    def _result(self) -> Any:
        kind, _, rest = self._next_result.partition(" ")
        if kind == "figure":
            return _FIGURE
        if kind == "raise":
            name, _, arguments = rest.partition("(")
            error = getattr(builtins, name, None) or type(name.rpartition(".")[2], (Exception,), {})
            raise error(*ast.literal_eval(f"[{arguments[:-1]}]"))
        if kind == "csv":
            return pd.read_csv(
                io.StringIO(rest.replace(" / ", "\n")), dtype=str, keep_default_na=False
            )
        if kind == "series":
            names, brace, values = rest.partition("{")
            index, _, name = names.strip().partition(" ")
            return pd.Series(ast.literal_eval(brace + values), name=name).rename_axis(index)
        if kind == "rows":
            return self._picked(*rest.split())
        return ast.literal_eval(self._next_result)

    def _picked(self, name: str, count: str) -> pd.DataFrame:
        """Random rows that bear out any category value which the call names."""
        passed = [self.toolbox.handles.get(str(value)) for value in self._arguments.values()]
        whole = {**self.frames, **self.toolbox.handles}[name]
        rows = next((it for it in passed if it is not None and len(it)), whole)
        words = {
            *map(str, self._arguments.values()),
            *re.findall(r"""["']([^"']+)["']""", " ".join(map(str, self._arguments.values()))),
        }
        for column in rows.select_dtypes(exclude="number"):
            matching = rows[rows[column].isin(words)]
            rows = matching if len(matching) else rows
        picked = rows.sample(int(count), replace=True, random_state=self._rng.randrange(2**31))
        keeps_index = self._rng.random() < 0.5
        return picked if keeps_index else picked.reset_index(drop=True)


def _as_json(value: Any) -> Any:
    if isinstance(value, dict):
        return {str(key): _as_json(inner) for key, inner in value.items()}
    return [*map(_as_json, value)] if isinstance(value, list | tuple) else value
