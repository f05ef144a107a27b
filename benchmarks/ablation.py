"""What each part of the default procedure adds: F1 on data folders with that part left out.

python benchmarks/ablation.py FOLDER ...
"""

import sys
import warnings
from contextlib import nullcontext
from pathlib import Path
from unittest.mock import patch

import numpy as np
from data import files, judge

import samewise as sw
from samewise.core.protocols import MISSING, USUAL
from samewise.tables import read_table
from samewise.training import priors

NEAR_MISSES = priors.Priors.near_misses.fget


def without_near_misses(kept):
    return patch.object(priors.Priors, "near_misses", property(lambda p: NEAR_MISSES(p) & kept))


def swapped(name, stand_in):
    return patch(f"samewise.{name}", stand_in)


PARTS = {
    "neighbours as a class": without_near_misses([False, True]),
    "lookalikes as a class": without_near_misses([True, False]),
    "an allowance for slips": swapped("training.em.restrain", lambda penalties, *_: penalties),
    "rarity of values": swapped(
        "comparing.comparer.rarities", lambda codes, _: np.full(len(codes), USUAL, np.uint8)
    ),
    "comparisons that follow others": swapped(
        "training.priors.find_parents", lambda slots, *_: np.zeros((len(slots), len(slots)))
    ),
    "numbers inside text": swapped(
        "fields.text.code_grader", lambda _: lambda left, _: np.full(len(left), MISSING, np.uint8)
    ),
    "search by similarity": swapped("training.trial._searches", lambda *_: ()),
    "ranking rivals by whole text": swapped("training.train.ranked_if_better", lambda t, *_: t),
    "competition": {"cardinality": "many-to-many"},
    "average linkage": {"resolver": "components"},
    "headers": "rename",
}


def f1(folder: Path, part=None) -> float:
    tables = [read_table(path) for path in files(folder)]
    options = part if isinstance(part, dict) else {}
    if ("cardinality" in options) != (len(tables) == 2) and options:
        options = {}
    if part == "rename":
        names = dict.fromkeys(name for table in tables for name in table.columns if name != "id")
        opaque = {name: f"c{place}" for place, name in enumerate(names, 1)}
        tables = [table.rename(opaque, strict=False) for table in tables]
    with part if hasattr(part, "__enter__") else nullcontext():
        job = sw.dedupe if len(tables) == 1 else sw.link
        return judge(folder, job(*tables, id="id", **options).table).f1


def main() -> None:
    warnings.simplefilter("ignore", sw.ConvergenceWarning)
    folders = [Path(name) for name in sys.argv[1:]]
    whole = np.array([f1(folder) for folder in folders])
    print(f"mean F1 with everything: {whole.mean():.3f}")
    for name, part in PARTS.items():
        loss = whole - [f1(folder, part) for folder in folders]
        worst = loss.argmax()
        print(
            f"{name:<32} {loss.mean():+.3f} on average, {loss[worst]:+.3f} on {folders[worst].name}"
        )


if __name__ == "__main__":
    main()
