"""Reading JSON, Excel, Parquet and data frames, and the mistakes that any source can hold."""

import datetime as dt
import json
import subprocess
import sys
from pathlib import Path

import duckdb
import numpy as np
import openpyxl
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest

from samewise.core.errors import SamewiseError
from samewise.tables import check_output, read_table


def workbook(folder: Path, **sheets: list[list[object]]) -> Path:
    book = openpyxl.Workbook()
    book.remove(book.active)
    for name, rows in sheets.items():
        sheet = book.create_sheet(name)
        sheet.sheet_state = "hidden" if name == "hidden" else "visible"
        for row in rows:
            sheet.append(row)
    book.save(folder / "t[1].XLSX")
    return folder / "t[1].XLSX"


@pytest.fixture(params=["json", "jsonl"])
def read_records(request, tmp_path):
    def read(records: list[dict[str, object]]) -> pl.DataFrame:
        lines = "\n\n".join(json.dumps(record, ensure_ascii=False) for record in records)
        path = tmp_path / f"t.{request.param}"
        path.write_text(json.dumps(records) if request.param == "json" else lines, "utf-8-sig")
        return read_table(path)

    return read


@pytest.mark.parametrize(
    ("values", "expected"),
    [
        ([1, None], [1, None]),
        ([1, 2.5], [1.0, 2.5]),
        ([2134, "02134", True, 1.5], ["2134", "02134", "true", "1.5"]),
        ([True, 1], ["true", "1"]),
        ([2**53 + 1, 0.5], [str(2**53 + 1), "0.5"]),
        ([10**30, 1], [str(10**30), "1"]),
        ([["a"], [], None], [["a"], [], None]),
        ([[], []], [[], []]),
        ([[1], ["a", None]], [["1"], ["a", None]]),
        ([[[1], []], [[2.5]]], [[[1.0], []], [[2.5]]]),
        ([["a", "b"], "c"], [["a", "b"], ["c"]]),
        ([[{"k": 1}]], [['{"k": 1}']]),
        (["a\u2028b", ""], ["a\u2028b", ""]),
    ],
)
def test_json_values(read_records, values, expected):
    found = read_records([{"v": value} for value in values])["v"].to_list()
    assert repr(found) == repr(expected)


def test_json_objects_are_flattened(read_records):
    table = read_records([{"a": {"b": 1, "c": {"d": "x"}}, "a.b": 2}, {"a": "plain"}, {}])
    assert table.to_dict(as_series=False) == {
        "a": [None, "plain", None],
        "a.b": [1, None, None],
        "a.c.d": ["x", None, None],
        "a.b_2": [2, None, None],
    }


def test_json_keys_that_appear_late(read_records):
    table = read_records([{"a": 1}] * 5000 + [{"a": "x", "late": 2}])
    assert table.row(-1) == ("x", 2)


@pytest.mark.parametrize("indent", [None, 2])
@pytest.mark.parametrize("last", ["plain", "a}, {b", '"}, {"a": "', "two\nlines", None])
def test_the_last_object_of_a_long_array_is_read_as_it_stands(tmp_path, last, indent):
    records = [{"a": "x" * 500, "n": 1}] * 600 + [{"a": last, "n": 2}]
    (tmp_path / "t.json").write_text(json.dumps(records, indent=indent))
    assert read_table(tmp_path / "t.json").to_dicts() == records


def test_excel_types_under_a_title(tmp_path):
    day, noon = dt.datetime(1980, 2, 3), dt.datetime(1980, 2, 3, 12)
    rows = [
        [],
        [None, "Members"],
        [],
        [None, "n", "zip", "x", "born", "seen", "ok", "word", 2020, "n"],
        [None, 123, "02134", 1.5, day, noon, True, "NULL", day, True],
        [],
        [None, 12345678901234, 10001, 2, day, day, False, "NA", "unknown", 7],
    ]
    table = read_table(workbook(tmp_path, empty=[], data=rows, hidden=[["lookup"], [1]]))
    assert table.columns == ["n", "zip", "x", "born", "seen", "ok", "word", "2020", "n_2"]
    assert repr(table.rows()) == repr(
        [
            (123, "02134", 1.5, day.date(), noon, True, "NULL", "1980-02-03", "true"),
            (None,) * 9,
            (12345678901234, "10001", 2.0, day.date(), day, False, "NA", "unknown", "7"),
        ]
    )


@pytest.mark.parametrize("late", ["02134", "N/A", "NULL"])
def test_excel_text_far_down_a_column_of_numbers(tmp_path, late):
    table = read_table(workbook(tmp_path, data=[["a"], *[[123]] * 1500, [late]]))
    assert table["a"].to_list() == ["123"] * 1500 + [late]


def test_excel_times_of_day(tmp_path):
    table = read_table(workbook(tmp_path, data=[["at"], [dt.time(4, 5)]]))
    assert table.rows() == [(dt.time(4, 5),)]


def test_a_record_in_place_of_the_header_draws_a_warning(tmp_path):
    with pytest.warns(UserWarning, match="'1980-02-03', which looks like a value"):
        read_table(workbook(tmp_path, data=[["Ann", "1980-02-03"], ["Bo", "1975-01-01"]]))


