"""The options that every job shares, checked before any work is done."""

import os
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from numbers import Real
from typing import TypeVar, cast

from samewise.core.errors import SamewiseError
from samewise.core.model import Model
from samewise.fields.aliases import alias_table
from samewise.fields.registry import kind_of
from samewise.tables import TableLike, read_table

T = TypeVar("T", bound=str)

PathLike = str | os.PathLike[str]
Names = str | Iterable[str] | None
# `LEFT=RIGHT` texts, or a mapping from each left column to one or several right ones.
Same = str | Iterable[str] | Mapping[str, str | Sequence[str]] | None


@dataclass(frozen=True)
class Options:
    id: str | None = None
    fields: Mapping[str, str] = field(default_factory=dict)
    use: tuple[str, ...] = ()
    ignore: tuple[str, ...] = ()
    same: tuple[tuple[str, str], ...] = ()
    block: tuple[str, ...] = ()
    threshold: float | None = None
    model: Model | PathLike | None = None
    aliases: Mapping[str, str] = field(default_factory=dict)
    unique_within: str | None = None

    def __post_init__(self) -> None:
        for role in self.fields.values():
            kind_of(role)
        if self.threshold is not None and not (
            isinstance(self.threshold, Real) and 0 < float(self.threshold) <= 1
        ):
            raise SamewiseError(
                f"The threshold is a probability, above 0 and at most 1, not {self.threshold!r}."
            )
        if both := set(self.use) & set(self.ignore):
            raise SamewiseError(f"{min(both)!r} is under both --use and --ignore. Keep one.")
        if self.model and (self.fields or self.use or self.ignore or self.same):
            raise SamewiseError(
                "A saved model already says which columns count and how. "
                "Leave out --field, --use, --ignore and --same, or leave out --model."
            )


def names(given: Names) -> tuple[str, ...]:
    return (given,) if isinstance(given, str) else tuple(given or ())


def read_aliases(table: TableLike | None) -> dict[str, str]:
    return {} if table is None else alias_table(read_table(table))


def several(tables: TableLike | Sequence[TableLike] | None) -> list[TableLike]:
    if isinstance(tables, list | tuple):
        return list(tables)
    return [] if tables is None else [cast(TableLike, tables)]


def equation(text: str, option: str, form: str) -> tuple[str, str]:
    left, _, right = text.rpartition("=")
    if not left or not right:
        raise SamewiseError(f"--{option} takes {form}, not {text!r}.")
    return left, right


def same_columns(given: Same) -> tuple[tuple[str, str], ...]:
    if isinstance(given, Mapping):
        return tuple((left, right) for left, rights in given.items() for right in names(rights))
    return tuple(equation(text, "same", "LEFT=RIGHT") for text in names(given))


def one_of(given: str, choices: Sequence[T], option: str) -> T:
    for choice in choices:
        if given == choice:
            return choice
    raise SamewiseError(f"--{option} is one of {', '.join(choices)}, not {given!r}.")
