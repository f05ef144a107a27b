"""CSV and TSV as people and spreadsheets save them."""

import codecs
import csv
import gzip
import io
from pathlib import Path

import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from samewise.core.errors import SamewiseError
from samewise.tables import contents, read_table

pytestmark = pytest.mark.filterwarnings("ignore:.*is not in Unicode")

HEADER = ["id", "name", "zip"]
ROWS = [("007", "Müller, José", "02134"), ("8", " O'Neil ", None), ("9", 'A "B"\nC', "NA")]


def spelled(separator: str = ",", line_end: str = "\n") -> str:
    text = io.StringIO()
    csv.writer(text, delimiter=separator, lineterminator="\r\n").writerows([HEADER, *ROWS])
    return text.getvalue().replace("\r\n", line_end)


def read(folder: Path, content: str | bytes, name: str = "t.csv") -> pl.DataFrame:
    path = folder / name
    path.write_bytes(content.encode() if isinstance(content, str) else content)
    return read_table(path)


def assert_people(table: pl.DataFrame) -> None:
    assert (table.columns, table.rows()) == (HEADER, ROWS)


@pytest.mark.parametrize("separator", ",;\t|")
@pytest.mark.parametrize("line_end", ["\n", "\r\n", "\r", "\r\r\n"])
@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "cp1252", "utf-16"])
def test_dialects_and_encodings(tmp_path, separator, line_end, encoding):
    assert_people(read(tmp_path, spelled(separator, line_end).encode(encoding)))


@pytest.mark.parametrize("separator", ",;\t")
@pytest.mark.parametrize(
    "above",
    [
        "sep={0}\n",
        "\ufeffsep={0}\r\nMembers\n",
        "\n\n",
        "Members\n",
        "Members, May 2024\n",
        "Members{0}{0}\n{0}{0}\n",
        "{0}Members{0}\n",
        "Members\nExported{0}2024-05-01\n\n",
        '"Members\nof the club"\n\n',
        '# 5" disks, and more\n# second note\n',
    ],
)
def test_what_stands_above_the_header_is_skipped(tmp_path, separator, above):
    assert_people(read(tmp_path, above.format(separator) + spelled(separator)))


@pytest.mark.parametrize("name", ["T.CSV", "t.txt", "t.tsv", "t[1].csv", "t.Csv.GZ", "a.b.tsv.gz"])
def test_file_names(tmp_path, name):
    (tmp_path / "t1.csv").write_text("wrong\nfile\n")
    content = spelled().encode()
    assert_people(read(tmp_path, gzip.compress(content) if "gz" in name.lower() else content, name))


