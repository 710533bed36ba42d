"""Make each kind of source into tables of a DuckDB connection."""

from __future__ import annotations

import contextlib
import json
import os
import re
import sqlite3
import tempfile
from pathlib import Path
from typing import Any

import duckdb

from ..errors import InputError
from ..tools.frames import is_a
from . import csv_files
from .syntax import identifier, literal

MAX_COPIED_ROWS = 1_000_000
_CSV, _PARQUET = (".csv", ".tsv", ".txt"), (".parquet", ".pq")
_ISO_DAY = r"\d{4}-\d\d-\d\d"
_ISO_TIME = rf"{_ISO_DAY}[T ]\d\d:[\d:.]+"
_ISO_DATE = re.compile(f"{_ISO_DAY}|(?P<time>{_ISO_TIME})")
_SQLITE_HEADER = b"SQLite format 3"
_KINDS = "a pandas, polars or Arrow table; CSV or Parquet files; or a SQLite or DuckDB database"


class Loader:
    def __init__(self, connection: Any) -> None:
        self._connection = connection
        self.names: list[str] = []
        # The files that queries will read.
        self.files: list[str] = []

    def add(self, name: str, source: Any) -> None:
        try:
            self._add(name, source)
        except (duckdb.Error, sqlite3.Error, OSError) as error:
            cause = " ".join(str(error).splitlines()[:3])
            raise InputError(f"{name} can't be read as a table: {cause}") from None

    def _add(self, name: str, source: Any) -> None:
        if isinstance(source, str | os.PathLike):
            self._path(name, Path(source).expanduser().absolute())
        elif isinstance(source, sqlite3.Connection):
            self._sqlite(source)
        elif isinstance(source, duckdb.DuckDBPyConnection):
            # That connection can't be locked, so its tables are copied.
            for (table,) in source.sql("SHOW TABLES").fetchall():
                self._copy(table, source.sql(f"FROM {identifier(table)}"))
        elif isinstance(source, duckdb.DuckDBPyRelation):
            self._copy(name, source)
        elif is_a(source, "pandas", "DataFrame", "Series"):
            self._frame(name, _with_index(source))
        elif is_a(source, "pyarrow", "Table"):
            self._frame(name, source)
        elif is_a(source, "polars", "DataFrame"):
            self._frame(name, _Stream(source))
        else:
            raise InputError(f"{name} is a {type(source).__name__}. Data can be {_KINDS}.")

    def _claim(self, name: str) -> str:
        if name.casefold() in map(str.casefold, self.names):
            raise InputError(f"Two tables are named {name}. Rename one.")
        self.names.append(name)
        return name

    def _create(self, kind: str, name: str, select: str) -> None:
        self._connection.execute(f"CREATE {kind} {identifier(self._claim(name))} AS {select}")

    def _frame(self, name: str, frame: Any) -> None:
        """Dates that are held as ISO text become dates, as they do from a file."""
        self._connection.register(hidden := f"_frame_{len(self.names)}", frame)
        rows = self._connection.sql(f"FROM {hidden}")
        texts = [
            n for n, kind in zip(rows.columns, rows.types, strict=True) if kind.id == "varchar"
        ]
        top = rows.project(", ".join(map(identifier, texts))).limit(1).fetchall() if texts else []
        first = dict(zip(texts, top[0] if top else (), strict=False))
        selected = []
        for column in rows.columns:
            cell = written = identifier(column)
            if isinstance(text := first.get(column), str) and (date := _ISO_DATE.fullmatch(text)):
                kind = "TIMESTAMP" if date["time"] else "DATE"
                look = literal(_ISO_TIME if date["time"] else _ISO_DAY)
                is_odd = f"TRY_CAST({cell} AS {kind}) IS NULL OR {cell}::VARCHAR !~ {look}"
                if not rows.filter(f"{cell} IS NOT NULL AND ({is_odd})").limit(1).fetchall():
                    written = f"CAST({cell} AS {kind}) AS {cell}"
            selected.append(written)
        self._create("TEMP VIEW", name, f"SELECT {', '.join(selected)} FROM {hidden}")

    def _copy(self, name: str, relation: Any) -> None:
        _check_size(name, relation.count("*").fetchall()[0][0])
        self._connection.register("_copied", _Stream(relation))
        self._create("TABLE", name, "FROM _copied")
        self._connection.unregister("_copied")

    def _path(self, name: str, path: Path) -> None:
        if path.is_dir():
            return self._folder(name, path)
        if not path.exists():
            raise InputError(f"There is no variable, file or folder {path.name}.")
        if path.suffix.lower() in (*_CSV, *_PARQUET):
            return self._create("VIEW", name, self._select_from(path))
        with path.open("rb") as stream:
            header = stream.read(16)
        if header.startswith(_SQLITE_HEADER):
            with contextlib.closing(
                sqlite3.connect(f"{path.as_uri()}?mode=ro", uri=True)
            ) as source:
                self._sqlite(source)
        elif header[8:12] == b"DUCK":
            self._attach(path)
        else:
            raise InputError(f"{path.name} is of no known kind. Data can be {_KINDS}.")

    def _select_from(self, file: Path) -> str:
        self.files.append(str(file))
        if file.suffix.lower() in _CSV:
            return csv_files.select_from(file, self._connection)
        return f"FROM read_parquet({literal(str(file))})"

    def _folder(self, name: str, folder: Path) -> None:
        """Files with the same columns are parts of one table."""
        files = [
            file
            for file in sorted(folder.rglob("*"))
            if file.suffix.lower() in (*_CSV[:2], *_PARQUET) and file.is_file()
            if not any(part.startswith(".") for part in file.relative_to(folder).parts)
        ]
        if not files:
            raise InputError(f"{folder.name} holds no CSV or Parquet file.")
        selects = [self._select_from(file) for file in files]
        if len({frozenset(self._connection.sql(select).columns) for select in selects}) > 1:
            for file, select in zip(files, selects, strict=True):
                self._create("VIEW", file.stem, select)
        elif all(file.suffix.lower() in _PARQUET for file in files):
            listed = ", ".join(literal(str(file)) for file in files)
            self._create("VIEW", name, f"FROM read_parquet([{listed}], union_by_name=true)")
        else:
            self._create("VIEW", name, " UNION ALL BY NAME ".join(f"({s})" for s in selects))

    def _attach(self, file: Path) -> None:
        alias = f"_database_{len(self.names)}"
        self._connection.execute(f"ATTACH {literal(str(file))} AS {alias} (READ_ONLY)")
        listing = "SELECT table_schema, table_name FROM information_schema.tables"
        found = self._connection.execute(f"{listing} WHERE table_catalog = ? ORDER BY ALL", [alias])
        for schema, table in found.fetchall():
            self._create("VIEW", table, f"FROM {alias}.{identifier(schema)}.{identifier(table)}")

    def _sqlite(self, source: sqlite3.Connection) -> None:
        """Copied, since DuckDB's extension for SQLite would be a download."""
        cursor = source.cursor()
        cursor.row_factory = None
        listing = "SELECT name FROM sqlite_master WHERE type IN ('table', 'view')"
        for (table,) in cursor.execute(f"{listing} AND name NOT GLOB 'sqlite_*'").fetchall():
            rows = f"FROM {identifier(table)}"
            _check_size(table, count := cursor.execute(f"SELECT count(*) {rows}").fetchone()[0])
            names = [column[0] for column in cursor.execute(f"SELECT * {rows}").description]
            if not count:
                columns = ", ".join(f"NULL::VARCHAR AS {identifier(name)}" for name in names)
                self._create("TABLE", table, f"SELECT {columns} LIMIT 0")
                continue
            with tempfile.TemporaryDirectory() as folder:
                with (file := Path(folder, "rows.json")).open("w") as stream:
                    for row in cursor:
                        record = dict(zip(names, row, strict=True))
                        print(json.dumps(record, default=str), file=stream)
                options = "sample_size=-1, records=true, map_inference_threshold=-1"
                self._create("TABLE", table, f"FROM read_ndjson({literal(str(file))}, {options})")


class _Stream:
    """Shows DuckDB only the Arrow stream of an object, which takes no copy and no pyarrow."""

    def __init__(self, source: Any) -> None:
        self._source = source

    def __arrow_c_stream__(self, requested_schema: Any = None) -> Any:
        return self._source.__arrow_c_stream__()


def _with_index(source: Any) -> Any:
    frame = source.copy(deep=False) if source.ndim == 2 else source.to_frame(source.name or "value")
    for level, name in reversed(list(enumerate(frame.index.names))):
        if name is not None and name not in frame.columns:
            frame.insert(0, name, frame.index.get_level_values(level))
    return frame


def _check_size(name: str, rows: int) -> None:
    if rows > MAX_COPIED_ROWS:
        raise InputError(
            f"{name} has {rows:,} rows, and at most {MAX_COPIED_ROWS:,} are copied from a "
            "database. Save it as Parquet or as a DuckDB file."
        )
