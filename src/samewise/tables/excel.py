"""Reading Excel workbooks."""

import re
import zipfile
import zlib
from fnmatch import fnmatch
from pathlib import Path
from typing import IO, TYPE_CHECKING

import polars as pl

from samewise.core.errors import SamewiseError
from samewise.tables.headers import SAMPLE_ROWS, find_header, named
from samewise.tables.limits import MAX_SPARSE_SHEET_CELLS, check_unpacked
from samewise.tables.values import whole_if_possible

if TYPE_CHECKING:
    from fastexcel import ExcelReader

_DECLARED_CORNER = re.compile(rb'<dimension ref="\w+:([A-Z]{1,3})(\d{1,7})"')
_FILLED_CELL = re.compile(rb'<c r="([A-Z]{1,3})(\d{1,7})"[^>/]*>')
_QUICKLY_SEARCHED_BYTES = 1 << 24
_NOTES = re.compile(
    r"read[ _-]?me|notes?|about|cover|instructions|metadata|codebook", re.IGNORECASE
)
# The last two are how zipfile refuses a part that is encrypted or packed in an unknown way.
_ZIP_ERRORS = (
    zipfile.BadZipFile,
    zlib.error,
    EOFError,
    ValueError,
    RuntimeError,
    NotImplementedError,
)

# How fastexcel spells numbers, dates and truth values as text.
_KINDS = (r"^-?[\d.]+$", r"^\d{4}-\d\d-\d\d[ T\d:.]*$", r"^(true|false)$")
_MIDNIGHT = r"^(\d{4}-\d\d-\d\d) 00:00:00$"


def read_excel(path: Path, sheet: str | None = None) -> pl.DataFrame:
    import fastexcel

    try:
        if zipfile.is_zipfile(path):
            _check_size(path)
        # Given bytes, fastexcel goes by the content and not by the suffix.
        return _read_sheet(fastexcel.read_excel(path.read_bytes()), sheet)
    except BaseException as error:
        # A cut-off .xls makes the Rust reader panic, with an exception that cannot be imported.
        panicked = type(error).__name__ == "PanicException"
        if not (panicked or isinstance(error, (fastexcel.FastExcelError, *_ZIP_ERRORS))):
            raise
        raise SamewiseError(
            "it is damaged, locked by a password, or not an Excel workbook. "
            "Save it again from Excel, or give it the suffix of its real format."
        ) from error


def _check_size(path: Path) -> None:
    with zipfile.ZipFile(path) as archive:
        size = sum(part.file_size for part in archive.infolist())
        check_unpacked(size, path.stat().st_size, "Save the sheet as CSV.")
        for part in archive.infolist():
            if fnmatch(part.filename, "xl/worksheets/*.xml"):
                with archive.open(part) as sheet:
                    _check_area(sheet, part.file_size)


def _check_area(sheet: IO[bytes], size: int) -> None:
    """fastexcel sets memory aside for the whole rectangle, and aborts if there is too little."""
    top, most = sheet.read(4096), max(MAX_SPARSE_SHEET_CELLS, size)
    # The declared corner counts cells that are only formatted, so it is just a hint.
    declared = _area(_DECLARED_CORNER.findall(top))
    suspect = declared > most if declared else size < _QUICKLY_SEARCHED_BYTES
    if suspect and (area := _area(_FILLED_CELL.findall(top + sheet.read()))) > most:
        raise SamewiseError(
            f"a sheet spans {area:,} cells, nearly all empty. "
            "Delete any stray cell far from the table (Ctrl+End finds it)."
        )


def _area(cells: list[tuple[bytes, bytes]]) -> int:
    """The number of cells in the smallest rectangle from A1 that holds these, such as AB and 12."""
    letters = max({column for column, _ in cells}, key=lambda name: (len(name), name), default=b"")
    width = sum((letter - ord("A") + 1) * 26**at for at, letter in enumerate(reversed(letters)))
    return width * max((int(row) for _, row in cells), default=0)


def _read_sheet(book: "ExcelReader", chosen: str | None) -> pl.DataFrame:
    name, text = _only_sheet(book, chosen)
    rows = text.head(SAMPLE_ROWS).fill_null("").rows()
    at = find_header(rows)
    text = text.slice(at + 1)
    # Left to itself, fastexcel reads TRUE among numbers as 1 and the word NULL as nothing.
    typable = [column.name for column in text if _is_of_one_kind(column)]
    # A date among words comes with a time of day that nobody typed.
    columns = {
        column.name: column if column.name in typable else column.str.replace(_MIDNIGHT, "${1}")
        for column in text.select(pl.all().replace("", None))
    }
    if typable:
        typed = book.load_sheet(
            name,
            header_row=None,
            skip_rows=at + 1,
            schema_sample_rows=None,
            use_columns=lambda column: column.name in typable,
        ).to_polars()
        columns |= {column.name: _narrowed(column) for column in typed if column.dtype != pl.String}
    return named(pl.DataFrame(columns), rows[at])


def _only_sheet(book: "ExcelReader", chosen: str | None) -> tuple[str, pl.DataFrame]:
    """The chosen sheet, or else the one that has data, with every cell as text."""
    wanted = book.sheet_names
    if chosen is not None:
        # Excel itself tells sheets apart without regard to letter case.
        wanted = [name for name in wanted if name.casefold() == chosen.casefold()]
        if not wanted:
            names = ", ".join(map(repr, book.sheet_names))
            raise SamewiseError(f"it has no sheet {chosen!r}. Its sheets are {names}.")
    sheets = [
        book.load_sheet(name, header_row=None, skip_rows=0, dtypes="string") for name in wanted
    ]
    filled = [sheet for sheet in sheets if sheet.height and sheet.width]
    filled = [sheet for sheet in filled if sheet.visible == "visible"] or filled
    filled = [sheet for sheet in filled if not _NOTES.fullmatch(sheet.name)] or filled
    if not filled:
        raise SamewiseError("it is empty. A table needs at least a row of column names.")
    if len(filled) > 1:
        names = ", ".join(repr(sheet.name) for sheet in filled)
        raise SamewiseError(
            f"it has several sheets with data ({names}). "
            f"Choose one by adding #{filled[0].name} to the file's name."
        )
    return filled[0].name, filled[0].to_polars()


def _is_of_one_kind(text: pl.Series) -> bool:
    cells = text.drop_nulls()
    kinds = (kind for kind in _KINDS if len(cells) and re.search(kind, cells[0]))
    return any(cells.str.contains(kind).all() for kind in kinds)


def _narrowed(typed: pl.Series) -> pl.Series:
    if typed.dtype.is_float():
        return whole_if_possible(typed)
    # Excel has one type for all dates and times.
    if typed.dtype == pl.Datetime and (typed.dt.year() < 1900).all():
        return typed.dt.time()
    if typed.dtype == pl.Datetime and (typed == typed.dt.truncate("1d")).all():
        return typed.cast(pl.Date)
    return typed
