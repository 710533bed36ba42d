"""Sits between the loop and the modes: gives a recorded step, or records a live one."""

from __future__ import annotations

import os
import threading
from collections import Counter, defaultdict
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path
from typing import Any

from pydantic import TypeAdapter, ValidationError

from ..core.events import Watch
from ..core.messages import Step, ToolCall
from ..errors import (
    ContextError,
    InputError,
    ModelError,
    RecordingError,
    ServerError,
    ToolsRefusedError,
)
from ..modes.asking import Ask
from ..storage.journal import Entry, Journal
from ..tools.approval import ask_user
from ..wires.transport import RejectedError
from . import keys
from .differences import differences, nearest

VERSION = 1
POLICIES = ("once", "replay", "record")
_FAILURES = {"model": ModelError, "tools": ToolsRefusedError, "server": ServerError}
_ASKED_AGAIN = "The model was asked again from here"
_STEP = TypeAdapter(Step)


Origin = tuple[str, int] | None


def _is_rerun(before: Origin, now: Origin) -> bool:
    return bool(before and now and before[0] == now[0] and before != now)


def policy_in_force(given: str | None) -> str:
    policy = os.environ.get("FORGE_RECORD_POLICY", "").strip().lower() or given or "once"
    if policy not in POLICIES:
        raise InputError(
            f"FORGE_RECORD_POLICY must be one of {', '.join(POLICIES)}, not {policy!r}."
        )
    return policy


