"""Runs a server, and ends it when its owner ends, however that happens.

Run as a script. The first line of standard input is the plan, as JSON. Any further input, the
end of input, or the owner's death ends the server and removes the plan's folder.
"""

from __future__ import annotations

import contextlib
import json
import os
import shutil
import signal
import subprocess
import sys
import threading
from pathlib import Path

import psutil


def _is_alive(process: psutil.Process) -> bool:
    try:
        return bool(process.is_running() and process.status() != psutil.STATUS_ZOMBIE)
    except psutil.Error:
        return False


def _end(server: subprocess.Popen[bytes]) -> None:
    family: list[psutil.Process] = []
    if server.poll() is None:
        with contextlib.suppress(psutil.Error):
            family = psutil.Process(server.pid).children(recursive=True)
        server.terminate()
        with contextlib.suppress(subprocess.TimeoutExpired):
            server.wait(2)
        server.kill()
    for member in family:
        with contextlib.suppress(psutil.Error):
            member.kill()
    server.wait()


def _report(folder: Path, name: str, number: int) -> None:
    (folder / "draft").write_text(str(number))
    (folder / "draft").replace(folder / name)


def main() -> None:
    plan = json.loads(sys.stdin.buffer.readline())
    owner = psutil.Process(plan["owner"])
    # Some front ends interrupt every descendant of the kernel, so stop being one.
    if sys.platform != "win32" and os.fork():
        os._exit(0)
    folder = Path(plan["folder"])
    told_to_stop = threading.Event()
    signal.signal(signal.SIGTERM, lambda *_: told_to_stop.set())

    def listen() -> None:
        os.read(sys.stdin.fileno(), 1)
        told_to_stop.set()

    with (folder / "log").open("ab", buffering=0) as log:
        try:
            server = subprocess.Popen(
                plan["command"], stdin=subprocess.DEVNULL, stdout=log, stderr=log
            )
        except OSError as error:
            log.write(str(error).encode())
            _report(folder, "exit", 127)
            return
    _report(folder, "pid", server.pid)
    threading.Thread(target=listen, daemon=True).start()
    # Forked workers hold the owner's end of the pipe open, so watch the owner as well.
    while not told_to_stop.wait(0.1) and _is_alive(owner):
        if server.returncode is None and server.poll() is not None:
            _report(folder, "exit", server.wait())
    _end(server)
    shutil.rmtree(folder, ignore_errors=True)


if __name__ == "__main__":
    main()
