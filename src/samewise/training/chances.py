"""The M-step: from expected counts of levels in each class to the chances of those levels.

Counts and chances have axes for the comparison, context, level and class. Unlabelled data cannot
say which class is the matches, so that is said here, by what each class may look like.
"""

import numpy as np

from samewise.core.arrays import Array, Bools, Floats
from samewise.core.model import CONTEXTS
from samewise.scoring.fellegi_sunter import (
    AGREEING,
    CLOSE,
    DIFFERING,
    LEVELS,
    LOOKALIKE,
    NEIGHBOUR,
    VETO,
    M,
    U,
)
from samewise.training.priors import Priors

# How many pairs' worth of belief a first guess gets.
_BELIEF, _BELIEF_IN_ANCHORS = 20, 50
# Relatives agree on a first name or a date of birth this often, as juniors and twins do.
# Neighbours agree on a title or a business name far less.
_KINSHIP, _MOST_TWINS = 0.02, 0.8
# Matches may differ on a mark this often; and a penalty is at most 12 bits, or 36 on a mark.
_MARK_SLIPS, _HARSHEST = 0.12, 2.0**-12
# Two sources write their codes differently, and rivals already hold a family apart.
_MARK_SLIPS_WITH_RIVALS = 0.6


def _smoothed(counts: Floats, prior: Floats, belief: Floats | float = _BELIEF) -> Floats:
    total = counts + belief * prior
    return total / total.sum(axis=-1, keepdims=True).clip(VETO)


def _blend(share: Floats | float, one: Floats, other: Floats) -> Floats:
    share = np.reshape(share, (-1, *[1] * (one.ndim - 1)))
    return share * one + (1 - share) * other


def _in_order(m: Floats, u: Floats) -> Floats:
    """Pool neighbouring levels until none weighs more than a better one."""
    pools: list[tuple[float, float, int]] = []
    for pool in zip(m.tolist(), u.tolist(), [1] * len(m), strict=True):
        while pools and pools[-1][0] * pool[1] < pool[0] * pools[-1][1]:
            last = pools.pop()
            pool = (last[0] + pool[0], last[1] + pool[1], last[2] + pool[2])
        pools.append(pool)
    return u * np.repeat([a / b for a, b, _ in pools], [size for _, _, size in pools])


def _matches_and_unrelated(
    of_m: Floats, of_u: Floats, rareness: Floats, priors: Priors
) -> tuple[Floats, Floats]:
    # A fifth of a pair at every level: none is rarer than the data could show.
    # A handful of pairs shows nothing of the kind, and leaves it to the first guess.
    seen = of_u[:, :AGREEING].sum(axis=1)
    floor = 0.2 - 0.19 * 500 / (500 + seen.sum(axis=1, keepdims=True))
    pooled_u = _smoothed(seen + floor * (priors.u > 0), priors.u)
    belief = np.where(priors.anchor, _BELIEF_IN_ANCHORS, _BELIEF)[:, None]
    pooled_m = _smoothed(of_m.sum(axis=1), _blend(priors.trust, priors.m, pooled_u), belief)

    # A comparison with parents has chances for each context, which lean on the pooled ones.
    m, u = (np.repeat(pooled[:, None], len(CONTEXTS), axis=1) for pooled in (pooled_m, pooled_u))
    child = priors.follows > 0
    u[:, AGREEING] = _blend(priors.follows, pooled_m, pooled_u)
    u[:, CLOSE] = _blend(priors.follows / 2, pooled_m, pooled_u)
    m[:, DIFFERING] = _blend(priors.follows / 2, pooled_u, pooled_m)
    m[child], u[child] = _smoothed(of_m[child], m[child]), _smoothed(of_u[child], u[child])
    # Parents only make agreement less of a surprise. Where postcodes differ no city agrees, and
    # that must not make a shared city look rare in a pair whose postcode is missing.
    overall = _smoothed(of_u.sum(axis=1), pooled_u) * priors.layout.agrees
    u[child, :AGREEING] = np.maximum(u, np.minimum(overall[:, None], m))[child, :AGREEING]
    m[child & priors.lasting] = m[child & priors.lasting, AGREEING][:, None]

    for row in np.flatnonzero(priors.graded):
        size = priors.sizes[row]
        for context in range(len(CONTEXTS) if child[row] else 1):
            m[row, context, :size] = _in_order(m[row, context, :size], u[row, context, :size])
    m = np.where(priors.m[:, None] > 0, m, 0)
    # A code that names the records is not shared by chance, even by those who differ elsewhere.
    unique = (priors.naming & (priors.u[:, 0] <= 1e-6))[:, None] & priors.layout.agrees
    u = np.where(unique[:, None], np.minimum(u, priors.u[:, None]), u)
    # Plain disagreement is never evidence for a match.
    u = np.maximum(u, m * (np.arange(LEVELS) == priors.sizes[:, None, None] - 1))
    # What another comparison has counted is not counted again.
    u[priors.only_against] = np.maximum(u, m)[priors.only_against]
    # Nor does a lesser level outweigh full agreement, unless the data plainly shows it: the two
    # ends of a payment may always be a day apart.
    seen = of_m > 3 + 0.002 * of_m.sum(axis=-1, keepdims=True)
    capped = ~(seen & priors.incidental[:, None, None])
    best = u[..., :1] / m[..., :1] * rareness[..., :1] / rareness
    return m, np.maximum(u, capped * m * np.minimum(best, 0.5))


