"""F1, time and peak memory of the whole command on data folders, beside a peer's."""

import argparse
import os
import shlex
from pathlib import Path
from tempfile import TemporaryDirectory

from data import files, judge
from timing import SAMEWISE, Cost, in_turns

from samewise.analysis.accuracy import Accuracy
from samewise.tables import read_table

PEER = "a command, which is given the inputs and a Parquet file to write"


def compare(
    folder: Path, peer: str | None, runs: int, job: str = ""
) -> list[tuple[Cost, Accuracy]]:
    """Ours, and then the peer's."""
    inputs = files(folder)
    job = job or ("dedupe" if len(inputs) == 1 else "link")
    commands = [[*SAMEWISE, *job.split(), *inputs, "--id", "id", "-q", "-o"]]
    if peer:
        commands.append([*shlex.split(peer), *inputs])
    with TemporaryDirectory() as scratch:
        outputs = [Path(scratch, f"{place}.parquet") for place in range(len(commands))]
        costs = in_turns([[*one, out] for one, out in zip(commands, outputs, strict=True)], runs)
        return list(zip(costs, (judge(folder, read_table(out)) for out in outputs), strict=True))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folders", nargs="+", type=Path)
    parser.add_argument("--peer", help=PEER)
    parser.add_argument("--runs", type=int, default=3, help="the fastest counts")
    arguments = parser.parse_args()
    print(f"{os.cpu_count()} cores")
    print(
        f"{'data':<20}{'tool':<10}{'precision':>10}{'recall':>8}{'F1':>8}{'seconds':>9}{'MiB':>8}"
    )
    for folder in arguments.folders:
        results = compare(folder, arguments.peer, arguments.runs)
        for tool, (cost, accuracy) in zip(("samewise", "peer"), results, strict=False):
            print(
                f"{folder.name:<20}{tool:<10}{accuracy.precision:>10.4f}{accuracy.recall:>8.4f}"
                f"{accuracy.f1:>8.4f}{cost.seconds:>9.2f}{cost.mebibytes:>8.0f}"
            )


if __name__ == "__main__":
    main()
