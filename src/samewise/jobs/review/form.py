"""Writing a review sheet: formatted in Excel, and safe to open in a spreadsheet as CSV."""

from pathlib import Path
from typing import Any

import polars as pl

from samewise.jobs.naming import ENDS
from samewise.tables import as_text, replacing, write_table
from samewise.tables.formats import format_of
from samewise.tables.spreadsheets import kept_exactly, without_formulas
from samewise.tables.workbook import write_excel

LABEL, NOTE = "label", "note"
# The endings of the headers over the two rows' values.
LEFT, RIGHT = "(left)", "(right)"
_NARROWEST, _WIDEST = 9, 40


def _format(table: pl.DataFrame, book: Any, sheet: Any) -> None:
    from xlsxwriter.utility import xl_rowcol_to_cell

    last = max(table.height, 1)

    def tint(first: int, second: int, formula: str, colour: str) -> None:
        style = book.add_format({"bg_color": colour})
        rule = {"type": "formula", "criteria": formula, "format": style}
        sheet.conditional_format(1, first, last, second, rule)

    sheet.freeze_panes(1, 2)
    sheet.ignore_errors({"number_stored_as_text": "A1:XFD1048576"})
    sheet.autofilter(0, 0, last, table.width - 1)
    for place, column in enumerate(table):
        longest = as_text(column).str.len_chars().quantile(0.95) or 0
        # The header wraps, and leaves room for its filter button.
        word = max(map(len, column.name.split()), default=0)
        width = min(max(longest + 2, word + 3, _NARROWEST), _WIDEST)
        style: dict[str, Any] = {"valign": "top", "text_wrap": True}
        if column.name == LABEL:
            style |= {"align": "center", "bold": True}
        elif column.name == "probability":
            style |= {"align": "center", "num_format": "0.000"}
        elif column.name == NOTE:
            width, style = _WIDEST, style | {"left": 1}
        elif column.name.endswith(LEFT):
            style |= {"left": 1}
            one, other = (xl_rowcol_to_cell(1, at, col_abs=True) for at in (place, place + 1))
            tint(place, place + 1, f'=AND({one}<>"",{other}<>"",{one}<>{other})', "#FDE9D0")
        sheet.set_column(place, place, width, book.add_format(style))
    for answer, colour in (("", "#FFF9DB"), ("1", "#CDEFD6"), ("0", "#F8D3D0")):
        tint(0, 0, f'=$A2&""="{answer}"', colour)
    choice = {
        "validate": "list",
        "source": [1, 0, "?"],
        "input_title": "The same?",
        "input_message": "1 for yes, 0 for no, ? if unsure",
        "error_message": "Type 1 for yes, 0 for no, or ? if unsure.",
    }
    sheet.data_validation(1, 0, last, 0, choice)


def shielded(table: pl.DataFrame) -> pl.DataFrame:
    """With an apostrophe before each header and text that a spreadsheet would run as a formula."""
    texts = (pl.String, pl.Categorical, pl.Enum)
    columns = (without_formulas(as_text(one)) if one.dtype in texts else one for one in table)
    headers = without_formulas(pl.Series(table.columns))
    return pl.DataFrame(list(map(pl.Series.alias, columns, headers)))


def write_form(table: pl.DataFrame, path: Path) -> None:
    form = format_of(path, writing=True)
    if form.kind == "delimited":
        table = shielded(table.with_columns(kept_exactly(as_text(table[end])) for end in ENDS))
    if form.kind == "excel":
        with replacing(path, durable=True) as temporary:
            write_excel(table, temporary, lambda book, sheet: _format(table, book, sheet))
    elif form.kind == "delimited" and not form.gzipped:
        # Without the byte-order mark, Excel does not read UTF-8.
        with replacing(path, durable=True) as temporary:
            table.write_csv(
                temporary, separator=form.separator, include_bom=True, quote_style="non_numeric"
            )
    else:
        write_table(table, path, durable=True)
