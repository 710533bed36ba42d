"""One turn: ask for a step, run its calls, and go on until there is an answer."""

from __future__ import annotations

from dataclasses import dataclass, field

from pydantic import BaseModel

from ..backends.client import Client
from ..core.events import Stepped, Watch
from ..core.messages import Message, Step, Turn, tool_message
from ..core.settings import MAX_STEPS, Settings
from ..errors import InputError, ModelError
from ..modes.asking import Ask
from ..tools.arguments import faults
from ..tools.results import stable
from ..tools.runner import Runner, fail
from ..tools.spec import schema_of
from ..tools.toolbox import Toolbox

INVALID_STEPS = 3


@dataclass
class TurnPlan:
    client: Client
    settings: Settings
    toolbox: Toolbox
    history: list[Message] = field(default_factory=list)
    runner: Runner = field(default_factory=Runner)
    max_steps: int = MAX_STEPS
    schema: type[BaseModel] | None = None
    dry_run: bool = False
    notes: tuple[str, ...] = ()

    def __post_init__(self) -> None:
        if self.max_steps < 1:
            raise InputError(f"The step limit must be 1 or more, not {self.max_steps}.")
        if self.schema is not None:
            if not (isinstance(self.schema, type) and issubclass(self.schema, BaseModel)):
                raise InputError("The schema must be a class that derives from pydantic.BaseModel.")
            schema_of(self.schema)


def play(plan: TurnPlan, turn: Turn, watch: Watch) -> None:
    """Fill `turn` in. If this raises, `turn` holds what happened, and its messages are valid."""
    turn.notes = watch.notes
    turn.messages.append({"role": "user", "content": turn.prompt})
    try:
        _steps(plan, turn, watch)
    except BaseException:
        _close_early(turn)
        raise
    if plan.schema and not (plan.dry_run and turn.calls):
        try:
            turn.value = plan.schema.model_validate_json(turn.text)
        except Exception as error:
            raise ModelError(f"The answer is no {plan.schema.__name__}: {faults(error)}.") from None


def _steps(plan: TurnPlan, turn: Turn, watch: Watch) -> None:
    stop_reason = None
    while stop_reason is None:
        step = _next_step(plan, turn, watch, must_answer=False)
        if step.calls and turn.steps and _asked_for(step) == _asked_for(turn.steps[-1]):
            stop_reason = "The model repeated its last calls, which were not run again"
            step.calls = []
            step.text = ""
            _add(step, turn, watch)
            break
        _add(step, turn, watch)
        turn.messages.append(step.message)
        if not step.calls:
            turn.text = step.text
            return
        if plan.dry_run:
            for call in step.calls:
                plan.runner.check(call, plan.toolbox, watch)
            watch.note("Dry run: nothing was run, and the turn is not kept.")
            return
        for call in step.calls:
            watch.check()
            plan.runner.run(call, plan.toolbox, watch)
            turn.messages.append(tool_message(call, call.told))
        stop_reason = _reason_to_stop(turn, plan.max_steps)
    watch.note(f"{stop_reason}; the answer comes from what is known.")
    step = _next_step(plan, turn, watch, must_answer=True)
    if step.calls or not step.text:
        step.calls, step.text, step.shortfall = [], _what_is_known(turn), "missing"
    _add(step, turn, watch)
    turn.text = step.text
    turn.messages.append(step.message)


def _next_step(plan: TurnPlan, turn: Turn, watch: Watch, must_answer: bool) -> Step:
    offer = plan.toolbox.offer()
    ask = Ask(
        messages=[*plan.history, *turn.messages],
        settings=plan.settings,
        tools=offer.tools,
        variables=offer.variables,
        tools_chosen=plan.toolbox.chosen,
        schema=plan.schema,
        must_answer=must_answer,
        notes=() if turn.steps else plan.notes,
    )
    return plan.client._step(ask, watch)


def _add(step: Step, turn: Turn, watch: Watch) -> None:
    turn.steps.append(step)
    watch.emit(Stepped(step))


def _asked_for(step: Step) -> list[tuple[str, object]]:
    return [(call.name, call.arguments) for call in step.calls]


def _reason_to_stop(turn: Turn, max_steps: int) -> str | None:
    recent = turn.steps[-INVALID_STEPS:]
    if sum(all(c.status == "invalid" for c in step.calls) for step in recent) == INVALID_STEPS:
        return f"The model made invalid calls {INVALID_STEPS} times in a row"
    if len(turn.steps) >= max_steps:
        return f"The step limit of {max_steps} was reached (see --max-steps)"
    return None


def _what_is_known(turn: Turn) -> str:
    lines = [f"- `{call}` gave: {call.told}" for call in turn.calls]
    return stable(
        "\n".join(["The model gave no answer. What is known:", "", *lines]), "(no answer)"
    )


def _close_early(turn: Turn) -> None:
    """Give every call a result and the turn an end, as chat templates require."""
    answered = {message.get("tool_call_id") for message in turn.messages}
    for call in turn.calls:
        if call.status in ("proposed", "running"):
            fail(call, "interrupted", "The turn ended before this call ran.")
        if call.id not in answered:
            turn.messages.append(tool_message(call, call.told))
    ending = stable("(This turn ended before an answer.)", "(no answer)")
    turn.messages.append({"role": "assistant", "content": ending})
