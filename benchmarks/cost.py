"""What forge-magics itself costs, apart from any model.

python benchmarks/cost.py [overhead] [data] [recording] [map] [conversion]
"""

import asyncio
import json
import multiprocessing
import resource
import socket
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import psutil

sys.path.insert(0, str(Path(__file__).parent.parent / "tests"))
from frontends import Kernel

EVENT = {"choices": [{"delta": {"content": "ok"}, "finish_reason": "stop"}]}
BODY = f"data: {json.dumps(EVENT)}\n\ndata: [DONE]\n\n".encode()


def serve(listener: socket.socket, delay: float) -> None:
    """A scripted server that answers every chat request with "ok" after `delay` seconds."""

    async def answer(reader, writer) -> None:
        try:
            while head := (await reader.readuntil(b"\r\n\r\n")).lower():
                if head.startswith(b"get"):
                    writer.write(b"HTTP/1.1 404 No\r\nContent-Length: 0\r\n\r\n")
                    continue
                await reader.readexactly(int(head.split(b"content-length:")[1].split()[0]))
                await asyncio.sleep(delay)
                writer.write(b"HTTP/1.1 200 OK\r\nContent-Length: %d\r\n\r\n%s" % (len(BODY), BODY))
        except (asyncio.IncompleteReadError, ConnectionError):
            writer.close()

    async def forever() -> None:
        await (await asyncio.start_server(answer, sock=listener)).serve_forever()

    asyncio.run(forever())


def kernel_with_server(delay: float) -> Kernel:
    listener = socket.create_server(("127.0.0.1", 0), backlog=256)
    multiprocessing.Process(target=serve, args=(listener, delay), daemon=True).start()
    kernel = Kernel(tempfile.gettempdir())
    kernel.run("import os, time, timeit, statistics; magic = get_ipython().run_cell_magic")
    kernel.before = memory(kernel)
    kernel.run(f"%forge_server openai m --url 127.0.0.1:{listener.getsockname()[1]}")
    kernel.run("from forge_magics import Conversation, OpenAIClient, ToolSpec")
    kernel.run(f"client = OpenAIClient('m', '127.0.0.1:{listener.getsockname()[1]}')")
    return kernel


def memory(kernel: Kernel) -> float:
    return psutil.Process(int(kernel.value("os.getpid()"))).memory_info().rss / 1e6


def milliseconds(kernel: Kernel, statement: str, repeat: int = 15) -> str:
    timing = f"statistics.median(timeit.repeat(lambda: {statement}, number=1, repeat={repeat}))"
    return f"{float(kernel.value(timing)) * 1000:.1f} ms"


def overhead() -> None:
    load = (
        "from IPython import InteractiveShell; import time; shell = InteractiveShell.instance();"
        "t = time.perf_counter(); shell.run_line_magic('load_ext', 'forge_magics');"
        "print(time.perf_counter() - t)"
    )
    times = [float(subprocess.check_output([sys.executable, "-c", load])) for _ in range(5)]
    print(f"%load_ext: {statistics.median(times) * 1000:.0f} ms")
    kernel = kernel_with_server(0)
    for count in (20, 200):
        tool = 'def tool_{}(city: str, days: int = 1):\n    "The forecast, number {}."'
        kernel.run("\n".join(tool.format(number, number) for number in range(count)))
        print(
            f"A %%chat cell with {count} tools:",
            milliseconds(kernel, "magic('chat', '--new', 'Hi')"),
        )
        kernel.run(
            f"tools = [ToolSpec.from_function(globals()[f'tool_{{n}}']) for n in range({count})]"
        )
        print("  one request of it:", milliseconds(kernel, "Conversation(client, tools).ask('Hi')"))
        if count == 20:
            print(f"Memory added to the kernel: {memory(kernel) - kernel.before:.0f} MB")
            for turns in (100, 200):
                kernel.run("for _ in range(100): magic('chat', '', 'Hi')")
                print(
                    f"  after {turns} turns:",
                    milliseconds(kernel, "magic('chat', '--dry-run', 'Hi')"),
                )
    kernel.close()