@pytest.mark.parametrize("line_end", ["\n", "\r\n", "\r"])
@pytest.mark.parametrize(
    ("text", "columns", "rows"),
    [
        ("a,b", "a b", []),
        ("a;b\n", "a b", []),
        ("Title\n\na;b\n", "a b", []),
        ("a\n", "a", []),
        ('a,b\n"",x\n', "a b", [(None, "x")]),
        ("a,b\n\n1,2\n,\n  \n3,4\n\n\n", "a b", [("1", "2"), (None, None), ("3", "4")]),
        ("a\tb\n\t\n\n1\t2", "a b", [(None, None), ("1", "2")]),
        ("a,b\n,\n,", "a b", [(None, None), (None, None)]),
        ("a\nAnn Lee\n\nBo Li\n\n\n", "a", [("Ann Lee",), (None,), ("Bo Li",)]),
        ("a\n\nAnn\n", "a", [(None,), ("Ann",)]),
        ('a\n"Lee, Ann"\n"Li, Bo"\n""\n', "a", [("Lee, Ann",), ("Li, Bo",), (None,)]),
        ("a\nLee, Ann\nLi, Bo\n", "a", [("Lee, Ann",), ("Li, Bo",)]),
        ("a\nx\ny\nb;c\n", "a", [("x",), ("y",), ("b;c",)]),
        ("a;b\n1,5;2,5\n3,5;4,5\n", "a b", [("1,5", "2,5"), ("3,5", "4,5")]),
        ("a,b\nx;y;z,1\nx;y;z,2\n", "a b", [("x;y;z", "1"), ("x;y;z", "2")]),
        ("a,b\nx|y|z,1\nx|y|z,2,3\n", "a b column_3", [("x|y|z", "1", None), ("x|y|z", "2", "3")]),
        ("Club, 2024\na;b\nLi, Bo;1\nLu, Al;2\n", "a b", [("Li, Bo", "1"), ("Lu, Al", "2")]),
        ("a,x;b\n1,5;2\n", "a,x b", [("1,5", "2")]),
        ("a;b\n1\n2;3;4\n", "a b column_3", [("1", None, None), ("2", "3", "4")]),
        ("a,b,c\n1\n2,3\n", "a b c", [("1", None, None), ("2", "3", None)]),
        ("a,b\nx,y,z\nu,v,w\n", "a b column_3", [("x", "y", "z"), ("u", "v", "w")]),
        ("a,b\n1,2,\n3,4,\n", "a b", [("1", "2"), ("3", "4")]),
        ("a,b,\n1,2,\n", "a b", [("1", "2")]),
        (",a\n0,x\n1,y\n", "column_1 a", [("0", "x"), ("1", "y")]),
        ("a,,\nx,1,2\ny,3,4\n", "a column_2 column_3", [("x", "1", "2"), ("y", "3", "4")]),
        ("a,a,a_2,a\n1,2,3,4\n", "a a_3 a_2 a_4", [("1", "2", "3", "4")]),
        ('a,b\n5" disk,1\n3" disk,2\n', "a b", [('5" disk', "1"), ('3" disk', "2")]),
        ('a\tb\n"Bo" Li\t"A" or "B"\n', "a b", [('"Bo" Li', '"A" or "B"')]),
        ('a, b\n1, "x, y"\n', "a b", [("1", "x, y")]),
        ('a,b\n"x, y" ,1\n', "a b", [("x, y", "1")]),
        ("a, b\n1, x\n", "a b", [("1", " x")]),
        ("a,b\nAnn Lee\0,12\n", "a b", [("Ann Lee\0", "12")]),
        ("a,b,\n\nx,y,1\nu,v,2\n", "a b column_3", [("x", "y", "1"), ("u", "v", "2")]),
        ("Who,,,,Sum\na,b,c,d,e\nv,w,x,y,z\n", "a b c d e", [tuple("vwxyz")]),
        ("a,b\n#1,null\n", "a b", [("#1", "null")]),
        ("x^2,b\n1,2\n", "x^2 b", [("1", "2")]),
    ],
)
def test_shapes(tmp_path, text, columns, rows, line_end):
    table = read(tmp_path, text.replace("\n", line_end))
    assert (table.columns, table.rows()) == (columns.split(), rows)
    assert set(table.dtypes) == {pl.String}


@pytest.mark.parametrize(
    "title", ["", "Members\n\n", "Members, May 2024\n\n", "Members, Boston, MA\nBy Lee, Ann\n\n"]
)
@pytest.mark.parametrize(
    ("separator", "row"), [("\t", ("Lee, Ann", "1 Main St, Boston, MA")), (",", ("Ann", "a|b|c|d"))]
)
def test_marks_inside_every_row_are_no_separators(tmp_path, title, separator, row):
    title = title.replace(",", "") if separator == "," else title
    table = read(tmp_path, f"{title}a{separator}b\n" + f"{separator.join(row)}\n" * 50)
    assert (table.columns, table.rows()) == (["a", "b"], [row] * 50)


def test_blank_lines_are_told_from_empty_rows_after_line_breaks_in_cells(tmp_path):
    table = read(tmp_path, 'Title\n"a\nb",c\n"x\n\ny",1\n,\n\n2,3\n\n')
    assert table.rows() == [("x\n\ny", "1"), (None, None), ("2", "3")]


def test_a_few_overlong_rows_do_not_turn_the_rows_above_into_a_title(tmp_path):
    table = read(tmp_path, "a,b\n" + ("x,y\n" * 3 + "p,q,r,s,t\n") * 2)
    assert (table.columns[:2], table.shape) == (["a", "b"], (8, 5))


