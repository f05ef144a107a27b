"""From a result to its report."""

from collections import defaultdict
from typing import Any

import numpy as np

from samewise.core.model import Model
from samewise.jobs.estimates import expected_curve
from samewise.jobs.explaining.case import comparison_names
from samewise.jobs.match_weights import match_weights
from samewise.jobs.panel.study import Study
from samewise.jobs.pipeline import Run
from samewise.jobs.provenance import with_contents
from samewise.jobs.reporting import distributions
from samewise.jobs.reporting.blocking import yields
from samewise.jobs.reporting.hiding import hidden_model, hidden_summary
from samewise.jobs.reporting.least_certain import least_certain, near_misses
from samewise.jobs.reporting.methods import command, methods
from samewise.jobs.reporting.overview import overview, possible_pairs
from samewise.jobs.reporting.quality import quality, uses
from samewise.jobs.trace import Trace
from samewise.report.charts import Lines, tradeoff
from samewise.report.facts import LevelWeight, Report
from samewise.report.html import render


def _weights(model: Model) -> dict[str, list[LevelWeight]]:
    names, found = comparison_names(model), defaultdict(list)
    if model.additive and model.method == "weighted":
        for one in model.fit.weights:
            most = model.additive.weights[one.comparison]
            found[names[one.name]] = [LevelWeight("same", most), LevelWeight("different", -most)]
    elif model.fit.weights and not (model.learner and model.learner.written):
        for field, comparison, level, m, u, bits in match_weights(model).rows():
            found[names[f"{field}: {comparison}"]].append(LevelWeight(level, bits, m, u))
    return dict(found)


def _tradeoff(trace: Trace, summary: dict[str, Any]) -> Lines | None:
    if summary.get("estimated_precision") is None or not (curve := expected_curve(trace)):
        return None
    thresholds = np.union1d(np.linspace(0.02, 0.98, 49), [trace.model.threshold])
    points = {cut: point for cut, point in curve.over(thresholds).items() if point.found}
    return tradeoff(points, trace.model.threshold) if points else None


def _gathered(trace: Trace, summary: dict[str, Any], hide: bool) -> Report:
    run, model = trace.run, trace.model
    summary = summary | {"provenance": with_contents(summary["provenance"], trace.inputs)}
    told, summary = (hidden_model(model), hidden_summary(summary)) if hide else (model, summary)
    return Report(
        overview=overview(trace, told, summary),
        summary=summary,
        hide_values=hide,
        tradeoff=_tradeoff(trace, summary),
        quality=[
            quality(one, uses(model, model.job == "link" and place == 1), model.left_out, hide)
            for place, one in enumerate(trace.inputs)
        ],
        blocking=yields(trace, run, summary["blocking"]) if isinstance(run, Run) else [],
        weights=_weights(model),
        sizes=distributions.sizes(trace),
        turnover=distributions.turnover(trace, run) if isinstance(run, Study) else [],
        uncertain=least_certain(trace, hide),
        near_misses=[] if hide else near_misses(trace),
        methods=methods(told, summary, possible_pairs(summary)),
        command=command(summary),
    )


def report_html(trace: Trace, summary: dict[str, Any], hide_values: bool) -> str:
    return render("report.html", report=_gathered(trace, summary, hide_values))


def notebook_html(trace: Trace, summary: dict[str, Any]) -> str:
    return render("result_cell.html", overview=overview(trace, trace.model, summary))
