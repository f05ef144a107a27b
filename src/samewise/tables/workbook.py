"""Writing Excel workbooks."""

import io
import re
import zipfile
from collections.abc import Callable
from itertools import chain
from pathlib import Path
from typing import Any

import polars as pl

from samewise.core.errors import SamewiseError
from samewise.tables.limits import check_columns
from samewise.tables.sheet_xml import rows_xml
from samewise.tables.text import as_whole_text
from samewise.tables.values import as_doubles

_MAX_ROWS = 1_048_575  # below the header
_MAX_CHARACTERS = 32_767
_MAX_NUMBER = 1e15  # Excel keeps 15 digits
_FORMATS: dict[object, str] = {
    pl.Int64: "0",
    pl.Date: "yyyy-mm-dd",
    pl.Datetime: "yyyy-mm-dd hh:mm:ss",
}
_SHEET = "xl/worksheets/sheet1.xml"
# In bytes, for a bound on the sheet's size: a zip file must say beforehand if it may pass 2 GiB.
_LONGEST_ESCAPE, _MARKUP = 7, 100

# Styles XlsxWriter's workbook and its worksheet, before any cell is written.
Dress = Callable[[Any, Any], None]


def write_excel(table: pl.DataFrame, path: Path, dress: Dress = lambda *_: None) -> None:
    check_columns(table.width)
    if table.height > _MAX_ROWS:
        raise SamewiseError(
            f"an Excel sheet holds {_MAX_ROWS:,} rows, and the table has {table.height:,}. "
            "Write .csv or .parquet instead."
        )
    columns = [_fitted(column.alias(""), column.name) for column in table]
    with (
        zipfile.ZipFile(_outline(table.columns, columns, dress)) as outline,
        zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as book,
    ):
        for name in outline.namelist():
            if name != _SHEET or table.is_empty():
                book.writestr(name, outline.read(name))
                continue
            # The outline's last row is a sample, which shows the style of each column.
            top, _, rest = outline.read(name).decode().rpartition("<row ")
            sample, _, bottom = rest.partition("</row>")
            styles = re.findall(r'<c r="\w+"( s="\d+")?', sample)
            size = table.estimated_size() * _LONGEST_ESCAPE + table.height * table.width * _MARKUP
            with book.open(name, "w", force_zip64=size > zipfile.ZIP64_LIMIT) as sheet:
                sheet.writelines(
                    chain([top.encode()], rows_xml(columns, styles), [bottom.encode()])
                )


def _outline(names: list[str], columns: list[pl.Series], dress: Dress) -> io.BytesIO:
    """The workbook with its header and styles, and zeros in its last row."""
    import xlsxwriter

    packed = io.BytesIO()
    with xlsxwriter.Workbook(packed, {"in_memory": True}) as book:
        sheet = book.add_worksheet()
        sheet.freeze_panes(1, 0)
        # Excel shows a date or a number that is wider than its column as ####.
        sheet.set_column(0, max(len(names) - 1, 0), 19)
        dress(book, sheet)
        bold = book.add_format({"bold": True, "text_wrap": True})
        styles = {dtype: book.add_format({"num_format": form}) for dtype, form in _FORMATS.items()}
        for place, (name, column) in enumerate(zip(names, columns, strict=True)):
            if name.startswith("<r>") and name.endswith("</r>"):
                # XlsxWriter would take this for its own markup, and copy it in unescaped.
                sheet.write_rich_string(0, place, name[0], name[1], name[2:])
            else:
                sheet.write_string(0, place, name, bold)
            if len(column):
                sheet.write_number(len(column), place, 0, styles.get(column.dtype.base_type()))
    return packed


def _fitted(column: pl.Series, name: str) -> pl.Series:
    """The column in a type that Excel holds without loss: its own, or else text."""
    dtype = column.dtype
    if dtype == pl.Boolean:
        return column
    if dtype.is_float() and not column.is_infinite().any():
        return as_doubles(column)
    if dtype.is_integer() and (column.cast(pl.Float64).abs() < _MAX_NUMBER).all():
        return column.cast(pl.Int64)
    is_local_time = isinstance(dtype, pl.Datetime) and dtype.time_zone is None
    # Excel's calendar starts in 1900, and is a day out until March of that year.
    if (dtype == pl.Date or is_local_time) and column.dt.year().is_between(1901, 9999).all():
        return column
    text = as_whole_text(column)
    # Excel counts in UTF-16, where a character beyond U+FFFF takes two places.
    lengths = text.str.len_chars() + text.str.count_matches(r"[\x{10000}-\x{10FFFF}]")
    too_long = (lengths > _MAX_CHARACTERS).arg_true()
    if len(too_long) or len(name) > _MAX_CHARACTERS:
        where = f"row {too_long[0] + 1:,}" if len(too_long) else "the name"
        raise SamewiseError(
            f"an Excel cell holds {_MAX_CHARACTERS:,} characters, and {where} of column "
            f"{name[:80]!r} has more. Write .csv or .parquet instead."
        )
    return text
