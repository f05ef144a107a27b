"""A panel job's options, checked before any work is done."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from math import isfinite
from typing import TypeAlias

import polars as pl

from samewise.core.errors import SamewiseError
from samewise.core.keywords import options_in
from samewise.core.model import Additive, Method, Model
from samewise.fields.cleaning import fold, squash
from samewise.fields.given_names import Nicknames
from samewise.fields.member import BOARD_MEMBER
from samewise.jobs.keywords import PanelKeywords
from samewise.jobs.labels import read_columns
from samewise.jobs.options import names, one_of
from samewise.jobs.panel.evidence import COMPARISONS, FIELD
from samewise.jobs.saved import load_model
from samewise.tables import PathLike, TableLike

WEIGHTS = {
    **{"last": 6.0, "first": 5.0, "suffix": 3.0, "gender": 2.0},
    **{"middle": 1.5, "salutation": 1.0, "title": 0.5},
}
_MIN_SCORE, _THRESHOLD = 7.0, 0.5

# A table of `name` and `nickname`, or a mapping from each name to its nicknames.
NicknamesLike: TypeAlias = Mapping[str, str | Sequence[str]] | TableLike | None
_METHODS: tuple[Method, ...] = ("weighted", "em", "logistic")


@dataclass(frozen=True)
class Settings:
    method: Method
    additive: Additive
    threshold: float
    nicknames: Nicknames
    saved: Model | None


def check_forms(**given: object) -> None:
    """Check, as `link_panel` does, the options that other functions share with it."""
    options = options_in(PanelKeywords)
    for name, value in given.items():
        options[name].form.check(name, value)


def _problem(model: Model) -> str | None:
    levels = [
        (f"{FIELD}: {one.name}", tuple(level.name for level in one.levels))
        for one in BOARD_MEMBER.comparisons
    ]
    if [(one.name, one.levels) for one in model.fit.weights] != levels or len(model.fields) != 1:
        return "its comparisons are not those of a panel"
    if not model.additive or set(model.additive.weights) != set(WEIGHTS):
        return "it lacks a weight"
    learned = model.regression.coefficients if model.regression else ()
    if model.method not in _METHODS:
        return f"a panel has no method {model.method!r}"
    if model.method == "logistic" and (
        [(one.name, one.levels) for one in learned] != levels
        or any(not len(one.bits) == len(one.by_commonness) == len(one.levels) for one in learned)
    ):
        return "it lacks a coefficient"
    return None


def _number(given: float | str, what: str) -> float:
    try:
        if isfinite(number := float(given)):
            return number
    except (TypeError, ValueError):
        pass
    raise SamewiseError(f"{what} must be a number, not {given!r}.")


def _additive(
    usual: Additive, weights: Mapping[str, float | str], min_score: float | None
) -> Additive:
    chosen = {
        one_of(name.lower().removesuffix("_name"), COMPARISONS, "weight"): _number(
            weight, f"The weight of {name}"
        )
        for name, weight in weights.items()
    }
    if min(chosen.values(), default=0) < 0:
        raise SamewiseError("A weight cannot be negative. Use 0 to leave a comparison out.")
    least = usual.min_score if min_score is None else _number(min_score, "--min-score")
    return Additive(usual.weights | chosen, least)


def _nicknames(given: NicknamesLike) -> Nicknames:
    if given is None:
        return ()
    if isinstance(given, Mapping):
        listed = [(name, short) for name, shorts in given.items() for short in names(shorts)]
        given = pl.DataFrame(listed, dict.fromkeys(["name", "nickname"], pl.String), orient="row")
    columns = read_columns(given, ("name", "nickname"), "--nicknames")
    pairs = zip(squash(fold(columns["name"])), squash(fold(columns["nickname"])), strict=True)
    return tuple(pair for pair in pairs if all(pair))


def settle(
    method: str | None = None,
    min_score: float | None = None,
    weights: Mapping[str, float | str] | None = None,
    threshold: float | None = None,
    nicknames: NicknamesLike = None,
    model: Model | PathLike | None = None,
) -> Settings:
    check_forms(weights=weights, nicknames=nicknames, model=model)
    saved = None if model is None else load_model(model, "panel", _problem)
    usual: Method = saved.method if saved else "weighted"
    chosen: Method = one_of(method, _METHODS, "method") if method else usual
    if saved and chosen == "logistic" and not saved.regression:
        raise SamewiseError("The model was not fitted with --method logistic. Leave out --model.")
    if chosen == "weighted" and threshold is not None:
        raise SamewiseError(
            "--threshold is a probability, which the weighted method does not give, and so is what "
            "costs and --threshold-from choose. Use --min-score, or choose --method em."
        )
    if chosen != "weighted" and (min_score is not None or weights):
        raise SamewiseError(
            f"--min-score and --weight belong to --method weighted. With {chosen}, use --threshold."
        )
    before = (saved and saved.additive) or Additive(WEIGHTS, _MIN_SCORE)
    return Settings(
        chosen,
        _additive(before, weights or {}, min_score),
        threshold or (saved.threshold if saved else _THRESHOLD),
        tuple(sorted({*_nicknames(nicknames), *(saved.nicknames if saved else ())})),
        saved,
    )
