"""A versioned JSON Lines file that survives a kill, a full disk and a second writer."""

from __future__ import annotations

import codecs
import contextlib
import json
import os
import threading
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import IO, Any

from filelock import FileLock

from ..errors import RecordingError
from .files import cache_folder, replacing, short_hash

Entry = dict[str, Any]


def check_header(header: Any, kind: str, version: int, name: str) -> None:
    if not isinstance(header, dict) or header.get("format") != f"forge-magics-{kind}":
        raise RecordingError(f"{name} is not a forge-magics {kind}. It was left alone.")
    if header.get("version") != version:
        raise RecordingError(
            f"{name} has format version {header.get('version')}, and this release reads "
            f"{version}. Upgrade forge-magics to open a newer file. It was left alone."
        )


def encoded(value: Any, indent: int | None = None) -> bytes:
    text = json.dumps(value, ensure_ascii=False, indent=indent)
    # Half a surrogate pair becomes the JSON escape for it.
    return text.encode(errors="backslashreplace") + b"\n"


class Journal:
    def __init__(self, path: str | Path, kind: str, version: int) -> None:
        self.path = Path(path).expanduser().resolve()
        self._kind, self._version = kind, version
        self._header = encoded({"format": f"forge-magics-{kind}", "version": version})
        self._threads = threading.Lock()
        self._kernels: FileLock | None = None

    def damaged(self, number: int) -> RecordingError:
        return RecordingError(
            f"{self.path.name} is damaged at line {number}. It was left alone: "
            "restore it, or delete that line."
        )

    def read(self) -> Iterator[tuple[int, Entry]]:
        """Each entry with its line number. A last line that a kill cut short is passed over."""
        for number, _, entry in self._lines():
            yield number, entry

    def _lines(self) -> Iterator[tuple[int, bytes, Entry]]:
        if not self.path.exists():
            return
        has_header = False
        with self._explained("read"), self.path.open("rb") as stream:
            for number, line in enumerate(stream, 1):
                if not line.removeprefix(codecs.BOM_UTF8).strip():
                    continue
                entry = _parsed(line)
                is_torn = entry is None and not line.endswith(b"\n") and line.startswith(b"{")
                if is_torn and (has_header or self._header.startswith(line)):
                    return
                if line.startswith((b"<<<<<<<", b"=======", b">>>>>>>")):
                    raise RecordingError(
                        f"{self.path.name} has merge-conflict marks at line {number}. It was left "
                        "alone: delete the marks, and keep the entries of both sides."
                    )
                if not has_header:
                    check_header(entry, self._kind, self._version, self.path.name)
                    has_header = True
                elif isinstance(entry, dict) and isinstance(entry.get("key"), str):
                    yield number, line, entry
                else:
                    raise self.damaged(number)

    def append(self, entry: Entry) -> None:
        with self._writing(), self.path.open("a+b", buffering=0) as stream:
            lead = self._mend_end(stream)
            size = stream.seek(0, os.SEEK_END)
            data = lead + encoded(entry)
            try:
                while data:
                    data = data[stream.write(data) :]
            except OSError:
                stream.truncate(size)
                raise

    def _mend_end(self, stream: IO[bytes]) -> bytes:
        """Cut a torn last line off, and return what must come before the next entry."""
        size = stream.seek(0, os.SEEK_END)
        if size >= len(self._header) * 2:
            stream.seek(-1, os.SEEK_END)
            if stream.read(1) == b"\n":
                return b""
        stream.seek(0)
        content = stream.read()
        last = content.rpartition(b"\n")[2]
        if last and _parsed(last) is None:
            content, last = content[: -len(last)], b""
            stream.truncate(len(content))
        if not content.removeprefix(codecs.BOM_UTF8).strip():
            return self._header
        return b"\n" if last else b""

    def drop(self, unwanted: Callable[[Entry], bool]) -> None:
        """Remove entries. With none to remove, the file is not touched."""
        with self._writing():
            lines = [(line, unwanted(entry)) for _, line, entry in self._lines()]
            kept = [line.rstrip() + b"\n" for line, goes in lines if not goes]
            if len(kept) < len(lines):
                with replacing(self.path) as draft:
                    draft.write_bytes(b"".join([self._header, *kept]))

    @contextlib.contextmanager
    def _writing(self) -> Iterator[None]:
        with self._threads, self._explained("write"):
            if self._kernels is None:
                self.path.parent.mkdir(parents=True, exist_ok=True)
                self._kernels = FileLock(cache_folder("locks") / short_hash(str(self.path)))
            with self._kernels:
                yield

    @contextlib.contextmanager
    def _explained(self, verb: str) -> Iterator[None]:
        try:
            yield
        except OSError as error:
            raise RecordingError(
                f"Can't {verb} {self.path.name}: {error.strerror}. Finished entries are safe."
            ) from None


def _parsed(line: bytes) -> Any:
    try:
        return json.loads(line)
    except (ValueError, RecursionError):
        return None
