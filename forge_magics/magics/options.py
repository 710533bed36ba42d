"""Every magic's options: the one table behind parsing, help pages and completion."""

from __future__ import annotations

import argparse
import difflib
import functools
import re
from collections.abc import Mapping
from typing import Any, NoReturn

from ..backends.registry import BACKENDS
from ..core.settings import MAX_STEPS, MAX_TOKENS, MODES, TIMEOUT
from ..errors import InputError

MCP_TIMEOUT = 60


def _flag(help_text: str, **extra: Any) -> dict[str, Any]:
    return {"action": "store_true", "help": help_text, **extra}


def _value(metavar: str, help_text: str, **extra: Any) -> dict[str, Any]:
    return {"metavar": metavar, "help": help_text, **extra}


def _word(metavar: str, help_text: str) -> dict[str, Any]:
    return _value(metavar, help_text, nargs="?")


_OPTIONS: dict[str, dict[str, Any]] = {
    "--into": _value("VAR", "Store the result in a variable."),
    "--mode": {"choices": MODES, "type": str.lower, "help": "How tools reach the model."},
    "--tools": _value(
        "a,b", "Offer just these functions, modules, objects or MCP servers; or `all`."
    ),
    "--data": _value("a,b", "Frames, files or databases to query with SQL; `none` ends that."),
    "--no-tools": _flag("Offer no tools."),
    "--error": _flag("Send the last exception, with its cell. The prompt may be empty."),
    "--code": _flag("Put the answer's code in a new cell below, and don't run it."),
    "--image": _value("X", "Send a picture: a file, a PIL image or a figure.", action="append"),
    "server_name": _word("NAME", "A name for the server; or a .json file; or `stop`."),
    "stopped": _word("WHICH", "After `stop`, the one server to stop."),
    "--dry-run": _flag("Show the calls that the model proposes; run none, and keep no turn."),
    "--no-answer": _flag("Show the calls and results, and don't wait for a sentence."),
    "--all": _flag("The code of every turn, and not just the last."),
    "--require-call": _flag("The turn starts with a call, or the cell fails."),
    "--system": _value("TEXT", "The system prompt."),
    "--think": _flag("Ask for reasoning.", default=None),
    "--no-think": _flag("Turn reasoning off.", action="store_false", dest="think", default=None),
    "--conversation": _value("NAME", "Use this conversation.", default="main"),
    "--new": _flag("Start the conversation afresh."),
    "--schema": _value("MODEL", "Answer with an instance of this pydantic model."),
    "--confirm": _flag("Ask before every call."),
    "--yes": _flag("Approve every call of this cell."),
    "--server": _value("NAME", "Use the server with this name."),
    "--max-steps": _value("N", f"Steps with calls in a turn (default {MAX_STEPS}).", type=int),
    "--max-tokens": _value("N", f"Tokens in one reply (default {MAX_TOKENS}).", type=int),
    "--timeout": _value("S", f"Seconds for one reply (default {TIMEOUT:g}).", type=float),
    "--temperature": _value("T", "Sampling temperature.", type=float),
    "--seed": _value("N", "Sampling seed.", type=int),
    "--option": _value(
        "KEY=VALUE", "Goes to the backend; JSON, or else text. Repeatable.", action="append"
    ),
    "backend": _word("BACKEND", "A backend, or one of status, logs, models and stop."),
    "model": _word("MODEL", "A GGUF file, a folder, a hub repository, or the server's own name."),
    "--url": _value("URL", "Attach to a running server."),
    "--port": _value("N", "Listen on this port (default: a free one).", type=int),
    "--ctx": _value("N", "Context size for each slot, in tokens (default 8192).", type=int),
    "--slots": _value("N", "Requests served at once (default 1).", type=int),
    "--chat-template": _value("FILE", "Use this chat template."),
    "--no-adapter": _flag("Run the default model without our adapter."),
    "--api-key-env": _value("VAR", "The environment variable that holds the key."),
    "--name": _value("NAME", "Keep this server beside others, under a name."),
    "--program": _value("PATH", "The backend's program, if it is not on PATH."),
    "--tokenizer": _value("VAR", "The tokenizer of a transformers model that is loaded already."),
    "tool": _word("NAME", "Show exactly what the model is told about this tool."),
    "action": _word("ACTION", "clear, export or load."),
    "file": _word("FILE", "A .json file; export also writes .md."),
    "--runs": _value("N", "Repeat with N seeds, at temperature 0.7 unless one is given.", type=int),
    "--expect": _value("CALL", "A call that must be made, or `none`. Repeatable.", action="append"),
    "--contains": _value("TEXT", "Text that the answer must hold. Repeatable.", action="append"),
    "--cases": _value("VAR", "A list of dicts or a DataFrame with prompt, expect and contains."),
    "--servers": _value("a,b", "Compare these named servers too."),
    "--no-share": _flag("Run the tools anew in every run."),
    "target": _word("FILE", "The recording; or `off`; or `prune` to drop unused entries."),
    "--policy": {
        "choices": ("once", "replay", "record"),
        "type": str.lower,
        "help": "once (default) replays and records the rest; replay never asks a model; "
        "record starts afresh.",
    },
    "--varying": _value("a,b", "Tools whose results may differ on replay, such as a clock."),
    "frame": _value("FRAME", "A pandas, polars or Dask DataFrame, or a list of dicts."),
    "--labels": _value("a,b,c", "Give each row one of these; or a list, Enum or dict by name."),
    "--examples": _value("FRAME", "Worked examples: the prompt's columns, and `label`."),
    "--gold": _value("a,b", "The column of right labels, or one for each field of --schema."),
    "--min-confidence": _value("X", "Leave a label empty below this confidence.", type=float),
    "--fallback": _value("SERVER", "Ask this named server for the rows below --min-confidence."),
    "--limit": _value("N", "Ask only the first N rows.", type=int),
    "--checkpoint": _value("FILE", "Keep finished rows here, and resume from it."),
    "--concurrency": _value("N", "Rows at once (default: the server's slots).", type=int),
}
_HELP_FOR_ONE_MAGIC = {
    ("forge_mcp", "--timeout"): f"Seconds for the start and for each call (default {MCP_TIMEOUT})."
}
_MODEL = "--think --no-think --max-steps --max-tokens --timeout --temperature --seed --option"
_TURN = f"--into --tools --no-tools --system --confirm --yes --server --mode {_MODEL}"
_INSERTS = "{{name}} inserts a notebook variable, and \\{{ is a literal."

