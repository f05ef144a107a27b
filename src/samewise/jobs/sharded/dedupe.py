"""`dedupe` in shards."""

from collections.abc import Callable

import numpy as np
import polars as pl

from samewise.core.progress import Progress
from samewise.engines.sharded.shards import by, shuffle
from samewise.fields.encoded import without_encodings
from samewise.jobs.dedupe import with_entity_columns
from samewise.jobs.entity_ids import digits, entity_ids
from samewise.jobs.grouping import group
from samewise.jobs.inputs import identities_in
from samewise.jobs.job import Job
from samewise.jobs.keywords import DedupeKeywords
from samewise.jobs.sharded import pipeline
from samewise.jobs.sharded.inputs import POSITION, Inputs, Reader, Share
from samewise.jobs.sharded.outcome import Outcome
from samewise.jobs.sharded.plan import plan
from samewise.tables import in_memory, stack
from samewise.tables.scans import specimen_of


def _table_maker(inputs: Inputs) -> Callable[[list[Share], pl.DataFrame], pl.DataFrame]:
    specimen = specimen_of(stack([without_encodings(one) for one in inputs.specimens]))
    starts = np.cumsum([0, *inputs.heights])

    def table(shares: list[Share], found: pl.DataFrame) -> pl.DataFrame:
        """A row that was in no pair is an entity by itself."""
        rows = found["origin"].to_numpy() & 0xFFFFFFFF
        ids = digits(identities_in(shares)).scatter(rows, found["id"])
        sizes, confidence = np.ones(len(ids), np.int64), np.full(len(ids), np.nan)
        sizes[rows], confidence[rows] = found["size"], found["confidence"]
        # Stacked under the specimen, every shard's columns get the same types.
        own = stack([specimen, in_memory(with_entity_columns(shares, ids, sizes, confidence))])[1:]
        positions = [start + one.positions for start, one in zip(starts, shares, strict=False)]
        return own.hstack([pl.Series(POSITION, np.concatenate(positions))])

    return table


def recipe(call: Job[DedupeKeywords]) -> Callable[[Reader, Progress], Outcome]:
    resolver, min_points = call.given["resolver"], call.given["min_points"]
    job = plan(call, "dedupe")

    def run(read: Reader, clock: Progress) -> Outcome:
        compared = pipeline.compare(read, job, clock)
        inputs, layout, model = compared.inputs, compared.layout, compared.model

        def resolve(pairs: pl.DataFrame, table: pl.DataFrame) -> pl.DataFrame:
            found = group(pipeline.run_on(layout, model, table, pairs), resolver, min_points)
            return table.select(
                "origin",
                id=entity_ids(found.entities, table["low", "high"].to_numpy()),
                size=pl.Series(np.bincount(found.entities)[found.entities]),
                confidence=pl.Series(found.confidence),
            )

        with clock.stage("resolve"):
            count, rows = inputs.shards.count, sum(inputs.heights)
            found = compared.pairs.beside(compared.records, resolve).keep()
            joined = sum(found.collect(lambda table: table.height - table["id"].n_unique()))
            home = shuffle(found, count, by("origin", count))
            table = inputs.in_order(inputs.shards.beside(home, _table_maker(inputs)), rows)
        return Outcome(table, model, compared.summary | {"entities": rows - joined})

    return run
