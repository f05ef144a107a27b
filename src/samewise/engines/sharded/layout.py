"""Cleaned records as a table that can be shuffled, and back.

| Column | What it holds |
| --- | --- |
| `number` | the record's address, which orders the records as on one machine |
| `copy` | whether the row is a third or later identical one. It has the second's `number` |
| `typical` | as in `Records` |
| `origin`, `low`, `high` | the input row's address, and the two words of its identity |
| `part ...` | the text of one variant of one part of a field |
| `code ...` | the same as a code, which is -1 if it is missing and holds in every shard |
| `holders ...` | how many records hold the value that a comparison sees in one variant |
| `key ...` | a key of the user's blocking rules |
| `rare key ...` | a blocking key that was made among all the records |
"""

from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass, field, replace

import numpy as np
import polars as pl

from samewise.core.arrays import Hashes, Rows
from samewise.core.model import Field
from samewise.core.pairs import Pairs, Shape
from samewise.engines.sharded.packed import Packed
from samewise.engines.sharded.shards import Shards
from samewise.fields.census import Census, compared_values
from samewise.fields.cleaned import Cleaned
from samewise.fields.column import Column, absent, encode
from samewise.fields.kind import Comparison
from samewise.fields.records import Records
from samewise.fields.registry import kind_of
from samewise.kernels.hashing import chained, factorize
from samewise.kernels.vectors import Vocabulary

# The bit that a number has if its record is in the right-hand table of a link.
RIGHT = 1 << 62
# Up to this many holders, a value is as rare as can be, and no census needs to list it.
RARE = 2
# A field's name, and one of its parts.
Part = tuple[str, str]
RecordShards = Shards[Packed]


