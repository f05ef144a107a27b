"""What is printed about a result whose truth is known, or was sampled."""

from __future__ import annotations

from collections.abc import Iterator
from typing import TYPE_CHECKING, Any

from samewise.cli.display import line, show_table
from samewise.cli.figures import show_groups, show_rows
from samewise.core.wording import shortened

if TYPE_CHECKING:
    from samewise.jobs.panel.tuning import Tuning

_WORST, _WIDEST = 3, 70
_TABLES = {
    "curve": ("Curve", "what each cut-off would give"),
    "calibration": ("Scores", "the share of matches that was predicted and observed"),
}


def _measured(figures: dict[str, Any], intervals: dict[str, list[float]]) -> str:
    def one(name: str) -> str:
        ends = " ({:.3f} to {:.3f})".format(*intervals[name]) if intervals else ""
        return f"{name.replace('f1', 'F1')} {figures[name]:.{3 if intervals else 4}f}{ends}"

    return ", ".join(map(one, ("precision", "recall", "f1")))


def _headlines(found: dict[str, Any]) -> Iterator[tuple[str, list[str]]]:
    intervals = found.get("intervals", {})
    if found["truth"] == "complete":
        yield (
            "Truth",
            [f"{found['true_pairs']:,} matching pairs among {found['records']:,} records"],
        )
    else:
        how = ["weighted for how they were drawn", "95% intervals in brackets"] * bool(intervals)
        yield "Truth", [f"{found['pairs']:,} answered pairs", *how]
    yield "Pairs", [_measured(found, intervals)]
    false, missed = (
        f"{found[name]:,}" + (" ({:,} to {:,})".format(*intervals[name]) if intervals else "")
        for name in ("false_links", "missed_links")
    )
    yield (
        "Errors",
        [f"{false} of {found['linked_pairs']:,} linked pairs are false", f"{missed} missed"],
    )
    if exact := found.get("exact_entities"):
        yield "B-cubed", [_measured(found["b_cubed"], {})]
        yield "Entities", [f"{exact['right']:,} of {exact['true']:,} exact", _measured(exact, {})]
    if blocking := found.get("blocking"):
        shares = (("recall", blocking["recall"], 4), ("reduction", blocking["reduction"], 6))
        yield "Blocking", [f"{name} {x:.{places}f}" for name, x, places in shares if x is not None]


def _both_records(error: dict[str, Any]) -> Iterator[dict[str, Any]]:
    figures = {name: error[name] for name in ("pairs", "probability")}
    for side, shown in (("left", figures), ("right", dict.fromkeys(figures))):
        record = shortened(error[f"{side}_record"] or "(no values at hand)", _WIDEST)
        yield {**shown, "id": str(error[f"{side}_id"]), "record": record}


def _show_errors(errors: list[dict[str, Any]], remark: bool) -> None:
    for kind in dict.fromkeys(one["error"] for one in errors):
        rows = [one for one in errors if one["error"] == kind][:_WORST]
        if "left_record" in rows[0]:
            rows = [row for one in rows for row in _both_records(one)]
        line("Worst", [f"{kind}s"], remark=remark)
        show_rows([{k: v for k, v in row.items() if k != "error"} for row in rows], remark=remark)


def show_evaluation(found: dict[str, Any], errors: list[dict[str, Any]], *, remark: bool) -> None:
    """The tables come first, so that the main figures are the last lines."""
    for name, (label, caption) in _TABLES.items():
        if found.get(name):
            line(label, [caption], remark=remark)
            show_rows(found[name], remark=remark)
    _show_errors(errors, remark)
    show_groups(found, remark=remark)
    for label, items in _headlines(found):
        line(label, items, remark=remark)
    _show_best(found.get("best", {}), remark=remark)
    for note in found["notes"]:
        line("Note", [note], remark=remark)


def _show_best(best: dict[str, float], *, remark: bool = True) -> None:
    options = (f"--{name.replace('_', '-')} {cut:g}" for name, cut in best.items())
    line("Best F1", options, remark=remark)


def show_tuning(tuning: Tuning) -> None:
    summary = tuning.summary
    if "rule" in summary:
        line("Labels", [f"None were given, so these are silver labels. {summary['rule']}"])
    line(
        "Held out",
        [
            f"{summary['held_out']:,} organizations, after fitting on {summary['fitted_on']:,}",
            f"{summary['matches']:,} matching pairs",
            f"{summary['family_matches']:,} of them on family boards",
        ],
    )
    show_table(tuning.table)
    _show_best(summary["best"])