def test_awkward_and_many_column_names(tmp_path):
    names = ["first name", "a.b", "select", "^a.*$", "*", *(f"c{n}" for n in range(295))]
    table = read(tmp_path, ",".join(names) + "\n" + "x," * 299 + "x\n\n")
    assert (table.columns, table.height) == (names, 1)


@pytest.mark.parametrize(
    ("tail", "last"),
    [
        ("José,€".encode("cp1252"), ("José", "€")),
        ("José,1,more".encode(), ("José", "1", "more")),
        (b'5" disk,1', ('5" disk', "1")),
        (b'"Bo" or "Al",1', ('"Bo" or "Al"', "1")),
        (b'x, "1,2"', ("x", "1,2")),
        (b"x,1\ry,2", ("y", "2")),
    ],
)
def test_trouble_far_down_the_file(tmp_path, tail, last):
    table = read(tmp_path, b"name,n\n" + (b"x" * 50 + b",1\n") * 20_000 + tail + b"\n")
    assert table.row(-1) == last


@pytest.mark.parametrize(
    "value", ["é", "Ã©", "©€", "ÎÉ", "李", "Ольга", "😀", "ÀÉÎÕÜ§¶", "a\u2028b", "محمد"]
)
def test_utf8_is_never_taken_for_another_encoding(tmp_path, value):
    assert read(tmp_path, f"a,b\r{value},{value}\r").rows() == [(value, value)]


@pytest.mark.parametrize(
    "value", ["é", "éé", "€", "Ærø", "O’Neil", "Núñez", "½ × ¾", "£5", "\xa0" * 5]
)
def test_short_windows_files(tmp_path, value):
    assert read(tmp_path, f"a,b\n{value},1\n".encode("cp1252")).rows() == [(value, "1")]


NAMES = {
    "cp1251": "Ольга Иванова,Сергей Кузнецов,Наталья Соколова,Дмитрий Попов,Елена Морозова",
    "cp1253": "Γιώργος Παπαδόπουλος,Μαρία Οικονόμου,Νίκος Γεωργίου,Ελένη Δημητρίου,Άννα Νικολάου",
    "cp1256": "محمد عبد الله,فاطمة الزهراء,أحمد حسن,خديجة إبراهيم,يوسف المصري",
    "gbk": "王秀英,李建国,张伟,刘桂兰,陈志强",
    "cp1252": "José Muñoz,Zoë Müller,João Araújo,Søren Ågård,Françoise Lefèvre",
}


@pytest.mark.parametrize("case", [str, str.upper])
@pytest.mark.parametrize(("encoding", "names"), NAMES.items(), ids=list(NAMES))
def test_code_pages(tmp_path, encoding, names, case):
    names = ["Ann Lee"] * 5000 + case(names).split(",")
    text = "name,n\r\n" + "".join(f"{name},1\r\n" for name in names)
    with pytest.warns(UserWarning, match=r"t\.csv is not in Unicode, and was read as"):
        assert read(tmp_path, text.encode(encoding))["name"].to_list() == names
    for unicode in ("utf-8", "utf-16-le", "utf-16-be"):
        assert read(tmp_path, f"\ufeff{text}".encode(unicode))["name"].to_list() == names


@pytest.mark.parametrize("name", ["OTTO", "BM", "MZ", "ID3", "RIFF", '<meta charset="cp1251">'])
def test_a_name_is_not_taken_for_the_mark_of_another_format(tmp_path, name):
    assert read(tmp_path, f"a,b\n{name},Müller\n").rows() == [(name, "Müller")]


def test_a_markdown_table(tmp_path):
    table = read(tmp_path, "| a  | b |\n|----|:-:|\n| Al | 1 |\n| Bo |   |\n")
    assert table.to_dicts() == [{"a": "Al", "b": "1"}, {"a": "Bo", "b": None}]


def test_a_first_record_of_placeholders_is_no_rule(tmp_path):
    assert read(tmp_path, "a,b\n---,\nAl,1\n").rows() == [("---", None), ("Al", "1")]


