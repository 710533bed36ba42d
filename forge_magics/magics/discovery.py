"""Find the notebook's own functions."""

from __future__ import annotations

import contextlib
import functools
import inspect
import sys
from typing import Any

from ..core.mentions import did_you_mean
from ..errors import InputError
from ..tools.marks import marks_of
from ..tools.signature import innermost
from ..tools.spec import ToolSpec, as_spec, named_spec


def notebook_functions(shell: Any) -> dict[str, Any]:
    return {
        name: value
        for name, value in list(shell.user_ns.items())
        if not name.startswith("_") and callable(value) and _is_own(name, value, shell)
    }


def _is_own(name: str, value: Any, shell: Any) -> bool:
    is_partial = isinstance(value, functools.partial)
    # Static look-ups only: a proxy or a mock answers to any attribute.
    wraps = not isinstance(value, type) and inspect.getattr_static(value, "__wrapped__", None)
    if not (inspect.isfunction(value) or is_partial or wraps):
        return False
    if getattr(innermost(value), "__globals__", None) is shell.user_global_ns:
        return True
    return is_partial and not any(
        module is not shell.user_module and getattr(module, "__dict__", {}).get(name) is value
        for module in list(sys.modules.values())
    )


def discover(shell: Any) -> tuple[list[ToolSpec], dict[str, str]]:
    """The tools, and the reason why each other function is not one."""
    tools: dict[str, ToolSpec] = {}
    skipped: dict[str, str] = {}
    for name, function in notebook_functions(shell).items():
        if marks_of(function).hidden:
            continue
        try:
            spec = named_spec(name, function)
        except InputError as reason:
            skipped[name] = str(reason).rstrip(".")
            continue
        if tools.setdefault(spec.name, spec).function is not function:
            skipped[name] = f"another tool is already named {spec.name}"
    return list(tools.values()), skipped


def chosen_tools(shell: Any, names: tuple[str, ...]) -> list[ToolSpec]:
    renamed = {marks_of(f).name: f for f in notebook_functions(shell).values()}
    specs: list[ToolSpec] = []
    for name in names:
        value = renamed[name] if name in renamed else look_up(shell, name, "--tools")
        if isinstance(value, list | tuple):
            specs += map(as_spec, value)
        elif callable(value):
            try:
                specs.append(named_spec(name.rpartition(".")[2], value))
            except InputError as reason:
                raise InputError(f"{name} can't be a tool: {reason}.") from None
        else:
            specs.append(as_spec(value))
    return specs


def look_up(shell: Any, path: str, option: str) -> Any:
    root, *attributes = path.split(".")
    value, missing, names = shell.user_ns.get(root), root, list(shell.user_ns)
    with contextlib.suppress(KeyError, AttributeError):
        value = shell.user_ns[root]
        for missing in attributes:
            names = dir(value)
            value = getattr(value, missing)
        return value
    advice = did_you_mean(missing, names)
    raise InputError(f"{option} names {path}, which the notebook has not defined.{advice}")
