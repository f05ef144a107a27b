"""Writing Stata files."""

import re
import warnings
from collections.abc import Mapping, Sequence
from itertools import count
from pathlib import Path
from typing import NamedTuple

import polars as pl
from anyascii import anyascii

from samewise.core.errors import SamewiseError
from samewise.core.extras import needing
from samewise.tables.codebook import Codebook, Variable
from samewise.tables.epochs import to_stata_count
from samewise.tables.text import as_whole_text
from samewise.tables.values import EXACT_IN_DOUBLE, as_doubles

_NAME_LENGTH, _LABEL_LENGTH = 32, 80
_RESERVED = re.compile(
    r"_all|_b|byte|_coef|_cons|double|float|if|in|int|long|_n|_N|_pi|_pred|_rc|_se|_skip|"
    r"str\d+|strL|using|with"
)
# Above this, an integer is one of Stata's missing values.
_MAX_LONG = 2_147_483_620


class _Stored(NamedTuple):
    values: pl.Series
    format: str = ""
    labels: Mapping[int, str] = {}


def write_stata(table: pl.DataFrame, path: Path, codebook: Codebook) -> None:
    with needing("stata"):
        import pyreadstat

    stored, labels = {}, {}
    for column, name in zip(table, _names(table.columns), strict=True):
        variable = codebook.get(column.name, Variable())
        stored[name] = _stored(column.alias(""), variable)
        old_name = "" if name == column.name else column.name
        labels[name] = (variable.label or old_name)[:_LABEL_LENGTH]
    try:
        pyreadstat.write_dta(
            pl.DataFrame({name: one.values for name, one in stored.items()}),
            path,
            version=14,  # the first with Unicode, and the last that every edition opens
            column_labels=labels,
            variable_value_labels={name: dict(one.labels) for name, one in stored.items()},
            variable_format={name: one.format for name, one in stored.items()},
        )
    except (pyreadstat.ReadstatError, pyreadstat.PyreadstatError) as error:
        raise SamewiseError(f"{error}. Check the free space, or try another format.") from error


def _names(columns: Sequence[str]) -> list[str]:
    """Names that Stata allows. Those that it allows already stay."""
    taken = {name for name in columns if name == _allowed(name)}
    renamed = {}
    for name in (name for name in columns if name != _allowed(name)):
        stem = _allowed(name)
        ends = (f"_{number}" if number > 1 else "" for number in count(1))
        tries = (stem[: _NAME_LENGTH - len(end)] + end for end in ends)
        renamed[name] = next(one for one in tries if one not in taken)
        taken.add(renamed[name])
    if renamed:
        some = ", ".join(f"{old!r} is {new}" for old, new in list(renamed.items())[:5])
        more = f", and {len(renamed) - 5} more" if len(renamed) > 5 else ""
        warnings.warn(f"Columns were renamed for Stata: {some}{more}.", stacklevel=2)
    return [renamed.get(name, name) for name in columns]


def _allowed(name: str) -> str:
    plain = name if name.isidentifier() else re.sub(r"\W+", "_", anyascii(name)).strip("_")
    if not plain.isidentifier() or _RESERVED.fullmatch(plain):
        plain = f"v_{plain}"
    return plain[:_NAME_LENGTH]


def _stored(column: pl.Series, variable: Variable) -> _Stored:
    dtype = column.dtype
    if dtype in (pl.Date, pl.Time, pl.Datetime):
        return _Stored(*to_stata_count(column))
    if isinstance(dtype, pl.Enum):
        variable = Variable(codes={label: code for code, label in enumerate(dtype.categories, 1)})
    if variable.codes and (coded := _coded(as_whole_text(column), variable.codes)):
        return coded
    if dtype.is_numeric() or dtype == pl.Boolean:
        numbers = as_doubles(column)
        # A month or a quarter is a plain number but for its format.
        form = variable.stata_format if variable.stata_format.startswith("%t") else ""
        if dtype.is_float() and numbers.is_finite().all():
            return _Stored(numbers, form)
        if (numbers.abs() < EXACT_IN_DOUBLE).all():
            numbers = _narrowed(numbers)
            # Stata's default format would show a long id as 1.235e+10.
            is_long = dtype.is_integer() and numbers.dtype == pl.Float64
            return _Stored(numbers, form or ("%16.0f" if is_long else ""))
    # Stata's missing text is the empty one.
    return _Stored(as_whole_text(column).fill_null(""))


def _narrowed(numbers: pl.Series) -> pl.Series:
    fits = ((numbers == numbers.round()) & (numbers.abs() <= _MAX_LONG)).all()
    return numbers.cast(pl.Int32) if fits else numbers


def _coded(text: pl.Series, codes: Mapping[str, float]) -> _Stored | None:
    """Labels as their codes again; nothing if the column has other words among them."""
    unlabelled = text.filter(~text.is_in(list(codes))).drop_nulls().unique()
    numbers = unlabelled.cast(pl.Float64, strict=False)
    if not numbers.is_finite().fill_null(False).all():
        return None
    # Stacked files may use one code for two things, and SPSS labels fractions, as Stata cannot.
    taken, labels = set(numbers), {}
    free = (code for code in count(1) if code not in taken and code not in codes.values())
    for label, code in codes.items():
        kept = code not in taken and abs(code) <= _MAX_LONG and code == int(code)
        labels[int(code) if kept else next(free)] = label
        taken.add(code)
    values = text.replace(list(labels.values()), list(map(str, labels))).cast(pl.Float64)
    return _Stored(_narrowed(values), labels=labels)
