"""Our own contenders, and the harness that gives every contender the same tools."""

import asyncio
from dataclasses import dataclass, field

from rivals import MAX_TOKENS, TIMEOUT, Endpoint

from forge_magics import Conversation, OpenAIClient, ToolCall, format_tool
from forge_magics.core.events import Watch
from forge_magics.errors import ModelError
from forge_magics.tools.runner import Runner
from forge_magics.tools.toolbox import Toolbox


@dataclass
class Outcome:
    """How a task's last turn ended."""

    succeeded: list[tuple[str, dict]] = field(default_factory=list)
    answer: str = ""
    warned: bool = False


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
            turn = [conversation.ask(prompt) for prompt in prompts][-1]
        except ModelError:
            return Outcome(warned=True)
        succeeded = [(call.name, call.arguments) for call in turn.calls if not call.error]
        if turn.steps[-1].shortfall == "missing":
            # That text is our list of the results, and only the model's own words count.
            return Outcome(succeeded, warned=True)
        return Outcome(succeeded, turn.text, any(note.is_warning for note in turn._noted))


def play_rival(rival, prompts: tuple[str, ...], tools: list, variables: dict) -> Outcome:
    """A rival gets our schemas, argument conversion and frame handling, and runs its own loop."""
    toolbox = Toolbox(tools, variables)
    offer = toolbox.offer()
    succeeded: list[tuple[str, dict]] = []

    def adapt(spec) -> dict:
        def run(**arguments):
            call = ToolCall(spec.name, arguments)
            Runner().run(call, toolbox, Watch())
            if call.error:
                raise RuntimeError(call.error)
            succeeded.append((spec.name, arguments))
            return call.told

        # Handles appear in mid-turn, so frame names are described and not enumerated.
        return {**format_tool(toolbox.specs[spec.name])["function"], "run": run}

    adapted = [adapt(spec) for spec in offer.tools]
    answer = rival.turns(list(prompts), adapted, succeeded.clear, offer.variables)
    # With no answer, the library raised an error, which the user would see.
    return Outcome(succeeded, answer, warned=not answer)
