"""How likely a turn is to be right, from what can be seen of it."""

from __future__ import annotations

import math
from collections.abc import Sequence

from ..core.messages import Step

# A logistic fit on the tuning tasks, by benchmarks/confidence.py. A new adapter needs a new one.
WEIGHTS = (1.25, 1.04, -0.46, -1.36)
THRESHOLD = 0.64
_LEAST_PROBABILITY = 1e-4


def signs(probabilities: Sequence[float], has_failed: bool, is_warned: bool) -> list[float]:
    """`probabilities` are the steps', and `is_warned` is what the checks of the answer found."""
    likelihood = math.log(max(math.prod(probabilities), _LEAST_PROBABILITY))
    return [1, likelihood, has_failed, is_warned]


def confidence(seen: Sequence[float], weights: Sequence[float] = WEIGHTS) -> float:
    return 1 / (1 + math.exp(-sum(a * b for a, b in zip(seen, weights, strict=True))))


def of_calls(steps: Sequence[Step]) -> float | None:
    """With no adapter there is no fit, but only the model's own probability of its calls."""
    kept = (exchange for step in steps for exchange in step.exchanges[-1:])
    known = [exchange.probability for exchange in kept if exchange.probability is not None]
    return round(math.prod(known), 2) if known else None
