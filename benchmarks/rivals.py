"""The other contenders, each used as its own documentation says.

`calls` gives the calls proposed for one question. `turns` plays prompts through to the last
answer. A tool is a dict of name, description and parameters, with `run` for whole turns.
"""

import asyncio
import functools
import json
import re
from dataclasses import dataclass
from pathlib import Path

import httpx

MAX_TOKENS = 256
# As many as our own loop may make.
MAX_REQUESTS = 9
TIMEOUT = 7200
NO_THINKING = {"chat_template_kwargs": {"enable_thinking": False}}


@dataclass
class Endpoint:
    url: str
    key: str
    # Whether the model's own chat template can hold calls.
    has_native_calls: bool = True


def _definition(tool: dict) -> dict:
    return {key: tool[key] for key in ("name", "description", "parameters")}


class ModelCard:
    """The prompt on SmolLM2's card, read at run time. The card describes no loop."""

    def __init__(self, server: Endpoint) -> None:
        self.server = server

    @functools.cached_property
    def prompt(self):
        from huggingface_hub import hf_hub_download
        from jinja2.sandbox import SandboxedEnvironment

        card = Path(hf_hub_download("HuggingFaceTB/SmolLM2-1.7B-Instruct", "README.md"))
        source = re.search(r'system_prompt = Template\("""(.*?)"""', card.read_text("utf-8"), re.S)
        return SandboxedEnvironment().from_string(source[1])

    def calls(self, messages: list[dict], tools: list[dict]) -> list[tuple[str, dict]]:
        described = json.dumps([{"type": "function", "function": tool} for tool in tools])
        system = {"role": "system", "content": self.prompt.render(tools=described)}
        response = httpx.post(
            f"{self.server.url}/v1/chat/completions",
            json={"messages": [system, *messages], "temperature": 0, "max_tokens": MAX_TOKENS},
            headers={"Authorization": f"Bearer {self.server.key}"},
            timeout=TIMEOUT,
        )
        text = response.raise_for_status().json()["choices"][0]["message"]["content"]
        try:
            written = json.loads(re.search(r"<tool_call>(.*?)</tool_call>", text, re.S)[1])
            return [(call["name"], dict(call["arguments"])) for call in written]
        except (TypeError, ValueError, KeyError):
            return []


class Guardrails:
    """forge-guardrails, with its `respond` tool, rescue parsing and retries.

    It wants answers through `respond`, which Granite never uses, so plain words count too.
    """

    SYSTEM = "You are a helpful assistant."

    def __init__(self, server: Endpoint) -> None:
        self.server = server

    def _parts(self, tools: list[dict]) -> tuple:
        from forge import ContextManager, LlamafileClient, TieredCompact, ToolCall, ToolSpec

        class Bounded(LlamafileClient):
            def _apply_sampling(self, body, sampling=None):
                super()._apply_sampling(body, sampling)
                body.update(max_tokens=MAX_TOKENS, **NO_THINKING)

            async def send(self, *arguments, **options):
                reply = await super().send(*arguments, **options)
                words = getattr(reply, "content", "")
                if words.strip() and "{" not in words:
                    return [ToolCall("respond", {"message": words})]
                return reply

        url, key = f"{self.server.url}/v1", self.server.key
        mode = "native" if self.server.has_native_calls else "prompt"
        client = Bounded("model.gguf", url, 0, mode=mode, api_key=key, timeout=TIMEOUT)
        context = ContextManager(strategy=TieredCompact(keep_recent=2), budget_tokens=4096)
        specs = [ToolSpec.from_json_schema(*_definition(tool).values()) for tool in tools]
        return client, context, specs

    def _message(self, role: str, content: str):
        from forge.core.messages import Message, MessageMeta, MessageRole, MessageType

        kind = {"system": "system_prompt", "user": "user_input"}[role]
        return Message(MessageRole(role), content, MessageMeta(MessageType(kind)))

    def calls(self, messages: list[dict], tools: list[dict]) -> list[tuple[str, dict]]:
        from forge.core.inference import run_inference
        from forge.errors import ToolCallError
        from forge.guardrails import ErrorTracker, ResponseValidator
        from forge.tools.respond import respond_spec

        client, context, specs = self._parts(tools)
        specs.append(respond_spec())
        history = [self._message("system", self.SYSTEM)]
        history += [self._message(message["role"], message["content"]) for message in messages]
        validator = ResponseValidator([spec.name for spec in specs])
        try:
            result = asyncio.run(
                run_inference(history, client, context, validator, ErrorTracker(), specs)
            )
        except ToolCallError:
            return []
        made = result.response if result and isinstance(result.response, list) else []
        return [(call.tool, call.args) for call in made if call.tool != "respond"]

    def turns(self, prompts: list[str], tools: list[dict], begin_turn, variables: str) -> str:
        from forge import ToolDef, Workflow, WorkflowRunner
        from forge.errors import MaxIterationsError, ToolCallError, ToolExecutionError
        from forge.tools.respond import respond_tool

        client, context, specs = self._parts(tools)
        defined = {s.name: ToolDef(s, tool["run"]) for s, tool in zip(specs, tools, strict=True)}
        workflow = Workflow(
            name="notebook",
            description="Answer the user.",
            tools={**defined, "respond": respond_tool()},
            required_steps=[],
            terminal_tool="respond",
            system_prompt_template=self.SYSTEM,
        )
        history = [self._message("system", f"{self.SYSTEM}\n\n{variables}".strip())]
        runner = WorkflowRunner(client, context, MAX_REQUESTS, on_message=history.append)

        async def play() -> str:
            for prompt in prompts:
                begin_turn()
                history.append(self._message("user", prompt))
                try:
                    answer = await runner.run(workflow, prompt, initial_messages=history)
                except (MaxIterationsError, ToolCallError, ToolExecutionError):
                    answer = ""
            return str(answer)

        return asyncio.run(play())


