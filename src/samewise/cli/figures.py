"""What the commands print about a result's accuracy."""

from __future__ import annotations

from typing import Any

from samewise.cli.display import line, show_table
from samewise.core.wording import counted

_MOST_DIFFERENCES = 6
_HEADINGS = {"estimated_": "est. ", "_links": "", "_": " ", "f1": "F1"}


def _rates(named: dict[str, float | None]) -> list[str]:
    # An estimate is never certain, so it is not rounded up to 1.
    return [f"{name} {min(rate, 0.999):.3f}" for name, rate in named.items() if rate is not None]


def show_rows(rows: list[dict[str, Any]], *, remark: bool = False) -> None:
    """A table of figures under short headings, with rates to three places."""
    import polars as pl

    table = pl.DataFrame(rows, infer_schema_length=None)
    shown = {}
    for column in (column for column in table if column.count()):
        heading = column.name
        for long, short in _HEADINGS.items():
            heading = heading.replace(long, short)
        counted = column.name.endswith("_links")
        shown[heading] = column.cast(pl.Float64).round().cast(pl.Int64) if counted else column
    show_table(pl.DataFrame(shown), places=3, remark=remark)


def _difference(one: dict[str, Any]) -> str:
    column = f"{one.get('side', '')} {one['column']}".lstrip()
    if one["measure"] == "mean":
        return f"mean {column} is {one['linked']:,.1f} against {one['unlinked']:,.1f}"
    value = one["value"] or "missing"
    return f"{column} is {value} in {one['linked']:.0%} against {one['unlinked']:.0%}"


def show_groups(summary: dict[str, Any], *, remark: bool) -> None:
    tables: dict[str, list[dict[str, Any]]] = {}
    for row in summary.get("groups", ()):
        heading = f"{row.get('side', '')} {row['column']}".lstrip()
        figures = {k: v for k, v in row.items() if k not in ("column", "side", "group")}
        tables.setdefault(heading, []).append({"group": row["group"], **figures})
    for heading, rows in tables.items():
        line("By", [heading], remark=remark)
        show_rows(rows, remark=remark)
    if "differences" in summary:
        found = [_difference(one) for one in summary["differences"][:_MOST_DIFFERENCES]]
        against = f"Among linked rows against unlinked ones, {'; '.join(found)}."
        alike = "No column differs clearly between linked and unlinked rows."
        line("Bias", [against if found else alike], remark=remark)


def show_estimates(summary: dict[str, Any]) -> None:
    errors = summary["estimated_errors"]
    rates = _rates({name: summary[f"estimated_{name}"] for name in ("precision", "recall")})
    counts = f"about {errors['false_links']:,} false and {errors['missed_links']:,} missed"
    if errors["missed_by_blocking"]:
        counts += f", {errors['missed_by_blocking']:,} of those by blocking"
    if rates:
        linked = counted(errors["linked_pairs"], "linked pair")
        line("Estimate", [", ".join(rates), f"{linked}, {counts}"])
    if doubts := summary["poor_fit"]:
        caution = (
            f"The model may fit these records badly: {'; '.join(doubts)}. The estimates may be "
            "far off, so check them with --review-sample 200."
        )
        line("Caution", [caution])
