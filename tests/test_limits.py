"""Memory and threads: a job gives the same result however little of either it has."""

import gzip
import json

import polars as pl
import pytest
from panels import simulated
from polars.testing import assert_frame_equal

import samewise as sw
from samewise.jobs import memory
from samewise.tables import contents, read_table, scanning


@pytest.fixture
def on_disk(monkeypatch):
    """Every file counts as large, and has many pieces."""
    monkeypatch.setattr(memory, "room_for_a_table", lambda _allowed: 0)
    monkeypatch.setattr(scanning, "PIECE_ROWS", 700)
    monkeypatch.setattr(contents, "CHUNK_BYTES", 40_000)


def with_notes(table):
    notes = pl.Series(['said "no"\nthen left', None, "a, b", "é"]).gather(table["id"] % 4)
    return table.with_columns(notes.alias("^note.*$"))


def parquet(table, folder):
    table.write_parquet(folder / "in.parquet", row_group_size=500)
    return folder / "in.parquet"


def csv_with_a_title(table, folder):
    text = "Members\n\n" + table.write_csv(separator=";")
    (folder / "in.csv.gz").write_bytes(gzip.compress(text.encode("cp1252")))
    return folder / "in.csv.gz"


def csv_with_a_stray_quote(table, folder):
    text = table.drop(table.columns[-1]).with_columns(height=pl.lit("tall")).write_csv()
    (folder / "in.csv").write_text(text.replace("tall", "6'2\"", 1), encoding="utf-8")
    return folder / "in.csv"


def utf_16(table, folder):
    (folder / "in.csv").write_text(table.write_csv(), encoding="utf-16")
    return folder / "in.csv"


def uneven_parts(table, folder):
    parts = [table[:1000].drop("phone"), table[1000:].rename({"city": "CITY"}).cast({"id": str})]
    for place, part in enumerate(parts):
        (folder / f"in/part={place}").mkdir(parents=True)
        part.write_parquet(folder / f"in/part={place}/rows.parquet")
    return folder / "in"


@pytest.mark.parametrize(
    "save", [parquet, csv_with_a_title, csv_with_a_stray_quote, utf_16, uneven_parts]
)
@pytest.mark.usefixtures("on_disk")
@pytest.mark.filterwarnings("ignore:.*Windows-1252")
def test_a_file_that_stays_on_disk_gives_the_same_table(people, tmp_path, save):
    source = save(with_notes(people[0]), tmp_path)
    expected = sw.dedupe(read_table(source)).table
    result = sw.dedupe(source, output=tmp_path / "out.parquet")
    written = pl.read_parquet(tmp_path / "out.parquet")
    assert written.equals(result.table)
    assert written.equals(expected)


@pytest.mark.parametrize("suffix", ["csv", "jsonl", "json", "xlsx"])
@pytest.mark.usefixtures("on_disk")
def test_stacked_files_without_ids_stream_to_any_format(people, tmp_path, suffix, monkeypatch):
    table = people[0].drop("id")
    pl.concat([table[:1500], table[:20]]).write_parquet(tmp_path / "a.parquet")
    table[1500:].drop("email").write_csv(tmp_path / "b.csv")
    files = [tmp_path / "a.parquet", tmp_path / "b.csv"]
    sw.dedupe(files, output=tmp_path / f"streamed.{suffix}")
    monkeypatch.undo()
    sw.dedupe(files, output=tmp_path / f"whole.{suffix}")
    assert_frame_equal(*(read_table(tmp_path / f"{n}.{suffix}") for n in ("streamed", "whole")))


@pytest.mark.usefixtures("on_disk")
def test_a_link_and_all_that_follows_it_work_from_disk(people, tmp_path):
    left, right = people[0][:1500], people[0][1500:]
    left.write_parquet(tmp_path / "left.parquet")
    right.write_parquet(tmp_path / "right.parquet")
    extras = {"report": tmp_path / "r.html", "review_sheet": tmp_path / "s.csv", "by": "sex"}
    files = tmp_path / "left.parquet", tmp_path / "right.parquet"
    result, expected = sw.link(*files, keep="all", **extras), sw.link(left, right, keep="all")
    assert_frame_equal(result.table, expected.table)
    assert result.merged().height == expected.merged().height


