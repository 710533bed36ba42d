"""A sample of each released format still opens whole. The samples are never made again."""

import shutil

import pytest
from conftest import ROOT

SETUP = '''
import pandas as pd
from typing import Literal
from pydantic import BaseModel

reviews = pd.DataFrame({"text": ["Loved it.", "Broke in a day."], "stars": [5.0, 1.0]})

class Review(BaseModel):
    mood: Literal["happy", "unhappy"]

def best_rows(df: pd.DataFrame, column: str, count: int = 1):
    """The rows with the highest values in a column."""
    return df.nlargest(count, column)
'''
CHAT = "%%chat --system 'Be brief.' --into turn\nShow the best rows of reviews by stars."
MAP = """%%forge_map reviews --schema Review --checkpoint checkpoint-1.jsonl --into out
Mood of: {{text}}"""


@pytest.fixture
def nb(bare, server, tmp_path, monkeypatch):
    shutil.copytree(ROOT / "tests/data/formats", tmp_path, dirs_exist_ok=True)
    monkeypatch.setenv("FORGE_SERVER", f"openai m --url {server.url}")
    bare.run(SETUP)
    return bare


def test_recording_1(nb):
    nb.run("%forge_record recording-1.jsonl --policy replay")
    nb.run(CHAT)
    assert list(nb["turn"].calls[0].result["text"]) == ["Loved it."]
    assert nb["turn"].usage.prompt_tokens > 100


def test_checkpoint_1(nb, server):
    nb.run(MAP)
    assert (list(nb["out"]["mood"]), server.requests) == (["happy", "unhappy"], [])


def test_conversation_1(nb, server):
    nb.run("%forge_history load conversation-1.json")
    assert all(part in nb.run("%forge_history").html for part in ("Loved it.", "Raw reply"))
    server.will("ok")
    nb.run("%%chat\nThanks")
    assert server.sent().startswith("Be brief.")
    assert [m["role"] for m in server.requests[0]["messages"][1:-1]] == [
        "user",
        "assistant",
        "tool",
        "assistant",
    ]
