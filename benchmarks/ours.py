"""Our own contenders, and the harness that gives every contender the same tools."""

import asyncio
from dataclasses import dataclass, field

from notebook_tasks import Made
from rivals import MAX_TOKENS, TIMEOUT, Endpoint

from forge_magics import Conversation, OpenAIClient, ToolCall, format_tool
from forge_magics.core.events import Watch
from forge_magics.core.messages import Turn
from forge_magics.errors import ModelError
from forge_magics.tools.runner import Runner
from forge_magics.tools.toolbox import Toolbox

_VALUES = "The notebook's data, with the values of its categories:"
_HANDLES = "A result that starts with a name such as result_1 can be passed to a tool by that name."


@dataclass
class Outcome:
    """How a task's last turn ended."""

    calls: list[Made] = field(default_factory=list)
    answer: str = ""
    warned: bool = False
    # Our warnings by kind, and each step's probability, from which the confidence is fitted.
    warnings: list[str] = field(default_factory=list)
    probabilities: list[float | None] = field(default_factory=list)

    @classmethod
    def of(cls, turn: Turn) -> "Outcome":
        calls = [Made(call.name, call.arguments, call.error) for call in turn.calls]
        warnings = [note.kind.name for note in turn._noted if note.is_warning]
        # The release that we compare with has no probabilities.
        probabilities = [getattr(step, "probability", None) for step in turn.steps]
        # That text is our list of the results, and only the model's own words count.
        answer = "" if turn.steps[-1].shortfall == "missing" else turn.text
        return cls(calls, answer, bool(warnings) or not answer, warnings, probabilities)


class Ours:
    def __init__(self, server: Endpoint, mode: str = "auto") -> None:
        self.client = OpenAIClient(
            None, server.url, server.key, mode=mode, max_tokens=MAX_TOKENS, timeout=TIMEOUT
        )

    def calls(self, messages: list[dict], tools: list[dict]) -> list[tuple[str, dict]]:
        try:
            reply = asyncio.run(self.client.send(messages, tools))
        except ModelError:
            return []
        return [(call.name, call.arguments) for call in reply] if isinstance(reply, list) else []

    def play(self, prompts: tuple[str, ...], tools: list, variables: dict) -> Outcome:
        conversation = Conversation(self.client, tools, variables=variables)
        try:
            return Outcome.of([conversation.ask(prompt) for prompt in prompts][-1])
        except ModelError:
            return Outcome(warned=True)


def play_rival(rival, prompts: tuple[str, ...], tools: list, variables: dict) -> Outcome:
    """A rival gets our schemas, data values, argument conversion and frames, in its own loop."""
    toolbox = Toolbox(tools, variables)
    offer = toolbox.offer()
    made: list[Made] = []

    def adapt(spec) -> dict:
        def run(**arguments):
            call = ToolCall(spec.name, arguments)
            Runner().run(call, toolbox, Watch())
            made.append(Made(spec.name, arguments, call.error))
            if call.error:
                raise RuntimeError(call.error)
            return call.told

        # Handles appear in mid-turn, so frame names are described and not enumerated.
        return {**format_tool(toolbox.specs[spec.name])["function"], "run": run}

    told = [offer.variables, _HANDLES] if offer.variables else []
    told += [_VALUES, *toolbox.sketches()] if toolbox.sketches() else []
    answer = rival.turns(list(prompts), [*map(adapt, offer.tools)], made.clear, "\n".join(told))
    # With no answer, the library raised an error, which the user would see.
    return Outcome(made, answer, warned=not answer)
