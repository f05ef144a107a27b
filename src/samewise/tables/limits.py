"""Limits far beyond real tables, so that a wrong file is refused before it fills the memory."""

import polars as pl

from samewise.core.errors import SamewiseError

MAX_CELL_BYTES = 16 << 20
MAX_ROW_BYTES = 32 << 20
MAX_CELLS_FOR_A_VALUE = 100
MAX_COLUMNS = 16_384
MAX_DEPTH = 32
MAX_SPARSE_CELLS = 200_000_000
MAX_SPARSE_SHEET_CELLS = 20_000_000
MAX_UNPACKED_BYTES = 4 << 30
MAX_PACKING_RATIO = 200
ALWAYS_UNPACKED_BYTES = 256 << 20


def check_columns(count: int) -> None:
    if count > MAX_COLUMNS:
        raise SamewiseError(
            f"it has more than {MAX_COLUMNS:,} columns. "
            "Give each record a row of its own, and keep only the columns you need."
        )


def outside_calendar(column: pl.Series) -> bool:
    """Whether it holds a date such as DuckDB's `infinity`, at which Polars would panic."""
    if column.dtype not in (pl.Date, pl.Datetime):
        return False
    return column.alias("").dt.year().null_count() > column.null_count()


def check_cells(table: pl.DataFrame) -> None:
    if endless := [column.name for column in table if outside_calendar(column)]:
        raise SamewiseError(
            f"column {endless[0][:80]!r} holds a date outside the calendar, such as infinity. "
            "Store that column as text."
        )
    for column in (one for one in table if one.dtype == pl.String):
        # Under a harmless name, since Polars takes one such as "^a.*$" for a pattern.
        if (long := column.alias("").str.len_bytes() > MAX_CELL_BYTES).any():
            raise SamewiseError(
                f"row {long.arg_true()[0] + 1:,} of column {column.name[:80]!r} is longer than "
                f"{MAX_CELL_BYTES >> 20} MiB. Shorten it, or look there for a stray quote."
            )


def check_sparse(cells: int, filled: int) -> None:
    if cells > max(MAX_SPARSE_CELLS, MAX_CELLS_FOR_A_VALUE * filled):
        raise SamewiseError(
            f"its records have so few columns in common that they would make {cells:,} cells, "
            "nearly all empty. Give each record the same columns or keys."
        )


def check_depth(depth: int) -> None:
    if depth > MAX_DEPTH:
        raise too_deep()


def too_deep() -> SamewiseError:
    return SamewiseError(f"its values are nested more than {MAX_DEPTH} levels deep. Flatten them.")


def most_unpacked(packed: int) -> int:
    return min(MAX_UNPACKED_BYTES, max(ALWAYS_UNPACKED_BYTES, MAX_PACKING_RATIO * packed))


def check_unpacked(unpacked: int, packed: int, cure: str) -> None:
    if unpacked > (limit := most_unpacked(packed)):
        raise SamewiseError(
            f"it unpacks to more than {limit >> 20:,} MiB, the limit for a file of its size. {cure}"
        )
