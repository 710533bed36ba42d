"""Downloads, against a local stand-in for the hub, and the converter."""

import hashlib
import json
import shutil
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import pytest
from conftest import SMALL, TINY, free_port, served
from huggingface_hub import snapshot_download

from forge_magics import ForgeError
from forge_magics.core.events import Progress, Watch
from forge_magics.models import weights

READY = "ibm-granite/granite-4.0-350m-GGUF"


class Hub(BaseHTTPRequestHandler):
    def log_message(self, *arguments):
        pass

    def do_GET(self):
        hub, parts = self.server, self.path.partition("?")[0].strip("/").split("/")
        hub.asked.append(self.path)
        is_listing = parts[0] == "api"
        files = hub.repositories.get("/".join(parts[2:4] if is_listing else parts[:2]), 404)
        if isinstance(files, int):
            return self.send_error(files)
        if is_listing:
            entries = [
                {"type": "file", "path": n, "size": len(c), "oid": "0"} for n, c in files.items()
            ]
            content = json.dumps(entries).encode()
        else:
            content = files[parts[-1]]
        self.send_response(200)
        self.send_header("Content-Length", len(content))
        self.send_header("ETag", hashlib.sha256(content).hexdigest())
        self.send_header("X-Repo-Commit", "a" * 40)
        self.end_headers()
        if self.command == "GET":
            self.wfile.write(b"" if hub.cuts_short and not is_listing else content)

    do_HEAD = do_GET


@pytest.fixture
def hub(monkeypatch, tmp_path):
    server = ThreadingHTTPServer(("127.0.0.1", 0), Hub)
    server.repositories, server.asked, server.cuts_short = {}, [], False
    threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
    monkeypatch.setenv("HF_ENDPOINT", f"http://127.0.0.1:{server.server_port}")
    monkeypatch.setenv("HF_HOME", str(tmp_path / "cache/hf"))
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))
    yield server
    server.shutdown()
    server.server_close()


@pytest.fixture(scope="module")
def tiny_folder():
    return Path(
        snapshot_download(
            served(TINY), allow_patterns=["config.json", "tokenizer*", "*.safetensors"]
        )
    )


def test_the_default_downloads_runs_and_then_needs_no_network(tiny_gguf, hub, bare):
    hub.repositories[READY] = {"m-q4_k_m.gguf": b"other", "m-q8_0.gguf": tiny_gguf.read_bytes()}
    output = bare.run("%forge_server --ctx 512")
    assert f"Downloading {READY} (145 MB)" in output.text
    assert "Ready: m-q8_0" in output.text
    hub.asked.clear()
    bare.run("%forge_server stop")
    bare.run("%forge_server --ctx 512")
    assert not hub.asked


@pytest.mark.parametrize("status", [401, 403, 404])
def test_a_refused_gguf_of_the_default_gives_way_to_its_source(hub, status):
    hub.repositories = {READY: status, SMALL: {"smol.gguf": b"smol"}}
    watch = Watch()
    assert weights.resolve(None, watch).read_bytes() == b"smol"
    assert f"refused {READY}, so the same model is converted from {SMALL}" in str(watch.notes[0])
    hub.asked.clear()
    assert weights.resolve(None, Watch()).read_bytes() == b"smol"
    assert not hub.asked


def test_any_other_failure_is_no_reason_to_switch(hub):
    hub.repositories = {READY: 400, SMALL: {"smol.gguf": b"smol"}}
    with pytest.raises(ForgeError, match="400"):
        weights.resolve(None, Watch())
    assert not any(f"{SMALL}/" in path for path in hub.asked)


def test_the_size_is_told_before_the_download_starts(hub):
    hub.repositories["org/m"] = {"m.gguf": b"x" * 2_000_000}
    events = []
    weights.resolve("org/m", Watch(events.append))
    told = [str(event) for event in events].index("Downloading org/m (2 MB). This happens once.")
    assert not any(isinstance(event, Progress) for event in events[:told])


