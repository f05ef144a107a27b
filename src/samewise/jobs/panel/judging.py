"""Scoring a span, which is a run of whole organizations, by any of the methods."""

from dataclasses import dataclass
from math import log2

import numpy as np

from samewise.core.arrays import Bools, Floats
from samewise.core.model import Method, Model
from samewise.core.pairs import Pairs, Shape, ordered
from samewise.core.progress import Progress
from samewise.core.protocols import RARITIES
from samewise.engines.local import score_candidates
from samewise.fields.member import BOARD_MEMBER
from samewise.jobs.panel.boards import Boards
from samewise.jobs.panel.candidates import Screen, candidates, sizes_of
from samewise.jobs.panel.evidence import COMPARISONS, Evidence
from samewise.resolving.competition import compete
from samewise.scoring.fellegi_sunter import FellegiSunter, M, probability, scorer
from samewise.scoring.logistic import logistic
from samewise.scoring.weighted import Weighted

# A pair with less evidence than this, in bits, takes nothing from its rivals.
_FAINT = -4.0
# Before any match is seen between two filings, this many are expected.
_EXPECTED = 0.5
# The share of vacated seats that go to a relative of the same surname.
_INHERITED = 0.05
# Were every vacated seat to go to a relative, this many sons of the same name would arrive for each
# member who merely starts to write a suffix.
_HEIRS = 4.0
# With this many bits, no thought of a successor changes the outcome.
_PLAIN = 16


@dataclass(frozen=True)
class Judged:
    """The pairs that could matter, in the order of their records."""

    pairs: Pairs
    # What each pair has to show by itself: a score, or bits.
    weights: Floats
    # What is held against the cut-off: the score again, or a probability.
    strengths: Floats
    additive: bool = False


def cut_off(model: Model, method: Method) -> float:
    return model.additive.min_score if model.additive and method == "weighted" else model.threshold


def places(boards: Boards, span: slice, pairs: Pairs) -> Pairs:
    """Number the pairs' ends so that rivals share a number.

    A record has one place for a partner in each other filing of its organization.
    """
    sizes, filings = sizes_of(boards.orgs[span]), boards.filings[span]
    lowest = np.minimum.reduceat(filings, np.cumsum(sizes) - sizes) if len(sizes) else sizes
    counts = np.repeat(np.diff(lowest, append=filings.max(initial=0) + 1), sizes)
    starts = np.cumsum(counts) - counts - np.repeat(lowest, sizes)
    left, right = pairs.left - span.start, pairs.right - span.start
    one, other = starts[left] + filings[right], starts[right] + filings[left]
    # The earlier filing's end comes first, so that the two sides never mix.
    earlier = filings[left] < filings[right]
    return Pairs(np.where(earlier, one, other), np.where(earlier, other, one))


def _with_rivals(boards: Boards, span: slice, pairs: Pairs, bits: Floats, kin: Floats) -> Floats:
    """Probabilities, given how much of a board carries over between the pair's two filings.

    The one newcomer on a board that lost one member is likelier that member than is any of ten.
    But then a shared surname, which gave `kin` of the bits, may as well be a successor's.
    """
    ends = places(boards, span, pairs)
    filings = ordered(boards.filings[pairs.left], boards.filings[pairs.right])
    seats = np.bincount(boards.filings[span])
    between = np.unique(filings.packed(), return_inverse=True)[1]
    one, other = seats[filings.left], seats[filings.right]
    chances = compete(ends, bits - np.log2(one * other), "one-to-one", 2)
    for _ in range(2):
        carried = np.bincount(between, chances)[between] - chances
        gone, new = (one - carried).clip(1), (other - carried).clip(1)
        prior = (carried + _EXPECTED) / (gone * new) / (1 + _INHERITED * np.exp2(kin) / new)
        chances = compete(ends, bits + np.log2(prior), "one-to-one", 4)
    return chances


