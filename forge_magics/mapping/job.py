"""Ask each row's prompt: many at once, each distinct prompt once, and tools on this thread."""

from __future__ import annotations

import functools
import queue
from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import replace
from typing import Any

from ..chat.loop import TurnPlan, play
from ..core.events import Event, Watch
from ..core.messages import Prompt, Turn, new_turn
from ..core.notes import Note
from ..errors import (
    ApprovalError,
    InputError,
    ModelError,
    RecordingError,
    ServerDownError,
    ToolsRefusedError,
)
from ..modes.asking import Ask
from ..recording import keys
from . import tables
from .ledger import Ledger
from .prompts import RowPrompt

MAX_CONCURRENCY = 256
UNFINISHED = "The run stopped before this row was finished."
_DOWN_IN_A_ROW = 5
_MAX_NOTES = 10
_SHORTFALLS = {
    "cut off": "The answer was cut off by the token limit. Raise --max-tokens.",
    "missing": "The model went on calling tools, and gave no answer.",
}
_STOPS_THE_RUN = (ApprovalError, InputError, RecordingError, ToolsRefusedError)


class Job:
    def __init__(
        self,
        source: Any,
        prompt: RowPrompt,
        plan: TurnPlan,
        concurrency: int,
        ledger: Ledger,
    ) -> None:
        self._source, self._prompt, self._plan = source, prompt, plan
        self._concurrency = concurrency
        self._ledger = ledger
        self.kinds = tables.field_kinds(plan.schema)
        self.total = len(source)
        self.columns: dict[str, list[Any]] = {name: [None] * self.total for name in self.kinds}
        self.columns["error"] = [UNFINISHED] * self.total
        self.done = self.failed = self.resumed = self.repeated = 0
        self.notes: dict[Note, None] = {}
        # Work for this thread, sent by the threads that wait on the server.
        self._inbox: queue.SimpleQueue[Callable[[], None]] = queue.SimpleQueue()
        self._in_flight: dict[str, tuple[Watch, list[int]]] = {}
        self._down = 0

    def result(self) -> Any:
        return tables.build(self._source, self.columns, self.kinds)

    def first_inputs(self, count: int) -> dict[Any, list[Any]]:
        """The first column that the prompt names."""
        names = self._prompt.columns[:1]
        rows = list(tables.rows_of(tables.head(self._source, count), names))
        return {name: [row[name] for row in rows] for name in names}

    def run(self, report: Callable[[], None]) -> None:
        """Whatever this raises, `result` holds the rows that were finished."""
        pool = ThreadPoolExecutor(self._concurrency, thread_name_prefix="forge-map")
        try:
            setup = self._setup_digest()
            for number, row in enumerate(tables.rows_of(self._source, self._prompt.columns)):
                # Two for each thread, so that none waits for this one to hand out work.
                while len(self._in_flight) >= 2 * self._concurrency:
                    self._inbox.get()()
                self._begin(number, row, setup, pool)
                report()
            while self._in_flight:
                self._inbox.get()()
                report()
        finally:
            for watch, _ in self._in_flight.values():
                watch.stop.request()
            pool.shutdown(wait=False, cancel_futures=True)

    def _setup_digest(self) -> str:
        """All but the prompt that an answer depends on."""
        plan, tools = self._plan, self._plan.toolbox.offer().tools
        messages = [*plan.history, {"role": "user", "content": ""}]
        ask = Ask(messages, plan.settings, tools, schema=plan.schema, labels=plan.labels)
        return keys.digest([keys.situation(plan.client._label, ask), keys.definitions(tools)])

    def _begin(
        self, number: int, row: dict[Any, Any], setup: str, pool: ThreadPoolExecutor
    ) -> None:
        try:
            prompt = self._prompt.fill(row, self._plan.tape is not None)
            if not prompt.text.strip():
                raise InputError("The prompt for this row is empty.")
            if self._plan.labels and self._prompt.has_no_text(row):
                raise InputError("This row has no text to label.")
        except InputError as error:
            return self._set(number, {"error": str(error)})
        key = keys.digest([setup, prompt.stand_in or prompt.text])
        if key in self._in_flight:
            self.repeated += 1
            return self._in_flight[key][1].append(number)
        first, answer = self._ledger.look_up(key)
        if first is not None:
            self.repeated += 1
            return self._set(number, {name: column[first] for name, column in self.columns.items()})
        if answer is not None and (values := self._values(answer)):
            self.resumed += 1
            return self._set(number, values)
        watch = Watch(self._on_event)
        self._in_flight[key] = (watch, [number])
        pool.submit(self._ask, key, prompt, watch)

    def _values(self, answer: str) -> dict[str, Any] | None:
        schema = self._plan.schema
        try:
            return (
                tables.fields_of(schema.model_validate_json(answer))
                if schema
                else {"answer": answer}
            )
        except Exception:
            return None

    def _on_event(self, event: Event) -> None:
        if isinstance(event, Note) and len(self.notes) < _MAX_NOTES:
            self.notes[event] = None

    def _ask(self, key: str, prompt: Prompt, watch: Watch) -> None:
        turn, failure = new_turn(prompt), None
        try:
            play(self._plan_for_row(watch), turn, watch)
            if shortfall := turn.steps[-1].shortfall:
                raise ModelError(_SHORTFALLS[shortfall])
            self._ledger.save(key, turn.text)
        except BaseException as error:
            failure = error
        self._inbox.put(lambda: self._finish(key, turn, failure))

    def _plan_for_row(self, watch: Watch) -> TurnPlan:
        plan, hand_over = self._plan, functools.partial(self._hand_over, watch)
        return replace(
            plan,
            toolbox=plan.toolbox.fork(),
            runner=replace(plan.runner, on_main_thread=hand_over),
            tape=plan.tape and replace(plan.tape, on_main_thread=hand_over),
        )

    def _hand_over(self, watch: Watch, work: Callable[[], None]) -> None:
        finished: Future[None] = Future()

        def on_this_thread() -> None:
            work()
            finished.set_result(None)

        with watch.stop.aborting(finished.cancel):
            self._inbox.put(on_this_thread)
            finished.result()

    def _finish(self, key: str, turn: Turn, failure: BaseException | None) -> None:
        if isinstance(failure, _STOPS_THE_RUN):
            raise failure
        _, numbers = self._in_flight.pop(key)
        if failure:
            values = {"error": str(failure) or type(failure).__name__}
        else:
            values = (
                tables.fields_of(turn.value) if self._plan.schema else {"answer": str(turn.text)}
            )
        for number in numbers:
            self._set(number, values)
        self._ledger.note(key, numbers[0], None if failure else turn.text)
        self._down = self._down + 1 if isinstance(failure, ServerDownError) else 0
        if self._down >= _DOWN_IN_A_ROW:
            raise ServerDownError(f"Stopped early; the finished rows are kept. {failure}")

    def _set(self, number: int, values: dict[str, Any]) -> None:
        for name, column in self.columns.items():
            column[number] = values.get(name)
        self.done += 1
        self.failed += values.get("error") is not None
