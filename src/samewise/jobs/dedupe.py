"""Find the rows of a table that describe the same entity."""

from collections.abc import Mapping, Sequence
from pathlib import Path

import numpy as np
import polars as pl

from samewise.core.arrays import Floats, Rows
from samewise.core.pairs import Pairs, ordered
from samewise.core.progress import Progress, Watcher
from samewise.jobs import pipeline
from samewise.jobs.entity_ids import entity_ids
from samewise.jobs.inputs import Input, free_name, paths_among
from samewise.jobs.options import Names, Options, PathLike, Same, names, one_of, same_columns
from samewise.jobs.preparing import ADDED_BY_DEDUPE
from samewise.jobs.result import Outputs, Result, summarise
from samewise.resolving.clusters import average_linkage, connected_components, votes, weakest_links
from samewise.scoring.fellegi_sunter import probability
from samewise.tables import TableLike, as_text, stack


def dedupe(
    table: TableLike | Sequence[TableLike],
    *more: TableLike,
    id: str | None = None,
    fields: Mapping[str, str] | None = None,
    use: Names = None,
    ignore: Names = None,
    same: Same = None,
    block: Names = None,
    method: str = "em",
    threshold: float | None = None,
    resolver: str = "average",
    model: PathLike | None = None,
    save_model: PathLike | None = None,
    summary: PathLike | None = None,
    output: PathLike | None = None,
    progress: Watcher | None = None,
) -> Result:
    """Give each row an `entity_id` that it shares with the rows about the same entity.

    `table` is a path, or a Polars, pandas or Arrow table; several are stacked as sources.
    No option is needed. They are described in docs/options.md.
    """
    tables = [*(table if isinstance(table, list | tuple) else [table]), *more]
    one_of(method, ["em"], "method")
    average = one_of(resolver, ["average", "components"], "resolver") == "average"
    options = Options(
        id,
        fields or {},
        names(use),
        names(ignore),
        same_columns(same),
        names(block),
        threshold,
        Path(model) if model else None,
    )
    outputs = Outputs(output, save_model, summary)
    outputs.check(paths_among(tables), options.model)
    clock = Progress(progress) if progress else Progress()

    run = pipeline.run(tables, options, clock)
    with clock.stage("resolve"):
        entities, confidence = _resolve(run, average)
        sizes = np.bincount(entities)
        figures = summarise(run, clock, entities=int(np.count_nonzero(sizes)))
        inputs, fitted, rows, scored = run.inputs, run.model, run.records.rows, run.scored
        del run
        result = _with_entities(inputs, entities, sizes[entities], confidence)

    def pairs() -> pl.DataFrame:
        ends, ids = ordered(rows[scored.pairs.left], rows[scored.pairs.right]), _row_ids(inputs)
        order = np.argsort(ends.packed())
        return pl.DataFrame(
            {
                "left_id": ids.gather(ends.left),
                "right_id": ids.gather(ends.right),
                "probability": probability(scored.weights),
                "linked": entities[ends.left] == entities[ends.right],
            }
        )[order]

    return outputs.write(Result(result, fitted, figures, pairs), clock)


def _resolve(run: pipeline.Run, average: bool) -> tuple[Rows, Floats]:
    """Each input row's entity, and the weakest link that holds it there."""
    records, threshold = run.records, run.model.threshold
    strong = np.flatnonzero(probability(run.scored.weights) >= threshold)
    strong = strong[np.argsort(-run.scored.weights[strong].astype(np.float32), kind="stable")]
    links, chances = run.scored.pairs.take(strong), probability(run.scored.weights[strong])

    def judge(pairs: Pairs) -> tuple[Floats, Floats]:
        outcomes = run.comparer(pairs)
        against = -np.minimum(run.scorer.explain(outcomes), 0).sum(axis=0)
        chances = probability(run.scorer.weigh(outcomes))
        return chances, votes(chances, against)

    if average:
        entities = average_linkage(records.shape.records, links, judge, threshold)
    else:
        entities = connected_components(records.shape.records, links)
    confidence = weakest_links(entities, links, chances)[records.records]

    # A third copy of a row joins the first two only if they were found to be one entity.
    copies = np.flatnonzero(records.rows[records.records] != np.arange(len(records.records)))
    seconds = records.records[copies]
    alone = copies[entities[seconds] != entities[seconds - 1]]
    entities = entities[records.records]
    entities[alone], confidence[alone] = records.shape.records + np.arange(len(alone)), np.nan
    return entities, confidence


def _with_entities(
    inputs: Sequence[Input], entities: Rows, sizes: Rows, confidence: Floats
) -> pl.DataFrame:
    table = stack([one.table for one in inputs])
    ids = entity_ids(entities, np.concatenate([one.identities for one in inputs]))
    added = dict(
        zip(
            ADDED_BY_DEDUPE,
            (ids, pl.Series(sizes), pl.Series(confidence, nan_to_null=True)),
            strict=True,
        )
    )
    if len(inputs) > 1:
        added["source"] = _sources(inputs)
    return table.hstack([one.alias(free_name(name, table.columns)) for name, one in added.items()])


def _sources(inputs: Sequence[Input]) -> pl.Series:
    return pl.concat(pl.repeat(one.name, one.table.height, eager=True) for one in inputs)


def _row_ids(inputs: Sequence[Input]) -> pl.Series:
    """Each row's id; `source:id` where the sources' ids clash."""
    ids = stack([one.ids.to_frame("id") for one in inputs])["id"]
    return ids if ids.drop_nulls().is_unique().all() else _sources(inputs) + ":" + as_text(ids)
