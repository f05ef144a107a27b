"""On Spark or on disk, a saved model gives the very table that it gives in memory."""

import errno
import json
import os
import pickle
import shutil
import signal
import threading
import time
from datetime import UTC, datetime
from decimal import Decimal

import polars as pl
import pytest
from helpers import f1, pairs_of, two_files
from panels import simulated
from polars.testing import assert_frame_equal
from typer.testing import CliRunner

import samewise as sw
from samewise.cli.commands import app
from samewise.engines.disk import Disk
from samewise.engines.sharded import components
from samewise.jobs import memory
from samewise.jobs.demo import messy_people
from samewise.jobs.sharded import on_disk
from samewise.tables import read_table


@pytest.fixture(scope="module")
def spark():
    """One small session, on which every job has at least two shards."""
    pytest.importorskip("pyspark", reason="needs the extra `spark`")
    if not shutil.which("java"):
        pytest.skip("Spark needs Java")
    from samewise.engines.spark import rdds
    from samewise.engines.spark.session import session_for

    with pytest.MonkeyPatch.context() as patch:
        # Java's second compiler costs more here than it gains.
        patch.setenv("JAVA_TOOL_OPTIONS", "-XX:TieredStopAtLevel=1 -XX:+UseSerialGC")
        patch.setattr(rdds, "FEWEST_ROWS", 1)
        session = session_for([], "local[2]")
        yield session
        session.stop()


