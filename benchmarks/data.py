"""A benchmark's folder: `records` or else `left` and `right`, and `truth`, in any table format.

Each table has a column `id`. The truth has `id` and `entity`, or `left_id` and `right_id`.
"""

from pathlib import Path

import polars as pl

from samewise.analysis.accuracy import Accuracy, of_entities, of_links
from samewise.tables import read_table


def files(folder: Path) -> list[Path]:
    return [path for name in ("records", "left", "right") for path in folder.glob(f"{name}.*")]


def judge(folder: Path, result: pl.DataFrame) -> Accuracy:
    truth = read_table(next(folder.glob("truth.*")))
    if "left_id" in truth.columns:
        return of_links(result, truth)
    as_text = pl.col("id").cast(pl.String)
    found = result.select(as_text, entity_id="^(entity_id|EMP_ID)$")
    both = truth.select(as_text, "entity").join(found, on="id")
    if both.height != truth.height:
        raise SystemExit(f"The result for {folder} lacks {truth.height - both.height} records.")
    return of_entities(both["entity_id"], both["entity"])
