"""Does a function visibly do something to ask about? effects.py watches for the rest."""

from __future__ import annotations

import builtins
import contextlib
import functools
import inspect
import io
import itertools
import re
import types
from typing import Any

from .bytecode import OPEN_TO_WRITE, PATH_REPLACE, URLOPEN_WITH_BODY, references
from .marks import marks_of
from .signature import innermost

# What it does; full names that do it; method names that do it on any object.
_RISKS = (
    (
        "deletes files",
        r"(os|posix|nt)\.(remove|unlink|rmdir|removedirs)|shutil\.rmtree|send2trash.*",
        r"unlink|rmdir|rmtree",
    ),
    (
        "writes files",
        r"(os|posix|nt)\.(rename|renames|replace|f?truncate|write|mkdir|makedirs|chmod|chown"
        r"|symlink|link)|shutil\.(move|copy\w*|\w+_archive)|numpy\.save\w*|torch\.save"
        r"|(pickle|joblib)\.dump|shelve\.open|.*\burlretrieve",
        r"write_(text|bytes|csv|parquet|json|ndjson|excel|ipc|html|image|delta)|sink_\w+|touch"
        r"|to_(csv|parquet|excel|pickle|feather|hdf|netcdf|zarr|stata|file)|tofile|savefig|save"
        r"|mkdir|extractall|chmod|symlink_to|to_(json|html|latex|markdown|xml)",
    ),
    (
        "runs commands",
        r"(os|posix|nt)\.(system|popen|exec\w+|spawn\w+|kill\w*|startfile)|pty\.spawn|pexpect\..*"
        r"|subprocess\.(run|call|check_\w+|Popen|get\w*output)|asyncio.*create_subprocess_\w+"
        r"|get_ipython\.system",
        r"getoutput|run_(line|cell)_magic|run_cell",
    ),
    ("runs SQL", r"", r"execute(many|script)?|exec_driver_sql|(read|to)_sql\w*|sql|\w+_database"),
    (
        "posts to the network",
        r"(requests|httpx|aiohttp|urllib3)\..*\b(put|patch|delete|request)|smtplib\..*|ftplib\..*",
        r"post|sendall|sendto|sendmail|send_message|(delete|terminate|upload|put)_\w+",
    ),
    (
        "evaluates code",
        r"(builtins\.)?(eval|exec|__import__)|_?pickle\.loads?|runpy\..*|sympy.*(sympify|parse_expr)",
        r"query|eval",
    ),
)
_HTTP_LIBRARIES = re.compile(r"requests|httpx|aiohttp|urllib")


def risk_of(function: Any) -> str | None:
    """Such as "deletes files", or None."""
    home = getattr(innermost(function), "__globals__", None)
    seen: dict[Any, Any] = {}
    pending = [function]
    while pending:
        target = pending.pop()
        # A method is a new object at each look-up.
        key = (id(target.__func__), id(target.__self__)) if inspect.ismethod(target) else id(target)
        if key in seen:
            continue
        seen[key] = target
        if callable(target) and marks_of(innermost(target)).confirm:
            return "calls a function marked confirm=True"
        if isinstance(target, functools.partial):
            pending += [target.func, *target.args, *target.keywords.values()]
        elif isinstance(target, dict | list | tuple):
            members = target.values() if isinstance(target, dict) else target
            pending += [member for member in itertools.islice(members, 100) if callable(member)]
        elif isinstance(target, types.FunctionType) and target.__globals__ is home:
            if risk := _named_risk(_full_name(target), []) or _read(target, pending):
                return risk
        elif callable(target):
            if risk := _named_risk(_full_name(target), _method_name(target)):
                return risk
            pending += _parts(target)
    return None


def _method_name(target: Any) -> list[str]:
    is_bound = inspect.ismethod(target) or inspect.isbuiltin(target)
    return [target.__name__] if is_bound else []


