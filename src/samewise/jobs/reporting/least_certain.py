"""The entities that hang by the weakest links, and the pairs that came nearest to a link."""

from dataclasses import replace
from itertools import islice

import numpy as np

from samewise.core.arrays import Bools, Rows
from samewise.core.model import Model
from samewise.fields.encoded import encodings_in
from samewise.jobs.explaining.case import figure
from samewise.jobs.explaining.explain import explain_rows
from samewise.jobs.panel.judging import cut_off
from samewise.jobs.reporting.quality import uses
from samewise.jobs.trace import Decided, Trace
from samewise.kernels.graphs import connect
from samewise.report.explanation import Explanation
from samewise.report.facts import Drawing, Edge

_ENTITIES, _NEAR_MISSES, _RECORDS, _OUTSIDERS, _COLUMNS = 6, 4, 7, 2, 10
# A record outside an entity is drawn beside it if their pair has this probability.
_NEAR = 0.05
# A link is drawn at full width from this many points above the least score.
_SURE_POINTS = 4.0


def _first_of_each(places: Rows, keys: Rows, most: int) -> list[int]:
    return places[np.sort(np.unique(keys, return_index=True)[1])[:most]].tolist()


def _weakest_links(trace: Trace) -> list[int]:
    """The weakest links of the strongest trees that span the entities, one for each entity."""
    decided, model = trace.decided, trace.model
    links = np.flatnonzero(decided.linked & (decided.strengths >= cut_off(model, model.method)))
    links = links[np.argsort(-decided.strengths[links].astype(np.float32), kind="stable")]
    tree = links[connect(len(trace.entities), *decided.pairs.take(links))[1]]
    entities, sizes = trace.entities[decided.pairs.left[tree]], np.bincount(trace.entities)
    # Of equally sure entities, the largest has the most to go wrong.
    order = np.lexsort((-sizes[entities], decided.strengths[tree]))[:10_000]
    tree, entities = tree[order], entities[order]
    # Half are of three records or more, where a wrong link does the most harm.
    large = sizes[entities] > 2
    larger = _first_of_each(tree[large], entities[large], _ENTITIES // 2)
    weakest = _first_of_each(tree, entities, _ENTITIES)
    chosen = list(dict.fromkeys(larger + weakest))[:_ENTITIES]
    return tree[np.isin(tree, chosen)].tolist()


def _grown(decided: Decided, places: Rows, rows: list[int], most: int) -> list[int]:
    """Add up to `most` rows, each by the strongest pair at `places` that reaches a new one."""
    pairs, strengths = decided.pairs.take(places), decided.strengths[places]
    for _ in range(most):
        left, right = np.isin(pairs.left, rows), np.isin(pairs.right, rows)
        if len(some := np.flatnonzero(left != right)):
            best = some[strengths[some].argmax()]
            rows = [*rows, int((pairs.right if left[best] else pairs.left)[best])]
    return rows


def _around(decided: Decided, place: int, member: Bools) -> tuple[list[int], list[int]]:
    """The rows to draw around a link, inside its entity and outside; and their pairs' places."""
    left, right = member[decided.pairs.left], member[decided.pairs.right]
    rows = [int(end[place]) for end in decided.pairs]
    rows = _grown(decided, np.flatnonzero(left & right), rows, _RECORDS - 2)
    outward = np.flatnonzero((left != right) & (decided.strengths >= _NEAR))
    outward = outward[np.isin(decided.pairs.take(outward), rows).any(axis=0)]
    rows = _grown(decided, outward, rows, min(_OUTSIDERS, _RECORDS - len(rows)))
    touching = np.flatnonzero(left | right)
    among = touching[np.isin(decided.pairs.take(touching), rows).all(axis=0)]
    return rows, [place, *among[among != place].tolist()]


def _edge(decided: Decided, model: Model, place: int, rows: list[int]) -> Edge:
    strength, cut = float(decided.strengths[place]), cut_off(model, model.method)
    sure = cut + _SURE_POINTS if model.method == "weighted" else 1.0
    return Edge(
        rows.index(decided.pairs.left[place]),
        rows.index(decided.pairs.right[place]),
        figure(model, strength),
        bool(decided.linked[place] and strength >= cut),
        min(max(strength - cut, 0) / max(sure - cut, 1e-9), 1),
    )


def _columns(trace: Trace) -> list[tuple[str, str]]:
    """The columns to show, as the first table and the last call them."""
    first, model = trace.inputs[0], trace.model
    pairs = [
        (name, other.get(role, ""))
        for field in model.fields
        if not field.joined
        for variant, other in zip(field.left, field.right or field.left, strict=False)
        for role, name in variant.items()
    ]
    for right in (False, True):
        paired = {pair[right] for pair in pairs}
        rest = (name for name in uses(model, right) if name not in paired)
        pairs += [("", name) if right else (name, "") for name in rest]
    pairs = pairs or [(name, name) for name in first.columns if name != first.id_column]
    return [pair for pair in pairs if pair[0] not in encodings_in(first.stored)]


def _values(trace: Trace, rows: list[int]) -> dict[str, list[str]]:
    """For each column in which any of the rows has a value, their values."""
    columns, offset = _columns(trace), trace.naming.offset or len(trace.entities)
    cells = [trace.cells(row, (names[row >= offset] for names in columns)) for row in rows]
    filled = (
        (" / ".join(dict.fromkeys(filter(None, names))), values)
        for names, *values in zip(columns, *cells, strict=True)
        if any(values)
    )
    return dict(islice(filled, _COLUMNS))


def _drawing(trace: Trace, place: int, hide: bool) -> Drawing:
    decided = trace.decided
    member = trace.entities == trace.entities[decided.pairs.left[place]]
    rows, places = _around(decided, place, member)
    edges = [_edge(decided, trace.model, one, rows) for one in places]
    drawing = Drawing(int(member.sum()), member[rows].tolist(), edges)
    if hide:
        return drawing
    return replace(
        drawing,
        ids=list(map(trace.id_of, rows)),
        cells=_values(trace, rows),
        explanation=explain_rows(trace, *rows[:2]),
    )


def least_certain(trace: Trace, hide: bool) -> list[Drawing]:
    return [_drawing(trace, place, hide) for place in _weakest_links(trace)]


def near_misses(trace: Trace) -> list[Explanation]:
    """The strongest pairs that are not linked, each from another entity."""
    decided = trace.decided
    some = np.flatnonzero(~decided.linked)
    some = some[np.argsort(-decided.strengths[some], kind="stable")[:1000]]
    ends = trace.entities[np.stack(decided.pairs.take(some))]
    return [
        explain_rows(trace, *(int(end[place]) for end in decided.pairs))
        for place in _first_of_each(some, ends.min(axis=0), _NEAR_MISSES)
    ]
