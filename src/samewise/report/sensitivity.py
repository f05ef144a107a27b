"""The picture of an estimate against the threshold."""

from dataclasses import dataclass, field
from math import ceil, floor, log10

import numpy as np
import polars as pl

from samewise.core.arrays import Floats
from samewise.report.charts import Lines, Tick, polyline
from samewise.report.html import render


@dataclass(frozen=True)
class Plot:
    """A picture that a notebook shows."""

    svg: str = field(repr=False)

    def _repr_svg_(self) -> str:
        return self.svg


def _round_numbers(low: float, high: float) -> Floats:
    """About five evenly spaced ones, from under `low` to over `high`."""
    rough = max(high - low, abs(high) * 1e-3, 1e-12) / 5
    power = 10.0 ** floor(log10(rough))
    step = next(power * times for times in (1, 2, 5, 10) if power * times >= rough)
    return step * np.arange(floor(low / step), ceil(high / step + 1e-9) + 1)


def sensitivity(table: pl.DataFrame, cut: float) -> Plot:
    """From one term's rows of `by_threshold`."""
    across, coef, low, high, naive = (
        table["threshold", "coef", "low", "high", "naive_coef"].to_numpy().T
    )
    ticks = _round_numbers(min(low.min(), naive.min()), max(high.max(), naive.max()))

    def down(values: Floats) -> Floats:
        return (ticks[-1] - values) / (ticks[-1] - ticks[0])

    chart = Lines(
        {
            "band": polyline([*across, *across[::-1]], down(np.append(low, high[::-1]))),
            "coef": polyline(across, down(coef)),
            "naive": polyline(across, down(naive)),
        },
        [Tick(tick / 5, f"{tick / 5:g}") for tick in range(6)],
        [Tick(place, f"{tick:.6g}") for place, tick in zip(down(ticks), ticks, strict=True)],
        [Tick(cut, f"threshold {cut:.3g}")],
    )
    dots = zip(across, down(coef), table["links"], coef, strict=True)
    first = table.row(0, named=True)
    return Plot(render("sensitivity.svg", chart=chart, dots=dots, **first))
