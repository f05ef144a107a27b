"""Accuracy at every threshold, whether the truth is known, sampled or only expected."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from samewise.analysis.accuracy import Accuracy
from samewise.core.arrays import Array, Floats

THRESHOLDS = (0.05, 0.1, 0.2, 0.3, 0.4, 0.5, 0.6, 0.7, 0.8, 0.9, 0.95, 0.99)
_BANDS = (0, 0.01, 0.1, 0.3, 0.5, 0.7, 0.9, 0.99, 1)


@dataclass(frozen=True)
class Curve:
    """What linking every pair at or above a threshold would give."""

    # The distinct scores, ascending.
    scores: Floats
    # The pairs and the matches with at least each score, and a last zero.
    found: Floats
    right: Floats
    true: float

    def at(self, threshold: float) -> Accuracy:
        place = np.searchsorted(self.scores, threshold)
        return Accuracy(float(self.right[place]), float(self.found[place]), self.true)

    def over(self, thresholds: Iterable[float]) -> dict[float, Accuracy]:
        return {threshold: self.at(threshold) for threshold in thresholds}


def curve(
    scores: Floats, matches: Array, weights: Floats | None = None, unseen: float = 0
) -> Curve:
    """`matches` says of each pair whether it is one, or how likely that is.

    Each pair stands for its weight in pairs, and `unseen` more matches have no score.
    """
    distinct, places = np.unique(scores, return_inverse=True)
    weights = np.ones(len(scores)) if weights is None else weights

    def from_the_top(counts: Floats) -> Floats:
        return np.bincount(places, counts, len(distinct) + 1)[::-1].cumsum(dtype=float)[::-1]

    right = from_the_top(weights * matches)
    return Curve(distinct, from_the_top(weights), right, float(right[0]) + unseen)


def rates(accuracy: Accuracy, places: int = 5) -> dict[str, float]:
    """Rounded precision, recall and F1. All are 0 if there are errors and no link is right."""
    scale = bool(accuracy.right) or not any(accuracy)
    names = ("precision", "recall", "f1")
    return {name: round(float(getattr(accuracy, name)) * scale, places) for name in names}


def defined_rates(accuracy: Accuracy) -> dict[str, float | None]:
    """Rounded precision and recall; None where there is no link, or no match is expected."""
    return {
        "precision": round(accuracy.precision, 4) if accuracy.found else None,
        "recall": round(accuracy.recall, 4) if accuracy.true >= 0.5 else None,
    }


def errors(accuracy: Accuracy) -> dict[str, int]:
    return {
        "false_links": round(accuracy.false_links),
        "missed_links": round(accuracy.missed_links),
    }


def headline(accuracy: Accuracy) -> dict[str, float]:
    counts = {"linked_pairs": round(accuracy.found), "true_pairs": round(accuracy.true)}
    return {**rates(accuracy), **counts, **errors(accuracy)}


def tabulate(points: Mapping[float, Accuracy], option: str = "threshold") -> list[dict[str, float]]:
    return [{option: cut, **rates(one), **errors(one)} for cut, one in sorted(points.items())]


def figures(
    points: Mapping[float, Accuracy], usual: float, additive: bool = False
) -> dict[str, Any]:
    """The summary's `curve`, and its `best` cut-off by F1. A tie goes to the nearest to `usual`."""
    option = "min_score" if additive else "threshold"
    best = max(points, key=lambda cut: (round(points[cut].f1, 4), -abs(cut - usual)))
    return {"curve": tabulate(points, option), "best": {option: best}}


def calibration(
    chances: Floats, matches: Array, weights: Floats | None = None
) -> list[dict[str, Any]]:
    """For each band of probability, the share of matches that was predicted and that was seen."""
    bands = np.digitize(chances, _BANDS[1:-1])
    weights = np.ones(len(chances)) if weights is None else weights
    pairs, predicted, observed = (
        np.bincount(bands, weights * values).tolist() for values in (1, chances, matches)
    )
    return [
        {
            "probability": f"{_BANDS[band]} to {_BANDS[band + 1]}",
            "pairs": round(count),
            "predicted": round(predicted[band] / count, 4),
            "observed": round(observed[band] / count, 4),
        }
        for band, count in enumerate(pairs)
        if count
    ]
