"""A store through crashes, full disks, rivals, erasure and new versions."""

import gzip
import multiprocessing
import random
import resource
import sqlite3
import time
from contextlib import closing
from pathlib import Path

import polars as pl
import pytest
from stores import contents, execute, rows_like

import samewise as sw
from samewise.jobs.registry import schema

# Children are forked from a process that has imported everything, and started no thread.
PROCESSES = multiprocessing.get_context("forkserver")
PROCESSES.set_forkserver_preload(
    ["samewise.jobs.registry.registry", "psycopg", "pydantic", __name__]
)
SECRET = {
    "id": 987654321,
    "first_name": "Xiomara",
    "last_name": "Zwiebelfisch",
    "address": "4417 Quaggaroo Lane",
    "phone": "9173058842",
    "email": "jabberwock@example.org",
}


def add(store, batches, pipe=None, stage=None):
    def tell(now, *_):
        if now == stage:
            pipe.send(None)

    with sw.Registry(store, progress=tell) as registry:
        for batch in batches:
            registry.add(batch)


def started(store, batch, stage):
    """A process that is adding the batch, and has just come to this stage."""
    ours, theirs = PROCESSES.Pipe()
    child = PROCESSES.Process(target=add, args=(store, [batch], theirs, stage))
    child.start()
    assert ours.poll(300)
    return child, ours


def test_killed_at_any_moment_a_batch_is_there_wholly_or_not_at_all(registry, store, people):
    registry.add(people[0][:1500])
    rng, lasted, outcomes = random.Random(1), {}, []
    batches = people[0][1500:].iter_slices(50)
    for stage in ("index", "store"):
        child, _pipe = started(store, next(batches), stage)
        began = time.perf_counter()
        child.join()
        lasted[stage] = time.perf_counter() - began
    before, batch = contents(store), next(batches)
    for turn in range(20):
        # Half of the moments fall among the last writes and the commit.
        stage = ("index", "store")[turn % 2]
        child, _pipe = started(store, batch, stage)
        time.sleep(rng.uniform(0, lasted[stage]))
        child.kill()
        child.join()
        registry.history()
        after = contents(store)
        outcomes.append(after == before)
        if after != before:
            assert len(after["batches"]) == len(before["batches"]) + 1
            assert len(after["records"]) == len(after["cleaned"]) == len(before["records"]) + 50
            assert registry.match(batch)["entity_id"].count() > 45
            assert registry.add(batch).summary["added"] == 0
            before, batch = after, next(batches)
    assert any(outcomes)
    assert registry.add(batch).summary["added"] == 50


@pytest.mark.parametrize("room", [0.01, 0.5, 1, 1.1])
def test_on_a_full_disk_a_batch_is_not_there_at_all(tmp_path, people, room):
    path = tmp_path / "people.db"
    with sw.Registry(path) as registry:
        registry.add(people[0][:1000])
        before, limits = contents(f"sqlite:///{path}"), resource.getrlimit(resource.RLIMIT_FSIZE)
        resource.setrlimit(resource.RLIMIT_FSIZE, (int(room * path.stat().st_size), limits[1]))
        try:
            with pytest.raises(sw.SamewiseError, match="free space"):
                registry.add(people[0][1000:1800])
        finally:
            resource.setrlimit(resource.RLIMIT_FSIZE, limits)
        assert registry.export().height == 1000
        assert contents(f"sqlite:///{path}") == before
        assert registry.add(people[0][1000:1800]).summary["records"] == 1800


def test_two_writers_at_once_lose_nothing(registry, store, people):
    """They also race to create the store, and each brings copies of the other's records."""
    ours = people[0][:1000].drop_nulls(["first_name", "last_name", "birth_date", "address"])
    theirs = ours.with_columns(pl.col("id") + 10_000)
    writers = [
        PROCESSES.Process(target=add, args=(store, list(table.iter_slices(160))))
        for table in (ours, theirs)
    ]
    for writer in writers:
        writer.start()
    for writer in writers:
        writer.join()
    assert [writer.exitcode for writer in writers] == [0, 0]
    entities = dict(registry.export().select("id", "entity_id").rows())
    assert len(entities) == registry.history()["added"].sum() == 2 * ours.height
    assert all(entities[id] == entities[id + 10_000] for id in ours["id"])


def stored_bytes(store):
    """The store's files; on PostgreSQL, those of the whole database, catalogs included."""
    if store.startswith("sqlite"):
        files = Path(store.removeprefix("sqlite:///")).parent.iterdir()
    else:
        own = "SELECT oid FROM pg_database WHERE datname = current_database()"
        ((home, oid),) = execute(
            store, "CHECKPOINT", f"SELECT current_setting('data_directory'), ({own})"
        )
        files = Path(home, "base", str(oid)).iterdir()
    return b"".join(file.read_bytes() for file in files).lower()


@pytest.mark.parametrize("how", ["remove", "sync"])
def test_a_removed_record_leaves_no_trace(registry, store, people, how):
    table = people[0][:1200]
    registry.add(table[:1000])
    registry.add(table[1000:])
    before = contents(store)
    label = pl.DataFrame({"left_id": [SECRET["id"]], "right_id": table["id"][:1], "label": [0]})
    registry.add(rows_like(table, SECRET | {"address": "9 Snollygoster Road"}), labels=label)
    registry.add(rows_like(table, SECRET))
    execute(store, "ANALYZE")
    words = [b"987654321", b"xiomara", b"zwiebelfisch", b"quaggaroo", b"173058842", b"jabberwock"]
    assert all(word in stored_bytes(store) for word in words)

    registry.remove([SECRET["id"]]) if how == "remove" else registry.sync(table)
    left = stored_bytes(store)
    assert [word for word in [*words, b"snollygoster"] if word in left] == []
    # Nor is any hash of them left in the index.
    after = contents(store)
    assert after["labels"] == []
    assert after["keys"] + after["recent_keys"] == before["keys"] + before["recent_keys"]
    counts = [dict(one["counts"] + one["recent_counts"]) for one in (before, after)]
    assert counts[0] == counts[1]


