"""The embedded server's process: llama.cpp from the xllamacpp wheel.

Run as a script, with one JSON argument that maps `CommonParams` attributes to values.
"""

from __future__ import annotations

import functools
import json
import os
import sys
import threading
from pathlib import Path

import xllamacpp

_AS_MANY_AS_FIT = -1


def main() -> None:
    given = json.loads(sys.argv[1])
    gpus = [it["name"] for it in xllamacpp.get_device_info() if it["name"] not in ("CPU", "BLAS")]
    on_cpu = not gpus or given.get("n_gpu_layers") == 0
    # On a CPU, flash attention slows writing by a third; see docs/benchmarks.md.
    settings = {"flash_attn_type": 0 if on_cpu else -1, "n_gpu_layers": _AS_MANY_AS_FIT, **given}
    settings["flash_attn_type"] = xllamacpp.llama_flash_attn_type(settings["flash_attn_type"])
    settings["cpuparams_batch.n_threads"] = settings["cpuparams.n_threads"]
    if "chat_template" in settings:
        settings["chat_template"] = Path(settings["chat_template"]).read_text("utf-8")
    # At a scale of 0, until a request asks for one.
    settings["lora_adapters"] = [
        xllamacpp.CommonAdapterLoraInfo(file, 0.0) for file in given.get("lora_adapters", [])
    ]
    threads = settings["cpuparams.n_threads"]
    device = (
        f"the CPU with {threads} thread{'s' * (threads > 1)}" if on_cpu else f"the GPU {gpus[0]}"
    )
    print("computing on", device, flush=True)
    params = xllamacpp.CommonParams()
    params.api_keys = [os.environ["LLAMA_API_KEY"]]
    for path, value in settings.items():
        *owners, name = path.split(".")
        setattr(functools.reduce(getattr, owners, params), name, value)
    try:
        server = xllamacpp.Server(params)
    except RuntimeError:
        # llama.cpp has logged the cause, and a traceback would push that out of sight.
        sys.exit(1)
    print("listening on", server.listening_address, flush=True)
    threading.Event().wait()


if __name__ == "__main__":
    main()
