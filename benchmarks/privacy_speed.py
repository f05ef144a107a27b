"""Encoding beside clkhash, comparing all pairs beside anonlink, and a large encoded link."""

import argparse
import json
import shlex
import subprocess
import sys
from pathlib import Path
from tempfile import TemporaryDirectory
from time import perf_counter, process_time

import numpy as np
import polars as pl
from timing import measure

import samewise as sw
from samewise.analysis.accuracy import of_links
from samewise.blocking.filters import nearest_filters
from samewise.fields.bloom import filters_in
from samewise.jobs.demo import messy_people

SAMEWISE = [sys.executable, "-m", "samewise"]


def write_people(rows: int, folder: Path) -> pl.DataFrame:
    """Two files of `rows` people, three quarters of them in both. Gives the true links."""
    table, person = messy_people(int(3.4 * rows), repeats=0.6)
    table = table.with_columns(person, turn=pl.int_range(pl.len()).over(person))
    left, right = (table.filter(turn=turn).sample(rows, seed=0) for turn in (0, 1))
    for name, side in (("left", left), ("right", right)):
        side.drop("person", "turn").write_csv(folder / f"{name}.csv")
    return left.join(right, on="person").select(left_id="id", right_id="id_right")


def encode(side: str, folder: Path, *options: str) -> float:
    files = [str(folder / name) for name in (f"{side}.csv", "secret", f"{side}.parquet")]
    arguments = [files[0], "--secret-file", files[1], "-o", files[2], "--id", "id", "-q"]
    return measure([*SAMEWISE, "encode", *arguments, *options])[0]


def encoding(folder: Path, peer: list[str]) -> None:
    # The first run may compile.
    ours = min(encode("left", folder, "--save-schema", str(folder / "schema")) for _ in range(2))
    theirs = measure([*peer, "encode", str(folder / "left.csv"), str(folder / "clks.json")])[0]
    print(f"encode: {ours:.2f} s, clkhash {theirs:.2f} s: {theirs / ours:.1f} times as fast")


def all_pairs(folder: Path, peer: list[str], most: int) -> None:
    """Each filter's five nearest, as anonlink finds them; samewise looks from both sides."""
    clks = json.loads((folder / "clks.json").read_text())["clks"][: 2 * most]
    half, paths = len(clks) // 2, [folder / "one.json", folder / "other.json"]
    for path, side in zip(paths, (clks[:half], clks[half:]), strict=True):
        path.write_text(json.dumps({"clks": side}))
    theirs, count = subprocess.check_output([*peer, "compare", *paths]).split()

    filters, (left, right) = filters_in(pl.Series(clks)), np.split(np.arange(len(clks)), [half])
    nearest_filters(filters, left[:1], right)
    started, cpu = perf_counter(), process_time()
    scores = nearest_filters(filters, left, right).scores
    ours, cpu = perf_counter() - started, process_time() - cpu
    print(
        f"all {half**2:,} pairs: {ours:.2f} s ({cpu:.2f} s of CPU), "
        f"anonlink {float(theirs):.2f} s: {float(theirs) / ours:.1f} times as fast. "
        f"Pairs from 0.8: {(scores[left] >= 0.8).sum()} and {int(count)}"
    )


def linking(folder: Path, truth: pl.DataFrame) -> None:
    encode("right", folder, "--schema", str(folder / "schema"))
    left, right, links = (str(folder / f"{name}.parquet") for name in ("left", "right", "links"))
    seconds, memory = measure([*SAMEWISE, "link", left, right, "-o", links, "-q"])
    f1 = of_links(pl.read_parquet(links), truth).f1
    print(f"link: {seconds:.1f} s, {memory:.0f} MB, F1 {f1:.4f}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--peer", required=True, help="a command that runs anonlink_peer.py")
    parser.add_argument("--rows", type=int, default=1_000_000, help="in each of the two files")
    arguments = parser.parse_args()
    peer = shlex.split(arguments.peer)
    with TemporaryDirectory() as scratch:
        folder = Path(scratch)
        truth = write_people(arguments.rows, folder)
        sw.keygen(folder / "secret")
        encoding(folder, peer)
        all_pairs(folder, peer, 30_000)
        linking(folder, truth)


if __name__ == "__main__":
    main()
