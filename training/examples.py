"""From written notebooks to batches of tokens, varied a little at every pass."""

from __future__ import annotations

import contextlib
import functools
import itertools
import random
import re
import zlib
from collections.abc import Iterator
from dataclasses import dataclass, field, replace

from tokenizers import Tokenizer

from forge_magics.core.messages import Message
from forge_magics.modes.prompt import FAILED_BEFORE
from forge_magics.modes.prompt import compact_text as prompt

from .network import base_folder
from .notebooks import Conversation, Notebook
from .playing import TAUGHT, Stage

CONVERSATIONS_A_BATCH = 18
# How often each variation is made.
_SHUFFLED, _NAMES_HIDDEN, _WITH_CHART = 0.8, 0.12, 0.3
_FOLLOWS_ANOTHER, _FAILS_AGAIN, _ENDS_AT_ITS_CALL, _SLIPS = 0.2, 0.15, 0.75, 0.16
# A table of dozens of rows takes the time of six conversations, and teaches no more than one.
_LONG_RESULT, _LONG_ONES_KEPT = 420, 0.15
# An answer can be put many ways. What counts in it is what it copies from the results.
_WEIGHT_OF_WORDING = 0.2
_IS_CUT = "is cut"


@dataclass
class Batch:
    # The opening, and then each conversation.
    parts: list[list[int]] = field(default_factory=list)
    # How much each token counts, through all the parts.
    weights: list[float] = field(default_factory=list)
    # The span of each reply that is a call.
    calls: list[range] = field(default_factory=list)


@functools.cache
def tokenizer() -> Tokenizer:
    return Tokenizer.from_file(str(base_folder() / "tokenizer.json"))


def is_held_out(book: Notebook) -> bool:
    """A few notebooks are never trained on, to show what carries over."""
    return zlib.crc32(book.title.encode()) % 50 == 0


def shares(book: Notebook, rng: random.Random) -> Iterator[Notebook]:
    """The notebook with a batch's worth of its conversations, until all are used."""
    conversations = rng.sample(book.conversations, len(book.conversations))
    # A long opening is worth reading only once.
    count = round(len(conversations) / max(CONVERSATIONS_A_BATCH, len(book.functions))) or 1
    for at in range(count):
        yield replace(book, conversations=tuple(conversations[at::count]))


def cut_down(book: Notebook, rng: random.Random) -> Notebook:
    """A few of its functions, and the conversations that call only those, as on a first day.

    Written notebooks with so few are mostly services, which often have to decline. Here one
    conversation does.
    """
    names = [line.partition("(")[0] for line in book.functions]
    called = {
        it: {text.partition("(")[0] for mark, text in it.lines if mark in "CX+"}
        for it in book.conversations
    }
    choices = [
        set(rng.sample(names, min(count, len(names)))) for count in rng.choices((1, 2, 3)) * 12
    ]
    kept = max(choices, key=lambda some: sum(set() < used <= some for used in called.values()))
    calling = [it for it, used in called.items() if set() < used <= kept]
    conversations = (*calling, *[it for it, used in called.items() if not used][:1])
    functions = tuple(line for line in book.functions if line.partition("(")[0] in kept)
    return replace(book, functions=functions, conversations=conversations)


def batch_of(book: Notebook, rng: random.Random) -> Batch:
    book = _varied(book, rng)
    draws = any(text.startswith("chart(") for it in book.conversations for _, text in it.lines)
    stage = Stage(book, rng, with_chart=draws or rng.random() < _WITH_CHART)
    opening = tokenizer().encode(prompt.opening(stage.situation())).ids
    batch = Batch([opening], [0.0] * len(opening))
    for messages in _played(book, stage, rng):
        if _ends_plainly(messages) and rng.random() < _ENDS_AT_ITS_CALL:
            # Without the answer's first word, it would see too few calls that are the last.
            begun = messages[-1] | {_IS_CUT: True}
            messages = messages[:-2] if messages[-2]["name"] == "sql" else [*messages[:-1], begun]
        _add(batch, messages, prompt.query_tool(stage.situation()))
    return batch


