"""Choosing blocking rules: the cheapest set that covers the matches, by greedy set cover."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import combinations
from math import prod
from typing import NamedTuple

import numpy as np

from samewise.blocking.keys import KeyCodes, Keys, fits, pairs_agreeing
from samewise.core.arrays import Bools, Floats, Rows
from samewise.core.model import Rule
from samewise.core.pairs import Pairs, Shape
from samewise.core.threads import in_parallel
from samewise.kernels.hashing import mix

MOST_KEYS = 30
_MOST_RULES = 24
_IMAGINED = 1500


class Examples(NamedTuple):
    """Matches to cover: for each, a bit for each key that it agrees on, and how much it counts."""

    masks: Rows
    weights: Floats


def chance_agreement(key: KeyCodes) -> float:
    """The share of all pairs that agree on a key."""
    records = key.codes.shape[1]
    agreeing = pairs_agreeing([replace(key, codes=key.codes[:1])], Shape(records))
    return 2 * agreeing / max(records, 1) ** 2


def _imagine(keys: Keys, matches: float) -> Examples:
    """Matches as the kinds expect them, with the gaps that the records really have."""
    masks = np.zeros(_IMAGINED, np.int64)
    fields = list(dict.fromkeys(key.field for key in keys.values()))
    for bit, key in enumerate(keys.values()):
        filled = (key.codes >= 0).any(axis=0).mean()
        # One draw for each field, since a typo or a gap hits all of its keys at once.
        seed = np.full(_IMAGINED, fields.index(key.field), np.uint64)
        luck = mix(seed, np.arange(_IMAGINED)) / 2.0**64
        masks |= (luck < key.survives * filled**2).astype(np.int64) << bit
    return Examples(masks, np.full(_IMAGINED, matches / _IMAGINED))


def _observe(keys: Keys, pairs: Pairs, weights: Floats) -> Examples:
    masks = np.zeros(pairs.size, np.int64)
    for bit, key in enumerate(keys.values()):
        masks |= key.agree(pairs).astype(np.int64) << bit
    return Examples(masks, weights)


def _possible_rules(keys: Keys, pairs: float, budget: float) -> dict[Rule, float]:
    """Rules of up to three keys, each with the pairs it would make if keys were independent."""
    chance = dict(zip(keys, in_parallel(chance_agreement, keys.values()), strict=True))
    costs: dict[Rule, float] = {}
    for size in (1, 2, 3):
        for rule in combinations(keys, size):
            # A key is added only to a rule that is too dear without it.
            if size == 1 or all(
                costs.get(r, 0) > budget / 30 for r in combinations(rule, size - 1)
            ):
                costs[rule] = pairs * prod(chance[name] for name in rule)
    affordable = {rule: cost for rule, cost in costs.items() if cost <= budget}
    return {rule: cost for rule, cost in affordable.items() if fits([keys[name] for name in rule])}


def _cover(
    keys: Keys, sample: Shape, shape: Shape, examples: Examples, budget: float, price: float
) -> tuple[Rule, ...]:
    """Rules for a job of this `shape`; `keys` are those of a `sample`.

    They stay within `budget` pairs, and none spends more than `price` pairs on each new match.
    """
    possible = _possible_rules(keys, shape.pairs, budget)
    rules, costs = list(possible), np.array(list(possible.values()))
    bits = {name: 1 << bit for bit, name in enumerate(keys)}
    wanted = np.array([sum(bits[name] for name in rule) for rule in rules], np.int64)[:, None]
    masks, inverse = np.unique(examples.masks, return_inverse=True)
    uncovered = np.bincount(inverse, examples.weights, len(masks))
    covers = (masks & wanted) == wanted
    gains = np.einsum("re,e->r", covers, uncovered)
    # Sorting the records for a rule costs as much as comparing this many pairs.
    overhead = 0.15 * shape.records
    counted = np.zeros(len(rules), bool)
    chosen: list[Rule] = []
    while len(chosen) < _MOST_RULES and len(rules):
        value = np.where(costs <= budget, gains, 0) / (costs + overhead)
        best = int(value.argmax())
        if value[best] * price <= 1:
            break
        if not counted[best]:
            pairs = pairs_agreeing([keys[name] for name in rules[best]], sample)
            costs[best], counted[best] = pairs * shape.pairs / max(sample.pairs, 1), True
            continue
        chosen.append(rules[best])
        budget -= costs[best]
        newly = covers[best] & (uncovered > 0)
        gains = (gains - np.einsum("re,e->r", covers[:, newly], uncovered[newly])).round(9)
        uncovered[newly] = 0
    # A rule with more keys than another adds nothing to it.
    return tuple(rule for rule in chosen if not any(set(other) < set(rule) for other in chosen))


def _within_budget(keys: Keys, sample: Shape, shape: Shape, examples: Examples) -> tuple[Rule, ...]:
    # A hundredth of the matches is worth two million comparisons, or two for each record.
    price = 200 * max(1e6, shape.records) / examples.weights.sum().clip(1)
    return _cover(keys, sample, shape, examples, 2_000_000 + 8 * shape.records, price)


def for_training(keys: Keys, sample: Shape) -> tuple[Rule, ...]:
    """Generous rules for a sample, before anything is known of its matches."""
    return _cover(
        keys, sample, sample, _imagine(keys, sample.records), 150_000 + sample.records, 1e4
    )


def for_matches(
    keys: Keys, sample: Shape, shape: Shape, matches: Pairs, counts: Floats
) -> tuple[Rule, ...]:
    """Rules for a whole job, from the `matches` in a sample and how many each stands for."""
    # Imagined matches stand in for the kinds that the sample was too small to show.
    unseen = 0.02 * counts.sum() + 20 * shape.pairs / max(sample.pairs, 1)
    seen, imagined = _observe(keys, matches, counts), _imagine(keys, unseen)
    masks, weights = (np.append(*both) for both in zip(seen, imagined, strict=True))
    return _within_budget(keys, sample, shape, Examples(masks, weights))


def covered(keys: Keys, rules: Sequence[Rule], pairs: Pairs) -> Bools:
    found = np.zeros(pairs.size, bool)
    for rule in rules:
        found |= np.all([keys[name].agree(pairs) for name in rule], axis=0)
    return found


def for_any_matches(keys: Keys, sample: Shape, shape: Shape) -> tuple[Rule, ...]:
    return _within_budget(keys, sample, shape, _imagine(keys, shape.records))
