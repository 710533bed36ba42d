"""%%chat --error, --code and --image."""

import base64
import io
from pathlib import Path

import PIL.Image
import pytest
from scripted import Refuse


def test_the_last_error_with_its_cell_and_no_key(nb, server, monkeypatch):
    nb.run("def share(n): return 1 / n")
    nb.fails("api_key = 'abc-123-def'\nbraces = '{{x}}'\nshare(0)")
    server.will(Refuse(400, "no"), "You divide by zero.")
    nb.fails("%%chat --error")
    nb.run("%%chat --error")
    for part in ("'{{x}}'", "in share: def share", "ZeroDivisionError", "suggest a fix"):
        assert part in server.sent()
    assert "abc-123" not in server.sent()
    assert "tools" not in server.requests[-1]


def test_with_no_error_yet(kernel):
    assert "no cell has failed" in kernel.fails("%%chat --error")


@pytest.mark.parametrize(
    ("answer", "code"),
    [
        ("So:\n```sh\npip list\n```\n```python\nran = 1\n```", "ran = 1"),
        ("ran = 1", "ran = 1"),
        ("Sorry", None),
    ],
)
def test_code_goes_into_a_new_cell_and_is_not_run(kernel, server, answer, code):
    server.will(answer)
    text = kernel.run("%%chat --code\nSet it").text
    replies = iter(lambda: kernel.client.get_shell_msg(timeout=20)["content"], None)
    reply = next(each for each in replies if each.get("execution_count") == 3)
    wanted = [{"source": "set_next_input", "text": code, "replace": False}] if code else []
    assert reply["payload"] == wanted
    assert ("no cell was added" in text) == (code is None)
    assert kernel.value("'ran' in dir()") == "False"


def pictures(message):
    parts = message["content"] if isinstance(message["content"], list) else []
    urls = [part["image_url"]["url"].partition("base64,")[2] for part in parts[1:]]
    found = [*urls, *message.get("images", [])]
    return [PIL.Image.open(io.BytesIO(base64.b64decode(data))).format for data in found]


@pytest.mark.parametrize("backend", ["openai", "ollama"])
@pytest.mark.parametrize("model", ["m", "granite-4.0-vision --mode prompt"])
def test_a_file_an_image_and_a_figure_stay_with_their_question(bare, server, backend, model):
    server.otherwise = "A dot."
    bare.run(f"%forge_server {backend} {model} --url {server.url}")
    bare.run("import PIL.Image, matplotlib.figure as f\ndot = PIL.Image.new('RGB', (2, 2))")
    bare.run("dot.save('dot.JPG'); figure = f.Figure(); _ = figure.subplots()")
    bare.run("%%chat\nLook")
    bare.run("%%chat --image dot.JPG --image dot --image figure\nLook")
    assert "iVBOR" not in bare.run("%forge_history").html
    bare.run("%forge_history export c.json\n%forge_history load c.json")
    bare.run("%%chat\nAgain")
    asked = [m for m in server.requests[-1]["messages"] if m["role"] == "user"]
    assert list(map(pictures, asked)) == [[], ["JPEG", "PNG", "PNG"], []]


def test_a_model_that_cannot_see_and_another_picture_on_replay(nb, server):
    for name, shade in {"a.png": 0, "b.png": 9}.items():
        PIL.Image.new("L", (1, 1), shade).save(name)
    server.will(Refuse(500, "image input is not supported"), "Black.")
    assert "can't see" in nb.fails("%%chat --image a.png\nLook")
    assert "Nor is there such a file" in nb.fails("%%chat --image c.png\nLook")
    nb.run("%forge_record r.jsonl")
    nb.run("%%chat --new --image a.png\nLook")
    assert "iVBOR" not in Path("r.jsonl").read_text()
    nb.run("%forge_record r.jsonl --policy replay")
    nb.run("%%chat --new --image a.png\nLook")
    assert "no reply" in nb.fails("%%chat --new --image b.png\nLook")
    server.pages["/api/show"] = {"capabilities": ["completion"]}
    nb.run(f"%forge_record off\n%forge_server ollama m --url {server.url}")
    assert "can't see" in nb.fails("%%chat --image a.png\nLook")


def test_quartos_lines_are_left_out(nb, server):
    server.will("Hi")
    nb.run("%%chat\n#| echo: false\n#| label: x\n\n# Hello")
    assert server.sent() == "# Hello"
