"""F1, time and peak memory of the whole command on data folders, beside a peer's."""

import argparse
import os
import shlex
import subprocess
import sys
from pathlib import Path
from tempfile import TemporaryDirectory
from time import perf_counter

from data import files, judge

from samewise.tables import read_table

# A child starts out with its parent's peak memory, so a small process stands between them.
LAUNCHER = (
    "import resource, subprocess, sys; subprocess.run(sys.argv[1:], check=True, stdout=sys.stderr);"
    "print(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)"
)


def measure(command: list[str]) -> tuple[float, float]:
    """Seconds, and peak memory in megabytes."""
    started = perf_counter()
    peak = subprocess.check_output([sys.executable, "-S", "-c", LAUNCHER, *command])
    return perf_counter() - started, int(peak) / (2**20 if sys.platform == "darwin" else 2**10)


def compare(folder: Path, peer: str | None, runs: int, output: Path) -> None:
    inputs = [str(path) for path in files(folder)]
    job = "dedupe" if len(inputs) == 1 else "link"
    tools = {"samewise": [sys.executable, "-m", "samewise", job, *inputs, "--id", "id", "-q", "-o"]}
    if peer:
        tools["peer"] = [*shlex.split(peer), *inputs]
    best = {}
    for tool, command in tools.items():
        # The first run may compile, and fills the file cache.
        measure([*command, str(output)])
        seconds, memory = zip(*(measure([*command, str(output)]) for _ in range(runs)), strict=True)
        best[tool] = min(seconds), max(memory)
        accuracy = judge(folder, read_table(output))
        output.unlink()
        print(
            f"{folder.name:<20}{tool:<10}{accuracy.precision:>10.4f}{accuracy.recall:>8.4f}"
            f"{accuracy.f1:>8.4f}{min(seconds):>9.2f}{max(memory):>8.0f}"
        )
    if peer:
        (seconds, memory), (peer_seconds, peer_memory) = best.values()
        speed, size = peer_seconds / seconds, memory / peer_memory
        print(f"{'':<20}{speed:.2f} times as fast, in {size:.0%} of the memory")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folders", nargs="+", type=Path)
    parser.add_argument(
        "--peer", help="a command, which is given the inputs and a Parquet file to write"
    )
    parser.add_argument(
        "--runs", type=int, default=3, help="the fastest counts, and the largest peak"
    )
    arguments = parser.parse_args()
    print(f"{os.cpu_count()} cores")
    print(f"{'data':<20}{'tool':<10}{'precision':>10}{'recall':>8}{'F1':>8}{'seconds':>9}{'MB':>8}")
    with TemporaryDirectory() as scratch:
        for folder in arguments.folders:
            compare(folder, arguments.peer, arguments.runs, Path(scratch, "out.parquet"))


if __name__ == "__main__":
    main()
