"""The options that every job shares, checked before any work is done."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, TypeVar, cast

from samewise.core.errors import SamewiseError
from samewise.core.model import Model
from samewise.fields.aliases import alias_table
from samewise.fields.census import Census
from samewise.fields.cleaned import Cleaned
from samewise.fields.registry import kind_of
from samewise.jobs import forms
from samewise.jobs.forms import Names as Names
from samewise.jobs.forms import Same as Same
from samewise.jobs.keywords import OPTIONS
from samewise.tables import PathLike, TableLike, read_table

T = TypeVar("T", bound=str)


@dataclass(frozen=True)
class Guidance:
    """What a user knows about the matches, and how it is to be learned."""

    # A method's name, or a classifier with scikit-learn's interface.
    method: Any = "auto"
    labels: TableLike | None = None
    train_on: str | None = None
    rules: tuple[str, ...] = ()
    vetoes: tuple[str, ...] = ()
    features: tuple[str, ...] = ()

    def __post_init__(self) -> None:
        if self.rules and self.method not in ("auto", "rules"):
            raise SamewiseError("--rule belongs to --method rules. Leave out one of the two.")
        if self.rules and (self.train_on or self.features):
            raise SamewiseError("Rules are not trained. Leave out --train-on and --feature.")
        if self.features and self.method == "em":
            raise SamewiseError("--method em has features of its own. Leave out --feature.")

    @property
    def teaches(self) -> bool:
        return self.labels is not None or self.train_on is not None

    @property
    def classifies(self) -> bool:
        return bool(self.features) or self.method not in ("auto", "em", "rules")

    @property
    def given(self) -> bool:
        conditions = self.rules or self.vetoes or self.features
        return self.teaches or bool(conditions) or self.method not in ("auto", "em")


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
    guidance: Guidance = field(default_factory=Guidance)
    # Where the tables are only some of the records, counts their values among all.
    census: Callable[[Sequence[Cleaned]], Census] | None = None

    def __post_init__(self) -> None:
        for role in self.fields.values():
            kind_of(role)
        forms.PROBABILITY.check("--threshold", self.threshold)
        if both := set(self.use) & set(self.ignore):
            raise SamewiseError(f"{min(both)!r} is under both --use and --ignore. Keep one.")
        if self.model and (self.fields or self.use or self.ignore or self.same):
            raise SamewiseError(
                "A saved model already says which columns count and how. "
                "Leave out --field, --use, --ignore and --same, or leave out --model."
            )


def for_tables(link: bool, cardinality: str, unique_within: str | None) -> dict[str, Any]:
    """Of the option for two tables and the option for one, the one that applies."""
    if unique_within is not None if link else cardinality != "auto":
        raise SamewiseError(
            "--cardinality is for two tables, and --unique-within for one. Leave out the other."
        )
    return {"cardinality": cardinality} if link else {"unique_within": unique_within}


def names(given: Names) -> tuple[str, ...]:
    if given is None:
        return ()
    if not isinstance(given, Iterable):
        raise SamewiseError(f"Expected a name or a list of names, not {given!r}.")
    return (given,) if isinstance(given, str) else tuple(given)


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


def flag_of(keyword: str) -> str:
    """The command's name for a job's keyword."""
    return OPTIONS[keyword].flag if keyword in OPTIONS else f"--{keyword.replace('_', '-')}"


def as_arguments(keyword: str, value: Any) -> list[str]:
    """The words that give a keyword its value on the command line."""
    if value is True:
        return [flag_of(keyword)]
    if isinstance(value, dict):
        value = [f"{key}={one}" for key, some in value.items() for one in several(some)]
    return [word for one in several(value) for word in (flag_of(keyword), str(one))]


def one_of(given: str, choices: Sequence[T], option: str) -> T:
    for choice in choices:
        if given == choice:
            return choice
    raise SamewiseError(f"--{option} is one of {', '.join(choices)}, not {given!r}.")
