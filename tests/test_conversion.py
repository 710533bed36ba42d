"""Each architecture's conversion, against transformers on the same weights."""

import importlib.util

import httpx
import pytest
from conftest import SMALL, THINKER, TINY, needs_smollm3, require, served

from forge_magics.backends.manager import Server
from forge_magics.backends.plan import Plan
from forge_magics.core.events import Watch

TEXTS = [
    "It's 1234.56 euros, isn't it?",
    "def f(x):\n\n\treturn  x**2   \r\n",
    "naïve 東京 🌵 Ελλάδα",
    '<|im_start|>user\n<tool_call>[{"a": null}]</tool_call><|im_end|><|end_of_text|>',
]
OPENINGS = ["The first three letters of the alphabet are A,", "Monday, Tuesday, Wednesday,"]


@pytest.mark.slow
@pytest.mark.parametrize("model", [TINY, SMALL, pytest.param(THINKER, marks=needs_smollm3)])
def test_the_tokens_and_the_first_greedy_ones_are_the_same(model):
    require(importlib.util.find_spec("transformers"), "transformers")
    from transformers import AutoModelForCausalLM, AutoTokenizer

    server = Server(Plan(model=served(model), ctx=512))
    transport = server.connect(Watch()).transport
    tokenizer = AutoTokenizer.from_pretrained(model)
    original = AutoModelForCausalLM.from_pretrained(model, dtype="float32")
    headers = {"Authorization": f"Bearer {transport.key}"}
    try:
        with httpx.Client(base_url=transport.address, headers=headers, timeout=120) as client:
            for text in TEXTS:
                tokens = client.post("/tokenize", json={"content": text}).json()["tokens"]
                assert tokens == tokenizer.encode(text, add_special_tokens=False)
            for opening in OPENINGS:
                given = tokenizer(opening, return_tensors="pt", add_special_tokens=False)
                wanted = original.generate(**given, max_new_tokens=2, do_sample=False)[0, -2:]
                asked = {"prompt": opening, "n_predict": 2, "temperature": 0}
                written = client.post("/completion", json=asked).json()["content"]
                assert written == tokenizer.decode(wanted)
    finally:
        server.stop()
