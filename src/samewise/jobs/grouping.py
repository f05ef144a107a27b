"""From a deduplication's scored pairs to each row's entity."""

from dataclasses import dataclass

import numpy as np

from samewise.core.arrays import Floats, Indices, Rows
from samewise.core.pairs import Pairs
from samewise.jobs.pipeline import Run
from samewise.kernels.lookups import fetch
from samewise.resolving import clusters
from samewise.resolving.competition import between_groups, rank_rivals, settle
from samewise.resolving.constraints import unique_within
from samewise.scoring.fellegi_sunter import probability


@dataclass(frozen=True)
class Grouping:
    # For each input row, its entity and the weakest link that holds it there.
    entities: Rows
    confidence: Floats
    # The probability of each of the run's scored pairs.
    chances: Floats


def _among_rivals(run: Run, weights: Floats, apart: Indices) -> Floats:
    """Probabilities when a record has one partner at most in each group, and none in its own."""
    pairs, chances = run.scored.pairs, np.zeros(run.scored.pairs.size)
    allowed = ~unique_within(apart).forbids(len(apart), pairs)
    pairs, rivals = pairs.take(allowed), between_groups(pairs.take(allowed), apart)
    weights = rank_rivals(rivals, weights[allowed], run.likeness(pairs), "one-to-one")
    chances[allowed] = settle(rivals, weights, "one-to-one")
    return chances


def judge(run: Run, pairs: Pairs) -> tuple[Floats, Floats]:
    """The probability of any pairs, and the bits of their worst comparison against them."""
    outcomes = run.comparer(pairs)
    against = -run.scorer.explain(outcomes).min(axis=0, initial=0)
    weights = run.weigh(pairs) if run.weigh else run.scorer.weigh(outcomes)
    chances = probability(run.binding.after_vetoes(pairs, weights) if run.binding else weights)
    return chances, against


def _entities(run: Run, links: Pairs, resolver: str, min_points: int) -> Rows:
    def opinion(pairs: Pairs) -> tuple[Floats, Floats]:
        chances, against = judge(run, pairs)
        return chances, clusters.votes(chances, against)

    records = run.records.shape.records
    # Rules give no probabilities to average, and each of their links is certain.
    if resolver == "average" and run.model.method != "rules":
        return clusters.average_linkage(records, links, opinion, run.model.threshold)
    if resolver == "dbscan":
        return clusters.dbscan(records, links, min_points)
    return clusters.connected_components(records, links)


def _strongest_first(places: Rows, weights: Floats) -> Rows:
    """Ties keep their order. Sorting one word for each is far quicker than a stable `argsort`."""
    bits = (0 - weights.astype(np.float32)).view(np.int32).astype(np.int64)
    # As integers, negative floats run backwards.
    words = (bits ^ (bits >> 31 & 0x7FFFFFFF)) << 32 | places
    words.sort()
    return words & 0xFFFFFFFF


def _links(run: Run, weights: Floats) -> tuple[Floats, Rows]:
    """The scored pairs' probabilities under these weights, and the links, strongest first."""
    chances = probability(weights) if run.apart is None else _among_rivals(run, weights, run.apart)
    strong = np.flatnonzero(chances >= run.model.threshold)
    strong = _strongest_first(strong, weights[strong])
    if run.apart is not None:
        refused = unique_within(run.apart).close(len(run.apart), run.scored.pairs.take(strong))[1]
        strong = strong[~refused]
    return chances, strong


def group(run: Run, resolver: str, min_points: int) -> Grouping:
    records, scored, binding = run.records, run.scored, run.binding
    weights = scored.weights
    if binding:
        # Labels act on whole entities, afterwards; but among rivals they also take or free places.
        bind = binding.after_vetoes if run.apart is None else binding.weights
        weights = bind(scored.pairs, weights)
    chances, strong = _links(run, weights)
    entities = found = _entities(run, scored.pairs.take(strong), resolver, min_points)
    if binding:
        chances, strong = _links(run, binding.weights(scored.pairs, weights))
        entities = binding.entities(entities, scored.pairs.take(strong), run.apart)
    links = scored.pairs.take(strong)
    confidence = fetch(clusters.weakest_links(entities, links, chances[strong]), records.records)

    # A third copy of a row joins the first two only if they were found to be one entity.
    copies = np.flatnonzero(fetch(records.rows, records.records) != np.arange(len(records.records)))
    seconds = records.records[copies]
    alone = copies[found[seconds] != found[seconds - 1]]
    # Where a label parted the two, the copies stay with the larger entity.
    sizes = np.bincount(entities)
    stays = entities[seconds - (sizes[entities[seconds - 1]] > sizes[entities[seconds]])]
    entities = fetch(entities, records.records)
    entities[copies] = stays
    entities[alone], confidence[alone] = records.shape.records + np.arange(len(alone)), np.nan
    return Grouping(entities, confidence, chances)
