"""Tables that are already in memory: Polars, pandas and Arrow."""

import sys
from typing import Any

import polars as pl

from samewise.core.errors import SamewiseError
from samewise.core.extras import needing
from samewise.tables.headers import unique_names
from samewise.tables.limits import check_columns
from samewise.tables.values import column_of


def from_frame(frame: Any) -> pl.DataFrame:
    # Whoever holds a pandas or Arrow table has imported the library already.
    pandas, arrow = sys.modules.get("pandas"), sys.modules.get("pyarrow")
    if isinstance(frame, pl.DataFrame | pl.LazyFrame):
        return without_objects(frame.collect() if isinstance(frame, pl.LazyFrame) else frame)
    if pandas and isinstance(frame, pandas.DataFrame):
        return _from_pandas(frame)
    if arrow and isinstance(frame, arrow.Table | arrow.RecordBatch):
        return pl.DataFrame(frame.rename_columns(unique_names(frame.schema.names)))
    raise SamewiseError(
        f"it is of type {type(frame).__name__}. "
        "Pass a file's path, a Polars or pandas DataFrame, or an Arrow table."
    )


def index_of(frame: Any) -> Any:
    """A pandas frame's index, without the names that its columns have taken. Else None."""
    pandas = sys.modules.get("pandas")
    if pandas and isinstance(frame, pandas.DataFrame):
        return frame.index.set_names([None] * frame.index.nlevels)
    return None


def to_pandas(table: pl.DataFrame, index: Any) -> Any:
    """Pandas assigns by index, so an output needs its input's for its columns to be copied back."""
    with needing("pandas"):
        frame = table.to_pandas()
    return frame if index is None else frame.set_axis(index)


def without_objects(table: pl.DataFrame) -> pl.DataFrame:
    """Polars can neither compare nor write a column of Python objects."""
    return table.with_columns(
        column_of(column.to_list()).alias(column.name)
        for column in table
        if column.dtype == pl.Object
    )


def _from_pandas(frame: Any) -> pl.DataFrame:
    check_columns(frame.shape[1])
    labelled = list(frame.items())
    index = [
        (label, frame.index.get_level_values(level).to_series())
        for level, label in enumerate(frame.index.names)
        if label is not None
    ]
    names = [_name(label) for label, _ in labelled]
    columns = [_column(values) for _, values in labelled]
    for label, values in reversed(index):
        name, column = _name(label), _column(values)
        # set_index(drop=False) leaves the same values in both places.
        if name not in names or not column.equals(columns[names.index(name)]):
            names.insert(0, name)
            columns.insert(0, column)
    return pl.DataFrame(dict(zip(unique_names(names), columns, strict=True)), height=len(frame))


def _name(label: Any) -> str:
    parts = label if isinstance(label, tuple) else (label,)
    return ".".join(str(part) for part in parts if str(part))


def _column(values: Any) -> pl.Series:
    # A categorical is as its categories are: `pandas.cut` makes them intervals.
    kind = getattr(values.dtype, "categories", values).dtype
    if values.dtype != object and not str(kind).startswith(("period", "interval")):
        try:
            return pl.Series("", values)
        except (ImportError, TypeError, ValueError, NotImplementedError):
            pass  # PyArrow is not installed, or has no such type: go by the values
    objects = values.astype(object)
    return column_of(objects.where(objects.notna(), None).tolist())
