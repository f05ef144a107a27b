"""A formula over two files' columns, and its matrices for any pairs of their rows."""

import re
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from keyword import iskeyword
from typing import Any

import numpy as np

from samewise.core.arrays import Bools, Floats
from samewise.core.errors import SamewiseError
from samewise.core.extras import needing
from samewise.core.pairs import Pairs
from samewise.jobs.inference.estimates import pandas
from samewise.jobs.inference.variables import Variable, named

_MOST_TERMS = 2000
_FUNCTIONS = {"np": np, **{name: getattr(np, name) for name in ("log", "exp", "sqrt", "abs")}}
# Patsy runs a formula as Python, so it sees each column under an alias, never under its header.
_ALIAS = re.compile(r"_v(\d+)_")
_QUOTED = r"""`(?P<ticked>[^`]+)`|\bQ\(\s*(?P<mark>["'])(?P<quoted>.*?)(?P=mark)\s*\)"""


def _patsy() -> Any:
    with needing("stats"):
        import patsy
    return patsy


@dataclass(frozen=True)
class Formula:
    text: str
    # The two sides of the tilde, with aliases.
    outcome: str
    predictors: str
    variables: tuple[Variable, ...]

    def spelled(self, code: str) -> str:
        return _ALIAS.sub(lambda found: self.variables[int(found[1])].name, code)

    def within(self, code: str) -> list[Variable]:
        return [self.variables[int(place)] for place in dict.fromkeys(_ALIAS.findall(code))]

    def sides(self, code: str) -> set[int]:
        return {one.side for one in self.within(code)}


def parse_formula(text: str, variables: dict[str, Variable]) -> Formula:
    """Columns are known by their longest match, so spaces and signs in a header need no quotes."""
    used: list[Variable] = []
    bare = sorted((name for name in variables if name[:1].isalpha()), key=len, reverse=True)
    columns = rf"(?<![\w.])(?P<bare>{'|'.join(map(re.escape, bare))})(?![\w(.]|=[^=])"

    def alias(found: re.Match[str]) -> str:
        name = found["ticked"] or found["quoted"] or found["bare"]
        if name is None:
            return found[0]
        one = named(variables, name, "The formula")
        one.check_numbers()
        used.extend([one] * (one not in used))
        return f"_v{used.index(one)}_"

    aliased = re.sub(rf"""{_QUOTED}|{columns}|"[^"]*"|'[^']*'""", alias, str(text))
    outcome, tilde, predictors = aliased.partition("~")
    if not (tilde and outcome.strip() and predictors.strip()):
        raise SamewiseError(
            f"{text!r} is not a formula. Write the outcome, a tilde and the predictors, as in "
            '"right_income ~ left_age + left_sex".'
        )
    code = re.sub(r""""[^"]*"|'[^']*'""", "", aliased)
    for word in re.findall(r"(?<![\w.])[^\W\d]\w*(?![\w(.]|\s*=[^=])", code):
        if not (_ALIAS.fullmatch(word) or iskeyword(word) or word in _patsy().builtins.__all__):
            named(variables, word, "The formula")
    return Formula(text, outcome, predictors, tuple(used))


@contextmanager
def _explained(formula: Formula) -> Iterator[None]:
    try:
        with np.errstate(all="ignore"):
            yield
    except Exception as error:  # A formula is Python, and may raise anything.
        cause = formula.spelled(getattr(error, "message", None) or str(error)).rstrip(". ")
        raise SamewiseError(
            f"Cannot work out {formula.text!r}: {cause}. Check the formula, and that what it "
            "calculates with is a number."
        ) from error


def _data(formula: Formula, levels: Mapping[Variable, Any], pairs: Pairs) -> dict[str, Any]:
    data = {}
    for place, one in enumerate(formula.variables):
        rows = pairs[one.side]
        if one not in levels:
            data[f"_v{place}_"] = one.values[rows]
            continue
        found = levels[one]
        # Whole numbers are called 2, as they are typed, and not 2.0.
        titles = one.levels[found] if one.numbers is None else found.astype(np.int64)
        codes = np.searchsorted(found, one.values[rows])
        data[f"_v{place}_"] = pandas().Series(pandas().Categorical.from_codes(codes, list(titles)))
    return data


