"""Fitting the scorers that learn, on a bounded sample of organizations."""

from dataclasses import replace
from math import log2

import numpy as np

from samewise.core.model import Blocking, Fit, Regression
from samewise.core.pairs import Pairs, Shape, concat, once_each
from samewise.core.protocols import RARITIES
from samewise.fields.member import UNRELATED_FIRST_NAMES
from samewise.jobs.panel.answers import silver
from samewise.jobs.panel.boards import Boards
from samewise.jobs.panel.candidates import candidates, count_pairs, drawn_pairs
from samewise.jobs.panel.evidence import COMPARISONS, Evidence
from samewise.resolving.answers import UNSURE, YES, Answers
from samewise.scoring.fellegi_sunter import LEVELS, M, U
from samewise.training import em
from samewise.training.priors import expect
from samewise.training.regression import from_chances, regress
from samewise.training.sampling import Sample, all_pairs
from samewise.training.trial import Trial, describe

# Organizations are in order of a hash, so the first of them are a fair sample.
SAMPLE = 30_000
_DRAWN = 60_000
# How many labelled pairs the kind's own first guess at `m` is worth.
_GUESS = 20
# A panel with this many pairs is believed as much as that guess: one family teaches little.
_FEW_PAIRS = 1000


def _with_labelled(pairs: Pairs, answers: Answers | None, limit: int) -> Pairs:
    """Labels on single pairs are few, so each counts even if its pair is no candidate."""
    if answers and not answers.closed.any():
        given = concat([answers.yes, answers.no])
        pairs = concat([pairs, given.take(given.right < limit)])
    return pairs.take(once_each(pairs))


def fit_em(boards: Boards, evidence: Evidence, limit: int, answers: Answers | None) -> Fit:
    """Learn `m` and `u` from the records before `limit`. Unrelated pairs share an organization."""
    span = boards.spans(SAMPLE, slice(0, limit))[0]
    pairs = all_pairs(candidates(boards, span, evidence.alike))
    drawn = drawn_pairs(boards, span, _DRAWN)
    drawn = drawn.take(~np.isin(drawn.packed(), pairs.packed()))
    shape = Shape(span.stop, allowed=count_pairs(boards, span))
    outcomes = evidence.comparer(concat([pairs, drawn]))
    sample = Sample(shape, pairs, outcomes, (shape.pairs - pairs.size) / max(drawn.size, 1))
    priors = expect(evidence.comparer.slots, sample, {})
    if answers:
        known = _with_labelled(pairs, answers, limit)
        levels = evidence.comparer(known.take(answers.of(known) == YES)) // RARITIES
        seen = np.array([np.bincount(row, minlength=LEVELS) for row in levels]) * (priors.m > 0)
        seen = seen + _GUESS * priors.m
        priors = replace(priors, m=seen / seen.sum(axis=1, keepdims=True))
    # A relative who takes over a seat looks just like a member with a wholly new first name. Left
    # free, EM would take the one for the other, so those levels keep their first guess.
    held = np.zeros_like(priors.m, bool)
    held[COMPARISONS.index("first"), UNRELATED_FIRST_NAMES] = True
    found = em.fit(sample, replace(priors, m=priors.m * ~held), "many-to-many")
    chances, trust = found.chances.copy(), shape.pairs / (shape.pairs + _FEW_PAIRS)
    chances[..., M] = np.where(held[:, None], priors.m[:, None], chances[..., M])
    for side, guess in ((M, priors.m), (U, priors.u)):
        chances[..., side] = trust * chances[..., side] + (1 - trust) * guess[:, None]
    found = replace(found, chances=chances)
    weights = describe(Trial(evidence.comparer, {}, Blocking(), sample, priors, found))
    return Fit(weights, found.matches, 0, 0, (span.stop, None), found.converged, found.iterations)


def fit_logistic(
    boards: Boards, evidence: Evidence, limit: int, answers: Answers | None, fit: Fit
) -> Regression:
    """Regress the answers, or else silver ones, on the comparisons, starting from EM's weights."""
    answer = answers.of if answers else silver(boards)
    spans = boards.spans(SAMPLE, slice(0, limit))
    found = []
    for span in spans:
        pairs = all_pairs(candidates(boards, span, evidence.alike))
        found.append(pairs.take(answer(pairs) != UNSURE))
        if sum(one.size for one in found) > SAMPLE:
            break
    pairs = _with_labelled(concat(found), answers, limit)
    prior = log2((fit.matches + 1) / (max(count_pairs(boards, spans[0]) - fit.matches, 0) + 1))
    return regress(evidence.comparer(pairs), answer(pairs) == YES, from_chances(fit.weights, prior))