class PydanticAI:
    """pydantic-ai in native mode. The server has our tool-aware template."""

    def __init__(self, server: Endpoint) -> None:
        self.server = server

    def _model(self):
        from pydantic_ai.models.openai import OpenAIChatModel
        from pydantic_ai.providers.openai import OpenAIProvider

        provider = OpenAIProvider(base_url=f"{self.server.url}/v1", api_key=self.server.key)
        settings = {"temperature": 0, "max_tokens": MAX_TOKENS, "timeout": TIMEOUT}
        settings["extra_body"] = NO_THINKING
        return OpenAIChatModel("model", provider=provider, settings=settings)

    def calls(self, messages: list[dict], tools: list[dict]) -> list[tuple[str, dict]]:
        from pydantic_ai import AgentRunError, ModelRequest, ToolDefinition
        from pydantic_ai.direct import model_request
        from pydantic_ai.models import ModelRequestParameters

        offered = [
            ToolDefinition(
                name=tool["name"],
                description=tool["description"],
                parameters_json_schema=tool["parameters"],
            )
            for tool in tools
        ]
        asked = [ModelRequest.user_text_prompt(message["content"]) for message in messages]
        parameters = ModelRequestParameters(function_tools=offered)
        try:
            request = model_request(self._model(), asked, model_request_parameters=parameters)
            return [(c.tool_name, c.args_as_dict()) for c in asyncio.run(request).tool_calls]
        except (AgentRunError, ValueError):
            return []

    def turns(self, prompts: list[str], tools: list[dict], begin_turn, variables: str) -> str:
        from pydantic_ai import Agent, AgentRunError, ModelRetry, Tool, UsageLimits

        def adapt(tool: dict) -> Tool:
            def run(**arguments):
                try:
                    return tool["run"](**arguments)
                except RuntimeError as error:
                    raise ModelRetry(str(error)) from None

            return Tool.from_schema(run, *_definition(tool).values())

        adapted = [adapt(tool) for tool in tools]
        agent = Agent(self._model(), tools=adapted, retries=3, instructions=variables or None)
        limits = UsageLimits(request_limit=MAX_REQUESTS)

        async def play() -> str:
            history = []
            for prompt in prompts:
                begin_turn()
                try:
                    result = await agent.run(prompt, message_history=history, usage_limits=limits)
                    answer, history = result.output, result.all_messages()
                except AgentRunError:
                    answer = ""
            return answer

        return asyncio.run(play())
