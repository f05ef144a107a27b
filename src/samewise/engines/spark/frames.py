"""The border between Spark's DataFrames and shards of Polars tables."""

import pickle
from collections.abc import Iterable, Iterator, Mapping
from itertools import chain

import polars as pl
import pyarrow as pa
from pyspark.sql import DataFrame, SparkSession
from pyspark.sql.pandas.types import from_arrow_type, to_arrow_schema
from pyspark.sql.types import DataType, StructField, StructType

from samewise.engines.sharded.shards import Tables
from samewise.engines.spark import rdds
from samewise.engines.spark.rdds import Partitions, SparkCluster, rdd_of
from samewise.tables import as_text, read_table

# Spark has no unsigned integers, and counts time in microseconds.
_SIGNED = {
    pl.UInt8: pl.Int16(),
    pl.UInt16: pl.Int32(),
    pl.UInt32: pl.Int64(),
    pl.UInt64: pl.Decimal(20, 0),
    pl.Int128: pl.Decimal(38, 0),
}


def _plainly_named(frame: DataFrame) -> DataFrame:
    """Spark reads a name such as `title.standard` as a path."""
    return frame.toDF(*(f"c{place}" for place in range(len(frame.columns))))


def from_spark(cluster: SparkCluster, frame: DataFrame) -> Tables:
    """The rows in order, as several tables in each partition."""
    names, most = frame.columns, rdds.ROWS
    frame = _plainly_named(frame)
    nothing = to_arrow_schema(frame.schema, timezone="UTC").empty_table()

    def parcel(held: list[pa.RecordBatch]) -> pa.RecordBatch:
        table = read_table(pa.Table.from_batches(held).rename_columns(names))
        return pa.record_batch({"table": pa.array([pickle.dumps(table)], pa.binary())})

    def parcels(batches: Iterable[pa.RecordBatch]) -> Iterator[pa.RecordBatch]:
        held: list[pa.RecordBatch] = []
        for batch in batches:
            held.append(batch)
            if sum(map(len, held)) >= most:
                yield parcel(held)
                held = []
        if held:
            yield parcel(held)

    rows = Partitions(cluster, frame.mapInArrow(parcels, "table binary").rdd)
    # A table without rows still has its columns.
    columns = cluster.parallelize([read_table(nothing.rename_columns(names))])
    return columns.union([rows.map(lambda row: pickle.loads(row[0]))])


def _for_spark(column: pl.Series) -> pl.Series:
    dtype = column.dtype
    if isinstance(dtype, pl.Categorical | pl.Enum | pl.Time):
        return as_text(column)
    if isinstance(dtype, pl.Datetime | pl.Duration):
        return column.dt.cast_time_unit("us")
    return column.cast(_SIGNED.get(type(dtype), dtype))  # type: ignore[arg-type]


def _arrow(table: pl.DataFrame) -> pa.Table:
    columns = {f"c{place}": _for_spark(column) for place, column in enumerate(table)}
    return pl.DataFrame(columns).to_arrow(compat_level=pl.CompatLevel.oldest())


def to_spark(session: SparkSession, tables: Tables, types: Mapping[str, DataType]) -> DataFrame:
    """The shards' rows, in order. Columns that came from Spark get their `types` back."""
    empty = tables.collect_one(0, lambda table: table.clear())
    schema = StructType(
        [
            StructField(one.name, types.get(name) or from_arrow_type(one.type, True))
            for name, one in zip(empty.columns, _arrow(empty).schema, strict=True)
        ]
    )
    wanted = to_arrow_schema(schema, timezone="UTC")

    def unpack(batches: Iterable[pa.RecordBatch]) -> Iterator[pa.RecordBatch]:
        for parcel in chain.from_iterable(batch.column(0) for batch in batches):
            yield from _arrow(pickle.loads(parcel.as_py())).cast(wanted).to_batches(10_000)

    parcels = rdd_of(tables.map(lambda table: (pickle.dumps(table),)))
    frame = session.createDataFrame(parcels, "table binary")
    return frame.mapInArrow(unpack, schema).toDF(*empty.columns)
