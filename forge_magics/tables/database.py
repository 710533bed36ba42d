"""The tables of one turn, in a DuckDB that can read them and do nothing else."""

from __future__ import annotations

import contextlib
import functools
import importlib.util
import os
import re
from collections.abc import Callable, Mapping
from concurrent import futures
from dataclasses import replace
from typing import Any, TypeVar

import duckdb

from ..core.libraries import is_a, is_frame
from ..core.mentions import Text
from ..core.notes import Note, NoteKind
from ..core.table_read import Caution
from ..errors import InputError
from ..safety.marks import tool
from ..tools.spec import ToolSpec
from ..tools.writing import UnwritableError, Writer, call_text
from .absent import absent_values
from .charts import can_draw, chart_tool
from .describing import Column, Outline, outline
from .engine import Engine
from .joins import links_between
from .reading.frames import frame_source
from .reading.loading import Loader
from .reading.source import Source, check_width, distinct_names
from .syntax import Query, QueryError, identifier, in_python, literal

T = TypeVar("T")
MAX_SECONDS = 60
MAX_RESULT_ROWS, MAX_RESULT_CELLS = 1_000_000, 20_000_000
_MAX_QUERY = 20_000
# Others read files or settings, or act.
_TABLE_FUNCTIONS = {"range", "generate_series", "unnest"}
_READS_SETTINGS = re.compile(r"current_setting|getenv|getvariable|get_block_size|pg_.*|write_log")
# What these build is outside DuckDB's count of memory, and can't be interrupted.
_BUILDERS = {"repeat", "lpad", "rpad", "list_resize", "array_resize", "range", "generate_series"}
_MAX_BUILT = 1_000_000
# A list of every overload sends a small model nowhere.
_ADVICE = re.compile(r" You might need to add explicit type casts\..*", re.DOTALL)


def _check_functions(query: Query) -> None:
    for name, constants in query.functions:
        if _READS_SETTINGS.fullmatch(name):
            raise QueryError(f"{name} can't be used: a query reads only the tables.")
        if name in _BUILDERS and max(constants, default=0) > _MAX_BUILT:
            raise QueryError(f"{name} may build a value of up to {_MAX_BUILT:,} parts.")


