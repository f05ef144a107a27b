"""The share of false links, as the user gives it or as a reviewed sample shows it."""

from collections.abc import Mapping
from dataclasses import dataclass
from numbers import Real
from typing import Any

import numpy as np
import polars as pl

from samewise.analysis.inference.association import Association
from samewise.analysis.inference.calibration import (
    Calibrated,
    calibrated,
    one_partner_each,
    to_rate,
)
from samewise.analysis.inference.decoys import Decoys
from samewise.analysis.samples import estimate
from samewise.core.arrays import Floats, Rows
from samewise.core.errors import SamewiseError
from samewise.core.pairs import Pairs, places_in
from samewise.jobs.evaluation.truth import SIDES
from samewise.jobs.inference.links import UsableLinks
from samewise.jobs.inference.variables import Variable, named, variables_of
from samewise.jobs.labels import answers_in, read_columns, sample_in
from samewise.jobs.naming import ENDS, FINGERPRINTS, Side
from samewise.resolving.answers import UNSURE
from samewise.tables import TableLike, as_text

RateLike = float | Mapping[Any, float] | None
_HIGHEST = 0.9
STATED = "from the probabilities"


@dataclass(frozen=True)
class Rates:
    # Each link's block; and for each block, its share of false links and that share's variance.
    blocks: Rows
    values: Floats
    variances: Floats
    source: str

    @property
    def overall(self) -> float:
        return float(self.values[self.blocks].mean())

    def explaining(self, rate: float) -> str:
        """The source of `rate`, which calibration may have moved away from these."""
        return self.source + " and the linked data" * (abs(rate - self.overall) > 1e-9)


def _checked(rate: object) -> float:
    if not (isinstance(rate, Real) and 0 <= float(rate) <= _HIGHEST):
        raise SamewiseError(
            f"--rate is a share of false links, from 0 to {_HIGHEST}, not {rate!r}."
        )
    return float(rate)


def _given(rate: RateLike, blocks: list[str], by: Variable | None) -> list[float]:
    if not isinstance(rate, Mapping):
        return [_checked(rate)] * len(blocks)
    if by is None:
        raise SamewiseError("A rate for each block needs the blocks' column. Name it with --by.")
    rates = {as_text(pl.Series([block]))[0] or "": one for block, one in rate.items()}
    for block in sorted(set(blocks) - set(rates)):
        raise SamewiseError(f"--rate has no rate for {block!r} of {by.name!r}. Give one for each.")
    return [_checked(rates[block]) for block in blocks]


def _reviewed(data: UsableLinks, review: TableLike) -> tuple[pl.DataFrame, Pairs]:
    """The reviewed links, as a sample and as pairs of rows."""
    linkage, columns = data.linkage, read_columns(review, (*ENDS, "label"), "--review")
    ends = []
    for file, name, end, prints in zip(linkage.files, SIDES, ENDS, FINGERPRINTS, strict=True):
        side = Side([file])
        if name in linkage.partial:
            # An unlinked row is not in the table, and no link has a row of -2.
            ends.append(side.places(columns[end]).cast(pl.Int64).fill_null(-2).to_numpy())
        else:
            ends.append(side.labelled(columns[end], columns.get(prints) if side.numbered else None))
    pairs = Pairs(*ends)
    places = places_in(linkage.pairs.packed(), pairs.packed())
    links = np.append(linkage.linked, False)[places]
    if "weight" in columns:
        sample = sample_in(columns, "--review")
        # A link that the review itself has since undone still speaks for those like it.
        links |= sample["linked"].to_numpy() & (np.append(linkage.chances, 0)[places] == 0)
    else:
        labels = pl.Series("label", answers_in(columns)).replace(UNSURE, None)
        weight = max(linkage.linked.sum() / max(links.sum(), 1), 1.0)
        sample = labels.to_frame().with_columns(probability=1.0, stratum=1, weight=weight)
    return sample.filter(links).with_columns(linked=True), pairs.take(links)


def _estimated(sample: pl.DataFrame, where: str) -> tuple[float, float]:
    """The share of false links, and its variance."""
    if not sample["label"].is_not_null().any():
        raise SamewiseError(
            f"--review has no answer about any link{where}. "
            "Review a sample of the links, such as that of --review-sample."
        )
    precision, low, high = estimate(sample).intervals["precision"]
    return min(1 - precision, _HIGHEST), ((high - low) / 2 / 1.96) ** 2


def rates_of(data: UsableLinks, rate: RateLike, review: TableLike | None, by: str | None) -> Rates:
    """Without a rate or a review, each block's is that which its probabilities imply."""
    if rate is not None and review is not None:
        raise SamewiseError("--rate and --review both give the share of false links. Keep one.")
    column = None if by is None else named(variables_of(data.linkage), by, "--by")

    def codes(pairs: Pairs) -> Rows:
        return column.codes[pairs[column.side]] if column else np.zeros(pairs.size, np.int64)

    found, blocks = np.unique(codes(data.links), return_inverse=True)
    titles = np.array([*column.levels, ""])[found].tolist() if column else [""]
    if review is not None:
        sample, pairs = _reviewed(data, review)
        figures = [
            _estimated(sample.filter(codes(pairs) == code), f" of the block {title!r}" * bool(by))
            for code, title in zip(found, titles, strict=True)
        ]
        values, variances = np.transpose(figures)
        return Rates(blocks, values, variances, "from the reviewed sample")
    if rate is not None:
        return Rates(blocks, np.array(_given(rate, titles, column)), 0.0 * found, "as given")
    implied = 1 - np.bincount(blocks, data.chances) / np.bincount(blocks)
    return Rates(blocks, implied, 0.0 * found, STATED)


def link_chances(
    data: UsableLinks, rates: Rates, calibrate: bool, decoys: Decoys, values: tuple[Floats, Floats]
) -> Calibrated:
    """Each link's chance of being right. `values` are the links' and the decoys', as two rows."""
    alternative = one_partner_each(data.chances, data.competing)
    if rates.source != STATED or not calibrate:
        # A known rate also says which hypothesis is the likelier.
        hypotheses = [data.chances, *([] if alternative is None else [alternative])]
        nearest = min(hypotheses, key=lambda one: abs(1 - one.mean() - rates.overall))
        return to_rate(nearest, rates.overall, float(rates.variances[0]))
    doubts = 1 + 1e-9 - (data.chances if alternative is None else alternative)
    association = Association(*values, doubts[decoys.owners] * decoys.shares)
    return calibrated(data.chances, alternative, association)
