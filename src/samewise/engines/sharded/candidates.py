"""Blocking: only keys and record numbers are shuffled, and each pair goes to one task."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from math import ceil

import numpy as np
import polars as pl

from samewise.blocking.custom import similarity_rule
from samewise.blocking.keys import Blocks, blocks_by_code, readings
from samewise.blocking.plan import FEW_PAIRS, automatic, by_user
from samewise.core.arrays import Rows
from samewise.core.model import Blocking, Rule
from samewise.core.pairs import Pairs
from samewise.core.threads import batches
from samewise.engines.sharded.keys import hashed_keys, in_one_task, with_predicate_keys
from samewise.engines.sharded.layout import Layout, RecordShards
from samewise.engines.sharded.packed import Packed
from samewise.engines.sharded.shards import (
    MOST_SHARDS,
    Shards,
    Tables,
    partition,
    shard_of,
    shuffle,
    shuffle_by,
)
from samewise.fields.records import Records
from samewise.kernels.hashing import chained, factorize
from samewise.training.sampling import all_pairs

_PAIRS_IN_A_BATCH, _BATCHES_AT_ONCE = 1_000_000, 4
_FEWEST_PAIRS_IN_A_TASK = 200_000
# A search finds about this many pairs for each record.
_NEIGHBOURS = 10


@dataclass(frozen=True)
class _Blocked:
    """Those of a rule's blocks that fell to one task, and the number of each of their entries."""

    blocks: Blocks
    numbers: Rows


def _entries(layout: Layout, blocking: Blocking, shard: Packed) -> pl.DataFrame:
    """A row for each block that a record is in. The rule with no keys has everyone in one."""
    numbers, keys = hashed_keys(layout, blocking, shard)
    found = [pl.DataFrame(schema={"block": pl.UInt64, "number": pl.Int64, "rule": pl.UInt16})]
    for place, rule in enumerate(blocking.rules):
        if all(term in keys for term in rule):
            for hashes in readings([keys[term] for term in rule]):
                blocks = chained(str(place), np.ones(len(numbers), np.uint64), *hashes)
                rows = pl.DataFrame({"block": blocks, "number": numbers})
                found.append(rows.with_columns(rule=pl.lit(place, pl.UInt16)).filter(blocks != 0))
    return pl.concat(found)


def _blocked(
    records: RecordShards, layout: Layout, blocking: Blocking, thin: bool
) -> Shards[list[_Blocked]]:
    """For each task, its blocks under each rule."""

    def of_rule(entries: pl.DataFrame) -> _Blocked:
        entries = entries.unique().sort("number")
        numbers, codes = entries["number"].to_numpy(), factorize(entries["block"].to_numpy())[0]
        return _Blocked(blocks_by_code(codes, layout.shape_of(numbers), thin=thin), numbers)

    def of_task(entries: pl.DataFrame) -> list[_Blocked]:
        codes = factorize(entries["block"].to_numpy())[0]
        entries = entries.filter(np.bincount(codes)[codes] > 1)
        by_rule = partition(entries["rule"].to_numpy(), len(blocking.rules))
        return [of_rule(entries[rows]) for _, rows in by_rule]

    records = with_predicate_keys(records, layout, blocking)
    entries = records.map(partial(_entries, layout, blocking))
    return shuffle_by(entries, "block", records.count).map(of_task).persist()


def _as_table(pairs: Pairs) -> pl.DataFrame:
    return pl.DataFrame({"left": pairs.left, "right": pairs.right})


def _pairs_in(_shard: int, rules: Sequence[_Blocked]) -> Iterator[pl.DataFrame]:
    """In batches, so that a huge block is never whole in memory and is shared among the tasks."""
    held = [_as_table(Pairs(*np.empty((2, 0), np.int64)))]
    for one in rules:
        for batch in batches(one.blocks.count, _PAIRS_IN_A_BATCH):
            held.append(_as_table(one.blocks.pairs(batch).among(one.numbers)))
            if sum(map(len, held)) >= _BATCHES_AT_ONCE * _PAIRS_IN_A_BATCH:
                yield pl.concat(held)
                del held[1:]
    yield pl.concat(held)


def _is_search(rule: Rule) -> bool:
    return bool(rule and similarity_rule(rule[0]))


def _searches(records: RecordShards, layout: Layout, blocking: Blocking) -> Iterator[Tables]:
    """The pairs of each search for similar texts, which weighs a value against all the others."""

    def search(whole: Records, numbers: Rows) -> pl.DataFrame:
        rows = np.arange(len(numbers))
        if whole.keys:
            found = by_user([tuple(whole.keys)], whole, rows)
        else:
            found = automatic(Blocking(searches=blocking.searches), {}, whole, rows)
        return _as_table(all_pairs(found).among(numbers))

    columns = [layout.only([name]) for name in blocking.searches]
    columns += [layout.only(keys=rule) for rule in filter(_is_search, blocking.rules)]
    return (in_one_task(records, column, search).persist() for column in columns)


def _task_of(tasks: int, pairs: pl.DataFrame) -> Rows:
    """A pair goes with one of its records, so that few tasks have to fetch each record."""
    left, right = pairs["left"].to_numpy(), pairs["right"].to_numpy()
    # Either end is as likely, or the first record of a large block would get all its pairs.
    chosen = np.where((left ^ right) & 1, left, right)
    return shard_of(chained("", (chosen + 1).view(np.uint64)), tasks)


def candidates(
    records: RecordShards, layout: Layout, blocking: Blocking, check: Callable[[Rule, int], None]
) -> Tables:
    """The `left` and `right` number of each pair. `check` sees the size of each user's rule."""
    few = not blocking.by_user and layout.shape.pairs <= FEW_PAIRS
    if few:
        blocking = Blocking(((),))
    rules = tuple(rule for rule in blocking.rules if not _is_search(rule))
    exact = Blocking(rules, by_user=blocking.by_user)
    blocked = _blocked(records, layout, exact, thin=not (few or blocking.by_user))
    sizes = np.sum(blocked.collect(lambda own: [one.blocks.count for one in own]), axis=0)
    if blocking.by_user:
        for rule, pairs in zip(rules, sizes.tolist(), strict=True):
            check(rule, pairs)

    searches = list(_searches(records, layout, blocking))
    expected = sizes.sum() + _NEIGHBOURS * len(searches) * layout.shape.records
    # A task also holds the records that its pairs name, so it gets as many as a shard has rows.
    in_a_task = max(_FEWEST_PAIRS_IN_A_TASK, layout.shape.records / records.count)
    tasks = min(max(records.count, ceil(expected / in_a_task)), MOST_SHARDS)
    found = blocked.flat_map(_pairs_in).union(searches).map(pl.DataFrame.unique)
    return shuffle(found, tasks, partial(_task_of, tasks)).map(pl.DataFrame.unique).persist()