def data() -> None:
    import numpy as np
    import pandas as pd

    from forge_magics.modes.parsing import parse_reply
    from forge_magics.recording.recorder import Recorder
    from forge_magics.tools.results import tell

    def timed(what: str, work) -> None:
        started = time.perf_counter()
        work()
        print(f"{what}: {(time.perf_counter() - started) * 1000:.0f} ms")

    for shape in ((10_000_000, 5), (1000, 2000)):
        frame = pd.DataFrame(np.zeros(shape))
        timed(f"Summarizing a frame of {shape}", lambda frame=frame: tell(frame))
    for size in (250_000, 1_000_000):
        timed(
            f"Parsing {size} unbalanced brackets",
            lambda size=size: parse_reply("{[" * (size // 2), {"f": {}}),
        )
    sample = Path(__file__).parent.parent / "notebooks/recordings/01_quickstart.jsonl"
    header, *entries = sample.read_bytes().splitlines(keepends=True)
    with tempfile.TemporaryDirectory() as folder:
        file = Path(folder, "large.jsonl")
        file.write_bytes(header + b"".join((entries * 10_000)[:10_000]))
        timed(
            f"Opening 10,000 recorded steps ({file.stat().st_size / 1e6:.0f} MB)",
            lambda: Recorder(file, "once"),
        )


def recording() -> None:
    sample = Path(__file__).parent.parent / "notebooks/recordings/01_quickstart.jsonl"
    header, first, *_ = sample.read_bytes().splitlines(keepends=True)
    kernel = kernel_with_server(0)
    for count in (20, 20_000):
        with tempfile.TemporaryDirectory() as folder:
            (file := Path(folder, "r.jsonl")).write_bytes(header + first * count)
            kernel.run(f'%forge_record "{file}"')
            cell = "magic('chat', '--new', f'Hi {time.time_ns()}')"
            print(f"One more entry in a recording of {count}:", milliseconds(kernel, cell))
    kernel.close()


def map_rows() -> None:
    def run(delay: float, rows: int) -> tuple[float, float]:
        kernel = kernel_with_server(delay)
        kernel.run(f"import pandas; frame = pandas.DataFrame({{'n': range({rows})}})")
        kernel.run("%%forge_map frame --limit 200 --concurrency 32 --into out\nWarm {{n}}")
        before, started = memory(kernel), time.perf_counter()
        kernel.run("%%forge_map frame --concurrency 32 --into out\nRow {{n}}", timeout=900)
        seconds = time.perf_counter() - started
        status = Path(f"/proc/{kernel.value('os.getpid()')}/status").read_text()
        peak = int(status.split("VmHWM:")[1].split()[0]) * 1024 / 1e6
        kernel.close()
        return rows / seconds, peak - before

    rate, _ = run(0.05, 5000)
    print(f"32 at once, 50 ms a reply: {rate:.0f} rows a second, {rate / (32 / 0.05):.0%} of ideal")
    for rows in (10_000, 100_000):
        print(f"Peak memory growth over {rows} rows, results included: {run(0, rows)[1]:.0f} MB")


def conversion() -> None:
    with tempfile.TemporaryDirectory() as folder:
        started = time.perf_counter()
        command = [
            "-m",
            "forge_magics.models.fetch",
            "HuggingFaceTB/SmolLM2-1.7B-Instruct",
            folder,
        ]
        subprocess.run([sys.executable, *command], check=True, stdout=subprocess.DEVNULL)
        assert list(Path(folder).glob("*.gguf"))
    peak = resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss / 1e3
    print(
        f"Converting the 1.7B model: {time.perf_counter() - started:.0f} s, {peak:.0f} MB at peak"
    )


if __name__ == "__main__":
    parts = {"conversion": conversion, "overhead": overhead, "data": data, "map": map_rows}
    parts["recording"] = recording
    for name in sys.argv[1:] or parts:
        parts[name]()
