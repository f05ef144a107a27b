"""Find, for the rows of one table, the rows of another that describe the same entity."""

from collections.abc import Sequence
from functools import partial
from typing import Unpack, cast, get_args

import numpy as np
import polars as pl

from samewise.core.arrays import Bools, Floats, Rows
from samewise.core.keywords import documented
from samewise.core.model import Cardinality, Model
from samewise.core.pairs import Pairs
from samewise.fields.encoded import without_encodings
from samewise.jobs import pipeline
from samewise.jobs.evaluation.checks import checks_for
from samewise.jobs.inputs import Input, Opened, free_name, identify
from samewise.jobs.job import Job, begin, stage_options
from samewise.jobs.keywords import LinkKeywords
from samewise.jobs.network import with_feedback
from samewise.jobs.options import Options, one_of, several
from samewise.jobs.pairing import pair_up
from samewise.jobs.result import Result, summarise
from samewise.jobs.running import run_job
from samewise.jobs.trace import Decided, Trace
from samewise.resolving.assignment import best_for_each
from samewise.resolving.clusters import connected_components
from samewise.tables import TableLike, check_refill


def chosen_cardinality(given: str) -> Cardinality | None:
    """None leaves it to the data."""
    chosen = one_of(given, ["auto", *get_args(Cardinality)], "cardinality")
    return None if chosen == "auto" else cast(Cardinality, chosen)


@documented
def link(left: TableLike, right: TableLike, **keywords: Unpack[LinkKeywords]) -> Result:
    """Pair the rows of `left` and `right` that describe the same entity.

    Each is a path, or a Polars, pandas or Arrow table.
    No option is needed. One that reads a FILE also takes a table.
    """
    job = begin(link, [left, right], keywords)
    options = stage_options(job)
    return job.run(partial(_link, job, options, pipeline.saved_model(options, "link")))


def _link(
    job: Job[LinkKeywords], options: Options, saved: Model | None, tables: Sequence[Opened]
) -> Result:
    given, clock = job.given, job.clock
    chosen, keep = chosen_cardinality(given["cardinality"]), given["keep"]
    with clock.stage("read"):
        inputs = identify(tables, options)
    job.outputs.merging.check(inputs, link=True)
    check_refill(job.outputs.table, partial(_columns, *inputs))
    checks = checks_for(inputs, given["by"], given["truth"], link=True)

    def once(inputs: Sequence[Input]) -> tuple[tuple[pipeline.Run, Floats, Bools, Rows], Rows]:
        run = run_job(inputs, options, saved, clock, link=True, cardinality=chosen)
        with clock.stage("resolve"):
            chances, linked = pair_up(run)
            entities = connected_components(
                run.records.shape.records, run.scored.pairs.take(linked)
            )[run.records.records]
        return (run, chances, linked, entities), entities

    run, chances, linked, entities = with_feedback(inputs, several(given["edges"]), once)
    with clock.stage("resolve"):
        rows, pairs = run.records.rows, run.scored.pairs
        partnered = np.bincount(np.concatenate(pairs.take(linked)), minlength=len(rows)) > 0
        pairs = Pairs(rows[pairs.left], rows[pairs.right] - run.records.shape.left)
        table = links_table(inputs[0], inputs[1], pairs, chances, linked, keep)
    figures = summarise(
        run,
        clock,
        partnered,
        left_records=inputs[0].height,
        right_records=inputs[1].height,
        links=int(linked.sum()),
    ) | {"keep": keep}

    def decided() -> Decided:
        return Decided(run.scored.pairs.among(rows), chances, linked)

    trace = Trace(inputs, entities, run, decided, run.model)
    return Result(table, run.model, figures | checks.figures(trace, clock), trace)


def _joined(lefts: int, rights: int, pairs: Pairs, linked: Bools, keep: str) -> pl.DataFrame:
    """Each output row's `left` row, `right` row and `pair`, with nulls where it has no link."""
    chosen = np.flatnonzero(linked)
    links = pairs.take(chosen)
    parts = [{"left": links.left, "right": links.right, "pair": chosen}]
    for side, count, ends in (("left", lefts, links.left), ("right", rights, links.right)):
        if keep in (side, "all"):
            parts.append({side: np.flatnonzero(np.bincount(ends, minlength=count) == 0)})
    rows = pl.concat(map(pl.DataFrame, parts), how="diagonal_relaxed")
    return rows.sort("left", "right", nulls_last=True)


def _columns(left: Input, right: Input) -> list[str]:
    none = np.empty(0, np.int64)
    return links_table(left, right, Pairs(none, none), np.empty(0), none > 0, "linked").columns


def links_table(
    left: Input, right: Input, pairs: Pairs, chances: Floats, linked: Bools, keep: str
) -> pl.DataFrame:
    links = _joined(left.height, right.height, pairs, linked, keep)
    others = np.flatnonzero(~linked)
    others = others[best_for_each(pairs.left[others], chances[others])]
    runner_up = pl.repeat(None, left.height, dtype=pl.Int64, eager=True)
    runner_up = runner_up.scatter(pairs.left[others], others).gather(links["left"])
    columns = {
        "left_id": left.ids.gather(links["left"]),
        "right_id": right.ids.gather(links["right"]),
        "probability": pl.Series(chances).gather(links["pair"]),
        "runner_up_id": right.ids.gather(pl.Series(pairs.right).gather(runner_up)),
        "runner_up_probability": pl.Series(chances).gather(runner_up),
    }
    for side, one in (("left", left), ("right", right)):
        own = {f"{side}_{column.name}": column for column in without_encodings(one.stored)}
        for name, column in own.items():
            # An id column called `id` is there already.
            if name not in columns or column.name != one.id_column:
                free = free_name(name, {*columns, *own}) if name in columns else name
                columns[free] = column.alias(free).gather(links[side])
    return pl.DataFrame(columns)
