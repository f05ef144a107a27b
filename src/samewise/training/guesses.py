"""Where fitting starts. `seen` counts all pairs by comparison, context and level."""

from dataclasses import replace

import numpy as np

from samewise.core.arrays import Floats
from samewise.scoring.fellegi_sunter import U
from samewise.training.priors import Priors


def _by_chance(seen: Floats, priors: Priors) -> Floats:
    """The counts that the kinds expect of unrelated pairs."""
    expected = np.minimum(priors.u[:, None] * seen.sum(axis=-1, keepdims=True), seen)
    # Texts vary so much that a first guess at `u` is good only for a small table.
    return np.where(priors.graded[:, None, None], np.minimum(expected, 0.3 * seen), expected)


def assume(seen: Floats, priors: Priors) -> tuple[float, Priors]:
    """How many matches there are, if they reach the main comparison's best levels as expected."""
    row = int(priors.naming.argmax())
    # The first level, and on a scale the next ones that chance hardly reaches.
    best = np.logical_and.accumulate(priors.u[row] <= 1.5e-4) & priors.graded[row]
    best[0] = True
    beyond_chance = (seen - _by_chance(seen, priors))[row].sum(axis=0)
    # Among those levels, the matches are wherever the pairs are.
    m = priors.m.copy()
    where = (beyond_chance + m[row])[best]
    m[row, best] = m[row, best].sum() * where / where.sum()
    return float(max(beyond_chance[best].sum(), 0.1) / m[row, best].sum()), replace(priors, m=m)


def first_guess(seen: Floats, priors: Priors, most: float) -> Floats:
    """Counts of unrelated pairs, if up to `most` matches account for all that they can."""
    beyond_matches = np.maximum(seen - most * priors.m[:, None], 0.05 * seen)
    counts = np.zeros((*seen.shape, 4))
    counts[..., U] = np.maximum(beyond_matches, _by_chance(seen, priors))
    return counts
