"""How common values are among all of a job's records, where only some of them are at hand."""

from collections.abc import Mapping
from dataclasses import dataclass, field

import numpy as np

from samewise.core.arrays import Array, Hashes
from samewise.fields.cleaned import Cleaned
from samewise.fields.kind import Comparison
from samewise.kernels.hashing import chained, factorize


def compared_values(field: Cleaned, comparison: Comparison) -> Hashes:
    """A hash of what each row has to compare, the same in any table; 0 where it has nothing."""
    columns = (field.parts[part].hashes for part in comparison.parts)
    return chained(field.slot_name(comparison), *columns)


def sharing(holders: Array) -> tuple[float, float]:
    """Over the records that share their value: the others that they share it with, and their count.

    Both add up over values, and their ratio is the usual number of others.
    """
    shared = holders[holders > 1].astype(float)
    return float((shared * (shared - 1)).sum()), float(shared.sum())


def usual(others: float, sharers: float) -> float:
    return others / sharers if sharers else 1


@dataclass(frozen=True)
class Census:
    records: int
    # Distinct `compared_values`, and how many records hold each. One record holds any other.
    values: Hashes
    holders: Array
    # By comparison, how many other records usually share a value.
    usual: Mapping[str, float]
    # The `compared_values` that `tame` found to be no evidence.
    placeholders: Hashes = field(default_factory=lambda: np.empty(0, np.uint64))
    # In a link, how many records the right table has; `records` then counts the left one's.
    right: int | None = None

    def holders_of(self, values: Hashes) -> Array:
        # The known values come first, so the code of each is its place.
        codes = factorize(np.concatenate([self.values, values]))[0][len(self.values) :]
        return np.append(self.holders, 1).take(codes, mode="clip")

    def without_placeholders(self, field: Cleaned) -> Cleaned:
        if not (field.kind.distinctive and len(self.placeholders)):
            return field
        blank = np.isin(compared_values(field, field.kind.comparisons[0]), self.placeholders)
        return field.without(blank) if blank.any() else field
