"""The names and constants that a function uses.

They come from bytecode, since lambdas and functions made by `exec` have no dependable source.
"""

from __future__ import annotations

import dis
import functools
import re
import sys
import types
from collections.abc import Iterator
from typing import Any

# Stand-ins for methods whose meaning depends on how many arguments they get.
PATH_REPLACE = "replace(path)"
URLOPEN_WITH_BODY = "urlopen(url, body)"
_LOADS = ("LOAD_GLOBAL", "LOAD_NAME", "LOAD_DEREF", "LOAD_FAST")


@functools.lru_cache(maxsize=1024)
def references(code: types.CodeType) -> tuple[list[list[str]], list[Any]]:
    """Each dotted name that the code uses, with local imports spelled out, and its constants."""
    chains: list[list[str]] = []
    constants: list[Any] = []
    imported: dict[str, list[str]] = {}
    module: list[str] = []
    importing: list[str] = []
    extending = False
    for inner in _with_nested(code):
        constants += [part for each in inner.co_consts if isinstance(each, tuple) for part in each]
        steps = list(dis.get_instructions(inner))
        for at, step in enumerate(steps):
            name = (
                step.argval[-1] if isinstance(step.argval, tuple) and step.argval else step.argval
            )
            # The "a" of text.count("a") is no file mode.
            is_for_method = extending and len(chains[-1]) > 1 and chains[-1][-1] != "open"
            if step.opname == "LOAD_CONST" and not (
                is_for_method and _kind(steps[at - 1]) == "LOAD_METHOD"
            ):
                constants.append(name)
            if "CONST" not in step.opname and str(name).startswith(("to_", "replace", "urlopen")):
                given = _positional_count(steps[at + 1 : at + 20], inner)
                if name.startswith("to_") and given == 0:
                    name = "(to text)"
                elif (name, given) in (("replace", 1), ("urlopen", 2)):
                    chains.insert(0, ["(value)", PATH_REPLACE if given == 1 else URLOPEN_WITH_BODY])
            if step.opname == "IMPORT_NAME":
                importing = module = name.split(".")
            elif step.opname == "IMPORT_FROM":
                importing = [*module, name]
                chains.append(importing)
            elif step.opname.startswith("STORE_") and importing:
                stored = step.argval[0] if isinstance(step.argval, tuple) else name
                imported[stored] = importing[:1] if stored == importing[0] else importing
                importing = []
            if step.opname in ("LOAD_ATTR", "LOAD_METHOD"):
                if not extending:
                    chains.append(["(value)"])
                chains[-1].append(name)
                extending = True
            elif step.opname != "EXTENDED_ARG":
                extending = any(load in step.opname for load in _LOADS)
                if extending:
                    local = "FAST" in step.opname
                    chains.append(list(imported.get(name, ["(value)" if local else name])))
    return chains, constants


def _kind(step: dis.Instruction) -> str:
    """Python 3.12 folded LOAD_METHOD into LOAD_ATTR, as the low bit of its argument."""
    folded = sys.version_info >= (3, 12) and step.opname == "LOAD_ATTR" and (step.arg or 0) & 1
    return "LOAD_METHOD" if folded else step.opname


def _positional_count(steps: list[dis.Instruction], code: types.CodeType) -> int | None:
    """Of the call that these steps lead up to, if its arguments are plain names and constants."""
    keywords: tuple[str, ...] = ()
    for step in steps:
        if step.opname in ("CALL", "CALL_KW", "CALL_METHOD", "CALL_FUNCTION", "CALL_FUNCTION_KW"):
            names_a_file = any(re.search("path|buf|file|name|con", word) for word in keywords)
            return (step.arg or 0) - len(keywords) + names_a_file
        if step.opname in ("KW_NAMES", "LOAD_CONST") and isinstance(
            code.co_consts[step.arg or 0], tuple
        ):
            keywords = tuple(map(str, code.co_consts[step.arg or 0]))
        elif not re.match("LOAD_(CONST|FAST|DEREF|SMALL)|PRECALL|PUSH_NULL", step.opname):
            break
    return None


def _with_nested(code: types.CodeType) -> Iterator[types.CodeType]:
    yield code
    for constant in code.co_consts:
        if isinstance(constant, types.CodeType):
            yield from _with_nested(constant)
