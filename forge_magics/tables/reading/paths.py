"""A file or a folder is read and typed once, into Parquet, and again only when it changes."""

from __future__ import annotations

import contextlib
import functools
import json
import sqlite3
import tempfile
import urllib.parse
from collections.abc import Iterator
from dataclasses import dataclass, replace
from pathlib import Path

from python_calamine import CalamineWorkbook, SheetTypeEnum

from ...core.table_read import Caution
from ...errors import InputError
from ..engine import Engine
from ..opening import table_name
from ..syntax import identifier, literal
from . import databases, files
from .columns import typed
from .source import Found, Raw, Source, new_file

KINDS = (
    "a pandas, polars or Arrow table; CSV, Excel, JSON lines or Parquet files; "
    "or a SQLite or DuckDB database"
)
_PARTS = (*files.CSV[:2], *files.JSON[:2], *files.PARQUET)
_SQLITE_HEADER = b"SQLite format 3"
_MAX_KEPT = 16
_HIVE_GAP = "__HIVE_DEFAULT_PARTITION__"


class Store:
    """A folder for typed tables, which goes when this does."""

    def __init__(self) -> None:
        self._owner = tempfile.TemporaryDirectory(prefix="forge-tables-")
        self.folder = Path(self._owner.name).resolve()

    @contextlib.contextmanager
    def working(self) -> Iterator[Engine]:
        with tempfile.TemporaryDirectory(dir=self.folder) as drafts:
            self.drafts = Path(drafts)
            with contextlib.closing(Engine()) as self._engine:
                # Its time grows with the square of the columns.
                self._engine.rows("SET disabled_optimizers = 'common_subexpressions'")
                yield self._engine

    def saved(self, select: str, folder: Path) -> str:
        file = str(new_file(folder, ".parquet"))
        self._engine.rows(
            f"COPY ({select}) TO {literal(file)} (ROW_GROUP_SIZE {self._group(select)})"
        )
        return file

    def _group(self, select: str) -> int:
        """A group of rows is held in memory whole."""
        return min(122_880, 4_000_000 // len(self._engine.types(select)))

    def keep(self, raw: Raw) -> Source:
        source = typed(raw, self._engine)
        file = self.saved(source.select, self.folder)
        return replace(source, select=_from_parquet([file]), files=[file])


@dataclass
class _Kept:
    stamp: object
    found: Found
    store: Store


_kept: dict[Path, _Kept] = {}


def read_path(path: Path, engine: Engine) -> tuple[Found, object]:
    """With a stamp that changes when the files do."""
    if not path.exists():
        raise InputError(f"There is no variable, file or folder {path.name}.")
    members = _members(path) if path.is_dir() else [path, Path(f"{path}-wal")]
    states = [(it, it.stat()) for it in members if it.exists()]
    stamp = [(it, state.st_mtime_ns, state.st_ctime_ns, state.st_size) for it, state in states]
    if (kept := _kept.pop(path, None)) is None or kept.stamp != stamp:
        if path.is_file() and _header(path)[8:12] == b"DUCK":
            return databases.duckdb_file(path, engine), stamp
        with (store := Store()).working() as own:
            read = _folder if path.is_dir() else _file
            kept = _Kept(stamp, read(path, store, own), store)
    _kept[path] = kept
    for oldest in list(_kept)[:-_MAX_KEPT]:
        del _kept[oldest]
    return replace(kept.found, store=kept.store), stamp


def _header(file: Path) -> bytes:
    with file.open("rb") as stream:
        return stream.read(16)


def _file(file: Path, store: Store, engine: Engine) -> Found:
    kind = files.kind(file)
    if kind in files.PARQUET:
        return Found([_parquet([file], engine)])
    if kind in (*files.CSV, *files.JSON):
        return Found([store.keep(_rows(file, store, engine))])
    if kind in files.WORKBOOKS:
        return _workbook(file, store, engine)
    if _header(file).startswith(_SQLITE_HEADER):
        with contextlib.closing(sqlite3.connect(f"{file.as_uri()}?mode=ro", uri=True)) as database:
            return databases.sqlite_tables(database, store.drafts, store.keep)
    raise InputError(f"{file.name} is of no known kind. Data can be {KINDS}.")


def _rows(file: Path, store: Store, engine: Engine) -> Raw:
    kind = files.kind(file)
    if kind in files.PARQUET:
        return Raw(file.name, _from_parquet([str(file)]), f"pd.read_parquet({file.name!r})")
    return (files.csv_rows if kind in files.CSV else files.json_rows)(file, store.drafts, engine)


def _workbook(file: Path, store: Store, engine: Engine) -> Found:
    with file.open("rb") as stream, CalamineWorkbook.from_filelike(stream) as book:

        def read(name: str) -> Source:
            if not (sheet := book.get_sheet_by_name(name)).height:
                raise InputError(f"the sheet {name} of {file.name} is empty")
            return store.keep(files.sheet_rows(file, sheet, store.drafts, engine))

        sheets = [it.name for it in book.sheets_metadata if it.typ == SheetTypeEnum.WorkSheet]
        found = databases.each_of({name: functools.partial(read, name) for name in sheets})
    if all(reason.endswith(" is empty") for reason in found.skipped.values()):
        found.skipped = {}
        if len(found.tables) == 1:
            found.tables[0].name = ""
    return found


def _from_parquet(parts: list[str], has_partitions: bool = False) -> str:
    listed = ", ".join(map(literal, parts))
    hive = "" if has_partitions else ", hive_partitioning=false"
    return f"FROM read_parquet([{listed}], union_by_name=true{hive})"


def _parquet(parts: list[Path], engine: Engine) -> Source:
    """It has its types. Only pandas' own notes in it tell a column's time zone."""
    names = list(map(str, parts))
    notes = f"SELECT value FROM parquet_kv_metadata({literal(names[0])}) WHERE key = 'pandas'"
    columns = [it for (value,) in engine.rows(notes) for it in json.loads(value)["columns"]]
    found = {it["field_name"]: (it["metadata"] or {}).get("timezone") for it in columns}
    zones = {name: zone for name, zone in found.items() if zone}
    return Source("", _from_parquet(names, has_partitions=True), files=names, zones=zones)


def _members(folder: Path) -> list[Path]:
    return [
        file
        for file in sorted(folder.rglob("*"))
        if not any(
            part.startswith((".", "~$", "_SUCCESS")) for part in file.relative_to(folder).parts
        )
        if file.is_file()
    ]


def _folder(folder: Path, store: Store, engine: Engine) -> Found:
    """Files with the same columns are parts of one table, as are those in `name=value` folders."""
    members = _members(folder)
    parts = [it for it in members if files.kind(it) in _PARTS and it.stat().st_size]
    if not parts:
        raise InputError(f"{folder.name} holds no CSV, JSON lines or Parquet file.")
    found = Found()
    if others := sorted(it.name for it in {*members} - {*parts}):
        found.skipped[", ".join(others[:5]) + " and more" * (len(others) > 5)] = (
            "only a folder's CSV, JSON lines and Parquet files are read, if they aren't empty"
        )
    raws = [_rows(part, store, engine) for part in parts]
    columns = [engine.types(raw.select) for raw in raws]
    partitions = [_partition(part.relative_to(folder)) for part in parts]
    is_parquet = [files.kind(part) in files.PARQUET for part in parts]
    if len({frozenset(map(str.casefold, it)) for it in columns}) > 1 and not all(partitions):
        for part, raw, is_typed in zip(parts, raws, is_parquet, strict=True):
            found.tables.append(_parquet([part], engine) if is_typed else store.keep(raw))
            found.tables[-1].name = table_name(part)
    elif all(is_parquet):
        found.tables.append(_parquet(parts, engine))
    else:
        saved = []
        for raw, own, keys in zip(raws, columns, partitions, strict=True):
            cells = [f"{_as_text(name, kind)} AS {identifier(name)}" for name, kind in own.items()]
            cells += [f"{value} AS {identifier(k)}" for k, value in keys.items() if k not in own]
            saved.append(
                store.saved(f"SELECT {', '.join(cells)} FROM ({raw.select})", store.drafts)
            )
        whole = _joined(folder, raws, _from_parquet(saved))
        whole.first_columns = raws[0].first_columns or list(columns[0])
        found.tables.append(store.keep(whole))
    return found


def _as_text(name: str, kind: str) -> str:
    """As `cell_text` does."""
    text = f"{identifier(name)}::VARCHAR"
    return text if kind == "VARCHAR" else rf"regexp_replace({text}, '^(-?\d+\.\d{{3}})$', '\10')"


def _partition(part: Path) -> dict[str, str]:
    pairs = (map(urllib.parse.unquote, it.split("=", 1)) for it in part.parent.parts if "=" in it)
    return {key: f"nullif({literal(value)}, '{_HIVE_GAP}')" for key, value in pairs}


def _joined(folder: Path, raws: list[Raw], select: str) -> Raw:
    shared = [it for it in raws[0].decisions if all(it in raw.decisions for raw in raws)]
    own: list[str] = []
    for raw in raws:
        for decision in (it for it in raw.decisions if it not in shared):
            told = f"{raw.label}: {decision}"
            own.append(Caution.of(told, decision.brief) if isinstance(decision, Caution) else told)

    def locate(column: str, text: str) -> str:
        places = ((raw.label, raw.locate(column, text)) for raw in raws if raw.locate)
        return next((f"{place} of {label}" for label, place in places if place), "")

    return Raw(
        folder.name,
        select,
        f"pd.concat(pd.read_csv(f, dtype=str) for f in Path({folder.name!r}).rglob('*.csv*'))",
        [f"It is {len(raws):,} files, one after the other.", *shared, *own],
        is_all_text=any(raw.is_all_text for raw in raws),
        is_english=all(raw.is_english for raw in raws if raw.is_all_text),
        locate=locate,
    )