@pytest.mark.usefixtures("on_disk")
def test_a_file_that_changes_under_a_job_is_noticed(people, tmp_path):
    source, output = parquet(people[0], tmp_path), tmp_path / "out.parquet"

    def meddle(stage, _done, _steps):
        if stage == "write":
            parquet(people[0].reverse().head(2999), tmp_path)

    with pytest.raises(sw.SamewiseError, match="has changed since the job began"):
        sw.dedupe(source, output=output, progress=meddle)
    assert sorted(tmp_path.iterdir()) == [source]


@pytest.mark.usefixtures("on_disk")
def test_a_result_without_an_output_outlives_its_file(people, tmp_path):
    result = sw.dedupe(source := parquet(people[0], tmp_path))
    source.unlink()
    assert result.table.height == people[0].height
    result.write(tmp_path / "out.csv")


def test_threads_do_not_change_the_result(people, command, tmp_path):
    source = parquet(people[0], tmp_path)
    assert command("dedupe", source, "--threads", 1, "-o", "one.parquet").returncode == 0
    many = sw.dedupe(source, threads=5, memory="4g")
    assert_frame_equal(pl.read_parquet(tmp_path / "one.parquet"), many.table)


@pytest.mark.parametrize(
    ("limit", "message"),
    [
        ({"memory": "lots"}, "a size such as 4GB"),
        ({"memory": "4"}, "too little.*spark"),
        ({"threads": 0}, "whole number from 1"),
        ({"threads": 1.5}, "whole number from 1"),
    ],
)
def test_limits_that_cannot_be_kept_are_refused(people, limit, message):
    with pytest.raises(sw.SamewiseError, match=message):
        sw.dedupe(people[0], **limit)


def test_a_panel_that_outgrows_its_memory_goes_through_in_shards(command, tmp_path):
    table = simulated(300)[0]
    table.write_csv(tmp_path / "in.csv")
    (spare := tmp_path / "spare").mkdir()
    options = ["--memory", memory.BASE + 200 * table.height, "--summary", "run.json"]
    done = command("panel", "in.csv", "-o", "out.csv", *options, TMPDIR=str(spare))
    assert done.returncode == 0, done.stderr
    assert json.loads((tmp_path / "run.json").read_text())["shards"] > 1
    assert "shards" in done.stderr
    expected = sw.link_panel(tmp_path / "in.csv").table
    assert read_table(tmp_path / "out.csv")["EMP_ID"].equals(expected["EMP_ID"])
    assert not list(spare.iterdir())


@pytest.mark.parametrize(
    ("options", "obstacle"),
    [
        ({"memory": memory.BASE + 10**6, "by": "sex"}, "--by needs all of it at once"),
        ({"memory": memory.BASE + 1}, "too little even for shards"),
    ],
)
def test_a_job_that_cannot_fit_says_so_and_names_spark(people, options, obstacle):
    with pytest.raises(sw.SamewiseError, match=f"would take about.*{obstacle}.*--engine spark"):
        sw.dedupe(people[0], **options)


def test_a_job_that_goes_to_disk_unasked_says_so_and_loses_nothing(people, tmp_path, monkeypatch):
    pyreadstat = pytest.importorskip("pyreadstat", reason="needs the extra `stata`")
    source, output = tmp_path / "in.dta", tmp_path / "out.dta"
    pyreadstat.write_dta(people[0].to_pandas(), source, column_labels={"city": "Where they live"})
    expected = sw.dedupe(source).table
    monkeypatch.setattr(memory, "allowance", lambda _: memory.BASE + 10**6)
    with pytest.warns(UserWarning, match="runs in shards"):
        result = sw.dedupe(source, output=output)
    assert result.summary["shards"] > 1
    assert result.summary["estimated_precision"] is None
    assert pyreadstat.read_dta(output)[1].column_names_to_labels["city"] == "Where they live"
    source.unlink()
    assert_frame_equal(result.table, expected)


@pytest.mark.parametrize(
    ("groups", "file"),
    [
        ("0::/slurm/job_7/step_0", "slurm/job_7/memory.max"),
        ("0::/", "memory.max"),
        ("5:cpu:/\n4:memory:/docker/abc", "memory/memory.limit_in_bytes"),
    ],
)
def test_the_default_limit_follows_the_control_group(tmp_path, monkeypatch, groups, file):
    (tmp_path / "cgroup").write_text(groups)
    (tmp_path / file).parent.mkdir(parents=True, exist_ok=True)
    (tmp_path / file).write_text("500000000\n")
    monkeypatch.setattr(memory, "_OWN_GROUPS", tmp_path / "cgroup")
    monkeypatch.setattr(memory, "_GROUPS", tmp_path)
    assert memory.allowance(None) == 400 * memory.MB
