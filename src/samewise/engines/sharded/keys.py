"""Blocking keys that are equal wherever their values are, in whichever shard."""

from collections.abc import Callable, Collection
from functools import partial
from typing import cast

import numpy as np
import polars as pl

from samewise.blocking.keys import KeyCodes, Keys, offered_keys
from samewise.blocking.plan import user_key
from samewise.blocking.predicates import predicate_call, predicate_keys
from samewise.core.arrays import Hashes, Indices, Rows
from samewise.core.model import Blocking
from samewise.engines.sharded.layout import Layout, RecordShards
from samewise.engines.sharded.packed import Packed
from samewise.engines.sharded.shards import Tables, gather, shuffle_by
from samewise.fields.kind import Portable
from samewise.fields.records import Records
from samewise.fields.registry import kind_of


def in_one_task(
    records: RecordShards, layout: Layout, work: Callable[[Records, Rows], pl.DataFrame]
) -> Tables:
    """What `work` makes of all the records and their numbers. Give it a layout of one column."""

    def run(table: pl.DataFrame) -> pl.DataFrame:
        table = table.sort("number")
        return work(layout.records(table, counted=False), table["number"].to_numpy())

    return gather(records.map(layout.originals)).map(run)


def rare_key_column(key: str) -> str:
    return f"rare key {key}"


def stored_codes(table: pl.DataFrame, key: str) -> Indices | None:
    """The codes of a key that was made among all the records, if this is one."""
    column = table.get_column(rare_key_column(key), default=None)
    return None if column is None else column.to_numpy().T.copy()


def _with_codes(
    records: RecordShards, layout: Layout, make: Callable[[Records], Keys]
) -> RecordShards:
    def codes(whole: Records, numbers: Rows) -> pl.DataFrame:
        keys = {rare_key_column(name): key.codes.T.copy() for name, key in make(whole).items()}
        return pl.DataFrame({"number": numbers} | keys)

    def added(shard: Packed, codes: pl.DataFrame) -> Packed:
        return shard | shard.unpack(["number"]).join(codes, "number", maintain_order="left")

    made = shuffle_by(in_one_task(records, layout, codes), "number", records.count)
    return records.zip(made, added).persist()


def _offered(names: Collection[str], whole: Records) -> Keys:
    return offered_keys(whole.fields, whole.shape.records, names)


def with_rare_keys(records: RecordShards, layout: Layout) -> RecordShards:
    """The records, with those of the kinds' keys that depend on the other records."""
    for field in layout.fields:
        keys = kind_of(field.kind).keys
        names = [key.full_name(field.name) for key in keys if not isinstance(key.codes, Portable)]
        if names and not field.joined:
            records = _with_codes(records, layout.only([field.name]), partial(_offered, names))
    return records


def _predicate_key(term: str, whole: Records) -> Keys:
    if term in whole.keys:
        return {term: user_key(term, whole.keys[term])}
    return predicate_keys(whole.fields, np.arange(whole.shape.records), [term])


def with_predicate_keys(records: RecordShards, layout: Layout, blocking: Blocking) -> RecordShards:
    """The records, with the keys of the rules' predicates, which depend on the other records."""
    for term in blocking.terms:
        if call := predicate_call(term):
            column = layout.only(keys=[term]) if blocking.by_user else layout.only([call[1]])
            records = _with_codes(records, column, partial(_predicate_key, term))
    return records


def hashed_keys(layout: Layout, blocking: Blocking, shard: Packed) -> tuple[pl.Series, Keys]:
    """The records' numbers, and the rules' keys with hashes for codes: 0 where there is none."""
    terms = blocking.terms
    offers = ((key, field) for field in layout.fields for key in kind_of(field.kind).keys)
    owners = {} if blocking.by_user else {key.full_name(f.name): f.name for key, f in offers}
    needed = layout.only([owners[term] for term in terms if term in owners], terms)
    table = needed.originals(shard, *map(rare_key_column, terms))
    if not table.height:
        return table["number"], {}
    records = needed.records(table, counted=False)
    found: dict[str, Hashes] = {term: column.hashes for term, column in records.keys.items()}
    for field in records.fields:
        for key in field.kind.keys:
            if key.full_name(field.name) in terms and isinstance(key.codes, Portable):
                found[key.full_name(field.name)] = key.codes.hashes(field.parts)
    for term in terms:
        if (codes := stored_codes(table, term)) is not None:
            found[term] = (codes + 1).astype(np.uint64)
    return table["number"], {
        term: KeyCodes(cast(Indices, hashes.reshape(-1, table.height)), owners.get(term, term))
        for term, hashes in found.items()
    }
