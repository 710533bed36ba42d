"""Start llama.cpp's server: from the xllamacpp wheel, as llama-server, or as a llamafile."""

from __future__ import annotations

import contextlib
import errno
import importlib.util
import json
import math
import os
import re
import secrets
import shutil
import subprocess
import sys
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path
from typing import Any

import psutil

from ..core.events import Progress, Watch
from ..errors import InputError, ServerError
from ..models import weights
from ..storage.files import cache_folder, replacing, short_hash
from ..wires.openai import OpenAIWire
from .attach import attach_openai
from .plan import CONTEXT, Plan, Running, gguf_identity, template_text
from .process import ServerProcess, claim_port

CGROUP = Path("/sys/fs/cgroup")
_INSTALL = {
    "llama-server": "`conda install -c conda-forge llama.cpp` or `brew install llama.cpp`",
    "llamafile": "a download from github.com/mozilla-ai/llamafile/releases",
    "ollama": "`conda install -c conda-forge ollama` or a download from ollama.com",
}
# llama-server's flags, as attributes of the embedded engine's parameters.
_VALUE_FLAGS: dict[tuple[str, ...], tuple[str, Callable[[str], Any]]] = {
    ("--ctx-size", "-c"): ("n_ctx", int),
    ("--threads", "-t"): ("cpuparams.n_threads", int),
    ("--batch-size", "-b"): ("n_batch", int),
    ("--ubatch-size", "-ub"): ("n_ubatch", int),
    ("--gpu-layers", "-ngl", "--n-gpu-layers"): ("n_gpu_layers", int),
    ("--flash-attn", "-fa"): ("flash_attn_type", {"on": 1, "off": 0, "auto": -1}.__getitem__),
    ("--cache-ram",): ("cache_ram_mib", int),
    ("--temp",): ("sampling.temp", float),
    ("--top-k",): ("sampling.top_k", int),
    ("--top-p",): ("sampling.top_p", float),
    ("--min-p",): ("sampling.min_p", float),
    ("--repeat-penalty",): ("sampling.penalty_repeat", float),
}
_SWITCHES = {
    "--jinja": ("use_jinja", True),
    "--no-jinja": ("use_jinja", False),
    "--metrics": ("endpoint_metrics", True),
}


def find_program(name: str, given: str | None) -> str:
    wanted = os.path.expanduser(given or name)
    found = shutil.which(wanted) or (wanted if given and os.path.isfile(wanted) else None)
    if found is None:
        where = f"There is no program {given}" if given else f"{name} is not on PATH"
        raise InputError(f"{where}. Get it with {_INSTALL[name]}, or pass --program PATH.")
    return os.path.abspath(found)


def start_embedded(plan: Plan, watch: Watch) -> Running:
    if not importlib.util.find_spec("xllamacpp"):
        raise InputError(
            "The embedded backend needs xllamacpp, which has no wheel for this machine. Use "
            "ollama or llama-server, or build it with `pip install xllamacpp`."
        )
    overrides = _engine_settings(plan.flags)
    file = weights.resolve(plan.model, watch)
    port, slots = claim_port(plan.port), plan.slots or 1
    settings = {
        "model.path": str(file),
        "port": port,
        "n_ctx": (plan.ctx or CONTEXT) * slots,
        "n_parallel": slots,
        "cpuparams.n_threads": _threads(),
        "cache_ram_mib": 2048,
        "ui": False,
        "warmup": False,
    }
    if template := plan.template(gguf_identity(file), "jinja", watch):
        settings["chat_template"] = str(_clean_copy(template))
    if adapter := plan.adapter_for(file):
        settings["lora_adapters"] = [str(adapter)]
    engine = str(Path(__file__).with_name("engine.py"))
    command = [sys.executable, engine, json.dumps(settings | overrides)]
    running = _launch(command, port, _new_key(), file.stem, None, watch)
    assert running.process
    running.device = "".join(re.findall("^computing on (.+)", running.process.log(5000), re.M))
    return running


