"""Run as a script: OWNER_PID COMMAND... The command gets our streams, and ends with the owner."""

from __future__ import annotations

import contextlib
import signal
import subprocess
import sys
import time

import psutil


def main() -> None:
    owner = psutil.Process(int(sys.argv[1]))
    # Some front ends interrupt every descendant of the kernel. The server inherits this.
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    server = subprocess.Popen(sys.argv[2:])
    with contextlib.suppress(psutil.Error):
        while server.poll() is None and owner.is_running() and owner.status() != "zombie":
            time.sleep(0.1)
    for member in psutil.Process().children(recursive=True):
        with contextlib.suppress(psutil.Error):
            member.kill()
    print(f"(it exited with code {server.wait()})", file=sys.stderr)


if __name__ == "__main__":
    main()
