"""How each job's time and memory grow with the rows, by sort of table and by interface.

    python benchmarks/scaling.py [--jobs dedupe link] [--sorts people wide] [--via command pandas]

From Python, the time is that of the process too, with the table read by the library named.
"""

import argparse
import sys
from itertools import pairwise, product
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple

from made_up import SORTS, save
from timing import SAMEWISE, Cost, measure


class Job(NamedTuple):
    command: str
    python: str


JOBS = {
    "dedupe": Job("dedupe {all} -o {out}", "sw.dedupe(read('{all}')).table"),
    "link": Job("link {left} {right} -o {out}", "sw.link(read('{left}'), read('{right}')).table"),
    "panel": Job("panel {all} -o {out}", "sw.link_panel(read('{all}')).table"),
    "profile": Job("profile {all}", "sw.profile(read('{all}'))"),
    "report": Job(
        "dedupe {all} -o {out} --report {page}", "sw.dedupe(read('{all}')).report('{page}')"
    ),
    "explain": Job("explain {all} 1 2", "sw.dedupe(read('{all}')).explain(1, 2)"),
    "merged": Job(
        "dedupe {all} -o {out} --merged {more}", "sw.dedupe(read('{all}'), merged='{more}')"
    ),
    "registry": Job(
        "registry add {store} {all} -o {out}", "sw.Registry('{store}').add(read('{all}'))"
    ),
}
INTERFACES = ("command", "polars", "pandas")


def cost_of(job: Job, via: str, files: dict[str, Path]) -> Cost:
    with TemporaryDirectory() as scratch:
        written = {"out": "out.parquet", "more": "more.parquet", "page": "a.html", "store": "a.db"}
        paths = files | {name: Path(scratch, file) for name, file in written.items()}
        if via == "command":
            return measure([*SAMEWISE, *(word.format_map(paths) for word in job.command.split())])
        imports = f"import samewise as sw; from {via} import read_parquet as read; "
        return measure([sys.executable, "-c", imports + job.python.format_map(paths)])


def line(label: str, sizes: list[int], costs: list[Cost]) -> str:
    """The costs at each size, and their steepest growth for ten times the rows."""
    cells = "".join(f"{cost.seconds:9.1f} s{cost.mebibytes:6.0f} MiB" for cost in costs)
    steps = [
        [10 * (b / a) / (large / small) for a, b in zip(before, after, strict=True)]
        for (small, before), (large, after) in pairwise(zip(sizes, costs, strict=True))
    ]
    return f"{label:30}{cells}" + "".join(f"{max(one):8.1f}" for one in zip(*steps, strict=True))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--jobs", nargs="+", choices=JOBS, default=["dedupe", "link", "panel"])
    parser.add_argument("--sorts", nargs="+", choices=SORTS, default=list(SORTS))
    parser.add_argument("--via", nargs="+", choices=INTERFACES, default=["command"])
    parser.add_argument("--rows", nargs="+", type=int, default=[1000, 100_000, 1_000_000])
    arguments = parser.parse_args()
    print(" " * 30 + "".join(f"{rows:21,}" for rows in arguments.rows) + "  ×time ×memory")
    for sort in arguments.sorts:
        jobs = [job for job in arguments.jobs if (job == "panel") == (sort == "boards")]
        with TemporaryDirectory() as scratch:
            files = [
                save(SORTS[sort](rows)[0], Path(scratch, str(rows)), "parquet")
                for rows in arguments.rows * bool(jobs)
            ]
            for job, via in product(jobs, arguments.via):
                # The first run may compile.
                costs = [cost_of(JOBS[job], via, one) for one in [files[0], *files]][1:]
                print(line(f"{job}, {sort}, {via}", arguments.rows, costs), flush=True)


if __name__ == "__main__":
    main()
