"""Columns from Python values of any mix of types, as JSON and pandas hold them."""

import datetime as dt
import json
from collections.abc import Sequence
from decimal import Decimal
from itertools import accumulate, chain
from types import NoneType
from typing import Any

import polars as pl

from samewise.tables.limits import check_depth

_PLAIN = {str, bool, int, float, bytes, Decimal, dt.date, dt.datetime, dt.time, dt.timedelta}
EXACT_IN_DOUBLE = 2**53


def column_of(values: Sequence[Any], depth: int = 0) -> pl.Series:
    """The values under the one type that holds them all, or else as text."""
    check_depth(depth)
    types = set(map(type, values)) - {NoneType}
    if not types <= _PLAIN | {list, dict}:
        values = [_plain(value) for value in values]
        types = set(map(type, values)) - {NoneType}
    if not types:
        return pl.Series(values, dtype=pl.String)
    if list in types:
        # Exports often write a list of one as the bare value.
        return _lists([v if v is None or type(v) is list else [v] for v in values], depth)
    if types == {int, float}:
        if all(abs(value) <= EXACT_IN_DOUBLE for value in values if type(value) is int):
            return pl.Series(values, dtype=pl.Float64)
    elif len(types) == 1 and types <= _PLAIN and not _in_several_zones(values, types):
        try:
            return pl.Series(values, dtype=pl.Int64 if types == {int} else None)
        except (TypeError, ValueError, OverflowError, RuntimeError, pl.exceptions.PolarsError):
            pass  # such as integers past 64 bits: text holds them
    return pl.Series([_text(value, depth) for value in values], dtype=pl.String)


def whole_if_possible(numbers: pl.Series) -> pl.Series:
    """Excel, SAS and SPSS have one type for all numbers."""
    whole = ((numbers == numbers.round()) & (numbers.abs() < 2.0**63)).all()
    return numbers.cast(pl.Int64) if whole else numbers


def as_doubles(numbers: pl.Series) -> pl.Series:
    """With null for NaN. By way of text, a Float32 0.1 does not become 0.10000000149."""
    exact = numbers.cast(pl.String) if numbers.dtype == pl.Float32 else numbers
    return exact.cast(pl.Float64).fill_nan(None)


def bytes_as_text(value: bytes) -> str:
    try:
        return value.decode()
    except UnicodeDecodeError:
        return "0x" + value.hex()


def _in_several_zones(values: Sequence[Any], types: set[type]) -> bool:
    return types == {dt.datetime} and len({str(value.tzinfo) for value in values if value}) > 1


def _lists(values: Sequence[list[Any] | None], depth: int) -> pl.Series:
    items = column_of(list(chain.from_iterable(filter(None, values))), depth + 1)
    flat = items.to_list()
    ends = accumulate(len(value or ()) for value in values)
    return pl.Series(
        [
            None if value is None else flat[end - len(value) : end]
            for value, end in zip(values, ends, strict=True)
        ],
        dtype=pl.List(items.dtype),
    )


def _plain(value: Any) -> Any:
    if isinstance(value, tuple):
        return list(value)
    if isinstance(value, set | frozenset):
        return sorted(value, key=str)
    if hasattr(value, "to_pydatetime"):
        return value.to_pydatetime()
    return value.tolist() if hasattr(value, "tolist") else value


def _text(value: Any, depth: int) -> str | None:
    """One value, spelled as `as_text` spells a column of its type."""
    match value:
        case None | str():
            return value
        case bool():
            return str(value).lower()
        case float() if value != value:
            return None
        case float() if value.is_integer() and abs(value) < 1e38:
            return str(int(value))
        case dt.datetime() if value.time() == dt.time():
            return value.date().isoformat()
        case bytes():
            return bytes_as_text(value)
        case list() | dict():
            return json.dumps(_jsonable(value, depth), ensure_ascii=False, default=str)
    return str(value)


def _jsonable(value: Any, depth: int) -> Any:
    check_depth(depth)
    value = _plain(value)
    if isinstance(value, dict):
        return {str(key): _jsonable(item, depth + 1) for key, item in value.items()}
    return [_jsonable(item, depth + 1) for item in value] if isinstance(value, list) else value
