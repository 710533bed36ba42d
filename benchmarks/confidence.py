"""Fit `turn.confidence` to the adapter's results on the tuning tasks, for chat/confidence.py."""

import numpy as np
from results import FOLDER, Results

from forge_magics.chat.confidence import confidence, signs
from forge_magics.models.adapter import BASE_NAME

# The share of right answers that may carry a warning, with room for tasks that differ from these.
RIGHT_WARNED = 0.17
_RIDGE = 0.5


def fitted(seen: np.ndarray, right: np.ndarray) -> np.ndarray:
    """Logistic regression, by Newton's method."""
    weights, ridge = np.zeros(seen.shape[1]), _RIDGE * np.eye(seen.shape[1])
    for _ in range(25):
        chance = 1 / (1 + np.exp(-seen @ weights))
        curvature = (seen.T * chance * (1 - chance)) @ seen + ridge
        weights += np.linalg.solve(curvature, seen.T @ (right - chance) - ridge @ weights)
    return weights.round(2)


def main() -> None:
    folder = FOLDER / BASE_NAME / "tune"
    runs = (Results(folder, suite, "forge-magics").rows for suite in ("turns", "tables"))
    rows = [row for run in runs for row in run if row["answer"]]
    right = np.array([row["right"] for row in rows])
    checked = np.array([bool({*row["warnings"]} - {"LOW_CONFIDENCE"}) for row in rows])
    seen = [
        signs(
            [p for p in row["probabilities"] if p is not None],
            any(c["error"] for c in row["calls"]),
            it,
        )
        for row, it in zip(rows, checked, strict=True)
    ]
    weights = fitted(np.array(seen, float), right)
    scores = np.array([confidence(each, weights) for each in seen]).round(2)
    allowed = [t for t in scores if (checked | (scores < t))[right].mean() <= RIGHT_WARNED]
    threshold = max(allowed, default=0)
    warned, gaps = checked | (scores < threshold), scores[right, None] - scores[~right]
    print(f"WEIGHTS = {tuple(weights.tolist())}\nTHRESHOLD = {threshold}")
    print(f"{len(rows)} turns, AUC {(gaps > 0).mean() + (gaps == 0).mean() / 2:.2f}")
    print(
        f"warned: {warned[right].mean():.0%} of the right, {warned[~right].mean():.0%} of the wrong"
    )


if __name__ == "__main__":
    main()
