"""`fields.outliers.tame` in shards: all the holders of a value meet in one task."""

from collections.abc import Mapping
from functools import partial

import numpy as np
import polars as pl

from samewise.engines.sharded.layout import (
    Layout,
    RecordShards,
    code_column,
    value_ids,
    without_copies,
)
from samewise.engines.sharded.packed import Packed
from samewise.engines.sharded.shards import Tables, shuffle_by
from samewise.fields.outliers import name_columns, placeholders, surplus, usual_limit
from samewise.fields.registry import kind_of
from samewise.kernels.hashing import factorize


def _distinctive_values(layout: Layout, shard: Packed) -> pl.DataFrame:
    """A row for each value that might be a placeholder, with its record's names."""
    table = without_copies(layout.unpack_codes(shard))
    fields, found = layout.coded(table), []
    names = {f"name {n}": c.codes[: table.height] for n, c in enumerate(name_columns(fields))}
    for place, field in enumerate(fields):
        if field.kind.distinctive:
            values = value_ids(field, field.kind.comparisons[0])
            for variant, own in enumerate(np.split(values, field.variants)):
                rows = pl.DataFrame({"number": table["number"], "value": own} | names)
                marks = {"field": pl.lit(place, pl.UInt16), "variant": pl.lit(variant, pl.UInt16)}
                found.append(rows.with_columns(**marks).filter(own != 0))
    return pl.concat(found)


def _limits(layout: Layout, values: Tables, has_names: bool) -> dict[int, float]:
    """For each distinctive field, the most records that may hold a value without suspicion."""

    def histogram(table: pl.DataFrame) -> pl.DataFrame:
        codes, firsts = factorize(table["value"].to_numpy())
        holders = pl.DataFrame({"field": table["field"][firsts], "holders": np.bincount(codes)})
        return holders.group_by("field", "holders").len("values")

    histograms, limits = pl.concat(values.collect(histogram)), {}
    for place, field in enumerate(layout.fields):
        if (kind := kind_of(field.kind)).distinctive:
            own = histograms.filter(field=place)
            counts = np.bincount(own["holders"].to_numpy(), own["values"].to_numpy())
            most = kind.most_holders if has_names else None
            limits[place] = usual_limit(counts.astype(np.int64), most)
    return limits


def _outliers(layout: Layout, limits: Mapping[int, float], table: pl.DataFrame) -> pl.DataFrame:
    """The rows whose value is a placeholder (`blank`), or whose record is an entity's surplus."""
    codes, found = factorize(table["value"].to_numpy())[0], []
    # A value with a single holder is neither.
    table = table.filter(np.bincount(codes)[codes] > 1)
    for place, limit in limits.items():
        rows = table.filter(field=place).sort("variant", "number")
        codes = factorize(rows["value"].to_numpy())[0]
        names = [column.to_numpy() for column in rows if column.name.startswith("name")]
        blank = placeholders(codes, names, limit)
        # Only a field's first variant counts towards a surplus.
        first, extra = slice(int((rows["variant"] == 0).sum())), np.zeros(rows.height, bool)
        extra[first] = surplus(
            kind_of(layout.fields[place].kind),
            np.where(blank, -1, codes)[first],
            [name[first] for name in names],
        )
        marked = rows.select("number", "field", "variant", blank=pl.Series(blank))
        found.append(marked.filter(blank | extra))
    return pl.concat(found)


def _tamed(layout: Layout, shard: Packed, outliers: pl.DataFrame) -> Packed:
    numbers = shard.unpack(["number"])["number"]
    for (place, variant), rows in outliers.filter("blank").group_by("field", "variant"):
        field, blank = layout.fields[place], numbers.is_in(rows["number"].implode())
        parts = (layout.part_columns((field.name, part)) for part in kind_of(field.kind).parts)
        texts = [names[variant] for names in parts if names]
        shard |= pl.DataFrame([one.set(blank, None) for one in shard.unpack(texts)])
        shard |= pl.DataFrame([one.set(blank, -1) for one in shard.unpack(map(code_column, texts))])
    if layout.shape.right is not None:
        return shard
    extra = outliers.filter(~outliers["blank"])["number"]
    return shard | pl.DataFrame({"typical": ~numbers.is_in(extra.implode())})


def tame(records: RecordShards, layout: Layout) -> RecordShards:
    """The records without their placeholders, and with their entities' surplus marked."""
    kinds = {field.name: kind_of(field.kind) for field in layout.fields}
    naming = [name for name, kind in kinds.items() if any(c.naming for c in kind.comparisons)]
    distinctive = [name for name, kind in kinds.items() if kind.distinctive]
    if not distinctive:
        return records
    layout, count = layout.only({*naming, *distinctive}), records.count
    values = shuffle_by(records.map(partial(_distinctive_values, layout)), "value", count)
    outliers = values.map(partial(_outliers, layout, _limits(layout, values, bool(naming))))
    return records.zip(shuffle_by(outliers, "number", count), partial(_tamed, layout))
