"""A result's errors, as estimated without any truth."""

from collections.abc import Iterator
from typing import Any

from samewise.analysis.accuracy import Accuracy
from samewise.analysis.curves import Curve, defined_rates, errors
from samewise.analysis.expectations import Forecast
from samewise.core.arrays import Floats
from samewise.jobs.evaluation.forecasts import of_dedupe, of_link
from samewise.jobs.pipeline import Run
from samewise.jobs.trace import Trace

# The linked pairs, or a panel's records, that are looked at.
SAMPLE = 6000
_SAMPLE_FOR_GROUPS = 1_000_000
_MOST_INDIRECT, _LEAST_F1, _LEAST_RECAPTURED = 0.15, 0.92, 0.5
# Things that come in families leave more unsure pairs than this for each link.
_MOST_UNSURE = 0.1
_KINDS_OF_THINGS = {"organization", "person_or_organization", "text"}


def forecast(trace: Trace, most: int = SAMPLE) -> Forecast | None:
    """None where the method gives no probabilities."""
    run, model = trace.run, trace.model
    if model.method in ("rules", "weighted"):
        return None
    if not isinstance(run, Run):
        from samewise.jobs.panel.forecast import of_panel

        return of_panel(run, model, trace.entities, most)
    if model.job == "link":
        return of_link(run, trace.decided)
    return of_dedupe(run, trace.decided, trace.entities, most)


def expected_curve(trace: Trace) -> Curve | None:
    """The errors expected at any threshold. At the result's own, they are those of its summary."""
    found = forecast(trace)
    return found.expected.curve if found else None


def expected_by_row(trace: Trace) -> Floats | None:
    """Each row's expected right, found and true pairs, from a sample that suits small groups."""
    found = forecast(trace, _SAMPLE_FOR_GROUPS)
    return found.expected.by_row(len(trace.entities)) if found else None


def _has_variants(trace: Trace) -> bool:
    """Whether a table of organizations or things seems to hold branches, editions and the like.

    Copies match clearly and strangers clearly do not. Variants fill the range in between, and the
    closest of them are then linked with confidence.
    """
    kinds = {field.kind for field in trace.model.fields}
    if trace.model.job != "dedupe" or "person_name" in kinds or not kinds & _KINDS_OF_THINGS:
        return False
    chances, links = trace.decided.strengths, trace.decided.linked.sum()
    return bool(((chances > 0.01) & (chances < 0.99)).sum() > _MOST_UNSURE * links > 0)


def _signs_of_poor_fit(found: Forecast, trace: Trace) -> Iterator[str]:
    model, (right, linked, true) = trace.model, found.expected.accuracy
    if model.method == "em" and not model.fit.converged:
        yield "fitting did not converge"
    if model.method == "em" and model.fit.weights and not model.fit.iterations:
        yield "one field alone cannot show how often its agreement is chance"
    if model.method == "em" and any(field.kind == "bloom" for field in model.fields):
        yield "filters of whole records hardly tell a sparse record from a relative's"
    if _has_variants(trace):
        yield "many pairs are partly alike, as branches and editions are, and some pass for copies"
    if found.indirect > _MOST_INDIRECT:
        yield f"{found.indirect:.0%} of the linked pairs are unlikely by themselves"
    if linked and Accuracy(right, linked, true - (found.unseen or 0)).f1 < _LEAST_F1:
        yield "it leaves many pairs in doubt, and their probabilities are the least exact"
    if model.blocking.by_user and found.recaptured < _LEAST_RECAPTURED:
        yield "too few matches share an exact value to count those that --block missed"


def estimates(trace: Trace) -> dict[str, Any]:
    """The summary's entries; none where the method gives no probabilities."""
    if not (found := forecast(trace)):
        return {}
    accuracy = found.expected.accuracy
    return {
        **{f"estimated_{name}": rate for name, rate in defined_rates(accuracy).items()},
        "estimated_errors": {
            "linked_pairs": round(accuracy.found),
            **errors(accuracy),
            "missed_by_blocking": None if found.unseen is None else round(found.unseen),
        },
        "poor_fit": list(_signs_of_poor_fit(found, trace)),
    }