def _parts(target: Any) -> list[Any]:
    """What else runs when a wrapper, a bound method or a class is called."""
    parts = [inspect.getattr_static(target, "__wrapped__", None)]
    if inspect.ismethod(target) and _HTTP_LIBRARIES.match(type(target.__self__).__module__):
        # Inside, a client's `get` goes the same way as its `post`.
        return []
    if inspect.ismethod(target):
        names = getattr(getattr(target.__func__, "__code__", None), "co_names", ())
        parts += [target.__func__, *(_attribute(target.__self__, name) for name in names)]
    elif isinstance(target, types.FunctionType):
        parts += [value for value in _closure(target).values() if callable(value)]
    else:
        parts.append(_attribute(target, "__init__" if isinstance(target, type) else "__call__"))
    return parts


def _read(function: types.FunctionType, pending: list[Any]) -> str | None:
    scope = {**vars(builtins), **function.__globals__, **_closure(function)}
    chains, constants = references(function.__code__)
    defaults = [*(function.__defaults__ or ()), *(function.__kwdefaults__ or {}).values()]
    attributes = {name for chain in chains for name in chain[1:]}
    names = set(map(_full_name, function.__annotations__.values()))
    parses_urls = any(chain[-1] in ("urlparse", "urlsplit") for chain in chains)
    for root, *path in chains:
        value = scope.get(root)
        origin = value.__name__ if inspect.ismodule(value) else root
        name = ".".join([origin, *path])
        if risk := _named_risk(name, [] if parses_urls and path == ["query"] else path):
            return risk
        names |= {name, _full_name(value), type(value).__module__}
        if isinstance(value, io.IOBase) and {"write", "writelines"} & set(path):
            return "writes files"
        pending += [value] if isinstance(value, dict | list | tuple) else []
        for attribute in path:
            value = _attribute(value, attribute)
        pending.append(value)
    pending += [default for default in defaults if callable(default)]
    # An object's class is not known before it runs, so any notebook method of that name counts.
    for kind in scope.values():
        if isinstance(kind, type) and kind.__module__ == function.__module__:
            pending += [_attribute(kind, attribute) for attribute in attributes & vars(kind).keys()]
    texts = {text for text in [*constants, *defaults] if isinstance(text, str)}
    if OPEN_TO_WRITE in attributes:
        return "writes files"
    if {"rename", PATH_REPLACE} & attributes and any(n.startswith("pathlib") for n in names):
        return "writes files"
    sends = attributes & {"put", "patch", "delete"} or {text.upper() for text in texts} & {
        "POST",
        "PUT",
        "PATCH",
        "DELETE",
    }
    uploads = ("data" in texts or URLOPEN_WITH_BODY in attributes) and any(
        name.endswith(("urlopen", "Request")) for name in names
    )
    if (sends or uploads) and any(_HTTP_LIBRARIES.match(name) for name in names):
        return "posts to the network"
    return "runs commands" if "get_ipython" in names and "system" in attributes else None


def _named_risk(name: str, methods: list[str]) -> str | None:
    for risk, full_names, method_names in _RISKS:
        if name and re.fullmatch(full_names, name):
            return risk
        if any(re.fullmatch(method_names, method) for method in methods):
            return risk
    return None


def _closure(function: types.FunctionType) -> dict[str, Any]:
    values = {}
    for name, cell in zip(function.__code__.co_freevars, function.__closure__ or (), strict=True):
        with contextlib.suppress(ValueError):
            values[name] = cell.cell_contents
    return values


def _attribute(owner: Any, name: str) -> Any:
    """Look an attribute up without running a property."""
    value = inspect.getattr_static(owner, name, None)
    if isinstance(value, staticmethod | classmethod):
        return value.__func__
    in_class = isinstance(value, types.FunctionType) and hasattr(type(owner), name)
    return types.MethodType(value, owner) if in_class else value


def _full_name(value: Any) -> str:
    if inspect.isroutine(value) or isinstance(value, type):
        return f"{getattr(value, '__module__', '')}.{getattr(value, '__qualname__', '')}"
    return ""
