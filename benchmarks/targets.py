"""The speed that samewise promises, measured beside its peers. Exits with 1 if any is missed."""

import argparse
import os
import sys
from collections.abc import Iterator
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple

import distances
from compare import PEER, compare
from made_up import boards, people, save
from timing import SAMEWISE, in_turns


class Row(NamedTuple):
    job: str
    target: str
    measured: str
    met: bool


def beside_splink(job: str, folder: Path, peer: str, times: int, runs: int) -> Row:
    (ours, found), (theirs, their_found) = compare(folder, peer, runs, job)
    speed = theirs.seconds / ours.seconds
    return Row(
        f"`{job}`, `{folder.name}`",
        f"{times} times Splink, less memory, no loss of F1",
        f"**{speed:.1f} times**: {ours.seconds:.1f} s against {theirs.seconds:.1f}; "
        f"{ours.mebibytes:,.0f} MiB against {theirs.mebibytes:,.0f}; "
        f"F1 {found.f1:.3f} against {their_found.f1:.3f}",
        speed >= times and ours.mebibytes < theirs.mebibytes and found.f1 >= their_found.f1,
    )


def beside_rapidfuzz() -> Row:
    speeds = [timed.theirs / timed.from_series for timed in distances.time_all().values()]
    return Row(
        "`sw.distances`, a million pairs of names",
        "2 times RapidFuzz",
        f"**{min(speeds):.1f} to {max(speeds):.1f} times**, by the measure",
        min(speeds) >= 2,
    )


def small_jobs(runs: int) -> Iterator[Row]:
    with TemporaryDirectory() as scratch:
        files = save(people(1000)[0], Path(scratch), "csv")
        boards(1000)[0].write_csv(panel := Path(scratch, "boards.csv"))
        written = ("-q", "-o", Path(scratch, "out.csv"))
        jobs = {
            "`dedupe`, 1,000 rows": (1, ["dedupe", files["all"], *written]),
            "`link`, 1,000 rows": (1, ["link", files["left"], files["right"], *written]),
            "`panel`, 1,000 rows": (1, ["panel", panel, *written]),
            "`--help`": (0.2, ["--help"]),
        }
        costs = in_turns([[*SAMEWISE, *arguments] for _, arguments in jobs.values()], runs)
    for (job, (most, _)), cost in zip(jobs.items(), costs, strict=True):
        yield Row(job, f"{most} s", f"**{cost.seconds:.2f} s**", cost.seconds <= most)


def rows(arguments: argparse.Namespace) -> Iterator[Row]:
    # First, since they leave the kernels compiled.
    small = list(small_jobs(arguments.runs + 1))
    for folder in arguments.people:
        yield beside_splink("dedupe", folder, arguments.people_peer, 3, arguments.runs)
    # The truth, like Splink, takes a person's two rows in one filing for one person.
    yield beside_splink(
        "panel --fold-repeats", arguments.panel, arguments.panel_peer, 5, arguments.runs
    )
    yield beside_rapidfuzz()
    yield from small


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--people", nargs="+", type=Path, required=True, metavar="FOLDER")
    parser.add_argument("--people-peer", required=True, help=PEER)
    parser.add_argument("--panel", type=Path, required=True, metavar="FOLDER")
    parser.add_argument("--panel-peer", required=True, help=PEER)
    parser.add_argument("--runs", type=int, default=3, help="the fastest counts")
    arguments = parser.parse_args()
    print(f"{os.cpu_count()} cores\n\n| Job | Target | Measured | Met |\n| --- | --- | --- | --- |")
    met = []
    for row in rows(arguments):
        met.append(row.met)
        print("|", " | ".join([*row[:3], "yes" if row.met else "NO"]), "|", flush=True)
    sys.exit(not all(met))


if __name__ == "__main__":
    main()
