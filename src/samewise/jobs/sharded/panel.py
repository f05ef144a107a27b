"""`link_panel` in shards. Boards have no bearing on each other, so each task links whole ones."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
import polars as pl

from samewise.core.model import Model
from samewise.core.progress import Progress
from samewise.engines.sharded.counting import censuses, tally
from samewise.engines.sharded.shards import Shards, range_of, send_back, shuffle
from samewise.fields.census import Census
from samewise.jobs.inputs import Input, with_added
from samewise.jobs.job import Job
from samewise.jobs.keywords import PanelKeywords
from samewise.jobs.options import Options, names
from samewise.jobs.panel import fitting
from samewise.jobs.panel.boards import Boards, Seats, arrange
from samewise.jobs.panel.columns import cells, read_eins
from samewise.jobs.panel.evidence import FIRST, first_names, gather
from samewise.jobs.panel.link import link_boards, settings_of, summarise_boards
from samewise.jobs.panel.output import added_columns
from samewise.jobs.panel.settings import Settings
from samewise.jobs.panel.study import Study, fit, roles_in
from samewise.jobs.sharded.inputs import Inputs, Reader
from samewise.jobs.sharded.outcome import Outcome, Recipe
from samewise.jobs.sharded.shares import Share, origins, renumbering

_SUMMED = (
    *("records", "organizations", "people", "people_in_several_years", "candidate_pairs"),
    *("links", "rejected_links", "surname_first"),
)


@dataclass(frozen=True)
class _Shard:
    """Some whole organizations."""

    source: Input
    origins: pl.Series
    boards: Boards
    seats: Seats


def recipe(job: Job[PanelKeywords]) -> Recipe:
    return partial(_link_panel, job.given, settings_of(job))


def _link_panel(given: PanelKeywords, settings: Settings, read: Reader, clock: Progress) -> Outcome:
    with clock.stage("read"):
        inputs = read(Options(given["id"], ignore=names(given["ignore"])), False)
    roles = roles_in(inputs.columns[0], settings, given["columns"], given["ignore"])
    (rows,), count = inputs.heights, inputs.shards.count
    # A model is fitted on the first organizations, so the first shard is to hold enough.
    groups = count if settings.saved else min(count, max(rows // (2 * fitting.SAMPLE), 1))
    with clock.stage("clean"):
        shards = _by_organization(inputs, roles, groups)
        # Only how common a first name is depends on the other organizations.
        first_names_census = censuses(shards.map(_first_names), [FIRST])[0]
        studies = shards.zip(first_names_census, partial(_study, roles, settings))
        first = _to_fit_on(shards)
    with clock.stage("fit"):
        model = studies.collect_one(first, lambda both: fit(both[0], None))
    with clock.stage("compare"):
        linked = studies.map(partial(_linked, model, given["fold_repeats"])).persist()
        summary = _added_up(linked.collect(lambda both: both[1]), first)
    if model.method == "logistic" and not settings.saved:
        summary["labels"] = "silver"
    with clock.stage("resolve"):
        added = send_back(linked.map(lambda both: both[0]), count)
        table = inputs.shards.zip(added, lambda own, new: with_added(own[0].table, new.to_dict()))
    return Outcome(table, rows, model, summary)


def _by_organization(inputs: Inputs, roles: Mapping[str, str], count: int) -> Shards[_Shard]:
    def rows(shard: int, shares: list[Share]) -> pl.DataFrame:
        table, own = shares[0].stored, origins(shard, shares)
        eins = read_eins(cells(table, roles["org_id"])).hashes
        return own.with_columns(
            # Rows without an organization may go anywhere.
            ein=pl.Series(np.where(eins == 0, own["low"].to_numpy(), eins)),
            position=pl.Series(shares[0].positions),
            **{f"as {role}": table.get_column(name).alias("") for role, name in roles.items()},
        )

    def arranged(table: pl.DataFrame) -> _Shard:
        table = table.sort("position")
        written = pl.DataFrame({name: table[f"as {role}"] for role, name in roles.items()})
        # Once they are arranged, the cells are not needed again.
        source = Input("", pl.DataFrame(height=table.height), None, table["low", "high"].to_numpy())
        with renumbering(table["position"].to_numpy()):
            found = arrange(written, roles, source.identities[:, 0], follow_mergers=False)
        return _Shard(source, table["origin"], *found)

    tables = inputs.shards.map_indexed(rows)
    moved = shuffle(tables, count, lambda table: range_of(table["ein"].to_numpy(), count))
    return moved.map(arranged).persist()


def _first_names(shard: _Shard) -> pl.DataFrame:
    given, counted = first_names(shard.boards)
    return tally(0, given.hashes, counted)


def _study(
    roles: dict[str, str], settings: Settings, shard: _Shard, census: Census
) -> tuple[Study, pl.Series]:
    """With the origins of its rows."""
    evidence = gather(shard.boards, settings.nicknames, census)
    return Study(shard.source, roles, shard.boards, shard.seats, evidence, settings), shard.origins


def _to_fit_on(shards: Shards[_Shard]) -> int:
    """The first shard that holds a model's whole sample, or else the largest."""
    if shards.collect_one(0, lambda shard: shard.boards.size) >= fitting.SAMPLE:
        return 0
    sizes = shards.collect(lambda shard: shard.boards.size)
    return int(np.argmax(np.minimum(sizes, fitting.SAMPLE)))


def _linked(
    model: Model, fold_repeats: bool, both: tuple[Study, pl.Series]
) -> tuple[pl.DataFrame, dict[str, Any]]:
    """The columns to add, and the summary."""
    data, senders = both
    people, served, agreement = link_boards(data, model, None, Progress().watcher)
    added, flagged, _ = added_columns(
        data.boards, data.seats, people, served, data.source.identities, fold_repeats
    )
    figures = summarise_boards(data, model, people) | {"agreement": agreement, "flagged": flagged}
    return pl.DataFrame(added | {"sender": senders}), figures


def _added_up(summaries: Sequence[dict[str, Any]], first: int) -> dict[str, Any]:
    figures = dict(summaries[first])
    figures |= {name: sum(one[name] for one in summaries) for name in _SUMMED}
    figures["years"] = sorted({year for one in summaries for year in one["years"]})
    figures["flagged"] = {
        f: sum(one["flagged"][f] for one in summaries) for f in figures["flagged"]
    }
    return figures
