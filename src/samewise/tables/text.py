"""Columns of any type as text."""

import polars as pl

from samewise.tables.values import bytes_as_text, column_of


def as_text(series: pl.Series) -> pl.Series:
    """The column as a person would type it, so that 2134.0 and "2134" compare equal."""
    if series.dtype == pl.String:
        return series
    if series.dtype == pl.Object:
        return as_text(column_of(series.to_list())).alias(series.name)
    return _apply(series, _spelled(pl.nth(0), series.dtype))


def as_whole_text(series: pl.Series) -> pl.Series:
    """Like `as_text`, but lists and structs become JSON, from which they can be had back."""
    if not series.dtype.is_nested():
        return as_text(series)
    value = pl.nth(0)
    wrapped = pl.struct(v=_without_binary(value, series.dtype)).struct.json_encode()
    unwrapped = wrapped.str.strip_prefix('{"v":').str.strip_suffix("}")
    return _apply(series, pl.when(value.is_not_null()).then(unwrapped))


def json_ready(series: pl.Series) -> pl.Series:
    """The column with its binary parts, which Polars cannot write as JSON, turned to text."""
    return _apply(series, _without_binary(pl.nth(0), series.dtype))


def timestamp_format(dtype: pl.Datetime) -> str:
    return "%Y-%m-%d %H:%M:%S%.f" + ("%:z" if dtype.time_zone else "")


def _without_binary(value: pl.Expr, dtype: pl.DataType) -> pl.Expr:
    if "Binary" not in repr(dtype):
        return value
    if isinstance(dtype, pl.Map):
        return _without_binary(value.map.entries(), _entries(dtype))
    if isinstance(dtype, pl.List | pl.Array):
        inner = _inner(dtype)
        return value.cast(pl.List(inner)).list.eval(_without_binary(pl.element(), inner))
    if isinstance(dtype, pl.Struct):
        parts = [
            _without_binary(part, kind).alias(name) for name, part, kind in _fields(value, dtype)
        ]
        return pl.when(value.is_not_null()).then(pl.struct(parts))
    return _spelled(value, dtype) if dtype == pl.Binary else value


def _apply(series: pl.Series, expression: pl.Expr) -> pl.Series:
    # Polars takes a name such as "^a.*$" for a pattern, so work under a harmless one.
    return series.to_frame("value").select(expression).to_series().alias(series.name)


def _spelled(value: pl.Expr, dtype: pl.DataType) -> pl.Expr:
    if isinstance(dtype, pl.BaseExtension):
        return _spelled(value.ext.storage(), pl.Series(dtype=dtype).ext.storage().dtype)
    if isinstance(dtype, pl.Map):
        return _spelled(value.map.entries(), _entries(dtype))
    if dtype.is_float():
        whole = pl.when(value == value.floor()).then(value.cast(pl.Int128, strict=False))
        return pl.coalesce(whole.cast(pl.String), value.fill_nan(None).cast(pl.String))
    if isinstance(dtype, pl.Decimal):
        return value.cast(pl.String).str.replace(r"\.0*$|(\.\d*[1-9])0+$", "${1}")
    if isinstance(dtype, pl.Datetime):
        at_midnight = value.dt.time() == pl.time(0)
        return (
            pl.when(at_midnight)
            .then(value.dt.date().cast(pl.String))
            .otherwise(value.dt.to_string(timestamp_format(dtype)))
        )
    if dtype == pl.Time:
        return value.dt.to_string("%H:%M:%S%.f")
    if dtype == pl.Duration:
        return value.dt.to_string("iso")
    if dtype == pl.Binary:
        return value.map_elements(bytes_as_text, return_dtype=pl.String)
    if isinstance(dtype, pl.List | pl.Array):
        inner = _inner(dtype)
        items = value.cast(pl.List(inner)).list.eval(_spelled(pl.element(), inner))
        return items.list.join("; ").replace("", None)
    if isinstance(dtype, pl.Struct):
        parts = [_spelled(part, kind) for _, part, kind in _fields(value, dtype)]
        if not parts:
            return pl.repeat(None, value.len(), dtype=pl.String)
        return pl.concat_str(parts, separator="; ", ignore_nulls=True).replace("", None)
    return value.cast(pl.String)


def _entries(dtype: pl.Map) -> pl.List:
    return pl.List(pl.Struct({"key": dtype.key, "value": dtype.value}))


def _inner(dtype: pl.List | pl.Array) -> pl.DataType:
    return dtype.inner if isinstance(dtype.inner, pl.DataType) else dtype.inner()


def _fields(value: pl.Expr, dtype: pl.Struct) -> list[tuple[str, pl.Expr, pl.DataType]]:
    return [
        (name, value.struct[place], kind)
        for place, (name, kind) in enumerate(pl.Schema(dtype.to_schema()).items())
    ]
