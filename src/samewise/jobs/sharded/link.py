"""`link` in shards."""

from collections.abc import Callable

import numpy as np
import polars as pl

from samewise.core.arrays import Rows
from samewise.core.pairs import Pairs
from samewise.core.progress import Progress
from samewise.engines.sharded.shards import Tables, fetch, numbered
from samewise.jobs.job import Job
from samewise.jobs.keywords import LinkKeywords
from samewise.jobs.link import chosen_cardinality, links_table
from samewise.jobs.pairing import pair_up
from samewise.jobs.sharded import pipeline
from samewise.jobs.sharded.inputs import POSITION, Inputs, Reader, Share
from samewise.jobs.sharded.outcome import Outcome
from samewise.jobs.sharded.plan import plan


def _rows(inputs: Inputs, pairs: Tables, end: str) -> Tables:
    """The input rows at one end of the pairs, with their columns wrapped: they have any names."""
    side = ("left", "right").index(end)

    def by_origin(place: int, shares: list[Share]) -> pl.DataFrame:
        own = shares[side]
        origins = numbered(place, side * shares[0].table.height + np.arange(own.table.height))
        rows = {"number": origins, "position": own.positions, "row": own.table.to_struct()}
        return pl.DataFrame(rows)

    return fetch(pairs.map(lambda table: table[end].to_numpy()), inputs.shards.placed(by_origin))


def _side(rows: pl.DataFrame, id_column: str | None, origins: pl.Series) -> tuple[Share, Rows]:
    """Fetched rows in the order of their table, and where each of `origins` stands among them."""
    order = rows["position"].to_numpy().argsort()
    table, positions = rows["row"].struct.unnest()[order], rows["position"].to_numpy()[order]
    share = Share("", table, id_column, np.empty((0, 2), np.uint64), positions=positions)
    return share, order.argsort()[np.searchsorted(rows["number"].to_numpy(), origins.to_numpy())]


def _links(inputs: Inputs, found: Tables) -> Tables:
    left_id, right_id = inputs.id_columns

    def table(pairs: pl.DataFrame, rows: tuple[pl.DataFrame, pl.DataFrame]) -> pl.DataFrame:
        left, lefts = _side(rows[0], left_id, pairs["left"])
        right, rights = _side(rows[1], right_id, pairs["right"])
        chances, linked = pairs["chance"].to_numpy(), pairs["linked"].to_numpy()
        links = links_table(left, right, Pairs(lefts, rights), chances, linked, "linked")
        return links.hstack([pl.Series(POSITION, np.sort(left.positions[lefts[linked]]))])

    sides = _rows(inputs, found, "left").beside(_rows(inputs, found, "right"), lambda *both: both)
    return inputs.in_order(found.beside(sides, table), inputs.heights[0])


def recipe(call: Job[LinkKeywords]) -> Callable[[Reader, Progress], Outcome]:
    job = plan(call, "link", chosen_cardinality(call.given["cardinality"]))

    def run(read: Reader, clock: Progress) -> Outcome:
        compared = pipeline.compare(read, job, clock)
        inputs, layout, model = compared.inputs, compared.layout, compared.model

        def resolve(pairs: pl.DataFrame, table: pl.DataFrame) -> pl.DataFrame:
            """The links, and the other pairs of their left records, by their rows' origins."""
            own = pipeline.run_on(layout, model, table, pairs)
            chances, linked = pair_up(own)
            origins = own.scored.pairs.among(table["origin"].to_numpy())
            found = pl.DataFrame(origins._asdict() | {"chance": chances, "linked": linked})
            return found.filter(pl.col("linked").any().over("left"))

        with clock.stage("resolve"):
            found = compared.pairs.beside(compared.records, resolve).keep()
            links = sum(found.collect(lambda table: table["linked"].sum()))
        left, right = inputs.heights
        counts = {"left_records": left, "right_records": right, "links": links, "keep": "linked"}
        return Outcome(_links(inputs, found), model, compared.summary | counts)

    return run
