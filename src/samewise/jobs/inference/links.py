"""The links that an analysis can use, and what is known of their errors."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from samewise.analysis.inference.decoys import Decoys, choose_decoys, prognostic_score
from samewise.analysis.inference.propensity import inverse_propensities
from samewise.core.arrays import Array, Bools, Floats, Rows
from samewise.core.errors import SamewiseError
from samewise.core.pairs import Pairs
from samewise.jobs.evaluation.truth import SIDES
from samewise.jobs.inference.linkage import LinkedFiles
from samewise.jobs.inference.variables import Variable, grouped, named, variables_of
from samewise.jobs.options import Names, names

# False links are passed over while their bias is about this share of a standard error.
_NEGLIGIBLE = 0.02


@dataclass(frozen=True)
class UsableLinks:
    linkage: LinkedFiles
    variables: Sequence[Variable]
    # The links' places among the linkage's pairs.
    places: Rows

    @cached_property
    def links(self) -> Pairs:
        return self.linkage.pairs.take(self.places)

    @cached_property
    def chances(self) -> Floats:
        return self.linkage.chances[self.places]

    @cached_property
    def clusters(self) -> Rows:
        return np.unique(self.linkage.rival_groups[self.links.left], return_inverse=True)[1]

    @property
    def stated_rate(self) -> float:
        return 1 - float(self.chances.mean())

    @property
    def from_one_file(self) -> bool:
        return len({one.side for one in self.variables}) < 2

    def negligible(self, rate: float) -> bool:
        return bool(rate * np.sqrt(self.links.size) < _NEGLIGIBLE)

    @property
    def evidence(self) -> list[Variable]:
        """The variables by which the records were also linked."""
        return [v for v in self.variables if v.column.name in self.linkage.evidence[v.side]]

    def decoys(self, side: int, y: Floats, rng: np.random.Generator) -> tuple[Decoys, Pairs]:
        """False pairs that keep each link's record of `side`, whose outcome is `y`."""
        shared = [one.values[self.links[one.side]] for one in self.evidence]
        columns = (self.linkage.column(side, name) for name in sorted(self.linkage.evidence[side]))
        groups = [grouped(column[self.links[side]]) for column in columns]
        keys: list[Array] = [
            *sorted(shared, key=lambda key: len(np.unique(key))),
            prognostic_score(y, groups, rng),
        ]
        found = choose_decoys(self.chances, self.clusters, keys, rng)
        ends = (found.owners, found.donors) if side == 0 else (found.donors, found.owners)
        return found, Pairs(self.links.left[ends[0]], self.links.right[ends[1]])

    @cached_property
    def competing(self) -> Floats:
        """For each link, the summed probability of the links of its most contested record.

        Records that are linked to one partner and say the same are copies, and no rivals.
        """
        competing = self.chances
        for side, rows in enumerate(self.links):
            order = np.argsort(rows, kind="stable")
            follows = np.flatnonzero(np.diff(rows[order]) == 0)
            if not len(follows):
                continue
            values = [v.values[self.links[v.side]] for v in self.variables if v.side != side]
            copies = _agreement(values, order[follows], order[follows + 1])
            chance = _agreement(values, order, np.roll(order, len(order) // 2))
            if copies - chance < (1 - chance) / 2:
                competing = np.maximum(competing, np.bincount(rows, self.chances)[rows])
        return competing


def _agreement(values: Sequence[Array], one: Rows, other: Rows) -> float:
    return float(np.mean(np.all([each[one] == each[other] for each in values], axis=0)))


def complete(
    linkage: LinkedFiles, variables: Sequence[Variable], known: Sequence[Bools]
) -> UsableLinks:
    """The links that have a value for each variable. `known` marks each one's rows that do."""
    usable = linkage.linked.copy()
    for one, marks in zip(variables, known, strict=True):
        usable &= marks[linkage.pairs[one.side]]
        if linkage.linked.any() and not usable.any():
            raise SamewiseError(f"No link is left that has a value for {one.name!r}. Leave it out.")
    if not usable.any():
        raise SamewiseError("There are no links. Lower the threshold, or link on more columns.")
    return UsableLinks(linkage, variables, np.flatnonzero(usable))


@dataclass(frozen=True)
class Weights:
    """For each row of one file, how many of its rows each of its links stands for."""

    side: int
    values: Floats
    note: str | None = None

    def of(self, pairs: Pairs) -> Floats:
        return self.values[pairs[self.side]]


def weights_for(data: UsableLinks, reweight: Names) -> Weights:
    """`reweight` names columns of one file; or a side, for its variables in the analysis."""
    linkage, given = data.linkage, names(reweight)
    if not given:
        return Weights(0, np.ones(linkage.files[0].table.height))
    if len(given) == 1 and given[0] in SIDES:
        side = SIDES.index(given[0])
        by = [one for one in data.variables if one.side == side]
    else:
        by = [named(variables_of(linkage), name, "--reweight") for name in given]
        side = by[0].side
    if any(one.side != side for one in by):
        raise SamewiseError("--reweight takes columns of one file: the one to be described.")
    if SIDES[side] in linkage.partial:
        raise SamewiseError(
            "--reweight needs the unlinked rows too. Add --left and --right, "
            "or link with --keep all."
        )
    for one in by:
        one.check_numbers()
        one.check_levels(len(one.levels) if one.numbers is None else 0)
    links = np.bincount(data.links[side], minlength=linkage.files[side].table.height)
    linked = links > 0
    columns = [
        one.codes + 1 if one.numbers is None else one.numbers for one in by if one.known.any()
    ]
    values = inverse_propensities(linked, columns)
    note = (
        f"The {linked.sum():,} linked rows are weighted up to all {len(linked):,} of the "
        f"{SIDES[side]} file, by {', '.join(one.name for one in by) or 'no column'}. "
        f"Weights run from {values[linked].min():.2f} to {values[linked].max():.2f}."
    )
    # A row with several links is still one row.
    return Weights(side, values / links.clip(1), note)
