"""Columns as text, and tables stacked."""

import datetime as dt
from decimal import Decimal

import polars as pl
import pytest

from samewise.tables import as_text, stack


@pytest.mark.parametrize(
    ("values", "dtype", "expected"),
    [
        ([" a", ""], None, [" a", ""]),
        ([2134.0, 1.5, float("nan"), -0.0], None, ["2134", "1.5", None, "0"]),
        ([1e18, float("inf")], None, ["1000000000000000000", "inf"]),
        ([0.1, 3.0], pl.Float32, ["0.1", "3"]),
        ([2**64 - 1], pl.UInt64, [str(2**64 - 1)]),
        ([Decimal("100.00"), Decimal("1.50")], None, ["100", "1.5"]),
        ([Decimal("100")], None, ["100"]),
        ([True, False], None, ["true", "false"]),
        ([dt.date(1980, 2, 3)], None, ["1980-02-03"]),
        (
            [dt.datetime(1980, 2, 3), dt.datetime(1980, 2, 3, 4, 5)],
            None,
            ["1980-02-03", "1980-02-03 04:05:00"],
        ),
        ([dt.datetime(1980, 2, 3, tzinfo=dt.UTC)], None, ["1980-02-03"]),
        ([dt.time(4, 5)], None, ["04:05:00"]),
        ([dt.timedelta(days=2)], None, ["P2D"]),
        (["a"], pl.Categorical, ["a"]),
        (["a"], pl.Enum(["a"]), ["a"]),
        ([b"a", b"\xff"], None, ["a", "0xff"]),
        ([["a", None, "b"], []], None, ["a; b", None]),
        ([[[1.0, 2.5], [3.0]]], None, ["1; 2.5; 3"]),
        ([[1, 2]], pl.Array(pl.Int8, 2), ["1; 2"]),
        ([{"a": 1.0, "b": ["x"]}], None, ["1; x"]),
        ([[{"a": 1, "b": "x"}]], None, ["1; x"]),
        ([1, "a"], pl.Object, ["1", "a"]),
        ([{"a": 1}], pl.Map(pl.String, pl.Int8), ["a; 1"]),
        (["{}"], pl.Extension("arrow.json", pl.String), ["{}"]),
        ([None], pl.Null, [None]),
    ],
)
def test_as_text(values, dtype, expected):
    series = pl.Series("^a.*$", [*values, None], dtype)
    text = as_text(series)
    assert (text.name, text.dtype, text.to_list()) == (series.name, pl.String, [*expected, None])
    assert as_text(series.clear()).to_list() == []


def test_stack_unites_the_columns_in_order():
    table = stack([pl.DataFrame({"^a$": [1], "*": ["x"]}), pl.DataFrame({"c": [2], "*": ["y"]})])
    assert (table.columns, table.rows()) == (["^a$", "*", "c"], [(1, "x", None), (None, "y", 2)])


@pytest.mark.parametrize(
    ("first", "second", "expected"),
    [
        (["02134"], [2134.0], ["02134", "2134"]),
        ([2**53 + 1], [0.5], [str(2**53 + 1), "0.5"]),
        ([True], [2], ["true", "2"]),
        (pl.Series([1], dtype=pl.Int8), [300], [1, 300]),
        ([dt.date(1980, 2, 3)], ["unknown"], ["1980-02-03", "unknown"]),
        ([["a", "b"]], ["c"], ["a; b", "c"]),
        (pl.Series([None], dtype=pl.String), [["a"]], [None, ["a"]]),
    ],
)
def test_stack_loses_nothing_where_types_differ(first, second, expected):
    assert stack([pl.DataFrame({"*": first}), pl.DataFrame({"*": second})]).rows() == [
        (value,) for value in expected
    ]
