"""The estimates without truth, and those from reviewed samples, beside the truth.

    python benchmarks/estimates.py FOLDER... [--samples 200] [--block RULE] [--panel em] [--cost]

Each folder is a benchmark, as `data.py` describes. With --cost, only the share of the job's
time that the estimates take is measured.
"""

import time
import warnings
from argparse import ArgumentParser, Namespace
from dataclasses import replace
from pathlib import Path

import numpy as np
from data import files

import samewise as sw
from samewise.analysis import samples
from samewise.core.pairs import Pairs
from samewise.jobs.estimates import estimates
from samewise.jobs.evaluation.truth import Truth, read_truth, truth_columns
from samewise.jobs.review.pairs import sampling_frame

REVIEWED = 200
RATES = ("precision", "recall")


def run(folder: Path, given: Namespace) -> sw.Result:
    tables = files(folder)
    if given.panel:
        return sw.link_panel(*tables, method=given.panel)
    return (sw.dedupe if len(tables) == 1 else sw.link)(*tables, block=given.block)


def coverage(result: sw.Result, truth: Path, times: int) -> list[float]:
    """The recall among the pairs that samples are drawn from; then, for precision and that recall,
    how often a sample's interval covers it, and its mean width. The truth gives the answers.
    """
    trace = result._trace
    known = read_truth(truth_columns(truth), trace.naming)
    assert isinstance(known, Truth)
    pairs = sampling_frame(trace)
    labels = known.matches(Pairs(pairs["left"].to_numpy(), pairs["right"].to_numpy()))
    pairs = pairs.with_columns(label=labels)
    linked, weights = pairs["linked"].to_numpy(), pairs["weight"].to_numpy()
    right = weights[linked & labels].sum()
    true = right / weights[linked].sum(), right / weights[labels].sum()
    found = [samples.estimate(samples.draw(pairs, REVIEWED, seed)) for seed in range(times)]
    figures = [true[1]]
    for name, rate in zip(RATES, true, strict=True):
        _, lows, highs = np.array([one.intervals[name] for one in found]).T
        figures += [np.mean((lows <= rate + 1e-9) & (rate <= highs + 1e-9)), np.mean(highs - lows)]
    return figures


def clocks() -> np.ndarray:
    return np.array([time.perf_counter(), time.process_time()])


def cost(folder: Path, given: Namespace) -> None:
    shares = []
    for _ in range(5):
        start = clocks()
        result = run(folder, given)
        done = clocks()
        # A copy, which has worked nothing out yet.
        estimates(replace(result._trace))
        spent = clocks() - done
        shares.append(spent / (done - start - spent))
    wall, processor = np.median(shares, axis=0)
    print(f"{folder.name}: {wall:.1%} more time than without, and {processor:.1%} more processor")


def compare(folders: list[Path], given: Namespace) -> None:
    errors = []
    for folder in folders:
        result, truth = run(folder, given), next(folder.glob("truth.*"))
        true = sw.evaluate(result.table, truth).summary
        rates = [(result.summary[f"estimated_{name}"], true[name]) for name in RATES]
        errors.append([abs(estimate - rate) for estimate, rate in rates])
        cells = [folder.name, *(f"{rate:.3f}" for both in rates for rate in both)]
        cells.append("yes" * bool(result.summary["poor_fit"]))
        if given.samples:
            cells += [f"{figure:.2f}" for figure in coverage(result, truth, given.samples)]
        print("|", " | ".join(cells), "|", flush=True)
    for name, average in (("Median", np.median), ("Mean", np.mean)):
        print("{} error: {:.3f} for precision, {:.3f} for recall".format(name, *average(errors, 0)))


if __name__ == "__main__":
    parser = ArgumentParser(description=__doc__)
    parser.add_argument("folders", nargs="+", type=Path)
    parser.add_argument("--samples", type=int, default=0, help="how many samples to draw")
    parser.add_argument("--block", action="append")
    parser.add_argument("--panel", metavar="METHOD")
    parser.add_argument("--cost", action="store_true")
    arguments = parser.parse_args()
    warnings.simplefilter("ignore", sw.ConvergenceWarning)
    if arguments.cost:
        for one in arguments.folders:
            cost(one, arguments)
    else:
        compare(arguments.folders, arguments)