def test_an_endless_date_is_text_from_duckdb_and_else_refused(tmp_path):
    with duckdb.connect(tmp_path / "t.duckdb") as database:
        database.execute("CREATE TABLE t AS SELECT 'infinity'::date a, 'infinity'::timestamp b")
        frame = database.table("t").pl()
    assert read_table(f"duckdb:///{tmp_path}/t.duckdb#t").rows() == [("infinity", "infinity")]
    with pytest.raises(SamewiseError, match="'a' holds a date outside the calendar"):
        read_table(frame)


def test_excel_header_alone(tmp_path):
    table = read_table(workbook(tmp_path, data=[["a", "^b$"]]))
    assert (table.columns, table.height) == (["a", "^b$"], 0)


def test_excel_needs_exactly_one_sheet_with_data(tmp_path):
    with pytest.raises(SamewiseError, match=r"several sheets .*'one', 'two'"):
        read_table(workbook(tmp_path, one=[["a"], [1]], two=[["b"], [2]]))
    with pytest.raises(SamewiseError, match="empty"):
        read_table(workbook(tmp_path, one=[]))


def test_excel_with_a_cell_in_the_far_corner(tmp_path):
    path = workbook(tmp_path, data=[["a"], [1]])
    book = openpyxl.load_workbook(path)
    book.active["XFD1048576"].number_format = "0.00"
    book.save(path)
    assert read_table(path).rows() == [(1,)]
    book.active["CZ1048576"] = "stray"
    book.save(path)
    with pytest.raises(SamewiseError, match="stray cell"):
        read_table(path)


def test_frames_and_parquet_keep_their_types(tmp_path):
    table = pl.DataFrame({"^a$": [1, None], "*": [["x"], []], "d": [dt.date(2000, 1, 2), None]})
    path = tmp_path / "year=2020" / "t[1].parquet"
    path.parent.mkdir()
    table.write_parquet(path)
    for source in (table, table.lazy(), table.to_arrow(), path, str(path)):
        assert read_table(source).equals(table)


def test_arrow_with_repeated_names():
    assert read_table(pa.table([[1], [2]], names=["a", "a"])).columns == ["a", "a_2"]


def test_pandas():
    frame = pd.DataFrame(
        {
            "mixed": [2134.0, "02134", np.nan],
            0: [1.5, np.nan, 2.0],
            "n": pd.array([1, None, 3], dtype="Int64"),
            "kind": pd.Categorical(["a", 1, None]),
            "objects": pd.array([np.int64(1), pd.NA, pd.NaT], dtype=object),
            "lists": [np.array(["a"]), ("b", "c"), None],
            "month": pd.period_range("2020-01", periods=3, freq="M"),
            "day": pd.to_datetime(["2020-01-02", None, None]),
            "text": ["x", None, "z"],
        },
        index=pd.Index([7, 8, 9], name="id"),
    )
    assert read_table(frame).to_dict(as_series=False) == {
        "id": [7, 8, 9],
        "mixed": ["2134", "02134", None],
        "0": [1.5, None, 2.0],
        "n": [1, None, 3],
        "kind": ["a", "1", None],
        "objects": [1, None, None],
        "lists": [["a"], ["b", "c"], None],
        "month": ["2020-01", "2020-02", "2020-03"],
        "day": [dt.datetime(2020, 1, 2), None, None],
        "text": ["x", None, "z"],
    }


def test_pandas_labels():
    frame = pd.DataFrame([[1, 2, 3]], columns=["id", "a", "a"], index=["unnamed"])
    assert read_table(frame).columns == ["id", "a", "a_2"]
    assert read_table(frame.set_index("id", drop=False)).columns == ["id", "a", "a_2"]
    assert read_table(frame.head(0)).shape == (0, 3)
    assert read_table(pd.DataFrame({("a", "b"): [1], ("c", ""): [2]})).columns == ["a.b", "c"]


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("t.docx", "x", r"suffix \.docx.*\.csv"),
        ("t", "x", "no suffix"),
        ("t.csv", "", "0 bytes"),
        ("t.parquet", "a,b\n1,2\n" * 9, "not a Parquet file"),
        ("t.xlsx", "a,b\n1,2\n", "not an Excel workbook"),
        ("t.xls", "<html></html>", "not an Excel workbook"),
        ("t.json", '[{"a": 1},\n{"a"', "line 2"),
        ("t.json", '{"a": 1}\n{"a": 2}', r"\.jsonl"),
        ("t.json", '{"a": 1}', "array of objects"),
        ("t.json", '[{"a": 1}, 2]', "record 2"),
        ("t.json", '[{"a": "\\ud800"}]', "Unicode"),
        ("t.jsonl", '{"a": 1}\n\n{a}', "line 3"),
        ("t.jsonl", " \n", "empty"),
        ("t.json", "[" * 100_000, "32 levels"),
        ("t.jsonl", '{"a":' * 40 + "1" + "}" * 40, "32 levels"),
        ("t.jsonl", '{"a":' + "[" * 40 + "]" * 40 + "}", "32 levels"),
        ("t.json", json.dumps([{n: 1} for n in range(20_000)]), "16,384 columns"),
    ],
    ids=lambda value: value[:16],
)
def test_bad_files(tmp_path, name, content, cause):
    (tmp_path / name).write_text(content)
    with pytest.raises(SamewiseError, match=f"{name}: .*{cause}"):
        read_table(tmp_path / name)