class Recorder:
    def __init__(self, path: str | Path, policy: str, varying: tuple[str, ...] = ()) -> None:
        self.journal = Journal(path, "recording", VERSION)
        self.name, self.policy, self.varying = self.journal.path.name, policy, varying
        if policy == "replay" and not self.journal.path.exists():
            raise RecordingError(f"There is no recording {path} to replay. Record it first.")
        self._opened_with: list[Entry] = []
        self._lines: dict[int, int] = {}
        self._by_key: defaultdict[str, list[Entry]] = defaultdict(list)
        for number, entry in self.journal.read():
            if not all(isinstance(entry.get(part), dict) for part in ("asked", "tools", "step")):
                raise self.journal.damaged(number)
            self._opened_with.append(entry)
            self._lines[id(entry)] = number
        # Under `record`, the old entries go only once there is a new one to replace them.
        self._stale, self._opened_with = (
            (self._opened_with, []) if policy == "record" else ([], self._opened_with)
        )
        for entry in self._opened_with:
            self._by_key[entry["key"]].append(entry)
        self._used: set[int] = set()
        self._origins: dict[int, Origin] = {}
        # Entries are known by identity, which must not pass to a new one.
        self._retired: list[Entry] = []
        self._lock = threading.Lock()

    def step(self, label: str, ask: Ask, live: Callable[[], Step], watch: Watch) -> Step:
        asked, tools = keys.situation(label, ask), keys.definitions(ask.tools)
        key = keys.digest(asked)
        watch.note(f"Replies are from the recording {self.name}.")
        if entry := self._find(key, tools, ask):
            return self._replay(entry, watch)
        first_note = len(watch.notes)
        self._on_miss(asked, tools, watch)
        entry = {"key": key, "asked": asked, "tools": tools}
        try:
            step = live()
        except (ModelError, ToolsRefusedError, ContextError, RejectedError) as error:
            if watch.records_failures:
                kind = next(name for name, cls in _FAILURES.items() if isinstance(error, cls))
                failure = {"failure": {"kind": kind, "message": str(error)}}
                self._keep(entry | failure, Step(notes=watch.notes[first_note:]), watch)
            raise
        step.notes = watch.notes[first_note:]
        self._keep(entry, step, watch)
        return replace(step, recorded=True)

    def _find(self, key: str, tools: dict[str, str], ask: Ask) -> Entry | None:
        """Entries for one question are taken in the order recorded, and then taken again."""
        with self._lock:
            fitting = [e for e in self._by_key.get(key, ()) if e["tools"].items() <= tools.items()]
            fitting = [entry for entry in fitting if "failure" not in entry] or fitting
            entry = next((entry for entry in fitting if id(entry) not in self._used), None)
            entry = entry or next(
                (e for e in fitting[::-1] if self._serves_again(e, tools, ask)), None
            )
            if entry:
                self._used.add(id(entry))
            return entry

    def _serves_again(self, entry: Entry, tools: dict[str, str], ask: Ask) -> bool:
        """Whoever asks again after a failure, a new tool or a random draw wants a new reply."""
        if self.policy == "replay":
            return True
        is_random = ask.settings.temperature > 0 and ask.settings.seed is None
        is_same = entry["tools"] == tools and not is_random
        return "failure" not in entry and (id(entry) in self._lines or is_same)

    def _replay(self, entry: Entry, watch: Watch) -> Step:
        try:
            step = _STEP.validate_python(entry["step"])
            failure = entry.get("failure")
            error = failure and _FAILURES[failure["kind"]](failure["message"])
        except (ValidationError, KeyError, TypeError):
            raise self.journal.damaged(self._lines.get(id(entry), 0)) from None
        for note in step.notes:
            watch.note(note)
        if error:
            raise error
        # Only what a model could have said is taken from the file: never a result or an image.
        calls = [ToolCall(call.name, call.arguments, call.id) for call in step.calls]
        return replace(step, calls=calls, recorded=True)

    def _on_miss(self, asked: dict[str, Any], tools: dict[str, str], watch: Watch) -> None:
        if self.policy != "replay" and not self._opened_with:
            return
        near = nearest(self._opened_with, asked, self._used)
        changes = differences(near, asked, tools) if near else {}
        if self.policy == "replay":
            details = "".join(f"\n  {name}:\n{change}" for name, change in changes.items())
            raise RecordingError(
                f"{self.name} has no reply for this. Undo the change, or record again with the "
                f"policy once.{' What differs:' if details else ''}{details}"
            )
        watch.before_download = lambda model: watch.on_main_thread(lambda: self._may_fetch(model))
        is_change = near and (id(near) not in self._used or "the prompt" not in changes)
        if is_change and not any(note.startswith(_ASKED_AGAIN) for note in watch.notes):
            watch.note(f"{_ASKED_AGAIN}: {' and '.join(changes)} had changed since recording.")

    def _may_fetch(self, model: str) -> None:
        question = f"{self.name} has no reply for this, and {model} is not on this machine."
        if ask_user(f"{question} Download it?", ("yes", "no")) != "yes":
            raise RecordingError(
                f"{question} To download it, run `%forge_record off` and then %forge_server."
            )

    def _keep(self, entry: Entry, step: Step, watch: Watch) -> None:
        entry["step"] = _STEP.dump_python(step, exclude_defaults=True)
        with self._lock:
            alike = self._by_key[entry["key"]]
            replaced = [e for e in alike if _is_rerun(self._origins.get(id(e)), watch.origin)]
            self.journal.append(entry)
            self._drop([*self._stale, *replaced])
            self._stale = []
            self._retired += replaced
            alike[:] = [*(e for e in alike if all(e is not old for old in replaced)), entry]
            self._origins[id(entry)] = watch.origin
            self._used.add(id(entry))

    def prune(self) -> None:
        """Drop the entries that nothing has asked for since this recording was opened."""
        if self._opened_with and not self._used:
            raise RecordingError(
                "Nothing has used the recording yet. Run the notebook, then prune."
            )
        with self._lock:
            unused = [entry for entry in self._opened_with if id(entry) not in self._used]
            self._drop([] if self.policy == "replay" else unused)

    def _drop(self, entries: list[Entry]) -> None:
        unwanted = Counter(map(keys.digest, entries))

        def goes(entry: Entry) -> bool:
            unwanted[name := keys.digest(entry)] -= 1
            return unwanted[name] >= 0

        if entries:
            self.journal.drop(goes)