def test_quantizations_and_shards(hub):
    shards = {f"m-Q8_0-0000{n}-of-00002.gguf": b"%d" % n for n in (1, 2)}
    hub.repositories["org/m"] = {"m-Q4_0.gguf": b"four", **shards}
    events = []
    first = weights.resolve("org/m:q8_0", Watch(events.append))
    assert sorted(file.name for file in first.parent.iterdir()) == list(shards)
    assert any(isinstance(event, Progress) and event.fraction == 1 for event in events)
    with pytest.raises(ForgeError, match=r"It has m-Q4_0\.gguf, m-Q8_0\.gguf"):
        weights.resolve("org/m:Q2_K", Watch())


def test_a_download_cut_short_leaves_no_model(hub, tmp_path):
    hub.repositories["org/m"], hub.cuts_short = {"m.gguf": b"x" * 1000}, True
    with pytest.raises(ForgeError, match="Could not get org/m"):
        weights.resolve("org/m", Watch())
    assert not list(tmp_path.rglob("*.gguf"))
    hub.cuts_short = False
    assert weights.resolve("org/m", Watch()).read_bytes() == b"x" * 1000


@pytest.mark.parametrize(
    ("file", "change"),
    [("config.json", {"model_type": "qwen2"}), ("tokenizer.json", {"pre_tokenizer": None})],
)
def test_other_models_are_refused_before_their_weights_are_fetched(tiny_folder, hub, file, change):
    files = {name: (tiny_folder / name).read_bytes() for name in ("config.json", "tokenizer.json")}
    files[file] = json.dumps(json.loads(files[file]) | change).encode()
    hub.repositories["org/m"] = files | {"model.safetensors": b"weights"}
    with pytest.raises(ForgeError, match="transformers backend"):
        weights.resolve("org/m", Watch())
    assert not any("safetensors" in path for path in hub.asked)


def test_a_folder_converts_whole_or_not_at_all(tiny_folder, tiny_gguf, hub, tmp_path):
    folder = shutil.copytree(tiny_folder, tmp_path / "SmolLM2-135M-Instruct")
    converted = weights.resolve(str(folder), Watch())
    assert converted.stat().st_size == tiny_gguf.stat().st_size
    converted.unlink()
    with (folder / "model.safetensors").open("r+b") as stream:
        stream.truncate(50_000_000)
    with pytest.raises(ForgeError, match="cut short"):
        weights.resolve(str(folder), Watch())
    assert not list(tmp_path.rglob("*.gguf*"))


def test_aids_are_passed_over_and_a_quant_may_have_a_hyphen(hub):
    names = ["MTP/m-Q4_K_M.gguf", "eagle3-m-Q4_K_M.gguf", "m-UD-Q4_K_XL.gguf", "m.imatrix.gguf"]
    hub.repositories["org/m"] = {name: name.encode() for name in names}
    for model in ("org/m", "org/m:UD-Q4_K_XL"):
        assert weights.resolve(model, Watch()).name == "m-UD-Q4_K_XL.gguf"


@pytest.mark.slow
def test_a_model_in_the_hubs_cache_opens_offline(hub, monkeypatch):
    hub.repositories["org/m"] = {"m-Q8_0.gguf": b"weights"}
    weights.resolve("org/m", Watch())
    monkeypatch.setenv("HF_ENDPOINT", f"http://127.0.0.1:{free_port()}")
    assert weights.resolve("org/m:Q8_0", Watch()).read_bytes() == b"weights"


def test_one_cached_gguf_of_several_starts_offline(hub, tmp_path, monkeypatch):
    hub.repositories["org/m"] = {"m-Q4_0.gguf": b"four", "m-Q8_0.gguf": b"eight"}
    weights.resolve("org/m:Q8_0", Watch())
    shutil.rmtree(tmp_path / "cache/forge-magics")
    monkeypatch.setenv("HF_HUB_OFFLINE", "1")
    assert weights.resolve("org/m", Watch()).read_bytes() == b"eight"