def test_bad_sources(tmp_path):
    (tmp_path / "real.csv").write_text("a\n1\n")
    for source, cause in [
        (tmp_path / "gone.csv", "no such file"),
        (tmp_path / "*.tsv", "no file with data matches"),
        ((tmp_path / "real.csv").as_uri(), "only postgresql"),
        (tmp_path / "people.db#t", "Write sqlite:///"),
        ("", "not a file's path"),
        ([{"a": 1}], "type list"),
        (None, "type NoneType"),
        (pd.Series([1]), "type Series"),
        (pl.LazyFrame({"a": [1]}).select("b"), '"b"'),
    ]:
        with pytest.raises(SamewiseError, match=cause):
            read_table(source)


def test_a_clean_csv_needs_no_heavy_library(tmp_path):
    (tmp_path / "t.csv").write_text("a,b\né,2\n\n", "utf-8")
    program = (
        "import sys; from samewise.tables import read_table; "
        "read_table(sys.argv[1]); print(*sys.modules)"
    )
    loaded = subprocess.check_output([sys.executable, "-c", program, tmp_path / "t.csv"], text=True)
    heavy = {"pandas", "pyarrow", "fastexcel", "xlsxwriter", "sqlalchemy", "duckdb", "pyreadstat"}
    assert not heavy.intersection(loaded.split())


def test_a_sheet_may_be_chosen(tmp_path):
    path = workbook(tmp_path, one=[["a"], [1]], Notes=[["Read this"]], **{"Q#2": [["b"], [2]]})
    assert read_table(f"{path}#q#2").to_dicts() == [{"b": 2}]
    assert read_table(f"{path}#Notes").columns == ["Read this"]
    with pytest.raises(SamewiseError, match=r"no sheet 'two'.*'one', 'Notes', 'Q#2'"):
        read_table(f"{path}#two")
    with pytest.raises(SamewiseError, match="also an input"):
        check_output(path, [f"{path}#one"])
    assert read_table(workbook(tmp_path, ReadMe=[["Hello"]], one=[["a"], [1]])).columns == ["a"]


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("t.json", '{"count": 1, "errors": [], "results": [{"a": "x"}]}'),
        ("t.json", '```json\n[{"a": "x"}]\n```\n'),
        ("t.csv", "```\r\na\r\nx\r\n```"),
    ],
)
def test_a_table_in_a_wrapper(tmp_path, name, text):
    (tmp_path / name).write_bytes(text.encode())
    assert read_table(tmp_path / name).to_dicts() == [{"a": "x"}]


def test_records_that_share_no_keys(tmp_path):
    (tmp_path / "t.jsonl").write_text("".join(f'{{"k{n}": 1}}\n' for n in range(16_000)))
    with pytest.raises(SamewiseError, match="256,000,000 cells"):
        read_table(tmp_path / "t.jsonl")


def test_a_cell_past_the_limit():
    assert read_table(pl.DataFrame({"a": ["x" * 2**24]})).height == 1
    with pytest.raises(SamewiseError, match="row 2 of column 'a' is longer than 16 MiB"):
        read_table(pl.DataFrame({"a": ["", "x" * (2**24 + 1)]}))


def long_lines(path, last):
    line = '{"name": "%s", "n": 1, "share": 0.5, "é*": true}\n' % ("x" * 500)
    path.write_text(line * 600 + last, encoding="utf-8")
    return path


@pytest.mark.parametrize(
    ("last", "row"),
    [
        ('\r\n {"n": -7, "share": 2, "\\u00e9*": false} \r\n\n', (None, -7, 2.0, False)),
        ('{"name": "\\ud83d\\ude00\\"", "n": null}', ('😀"', None, None, None)),
        ('{"name": "a", "name": "b"}', ("b", None, None, None)),
        ('{"name": 1.0, "n": 1.5}', ("1", 1.5, None, None)),
        ('{"n": true, "share": 9007199254740993}', (None, "true", "9007199254740993", None)),
        ('{"n": 99999999999999999999}', (None, "99999999999999999999", None, None)),
        ('{"late": {"key": 1}}', (None, None, None, None, 1)),
    ],
)
def test_the_last_of_many_json_lines_is_read_as_it_stands(tmp_path, last, row):
    table = read_table(long_lines(tmp_path / "t.jsonl", last))
    assert (table.height, table.row(-1)) == (601, row)


@pytest.mark.parametrize("last", ["{", '{"n": 1,', '{"n": 1,\n{"n": 2}', '{"n": 1}"share": 2}'])
def test_json_lines_that_were_cut_short_are_refused(tmp_path, last):
    with pytest.raises(SamewiseError, match="line 601"):
        read_table(long_lines(tmp_path / "t.jsonl", last))
