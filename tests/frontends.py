"""Two ways to run cells: a real kernel, and an IPython shell in this process, which is quicker."""

import atexit
import os
import sys
import textwrap
import time
from dataclasses import dataclass, field

import psutil
from IPython.core.interactiveshell import InteractiveShell
from IPython.utils.capture import capture_output
from jupyter_client import KernelManager
from traitlets.config import Config


@dataclass
class Output:
    bundles: list = field(default_factory=list)
    printed: str = ""
    error: str = ""
    questions: list = field(default_factory=list)
    messages: list = field(default_factory=list)

    @property
    def text(self):
        return "\n".join(
            [*(b["text/plain"] for b in self.bundles if "text/plain" in b), self.printed]
        )

    @property
    def html(self):
        return "\n".join(bundle.get("text/html", "") for bundle in self.bundles)


class Frontend:
    def run(self, code, **options):
        output = self.attempt(code, **options)
        assert not output.error, output.error
        return output

    def define(self, code):
        return self.run(textwrap.dedent(code))

    def fails(self, code, **options):
        output = self.attempt(code, **options)
        assert output.error, output.text
        return output.error


class Shell(Frontend):
    def __init__(self):
        self._main = sys.modules["__main__"]
        self.shell = InteractiveShell.instance(
            config=Config({"HistoryManager": {"enabled": False}})
        )
        self.run("%load_ext forge_magics")

    def __getitem__(self, name):
        return self.shell.user_ns[name]

    def attempt(self, code, cell=None):
        with capture_output() as captured:
            result = self.shell.run_cell(code, store_history=False, cell_id=cell)
        error = result.error_before_exec or result.error_in_exec
        described = f"{type(error).__name__}: {error}" if error else ""
        return Output([output.data for output in captured.outputs], captured.stdout, described)

    def close(self):
        self.attempt("%forge_record off\n%forge_server stop")
        # Each shell's exit hook collects garbage, which adds minutes over a whole run.
        atexit.unregister(self.shell.atexit_operations)
        InteractiveShell.clear_instance()
        sys.modules["__main__"] = self._main


class Kernel(Frontend):
    def __init__(self, cwd, python=sys.executable, **env):
        self.manager = KernelManager()
        self.manager.kernel_spec.argv[0] = str(python)
        self.manager.start_kernel(cwd=str(cwd), env={**os.environ, **env})
        self.client = self.manager.client()
        self.client.start_channels()
        self.client.wait_for_ready(120)
        self.run("%load_ext forge_magics", cell="top")

    def attempt(self, code, cell=None, answers=None, interrupt_when=None, timeout=300):
        """`interrupt_when` is a text to wait for in any message, or a function to poll."""
        content = {"code": code, "silent": False, "allow_stdin": answers is not None}
        request = self.client.session.msg("execute_request", content | {"stop_on_error": False})
        request["metadata"] = {"cellId": cell} if cell else {}
        self.client.shell_channel.send(request)
        output, deadline = Output(), time.monotonic() + timeout
        while time.monotonic() < deadline:
            if self.client.stdin_channel.msg_ready():
                output.questions.append(self.client.get_stdin_msg()["content"]["prompt"])
                self.client.input(answers.pop(0))
            message = self._next()
            if interrupt_when and (
                interrupt_when() if callable(interrupt_when) else _shows(message, interrupt_when)
            ):
                self.manager.interrupt_kernel()
                interrupt_when = None
            if message and self._collect(message, output, request):
                return output
        raise TimeoutError(code)

    def run_all(self, cells, deleted=()):
        """As JupyterLab does it: every request at once. `cells` maps ids to code."""
        requests = {}
        for cell, code in cells.items():
            content = {"code": code, "silent": False, "allow_stdin": False}
            metadata = {"cellId": cell, "deletedCells": list(deleted)}
            requests[cell] = self.client.session.msg("execute_request", content, metadata=metadata)
        for request in requests.values():
            self.client.shell_channel.send(request)
        outputs = {cell: Output() for cell in cells}
        for cell, output in outputs.items():
            while not self._collect(self.client.get_iopub_msg(timeout=60), output, requests[cell]):
                pass
            assert not output.error, output.error
        return outputs

    def _next(self):
        channel = self.client.iopub_channel
        return channel.get_msg() if channel.socket.poll(20) else None

    def _collect(self, message, output, request):
        kind, content = message["msg_type"], message["content"]
        output.messages.append(message)
        if kind in ("display_data", "execute_result"):
            output.bundles.append(content["data"])
        elif kind == "stream":
            output.printed += content["text"]
        elif kind == "error":
            output.error = "\n".join([content["ename"], *content["traceback"]])
        is_ours = message["parent_header"].get("msg_id") == request["header"]["msg_id"]
        return is_ours and content.get("execution_state") == "idle"

    def value(self, expression):
        return self.run(f"print({expression})").printed.strip()

    def close(self):
        self.client.stop_channels()
        self.manager.shutdown_kernel(now=True)


def _shows(message, text):
    return message and message["msg_type"] != "execute_input" and text in str(message["content"])


def eventually(condition, seconds=20):
    deadline = time.monotonic() + seconds
    while not condition() and time.monotonic() < deadline:
        time.sleep(0.05)
    return condition()


def is_running(pid):
    try:
        return psutil.Process(pid).status() != psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return False
