"""What a table holds, seen as evidence for linkage."""

from dataclasses import dataclass
from typing import Unpack

import numpy as np
import polars as pl

from samewise.blocking.keys import make_blocks
from samewise.blocking.plan import by_user
from samewise.core.keywords import checked, documented
from samewise.core.progress import Progress
from samewise.fields.column import Column
from samewise.fields.source import encode_table
from samewise.jobs.inputs import load
from samewise.jobs.job import column_options
from samewise.jobs.keywords import ColumnKeywords
from samewise.jobs.preparing import prepare
from samewise.tables import TableLike
from samewise.training.train import train


@dataclass(frozen=True)
class Profile:
    rows: int
    # `column`, `kind`, `missing` (a share), `distinct`, `power` (bits), `left_out` (the reason).
    columns: pl.DataFrame
    # `rule` and `pairs`.
    blocking: pl.DataFrame


def _power(column: Column) -> float:
    """Bits: two rows agree by chance once in 2 ** power times."""
    counts = column.counts().astype(float)
    return float(np.log2(counts.sum() ** 2 / (counts**2).sum())) if len(counts) else 0.0


@documented
def profile(table: TableLike, **keywords: Unpack[ColumnKeywords]) -> Profile:
    """Describe a table's `columns`, and count the pairs of each `blocking` rule.

    The rules are those of `block`, or else those that `dedupe` would choose.
    """
    options = column_options(checked(profile, keywords))
    (one,) = load([table], options)
    prepared = prepare([one], options, None, Progress(), link=False)
    roles = {name: role for f in prepared.fields for v in f.left for role, name in v.items()}
    columns = [
        (
            name,
            roles.get(name),
            (column.codes < 0).mean() if len(column.codes) else 0.0,
            len(column.values),
            round(_power(column), 1),
            prepared.left_out.get(name),
        )
        for name, column in encode_table(one.table, one.columns).columns.items()
    ]
    records, rules = prepared.records, prepared.blocking.rules + prepared.blocking.later
    if rules:
        rows = np.arange(records.shape.records)
        sizes = [sum(one.count for one in by_user([rule], records, rows)) for rule in rules]
    else:
        rules = train(records, prepared.comparer, prepared.keys, None).blocking.rules
        sizes = [
            make_blocks([prepared.keys[k] for k in rule], records.shape).count for rule in rules
        ]
    counts = list(zip(map(" + ".join, rules), sizes, strict=True))
    schema = {
        "column": str,
        "kind": str,
        "missing": float,
        "distinct": int,
        "power": float,
        "left_out": str,
    }
    return Profile(
        one.height,
        pl.DataFrame(columns, schema, orient="row"),
        pl.DataFrame(counts, {"rule": str, "pairs": int}, orient="row"),
    )