def _no_heir(boards: Boards, evidence: Evidence, pairs: Pairs) -> Floats:
    """The chance that a name which gains JR or III is still the same person's, and not a son's."""
    suffix = boards.parts["suffix"]
    forward = boards.years[pairs.left] <= boards.years[pairs.right]
    earlier, later = np.where(forward, pairs, pairs[::-1])
    junior = np.append((suffix.values != "sr").to_numpy(), False)[suffix.codes[later]]
    gained = junior & (suffix.codes[earlier] < 0) & (boards.years[earlier] < boards.years[later])
    return 1 / (1 + gained * _HEIRS * (_INHERITED + evidence.family_share[later]))


def weigher(model: Model) -> Weighted:
    weights = model.additive.weights if model.additive else {}
    return Weighted(np.array([weights.get(name, 0.0) for name in COMPARISONS]))


def em_scorer(model: Model, names: list[str]) -> FellegiSunter:
    fitted = scorer(model.fit, names, Shape(model.fit.records[0]), "many-to-many")
    # However common a surname is on its board, sharing it is no evidence against a match.
    shared = fitted.tables[COMPARISONS.index("last"), :RARITIES, M]
    np.maximum(shared, 0, out=shared)
    return fitted


def _screen(
    boards: Boards, evidence: Evidence, span: slice, weights: Floats, least: float
) -> Screen:
    """Pass over the pairs of spellings whose best possible score is under `least`."""
    last, first = (weights[COMPARISONS.index(name)] for name in ("last", "first"))
    # A bit for each other comparison that a spelling has a value for. Its titles may be any.
    filled, worth = np.zeros(span.stop - span.start, np.uint8), np.zeros(1)
    for comparison, weight in zip(BOARD_MEMBER.comparisons, weights, strict=True):
        if comparison.name not in ("last", "first"):
            has = boards.parts[comparison.parts[0]].codes[span] >= 0
            filled[has | (comparison.name == "title")] |= len(worth)
            worth = np.append(worth, worth + weight)

    def screen(pairs: Pairs) -> Bools:
        both = filled.take(pairs.left - span.start) & filled.take(pairs.right - span.start)
        short = least - 1e-3 - worth.take(both) - last * evidence.names.last_alike(*pairs)
        asked = np.flatnonzero((short > 0) & (short <= first))
        short[asked] -= first * evidence.names.first_alike(*pairs.take(asked))
        return short <= 0

    return screen


def judge(
    boards: Boards, evidence: Evidence, span: slice, model: Model, method: Method, least: float
) -> Judged:
    """Score the span's pairs. Those whose strength is well under `least` may be left out."""
    silent, names = Progress().watcher, [slot.name for slot in evidence.comparer.slots]
    if method == "weighted":
        additive = weigher(model)
        found = candidates(boards, span, _screen(boards, evidence, span, additive.weights, least))
        scored = score_candidates(found, evidence.similarities, additive, least, silent)
        return Judged(scored.pairs, scored.weights, scored.weights, additive=True)
    found = candidates(boards, span, evidence.alike)
    if model.regression and method == "logistic":
        learned = logistic(model.regression, names)
        scored = score_candidates(found, evidence.comparer, learned, log2(least) + _FAINT, silent)
        return Judged(scored.pairs, scored.weights, probability(scored.weights))
    fitted = em_scorer(model, names)
    prior = log2(fitted.prior)
    scored = score_candidates(found, evidence.comparer, fitted, prior + _FAINT, silent)
    bits = scored.weights - prior
    kin, unsure = np.zeros(len(bits)), np.flatnonzero(bits < _PLAIN)
    explained = fitted.explain(evidence.comparer(scored.pairs.take(unsure)))
    kin[unsure] = explained[COMPARISONS.index("last")]
    chances = _with_rivals(boards, span, scored.pairs, bits, kin)
    return Judged(scored.pairs, bits, chances * _no_heir(boards, evidence, scored.pairs))
