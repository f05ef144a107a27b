"""Putting the records of all the shards in the order that they have on one machine.

That order comes from a hash of each record's codes, and a code is the rank of a value's hash among
all its column's values. So the values are ranked first, and then the records are sorted.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial

import numpy as np
import polars as pl

from samewise.core.arrays import Indices
from samewise.core.model import Field
from samewise.core.pairs import Shape
from samewise.core.sorting import order_of, places_after
from samewise.engines.sharded.layout import (
    RIGHT,
    Layout,
    Part,
    RecordShards,
    code_column,
    key_column,
    total,
)
from samewise.engines.sharded.packed import Packed, pack
from samewise.engines.sharded.shards import (
    Shards,
    Tables,
    address,
    partition,
    range_of,
    send_back,
    shuffle,
    with_senders,
)
from samewise.fields.column import Column
from samewise.fields.records import fingerprints, first_two, sort_keys
from samewise.fields.registry import kind_of
from samewise.kernels.hashing import factorize, murmur3


@dataclass(frozen=True)
class CleanShard:
    parts: Mapping[Part, Column]
    keys: Mapping[str, Column]
    # For each row: `origin`, `low`, `high`, and whether it is `on_right`.
    rows: pl.DataFrame

    @property
    def columns(self) -> list[Column]:
        return [*self.parts.values(), *self.keys.values()]


def _layout(cleaned: Shards[CleanShard], fields: Sequence[Field], shape: Shape) -> Layout:
    def of_shard(shard: CleanShard) -> Layout:
        rows = max(shard.rows.height, 1)
        variants = {field: len(one.codes) // rows for (field, _), one in shard.parts.items()}
        examples = {part: one.values[0] for part, one in shard.parts.items() if len(one.values)}
        return Layout(tuple(fields), variants, examples, tuple(shard.keys), shape)

    each = cleaned.collect(of_shard)
    return replace(
        each[0],
        variants={f.name: max(1, *(one.variants[f.name] for one in each)) for f in fields},
        examples={part: value for one in each for part, value in one.examples.items()},
    )


def _sorted_by_hash(tables: Tables) -> Tables:
    count = tables.count
    return shuffle(tables, count, lambda table: range_of(table["hash"].to_numpy(), count))


def _distinct_values(shard: CleanShard) -> pl.DataFrame:
    hashes = [murmur3(column.values)[:, 0] for column in shard.columns]
    columns = np.repeat(np.arange(len(hashes), dtype=np.uint16), [len(one) for one in hashes])
    return pl.DataFrame({"column": columns, "hash": np.concatenate([np.empty(0, "u8"), *hashes])})


def _ranked(columns: int, values: pl.DataFrame) -> tuple[pl.DataFrame, Indices]:
    """Each value's `code` within this range of hashes, and how many codes each column has."""
    hashes, column_of = values["hash"].to_numpy(), values["column"].to_numpy()
    codes, sizes = np.empty(values.height, np.int32), np.zeros(columns, np.int32)
    for column, rows in partition(column_of, columns):
        own, firsts = factorize(hashes[rows])
        codes[rows] = places_after(order_of(hashes[rows][firsts]))[own]
        sizes[column] = len(firsts)
    return values.select("sender", "column", code=pl.Series(codes)), sizes


def _global_codes(cleaned: Shards[CleanShard], layout: Layout) -> Tables:
    """For each shard's values, column after column, the `code` that they have in the whole job."""
    columns = sum(len(kind_of(one.kind).parts) for one in layout.fields) + len(layout.keys)
    values = _sorted_by_hash(with_senders(cleaned.map(_distinct_values)))
    ranked = values.map(partial(_ranked, max(columns, 1))).persist()
    sizes = np.array(ranked.collect(lambda both: both[1]))
    starts = np.cumsum(sizes, axis=0, dtype=np.int32) - sizes

    def shifted(shard: int, both: tuple[pl.DataFrame, Indices]) -> pl.DataFrame:
        values = both[0]
        return values.select("sender", values["code"] + starts[shard][values["column"].to_numpy()])

    return send_back(ranked.map_indexed(shifted), cleaned.count)


def _as_table(layout: Layout, shard: CleanShard, found: pl.DataFrame) -> pl.DataFrame:
    """The shard's rows, with the `hash` that orders them."""
    ends = np.cumsum([len(column.values) for column in shard.columns])
    global_codes = iter(np.split(found["code"].to_numpy(), ends[:-1]))
    rows, columns = shard.rows.height, {}
    for part, column in shard.parts.items():
        by_value = next(global_codes)
        for variant, name in enumerate(layout.part_columns(part)):
            own = column.take(variant * rows + np.arange(rows))
            columns[name] = own.cells()
            columns[code_column(name)] = pl.Series(own.spread(by_value, -1))
    keys = {}
    for key, column in shard.keys.items():
        columns[key_column(key)] = column.cells()
        keys[key] = replace(column, codes=column.spread(next(global_codes), -1))
    table = shard.rows.hstack(pl.DataFrame(columns))
    return table.with_columns(hash=fingerprints(layout.coded(table), keys, rows))


def _numbered(link: bool, shard: int, table: pl.DataFrame) -> Packed:
    hashes, identities, right = (table[name].to_numpy() for name in ("hash", "low", "on_right"))
    order = np.lexsort((identities, sort_keys(hashes, identities, right)))
    kept = np.ones(len(order), bool) if link else first_two(hashes[order])
    numbers = address(shard, np.cumsum(kept, dtype=np.int64) - 1) + RIGHT * right[order]
    table = table.drop("hash", "on_right")[order]
    return pack(table.with_columns(number=pl.Series(numbers), copy=pl.Series(~kept), typical=True))


def arrange(
    cleaned: Shards[CleanShard], fields: Sequence[Field], shape: Shape
) -> tuple[RecordShards, Layout]:
    """The records in order, and how they are laid out. `shape` counts the input rows."""
    layout = _layout(cleaned, fields, shape)
    tables = cleaned.zip(_global_codes(cleaned, layout), partial(_as_table, layout))
    numbered = partial(_numbered, shape.right is not None)
    records = _sorted_by_hash(tables).map_indexed(numbered).persist()
    numbers = records.map(lambda shard: layout.only().originals(shard)["number"].to_numpy())
    shapes = numbers.collect(layout.shape_of)
    return records, replace(layout, shape=total(shapes))
