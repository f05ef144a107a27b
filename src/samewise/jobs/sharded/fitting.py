"""Fitting a model, or suiting a saved one to the job, on a sample in one task."""

from dataclasses import replace
from typing import Any

import numpy as np
import polars as pl

from samewise.blocking.keys import KeyCodes, Keys, offered_keys
from samewise.core.model import Model
from samewise.core.pairs import Shape
from samewise.core.progress import Progress
from samewise.engines.sharded.keys import rare_key_column, stored_codes
from samewise.engines.sharded.layout import Layout, RecordShards, total
from samewise.engines.sharded.packed import Packed
from samewise.engines.sharded.shards import Tables, gather
from samewise.fields.records import Records
from samewise.jobs import pipeline as local
from samewise.jobs.result import summarise
from samewise.jobs.sharded.plan import Plan
from samewise.jobs.sharded.preparing import Understood, as_prepared
from samewise.training.sampling import drawn


def _sample(records: RecordShards, layout: Layout, only_typical: bool) -> tuple[Tables, Shape]:
    """The very records that one machine would draw, in one task, and the shape they stand for."""
    eligible = ~pl.col("copy") & (pl.col("typical") | (not only_typical))

    def shape(shard: Packed) -> Shape:
        return layout.shape_of(layout.only().unpack(shard).filter(eligible)["number"].to_numpy())

    shapes = records.collect(shape)
    whole, sizes = total(shapes), np.array([[one.left, one.right or 0] for one in shapes])
    starts = np.cumsum(sizes, axis=0) - sizes + [0, whole.left]

    def draw(index: int, shard: Packed) -> pl.DataFrame:
        sides = zip(starts[index], sizes[index], strict=True)
        positions = np.concatenate([start + np.arange(size) for start, size in sides])
        keys = (name for name in shard.columns if name.startswith(rare_key_column("")))
        return layout.unpack(shard, *keys).filter(eligible).filter(drawn(whole, positions))

    return gather(records.map_indexed(draw)).map(lambda table: table.sort("number")), whole


def _offered_keys(records: Records, table: pl.DataFrame) -> Keys:
    """Keys that depend on the other records were made among them all, and are in the table."""
    fields = [field for field in records.fields if not field.joined]
    made, keys = offered_keys(fields, table.height), {}
    for field in fields:
        for key in field.kind.keys:
            name = key.full_name(field.name)
            if (codes := stored_codes(table, name)) is not None:
                keys[name] = KeyCodes(codes, field.name, key.survives)
            elif name in made:
                keys[name] = made[name]
    return keys


def fitted(
    records: RecordShards, layout: Layout, understood: Understood, plan: Plan
) -> tuple[Model, dict[str, Any]]:
    """The model, and what a summary says about it."""
    sample, whole = _sample(records, layout, only_typical=plan.saved is None)

    def fit(table: pl.DataFrame) -> tuple[Model, dict[str, Any]]:
        prepared = as_prepared(layout, table)
        prepared = replace(
            prepared,
            left_out=understood.left_out,
            keys=_offered_keys(prepared.records, table),
            blocking=understood.blocking,
            sample_of=whole,
        )
        model = local.fit(prepared, plan.options, plan.saved, plan.cardinality)[0]
        unscored = local.ready([], model, prepared)
        return model, summarise(unscored, Progress(), np.zeros(table.height, bool))

    return sample.collect(fit)[0]
