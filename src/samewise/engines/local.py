"""Running a model on one machine: batches of pairs stream through compare and score."""

from collections.abc import Callable
from dataclasses import dataclass
from itertools import count

import numpy as np

from samewise.core.arrays import Floats
from samewise.core.pairs import Pairs, concat, once_each
from samewise.core.progress import Watcher
from samewise.core.protocols import Blocker, Compared, Scorer
from samewise.core.threads import batches, in_parallel


@dataclass(frozen=True)
class Scored:
    """The pairs that could matter, in the order of their records."""

    pairs: Pairs
    weights: Floats
    # How many pairs were compared to find them.
    candidates: int


def score_candidates(
    blockers: list[Blocker],
    comparer: Callable[[Pairs], Compared],
    scorer: Scorer[Compared],
    least: float,
    watcher: Watcher,
) -> Scored:
    """Score every candidate, and keep those that weigh at least `least`. Uses up `blockers`."""
    work = [(blocker, batch) for blocker in blockers for batch in batches(blocker.count)]
    done = count(1)

    def score(job: tuple[Blocker, slice]) -> Scored:
        pairs = job[0].pairs(job[1])
        weights = scorer.weigh(comparer(pairs))
        kept = np.flatnonzero(weights >= least)
        watcher("compare", next(done), len(work))
        return Scored(pairs.take(kept), weights[kept], pairs.size)

    results = in_parallel(score, work)
    # The blocks take more memory than anything else, and are done with.
    work.clear()
    blockers.clear()
    return gathered(results)


def gathered(results: list[Scored]) -> Scored:
    pairs = concat(result.pairs for result in results)
    weights = np.concatenate([np.empty(0), *(result.weights for result in results)])
    order = once_each(pairs)
    return Scored(pairs.take(order), weights[order], sum(result.candidates for result in results))
