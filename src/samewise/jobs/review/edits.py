"""Splitting and merging entities, as changes to the labels."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from samewise.core.arrays import Rows
from samewise.core.errors import SamewiseError
from samewise.core.pairs import Pairs, concat, ordered
from samewise.jobs.guided.label_file import Lines, all_say
from samewise.jobs.guided.sitting import Subject
from samewise.jobs.naming import Naming
from samewise.resolving.answers import NO, YES
from samewise.resolving.clusters import connected_components

_MOST_LINES = 10_000


@dataclass(frozen=True)
class Edit:
    """One decision, with what is needed to undo it."""

    name: str
    removed: Lines
    added: Lines
    # The question that it answered, if it answered one.
    asked: Pairs | None

    def undone(self, lines: Lines) -> Lines:
        """Whatever others have said of the same pairs since then stays."""
        lines = lines.besides(self.added)
        return lines.updated(self.removed.without(lines.rows))


def _across(one: Rows, other: Rows, naming: Naming) -> Pairs:
    """Each of some rows with each of the others; in a link, only between the two tables."""
    if (size := len(one) * len(other)) > _MOST_LINES:
        raise SamewiseError(
            f"That would take {size:,} labels, and one decision may take {_MOST_LINES:,}. "
            "For entities this large, change the threshold or the columns that count."
        )
    pairs = ordered(np.repeat(one, len(other)), np.tile(other, len(one)))
    crosses = (pairs.left < naming.offset) & (pairs.right >= naming.offset)
    return pairs.take(crosses) if naming.link else pairs


def _joining(rows: Rows, naming: Naming) -> Pairs:
    """Enough yeses to hold these rows together."""
    if naming.link:
        return _across(rows[rows < naming.offset], rows[rows >= naming.offset], naming)
    return _across(rows[:1], rows[1:], naming)


def split(lines: Lines, leaving: Rows, staying: Rows, subject: Subject) -> Lines:
    """The rows that leave are one entity, and none of those that stay is part of it."""
    members, naming = np.union1d(leaving, staying), subject.naming
    inside = np.isin(lines.rows.left, members) & np.isin(lines.rows.right, members)
    crossing = inside & (np.isin(lines.rows.left, leaving) != np.isin(lines.rows.right, leaving))
    # Rows that stay, and were known to be one by way of a row that leaves, are joined anew.
    known = lines.rows.take(inside & (lines.said == YES))
    if (subject.firsts(members) != members).any():
        # Surplus copies of a row were never scored, so no link of their own would hold them.
        known = _joining(members, naming)
    chains = connected_components(len(members), Pairs(*(members.searchsorted(e) for e in known)))
    stays = np.isin(members, staying)
    cut = np.intersect1d(chains[stays], chains[~stays])
    joined = [_joining(members[stays & (chains == chain)], naming) for chain in cut]
    parted = _across(leaving if naming.link else leaving[:1], staying, naming)
    together = concat([_joining(leaving, naming), *joined])
    return lines.take(~crossing).updated(all_say(YES, together)).updated(all_say(NO, parted))


def merge(lines: Lines, entities: Sequence[Rows], naming: Naming) -> Lines:
    """All of the rows are one entity, whatever was said of them before."""
    members = np.sort(np.concatenate(entities))
    together = _joining(members, naming)
    if not together.size:
        raise SamewiseError("A link joins records of the two tables. Choose some from each.")
    inside = np.isin(lines.rows.left, members) & np.isin(lines.rows.right, members)
    return lines.take(~inside | (lines.said == YES)).updated(all_say(YES, together))