def test_a_very_long_cell(tmp_path):
    long = "word, " * 200_000
    assert read(tmp_path, f'a,b\n"{long}",1\n2,3,4\n').row(0) == (long, "1", None)


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b"\n \n", "empty"),
        (codecs.BOM_UTF8, "empty"),
        (b'a,b\n1,2\n"3,4\n5,6\n', "line 3"),
        (b'a,"b\n1,2\n3,4\n', "line 1"),
        ("a,b\n1,2\n".encode("utf-16-le"), "byte-order mark"),
        (bytes(range(256)) * 4, "not text"),
        (b"a," * 20_000 + b"a\n", "16,384 columns"),
        (b"a,b\n" + b"1," * 20_000 + b"1\n", "16,384 columns"),
        (gzip.compress(b"a,b\n1,2\n" * 99)[:-12], "gzip"),
        (gzip.compress(b""), "empty"),
        ("a,é\n".encode() * 300 + "a,é\n".encode("cp1252"), "line 301 is damaged"),
        (b"a,b\n" + b"1,2\n" * 20_000 + b"," * 16_000 + b"x\n", "nearly all empty"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_refusals(tmp_path, content, cause):
    with pytest.raises(SamewiseError, match=rf"t\.csv: .*{cause}"):
        read(tmp_path, content)


def test_a_gzip_that_unpacks_out_of_all_proportion_is_refused(tmp_path):
    with pytest.raises(SamewiseError, match="unpacks to more than 256 MiB"):
        read(tmp_path, gzip.compress(b"a\n" * 2**19) * 300, "t.csv.gz")


def test_a_row_without_an_end_is_refused(tmp_path):
    with pytest.raises(SamewiseError, match="line 2 is longer than 32 MiB"):
        read(tmp_path, b'a,b\n"' + b"x" * (41 << 20))


CELLS = st.text("ab1 ,;|\t\"'\n\ré#", max_size=5)


@settings(max_examples=150, deadline=None, database=None)
@given(st.lists(st.tuples(CELLS, CELLS, CELLS), max_size=6), st.sampled_from(",;\t|"))
def test_whatever_the_csv_module_writes_is_read_back(tmp_path_factory, rows, separator):
    text = io.StringIO()
    csv.writer(text, delimiter=separator).writerows([HEADER, *rows])
    table = read(tmp_path_factory.getbasetemp(), text.getvalue())
    assert table.columns == HEADER
    assert table.rows() == [tuple(cell or None for cell in row) for row in rows]


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16"])
@pytest.mark.parametrize("line_end", ["\n", "\r\n", "\r", "\r\r\n"])
@pytest.mark.parametrize(
    "body",
    [
        "a,b\né,1\n" + '"x""\n\ny",5" disk\n\n,\n"Bo" Li, "é,"\n1,2,3\n' * 3,
        "a\n" + "é\n\n\nx y\n" * 9,
    ],
)
def test_where_a_chunk_ends_does_not_matter(tmp_path, monkeypatch, body, line_end, encoding):
    content = body.replace("\n", line_end).encode(encoding)
    whole = read(tmp_path, content)
    for size in range(32, 39):
        monkeypatch.setattr(contents, "CHUNK_BYTES", size)
        assert read(tmp_path, content).equals(whole)


def test_commas_in_a_title_a_name_and_every_row_are_no_separator(tmp_path):
    (tmp_path / "in.csv").write_text("Club, 2024\nname, full;n\n" + "Li, Bo;1\n" * 5)
    assert read_table(tmp_path / "in.csv").row(0, named=True) == {"name, full": "Li, Bo", "n": "1"}


@pytest.mark.parametrize("letter", "é王😀")
@pytest.mark.parametrize("size", [7, 8, 9])
def test_utf8_is_known_though_a_chunk_ends_in_its_first_letter(tmp_path, monkeypatch, letter, size):
    monkeypatch.setattr("samewise.tables.contents.CHUNK_BYTES", size)
    (path := tmp_path / "names.csv").write_bytes(f"a,b\n1,{letter}\n2,José\n".encode())
    assert read_table(path)["b"].to_list() == [letter, "José"]
