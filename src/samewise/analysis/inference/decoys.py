"""Pairs that are known to be false, and that resemble the false links.

A false link joins two records that agree on the linkage's evidence. Where the analysis depends on
that evidence, such records are more alike than two random ones, and a decoy must be so too.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy.special import fdtrc

from samewise.core.arrays import Array, Floats, Rows

# Each link has up to this many decoys, as long as there are at most this many in all.
_EACH, _IN_ALL = 8, 1_000_000
_FOLDS = 5
# Doubtful links may differ from sure ones, so a link's decoys come from its own band.
_BANDS = (0.7, 0.95)


@dataclass(frozen=True)
class Decoys:
    """Decoy `i` has the outcome's record of link `owners[i]`, and the other one of `donors[i]`."""

    owners: Rows
    donors: Rows

    @property
    def shares(self) -> Floats:
        """Each decoy's share of its owner's."""
        return 1 / np.bincount(self.owners)[self.owners]


def prognostic_score(y: Floats, evidence: Sequence[Rows], rng: np.random.Generator) -> Floats:
    """Each outcome as predicted from the evidence's columns, given as codes, by cross-fitting."""
    folds, left = rng.integers(_FOLDS, size=len(y)), y - y.mean()
    said = np.zeros(len(y))
    for codes in sorted(evidence, key=np.max):
        sizes, sums = np.bincount(codes), np.bincount(codes, left)
        groups = np.count_nonzero(sizes)
        if not 1 < groups < len(y):
            continue
        explained = (sums**2 / sizes.clip(1)).sum()
        within = max(left @ left - explained, 1e-12) / (len(y) - groups)
        ratio = explained / (groups - 1) / within
        if fdtrc(groups - 1, len(y) - groups, ratio) > 1e-3 or ratio <= 1:
            continue
        # Small groups' means are shrunk, as in a random-effects model.
        cells, shrinkage = codes * _FOLDS + folds, len(y) / groups / (ratio - 1)
        others = sizes[codes] - np.bincount(cells)[cells]
        effects = (sums[codes] - np.bincount(cells, left)[cells]) / (others + shrinkage)
        said, left = said + effects, left - effects
    return said


def choose_decoys(
    chances: Floats, clusters: Rows, keys: Sequence[Array], rng: np.random.Generator
) -> Decoys:
    """Pair each link with its neighbours in the order of `keys`, of which the first counts most.

    Links of one cluster may have each other's true partners, so they are never paired.
    """
    count = len(chances)
    order = rng.permutation(count)
    keys = [*keys[:-1], np.digitize(chances, _BANDS), keys[-1]]
    order = order[np.lexsort([key[order] for key in reversed(keys)])]
    each = int(np.clip(_IN_ALL // count, 1, _EACH))
    steps = np.array([(turn // 2 + 1) * (-1) ** turn for turn in range(each)])
    places = np.arange(count)[:, None] + steps
    # At either end of the order, a link looks the other way.
    places = np.where((places < 0) | (places >= count), places - 2 * steps, places)
    owners, donors = np.repeat(order, each), order[places.clip(0, count - 1).ravel()]
    apart = clusters[owners] != clusters[donors]
    # A link whose neighbours are all in its own cluster gets a random donor.
    lonely = np.flatnonzero(np.bincount(owners[apart], minlength=count) == 0)
    anyone = (lonely + rng.integers(1, max(count, 2), len(lonely))) % count
    return Decoys(np.append(owners[apart], lonely), np.append(donors[apart], anyone))