@dataclass(frozen=True)
class Design:
    """The formula, as it was set up on the links."""

    formula: Formula
    # For each variable that is a category, the codes or the whole numbers that the links have.
    levels: Mapping[Variable, Any]
    outcome: Any
    predictors: Any

    @property
    def terms(self) -> list[str]:
        return [self.formula.spelled(name) for name in self.predictors.column_names]

    @property
    def event(self) -> str | None:
        """Of an outcome's two categories, the one that counts as 1."""
        (factor,) = self.outcome.factor_infos.values()
        return str(factor.categories[1]) if factor.categories else None

    def _matrix(self, info: Any, pairs: Pairs) -> Floats:
        data = _data(self.formula, self.levels, pairs)
        if not info.factor_infos:
            return np.ones((pairs.size, len(info.column_names)))
        with _explained(self.formula):
            keeping = _patsy().NAAction(NA_types=[])
            matrix = np.asarray(_patsy().build_design_matrices([info], data, keeping)[0])
        if len(matrix) != pairs.size:
            raise SamewiseError(
                f"A term of {self.formula.text!r} does not give one value for each row. Remove it."
            )
        return matrix

    def y(self, pairs: Pairs) -> Floats:
        return self._matrix(self.outcome, pairs)[:, -1]

    def x(self, pairs: Pairs) -> Floats:
        return self._matrix(self.predictors, pairs)

    def fits(self, side: int, rows: int) -> Bools:
        """Which rows of a file have all their values, and no category that the links lack."""
        fits = np.ones(rows, bool)
        for one in (one for one in self.formula.variables if one.side == side):
            fits &= one.known
            if one in self.levels:
                fits &= np.isin(one.values, self.levels[one])
        return fits


def _levels(formula: Formula, links: Pairs) -> dict[Variable, Any]:
    levels, code = {}, f"{formula.outcome}~{formula.predictors}"
    for place, one in enumerate(formula.variables):
        values = one.values[links[one.side]]
        asked = len(re.findall(rf"\bC\(\s*_v{place}_\s*[,)]", code)) == code.count(f"_v{place}_")
        if one.numbers is None or (asked and (values % 1 == 0).all()):
            levels[one] = np.unique(values)
            if one in formula.within(formula.predictors):
                one.check_levels(len(levels[one]))
    return levels


def set_up(formula: Formula, links: Pairs) -> Design:
    """Learn the categories, and the means and knots of any transformation, from the links."""
    levels = _levels(formula, links)
    data, names = _data(formula, levels, links), _patsy().EvalEnvironment([_FUNCTIONS])
    with _explained(formula):
        whole = _patsy().ModelDesc.from_formula(f"{formula.outcome}~{formula.predictors}")
        sides = [whole.lhs_termlist, whole.rhs_termlist]
        outcome, predictors = _patsy().design_matrix_builders(sides, lambda: iter([data]), names)
    factors, name = list(outcome.factor_infos.values()), formula.spelled(formula.outcome).strip()
    if len(factors) != 1 or (factors[0].num_columns or 1) != 1:
        raise SamewiseError(f"{name!r} is not one outcome. Write a sum as I(a + b).")
    if (found := factors[0].categories) and len(found) != 2:
        raise SamewiseError(
            f"The outcome {name!r} is text with {len(found):,} different values, such as "
            f"{found[0]!r}. A regression needs a number or two categories. Single one out, as in "
            f"I({name} == {found[0]!r}), or use crosstab."
        )
    for factor, info in predictors.factor_infos.items():
        for one in formula.within(factor.code):
            one.check_levels(len(info.categories or ()))
    if not 0 < (terms := len(predictors.column_names)) <= _MOST_TERMS:
        raise SamewiseError(
            f"The formula has {terms:,} coefficients. Give it from 1 to {_MOST_TERMS:,}."
        )
    return Design(formula, levels, outcome, predictors)
