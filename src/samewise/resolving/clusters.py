"""Grouping records into entities."""

from collections.abc import Callable

import numpy as np

from samewise.core.arrays import Floats, Rows
from samewise.core.pairs import Pairs, ordered
from samewise.core.threads import BATCH, batches, in_parallel
from samewise.kernels.graphs import agglomerate, connect
from samewise.kernels.lookups import fetch
from samewise.kernels.ranges import runs, within_groups

# Gives each pair's probability, and how much its opinion counts in a mean.
Judge = Callable[[Pairs], tuple[Floats, Floats]]

# Clusters are weighed against each other in groups of at most this many, on at most this many
# pairs of their records, so that the work is linear however large a component is.
_GROUP, _SAMPLE = 48, 12
_VETOED = 150
# Pairs in a true entity often lack evidence, so the mean may fall a little short of the threshold.
LENIENCE = 0.8


def votes(chances: Floats, against: Floats) -> Floats:
    """How much each pair's opinion counts, given the bits of its worst comparison `against` it.

    A pair that is unlikely only for want of evidence says little. One that conflicts says more
    than a link does, so it breaks a chain; and a veto outvotes any number of links.
    """
    counts = chances + (1 - chances) * np.clip((against - 3) / 2, 0.05, 2)
    return np.where(against > _VETOED, 1e30, counts)


def connected_components(records: int, links: Pairs) -> Rows:
    """Each record's entity, named by its first record."""
    return connect(records, *links)[0]


def opinions(
    between: Pairs, members: Rows, starts: Rows, sizes: Rows, judge: Judge
) -> tuple[Floats, Floats]:
    """For pairs of clusters, the votes of their records' pairs: those in favour, and all."""
    one, other = sizes[between.left], sizes[between.right]
    asked = np.minimum(one * other, _SAMPLE)
    turns = runs(np.zeros_like(asked), asked)
    which, turn = turns.expand(slice(0, turns.size))
    # Evenly through one cluster, and by a golden-ratio stride through the other.
    every = (one * other <= _SAMPLE)[which]
    a = turn * one[which] // asked[which]
    b = np.where(every, turn % other[which], (turn * 0.618034 % 1 * other[which]).astype(np.int64))
    chances, votes = judge(
        ordered(members[starts[between.left][which] + a], members[starts[between.right][which] + b])
    )
    scale = one * other / asked
    return np.bincount(which, chances * votes) * scale, np.bincount(which, votes) * scale


def _merge_in_groups(clusters: Rows, groups: Rows, judge: Judge, least: float) -> Rows:
    sizes = np.bincount(clusters, minlength=len(clusters))
    members = np.sort((clusters << 32) | np.arange(len(clusters))) & 0xFFFFFFFF
    starts = np.cumsum(sizes) - sizes
    nodes = np.flatnonzero(np.bincount(groups)[groups] > 1)
    nodes = np.sort((groups[nodes] << 32) | nodes) & 0xFFFFFFFF
    widths = np.diff(np.flatnonzero(np.diff(groups[nodes], prepend=-1)), append=len(nodes))
    inside = within_groups(widths)

    def ask(batch: slice) -> tuple[Floats, Floats]:
        between = Pairs(*(nodes[places] for places in inside.expand(batch)))
        return opinions(between, members, starts, sizes, judge)

    totals, votes = map(
        np.concatenate, zip(*in_parallel(ask, batches(inside.size, BATCH // 8)), strict=True)
    )
    merged = np.arange(len(clusters))
    merged[nodes] = nodes[agglomerate(widths, totals, votes, LENIENCE * least)]
    return merged[clusters]


def average_linkage(records: int, links: Pairs, judge: Judge, least: float) -> Rows:
    """Merge clusters, best first, while the mean probability between them is nearly `least`.

    `links` are the pairs above the threshold, strongest first. `judge` scores the other pairs of a
    component too, so a chain is broken even where blocking never compared its ends.
    """
    components = connected_components(records, links)
    # Where every pair of a component is a link, there is nothing to weigh against it.
    sizes = np.bincount(components, minlength=records)
    linked = np.bincount(fetch(components, links.left), minlength=records)
    settled = fetch(2 * linked == sizes * (sizes - 1), components)
    clusters = np.where(settled, components, np.arange(records))
    links = links.take(np.flatnonzero(~fetch(settled, links.left)))
    while links.size:
        left, right = clusters[links.left], clusters[links.right]
        groups = connect(records, left, right, _GROUP)[0]
        clusters = _merge_in_groups(clusters, groups, judge, least)
        links = links.take(groups[left] != groups[right])
    return clusters


def weakest_links(entities: Rows, links: Pairs, chances: Floats) -> Floats:
    """For each record, the weakest of its links in the strongest tree that spans its entity."""
    inside = np.flatnonzero(fetch(entities, links.left) == fetch(entities, links.right))
    tree = inside[connect(len(entities), *links.take(inside))[1]]
    weakest = np.full(len(entities), np.nan)
    for ends in links.take(tree):
        np.fmin.at(weakest, ends, chances[tree])
    return weakest


def dbscan(records: int, links: Pairs, min_points: int) -> Rows:
    """Only a record with `min_points` in reach, itself included, extends an entity.

    Any other joins the core record of its strongest link, or stays alone.
    """
    core = np.bincount(np.concatenate(links), minlength=records) + 1 >= min_points
    borders = np.flatnonzero(core[links.left] != core[links.right])
    outer = np.where(core[links.left], links.right, links.left)[borders]
    kept = core[links.left] & core[links.right]
    kept[borders[np.unique(outer, return_index=True)[1]]] = True
    return connected_components(records, links.take(kept))
