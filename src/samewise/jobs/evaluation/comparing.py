"""Comparing a result with a truth, or with a reviewed sample."""

from collections.abc import Iterator
from typing import Any

import numpy as np
import polars as pl

from samewise.jobs.evaluation.linkage import Linkage
from samewise.jobs.evaluation.measuring import measured
from samewise.jobs.evaluation.sampled import estimated
from samewise.jobs.evaluation.truth import Answered, Truth
from samewise.jobs.panel.study import Study
from samewise.jobs.pipeline import Run

_LISTED = 10


def _had_labels(run: Run | Study) -> bool:
    if isinstance(run, Study):
        return run.labels is not None
    return bool(run.binding and run.binding.answers.yes.size + run.binding.answers.no.size)


def _notes(linkage: Linkage, truth: Truth | Answered, figures: dict[str, Any]) -> Iterator[str]:
    if isinstance(truth, Answered) and truth.sample is None:
        yield (
            "These figures are about the labelled pairs alone, which need not be typical. For the "
            "whole result, fill in a --review-sample, or give all the matches without `label`."
        )
    elif isinstance(truth, Answered):
        yield (
            "A sample is drawn from the links and the scored pairs, so its recall leaves out "
            "matches that were never compared or scored under 0.001."
        )
    elif unknown := np.count_nonzero(truth.entities < 0):
        yield f"The truth says nothing of {unknown:,} rows, and their pairs do not count."
    if linkage.trace is None and isinstance(truth, Truth):
        lacking = "blocking recall, other thresholds or calibration"
        if "curve" in figures:
            lacking = "blocking recall, or any figure for pairs below its threshold"
        yield (
            f"A written table cannot show {lacking}. For those, give --truth to "
            f"`samewise {linkage.job}` itself, or pass its Result to sw.evaluate."
        )
    if linkage.trace and _had_labels(linkage.trace.run):
        yield "The job had labels. Where the truth repeats them, it flatters the result."


def with_ids(errors: pl.DataFrame, linkage: Linkage) -> pl.DataFrame:
    """The errors under the ids of their rows."""
    (left, right), offset = linkage.naming.sides, linkage.naming.offset
    return errors.select(
        "error",
        left.ids.gather(errors["left"]).alias("left_id"),
        right.ids.gather(errors["right"] - offset).alias("right_id"),
        "pairs",
        pl.col("probability").round(6),
    )


def compare(linkage: Linkage, truth: Truth | Answered) -> tuple[dict[str, Any], pl.DataFrame]:
    """The summary, and the errors as `analysis.mistakes` lists them."""
    if isinstance(truth, Truth):
        figures, errors = measured(linkage, truth)
    else:
        figures, errors = estimated(linkage, truth)
    worst = with_ids(errors.filter(pl.int_range(pl.len()).over("error") < _LISTED), linkage)
    figures["worst_errors"] = worst.cast({"left_id": str, "right_id": str}).to_dicts()
    figures["notes"] = list(_notes(linkage, truth, figures))
    return {"job": linkage.job} | figures, errors
