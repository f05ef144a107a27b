"""`link_panel` in shards. Boards have no bearing on each other, so each task links whole ones."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import polars as pl

from samewise.core.progress import Progress
from samewise.engines.sharded.counting import holders
from samewise.engines.sharded.shards import Shards, by, ranges, shuffle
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
from samewise.jobs.sharded.inputs import POSITION, Inputs, Reader, Share, facts, renumbering
from samewise.jobs.sharded.outcome import Outcome

_SUMMED = (
    *("records", "organizations", "people", "people_in_several_years", "candidate_pairs"),
    *("links", "rejected_links", "surname_first"),
)


@dataclass(frozen=True)
class _Shard:
    source: Input
    origins: pl.Series
    boards: Boards
    seats: Seats


def _by_organization(inputs: Inputs, roles: Mapping[str, str], count: int) -> Shards[_Shard]:
    def rows(place: int, shares: list[Share]) -> pl.DataFrame:
        table, own = shares[0].table, facts(place, shares)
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

    moved = shuffle(inputs.shards.placed(rows), count, lambda t: ranges(t["ein"].to_numpy(), count))
    return moved.map(arranged).keep()


def _studies(
    shards: Shards[_Shard], roles: dict[str, str], settings: Settings
) -> tuple[Shards[tuple[_Shard, pl.DataFrame]], Callable[[tuple[_Shard, pl.DataFrame]], Study]]:
    """Only how common a first name is depends on the other organizations."""

    def listed(shard: _Shard) -> pl.DataFrame:
        given, counted = first_names(shard.boards)
        rows = pl.DataFrame({"value": given.hashes, "counted": counted})
        return rows.with_columns(slot=0).filter(given.codes >= 0)

    known, usual = holders(shards.map(listed))

    def study(both: tuple[_Shard, pl.DataFrame]) -> Study:
        shard, counts = both[0], both[1].sort("value")
        census = Census(
            0, counts["value"].to_numpy(), counts["holders"].to_numpy(), {FIRST: usual.get(0, 1)}
        )
        evidence = gather(shard.boards, settings.nicknames, census)
        return Study(shard.source, roles, shard.boards, shard.seats, evidence, settings)

    return shards.beside(known, lambda *both: both), study


def _to_fit_on(shards: Shards[_Shard]) -> int:
    """The first shard that holds a model's whole sample, or else the largest."""
    if shards.collect_one(0, lambda shard: shard.boards.size) >= fitting.SAMPLE:
        return 0
    sizes = shards.collect(lambda shard: shard.boards.size)
    return int(np.argmax(np.minimum(sizes, fitting.SAMPLE)))


def _added_up(summaries: Sequence[dict[str, Any]], first: int) -> dict[str, Any]:
    figures = dict(summaries[first])
    figures |= {name: sum(one[name] for one in summaries) for name in _SUMMED}
    figures["years"] = sorted({year for one in summaries for year in one["years"]})
    figures["flagged"] = {
        f: sum(one["flagged"][f] for one in summaries) for f in figures["flagged"]
    }
    return figures


def _table(shares: list[Share], added: pl.DataFrame) -> pl.DataFrame:
    table = with_added(shares[0].table, added.sort("origin").drop("origin").to_dict())
    return table.hstack([pl.Series(POSITION, shares[0].positions)])


def recipe(job: Job[PanelKeywords]) -> Callable[[Reader, Progress], Outcome]:
    given, settings, fold_repeats = job.given, settings_of(job), job.given["fold_repeats"]

    def run(read: Reader, clock: Progress) -> Outcome:
        with clock.stage("read"):
            inputs = read(Options(given["id"], ignore=names(given["ignore"])))
        roles = roles_in(inputs.specimens[0].columns, settings, given["columns"], given["ignore"])
        (rows,), home = inputs.heights, inputs.shards.count
        # A model is fitted on the first organizations, so the first shard is to hold enough.
        count = home if settings.saved else min(home, max(rows // (2 * fitting.SAMPLE), 1))
        with clock.stage("clean"):
            shards = _by_organization(inputs, roles, count)
            counted, study = _studies(shards, roles, settings)
            first = _to_fit_on(shards)
        with clock.stage("fit"):
            model = counted.collect_one(first, lambda both: fit(study(both), None))

        def link(both: tuple[_Shard, pl.DataFrame]) -> tuple[pl.DataFrame, dict[str, Any]]:
            data = study(both)
            people, served, agreement = link_boards(data, model, None, Progress().watcher)
            added, flagged, _ = added_columns(
                data.boards, data.seats, people, served, data.source.identities, fold_repeats
            )
            figures = summarise_boards(data, model, people)
            table = pl.DataFrame(added | {"origin": both[0].origins})
            return table, figures | {"agreement": agreement, "flagged": flagged}

        with clock.stage("compare"):
            linked = counted.map(link).keep()
            summary = _added_up(linked.collect(lambda both: both[1]), first)
        if model.method == "logistic" and not settings.saved:
            summary["labels"] = "silver"
        with clock.stage("resolve"):
            added = shuffle(linked.map(lambda both: both[0]), home, by("origin", home))
            table = inputs.in_order(inputs.shards.beside(added, _table), rows)
        return Outcome(table, model, summary)

    return run