@pytest.fixture(params=["disk", "spark"])
def in_shards(request, monkeypatch):
    """The options that make a job run in shards."""
    if request.param == "spark":
        request.getfixturevalue("spark")
        monkeypatch.setattr("samewise.engines.spark.rdds.ROWS", 1500)
        return {"engine": "spark"}
    monkeypatch.setattr(on_disk, "_disk_for", lambda needs, *_: Disk(needs.rows // 3 + 1, 2))
    return {"memory": memory.BASE + 1}


def table_of(result):
    return pl.concat(result._pieces())


def assert_as_in_memory(in_shards, job, *tables, **options):
    local, spread = job(*tables, **options), job(*tables, **in_shards, **options)
    assert_frame_equal(table_of(spread), local.table, check_exact=True)
    return local, spread


def awkward_people():
    """With all that depends on the whole table: a placeholder, copies, a crowd, a day's place."""
    table = messy_people(4000, seed=3)[0].drop("id")
    row = pl.int_range(pl.len())
    born = pl.col("birth_date").str.to_date()
    table = table.with_columns(
        phone=pl.when(row % 9 == 0).then(pl.lit("212-555-0100")).otherwise("phone"),
        # One row alone shows that the day comes first.
        birth_date=pl.when(row == 7)
        .then(pl.lit("25/03/1980"))
        .when(row % 2 == 0)
        .then(born.dt.to_string("%F"))
        .when(born.dt.day() <= 12)
        .then(born.dt.to_string("%d/%m/%Y")),
        maiden_name=pl.when(row % 11 == 0).then(pl.col("last_name").shift(1)),
    )
    full = table.drop_nulls(["email", "birth_date", "phone", "last_name"])
    crowd = pl.concat([full[1]] * 400).with_columns(address=pl.format("{} High Street", row))
    blank = table.clear(5)
    return pl.concat([table, crowd, *[full[2:6]] * 4, blank]).sample(
        fraction=1, shuffle=True, seed=1
    )


def test_dedupe_with_a_model_that_the_table_has_outgrown(in_shards, monkeypatch):
    table = awkward_people()
    model = sw.dedupe(table.head(1400)).model
    # Too few for all the links at once, so that components are found in rounds.
    monkeypatch.setattr(components, "MOST_PAIRS", 4000)
    local, spread = assert_as_in_memory(in_shards, sw.dedupe, table, model=model)
    assert spread._pieces().count == 3
    assert spread.model == local.model != model
    assert spread.summary["entities"] == local.summary["entities"]
    assert local.table["entity_size"].max() >= 400
    with pytest.raises(sw.SamewiseError, match="cannot be pickled"):
        pickle.dumps(spread)


def test_fitting_on_a_sample_finds_what_one_machine_finds(in_shards):
    table, truth = messy_people(15_000, seed=4)
    true = pairs_of(table["id"], truth)
    local, spread = sw.dedupe(table).table, table_of(sw.dedupe(table, **in_shards))
    here, there = (f1(pairs_of(one["id"], one["entity_id"]), true) for one in (local, spread))
    assert there == pytest.approx(here, abs=0.005)
    assert there > 0.98


def test_a_spark_frame_comes_back_unchanged_with_its_entities(spark, people):
    table = people[0].head(300)
    frame = spark.createDataFrame(
        table.cast({"id": pl.Int64}).to_arrow(compat_level=pl.CompatLevel.oldest())
    )
    odd = {
        "a.b": "map('k', id)",
        "paid": "cast(id as decimal(9, 2))",
        "when": "timestamp_seconds(id)",
    }
    frame = frame.selectExpr("*", *(f"{value} as `{name}`" for name, value in odd.items()))
    result = sw.dedupe(
        frame.repartitionByRange(3, "id").sortWithinPartitions("id"), ignore=list(odd)
    )
    assert result.table.sparkSession is spark
    assert result.table.dtypes[:-3] == frame.dtypes
    back = result.table.toArrow()
    assert back["entity_id"].to_pylist() == sw.dedupe(table).table["entity_id"].to_list()
    first = back.to_pylist()[0]
    assert (first["a.b"], first["paid"]) == ([("k", 1)], Decimal(1))
    assert first["when"] == datetime.fromtimestamp(1, UTC)
    with pytest.raises(sw.SamewiseError, match="no `explain`"):
        result.explain(1, 2)


def shops(rows):
    table = rows.drop_nulls("last_name")
    name = pl.concat_str(
        "last_name", "city", pl.lit("Supply"), "zip", separator=" ", ignore_nulls=True
    )
    goods = pl.concat_str("first_name", "sex", "city", separator="; ", ignore_nulls=True)
    return table.select(company=name, title="address", tags=goods)


def test_link_by_text_search_with_rows_that_have_no_id(in_shards):
    left, right, _ = two_files(1500)
    local, spread = assert_as_in_memory(in_shards, sw.link, shops(left), shops(right), keep="all")
    assert local.model.blocking.searches
    assert spread.model == local.model
    assert spread.summary["links"] == local.summary["links"] > 100
    assert local.table["runner_up_id"].count() > 0


@pytest.mark.parametrize("in_shards", ["disk"], indirect=True)
@pytest.mark.parametrize("keep", ["left", "right", "all"])
def test_a_link_keeps_the_rows_without_a_partner(in_shards, keep, tmp_path):
    left, right, _ = two_files(600)
    local, spread = assert_as_in_memory(in_shards, sw.link, left, right.drop("id"), keep=keep)
    assert local.table.height > local.summary["links"]
    spread.write(tmp_path / "out.xlsx")
    assert read_table(tmp_path / "out.xlsx").height == local.table.height


@pytest.mark.parametrize("in_shards", ["disk"], indirect=True)
def test_rows_are_named_across_shards(in_shards, people):
    table = people[0].head(600)
    assert_as_in_memory(in_shards, sw.dedupe, pl.concat([table.clear(2), table, table.clear(2)]))
    bare = table.drop("id")
    assert_as_in_memory(in_shards, sw.dedupe, pl.concat([bare, bare[:9]]), bare[:20].drop("email"))
    with pytest.raises(sw.SamewiseError, match="The id '1' is repeated"):
        sw.dedupe(pl.concat([table, table.filter(id=1)]), **in_shards)


def test_link_of_encoded_tables(in_shards, tmp_path):
    sw.keygen(tmp_path / "secret")
    left, right, _ = two_files(1500)
    first = sw.encode(left, secret_file=tmp_path / "secret")
    tables = (
        first.table,
        sw.encode(right, secret_file=tmp_path / "secret", schema=first.schema).table,
    )
    local, _ = assert_as_in_memory(in_shards, sw.link, *tables, model=sw.link(*tables).model)
    assert local.table.height > 100


def test_stacked_tables_under_the_users_own_rules_and_kind(in_shards, people, monkeypatch):
    from samewise.fields import registry

    monkeypatch.setattr(registry, "_KINDS", dict(registry._KINDS))
    sw.add_kind("backwards", clean=lambda values: values.str.reverse())
    one, other = (
        people[0][:600],
        people[0][600:].with_columns(pl.col("zip").cast(pl.Int32, strict=False)),
    )
    options = {
        "block": ["last_name[:2]+zip", "token(address)+sex", "similar(email, 3)"],
        "fields": {"city": "backwards"},
        "aliases": pl.DataFrame({"name": ["William"], "other": ["Bill"]}),
        "unique_within": "source",
    }
    local, _ = assert_as_in_memory(in_shards, sw.dedupe, one, other, **options)
    assert local.table["entity_size"].max() == 2


def test_a_component_too_large_for_a_task_is_split_and_said_to_be(monkeypatch):
    # Two tight groups, and a weak bridge between them.
    pairs = [(a + s, b + s, 9.0) for s in (0, 4) for a in range(4) for b in range(a + 1, 4)]
    pairs = pl.DataFrame([*pairs, (3, 4, 1.0)], ["left", "right", "weight"], orient="row")
    monkeypatch.setattr(components, "MOST_PAIRS", 12)
    split, lost = components.by_component(Disk(100, 1).parallelize([pairs]), 1)
    (kept,) = split.collect(lambda table: table)
    assert kept["weight"].min() == 9
    assert lost == pairs.height - kept.height <= 4


@pytest.mark.parametrize("method", ["weighted", "em"])
def test_panel(in_shards, method):
    table = simulated()[0]
    model = sw.link_panel(table, method=method).model
    local, spread = assert_as_in_memory(in_shards, sw.link_panel, table, model=model)
    assert spread._pieces().count > 1
    for figure in ("people", "links", "flagged", "years", "candidate_pairs"):
        assert spread.summary[figure] == local.summary[figure]


def test_one_organization_leaves_the_other_shards_empty(in_shards):
    table = simulated(1)[0]
    assert_as_in_memory(in_shards, sw.link_panel, table, model=sw.link_panel(table).model)


@pytest.mark.usefixtures("spark")
def test_the_command_fits_a_panel_from_a_folder_and_replaces_its_output(tmp_path):
    table, folder, output = simulated(30)[0], tmp_path / "in", tmp_path / "out.csv"
    folder.mkdir()
    table[:200].write_csv(folder / "1.csv")
    table[200:].write_csv(folder / "2.csv", separator=";")
    output.mkdir()
    (output / "part-00007.csv").write_text("from,before\n")
    arguments = [folder, "--engine", "spark", "-o", output, "--summary", tmp_path / "run.json"]
    done = CliRunner().invoke(app, ["panel", *map(str, arguments)], catch_exceptions=False)
    assert done.exit_code == 0
    assert read_table(output)["EMP_ID"].equals(sw.link_panel(folder).table["EMP_ID"])
    assert json.loads((tmp_path / "run.json").read_text())["records"] == table.height
    assert sorted(one.name for one in tmp_path.iterdir()) == ["in", "out.csv", "run.json"]
    # Its parts look like an earlier output.
    with pytest.raises(sw.SamewiseError, match="part of the input"):
        sw.link_panel(output, engine="spark").write(output)


def test_a_table_without_rows(in_shards, people):
    assert_as_in_memory(in_shards, sw.dedupe, people[0].clear())


def test_a_mistake_that_a_worker_finds_reads_as_on_one_machine(in_shards, people, tmp_path):
    source = tmp_path / "in.parquet"
    people[0].with_columns(pl.col("id").replace(2500, None)).write_parquet(source)
    with pytest.raises(sw.SamewiseError, match=r"^Row 2500 of in\.parquet has no id in 'id'\. "):
        sw.dedupe(source, **in_shards)


@pytest.mark.parametrize(
    ("options", "said"),
    [
        ({"report": "page.html"}, "--report does not work on Spark"),
        ({"labels": pl.DataFrame({"left_id": [1], "right_id": [2]})}, "--labels does not"),
        ({"method": "forest"}, "--method forest does not"),
        ({"block": "later:zip"}, "--block later: does not"),
        ({"master": "local[3]"}, "already running on local"),
        ({"output": "out.xlsx"}, "folder of parts"),
        ({"output": "kept.csv"}, "holds notes.txt"),
        ({"output": "part.parquet"}, "also an input|part of the input"),
    ],
)
@pytest.mark.usefixtures("spark")
def test_what_spark_cannot_do_is_refused_by_name(people, tmp_path, monkeypatch, options, said):
    monkeypatch.chdir(tmp_path)
    for folder, file in (("kept.csv", "notes.txt"), ("part.parquet", "part-00000.parquet")):
        (tmp_path / folder).mkdir()
        people[0].write_parquet(tmp_path / folder / file)
    with pytest.raises(sw.SamewiseError, match=said):
        sw.dedupe("part.parquet", engine="spark", **options)


def test_a_full_disk_on_spark_is_a_plain_error(spark):
    from samewise.engines.spark.failures import supervised

    def fail(_):
        raise OSError(errno.ENOSPC, "No space left on device")

    with pytest.raises(sw.SamewiseError, match=r"^Spark cannot write.*No space left on device"):
        supervised(spark, spark.sparkContext.parallelize([1], 1).map(fail).collect)


def test_ctrl_c_cancels_the_job_and_leaves_the_session_working(spark, tmp_path, caplog):
    from samewise.engines.spark.failures import supervised

    started = tmp_path / "started"

    def wait(_):
        started.touch()
        time.sleep(600)

    def interrupt():
        while not started.exists():
            time.sleep(0.05)
        os.kill(os.getpid(), signal.SIGINT)

    threading.Thread(target=interrupt, daemon=True).start()
    with pytest.raises(KeyboardInterrupt):
        supervised(spark, spark.sparkContext.parallelize([1], 1).map(wait).collect)
    assert spark.sparkContext.parallelize([1, 2], 2).sum() == 3
    assert not [record for record in caplog.records if record.levelname == "ERROR"]
