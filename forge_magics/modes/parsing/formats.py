"""How model families mark calls and reasoning. To support another family, add a row."""

import functools
import re
from collections.abc import Iterable
from typing import NamedTuple

NAME = r"(?P<name>[\w.-]{1,128})"


class CallFormat(NamedTuple):
    """Markers around JSON calls, Python calls or further markers.

    `header` is a pattern for formats that write the name first and only the arguments after it.
    """

    opener: str
    closer: str = ""
    header: str = ""


class ArgumentTags(NamedTuple):
    """An XML-style argument; `key` is the pattern between the opener and the value."""

    opener: str
    key: str
    closer: str
    on_own_lines: bool = False


class ReasoningTags(NamedTuple):
    opener: str
    closer: str
    opener_may_be_in_prompt: bool = True


_HARMONY_HEADER = NAME + r"(?:[\w ]|<\|channel\|>|<\|constrain\|>){0,40}<\|message\|>"

CALL_FORMATS = (
    # Hermes, Qwen, SmolLM; with the header, GLM
    CallFormat("<tool_call>", "</tool_call>", NAME + r"(?=\s*(?:<arg_key>|</tool_call>|\{))"),
    # Llama 3, Qwen3-Coder
    CallFormat("<function=", "</function>", rf"[\"']?{NAME}[\"']?>"),
    CallFormat("<|python_tag|>", "<|eom_id|>"),
    CallFormat("<|python_start|>", "<|python_end|>"),
    # Mistral
    CallFormat("[TOOL_CALLS]", "", NAME + r"(?:\[CALL_ID\]\w+)?(?:\[ARGS\]|(?=\{))"),
    # Command R
    CallFormat("Action: ```json", "```"),
    CallFormat("<|START_ACTION|>", "<|END_ACTION|>"),
    # DeepSeek
    CallFormat("<｜tool▁calls▁begin｜>", "<｜tool▁calls▁end｜>"),
    CallFormat(
        "<｜tool▁call▁begin｜>",
        "<｜tool▁call▁end｜>",
        rf"(?:function<｜tool▁sep｜>)?{NAME}(?:<｜tool▁sep｜>|\n)",
    ),
    # Kimi
    CallFormat("<|tool_calls_section_begin|>", "<|tool_calls_section_end|>"),
    CallFormat(
        "<|tool_call_begin|>",
        "<|tool_call_end|>",
        NAME + r"(?::\d+)?\s*<\|tool_call_argument_begin\|>",
    ),
    # Granite, Phi
    CallFormat("<|tool_call|>", "<|/tool_call|>"),
    # Gemma
    CallFormat("```tool_code", "```"),
    CallFormat("```tool_call", "```"),
    # gpt-oss
    CallFormat("<|channel|>commentary to=", "<|call|>", _HARMONY_HEADER),
    CallFormat("<|channel|>analysis to=", "<|call|>", _HARMONY_HEADER),
    CallFormat("<|start|>assistant to=", "<|call|>", _HARMONY_HEADER),
    # LFM2
    CallFormat("<|tool_call_start|>", "<|tool_call_end|>"),
    # Nemotron
    CallFormat("<TOOLCALL>", "</TOOLCALL>"),
)

ARGUMENT_TAGS = (
    ArgumentTags("<parameter=", r"([^<>\n]+)>", "</parameter>", on_own_lines=True),
    ArgumentTags("<arg_key>", r"([^<>]+)</arg_key>\s*<arg_value>", "</arg_value>"),
)

REASONING_TAGS = (
    ReasoningTags("<think>", "</think>"),
    ReasoningTags("<thinking>", "</thinking>"),
    ReasoningTags("[THINK]", "[/THINK]"),
    ReasoningTags("<|START_THINKING|>", "<|END_THINKING|>"),
    ReasoningTags("<|channel|>analysis<|message|>", "<|end|>", opener_may_be_in_prompt=False),
)

SPECIAL_TOKENS = (
    "<|im_end|>",
    "<|endoftext|>",
    "<|eot_id|>",
    "<|end_of_text|>",
    "<end_of_turn>",
    "<｜end▁of▁sentence｜>",
    "<|START_RESPONSE|>",
    "<|END_RESPONSE|>",
    "<|END_OF_TURN_TOKEN|>",
    "<|start|>assistant",
    "<|channel|>final<|message|>",
    "<|channel|>commentary<|message|>",
    "<|end|>",
    "<|return|>",
)

NAME_KEYS = ("name", "tool_name", "tool", "function")
ARGUMENT_KEYS = ("arguments", "parameters", "args", "input")
WRAPPER_KEYS = ("tool_calls", "tool_call", "function_call", "function")
BOOKKEEPING_KEYS = ("id", "tool_call_id", "type", "index")
NAMESPACES = ("functions.", "default_api.")
CALL_FENCE_LANGUAGES = ("", "json", "xml", "python", "py")

FORMAT_BY_OPENER = {form.opener: form for form in CALL_FORMATS}
REASONING_BY_OPENER = {tags.opener: tags for tags in REASONING_TAGS}
LONE_REASONING_CLOSERS = tuple(t.closer for t in REASONING_TAGS if t.opener_may_be_in_prompt)
CALL_CLOSERS = tuple(form.closer for form in CALL_FORMATS if form.closer.strip("`"))
NON_CALL_TAGS = (*REASONING_BY_OPENER, *LONE_REASONING_CLOSERS, *SPECIAL_TOKENS)
ALL_TAGS = (*NON_CALL_TAGS, *FORMAT_BY_OPENER, *CALL_CLOSERS)


def any_of(literals: Iterable[str]) -> str:
    """A pattern that matches the longest of the literals."""
    return _alternation(tuple(literals))


@functools.lru_cache(maxsize=64)
def _alternation(literals: tuple[str, ...]) -> str:
    return "|".join(map(re.escape, sorted(literals, key=len, reverse=True))) or "(?!)"
