"""Linkages drawn at random, each about as often as the probabilities say."""

from collections.abc import Callable
from dataclasses import replace
from numbers import Integral

import numpy as np
import polars as pl
from scipy.special import logit

from samewise.core.arrays import Floats, Rows
from samewise.core.errors import SamewiseError
from samewise.core.model import Model
from samewise.core.pairs import Pairs, concat, ordered
from samewise.jobs.dedupe import with_entity_columns
from samewise.jobs.entity_ids import entity_ids
from samewise.jobs.grouping import group
from samewise.jobs.inference.seeds import seeded
from samewise.jobs.inputs import identities_in, with_added
from samewise.jobs.link import links_table
from samewise.jobs.panel.judging import Judged, judge, places
from samewise.jobs.panel.output import added_columns, service
from samewise.jobs.panel.people import resolve
from samewise.jobs.panel.study import SPAN, Study
from samewise.jobs.pipeline import FAINT, THRESHOLD, Run
from samewise.jobs.trace import Trace
from samewise.kernels.graphs import connect
from samewise.kernels.hashing import mix
from samewise.resolving.assignment import first_come
from samewise.resolving.competition import single_sides
from samewise.resolving.drawing import in_turn
from samewise.tables import in_memory

Draw = Callable[[np.random.Generator], pl.DataFrame]
_MOST = 10_000
# Records that are joined this surely go together, so that a doubtful one gets one chance to join
# them, and not one for each.
_SURE = 0.99


def _luck(units: Rows, rng: np.random.Generator) -> Callable[[Pairs], Floats]:
    """A uniform number for any pair, which is the same for all pairs between two units."""
    salt = rng.integers(1 << 63, dtype=np.uint64)

    def of(pairs: Pairs) -> Floats:
        ends = ordered(units[pairs.left], units[pairs.right])
        hashes = mix(mix(mix(np.full(pairs.size, salt), ends.left), ends.right), ends.left)
        return ((hashes >> 12) + 0.5) / 2**52

    return of


def _of_link(trace: Trace, run: Run) -> Draw:
    (left, right), found = trace.inputs, trace.decided
    order = np.argsort(-found.strengths, kind="stable")
    if run.binding:
        labelled = run.binding.said_yes(run.scored.pairs.take(order))
        order = order[np.argsort(~labelled, kind="stable")]
    pairs, sides = found.pairs.take(order), single_sides(run.model.cardinality)
    chances = in_turn([pairs[side] for side in sides], found.strengths[order])
    # An end that may have many links is a node of its own.
    free = len(trace.entities) + np.arange(pairs.size)
    ends = Pairs(*(pairs[side] if side in sides else free + side * pairs.size for side in (0, 1)))
    rows = Pairs(found.pairs.left, found.pairs.right - left.height)

    def draw(rng: np.random.Generator) -> pl.DataFrame:
        offered = np.flatnonzero(rng.random(pairs.size) < chances)
        chosen = order[offered[first_come(ends.take(offered))]]
        if run.binding:
            chosen = chosen[~run.binding.chained(run.scored.pairs.take(chosen))]
        linked = np.bincount(chosen, minlength=pairs.size) > 0
        return links_table(left, right, rows, found.strengths, linked, "linked")

    return draw


def _of_dedupe(trace: Trace, run: Run) -> Draw:
    """Resolve with logistic noise on the weights, so a lone pair passes with its probability."""
    scored, identities = run.scored, identities_in(trace.inputs)
    sure = trace.decided.linked & (trace.decided.strengths >= _SURE)
    units = connect(run.records.shape.records, *scored.pairs.take(sure))[0]
    weigh = run.weigh or (lambda pairs: run.scorer.weigh(run.comparer(pairs)))

    def draw(rng: np.random.Generator) -> pl.DataFrame:
        luck = _luck(units, rng)

        def noise(pairs: Pairs) -> Floats:
            return logit(luck(pairs)) / np.log(2)

        shaken = replace(
            run,
            model=replace(run.model, threshold=THRESHOLD),
            scored=replace(scored, weights=scored.weights + noise(scored.pairs)),
            weigh=lambda pairs: weigh(pairs) + noise(pairs),
        )
        entities = group(shaken, "average", 0).entities
        ids = entity_ids(entities, identities)
        sizes, confidence = np.bincount(entities)[entities], np.full(len(entities), np.nan)
        return in_memory(with_entity_columns(trace.inputs, ids, sizes, confidence))

    return draw


def _of_panel(data: Study, model: Model) -> Draw:
    boards = data.boards
    everyone = slice(0, boards.size)
    # An additive score is no probability, but the label-free model is always fitted beside it.
    method = "em" if model.method == "weighted" else model.method
    spans = [
        judge(boards, data.evidence, span, model, method, FAINT) for span in boards.spans(SPAN)
    ]
    pairs = concat(one.pairs for one in spans)
    strengths = np.concatenate([np.zeros(0), *(one.strengths for one in spans)])
    order = np.argsort(-strengths.astype(np.float32), kind="stable")
    pairs, strengths = pairs.take(order), strengths[order]
    chances = in_turn(places(boards, everyone, pairs), strengths)
    units = connect(boards.size, *pairs.take(strengths >= _SURE))[0]

    def draw(rng: np.random.Generator) -> pl.DataFrame:
        offered = _luck(units, rng)(pairs) < chances
        judged = Judged(pairs.take(offered), strengths[offered], strengths[offered])
        people = resolve(boards, everyone, judged, 0, data.labels)
        served = service(boards, everyone, people.entities)
        identities = data.source.identities
        added = added_columns(boards, data.seats, people, served, identities, data.fold_repeats)[0]
        return with_added(data.source.table, added)

    return draw


def draws(trace: Trace, count: int, seed: int) -> list[pl.DataFrame]:
    run, model = trace.run, trace.model
    if not (isinstance(count, Integral) and 1 <= count <= _MOST):
        raise SamewiseError(f"The number of draws is from 1 to {_MOST:,}, not {count!r}.")
    if model.method == "rules":
        raise SamewiseError("Rules give no probabilities to draw from. Link with the method em.")
    if isinstance(run, Study):
        draw = _of_panel(run, model)
    else:
        draw = _of_link(trace, run) if model.job == "link" else _of_dedupe(trace, run)
    return [draw(rng) for rng in seeded(seed).spawn(count)]
