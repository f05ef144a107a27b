"""From pairs of records to the outcome of each comparison."""

from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass
from itertools import product

import numpy as np

from samewise.core.arrays import Array, Bools, Floats, Hashes, Indices, Levels, Rows
from samewise.core.pairs import Pairs
from samewise.core.protocols import RARITIES, USUAL, Outcomes
from samewise.core.threads import batches, in_parallel
from samewise.fields.census import Census, compared_values, sharing, usual
from samewise.fields.cleaned import Cleaned
from samewise.fields.column import combine
from samewise.fields.kind import Comparison
from samewise.fields.records import Records
from samewise.fields.text import similarity
from samewise.kernels.lookups import count, fetch


@dataclass(frozen=True, eq=False)
class Slot:
    """One comparison of one field: a row of the outcomes."""

    field: Cleaned
    comparison: Comparison

    @property
    def name(self) -> str:
        return self.field.slot_name(self.comparison)

    @property
    def identifying(self) -> bool:
        """Whether few records share a value, and those that do belong together."""
        return self.field.kind.distinctive and not self.comparison.incidental


@dataclass(frozen=True)
class Comparer:
    slots: tuple[Slot, ...]
    # For each field, a function from a batch of pairs to the outcomes of its slots, by name.
    by_field: dict[str, Callable[[Rows, Rows], dict[str, Outcomes]]]
    # How alike pairs of records are as whole texts; None for records that are no texts.
    likeness: Callable[[Pairs], Floats | None] = lambda _pairs: None

    def only(self, names: Collection[str]) -> "Comparer":
        slots = tuple(slot for slot in self.slots if slot.name in names)
        return Comparer(
            slots, {s.field.name: self.by_field[s.field.name] for s in slots}, self.likeness
        )

    def __call__(self, pairs: Pairs) -> Outcomes:
        outcomes = np.empty((len(self.slots), pairs.size), np.uint16)

        def fill(batch: slice) -> None:
            found: dict[str, Outcomes] = {}
            for compare in self.by_field.values():
                found |= compare(*pairs.take(batch))
            for row, slot in zip(outcomes, self.slots, strict=True):
                row[batch] = found[slot.name]

        in_parallel(fill, batches(pairs.size))
        return outcomes


def _rarity(holders: Array, usual_others: float) -> Levels:
    bits = np.rint(np.log2(np.maximum(holders - 1, 1) / usual_others)) + USUAL
    return bits.clip(0, RARITIES - 1).astype(np.uint8)


def rarities(codes: Indices, counted: Bools) -> Levels:
    """How many other records share each row's value, in bits above or below the usual number."""
    holders = count(codes) if counted.all() else count(codes[counted], codes.max() + 1)
    by_holders = _rarity(np.arange(holders.max(initial=0) + 1), usual(*sharing(holders)))
    return fetch(np.append(by_holders[holders], np.uint8(USUAL)), codes)


def rarities_in(census: Census, slot: str, values: Hashes) -> Levels:
    found = _rarity(census.holders_of(values), census.usual.get(slot, 1))
    return np.where(values == 0, np.uint8(USUAL), found)


def _slot_rarities(slot: Slot, records: Records) -> Levels:
    field, census = slot.field, records.census
    if census is None:
        codes = combine(*(field.parts[part].codes for part in slot.comparison.parts))
        return rarities(codes, np.tile(records.typical, field.variants))
    return rarities_in(census, slot.name, compared_values(field, slot.comparison))


def _field_comparer(
    field: Cleaned, among: Records
) -> tuple[list[Slot], Callable[[Rows, Rows], dict[str, Outcomes]]]:
    records = among.shape.records
    compare = field.kind.comparer(field.parts)
    slots = {
        place: Slot(field, comparison)
        for place, comparison in enumerate(field.kind.comparisons)
        if len(field.kind.comparisons) == 1
        or any(len(field.parts[part].values) for part in comparison.parts)
    }
    rarity = {place: _slot_rarities(slot, among) for place, slot in slots.items()}

    def one_variant(left: Rows, right: Rows) -> dict[str, Outcomes]:
        levels = compare(left, right)
        return {
            # Of two similar values, the commoner says how easily they meet by chance.
            slot.name: levels[place].astype(np.uint16) * RARITIES
            + np.maximum(fetch(rarity[place], left), fetch(rarity[place], right))
            for place, slot in slots.items()
        }

    if field.variants == 1:
        return list(slots.values()), one_variant

    # Most records leave a later variant empty, or repeat the first in it.
    codes = np.stack([column.codes.reshape(field.variants, -1) for column in field.parts.values()])
    telling = ((codes >= 0) & (codes != codes[:, :1])).any(axis=0)
    telling[0] = True

    def best_variant(left: Rows, right: Rows) -> dict[str, Outcomes]:
        best = one_variant(left, right)
        for one, other in list(product(range(field.variants), repeat=2))[1:]:
            some = np.flatnonzero(telling[one][left] & telling[other][right])
            found = one_variant(left[some] + one * records, right[some] + other * records)
            for name, outcomes in found.items():
                best[name][some] = np.minimum(best[name][some], outcomes)
        return best

    return list(slots.values()), best_variant


def _likeness(fields: Sequence[Cleaned]) -> Callable[[Pairs], Floats | None]:
    for field in fields:
        if field.joined:
            alike = similarity(field.parts["value"])
            return lambda pairs: np.nan_to_num(alike(*pairs))
    return lambda _pairs: None


def build_comparer(records: Records) -> Comparer:
    fields = [field for field in records.fields if not field.joined]
    built = in_parallel(lambda field: _field_comparer(field, records), fields)
    slots = tuple(slot for slots, _ in built for slot in slots)
    by_field = {slots[0].field.name: compare for slots, compare in built if slots}
    return Comparer(slots, by_field, _likeness(records.fields))
