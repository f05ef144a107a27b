"""A result's figures against a truth that lists all the matches."""

from typing import Any

import numpy as np
import polars as pl

from samewise.analysis import accuracy, curves, mistakes
from samewise.analysis.accuracy import Accuracy
from samewise.core.arrays import Bools, Rows
from samewise.core.pairs import Pairs, Shape, concat, once_each
from samewise.jobs.evaluation.linkage import Linkage
from samewise.jobs.evaluation.reruns import at_other_cut_offs, blocking_recall
from samewise.jobs.evaluation.truth import Truth
from samewise.jobs.panel.candidates import count_pairs
from samewise.jobs.panel.judging import cut_off
from samewise.jobs.pipeline import THRESHOLD, Run
from samewise.jobs.trace import Trace
from samewise.resolving.clusters import connected_components


def links_and_matches(linkage: Linkage, truth: Truth) -> tuple[Pairs, Bools, Bools]:
    """In a link: the pairs that are linked or match, which are linked, and which match."""
    pairs = concat(filter(None, [linkage.links, truth.pairs]))
    pairs = pairs.take(truth.knows(pairs))
    pairs = pairs.take(once_each(pairs))
    return pairs, linkage.joins(pairs), truth.matches(pairs)


def _pairwise(linkage: Linkage, truth: Truth) -> Accuracy:
    if linkage.links is not None:
        return accuracy.tally(*links_and_matches(linkage, truth)[1:])
    known = truth.entities >= 0
    return accuracy.of_entities(linkage.entities[known], truth.entities[known])


def _groupings(linkage: Linkage, truth: Truth) -> tuple[Rows, Rows, Rows]:
    """The rows that count, and their found and true entities.

    A link's table leaves out the rows that have no partner, so none of those counts.
    """
    if linkage.links is None:
        rows = np.flatnonzero(truth.entities >= 0)
        return rows, linkage.entities[rows], truth.entities[rows]
    pairs, linked, matches = links_and_matches(linkage, truth)
    rows = np.flatnonzero(np.bincount(np.concatenate(pairs)))
    found, true = (
        connected_components(len(truth.entities), pairs.take(some)) for some in (linked, matches)
    )
    return rows, found[rows], true[rows]


def _curve(linkage: Linkage, truth: Truth) -> dict[str, Any]:
    trace, chances = linkage.trace, linkage.chances
    if trace and trace.model.method != "rules":
        others = at_other_cut_offs(linkage, trace)
        points = {cut: _pairwise(other, truth) for cut, other in others}
        return curves.figures(points, cut_off(trace.model, trace.model.method), chances is None)
    if chances is None or not len(chances):
        return {}
    known, found = truth.knows(linkage.scored), _pairwise(linkage, truth)
    matches = truth.matches(linkage.scored)
    higher = curves.curve(chances[known], matches[known], unseen=found.missed_links)
    # The table does not say what its threshold was, so the usual one is assumed where it may be.
    lowest = min(float(chances.min()), THRESHOLD)
    return curves.figures(higher.over(c for c in curves.THRESHOLDS if c >= lowest), lowest)


def _blocking(trace: Trace, truth: Truth) -> dict[str, Any]:
    run = trace.run
    if isinstance(run, Run):
        compared, possible = run.scored.candidates, run.records.shape.pairs
    else:
        compared = count_pairs(run.boards, slice(0, run.boards.size))
        possible = Shape(len(trace.entities)).pairs
    return {
        "recall": blocking_recall(trace, truth),
        "reduction": round(max(1 - compared / possible, 0), 8) if possible else None,
        "candidate_pairs": compared,
    }


def measured(linkage: Linkage, truth: Truth) -> tuple[dict[str, Any], pl.DataFrame]:
    """The figures, and the errors."""
    rows, found, true = _groupings(linkage, truth)
    overlaps = accuracy.overlaps(found, true)
    exact = accuracy.exact_entities(overlaps)
    figures = {
        "truth": "complete",
        "records": len(rows),
        **curves.headline(_pairwise(linkage, truth)),
        "b_cubed": curves.rates(accuracy.b_cubed(overlaps)),
        "exact_entities": curves.rates(exact) | {k: round(n) for k, n in exact._asdict().items()},
        **({"blocking": _blocking(linkage.trace, truth)} if linkage.trace else {}),
        **_curve(linkage, truth),
    }
    if (chances := linkage.chances) is not None:
        known, matches = truth.knows(linkage.scored), truth.matches(linkage.scored)
        figures["calibration"] = curves.calibration(chances[known], matches[known])
    scored = mistakes.rated(linkage.scored, chances)
    if linkage.links is None:
        return figures, mistakes.among_entities(found, true, rows, scored)
    return figures, mistakes.among_pairs(*links_and_matches(linkage, truth), scored)
