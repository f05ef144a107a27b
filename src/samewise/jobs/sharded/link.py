"""`link` in shards. A link's row is made in the shard of its left record."""

from dataclasses import dataclass, field
from functools import partial

import numpy as np
import polars as pl

from samewise.core.pairs import Pairs
from samewise.core.progress import Progress
from samewise.engines.sharded.shards import Shards, Tables, address, fetch, row_of, shuffle_by
from samewise.jobs.inputs import Input
from samewise.jobs.job import Job
from samewise.jobs.keywords import LinkKeywords
from samewise.jobs.link import chosen_cardinality, links_table
from samewise.jobs.pairing import pair_up
from samewise.jobs.pipeline import Run
from samewise.jobs.sharded import pipeline
from samewise.jobs.sharded.inputs import Reader
from samewise.jobs.sharded.outcome import Outcome, Recipe
from samewise.jobs.sharded.plan import Plan, plan_for
from samewise.jobs.sharded.shares import Share


@dataclass(frozen=True)
class _Picked(Input):
    """Some rows of the right table."""

    their_ids: pl.Series = field(kw_only=True)

    @property
    def ids(self) -> pl.Series:
        return self.their_ids


def recipe(job: Job[LinkKeywords]) -> Recipe:
    plan = plan_for(job, "link", chosen_cardinality(job.given["cardinality"]))
    return partial(_link, plan, job.given["keep"])


def _link(plan: Plan, keep: str, read: Reader, clock: Progress) -> Outcome:
    every_left, every_right = keep in ("left", "all"), keep in ("right", "all")
    resolved = pipeline.run(read, plan, partial(_decided, every_left), clock)
    shards, (lefts, rights) = resolved.inputs.shards, resolved.inputs.heights
    with clock.stage("resolve"):
        links = resolved.found.map(lambda pairs: pairs.filter("linked"))
        counts = links.collect(lambda t: (t.height, t["left"].n_unique(), t["right"].n_unique()))
        linked, left_linked, right_linked = np.sum(counts, axis=0).tolist()
        table = _left_rows(shards, resolved.found, "left" if every_left else "linked")
        if every_right:
            table = table.union([shards.zip(shuffle_by(links, "right", shards.count), _unlinked)])
    height = linked + every_left * (lefts - left_linked) + every_right * (rights - right_linked)
    figures = {"left_records": lefts, "right_records": rights, "links": linked, "keep": keep}
    return Outcome(table, height, resolved.model, resolved.summary | figures)


def _decided(every_left: bool, run: Run, rows: pl.DataFrame) -> pl.DataFrame:
    """The pairs of the left rows that the table will have, between their origins."""
    chances, linked = pair_up(run)
    left, right = run.scored.pairs.among(rows["origin"].to_numpy())
    pairs = pl.DataFrame({"left": left, "right": right, "chance": chances, "linked": linked})
    return pairs if every_left else pairs.filter(pl.col("linked").any().over("left"))


def _right_rows(shard: int, shares: list[Share]) -> pl.DataFrame:
    """The columns are wrapped in a struct, since they may have any names."""
    left, right = shares
    origins = address(shard, left.height + np.arange(right.height))
    return pl.DataFrame({"number": origins, "id": right.ids, "row": right.table.to_struct()})


def _left_rows(shards: Shards[list[Share]], pairs: Tables, keep: str) -> Tables:
    def table(shares: list[Share], both: tuple[pl.DataFrame, pl.DataFrame]) -> pl.DataFrame:
        (left, right), (own, rows) = shares, both
        columns = rows["row"].struct.unnest()
        picked = _Picked("", columns, right.id_column, right.identities, their_ids=rows["id"])
        places = np.searchsorted(rows["number"].to_numpy(), own["right"].to_numpy())
        ends = Pairs(row_of(own["left"].to_numpy()), places)
        chances, linked = own["chance"].to_numpy(), own["linked"].to_numpy()
        return links_table(left, picked, ends, chances, linked, keep)

    pairs = shuffle_by(pairs, "left", shards.count)
    rows = fetch(pairs.map(lambda own: own["right"].to_numpy()), shards.map_indexed(_right_rows))
    return shards.zip(pairs.zip(rows, lambda *both: both), table)


def _unlinked(shares: list[Share], links: pl.DataFrame) -> pl.DataFrame:
    """The table's rows for those of a shard's right rows that have no link."""
    left, right = shares
    none = np.empty(0, np.int64)
    table = links_table(left, right, Pairs(none, none), np.empty(0), none > 0, "right")
    linked = row_of(links["right"].to_numpy()) - left.height
    return table.filter(np.bincount(linked, minlength=right.height) == 0)