MAGICS: dict[str, tuple[str, str]] = {
    "%%chat": (
        "Run one turn of a conversation, with the notebook's functions as tools.\n\n"
        f"The cell is the prompt. {_INSERTS}\n"
        "--system, --tools, --no-tools and --data stay for the conversation. "
        "Temperature defaults to 0.",
        "--conversation --new --dry-run --require-call --no-answer --data --schema --error --code "
        f"--image {_TURN}",
    ),
    "%forge_server": (
        "Start a backend or attach to one. Alone, start the default or show the active one.\n\n"
        f"Backends: {', '.join(BACKENDS)}.\n"
        "Words after -- go to the server as they are.",
        "backend model --url --port --mode --ctx --slots --chat-template --api-key-env --name "
        "--program --tokenizer --no-adapter",
    ),
    "%forge_mcp": (
        "Start an MCP server or attach to one, and offer its tools. Alone, show the servers.\n\n"
        "NAME -- COMMAND... starts one, NAME --url URL attaches, and FILE.json reads mcpServers.",
        "server_name stopped --url --api-key-env --timeout",
    ),
    "%forge_tools": ("List the functions that are tools, and why any other is not.", "tool"),
    "%forge_history": (
        "Show the conversation with every request and raw reply; or clear, export or load it.",
        "action file --conversation",
    ),
    "%forge_code": (
        "Put Python that repeats the last turn's good calls in a new cell below, and don't run it.",
        "--all --conversation",
    ),
    "%%forge_compare": (
        "Run the cell's prompt in native and in prompt mode, and show them side by side.\n\n"
        "Every run starts from the conversation so far, and leaves it as it was.",
        "--runs --expect --contains --cases --servers --no-share --conversation --new --data "
        + _TURN,
    ),
    "%forge_record": (
        "Record the model's replies in a file, or replay them. Put it before %forge_server.",
        "target --policy --varying",
    ),
    "%%forge_map": (
        "Ask the cell's prompt for each row of a frame.\n\n"
        "{{column}} or {{row['any name']}} inserts the row's value. Only --tools are offered.",
        "frame --labels --examples --gold --min-confidence --fallback "
        f"--schema --limit --checkpoint --concurrency {_TURN}",
    ),
}