class Tables:
    def __init__(self, sources: Mapping[str, Any], is_for_a_model: bool = True) -> None:
        self._sources, self._is_for_a_model = sources, is_for_a_model
        self._engine = Engine()
        self._connection = self._engine.connection
        self.gives_polars = all(is_a(source, "polars", "DataFrame") for source in sources.values())
        # The conversation's results by their handles. A query may read those that are frames.
        self.earlier: Mapping[str, Any] = {}
        # DuckDB's own names for the last result's columns, which recordings go by.
        self.last_names: list[str] = []
        self._notes: list[Note] = []
        try:
            self._load(sources)
        except BaseException:
            self.close()
            raise

    def _load(self, sources: Mapping[str, Any]) -> None:
        run, self._loader = self._connection.execute, Loader(self._engine)
        for name, source in sources.items():
            self._loader.add(str(name), source)
        if not (tables := self._loader.tables):
            raise InputError(f"There is no table in {', '.join(sources)}.")
        try:
            zones = self._loader.make_views()
            files = [literal(file) for table in tables.values() for file in table.files]
            run(f"SET allowed_paths = [{', '.join(files)}]")
            run("SET enable_external_access = false; SET lock_configuration = true")
            self.outlines = self._bounded(lambda: self._outlined(tables, zones))
            self.links = self._bounded(lambda: links_between(self.outlines, self._connection))
        except (QueryError, duckdb.Error) as error:
            raise InputError(f"The data can't be read: {error}") from None

    def _outlined(self, tables: dict[str, Source], zones: dict[str, list[str]]) -> list[Outline]:
        check_width(sum(len(self._engine.types(f"FROM {identifier(name)}")) for name in tables))
        outlines = []
        for name, table in tables.items():
            if (key := (name, *zones[name])) not in table.remembered:
                table.remembered[key] = replace(
                    outline(name, self._connection, table.units),
                    decisions=(*table.decisions, *zones[name]),
                )
            outlines.append(table.remembered[key])
        return outlines

    def close(self) -> None:
        self._engine.close()

    @property
    def recorded_columns(self) -> dict[str, list[str]]:
        tables = self._loader.tables
        return {
            it.name: tables[it.name].first_columns or [column.name for column in it.columns]
            for it in self.outlines
        }

    @property
    def readings(self) -> tuple[Note, ...]:
        """What was read, and what was not. These stay equal until a source changes."""
        loader = self._loader
        return (
            *(NoteKind.READ(table=it.reading(loader.stamps[it.name])) for it in self.outlines),
            *(
                NoteKind.SKIPPED(name=name, reason=reason)
                for name, reason in loader.skipped.items()
            ),
        )

    @property
    def described(self) -> str:
        return "\n".join(map(str, [*self.outlines, *self.links]))

    @property
    def sketches(self) -> list[str]:
        return [*(table.sketch for table in self.outlines), *(link.joined for link in self.links)]

    @property
    def columns(self) -> list[Column]:
        return [column for table in self.outlines for column in table.columns]

    @functools.cached_property
    def tool(self) -> ToolSpec:
        # Recordings match on this name, signature and description.
        @tool(confirm=False)
        def sql(query: str) -> Any:
            """Run one DuckDB SELECT on the tables."""
            return self.run(query)

        spec = ToolSpec.from_function(sql)
        spec._is_kept = True
        spec._write = lambda writer, call, values, name: writer.code(
            name, self.query_text(writer, values["query"])
        )
        return spec

    def tools_beside(self, others: list[ToolSpec]) -> list[ToolSpec]:
        """A function of the user's that is named chart keeps that name."""
        is_free = can_draw() and all(spec.name != "chart" for spec in others)
        return [self.tool, *([chart_tool(self)] if is_free else [])]

    def query_text(self, writer: Writer, text: str) -> str:
        """Python that runs the query."""
        given = {name: self._source_text(writer, name) for name in self._sources}
        read = self._bounded(lambda: Query(text, self._connection).tables)
        given |= {it: writer.variable(it) for it in read if it in self.earlier}
        writer.imports.append("import forge_magics")
        tables = call_text("", [], given)[1:-1]
        return f"forge_magics.sql(\n    {in_python(text)},\n    {tables},\n)"

    def _source_text(self, writer: Writer, name: str) -> str:
        source = self._sources[name]
        with contextlib.suppress(UnwritableError):
            return (
                repr(str(source))
                if isinstance(source, str | os.PathLike)
                else writer.name_of(source, name)
            )
        return name

    def outline_of(self, name: str) -> Outline:
        for table in self.outlines:
            if name.casefold() in (table.name.casefold(), table.written.casefold()):
                return table
        return self._bounded(lambda: outline(self._readable(name), self._connection, {}))

    def first_row(self, text: str) -> tuple[Any, ...]:
        """For a query of our own."""
        return self._bounded(lambda: tuple(self._connection.sql(text).fetchall()[0]))

    def as_pandas(self, text: str) -> Any:
        """For a query of our own."""
        return self._bounded(lambda: self._connection.sql(text).df())

    def doubts(self) -> list[str]:
        """With no cell to show a reading in, what a user must not miss."""
        told = (it for table in self.outlines for it in table.decisions if isinstance(it, Caution))
        skipped = (note for note in self.readings if note.kind is NoteKind.SKIPPED)
        absent = (NoteKind.ABSENT(**note.facts) for note in self.take_notes())
        return [*told, *map(str, [*skipped, *absent])]

    def values_in(self, question: str) -> list[str]:
        """The values of the tables that a question spells out, for the check of the answer."""
        text = Text(question)
        found = [value for column in self.columns for value in column.values_in(question, text)]
        names = Text(" ".join([*self._loader.tables, *(it.name for it in self.columns)]))
        return [
            value
            for value in found
            if not names.spells_out(value)
            if not any(value != other and Text(other).spells_out(value) for other in found)
        ]

    def take_notes(self) -> list[Note]:
        """What the user is to be told of the queries since the last time."""
        notes, self._notes = self._notes, []
        return notes

    def run(self, text: str) -> Any:
        if len(text) > _MAX_QUERY:
            raise QueryError(f"A query may have {_MAX_QUERY:,} characters.")
        return self._bounded(lambda: self._result_of(text, self._checked(text)))

    def _checked(self, text: str) -> Query:
        """Raises `QueryError` for a query that won't run, or that asks only for an absent value."""
        try:
            query = Query(text, self._connection)
        except (ValueError, RecursionError) as error:
            raise QueryError(str(error)) from None
        ours = {table.name.casefold() for table in self.outlines}
        others = {name for name in query.tables if name.casefold() not in ours}
        for name in sorted(others | (set(query.table_functions) - _TABLE_FUNCTIONS)):
            self._readable(name)
        _check_functions(query)
        self._check_years(query)
        self._connection.sql(text)
        read = [
            table
            for table in self.outlines
            if table.name.casefold() in map(str.casefold, query.tables)
        ]
        for wanted in query.filters:
            is_needed = wanted.is_needed and self._is_for_a_model
            self._notes += absent_values(
                replace(wanted, is_needed=is_needed), read, self._connection
            )
        return query

    def _readable(self, name: str) -> str:
        """An earlier result is read as it would be if it were passed to `forge_magics.sql`."""
        if not is_frame(self.earlier.get(name)):
            frames = (handle for handle, value in self.earlier.items() if is_frame(value))
            names = ", ".join([*(table.written for table in self.outlines), *frames])
            raise QueryError(f"{name} can't be read. The tables are: {names}.")
        try:
            rows = frame_source(name, self.earlier[name], self._engine).select
        except InputError as error:
            raise QueryError(str(error)) from None
        self._connection.execute(f"CREATE OR REPLACE TEMP VIEW {identifier(name)} AS {rows}")
        return name

    def _check_years(self, query: Query) -> None:
        for name in sorted(query.compared_with_years):
            named = [column for column in self.columns if column.name.casefold() == name.casefold()]
            if named and all(column.is_date for column in named):
                raise QueryError(f"{name} is a date. Compare year({named[0].written}) instead.")

    def _result_of(self, text: str, query: Query) -> Any:
        rows = self._connection.sql(text)
        limit = min(MAX_RESULT_ROWS, MAX_RESULT_CELLS // len(rows.columns))
        rows = rows.limit(limit + 1)
        # As a table, the result counts against the limit on memory.
        self._connection.execute("DROP TABLE IF EXISTS _result")
        rows.create("_result")
        result = self._connection.table("_result")
        if len(result) > limit:
            raise QueryError(f"The result has over {limit:,} rows. Aggregate, or add a LIMIT.")
        self.last_names = result.columns
        # A recording must meet the rows in the same order again.
        result = result.order("ALL") if query.has_no_order else result
        return self._as_frame(result, distinct_names(query.headings(result.columns)))

    def _as_frame(self, result: Any, names: list[str]) -> Any:
        if not self.gives_polars and importlib.util.find_spec("pandas"):
            return result.df().set_axis(names, axis=1)
        if not importlib.util.find_spec("polars"):
            return [dict(zip(names, row, strict=True)) for row in result.fetchall()]
        import polars

        # polars can't take Arrow's intervals.
        spans = [
            name for name, kind in zip(names, result.types, strict=True) if kind.id == "interval"
        ]
        cells = (
            f"{'epoch_us' * (name in spans)}(#{at}) AS {identifier(name)}"
            for at, name in enumerate(names, 1)
        )
        frame = polars.DataFrame(result.project(", ".join(cells)))
        return frame.cast(dict.fromkeys(spans, polars.Duration("us")))

    def _bounded(self, work: Callable[[], T]) -> T:
        try:
            return self._engine.interruptibly(work, MAX_SECONDS)
        except futures.TimeoutError:
            raise QueryError(f"The query was stopped after {MAX_SECONDS} s.") from None
        except duckdb.Error as error:
            raise QueryError(_ADVICE.sub("", str(error).partition("\n\n")[0])) from None
