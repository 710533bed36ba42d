"""Load a transformers model into this process."""

from __future__ import annotations

import contextlib
import os
from typing import Any

from ..core.events import Progress, Watch, WillDownload
from ..errors import InputError, ServerError
from ..models.weights import DEFAULT
from ..wires.transformers import TransformersWire
from .plan import Plan, Running, template_text


def model_name(model: Any) -> str:
    """The name of a model given by name, by folder, or as a loaded model or pipeline."""
    if not isinstance(model, str):
        model = getattr(model, "name_or_path", None) or model.model.name_or_path
    return str(model)


def start_transformers(plan: Plan, watch: Watch) -> Running:
    watch.emit(Progress("Loading transformers"))
    try:
        import torch  # noqa: F401
        import transformers
    except ImportError:
        raise InputError(
            "The transformers backend needs its extra: pip install transformers torch accelerate."
        ) from None
    model, tokenizer = plan.model or DEFAULT, plan.tokenizer
    if isinstance(model, transformers.Pipeline):
        model, tokenizer = model.model, tokenizer or model.tokenizer
    if not isinstance(model, str) and not hasattr(model, "generate"):
        raise InputError(f"A {type(model).__name__} is not a language model: it has no generate().")
    source = os.path.expanduser(model_name(model))
    try:
        if isinstance(model, str):
            model = _load(source, watch)
        tokenizer = tokenizer or transformers.AutoTokenizer.from_pretrained(source)
    except (OSError, ValueError) as error:
        cause = str(error).strip().partition("\n")[0]
        raise ServerError(f"transformers could not load {source}: {cause}") from None
    name = os.path.basename(source.rstrip("/\\"))
    file = plan.template(source, "jinja", watch)
    template = template_text(file) if file else None
    wire = TransformersWire(model, tokenizer, name, template, plan.ctx)
    return Running(wire, f"this process ({model.device})")


def _load(source: str, watch: Watch) -> Any:
    import torch
    from huggingface_hub import try_to_load_from_cache
    from transformers import AutoModelForCausalLM
    from transformers.utils import logging

    weights = ("model.safetensors", "model.safetensors.index.json", "pytorch_model.bin")
    is_here = os.path.isdir(source) or any(
        isinstance(try_to_load_from_cache(source, name), str) for name in weights
    )
    if not is_here:
        watch.emit(WillDownload(source))
    watch.emit(Progress(f"Loading {source}"))
    has_gpu = torch.cuda.is_available() or torch.backends.mps.is_available()
    # Most CPUs have no fast half-precision arithmetic.
    placement = {"dtype": "auto", "device_map": "auto"} if has_gpu else {"dtype": torch.float32}
    with contextlib.ExitStack() as restore:
        # The library's own bars show a download, but would stay in the output of every start.
        if is_here and logging.is_progress_bar_enabled():
            logging.disable_progress_bar()
            restore.callback(logging.enable_progress_bar)
        return AutoModelForCausalLM.from_pretrained(source, **placement)
