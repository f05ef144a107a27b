"""Blocking rules learned from labels, over the kinds' keys and the general predicates."""

from dataclasses import replace
from typing import Any

import numpy as np

from samewise.blocking.keys import Keys, make_blocks
from samewise.blocking.predicates import predicate_keys
from samewise.core.arrays import Floats
from samewise.core.model import Blocking
from samewise.core.pairs import Pairs, concat
from samewise.fields.records import Records
from samewise.resolving.answers import UNSURE, Answers
from samewise.training import rules, screening
from samewise.training.sampling import evenly
from samewise.training.train import Learned
from samewise.training.trial import likely_matches

_MOST_FIELDS, _MOST_PREDICATES, _MOST_MATCHES = 4, 12, 5000


def _promising(keys: Keys, matches: Pairs, counts: Floats) -> Keys:
    """The keys that cover the most, of which a cheap one is worth a little more."""

    def promise(name: str) -> float:
        chance = rules.chance_agreement(keys[name]) * len(keys[name].codes)
        return float(counts @ keys[name].agree(matches)) * -np.log(min(chance + 1e-5, 1))

    return {name: keys[name] for name in sorted(keys, key=promise, reverse=True)[:_MOST_PREDICATES]}


def learn_blocking(
    learned: Learned, records: Records, offered: Keys, answers: Answers
) -> tuple[Blocking, list[dict[str, Any]]]:
    """Cover the known matches and the likely ones. Gives each rule's recall and cost too."""
    trial, full = learned.trial, records.shape
    likely, chances = likely_matches(trial, 0.1)
    likely = likely.among(learned.rows)
    unanswered = answers.of(likely) == UNSURE
    yes = answers.yes.take(evenly(answers.yes.size, _MOST_MATCHES))
    matches = concat([yes, likely.take(unanswered)])
    each = np.full(yes.size, answers.yes.size / max(yes.size, 1))
    counts = np.append(each, chances[unanswered] * learned.growth)

    rows = np.union1d(learned.rows, np.concatenate(yes))
    shape, matches = full.of(rows), Pairs(*(np.searchsorted(rows, ends) for ends in matches))
    general = predicate_keys(screening.by_promise(trial.comparer)[:_MOST_FIELDS], rows)
    keys = {name: offered[name].take(rows) for name in trial.keys}
    keys |= _promising(general, matches, counts)
    chosen = rules.for_matches(keys, shape, full, matches, counts)
    lost = not rules.covered(keys, chosen, matches.take(slice(0, yes.size))).all()
    searches = trial.blocking.searches if lost else learned.blocking.searches

    report = []
    for place, rule in enumerate(chosen):
        alone, so_far = (
            float(counts @ rules.covered(keys, some, matches) / max(counts.sum(), 1e-9))
            for some in ([rule], chosen[: place + 1])
        )
        count = make_blocks([keys[name] for name in rule], shape, thin=False).count
        report.append(
            {
                "rule": " + ".join(rule),
                "recall": round(alone, 4),
                "recall_so_far": round(so_far, 4),
                "pairs": round(count * full.pairs / max(shape.pairs, 1)),
            }
        )
    return replace(learned.blocking, rules=chosen, searches=searches), report
