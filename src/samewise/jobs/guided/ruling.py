"""Linking by a user's rules alone."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

import numpy as np

from samewise.blocking.keys import KeyCodes, make_blocks
from samewise.blocking.passes import Everything, unite
from samewise.comparing.conditions import any_holds, join_keys
from samewise.comparing.syntax import Syntax
from samewise.core.arrays import Bools, Floats
from samewise.core.errors import SamewiseError
from samewise.core.model import Cardinality, Fit, Model
from samewise.core.pairs import Pairs
from samewise.core.progress import Progress
from samewise.core.protocols import Blocker
from samewise.engines.local import score_candidates
from samewise.fields.records import Records
from samewise.jobs import pipeline
from samewise.jobs.guided.columns import read_columns
from samewise.jobs.inputs import Input
from samewise.jobs.options import Options
from samewise.jobs.preparing import Prepared
from samewise.jobs.rules import check_size
from samewise.resolving.binding import CERTAIN

_MOST_PAIRS = 50_000_000


@dataclass(frozen=True)
class _Verdicts:
    """A scorer of whether the rules hold."""

    def weigh(self, holds: Bools) -> Floats:
        return np.where(holds, CERTAIN, -CERTAIN)

    def explain(self, holds: Bools) -> Floats:
        return self.weigh(holds)[None]


def _complete(rules: Sequence[Syntax], records: Records) -> list[Blocker]:
    """Blockers that miss no pair for which a rule holds."""
    shape = records.shape
    joins = [keys for rule in rules for keys in join_keys(rule, read_columns(records), shape)]
    if not all(joins):
        return [Everything(shape)]
    blocks = [
        make_blocks([KeyCodes(codes[None], "") for codes in keys], shape, thin=False)
        for keys in joins
    ]
    return unite(blocks, [], shape)


def ruled(
    inputs: Sequence[Input],
    prepared: Prepared,
    options: Options,
    rules: Sequence[Syntax],
    cardinality: Cardinality | None,
    progress: Progress,
) -> pipeline.Run:
    records, shape, notes = prepared.records, prepared.records.shape, []
    if prepared.blocking.later:
        raise SamewiseError("Rules run in one pass. Give the later: blocking rule without later:.")
    holds: Callable[[Pairs], Bools] = any_holds(rules, read_columns(records), shape)
    model = Model(
        "dedupe" if shape.right is None else "link",
        (),
        Fit((), 0, 0, 0, (shape.left, shape.right), converged=True, iterations=0),
        prepared.blocking,
        pipeline.THRESHOLD,
        cardinality or "many-to-many",
        unique_within=options.unique_within,
        method="rules",
        rules=tuple(rule.text for rule in rules),
    )
    with progress.stage("block"):
        passes = _complete(rules, records)
        if prepared.blocking.by_user:
            check_size(prepared.blocking, records)
            passes = pipeline.block(model, prepared)
        elif (count := sum(one.count for one in passes)) > _MOST_PAIRS + 100 * shape.records:
            passes = pipeline.block(pipeline.fit(prepared, options, None, None)[0], prepared)
            notes.append(
                f"The rules could hold for {count:,} pairs, too many to try, so only those of the "
                "automatic blocking were. Add an equality to each rule, or choose with --block."
            )
    with progress.stage("compare"):
        found = score_candidates(passes, holds, _Verdicts(), 0, progress.watcher)
    return replace(
        pipeline.ready(inputs, model, prepared),
        scored=found,
        weigh=lambda pairs: _Verdicts().weigh(holds(pairs)),
        training={"notes": notes},
    )
