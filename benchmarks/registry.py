"""Lasting ids and the registry: ids kept, the accuracy of batches and lookups; speed."""

import argparse
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory
from time import perf_counter

import numpy as np
import polars as pl
from data import files, judge

import samewise as sw
from samewise.analysis.accuracy import of_links
from samewise.tables import read_table

BATCH, SEARCHES = 10_000, 500


def share_kept(before: pl.DataFrame, after: pl.DataFrame, column: str) -> str:
    """Of the entities whose records are still together and with no other's, those that kept ids."""
    both = before.select("row", old=column).join(after.select("row", new=column), "row")
    one_to_one = (pl.col("new").n_unique().over("old") == 1) & (
        pl.col("old").n_unique().over("new") == 1
    )
    steady = both.filter(one_to_one).unique("old")
    return f"{(steady['old'] == steady['new']).sum():,} of {steady.height:,} ids kept"


def ids(folder: Path) -> None:
    """The last eleventh of the rows arrives, or a panel's last year; and all are shuffled."""
    table = read_table(files(folder)[0])
    panel, rows = "taxyr" in table.columns, pl.int_range(table.height, eager=True)
    job, column = (sw.link_panel, "EMP_ID") if panel else (sw.dedupe, "entity_id")
    early = table["taxyr"] < table["taxyr"].max() if panel else rows < table.height * 10 // 11
    for name, given in (("with ids", table), ("without", table.drop("id"))):
        before = job(given.filter(early)).table
        after = job(given[rows.shuffle(1)], previous=before).table
        before, after = (
            before.with_columns(row=rows.filter(early)),
            after.with_columns(row=rows.shuffle(1)),
        )
        print(f"{folder.name:<20}{name:<10}{share_kept(before, after, column)}")


def stacked_f1(folder: Path, table: pl.DataFrame) -> float:
    if "side" not in table.columns:
        return judge(folder, table).f1
    left, right = (table.filter(side=side).select("own", "entity_id") for side in ("0", "1"))
    links = left.join(right, "entity_id").select(left_id="own", right_id="own_right")
    return of_links(links, read_table(next(folder.glob("truth.*")))).f1


def batches(folder: Path, store: Path) -> None:
    """Two tables are stacked, and judged by the links between them."""
    tables, options = [read_table(path) for path in files(folder)], {}
    if len(tables) > 1:
        tables = [t.with_columns(own="id", side=pl.lit(str(n))) for n, t in enumerate(tables)]
        tables = [t.with_columns(id=pl.concat_str("side", "id")) for t in tables]
        options = {"ignore": ["own", "side"]}
    table = pl.concat(tables, how="diagonal_relaxed").sample(fraction=1, shuffle=True, seed=1)
    with sw.Registry(store) as registry:
        for part in table.iter_slices(-(-table.height // 10)):
            registry.add(part, **options)
        ten, once = (
            stacked_f1(folder, one)
            for one in (registry.export(), sw.dedupe(table, **options).table)
        )
    print(f"{folder.name:<20}F1 {ten:.4f} in ten batches, {once:.4f} in one dedupe")


def match(folder: Path, store: Path) -> None:
    """The right table is looked up in the left; then in a left that knows a tenth of it."""
    left, right = map(read_table, files(folder))
    truth = read_table(next(folder.glob("truth.*")))
    known = truth["right_id"].unique().sort().shuffle(1).head(right.height // 10)
    spared = truth.filter(pl.col("right_id").is_in(known.implode()))["left_id"]
    gone = truth.filter(~pl.col("left_id").is_in(spared.implode()))
    fewer = left.join(gone, left_on="id", right_on="left_id", how="anti", maintain_order="left")
    for name, held in (("whole", left), ("a tenth", fewer)):
        with sw.Registry(store.with_stem(store.stem + name)) as registry:
            registry.add(held)
            found = registry.match(right).select(left_id="matched_id", right_id="id").drop_nulls()
        score = of_links(found, truth.join(held, left_on="left_id", right_on="id", how="semi"))
        print(f"{folder.name:<20}{name:<10}{score.precision:.2f} {score.recall:.2f}")


def speed(folder: Path, store: Path | str) -> float:
    """The last rows are searched for, and then arrive in three batches. Gives their median time."""
    table = read_table(files(folder)[0])
    held, arriving = table[: -3 * BATCH], table[-3 * BATCH :]

    def seconds(call, *given) -> float:
        started = perf_counter()
        call(*given)
        return perf_counter() - started

    with sw.Registry(store) as registry:
        loading = seconds(registry.add, held)
        searches = [seconds(registry.search, row) for row in arriving.head(SEARCHES + 1).to_dicts()]
        adding = [seconds(registry.add, part) for part in arriving.iter_slices(BATCH)]
    middle, slow = 1000 * np.percentile(searches[1:], [50, 95])
    print(
        f"{held.height:>10,} records: loaded in {loading:.1f} s; {BATCH:,} more in "
        f"{', '.join(f'{one:.2f}' for one in adding)} s; search {middle:.1f} ms, "
        f"95th percentile {slow:.1f} ms"
    )
    return median(adding)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("measure", choices=["ids", "batches", "match", "speed"])
    parser.add_argument("folders", nargs="+", type=Path)
    arguments = parser.parse_args()
    with TemporaryDirectory() as scratch:
        stores = {folder: Path(scratch, f"{n}.db") for n, folder in enumerate(arguments.folders)}
        if arguments.measure == "speed":
            times = [speed(folder, store) for folder, store in stores.items()]
            print(f"A batch takes {times[-1] / times[0]:.2f} times as long in the last store.")
            return
        for folder, store in stores.items():
            if arguments.measure == "ids":
                ids(folder)
            else:
                {"batches": batches, "match": match}[arguments.measure](folder, store)


if __name__ == "__main__":
    main()
