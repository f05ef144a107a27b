"""What is printed about a job's result."""

from collections import defaultdict
from typing import TYPE_CHECKING, Any

from samewise.cli.display import line, print_csv, written_to
from samewise.cli.evaluation_display import show_evaluation
from samewise.cli.figures import show_estimates, show_groups
from samewise.core.wording import counted

if TYPE_CHECKING:
    from samewise.jobs.result import Result

_NOUNS = {"links": "link", "entities": "entity", "people": "person"}
_COUNTED = {"dedupe": "entities", "link": "links", "panel": "people"}


def show_result(result: "Result", output: str | None, quiet: bool) -> None:
    if output is None:
        for place, piece in enumerate(result._pieces()):
            print_csv(piece, header=place == 0)
    if not quiet:
        show_summary(result.summary, output)


def show_summary(summary: dict[str, Any], output: str | None) -> None:
    if summary["job"] == "panel":
        _show_panel(summary)
    else:
        show_fields(summary)
        _show_matching(summary)
    for note in summary.get("notes", ()):
        line("Note", [note])
    if count := summary.get("shards"):
        line("Memory", [f"too little for all rows at once, so they went in {count:,} shards"])
    line("Ids", (f"{count:,} {event}" for event, count in summary.get("ids", {}).items()))
    _show_review(summary)
    noun = _COUNTED[summary["job"]]
    counts = (
        f"{counted(summary['records'], 'record')}, {counted(summary[noun], _NOUNS[noun], noun)}"
    )
    line("Result", [counts + written_to(output)])
    show_groups(summary, remark=True)
    if "estimated_errors" in summary:
        show_estimates(summary)
    if found := summary.get("evaluation"):
        show_evaluation(found, found["worst_errors"], remark=True)
    _show_report(summary)


def show_fields(summary: dict[str, Any]) -> None:
    line("Fields", (f"{', '.join(f['columns'])} ({f['kind']})" for f in summary["fields"].values()))
    by_reason = defaultdict(list)
    for name, reason in summary["left_out"].items():
        by_reason[reason].append(name)
    line(
        "Left out",
        (f"{', '.join(c[:8])}{', ...' * (len(c) > 8)} ({why})" for why, c in by_reason.items()),
    )


def _show_matching(summary: dict[str, Any]) -> None:
    learned = {
        one["rule"]: f" (recall {one['recall']:.1%}, {one['pairs']:,} pairs)"
        for one in summary.get("blocking_rules", ())
    }
    rules = (rule + learned.get(rule, "") for rule in summary["blocking"])
    line("Blocking", [f"{summary['candidate_pairs']:,} pairs compared", *rules])
    line(
        "Labels",
        (f"{count:,} {name}" for name, count in summary.get("labels", {}).items() if count),
    )
    line(
        "Tried", (f"{v['recipe']} (F1 {v['f1']:.3f})" for v in summary.get("cross_validation", ()))
    )
    line("Rules", summary.get("rules", ()))
    line("Vetoes", summary.get("vetoes", ()))
    scorer = summary.get("scorer") or summary["method"]
    model = [scorer] if scorer != "em" or "labels" in summary else []
    if scorer != "rules":
        fitting = "converged" if summary["converged"] else "NOT converged"
        model.append(f"{fitting} after {counted(summary['iterations'], 'iteration')}")
        model.append(f"threshold {summary['threshold']:g}")
    line("Model", filter(None, [*model, summary.get("cardinality")]))


def _show_panel(summary: dict[str, Any]) -> None:
    line("Columns", (f"{name} ({role})" for role, name in summary["columns"].items()))
    years = summary["years"]
    line(
        "Panel",
        [
            f"{summary['organizations']:,} organizations",
            *([f"{years[0]} to {years[-1]}"] if years else []),
            f"{summary['candidate_pairs']:,} candidate pairs",
        ],
    )
    cut = "min_score" if "min_score" in summary else "threshold"
    silver = ["fitted on silver labels, as none were given"] * (summary.get("labels") == "silver")
    line("Model", [summary["method"], f"{cut.replace('_', '-')} {summary[cut]:g}", *silver])
    agreement = summary["agreement"]
    line(
        "Links",
        [
            f"{summary['links']:,} made",
            f"{summary['rejected_links']:,} refused",
            f"weighted and em agree on {agreement['share']:.2%} of "
            f"{agreement['decisions']:,} decisions",
        ],
    )
    line(
        "Mergers",
        (
            f"{one['from']} to {one['to']} in {one['year']} ({one['shared']} of {one['seats']})"
            for one in summary["mergers"]
        ),
    )
    counts = summary["flagged"] | {"surname first": summary["surname_first"]}
    line("Rows", (f"{count:,} {name}" for name, count in counts.items() if count))


def _show_review(summary: dict[str, Any]) -> None:
    if review := summary.get("review"):
        sampled = "threshold" not in review
        use = "--threshold-from" if sampled else "--labels"
        which = "drawn by score" if sampled else f"in doubt, from {review['threshold']:g} up,"
        text = f"{review['pairs']:,} pairs {which} are in {review['sheet']}"
        line("Review", [f"{text}. Fill in `label`, and give the file to {use}."])


def _show_report(summary: dict[str, Any]) -> None:
    options = summary["provenance"]["options"]
    if path := options.get("report"):
        values = "without" if options.get("hide_values") else "with some"
        line("Report", [f"{path}, {values} values from the records"])
