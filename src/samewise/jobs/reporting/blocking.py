"""What each blocking rule cost, and what it found."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from samewise.blocking.custom import similarity_rule
from samewise.blocking.passes import Pass
from samewise.blocking.plan import FEW_PAIRS
from samewise.core.arrays import Bools, Rows
from samewise.core.model import Rule
from samewise.core.pairs import places_in
from samewise.core.protocols import Blocker
from samewise.core.threads import batches, in_parallel
from samewise.jobs.pipeline import Run, passes_of, rule_keys
from samewise.jobs.trace import Trace
from samewise.report.facts import RuleYield


def compares_all(run: Run) -> bool:
    return not run.model.blocking.by_user and run.records.shape.pairs <= FEW_PAIRS


def _passes(run: Run) -> dict[Rule, Blocker]:
    """The passes of the rules on keys. Searches are too slow to be made a second time."""
    blocking = run.model.blocking
    keys = {} if blocking.by_user else rule_keys(blocking, run.records, {})
    if blocking.by_user:
        rules = tuple(rule for rule in blocking.rules if not similarity_rule(rule[0]))
    else:
        rules = tuple(rule for rule in blocking.rules if set(rule) <= set(keys))
    passes = passes_of(replace(blocking, rules=rules, searches=()), run.records, keys)
    return dict(zip(rules, passes, strict=False))


def _links_among(blocker: Blocker, links: Rows, entities: Rows) -> Bools:
    """Which of the packed links are among its pairs."""
    found = np.zeros(len(links) + 1, bool)

    def mark(batch: slice) -> None:
        pairs = blocker.pairs(batch)
        together = pairs.take(entities.take(pairs.left) == entities.take(pairs.right))
        found[places_in(links, np.sort(together.packed()))] = True

    in_parallel(mark, batches(blocker.count))
    return found[:-1]


def _size(blocker: Blocker) -> int:
    return sum(in_parallel(lambda batch: blocker.pairs(batch).size, batches(blocker.count)))


def yields(trace: Trace, run: Run, names: Sequence[str]) -> list[RuleYield]:
    """In the order in which they ran. A last line holds the rest of the rules with these names."""
    if run.model.method == "rules" or compares_all(run):
        return []
    links = run.scored.pairs.take(trace.decided.linked).packed()
    entities, found, lines = trace.entities[run.records.rows], np.zeros(len(links), bool), []
    for rule, one in _passes(run).items():
        own = _links_among(one.blocker if isinstance(one, Pass) else one, links, entities)
        new = int((own & ~found).sum())
        lines.append(RuleYield(" + ".join(rule), _size(one), new, int(own.sum())))
        found |= own
    others = [name for name in names if name not in {line.rule for line in lines}]
    rest = max(run.scored.candidates - sum(line.new_pairs for line in lines), 0)
    if others or not found.all():
        lines.append(RuleYield("; ".join(others) or "your labels", rest, int((~found).sum()), None))
    return lines
