"""The values that options take: a type for editors, and a check for when the job is called.

The command reads this file to show its help, so it imports no heavy library.
"""

import os
from collections.abc import Callable, Collection, Hashable, Iterable, Mapping, Sequence
from dataclasses import replace
from math import isfinite
from numbers import Integral, Real
from typing import TYPE_CHECKING, Annotated, Any, Literal, TypeAlias, get_args

from samewise.core.keywords import Form
from samewise.core.model import Cardinality, Model

if TYPE_CHECKING:
    from samewise.tables import PathLike, TableLike


def _is_text(value: object) -> bool:
    return isinstance(value, str)


def _is_path(value: object) -> bool:
    return isinstance(value, str | os.PathLike)


def _is_table(value: object) -> bool:
    """Told without importing Polars, pandas or Arrow."""
    return _is_path(value) or hasattr(type(value), "columns")


def _are_tables(value: object) -> bool:
    return all(map(_is_table, value if isinstance(value, list | tuple) else [value]))


def _are_texts(value: object) -> bool:
    return isinstance(value, Collection) and all(map(_is_text, value))


def _are_pairs(value: object) -> bool:
    return _are_texts(value) and (
        not isinstance(value, Mapping) or all(map(_are_texts, value.values()))
    )


def _is_method(value: object) -> bool:
    if isinstance(value, str | type):
        return value in get_args(MethodName)
    return hasattr(value, "predict_proba") or hasattr(value, "decision_function")


def number(expected: str, within: Callable[[Any], bool], typed_as: type = float) -> Form:
    kind = Integral if typed_as is int else Real

    def accepts(value: Any) -> bool:
        is_number = isinstance(value, kind) and not isinstance(value, bool)
        return is_number and isfinite(value) and within(value)

    return Form(expected, accepts, typed_as)


def choice(literal: Any) -> Form:
    """The first is the default."""
    names = get_args(literal)
    expected = f"one of {', '.join(names)}"
    return Form(expected, lambda v: _is_text(v) and v in names, default=names[0], choices=names)


TEXT = Form("a text", _is_text)
NAMES = Form("a text or a list of texts", _are_texts, list[str])
FLAG = Form("True or False", lambda v: isinstance(v, Hashable) and v in (True, False), bool, False)
FILE = Form("a file's path", _is_path)
TABLE = Form("a path or a table", _is_table, is_input=True)
NUMBER = number("a number", lambda _: True)
COUNT = number("a whole number above 0", lambda count: count > 0, int)
THREADS = number("a whole number from 1 to 1024", lambda count: 0 < count <= 1024, int)
PROBABILITY = number("a probability, above 0 and at most 1", lambda chance: 0 < chance <= 1)
DICT = Form("a dict with texts as keys", lambda v: isinstance(v, Mapping) and _are_texts(v), dict)

Text: TypeAlias = Annotated[str | None, TEXT]
Names: TypeAlias = Annotated[str | Iterable[str] | None, NAMES]
Flag: TypeAlias = Annotated[bool, FLAG]
File: TypeAlias = Annotated["PathLike | None", FILE]
Table: TypeAlias = Annotated["TableLike | None", TABLE]
Tables: TypeAlias = Annotated[
    "TableLike | Sequence[TableLike] | None",
    replace(TABLE, accepts=_are_tables, typed_as=list[str]),
]
Number: TypeAlias = Annotated[float | None, NUMBER]
Probability: TypeAlias = Annotated[float | None, PROBABILITY]
Cost: TypeAlias = Annotated[float | None, number("a number above 0", lambda cost: cost > 0)]
TextFor: TypeAlias = Annotated[Mapping[str, str] | None, DICT]
NumberFor: TypeAlias = Annotated[Mapping[str, float | str] | None, DICT]

Same: TypeAlias = Annotated[
    str | Iterable[str] | Mapping[str, str | Sequence[str]] | None,
    Form("LEFT=RIGHT, a list of those, or a dict", _are_pairs, list[str]),
]
Nicknames: TypeAlias = Annotated[
    "Mapping[str, str | Sequence[str]] | TableLike | None",
    Form("a path, a table or a dict", lambda v: _is_table(v) or DICT.accepts(v), is_input=True),
]
SavedModel: TypeAlias = Annotated[
    "Model | PathLike | None",
    Form(
        "a path or a result's model", lambda v: _is_path(v) or isinstance(v, Model), is_input=True
    ),
]
MinPoints: TypeAlias = Annotated[int, replace(COUNT, default=3)]
SampleSize: TypeAlias = Annotated[
    int | None, number("a count of at least 2 pairs", lambda count: count >= 2, int)
]
Threads: TypeAlias = Annotated[int | None, THREADS]
Size: TypeAlias = Annotated[
    str | int | None, Form("a size such as 4GB or 800MB", lambda v: isinstance(v, str | Real))
]
Callback: TypeAlias = Annotated[
    Callable[[str, int, int], None] | None, Form("a function", callable)
]

MethodName = Literal["auto", "em", "rules", "logistic", "forest", "boosted", "tuned"]
_METHODS = (
    f"one of {', '.join(get_args(MethodName))}, "
    "or in Python a classifier that has predict_proba or decision_function"
)
Method: TypeAlias = Annotated[
    MethodName | Any, replace(choice(MethodName), expected=_METHODS, accepts=_is_method)
]

PanelMethodName = Literal["weighted", "em", "logistic"]
# Without a default, as a saved model has a method of its own.
PanelMethod: TypeAlias = Annotated[
    PanelMethodName | None, replace(choice(PanelMethodName), default=None)
]

_Resolver = Literal["average", "components", "dbscan"]
_Cardinality = Literal["auto", Cardinality]
_Keep = Literal["linked", "left", "right", "all"]
_Engine = Literal["auto", "local", "spark"]
Resolver: TypeAlias = Annotated[_Resolver, choice(_Resolver)]
ChosenCardinality: TypeAlias = Annotated[_Cardinality, choice(_Cardinality)]
Keep: TypeAlias = Annotated[_Keep, choice(_Keep)]
Engine: TypeAlias = Annotated[_Engine, choice(_Engine)]
