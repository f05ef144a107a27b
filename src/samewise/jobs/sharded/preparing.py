"""From a job's inputs to its records, each of which knows how common its values are."""

from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from operator import itemgetter

import numpy as np
import polars as pl

from samewise.comparing.comparer import build_comparer
from samewise.core.model import Blocking, Field
from samewise.core.pairs import Shape
from samewise.core.progress import Progress
from samewise.engines.sharded.counting import count_holders, vocabularies
from samewise.engines.sharded.keys import with_rare_keys
from samewise.engines.sharded.layout import Layout, RecordShards
from samewise.engines.sharded.ordering import CleanShard, arrange
from samewise.engines.sharded.outliers import tame
from samewise.engines.sharded.shards import Shards, take
from samewise.fields.cleaned import clean
from samewise.fields.registry import kind_of
from samewise.fields.source import Source, choose_witnesses, encode_table
from samewise.jobs import preparing as local
from samewise.jobs.inputs import Input, identities_in
from samewise.jobs.options import Options
from samewise.jobs.sharded.inputs import Inputs
from samewise.jobs.sharded.plan import Plan
from samewise.jobs.sharded.shares import Share, origins
from samewise.privacy.stamps import check_encodings
from samewise.training.sampling import sample_shares

# For each table and column, the values that decide how the column is read.
_Witnesses = Sequence[Mapping[str, pl.Series]]
# A shard's index, and some of its rows of each table.
_Sample = tuple[int, list[Input]]


@dataclass(frozen=True)
class Understood:
    fields: tuple[Field, ...]
    left_out: dict[str, str]
    # The user's own rules.
    blocking: Blocking


def _drawn(share: Share, fraction: float) -> Input:
    rows = np.flatnonzero(share.identities[:, 1] / 2.0**64 < fraction)
    return Input(share.name, take(share.table, rows), share.id_column, share.identities[rows])


def _concatenated(parts: Sequence[Input]) -> Input:
    table = pl.concat((one.table for one in parts), rechunk=True)
    return replace(parts[0], stored=table, identities=identities_in(parts))


def understand(inputs: Inputs, plan: Plan, shape: Shape) -> Understood:
    """Find the fields in a sample that is large enough to hold duplicates, in one task."""
    left, right = sample_shares(shape)
    fractions = [left, right] if plan.link else [left] * len(inputs.heights)

    def sample(shard: int, shares: list[Share]) -> Iterator[tuple[int, _Sample]]:
        yield 0, (shard, list(map(_drawn, shares, fractions)))

    def look(samples: list[_Sample]) -> Understood:
        in_order = (tables for _, tables in sorted(samples, key=itemgetter(0)))
        tables = [_concatenated(parts) for parts in zip(*in_order, strict=True)]
        found = local.prepare(tables, plan.options, plan.saved, Progress(), link=plan.link)
        return Understood(found.fields, found.left_out, found.blocking)

    return inputs.shards.exchange(1, sample).collect(look)[0]


def _source(share: Share, wanted: Collection[str]) -> Source:
    return encode_table(share.stored, (name for name in share.columns if name in wanted))


def _witnesses(inputs: Inputs, fields: Sequence[Field]) -> _Witnesses:
    wanted = {name for one in fields if kind_of(one.kind).by_column for name in one.columns}
    if not wanted:
        return [{}] * len(inputs.heights)

    def of_shard(shares: list[Share]) -> _Witnesses:
        return [local.witnesses_of(_source(one, wanted), fields) for one in shares]

    def merged(some: _Witnesses, others: _Witnesses) -> _Witnesses:
        return [
            {name: choose_witnesses(pl.concat([a[name], b[name]]).unique()) for name in a}
            for a, b in zip(some, others, strict=True)
        ]

    return inputs.shards.map(of_shard).reduce(merged)


def _cleaned(inputs: Inputs, options: Options, found: Understood, link: bool) -> Shards[CleanShard]:
    fields, every = found.fields, {name for columns in inputs.columns for name in columns}
    keyed = local.columns_of_keys(found.blocking, options, every)
    compared = {name for field in fields for name in field.columns}
    witnesses = _witnesses(inputs, fields)

    def source(place: int, share: Share) -> Source:
        wanted = (compared - set(local.set_aside(share, options))) | keyed
        first = {name: values for name, values in witnesses[place].items() if name in wanted}
        return replace(_source(share, wanted), right=link and place > 0).led_by(first)

    def clean_shard(shard: int, shares: list[Share]) -> CleanShard:
        check_encodings({one.name: one.stored for one in shares})
        sources = [source(place, share) for place, share in enumerate(shares)]
        sources, keys = local.with_keys(shares, sources, fields, found.blocking, options)
        parts = {(f.name, p): one for f in fields for p, one in clean(f, sources).parts.items()}
        on_right = np.repeat([one.right for one in sources], [one.rows for one in sources])
        return CleanShard(parts, keys, origins(shard, shares).with_columns(on_right=on_right))

    return inputs.shards.map_indexed(clean_shard).persist()


def prepare(
    inputs: Inputs, options: Options, understood: Understood, shape: Shape
) -> tuple[RecordShards, Layout]:
    link = shape.right is not None
    records, layout = arrange(_cleaned(inputs, options, understood, link), understood.fields, shape)
    tokens = vocabularies(records, layout)
    records, layout = count_holders(tame(records, layout), layout)
    layout = replace(layout, vocabularies=tokens)
    return (records if understood.blocking.by_user else with_rare_keys(records, layout)), layout


def as_prepared(layout: Layout, table: pl.DataFrame) -> local.Prepared:
    """Some of the records, for the local stages."""
    records = layout.records(table)
    apart = records.keys[local.APART].codes if local.APART in records.keys else None
    return local.Prepared(
        layout.fields, {}, records, build_comparer(records), {}, Blocking(), apart
    )
