import polars as pl
import pytest

from samewise import SamewiseError
from samewise.tables import check_output, read_table


@pytest.fixture
def files(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)

    def make(contents):
        for name, text in contents.items():
            (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
            (tmp_path / name).write_text(text)

    return make


def test_a_hive_folder_is_read_as_polars_reads_it(files):
    table = pl.DataFrame({"n": [1, 2, 3], "year": [9, 10, 10], "city": ["a/b é", None, "c"]})
    table.write_parquet("data", partition_by=["year", "city"])
    files({"data/_SUCCESS": "x", "data/year=9/.part.crc": "x", "data/_temporary/a.parquet": "x"})
    for source in ("data", "data/", "data/**/*.parquet", "data/*", "data/**"):
        assert read_table(source).sort("n").equals(table)


def test_parts_come_in_order_under_all_their_columns(files):
    files(
        {
            "in/zip=02134/part-10.csv": "Name;age\nCy;3\n",
            "in/zip=02134/part-2.csv": "name\nBob\n",
            "in/zip=02134/part-1.csv": "name,city\nAnn,Rome\n",
            "in/zip=02134/part-3.csv": "",
            "in/README.txt": "About this",
        }
    )
    assert read_table("in").to_dict(as_series=False) == {
        "name": ["Ann", "Bob", "Cy"],
        "city": ["Rome", None, None],
        "age": [None, None, "3"],
        "zip": ["02134"] * 3,
    }
    assert read_table("in/*/part-[12].csv")["name"].to_list() == ["Ann", "Bob"]


def test_a_name_with_brackets_is_itself_and_a_link_counts_once(files, tmp_path):
    files({"in[1]/t[1].csv": "a\nx\n", "in[1]/t1.csv": "a\ny\n"})
    (tmp_path / "in[1]/loop").symlink_to(tmp_path / "in[1]")
    (tmp_path / "in[1]/z.csv").symlink_to("t1.csv")
    assert read_table("in[1]/t[1].csv").height == 1
    assert read_table("in[1]").height == read_table("in[1]/*.csv").height == 2


@pytest.mark.parametrize(
    ("name", "text", "cause"),
    [
        ("b.parquet", "x", r"not of the same format.*'in/\*.csv'"),
        ("b.csv.zst", "x", "not of the same format"),
        ("b.csv", "Bob,4\nCy,5\n", "none of the columns"),
        ("b.csv", 'name,age\n"Bob,4\n', r"in/b\.csv: a quote"),
        ("_delta_log/0.json", "{}", "Delta"),
    ],
)
@pytest.mark.filterwarnings("ignore:.*looks like a value")
def test_no_file_is_passed_over_in_silence(files, name, text, cause):
    files({"in/a.csv": "name,age\nAnn,3\n", f"in/{name}": text})
    with pytest.raises(SamewiseError, match=cause):
        read_table("in")


def test_an_output_does_not_join_its_input(files, tmp_path):
    files({"in/2020/a.csv": "a\n1\n", "far.csv": "a\n2\n"})
    (tmp_path / "in/2020/b.csv").symlink_to(tmp_path / "far.csv")
    (tmp_path / "alias").symlink_to("in")
    for source, output in [
        ("in", "in/out.csv"),
        ("in", "alias/2020/out.json"),
        ("in", "far.csv"),
        ("in", "sqlite:///in/out.db#t"),
        ("in/*", "in/2020/out.csv"),
        ("*.csv", tmp_path / "out.csv"),
        ("in/**/*.csv", "in/out.csv"),
    ]:
        with pytest.raises(SamewiseError, match="part of the input"):
            check_output(output, [source])
    for source, output in [("in", "out.csv"), ("*.csv", "in/out.csv"), ("*.csv", "out.parquet")]:
        check_output(output, [source])
