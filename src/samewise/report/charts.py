"""Where things go in a chart, from 0 to 1 rightwards and downwards. Templates draw them."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from math import ceil, cos, floor, log10, pi, sin
from typing import NamedTuple

import numpy as np

from samewise.analysis.accuracy import Accuracy
from samewise.core.arrays import Bools, Floats
from samewise.core.wording import chance
from samewise.scoring.learned import bits

_BINS = 28
# Probabilities are drawn by their log odds, between these two. The outer bars hold all beyond.
_LEAST, _MOST = 0.001, 0.9999
_TICKS = (0.001, 0.01, 0.1, 0.5, 0.9, 0.99, 0.9999)


class Tick(NamedTuple):
    place: float
    label: str


@dataclass(frozen=True)
class Column:
    left: float
    width: float
    top: float
    height: float
    linked: bool
    title: str


@dataclass(frozen=True)
class Histogram:
    """Linked pairs rise from the baseline and the others hang from it, on a log scale."""

    measure: str
    columns: list[Column]
    baseline: float
    across: list[Tick]
    down: list[Tick]
    cuts: list[Tick]
    linked: int
    unlinked: int
    # Whether it counts only some of the boards of a panel.
    sampled: bool = False


@dataclass(frozen=True)
class Lines:
    # For each line, its points as SVG lists them.
    points: dict[str, str]
    across: list[Tick]
    down: list[Tick]
    cuts: list[Tick]


def _power_of_ten(power: int) -> str:
    return f"{10 ** (power % 3)}{('', 'k', 'M', 'G')[power // 3]}"


def _edges(low: float, high: float, cut: float) -> Floats:
    """Even bins from `low` to `high`, of which one starts at the cut-off."""
    width = (max(high, cut) - min(low, cut)) / _BINS or 1.0
    first, last = min(floor((low - cut) / width), -1), max(ceil((high - cut) / width), 1)
    return cut + width * np.arange(first, last + 1)


def histogram(
    strengths: Floats, linked: Bools, cuts: Mapping[str, float], *, additive: bool
) -> Histogram:
    """The first of the `cuts` is the one that makes a link."""
    scale = np.asarray if additive else bits
    shown = [*cuts.values(), *((strengths.min(), strengths.max()) if additive else (_LEAST, _MOST))]
    ends = scale(np.array(shown))
    edges = _edges(ends.min(), ends.max(), ends[0])
    bins = np.searchsorted(edges[1:-1], scale(strengths) + 1e-9, "right")
    counts = [np.bincount(bins[some], minlength=len(edges) - 1) for some in (linked, ~linked)]
    # A single pair is half a decade tall, so that it shows.
    above, below = (log10(max(side.max(), 1)) + 0.7 for side in counts)
    baseline, decade, width = above / (above + below), 1 / (above + below), 1 / (len(edges) - 1)

    def place(value: float) -> float:
        return float((scale(np.array(value)) - edges[0]) / (edges[-1] - edges[0]))

    starts = [f"{e:.1f}" if additive else chance(1 / (1 + 2.0**-e)) for e in edges]
    columns, down = [], []
    for is_linked, side, sign in zip((True, False), counts, (-1, 1), strict=True):
        for at in np.flatnonzero(side):
            height = (log10(side[at]) + 0.5) * decade
            title = f"{side[at]:,} {'linked' if is_linked else 'not linked'}, from {starts[at]}"
            top = baseline - height * is_linked
            columns.append(Column(at * width, width, top, height, is_linked, title))
        down += [
            Tick(baseline + sign * (power + 0.5) * decade, _power_of_ten(power))
            for power in range(int(log10(max(side.max(), 1))) + 1)
        ]
    step = ceil((edges[-1] - edges[0]) / 8)
    ticks = range(ceil(edges[0] / step) * step, floor(edges[-1]) + 1, step) if additive else _TICKS
    return Histogram(
        "score" if additive else "probability",
        columns,
        baseline,
        [Tick(place(tick), f"{tick:g}" + "+" * (tick == _MOST)) for tick in ticks],
        down,
        [Tick(place(cut), f"{name} {cut:.3g}") for name, cut in cuts.items()],
        int(linked.sum()),
        int((~linked).sum()),
    )


def polyline(across: Iterable[float], down: Iterable[float]) -> str:
    return " ".join(f"{x:.3f},{y:.3f}" for x, y in zip(across, down, strict=True))


def tradeoff(points: Mapping[float, Accuracy], cut: float) -> Lines:
    """Precision and recall by threshold, on a scale that starts a little under the lowest."""
    precision, recall = np.transpose([(one.precision, one.recall) for one in points.values()])
    lowest = min(precision.min(), recall.min())
    span = next((span for span in (0.02, 0.04, 0.1, 0.2, 0.4, 0.6) if 1 - span <= lowest), 1.0)
    return Lines(
        {
            "precision": polyline(points, (1 - precision) / span),
            "recall": polyline(points, (1 - recall) / span),
        },
        [Tick(tick / 4, f"{tick / 4:g}") for tick in range(5)],
        [Tick(tick / 2, f"{1 - span * tick / 2:.0%}") for tick in range(3)],
        [Tick(cut, f"threshold {cut:.3g}")],
    )


def ring(count: int) -> list[tuple[int, int]]:
    """Points round an ellipse in a box 200 wide, with the first two side by side on top."""
    angles = [2 * pi * (place - 0.5) / count for place in range(count)]
    top = cos(angles[0])
    return [(round(100 + 82 * sin(at)), round(26 + 66 * (top - cos(at)))) for at in angles]
