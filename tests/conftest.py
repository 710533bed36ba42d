import functools
import os
import shutil
import socket
from pathlib import Path

import pytest
from frontends import Kernel, Shell
from scripted import Scripted

from forge_magics.core.events import Watch
from forge_magics.models import weights

ROOT = Path(__file__).parent.parent
TINY = "HuggingFaceTB/SmolLM2-135M-Instruct"
SMALL = "ibm-granite/granite-4.0-350m"
THINKER = "HuggingFaceTB/SmolLM3-3B"
LARGE = "HuggingFaceTB/SmolLM2-1.7B-Instruct"
needs_smollm3 = pytest.mark.skipif(
    not os.environ.get("FORGE_TEST_SMOLLM3"), reason="set FORGE_TEST_SMOLLM3=1 to download 6 GB"
)

# Otherwise a daemon that a test starts would call ollama.com.
os.environ["OLLAMA_NO_CLOUD"] = "1"


def free_port():
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return probe.getsockname()[1]


def require(present, what):
    if not present:
        (pytest.fail if os.environ.get("CI") else pytest.skip)(f"{what} is not installed")


def require_program(name):
    require(shutil.which(name), name)


@pytest.fixture(autouse=True)
def isolated(monkeypatch, tmp_path):
    monkeypatch.chdir(tmp_path)
    for name in ("FORGE_SERVER", "FORGE_APPROVE", "FORGE_RECORD_POLICY"):
        monkeypatch.delenv(name, raising=False)
    monkeypatch.setenv("OLLAMA_HOST", f"127.0.0.1:{free_port()}")
    monkeypatch.setenv("MPLBACKEND", "agg")


@pytest.fixture
def server():
    scripted = Scripted()
    yield scripted
    scripted.close()


@pytest.fixture
def bare():
    """A shell with the extension loaded, and no server."""
    shell = Shell()
    yield shell
    shell.close()


@pytest.fixture
def nb(bare, server):
    bare.run(f"%forge_server openai m --url {server.url}")
    return bare


@pytest.fixture
def new_kernel(tmp_path):
    started = []

    def start(**options):
        started.append(Kernel(tmp_path, **options))
        return started[-1]

    yield start
    for kernel in started:
        kernel.close()


@pytest.fixture
def kernel(new_kernel, server):
    started = new_kernel(MPLBACKEND="module://matplotlib_inline.backend_inline")
    started.run(f"%forge_server openai m --url {server.url}")
    return started


@pytest.fixture
def answering(monkeypatch):
    """The user types this at every question, or with None can't be asked. Gives the questions."""

    def start(answer):
        questions = []

        def reply(question):
            questions.append(question)
            if answer is None:
                raise EOFError
            return answer

        monkeypatch.setattr("builtins.input", reply)
        return questions

    return start


@functools.cache
def _refusal(model):
    try:
        weights.resolve(model, Watch())
    except weights.HubRefusedError as error:
        return str(error)


def served(model):
    """The hub doesn't serve every model every day. Only the default is a must."""
    if model != SMALL and (reason := _refusal(model)):
        pytest.skip(f"the hub refuses {model}: {reason}")
    return model


@pytest.fixture(scope="session")
def tiny_gguf():
    return weights.resolve(served(TINY), Watch())


@pytest.fixture(scope="session")
def small_gguf():
    return weights.resolve(SMALL, Watch())
