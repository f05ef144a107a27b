"""Conditions and measures that a user writes, on the columns of a pair's two records.

A missing value makes a comparison unknown, as in SQL, and an unknown condition does not hold.
"""

import ast
import operator
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import reduce
from itertools import pairwise
from typing import Any

import numpy as np
import polars as pl

from samewise import distances
from samewise.comparing.syntax import SIDES, Syntax
from samewise.core.arrays import Bools, Floats, Indices
from samewise.core.pairs import Pairs, Shape
from samewise.fields import number
from samewise.fields.cleaning import fold
from samewise.fields.column import Column, encode, stack
from samewise.fields.registry import kind_of

Measure = Callable[[Pairs], pl.Series]

_DISTANCES = ("jaro_winkler", "jaro", "levenshtein", "damerau", "affine_gap", "jaccard")
_FUNCTIONS = (*_DISTANCES, "equal", "difference", "present", "missing", "contains", "digits", "abs")
_OPERATORS: dict[type, Callable[[Any, Any], Any]] = {
    ast.Add: operator.add,
    ast.Sub: operator.sub,
    ast.Mult: operator.mul,
    ast.Div: operator.truediv,
    ast.Eq: operator.eq,
    ast.NotEq: operator.ne,
    ast.Lt: operator.lt,
    ast.LtE: operator.le,
    ast.Gt: operator.gt,
    ast.GtE: operator.ge,
    ast.And: operator.and_,
    ast.Or: operator.or_,
}


@dataclass(frozen=True)
class _Text:
    """A column as one side has it, or as both do. A constant is a column of one row."""

    column: Column
    side: int | None
    constant: bool = False

    def at(self, by_row: Indices | Floats, pairs: Pairs) -> Indices | Floats:
        return by_row[np.zeros(pairs.size, int) if self.constant else pairs[self.side or 0]]

    def cells(self, pairs: Pairs) -> pl.Series:
        return replace(self.column, codes=np.asarray(self.at(self.column.codes, pairs))).cells()


def comparable(values: pl.Series) -> pl.Series:
    """Conditions mind neither letter case, accents nor spacing."""
    return fold(values).str.replace_all(r"\s+", " ").str.strip_chars()


def _magnitudes(column: Column) -> Floats:
    """Numbers; or dates as years with a fraction, so that a date and a year can be compared."""
    dated = column.values.str.contains(r"\d[-/.]\d+[-/.]\d|^\d{4}-\d\d$|[a-z]{3}.*\d{4}")
    if 2 * dated.sum() <= len(dated):
        return column.spread(number.parse(column.values).to_numpy(), np.nan)
    parts = kind_of("date").clean(column.values, "date")
    year, month, day = (parts[p].cast(pl.Float64, strict=False) for p in ("year", "month", "day"))
    years = year + (month.fill_null(1) - 1) / 12 + (day.fill_null(1) - 1) / 372
    return column.spread(years.to_numpy(), np.nan)


