"""A paragraph for a paper's section on methods, and the command that repeats the run."""

import shlex
from collections.abc import Iterator

from samewise.core.model import Model
from samewise.core.wording import counted, estimated, listed, percent
from samewise.jobs.options import as_arguments
from samewise.jobs.provenance import INPUT
from samewise.jobs.reporting.decisions import (
    METHODS,
    Summary,
    evidence_in,
    is_private,
    measured,
    options_of,
    resolver_of,
    some_of,
)

_GROUPING = {"average": "average linkage", "components": "transitive closure", "dbscan": "DBSCAN"}


def _data(model: Model, summary: Summary) -> str:
    tool = f"samewise {summary['provenance']['versions']['samewise']}"
    records = counted(summary["records"], "record")
    if model.job == "link":
        left, right = counted(summary["left_records"], "record"), summary["right_records"]
        return f"We linked a file of {left} to one of {right:,} with {tool}."
    if model.job == "dedupe":
        return f"We deduplicated {records} with {tool}."
    years = summary["years"]
    period = f" from {years[0]} to {years[-1]}" if years else ""
    boards = counted(summary["organizations"], "organization")
    return f"We linked {records} of the board members of {boards}{period} with {tool}."


def _comparing(model: Model, summary: Summary, possible: int) -> Iterator[str]:
    compared = summary["candidate_pairs"]
    if model.job == "panel":
        yield (
            "Records were compared within organizations and across filings "
            f"({counted(compared, 'pair')}), on the parts of their names and on the other "
            "attributes of the person."
        )
        return
    if is_private(model):
        yield "Records were compared on keyed encodings of their identifiers alone."
    elif model.fields:
        yield f"Records were compared on {some_of(evidence_in(model))}."
    if compared >= possible:
        yield f"All {counted(possible, 'pair')} were compared."
    elif summary["blocking"]:
        rules = counted(len(summary["blocking"]), "rule")
        which = (
            "; ".join(summary["blocking"]) if model.blocking.by_user else "learned from the data"
        )
        yield f"Blocking on {rules} ({which}) cut the {possible:,} possible pairs to {compared:,}."


def _scoring(model: Model, summary: Summary) -> Iterator[str]:
    if model.rules:
        yield f"A pair was linked if it met a deterministic rule ({'; '.join(model.rules)})."
        return
    labels, how = summary.get("labels"), METHODS[model.method]
    if model.method == "em":
        how += ", with weights adjusted for the frequency of values and classes for near misses"
    if model.additive and model.method == "weighted":
        weights = listed([f"{name} {one:g}" for name, one in model.additive.weights.items()])
        least = model.additive.min_score
        yield f"Pairs were scored by {how} ({weights}), and linked from a score of {least:g}."
        return
    yield f"Pairs were scored by {how}, and linked from a probability of {model.threshold:.4g}."
    if "model" in options_of(summary):
        yield "The model had been fitted beforehand."
    elif isinstance(labels, dict):
        chosen = " and chosen by cross-validation" * ("cross_validation" in summary)
        others = f" and {labels['others']:,} non-matching" * bool(labels["others"])
        yield f"The model was trained{chosen} on {labels['matches']:,} matching{others} pairs."
    elif labels == "silver":
        yield "The model was trained on labels that a deterministic rule on the names gave."
    elif "labels" not in options_of(summary):
        yield "No labelled pairs were used."


def _resolving(model: Model, summary: Summary) -> Iterator[str]:
    if model.vetoes:
        yield f"No pair was linked that met a veto ({'; '.join(model.vetoes)})."
    if model.job == "link":
        yield f"Links were {model.cardinality}, and numbered {summary['links']:,}."
    elif model.job == "panel":
        yield (
            "Links were one-to-one between filings and were closed transitively, allowing each "
            f"person one seat in a filing and one suffix. This gave "
            f"{counted(summary['people'], 'person', 'people')}, "
            f"{summary['people_in_several_years']:,} of them seen in more than one year."
        )
    else:
        entities = counted(summary["entities"], "entity", "entities")
        column = model.unique_within
        apart = f", no two of whose records share a {column}" if column else ""
        grouping = _GROUPING[resolver_of(model, summary)]
        yield f"Records were grouped by {grouping} into {entities}{apart}."


def _errors(summary: Summary) -> Iterator[str]:
    if known := measured(summary):
        precision, recall = map(percent, known.values())
        yield f"Against a gold standard, pairwise precision was {precision} and recall {recall}."
        return
    rates = [
        f"{name} at {estimated(rate)}"
        for name in ("precision", "recall")
        if (rate := summary.get(f"estimated_{name}")) is not None
    ]
    if rates:
        yield f"From the model, without a gold standard, we estimate pairwise {listed(rates)}."
        if summary["poor_fit"]:
            yield "The model may fit the records poorly, so these estimates are uncertain."


def methods(model: Model, summary: Summary, possible: int) -> str:
    return " ".join(
        [
            _data(model, summary),
            *_comparing(model, summary, possible),
            *_scoring(model, summary),
            *_resolving(model, summary),
            *_errors(summary),
        ]
    )


def command(summary: Summary) -> str:
    """Whatever was no file, such as a data frame, stands in capitals."""
    provenance = summary["provenance"]
    words = ["samewise", provenance.get("command", summary["job"])]
    for one in provenance["read"]:
        name = one["name"] or one["role"].upper()
        words += [name] if one["role"] == INPUT else as_arguments(one["role"], name)
    for name, value in provenance["options"].items():
        words += as_arguments(name, value)
    return shlex.join(words)