def start_program(plan: Plan, watch: Watch) -> Running:
    if plan.url:
        return attach_openai(replace(plan, model=plan.model or "model"), watch)
    if plan.model and plan.model.lower().endswith((".llamafile", ".llamafile.exe")):
        file = Path(plan.model).expanduser().absolute()
        if not file.is_file():
            raise InputError(f"There is no file {plan.model}.")
        command, usage = _runnable(str(file))
    else:
        command, usage = _runnable(find_program(plan.backend, plan.program))
        file = weights.resolve(plan.model, watch)
        command += ["-m", str(file)]
    port, slots, key = claim_port(plan.port), plan.slots or 1, _new_key()
    has_jinja = "--jinja" in usage
    command += [
        flag for flag in ("--server", "--nobrowser") if re.search(rf"{flag}(?![\w-])", usage)
    ]
    command += ["--host", "127.0.0.1", "--port", str(port)]
    command += ["-c", str((plan.ctx or CONTEXT) * slots), "-np", str(slots)]
    if "--api-key" in usage and "LLAMA_API_KEY" not in usage and not has_jinja:
        command += ["--api-key", key]
    if has_jinja:
        command.append("--jinja")
        if template := plan.template(gguf_identity(file), "jinja", watch):
            command += ["--chat-template-file", str(_clean_copy(template))]
    elif plan.chat_template:
        raise InputError(f"This {plan.backend} is too old for --chat-template: it has no --jinja.")
    tools = None if has_jinja else False
    takes_one = plan.backend == "llama-server" and has_jinja and "--lora" in usage
    if adapter := takes_one and plan.adapter_for(file):
        command += ["--lora", str(adapter)]
    running = _launch([*command, *plan.flags], port, key, file.stem, tools, watch)
    if adapter:
        _switch_adapter_off(running, watch)
    return running


def _switch_adapter_off(running: Running, watch: Watch) -> None:
    """Each request that wants it then says so. The flags for this differ between builds."""
    assert isinstance(running.wire, OpenAIWire) and running.process
    try:
        running.wire.transport.json("/lora-adapters", watch, [{"id": 0, "scale": 0}])
    except BaseException:
        running.process.stop()
        raise


def _new_key() -> str:
    return secrets.token_hex(24)


def _launch(
    command: list[str], port: int, key: str, name: str, tools: bool | None, watch: Watch
) -> Running:
    watch.emit(Progress(f"Loading {name}"))
    process = ServerProcess(command, {"LLAMA_API_KEY": key}, port, key)
    process.wait_until_ready("/health", watch)
    return Running(OpenAIWire(process.url, name, key, tools), process.url, process)


def _runnable(program: str) -> tuple[list[str], str]:
    """The command that runs `program`, and the help text that says which flags it has."""
    try:
        try:
            return [program], _usage([program])
        except OSError as error:
            # A llamafile is also a shell script, for systems that can't run it directly.
            if error.errno not in (errno.ENOEXEC, errno.EACCES):
                raise
            return ["sh", program], _usage(["sh", program])
    except (OSError, subprocess.TimeoutExpired) as error:
        raise ServerError(f"Can't run {program}: {error}") from None


def _usage(command: list[str]) -> str:
    # llamafile lists its server's flags only after --server.
    asks = [["--help"], ["--server", "--help"]]
    usage = ""
    for ask in asks:
        if "--jinja" not in usage and "--nobrowser" not in usage:
            done = subprocess.run(
                [*command, *ask], stdin=subprocess.DEVNULL, capture_output=True, timeout=60
            )
            usage += (done.stdout + done.stderr).decode(errors="replace")
    return usage


def _clean_copy(template: Path) -> Path:
    """llama.cpp would pass a byte-order mark and carriage returns on to the model."""
    text = template_text(template)
    if text.encode() == template.read_bytes():
        return template
    copy = cache_folder("templates") / f"{short_hash(text)}.jinja"
    with replacing(copy) as draft:
        draft.write_bytes(text.encode())
    return copy


def _threads() -> int:
    cores = psutil.cpu_count(logical=False) or os.cpu_count() or 1
    allowed = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else cores
    return int(min(cores, allowed, _quota()))


def _quota() -> float:
    """The CPUs that a container may use. With more threads than that, the engine crawls."""
    for names in (["cpu.max"], ["cpu/cpu.cfs_quota_us", "cpu/cpu.cfs_period_us"]):
        with contextlib.suppress(OSError, ValueError):
            quota, period = " ".join((CGROUP / name).read_text() for name in names).split()
            if int(quota) > 0:
                return max(1, int(quota) // int(period))
    return math.inf


def _engine_settings(flags: tuple[str, ...]) -> dict[str, Any]:
    takes_value = {flag: target for names, target in _VALUE_FLAGS.items() for flag in names}
    settings: dict[str, Any] = {}
    words = (part for flag in flags for part in flag.split("=", 1))
    for flag in words:
        if flag in _SWITCHES:
            settings.update([_SWITCHES[flag]])
        elif flag in takes_value:
            attribute, read = takes_value[flag]
            value = next(words, "")
            try:
                settings[attribute] = read(value)
            except (ValueError, KeyError):
                raise InputError(f"{value!r} is not a value for {flag}.") from None
        else:
            known = " ".join([*(names[0] for names in _VALUE_FLAGS), *_SWITCHES])
            raise InputError(
                f"The embedded backend has no flag {flag}. It takes {known}. "
                "The llama-server backend takes any."
            )
    return settings