def _varied(book: Notebook, rng: random.Random) -> Notebook:
    if rng.random() < _SHUFFLED:
        book = replace(book, functions=tuple(rng.sample(book.functions, len(book.functions))))
    return _with_names_hidden(book, rng) if rng.random() < _NAMES_HIDDEN else book


def _with_names_hidden(book: Notebook, rng: random.Random) -> Notebook:
    """With only initials for a name, the model must read the docstring."""
    names = {line.partition("(")[0]: line.partition("  # ")[2] for line in book.functions}
    said = " ".join(t for it in book.conversations for mark, t in it.lines if mark in "UARS")
    hidden = {
        name: "".join(word[0] for word in re.findall(r"[a-zA-Z][a-z]*", name)) + str(number)
        for number, name in enumerate(rng.sample(list(names), len(names)), 1)
        if len(names[name].split()) > 3 and name not in said + " ".join(names.values())
    }

    def renamed(text: str) -> str:
        return re.sub(r"^\w+(?=\()", lambda name: hidden.get(name[0], name[0]), text)

    conversations = (
        Conversation(it.place, tuple((mark, renamed(text)) for mark, text in it.lines))
        for it in book.conversations
    )
    functions = tuple(map(renamed, book.functions))
    return replace(book, functions=functions, conversations=tuple(conversations))


def _played(book: Notebook, stage: Stage, rng: random.Random) -> list[list[Message]]:
    """In a real notebook the turns before are often about something else, so some are joined."""
    played: list[list[Message]] = []
    may_follow = False
    for conversation in book.conversations:
        has_system = conversation.lines[0][0] == "S"
        follows = may_follow and not has_system and rng.random() < _FOLLOWS_ANOTHER
        if not follows:
            stage.begin()
        may_follow = False
        # A query may find nothing in these random rows.
        with contextlib.suppress(ValueError, SyntaxError):
            stage.play(conversation, _SLIPS)
            is_long = any(len(message["content"]) > _LONG_RESULT for message in stage.messages)
            if is_long and rng.random() > _LONG_ONES_KEPT:
                continue
            played[len(played) - follows :] = [list(stage.messages)]
            may_follow = not has_system
    return [_with_repeats(messages, rng) for messages in played]


def _with_repeats(messages: list[Message], rng: random.Random) -> list[Message]:
    """What the model reads when it has sent a failed call again."""
    result = messages[:1]
    for before, message in itertools.pairwise(messages):
        result.append(message)
        is_alone = len(before.get("tool_calls", [])) == 1
        if is_alone and message["content"].startswith("Error: ") and rng.random() < _FAILS_AGAIN:
            result += [before | {TAUGHT: False}, message | {"content": FAILED_BEFORE}]
    return result


def _ends_plainly(messages: list[Message]) -> bool:
    """An answer from a query or from one value is soon learnt, and takes time from the calls."""
    if [message["role"] for message in messages[-3:-1]] != ["assistant", "tool"]:
        return False
    name, result = messages[-2]["name"], messages[-2]["content"]
    return result.startswith("result_") if name == "sql" else " " not in result


def _add(batch: Batch, messages: list[Message], query_tool: str | None) -> None:
    part: list[int] = []
    in_results: set[str] = set()
    for text, reply in prompt.pieces(messages, query_tool):
        ids = tokenizer().encode(text).ids[: 1 if reply and _IS_CUT in reply else None]
        words = [tokenizer().decode([token]).strip() for token in ids]
        weights = [float(bool(reply and reply[TAUGHT]))] * len(ids)
        if reply and reply[TAUGHT] and "tool_calls" in reply:
            batch.calls.append(range(len(batch.weights), len(batch.weights) + len(ids)))
        elif reply and reply[TAUGHT]:
            copied = (word in in_results and word.isalnum() for word in words[1:])
            weights[1:] = [1.0 if is_copied else _WEIGHT_OF_WORDING for is_copied in copied]
        elif text.startswith("<tool_response>"):
            in_results.update(words)
        part += ids
        batch.weights += weights
    batch.parts.append(part)
