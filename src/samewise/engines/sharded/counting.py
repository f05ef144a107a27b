"""Counts over all the shards: the holders of each value, and of each token of a text."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import partial

import numpy as np
import polars as pl

from samewise.core.arrays import Bools, Floats, Hashes
from samewise.engines.sharded.layout import RARE, Layout, Part, RecordShards, value_ids
from samewise.engines.sharded.packed import Packed
from samewise.engines.sharded.shards import (
    Shards,
    Tables,
    partition,
    send_back,
    shard_of,
    shuffle,
    shuffle_by,
    with_senders,
)
from samewise.fields.census import Census, sharing, usual
from samewise.fields.registry import kind_of
from samewise.kernels.hashing import factorize, murmur3
from samewise.kernels.lookups import count
from samewise.kernels.strings import pack
from samewise.kernels.vectors import Vocabulary, count_tokens


def tally(slot: int, values: Hashes, counted: Bools) -> pl.DataFrame:
    """Each distinct `value` but 0 of one comparison, and its `holders` among the counted rows."""
    codes, firsts = factorize(values, gaps=True)
    holders = count(codes[counted], len(firsts)).astype(np.uint32)
    slots = np.full(len(firsts), slot, np.uint16)
    return pl.DataFrame({"value": values[firsts], "holders": holders, "slot": slots})


def _summed(slots: int, tallies: pl.DataFrame) -> tuple[pl.DataFrame, Floats]:
    """The tallies of common values, with all their holders; and each slot's `sharing`."""
    codes, firsts = factorize(tallies["value"].to_numpy())
    holders = np.bincount(codes, tallies["holders"].to_numpy()).astype(np.uint32)
    by_slot = partition(tallies["slot"].to_numpy()[firsts], slots)
    summed = tallies.select("sender", "value", holders=pl.Series(holders[codes]))
    common = summed.filter(pl.col("holders") > RARE)
    return common, np.array([sharing(holders[values]) for _, values in by_slot])


def censuses(tallies: Tables, slots: Sequence[str]) -> tuple[Shards[Census], dict[str, float]]:
    """From each shard's tallies, a census of its values; and what is usual in each slot."""
    together = shuffle_by(with_senders(tallies), "value", tallies.count)
    summed = together.map(partial(_summed, len(slots))).persist()
    sums = np.sum(summed.collect(lambda both: both[1]), axis=0)
    usuals = {name: usual(*own) for name, own in zip(slots, sums, strict=True)}
    common = send_back(summed.map(lambda both: both[0]), tallies.count)
    found = common.map(lambda t: Census(0, t["value"].to_numpy(), t["holders"].to_numpy(), usuals))
    return found, usuals


def count_holders(records: RecordShards, layout: Layout) -> tuple[RecordShards, Layout]:
    """The records, with how many typical ones hold each of their values."""
    compared = layout.only([field.name for field in layout.fields if not field.joined])
    slots = {
        f"{field.name}: {comparison.name}": columns
        for field in compared.fields
        for comparison in kind_of(field.kind).comparisons
        if (columns := layout.holder_columns(field.name, comparison))
    }
    if not slots:
        return records, layout

    def values_in(table: pl.DataFrame) -> Iterator[Hashes]:
        for field in compared.coded(table):
            for comparison in field.kind.comparisons:
                if field.slot_name(comparison) in slots:
                    yield value_ids(field, comparison)

    def tallies(shard: Packed) -> pl.DataFrame:
        table = compared.unpack_codes(shard)
        counted = (table["typical"] & ~table["copy"]).to_numpy()
        return pl.concat(
            tally(slot, values, np.resize(counted, len(values)))
            for slot, values in enumerate(values_in(table))
        )

    def with_holders(shard: Packed, census: Census) -> Packed:
        names = [name for columns in slots.values() for name in columns]
        values = np.concatenate(list(values_in(compared.unpack_codes(shard))))
        holders = np.split(census.holders_of(values).astype(np.uint32), len(names))
        return shard | pl.DataFrame(dict(zip(names, holders, strict=True)))

    known, usuals = censuses(records.map(tallies), list(slots))
    return records.zip(known, with_holders).persist(), replace(layout, usual=usuals)


def _weighed_texts(layout: Layout, shard: Packed) -> Iterator[pl.Series]:
    for field in layout.cleaned(layout.unpack(shard)):
        for one in field.kind.weighed:
            yield (one.column(field.parts) if one.column else field.parts[one.part]).values


def _tokens(grams: Sequence[int], texts: pl.DataFrame) -> pl.DataFrame:
    found = []
    for part, gram in enumerate(grams):
        own = count_tokens(pack(texts.filter(part=part)["text"].unique(), narrow=True), gram)
        # The token 0, which no text has, counts the texts.
        rows = {
            "hash": np.append(own.hashes, np.uint64(0)),
            "uses": np.append(own.uses, 2),
            "holders": np.append(own.holders, own.strings),
        }
        found.append(pl.DataFrame(rows).with_columns(part=part))
    return pl.concat(found)


def vocabularies(records: RecordShards, layout: Layout) -> dict[Part, Vocabulary]:
    """The tokens of each part that is weighed, counted over its distinct values."""
    grams = {(f.name, w.part): w.gram for f in layout.fields for w in kind_of(f.kind).weighed}
    if not grams:
        return {}
    layout, n = layout.only([name for name, _ in grams]), records.count

    def listed(shard: Packed) -> pl.DataFrame:
        texts = enumerate(_weighed_texts(layout, shard))
        return pl.concat(one.to_frame("text").with_columns(part=part) for part, one in texts)

    def repeated(tokens: pl.DataFrame) -> pl.DataFrame:
        return tokens.group_by("part", "hash").sum().filter(pl.col("uses") > 1)

    texts = shuffle(records.map(listed), n, lambda t: shard_of(murmur3(t["text"])[:, 0], n))
    tokens = shuffle_by(texts.map(partial(_tokens, list(grams.values()))), "hash", n)
    every, found = pl.concat(tokens.collect(repeated)).sort("hash"), {}
    for place, part in enumerate(grams):
        own = every.filter(part=place)
        counts = (own[name].to_numpy()[1:] for name in ("hash", "uses", "holders"))
        found[part] = Vocabulary(own["holders"][0], *counts)
    return found