@dataclass(frozen=True)
class _Reader:
    syntax: Syntax
    columns: Mapping[str, Column]

    def text(self, node: ast.expr) -> _Text | None:
        if named := self.syntax.column(node):
            return _Text(self.columns[named[1]], named[0])
        match node:
            case ast.Constant(str(value)):
                return _Text(encode(comparable(pl.Series([value]))), 0, constant=True)
            case ast.Call(ast.Name("digits"), [inner], []):
                return self._changed(inner, lambda values: values.str.replace_all("[^0-9]", ""))
            case ast.Subscript(inner, ast.Slice(lower, upper, None)):
                start, stop = self._place(lower), self._place(upper)
                return self._changed(
                    inner, lambda v: (v if stop is None else v.str.head(stop)).str.slice(start or 0)
                )
        return None

    def _place(self, node: ast.expr | None) -> int | None:
        written = ast.unparse(node) if node else None
        if written and not (written.removeprefix("-").isdigit() and len(written) < 6):
            raise self.syntax.wrong("a slice takes whole numbers, as in year[:3].")
        return int(written) if written else None

    def _changed(self, node: ast.expr, change: Callable[[pl.Series], pl.Series]) -> _Text:
        text = self._needed(node)
        return replace(text, column=text.column.map(change))

    def _needed(self, node: ast.expr) -> _Text:
        if text := self.text(node):
            return text
        raise self.syntax.wrong(f"{ast.unparse(node)} is no text. Put a column or 'text' there.")

    def _sided(self, text: _Text) -> _Text:
        if text.side is None:
            name = next(name for side, name in self.syntax.columns() if side is None)
            raise self.syntax.wrong(f"say whose value is meant, as in left.{name} or right.{name}.")
        return text

    def _two(self, nodes: Sequence[ast.expr]) -> tuple[_Text, _Text]:
        """Two texts, or one column as each side has it."""
        texts = [self._needed(node) for node in nodes]
        if len(texts) == 1 and texts[0].side is None:
            return replace(texts[0], side=0), replace(texts[0], side=1)
        if len(texts) != 2:
            raise self.syntax.wrong("a comparison takes one column, or left.one and right.other.")
        return self._sided(texts[0]), self._sided(texts[1])

    def equality(self, node: ast.expr) -> tuple[_Text, _Text] | None:
        """The two texts that a node says are equal, with one set of codes."""
        match node:
            case ast.Call(ast.Name("equal"), nodes, []):
                one, other = self._two(nodes)
            case ast.Compare(a, [ast.Eq()], [b]) if self.text(a) and self.text(b):
                one, other = self._two([a, b])
            case _ if self.text(node):
                one, other = self._two([node])
            case _:
                return None
        both = stack([one.column, other.column])
        first, second = np.split(both.codes, [len(one.column.codes)])
        return (
            replace(one, column=Column(first, both.values)),
            replace(other, column=Column(second, both.values)),
        )

    def _quantity(self, text: _Text) -> Measure:
        values = _magnitudes(self._sided(text).column)
        if len(text.column.values) and np.isnan(values).all():
            raise self.syntax.wrong("a text is used as a number or a date. Compare it with =.")
        return lambda pairs: pl.Series(text.at(values, pairs), nan_to_null=True)

    def quantity(self, node: ast.expr) -> Measure:
        if text := self.text(node):
            return self._quantity(text)
        match node:
            case ast.Constant(int(value) | float(value)) if abs(value) < 1e300:
                return lambda pairs: pl.repeat(float(value), pairs.size, eager=True)
            case ast.UnaryOp(ast.USub(), inner):
                return _applied(operator.neg, self.quantity(inner))
            case ast.Call(ast.Name("abs"), [inner], []):
                return _applied(abs, self.quantity(inner))
            case ast.BinOp(a, sign, b) if type(sign) in _OPERATORS:
                found = _applied(_OPERATORS[type(sign)], self.quantity(a), self.quantity(b))
                return _applied(lambda values: values.fill_nan(None), found)
            case ast.Call(ast.Name("difference"), nodes, []):
                return _applied(lambda a, b: abs(a - b), *map(self._quantity, self._two(nodes)))
            case ast.Call(ast.Name(name), nodes, []) if name in _DISTANCES:
                cells = (text.cells for text in self._two(nodes))
                found = _applied(getattr(distances, name), *cells)
                return _applied(lambda v: pl.Series(v, dtype=pl.Float64).fill_nan(None), found)
        return _applied(lambda values: values.cast(pl.Float64), self.truth(node))

    def _compared(self, a: ast.expr, sign: ast.cmpop, b: ast.expr) -> Measure:
        if isinstance(sign, ast.NotIn | ast.NotEq):
            opposite = ast.In() if isinstance(sign, ast.NotIn) else ast.Eq()
            return _applied(operator.invert, self._compared(a, opposite, b))
        if isinstance(sign, ast.In):
            items = b.elts if isinstance(b, ast.Tuple | ast.List) and b.elts else [b]
            if not all(isinstance(item, ast.Constant) for item in items):
                raise self.syntax.wrong("`in` takes a list of values, as in ('a', 'b').")
            return _joined(operator.or_, [self._compared(a, ast.Eq(), item) for item in items])
        if isinstance(sign, ast.Eq) and self.text(a) and self.text(b):
            return self.truth(ast.Compare(a, [sign], [b]))
        if type(sign) not in _OPERATORS:
            raise self.syntax.wrong("`is` is no comparison. Use =, present() or missing().")
        return _applied(_OPERATORS[type(sign)], self.quantity(a), self.quantity(b))

    def _present(self, node: ast.expr) -> Measure:
        text = self._needed(node)
        sides = self._two([node]) if text.side is None else [text]
        return _joined(operator.and_, [_applied(pl.Series.is_not_null, s.cells) for s in sides])

    def truth(self, node: ast.expr) -> Measure:
        if equal := self.equality(node):
            return _applied(operator.eq, *(_codes(text) for text in equal))
        match node:
            case ast.BoolOp(sign, nodes):
                return _joined(_OPERATORS[type(sign)], [self.truth(one) for one in nodes])
            case ast.UnaryOp(ast.Not(), inner):
                return _applied(operator.invert, self.truth(inner))
            case ast.Compare(first, signs, rest):
                steps = zip(pairwise([first, *rest]), signs, strict=True)
                return _joined(operator.and_, [self._compared(a, s, b) for (a, b), s in steps])
            case ast.Call(ast.Name("present"), [inner], []):
                return self._present(inner)
            case ast.Call(ast.Name("missing"), [inner], []):
                return _applied(operator.invert, self._present(inner))
            case ast.Call(ast.Name("contains"), [a, b], []):
                cells = (text.cells for text in self._two([a, b]))
                return _applied(lambda whole, part: whole.str.contains(part, literal=True), *cells)
        raise self.syntax.wrong(
            f"{ast.unparse(node)} is no condition. Compare with =, <, > or in, and join with "
            f"and, or and not. The functions are {', '.join(_FUNCTIONS)}."
        )