@dataclass(frozen=True)
class Layout:
    """What the table's columns hold, and what is known of all the shards together."""

    fields: tuple[Field, ...]
    variants: Mapping[str, int]
    # One value of each part that has any. Comparers ask whether a part has values, and must get
    # the same answer in every shard.
    examples: Mapping[Part, str]
    # The names of the keys of a user's rules.
    keys: tuple[str, ...]
    shape: Shape
    usual: Mapping[str, float] = field(default_factory=dict)
    vocabularies: Mapping[Part, Vocabulary] = field(default_factory=dict)

    def only(self, fields: Collection[str] = (), keys: Collection[str] = ()) -> "Layout":
        return replace(
            self,
            fields=tuple(one for one in self.fields if one.name in fields),
            keys=tuple(key for key in self.keys if key in keys),
            vocabularies={part: v for part, v in self.vocabularies.items() if part[0] in fields},
        )

    def part_columns(self, part: Part) -> list[str]:
        variants = self.variants[part[0]] if part in self.examples else 0
        return [f"part {variant} {part!r}" for variant in range(variants)]

    def holder_columns(self, field: str, comparison: Comparison) -> list[str]:
        filled = all((field, part) in self.examples for part in comparison.parts)
        variants = self.variants[field] if filled else 0
        return [f"holders {variant} {(field, comparison.name)!r}" for variant in range(variants)]

    def unpack(self, shard: Packed, *more: str) -> pl.DataFrame:
        """The columns that these fields and keys need, and some `more`."""
        names = ["number", "copy", "typical", *more, *map(key_column, self.keys)]
        for one in self.fields:
            kind = kind_of(one.kind)
            for part in kind.parts:
                names += self.part_columns((one.name, part))
            for comparison in kind.comparisons:
                names += self.holder_columns(one.name, comparison)
        return shard.unpack(names)

    def originals(self, shard: Packed, *more: str) -> pl.DataFrame:
        """Like `unpack`, without the copies."""
        return without_copies(self.unpack(shard, *more))

    def unpack_codes(self, shard: Packed) -> pl.DataFrame:
        """The columns that `coded` needs."""
        parts = ((one.name, part) for one in self.fields for part in kind_of(one.kind).parts)
        codes = (code_column(name) for part in parts for name in self.part_columns(part))
        return shard.unpack(["number", "copy", "typical", *codes])

    def cleaned(self, table: pl.DataFrame) -> tuple[Cleaned, ...]:
        def column(part: Part) -> Column:
            cells = [table.get_column(name).alias("") for name in self.part_columns(part)]
            found = encode(pl.concat([*cells, pl.Series([self.examples[part]])]))
            return Column(found.codes[:-1], found.values, self.vocabularies.get(part))

        return self._fields(table.height, column)

    def coded(self, table: pl.DataFrame) -> tuple[Cleaned, ...]:
        """The fields with the whole job's codes. They tell equal values, but have no text."""

        def column(part: Part) -> Column:
            codes = [table.get_column(code_column(name)) for name in self.part_columns(part)]
            return Column(np.concatenate(codes), pl.Series([self.examples[part]]))

        return self._fields(table.height, column)

    def records(self, table: pl.DataFrame, *, counted: bool = True) -> Records:
        """The rows of a table that is in order. If `counted`, they get a census of the job."""
        is_original = ~table["copy"].to_numpy()
        table = without_copies(table)
        fields = self.cleaned(table)
        keys = {key: encode(table.get_column(key_column(key)).alias("")) for key in self.keys}
        return Records(
            self.shape_of(table["number"].to_numpy()),
            fields,
            keys,
            table["typical"].to_numpy(),
            np.flatnonzero(is_original),
            np.cumsum(is_original) - 1,
            self._census(table, fields) if counted else None,
        )

    def shape_of(self, numbers: Rows) -> Shape:
        left = int((numbers < RIGHT).sum())
        return Shape(left, None if self.shape.right is None else len(numbers) - left)

    def _fields(self, rows: int, column: Callable[[Part], Column]) -> tuple[Cleaned, ...]:
        def of_field(one: Field) -> Cleaned:
            kind, variants = kind_of(one.kind), self.variants[one.name]
            parts = dict.fromkeys(kind.parts, absent(rows * variants))
            parts |= {p: column((one.name, p)) for p in parts if (one.name, p) in self.examples}
            return Cleaned(one.name, kind, variants, parts, one.joined)

        return tuple(map(of_field, self.fields))

    def _census(self, table: pl.DataFrame, fields: Sequence[Cleaned]) -> Census:
        values, holders = [np.empty(0, np.uint64)], [np.empty(0, np.uint32)]
        for one in (one for one in fields if not one.joined):
            for comparison in one.kind.comparisons:
                if names := self.holder_columns(one.name, comparison):
                    counts = np.concatenate([table.get_column(name).to_numpy() for name in names])
                    common = compared_values(one, comparison)[counts > RARE]
                    firsts = factorize(common)[1]
                    values.append(common[firsts])
                    holders.append(counts[counts > RARE][firsts])
        return Census(
            self.shape.left,
            np.concatenate(values),
            np.concatenate(holders),
            self.usual,
            right=self.shape.right,
        )


def code_column(part_column: str) -> str:
    return f"code of {part_column}"


def key_column(key: str) -> str:
    return f"key {key}"


def value_ids(field: Cleaned, comparison: Comparison) -> Hashes:
    """Like `compared_values`, for a field that is `coded`."""
    codes = ((field.parts[part].codes + 1).astype(np.uint64) for part in comparison.parts)
    return chained(field.slot_name(comparison), *codes)


def without_copies(table: pl.DataFrame) -> pl.DataFrame:
    return table.filter(~table["copy"]) if table["copy"].any() else table


def total(shapes: Sequence[Shape]) -> Shape:
    right = None if shapes[0].right is None else sum(one.right or 0 for one in shapes)
    return Shape(sum(one.left for one in shapes), right)


def places_of(pairs: pl.DataFrame, table: pl.DataFrame) -> Pairs:
    """Pairs of numbers as pairs of the records of `table`."""
    numbers = table["number"].filter(~table["copy"]).to_numpy()
    return Pairs(*(np.searchsorted(numbers, pairs[end].to_numpy()) for end in ("left", "right")))
