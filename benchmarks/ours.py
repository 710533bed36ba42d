"""Our own contenders, and the harness that gives every contender the same tools."""

import asyncio
import dataclasses

from rivals import MAX_TOKENS, TIMEOUT, Endpoint
from tasks import Task

from forge_magics import Conversation, OpenAIClient, ToolCall, format_tool
from forge_magics.core.events import Watch
from forge_magics.errors import ModelError
from forge_magics.tools.runner import Runner
from forge_magics.tools.toolbox import Toolbox


class Ours:
    """With `general`, the prompt mode that an unknown model gets."""

    def __init__(self, server: Endpoint, mode: str = "auto", general: bool = False) -> None:
        self.client = OpenAIClient(
            None, server.url, server.key, mode=mode, max_tokens=MAX_TOKENS, timeout=TIMEOUT
        )
        if general:
            wire = self.client._connect(Watch())
            known = wire.capabilities(Watch())
            wire._capabilities = dataclasses.replace(known, model="unknown", template="")

    def calls(self, messages: list[dict], tools: list[dict]) -> list[tuple[str, dict]]:
        try:
            reply = asyncio.run(self.client.send(messages, tools))
        except ModelError:
            return []
        return [(call.name, call.arguments) for call in reply] if isinstance(reply, list) else []

    def play(self, task: Task) -> tuple[list[tuple[str, dict]], str]:
        conversation = Conversation(self.client, task.tools, variables=task.variables)
        try:
            turn = [conversation.ask(prompt) for prompt in task.prompts][-1]
        except ModelError:
            return [], ""
        return [(c.name, c.arguments) for c in turn.calls if not c.error], turn.text


def play_rival(rival, task: Task) -> tuple[list[tuple[str, dict]], str]:
    """A rival gets our schemas, argument conversion and frame handling, and runs its own loop."""
    toolbox = Toolbox(task.tools, task.variables)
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
        plain = {**format_tool(toolbox.specs[spec.name])["function"], "run": run}
        plain["description"] = f"{spec.description} {offer.variables}".strip()
        return plain

    answer = rival.turns(task.prompts, [adapt(spec) for spec in offer.tools], succeeded.clear)
    return succeeded, answer
