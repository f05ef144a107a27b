"""Matching rows with a store that has few duplicates by `link`, which fits a model to the two."""

import numpy as np
import polars as pl

from samewise.core.arrays import Floats, Rows
from samewise.core.progress import Progress
from samewise.fields.column import encode
from samewise.fields.registry import kind_of
from samewise.jobs.entity_ids import row_hashes
from samewise.jobs.inputs import Input
from samewise.jobs.options import Options
from samewise.jobs.pairing import among_rivals, pair_up
from samewise.jobs.pipeline import Run
from samewise.jobs.registry.cells import table_of
from samewise.jobs.registry.state import State
from samewise.jobs.registry.weighing import Weighed
from samewise.jobs.running import run_job
from samewise.resolving.assignment import best_for_each

# With fewer rows, a model fitted to them is no better than the store's.
_ENOUGH_ROWS = 30
# Shares of the records. Where only texts identify, many seeming duplicates are sister products.
_FEW_DUPLICATES, _FEW_DUPLICATES_IN_TEXTS = 0.02, 0.5
# A row with this share of another's likeness to a record is a variant of it, and no rival.
_VARIANT = 0.85


def needs_own_fit(state: State, rows: int) -> bool:
    """Whether the store has too few duplicates for its model to know what a match looks like."""
    kinds = [kind_of(field.kind) for field in state.fitted.fields]
    identified = any(k.name == "person_name" or (k.distinctive and k.name != "date") for k in kinds)
    few = _FEW_DUPLICATES if identified else _FEW_DUPLICATES_IN_TEXTS
    has_seen_matches = state.entities < (1 - few) * state.records
    return rows >= _ENOUGH_ROWS and not (has_seen_matches or state.settings.own_model)


def _totals(groups: Rows, chances: Floats) -> Floats:
    return np.bincount(groups, chances)[groups].clip(max=1)


def _with_variants(run: Run, chances: Floats) -> Floats:
    """Rivalry keeps out the sister products of a row. Its variants must still find its record."""
    pairs = run.scored.pairs
    unrivalled = among_rivals(run, pairs, run.scored.weights, "many-to-one")
    gained = np.minimum(unrivalled, _totals(pairs.right, chances))
    if (likeness := run.comparer.likeness(pairs)) is not None:
        winners = best_for_each(pairs.right, chances)
        of_winner = likeness[winners][np.searchsorted(pairs.right[winners], pairs.right)]
        gained *= likeness >= _VARIANT * of_winner
    return np.maximum(chances, np.minimum(gained, 1 + chances - _totals(pairs.left, chances)))


def _pooled(rows: Rows, entities: pl.Series, chances: Floats) -> Floats:
    """An entity's records were rivals for a row. The best one gets the probability of them all."""
    groups = np.unique((rows << 32) | encode(entities).codes, return_inverse=True)[1]
    best, pooled = best_for_each(groups, chances), np.zeros(len(chances))
    pooled[best] = _totals(groups, chances)[best]
    return pooled


def link_with(state: State, table: pl.DataFrame, stored: pl.DataFrame) -> Weighed:
    """The table's rows against some `stored` records."""
    sides = {"the table": table, "the registry": table_of(stored["cells"], table.columns)}
    inputs = [Input(name, one, None, row_hashes(one, one.height)) for name, one in sides.items()]
    roles = {name: role for name, role in state.settings.fields.items() if name in table.columns}
    options = Options(fields=roles, aliases=state.settings.aliases)
    run = run_job(inputs, options, None, Progress(), link=True)
    rows, places = run.scored.pairs.among(run.records.rows)
    records, chances = stored.select("number", "entity")[places - table.height], pair_up(run)[0]
    if len(rows) and run.model.cardinality.startswith("one"):
        chances = _with_variants(run, chances)
    if len(rows) and run.model.cardinality.endswith("one"):
        chances = _pooled(rows, records["entity"], chances)
    return Weighed(rows, records["number"].to_numpy(), chances)
