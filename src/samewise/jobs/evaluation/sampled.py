"""A result's figures from answers about some of its pairs."""

from typing import Any

import numpy as np
import polars as pl

from samewise.analysis import accuracy, curves, mistakes, samples
from samewise.analysis.accuracy import Accuracy
from samewise.core.arrays import Bools
from samewise.core.errors import SamewiseError
from samewise.jobs.evaluation.linkage import Linkage
from samewise.jobs.evaluation.truth import Answered
from samewise.jobs.pipeline import THRESHOLD
from samewise.resolving.answers import UNSURE, YES

_RATES = ("precision", "recall", "f1")


def _by_threshold(linkage: Linkage, curve: curves.Curve) -> dict[str, Any]:
    own = linkage.trace.model.threshold if linkage.trace else THRESHOLD
    return curves.figures(curve.over({own, *curves.THRESHOLDS}), own)


def _of_sample(linkage: Linkage, sample: pl.DataFrame, linked: Bools) -> dict[str, Any]:
    if changed := int((sample["linked"].to_numpy() != linked).sum()):
        raise SamewiseError(
            f"The sample was not drawn from this result, which decides {changed:,} of its pairs "
            "otherwise. Evaluate the result of the run that wrote the sheet, or draw a new sample."
        )
    found = samples.estimate(sample)
    answered = sample.drop_nulls("label")
    return {
        "truth": "sample",
        "pairs": found.answered,
        **curves.headline(found.accuracy),
        "intervals": {
            name: [round(end, 5) if name in _RATES else round(end) for end in one[1:]]
            for name, one in found.intervals.items()
        },
        **_by_threshold(linkage, found.curve),
        "calibration": curves.calibration(
            *(answered[name].to_numpy() for name in ("probability", "label", "weight"))
        ),
    }


def _of_labels(linkage: Linkage, known: pl.DataFrame, found: Accuracy) -> dict[str, Any]:
    figures = {"truth": "labels", "pairs": known.height, **curves.headline(found)}
    if linkage.trace is None or linkage.chances is None:
        return figures
    chances, matches = known["probability"].fill_null(0).to_numpy(), known["match"].to_numpy()
    figures |= _by_threshold(linkage, curves.curve(chances, matches))
    return figures | {"calibration": curves.calibration(chances, matches)}


def estimated(linkage: Linkage, truth: Answered) -> tuple[dict[str, Any], pl.DataFrame]:
    """The figures, and the errors."""
    linked, matches = linkage.joins(truth.pairs), truth.said == YES
    if truth.sample is None:
        scored = mistakes.rated(linkage.scored, linkage.chances)
        asked = pl.DataFrame({**truth.pairs._asdict(), "match": matches})
        known = asked.join(scored, ["left", "right"], "left")
        figures = _of_labels(linkage, known, accuracy.tally(linked, matches))
    else:
        scored = mistakes.rated(truth.pairs, truth.sample["probability"].to_numpy())
        figures = _of_sample(linkage, truth.sample, linked)
    sure = np.flatnonzero(truth.said != UNSURE)
    errors = mistakes.among_pairs(truth.pairs.take(sure), linked[sure], matches[sure], scored)
    return figures, errors