# A quote counts only at the start of a word or after its first `=`, and a backslash never does,
# so Windows paths, JSON and apostrophes arrive as typed.
_WORD = re.compile(
    r"""(?P<head>[\w.-]+=)?(?P<quote>["'])(?P<quoted>.*?)(?P=quote)(?=\s|$)"""
    r"|[\w.-]+=(?:\[.*?\]|\{.*?\})(?=\s+--|\s*$)"
    r"|(?:\{\{[^{}]*\}\}|\S)+"
)


class _Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        raise InputError(f"{message.removeprefix('argument ')}. See {self.prog}? for help.")


def spelled(magic: str) -> str:
    return next(name for name in MAGICS if name.lstrip("%") == magic)


def option_names(magic: str) -> list[str]:
    return MAGICS[spelled(magic)][1].split()


def help_page(magic: str) -> str:
    rows = []
    for name in option_names(magic):
        option = _OPTIONS[name]
        value = option.get("metavar") or "|".join(option.get("choices", ()))
        usage = f"{name} {value}".strip() if name.startswith("-") else value
        rows.append(f"  {usage:<28}{_HELP_FOR_ONE_MAGIC.get((magic, name), option['help'])}")
    return "\n".join([MAGICS[spelled(magic)][0], "", *rows])


@functools.cache
def _parser(magic: str) -> _Parser:
    parser = _Parser(prog=spelled(magic), add_help=False, allow_abbrev=False)
    for name in option_names(magic):
        parser.add_argument(name, **_OPTIONS[name])
    return parser


def split(line: str) -> list[str]:
    words = []
    for found in _WORD.finditer(line):
        if found["quote"]:
            words.append((found["head"] or "") + found["quoted"])
        elif found[0].startswith(("'", '"')):
            raise InputError(f"The quote that opens {found[0]} is never closed.")
        elif found[0] == "#":
            break
        else:
            words.append(found[0])
    return words


def parse(magic: str, line: str, variables: Mapping[str, Any]) -> argparse.Namespace:
    from ..chat.templates import Template

    words, flags = split(line), []
    if magic in ("forge_server", "forge_mcp") and "--" in words:
        words, flags = words[: words.index("--")], words[words.index("--") + 1 :]
    # Values are joined to their options first, so that inserted text can't become an option.
    joined: list[str] = []
    for word in words:
        option = _OPTIONS.get(joined[-1], {}) if joined and joined[-1].startswith("--") else {}
        if ("metavar" in option or "choices" in option) and not _is_option(word):
            joined[-1] += f"={word}"
        elif joined and _goes_on(joined[-1], word):
            joined[-1] += word
        else:
            name, equals, value = word.partition("=")
            joined.append(name.lower() + equals + value if word.startswith("--") else word)
    filled = [Template(word).fill(variables) for word in joined]
    arguments, unknown = _parser(magic).parse_known_intermixed_args(filled)
    if unknown:
        _refuse(magic, unknown[0].partition("=")[0])
    arguments.flags = tuple(Template(flag).fill(variables) for flag in flags)
    arguments.line = line
    return arguments


def _goes_on(before: str, word: str) -> bool:
    """A list as people type it, with a space beside a comma."""
    is_list = "," in _OPTIONS.get(before.partition("=")[0], {}).get("metavar", "")
    return is_list and not word.startswith("--") and "," in (before[-1], word[:1])


def _is_option(word: str) -> bool:
    return word.startswith("--") and word in _OPTIONS


def _refuse(magic: str, word: str) -> NoReturn:
    known = [name for name in option_names(magic) if name.startswith("--")]
    if magic == "forge_server" and word in ("--model", "--backend"):
        advice = "Write them as words: %forge_server BACKEND MODEL, such as embedded org/name."
    elif close := difflib.get_close_matches(word, known, 1) if word.startswith("-") else []:
        advice = f"Did you mean {close[0]}?"
    elif spelled(magic).startswith("%%") and not word.startswith("-"):
        advice = "The prompt goes on the next line, and a value with spaces goes in quotes."
    else:
        advice = f"See {spelled(magic)}? for help."
    raise InputError(f"{spelled(magic)} does not take {word}. {advice}")


def names_in(text: str) -> tuple[str, ...]:
    return tuple(dict.fromkeys(filter(None, map(str.strip, text.split(",")))))