def _sharing(
    free: Floats, m: Floats, u: Floats, bounds: tuple[Floats | float, float], priors: Priors
) -> Floats:
    """Near misses that agree as matches do or else by chance, about as often as `free` says.

    Left free, a class wanders off to explain whatever else is odd about unrelated pairs.
    """
    agrees = priors.layout.agrees[:, None]
    of_m, of_free, of_u = ((x * agrees).sum(axis=-1, keepdims=True) for x in (m, free, u))
    share = (of_free - of_u) / np.maximum(of_m - of_u, 1e-9)
    share = share.clip(*(np.reshape(bound, (-1, 1, 1)) for bound in bounds))
    return share * m + (1 - share) * u


def _neighbours(counts: Floats, m: Floats, u: Floats, priors: Priors) -> Floats:
    chances = _smoothed(counts, _blend(priors.shared, m, u))
    home = priors.shared >= 0.5
    chances[home] = _sharing(chances, m, u, (priors.shared**2 / 2, 1), priors)[home]
    twins = _sharing(chances, m, u, (_KINSHIP, _MOST_TWINS), priors)
    kinship = np.where(priors.graded, _KINSHIP / 10, _KINSHIP)
    chances[priors.anchor] = _blend(kinship, np.broadcast_to(priors.m[:, None], u.shape), u)[
        priors.anchor
    ]
    # Twins of different sex are plainly no matches, and show how many twins there are in all.
    chances[priors.lasting] = u[priors.lasting]
    both_sexes = (u[priors.lasting, 0, 0] < 0.6).any()
    birth = priors.anchor & ~priors.naming & both_sexes
    chances[birth] = twins[birth]
    return chances


def _lookalikes(counts: Floats, m: Floats, u: Floats, priors: Priors) -> Floats:
    chances = _sharing(_smoothed(counts, _blend(0.1, m, u)), m, u, (0, 0.7), priors)
    # They may be on one street, but are at one door only by chance.
    nearby = np.where(priors.layout.agrees[:, None], u, _smoothed(counts, u, 200))
    chances[priors.identifying] = _smoothed(nearby, u, 0)[priors.identifying]
    alike = np.arange(LEVELS) < priors.sizes[:, None, None] - 1
    if not priors.identifying.any():
        # Nothing else would tell them from matches.
        alike = alike & ~priors.layout.agrees[:, None]
    # Some are a chain's branches, with the very name; the rest resemble each other by chance.
    names, alike = priors.naming, alike[priors.naming]
    guess = _blend(0.4, priors.m[names, None], _smoothed(u[names] * alike, u[names], 0)) * alike
    chances[names] = _smoothed(counts[names] * alike, _smoothed(guess, guess, 0), 200)
    return chances


def _from_here_down(values: Array) -> Floats:
    return np.cumsum(values[:, ::-1], axis=1)[:, ::-1]


def _slips(priors: Priors) -> Bools:
    """The levels below the last that a kind expects to be good evidence."""
    return _from_here_down(priors.m > 8 * priors.u) == 0


def maximise(counts: Floats, rareness: Floats, priors: Priors) -> Floats:
    """The chances that best explain `counts`.

    `rareness` is how many times as rare as the usual value those are on which unrelated pairs
    agree. Chance agreement is restated for a usual value, which is how the scorer reads it.
    """
    counts = counts * (priors.u > 0)[:, None, :, None]
    scale = np.where(priors.layout.by_value, rareness, 1)
    # A pair must not vouch for itself: the first few that differ on an anchor teach nothing.
    slipped = _slips(priors) & (priors.anchor | priors.marks)[:, None]
    counts[..., M] = (counts[..., M] - 2 * slipped[:, None]).clip(0)
    m, u = _matches_and_unrelated(counts[..., M], counts[..., U], scale, priors)
    neighbours = _neighbours(counts[..., NEIGHBOUR], m, u, priors)
    lookalikes = _lookalikes(counts[..., LOOKALIKE], m, u, priors)
    neighbours += np.minimum(neighbours, u) * (scale - 1)
    return np.stack([m, neighbours, lookalikes * scale, u * scale], axis=-1).clip(VETO)


def restrain(
    penalties: Floats, counts: Floats, priors: Priors, rivalled: bool, easing: float
) -> Floats:
    """Factors on `m` that keep the matches that disagree on an anchor within an allowance.

    If households or branches flood the match class, disagreeing thus becomes dearer, not cheaper.
    A penalty that is not needed shrinks by `easing`.
    """

    slips = _slips(priors) & (priors.anchor | priors.marks)[:, None]
    # With a second anchor to hold a match, the first may fail more often.
    allowed = 0.1 * min(priors.anchor.sum(), 2) ** 2 + 1.5 * _from_here_down(priors.m)
    allowed[~priors.anchor] = _MARK_SLIPS_WITH_RIVALS if rivalled else _MARK_SLIPS
    # However differently they write, they do not name another model.
    clashing = priors.marks[:, None] & (np.arange(LEVELS) == priors.sizes[:, None] - 1)
    allowed[clashing] = _MARK_SLIPS / (1 + rivalled)
    # Matches may be worded quite differently, if rivals or an address can tell them from a family.
    at_a_place = (priors.identifying & (priors.shared > 0.5)).any()
    allowed[priors.only_against & (rivalled or at_a_place)] = 1
    seen = _from_here_down(counts[..., M].sum(axis=1) * (priors.u > 0))
    excess = np.where(slips, seen / (allowed * seen[:, :1] + 3), 0)
    return np.minimum(
        penalties / np.maximum.accumulate(excess, axis=1).clip(1 - easing, 4), 1
    ).clip(np.where(priors.marks, _HARSHEST**3, _HARSHEST)[:, None])
