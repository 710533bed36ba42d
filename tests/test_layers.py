import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from conftest import ROOT


def lint_imports(folder):
    command = [Path(sys.executable).with_name("lint-imports"), "--no-cache"]
    env = {**os.environ, "PYTHONPATH": str(folder)}
    return subprocess.run(command, cwd=folder, env=env, capture_output=True, text=True)


def test_the_layers_hold():
    outcome = lint_imports(ROOT)
    assert outcome.returncode == 0, outcome.stdout


@pytest.mark.parametrize(
    ("file", "line"),
    [
        ("core/messages.py", "def late():\n    from ..display import blocks"),
        ("chat/loop.py", "import IPython"),
        ("loose.py", "x = 1"),
    ],
)
def test_a_breach_is_caught(tmp_path, file, line):
    shutil.copy(ROOT / "pyproject.toml", tmp_path)
    package = shutil.copytree(ROOT / "forge_magics", tmp_path / "forge_magics")
    with (package / file).open("a") as stream:
        print(line, file=stream)
    assert "1 broken" in lint_imports(tmp_path).stdout