def test_a_removed_record_leaves_no_trace_in_a_write_ahead_log(tmp_path, people):
    store = f"sqlite:///{tmp_path / 'shared.db'}"
    with closing(sqlite3.connect(tmp_path / "shared.db")) as other, sw.Registry(store) as registry:
        other.execute("PRAGMA journal_mode = WAL")
        registry.add(pl.concat([people[0][:200], rows_like(people[0], SECRET)]))
        assert b"zwiebelfisch" in stored_bytes(store)
        registry.remove([SECRET["id"]])
        assert b"zwiebelfisch" not in stored_bytes(store)


def test_a_store_of_an_older_format_is_migrated_and_a_newer_one_refused(store, people, monkeypatch):
    with sw.Registry(store) as old:
        added = old.add(people[0][:50]).table

    def broken(connection):
        connection.exec_driver_sql("ALTER TABLE samewise_batches ADD remark TEXT")
        connection.exec_driver_sql("no statement")

    def sound(connection):
        connection.exec_driver_sql("ALTER TABLE samewise_batches ADD remark TEXT")

    with sw.Registry(store) as registry:
        monkeypatch.setattr(schema, "MIGRATIONS", [broken])
        with pytest.raises(sw.SamewiseError):
            registry.export()
        monkeypatch.setattr(schema, "MIGRATIONS", [sound])
        assert registry.export().equals(added)
        assert execute(store, "SELECT remark FROM samewise_batches") == [(None,)]
        monkeypatch.undo()
        with pytest.raises(sw.SamewiseError, match="Upgrade samewise"):
            registry.export()


@pytest.fixture
def kept(tmp_path):
    """A store as format 1 was first written. Never write this file anew."""
    packed = Path(__file__).with_name("registry_format_1.db.gz").read_bytes()
    (tmp_path / "kept.db").write_bytes(gzip.decompress(packed))
    return f"sqlite:///{tmp_path / 'kept.db'}"


def test_a_store_of_format_1_opens_and_its_keys_are_todays(kept):
    """If keys are left over, a kind now makes others: raise INDEX in state.py."""
    with sw.Registry(kept) as registry:
        records = registry.export()
        assert registry.match(records)["entity_id_2"].to_list() == records["entity_id"].to_list()
        assert registry.remove(records["id"]).summary["entities"] == 0
    assert contents(kept)["keys"] == contents(kept)["counts"] == []


def test_a_new_store_has_the_tables_of_a_migrated_one(kept, tmp_path, people):
    new = f"sqlite:///{tmp_path / 'new.db'}"
    for store in (kept, new):
        with sw.Registry(store) as registry:
            registry.export() if store == kept else registry.add(people[0][:5])
    columns = (
        "SELECT m.name, c.name, c.type, c.pk FROM sqlite_master m, pragma_table_info(m.name) c"
    )
    indexes = "SELECT sql FROM sqlite_master WHERE type = 'index'"
    assert all(execute(kept, listing) == execute(new, listing) for listing in (columns, indexes))


def test_an_outdated_index_is_made_anew(kept):
    """If the cleaned records differ, a kind now cleans otherwise: raise INDEX in state.py."""
    with sw.Registry(kept) as registry:
        record = registry.export().drop("entity_id").row(0, named=True)
        found, before = registry.search(record), contents(kept)
        outdate = "UPDATE samewise_registry SET state = json_set(state, '$.index.version', 0)"
        execute(kept, outdate, "DELETE FROM samewise_keys")
        assert registry.search(record)["id"][0] == found["id"][0]
    assert all(contents(kept)[name] == before[name] for name in ("cleaned", "counts", "records"))


def test_what_is_no_store_is_refused_and_left_alone(tmp_path, people, postgres_url):
    table, path = people[0][:20], tmp_path / "people.csv"
    table.write_csv(path)
    with pytest.raises(sw.SamewiseError, match="not a registry"):
        sw.Registry(path).add(table)
    assert path.read_text() == table.write_csv()
    for nowhere in (tmp_path / "typo.db", postgres_url):
        with pytest.raises(sw.SamewiseError, match="no registry in") as error:
            sw.Registry(nowhere).export()
        assert "s3cret" not in str(error.value) + repr(sw.Registry(nowhere))
    assert list(tmp_path.iterdir()) == [path]


def test_the_commands(command, tmp_path, people):
    def run(*arguments):
        return command("registry", arguments[0], "s.db", *arguments[1:])

    people[0][:400].write_csv(tmp_path / "a.csv")
    people[0][100:500].write_csv(tmp_path / "b.csv")
    assert "400 added" in run("add", "a.csv", "-o", "out.csv").stderr
    assert pl.read_csv(run("match", "a.csv").stdout.encode())["entity_id"].count() > 390
    refused = run("sync", "b.csv", "--max-change", "10%")
    assert (refused.returncode, "allows 10%" in refused.stderr) == (2, True)
    assert "400 removed" in run("remove", "out.csv").stderr
    assert "remove" in run("history").stdout
