"""The options for review. Every job checks them, so what they need is imported only on use."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from numbers import Real
from pathlib import Path

import polars as pl

from samewise.core.errors import SamewiseError
from samewise.jobs.inputs import paths_among
from samewise.jobs.options import several
from samewise.jobs.pipeline import FAINT, THRESHOLD
from samewise.tables import PathLike, TableLike, check_output
from samewise.tables.formats import as_path

REVIEW_THRESHOLD = 0.1
FROM = "--threshold-from"


@dataclass(frozen=True)
class Review:
    sheet: PathLike | None = None
    review_threshold: float | None = None
    sample: int | None = None
    threshold_from: TableLike | None = None
    false_link_cost: float | None = None
    missed_link_cost: float | None = None
    # The job's labels, which a sheet repeats so that it can take their place.
    labels: TableLike | None = None

    def __post_init__(self) -> None:
        check_review_threshold(self.review_threshold)
        asked = sum(one is not None for one in (self.review_threshold, self.sample))
        if asked == 2:
            raise SamewiseError(
                "A sheet holds all pairs above --review-threshold, or a --review-sample of "
                "every score. Leave out one of the two."
            )
        if asked and self.sheet is None:
            raise SamewiseError("Say where the pairs for review go, with --review-sheet FILE.")

    @property
    def inputs(self) -> list[PathLike]:
        return paths_among(several(self.threshold_from))

    @cached_property
    def answers(self) -> dict[str, pl.Series]:
        """The columns of the sample in `threshold_from`, which may be readable only once."""
        from samewise.jobs.labels import read_columns

        assert self.threshold_from is not None
        return read_columns(self.threshold_from, (), FROM)

    def checked_sheet(self, inputs: Sequence[PathLike]) -> list[Path]:
        """The sheet's file, if one is asked for, once it is known that it may be written."""
        if self.sheet is None:
            return []
        from samewise.jobs.review.sheet import check_sheet

        check_output(self.sheet, inputs)
        check_sheet(path := as_path(self.sheet), self.labels)
        return [path.resolve()]

    def threshold(self, given: float | None, *, saved_model: bool) -> float | None:
        """The threshold that the options ask for; None leaves it to the model."""
        if self.threshold_from is None and not (self.false_link_cost or self.missed_link_cost):
            if not saved_model:
                lower_threshold(self.review_threshold, given or THRESHOLD)
            return given
        if given is not None:
            raise SamewiseError(
                "--threshold-from and the costs of errors choose the threshold. "
                "Leave them out, or leave out --threshold."
            )
        labels = [Path(path).resolve() for path in paths_among(several(self.labels))]
        if not saved_model and any(Path(path).resolve() in labels for path in self.inputs):
            raise SamewiseError(
                "As --labels, the sample would retrain the model, and its threshold would no "
                "longer suit the probabilities. Add the --model that drew it, or leave out one."
            )
        from samewise.jobs.review.threshold import by_pairs

        return by_pairs(self)


def check_review_threshold(least: float | None) -> None:
    if least is not None and not (isinstance(least, Real) and FAINT <= float(least) < 1):
        raise SamewiseError(
            f"--review-threshold is a probability, from {FAINT} to under 1, not {least!r}."
        )


def lower_threshold(given: float | None, threshold: float) -> float:
    """Where review starts, below this threshold."""
    if given is None:
        return min(REVIEW_THRESHOLD, threshold / 2)
    if given >= threshold:
        raise SamewiseError(
            f"--review-threshold {given:g} is not under the threshold, {threshold:g}. Pairs "
            "between the two are reviewed, so lower it or raise --threshold."
        )
    return given