def _codes(text: _Text) -> Measure:
    return lambda pairs: pl.Series(text.at(text.column.codes, pairs)).replace(-1, None)


def _applied(function: Callable[..., Any], *operands: Measure) -> Measure:
    return lambda pairs: function(*(operand(pairs) for operand in operands))


def _joined(function: Callable[[Any, Any], Any], operands: Sequence[Measure]) -> Measure:
    return lambda pairs: reduce(function, (operand(pairs) for operand in operands))


def any_holds(
    conditions: Sequence[Syntax], columns: Mapping[str, Column], shape: Shape
) -> Callable[[Pairs], Bools]:
    """Whether any condition holds. In one table, either record may play the left."""
    either = _joined(operator.or_, [_Reader(one, columns).truth(one.tree) for one in conditions])
    sided = any(side is not None for one in conditions for side, _ in one.columns())

    def holds(pairs: Pairs) -> Bools:
        found = either(pairs)
        if sided and shape.right is None:
            found |= either(Pairs(pairs.right, pairs.left))
        return found.fill_null(False).to_numpy()

    return holds


def measures(
    written: Sequence[Syntax], columns: Mapping[str, Column]
) -> Callable[[Pairs], dict[str, Floats]]:
    """Each expression as a feature: a number, 1 or 0 for a condition, and -1 where unknown."""

    def read(one: Syntax) -> Measure:
        reader = _Reader(one, columns)
        return reader.truth(one.tree) if reader.text(one.tree) else reader.quantity(one.tree)

    found = {one.text: read(one) for one in written}
    return lambda pairs: {
        name: measure(pairs).cast(pl.Float64).fill_null(-1).clip(-1e30, 1e30).to_numpy()
        for name, measure in found.items()
    }


def join_keys(rule: Syntax, columns: Mapping[str, Column], shape: Shape) -> list[list[Indices]]:
    """For each alternative of a rule, the codes on which all of its pairs agree."""

    def operands(node: ast.expr, sign: type) -> list[ast.expr]:
        if isinstance(node, ast.BoolOp) and isinstance(node.op, sign):
            return [one for value in node.values for one in operands(value, sign)]
        return [node]

    def key(node: ast.expr) -> list[Indices]:
        texts = _Reader(rule, columns).equality(node) or ()
        by_side = {text.side: text.column.codes for text in texts if not text.constant}
        if len(by_side) < len(SIDES):
            return []
        if shape.right is None:
            return [by_side[0]] if np.array_equal(by_side[0], by_side[1]) else []
        return [np.append(by_side[0][: shape.left], by_side[1][shape.left :])]

    return [
        [codes for part in operands(alternative, ast.And) for codes in key(part)]
        for alternative in operands(rule.tree, ast.Or)
    ]
