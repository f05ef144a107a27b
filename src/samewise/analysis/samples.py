"""Drawing pairs for review, stratified by probability, and estimating from the answers."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import polars as pl

from samewise.analysis.accuracy import Accuracy
from samewise.analysis.curves import Curve, curve
from samewise.core.arrays import Array, Bools, Floats, Rows
from samewise.core.errors import SamewiseError

_BANDS = (0.01, 0.1, 0.3, 0.5, 0.7, 0.9, 0.99, 0.9999)
# However sure the model is of a band, it is sampled as if it erred this often.
_LEAST_DOUBT = 0.01
_DRAWS = 4000
_FIGURES = ("precision", "recall", "f1", "false_links", "missed_links")


class Interval(NamedTuple):
    """An estimate, and the ends of its 95% interval."""

    value: float
    low: float
    high: float


@dataclass(frozen=True)
class Estimates:
    """What a sample says of the pairs that it was drawn from."""

    # For precision, recall, f1, false_links and missed_links.
    intervals: dict[str, Interval]
    accuracy: Accuracy
    curve: Curve
    answered: int


def _allocate(sizes: Rows, shares: Floats, total: int) -> Rows:
    """Two from each stratum if there are that many to give, and the rest by `shares`."""
    counts = np.minimum(sizes, min(2, total // len(sizes)))
    while (spare := min(total, sizes.sum()) - counts.sum()) > 0:
        room = shares * (counts < sizes)
        more = np.diff((np.cumsum(room) / room.sum() * spare).round(), prepend=0)
        counts = np.minimum(counts + more.astype(np.int64), sizes)
    return counts


def _strata(chances: Floats, linked: Bools, size: int) -> Rows:
    """Bands of probability, apart for links and other pairs. A small sample has fewer bands."""
    bands = _BANDS if size >= 40 else _BANDS[1:-1:2] if size >= 16 else ()
    strata = np.digitize(chances, bands) + linked * (len(bands) + 1)
    return (np.cumsum(np.bincount(strata) > 0) - 1)[strata]


def draw(pairs: pl.DataFrame, size: int, seed: int = 0) -> pl.DataFrame:
    """`size` of the rows of `pairs`, likeliest first, with their `stratum` and `weight`.

    `pairs` has `probability` and `linked`, and a `weight` if its links stand for more. Half of
    the sample is spread evenly over the strata, which crowds it around the threshold. Half goes
    where it narrows the intervals most (Neyman).
    """
    if size < 2:
        raise SamewiseError(f"A sample needs at least 2 pairs, not {size}. 200 is a good number.")
    if pairs.is_empty():
        return pairs.with_columns(stratum=pl.lit(0, pl.Int64), weight=pl.lit(1.0))
    chances = pairs["probability"].to_numpy()
    strata = _strata(chances, pairs["linked"].to_numpy(), size)
    weights = pairs["weight"].to_numpy() if "weight" in pairs.columns else None
    sizes, totals = np.bincount(strata), np.bincount(strata, weights)
    means = (np.bincount(strata, chances) / sizes).clip(_LEAST_DOUBT, 1 - _LEAST_DOUBT)
    spread = totals * np.sqrt(means * (1 - means))
    counts = _allocate(sizes, spread / spread.sum() + 1 / len(sizes), size)
    random = np.random.default_rng(seed)
    places = np.concatenate(
        [random.choice(np.flatnonzero(strata == k), n, replace=False) for k, n in enumerate(counts)]
    )
    drawn = strata[places]
    return (
        pairs[places]
        .with_columns(stratum=drawn + 1, weight=totals[drawn] / counts[drawn])
        .sort("probability", descending=True, maintain_order=True)
    )


@dataclass(frozen=True)
class _Strata:
    """For each stratum: its answers, how many of its pairs have none, and whether they link."""

    yes: Array
    no: Array
    rest: Array
    linked: Bools

    def matches(self, lean: int, random: np.random.Generator) -> Array:
        """Simulate each stratum's number of matches, for the upper (1) or lower (-1) bound.

        One answer in that direction is added to the stratum where an answer weighs most, both
        among the links and among the other pairs. For one stratum this is the Clopper-Pearson
        interval, so a band in which no error turned up is never taken to have none.
        """
        weights = self.rest / (self.yes + self.no + 1)
        extra = self.yes + self.no == 0
        for side in (self.linked, ~self.linked):
            extra[np.argmax(weights * side)] |= (weights * side).any()
        for_yes = self.linked == (lean > 0)
        yes, no = self.yes + (extra & for_yes), self.no + (extra & ~for_yes)
        shares = random.beta(yes + 1e-9, no + 1e-9, (_DRAWS, len(yes)))
        return self.yes + random.binomial(self.rest.round().astype(np.int64), shares)

    def figures(self, matches: Array) -> Floats:
        """The `_FIGURES` for each row of `matches`."""
        found = (self.yes + self.no + self.rest)[self.linked].sum()
        right, true = matches[:, self.linked].sum(axis=1), matches.sum(axis=1)
        # As in `Accuracy`, a rate of nothing is 1.
        shares = [(right, found), (right, true), (2 * right, found + true)]
        rates = [(part + 1e-12) / (whole + 1e-12) for part, whole in shares]
        return np.transpose([*rates, found - right, true - right])


def _stratum_of(sample: pl.DataFrame) -> Array:
    return sample.select(pl.struct("linked", "stratum").rank("dense") - 1).to_series().to_numpy()


def weights_of(sample: pl.DataFrame) -> Floats:
    """The weights, adjusted for non-response within each stratum that has an answer."""
    which, weights = _stratum_of(sample), sample["weight"].to_numpy()
    answered = sample["label"].is_not_null().to_numpy()
    counted = weights * (answered | (np.bincount(which, answered) == 0)[which])
    return counted * (np.bincount(which, weights) / np.bincount(which, counted).clip(1e-300))[which]


def check_answered(sample: pl.DataFrame) -> None:
    if sample["label"].is_null().all():
        raise SamewiseError("No pair of the sample has a label. Fill in 1 or 0 for each.")


def estimate(sample: pl.DataFrame) -> Estimates:
    """From a drawn sample with a `label` of 1, 0, or null where there is no answer.

    It has `probability`, `linked`, `stratum` and `weight`. The answered pairs of a stratum stand
    for all of it, and a stratum without any answer is taken at its probabilities.
    """
    labels = sample["label"].cast(pl.Float64).to_numpy()
    answered = ~np.isnan(labels)
    check_answered(sample)
    chances, which = sample["probability"].to_numpy(), _stratum_of(sample)
    weights = weights_of(sample)
    sizes, asked = np.bincount(which, weights), np.bincount(which, answered)
    yes = np.bincount(which, labels == 1)
    linked = np.bincount(which, sample["linked"].to_numpy()) > 0
    strata = _Strata(yes, asked - yes, np.maximum(sizes - asked, 0), linked)

    counted, matches = weights > 0, np.where(answered, labels, chances)
    totals = np.bincount(which, weights * matches)
    overall = Accuracy(*(float(x.sum()) for x in (totals[linked], sizes[linked], totals)))
    values = strata.figures(totals[None])[0]
    random = np.random.default_rng(0)
    leaning = [strata.figures(strata.matches(lean, random)) for lean in (-1, 1)]
    ends = np.vstack([values, *(np.quantile(one, [0.025, 0.975], axis=0) for one in leaning)])
    intervals = {
        name: Interval(one[0], min(one), max(one))
        for name, one in zip(_FIGURES, ends.T.tolist(), strict=True)
    }
    found = curve(chances[counted], matches[counted], weights[counted])
    return Estimates(intervals, overall, found, int(answered.sum()))
