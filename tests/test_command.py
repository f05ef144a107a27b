import json
import os
import pty
import subprocess
import sys

import polars as pl
import pytest
from helpers import f1, two_files

from samewise.jobs.demo import messy_people


@pytest.fixture
def folder(people, tmp_path):
    people[0].write_csv(tmp_path / "people.csv")
    return tmp_path


def test_dedupe_writes_the_table_and_says_what_it_decided(command, folder):
    done = command("dedupe", "people.csv", "-o", "out.csv", "--summary", "summary.json")
    assert (done.returncode, done.stdout) == (0, "")
    for decision in ("zip (postcode)", "id (the id)", "pairs compared", "threshold 0.5"):
        assert decision in " ".join(done.stderr.split())
    lines = [(folder / name).read_text().splitlines() for name in ("people.csv", "out.csv")]
    assert all(new.startswith(old + ",") for old, new in zip(*lines, strict=True))
    summary = json.loads((folder / "summary.json").read_text())
    assert summary["records"] == 3000
    assert summary["converged"] is True
    assert summary["entities"] == pl.read_csv(folder / "out.csv")["entity_id"].n_unique()
    assert summary["candidate_pairs"] > 0
    assert {"read", "fit", "block", "compare", "resolve", "write"} <= set(summary["seconds"])
    assert command("dedupe", "people.csv", "-q").stdout == (folder / "out.csv").read_text()


def test_link_reads_and_writes_other_formats(command, tmp_path):
    left, right, true = two_files(1000)
    left.write_json(tmp_path / "a.json")
    right.rename({"id": "key"}).write_excel(tmp_path / "b.xlsx")
    assert command("link", "a.json", "b.xlsx", "--id", "id=key", "-o", "l.parquet").returncode == 0
    assert f1(set(pl.read_parquet(tmp_path / "l.parquet")[:, :2].rows()), true) > 0.98


def test_a_file_as_a_spreadsheet_saves_it_gives_the_same_result(command, folder, people):
    text = "Members, 2024\n\n" + people[0].write_csv(separator=";", line_terminator="\r\n")
    (folder / "saved.csv").write_text(text, encoding="utf-16", newline="")
    assert command("dedupe", "saved.csv").stdout == command("dedupe", "people.csv").stdout != ""


def test_the_number_of_threads_changes_nothing(command, tmp_path):
    messy_people(50_000)[0].write_parquet(tmp_path / "people.parquet")
    one, five = (command("dedupe", "people.parquet", POLARS_MAX_THREADS=n).stdout for n in "15")
    assert one == five != ""


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("dedupe absent.csv", "no such file"),
        ("dedupe people.csv --id key", "'key', which is not a column"),
        ("dedupe people.csv --ignore emial", "Did you mean 'email'?"),
        ("dedupe people.csv --id sex", "no id in 'sex'"),
        ("dedupe twice.csv", "The id '1' is repeated"),
        ("dedupe people.csv --field city=planet", "no kind 'planet'"),
        ("dedupe people.csv --field city", "COLUMN=KIND"),
        ("dedupe people.csv --block last_name+postcod", "'postcod'"),
        ("dedupe people.csv --threshold 80", "probability"),
        ("dedupe people.csv --method guess", "one of auto, em"),
        ("dedupe people.csv --model people.csv", "not valid JSON"),
        ("dedupe people.csv --summary nowhere/summary.json", "nowhere"),
        ("dedupe people.csv --summary out.csv", "two outputs"),
        ("dedupe out.csv", "input"),
        ("link people.csv people.csv --same city=town", "'town'"),
        ("link people.csv people.csv --cardinality some", "one-to-one"),
        ("link people.csv other.csv", "no column in common"),
    ],
)
def test_a_mistake_gets_one_message_and_changes_no_file(command, folder, arguments, message):
    (folder / "twice.csv").write_text("id,name\n1,Ann\n1,Bob\n")
    (folder / "other.csv").write_text("mass\n1.5\n2.5\n9.5\n")
    (folder / "out.csv").write_text("kept\n")
    done = command(*arguments.split(), "-o", "out.csv", "-q")
    assert done.returncode == 2
    assert message in done.stderr
    assert len(done.stderr.splitlines()) == 1
    assert (folder / "out.csv").read_text() == "kept\n"


def test_a_rule_that_makes_billions_of_pairs_is_refused(command, tmp_path):
    messy_people(110_000)[0].write_parquet(tmp_path / "people.parquet")
    done = command("dedupe", "people.parquet", "--block", "sex", "-o", "out.csv")
    assert done.returncode == 2
    assert "'sex' would make 2," in done.stderr
    profiled = command("profile", "people.parquet", "--block", "sex")
    assert profiled.stdout.split()[-1] in done.stderr


def test_profile(command, tmp_path):
    (tmp_path / "t.csv").write_text("id,colour\n1,red\n2,red\n3,blue\n4,blue\n5,N/A\n")
    rows = [
        line.split()
        for line in command("profile", "t.csv", "--block", "colour").stdout.splitlines()
    ]
    assert ["colour", "category", "20.0", "2", "1.0"] in rows
    assert rows[-1] == ["colour", "2"]


def test_demo(command, tmp_path):
    done = command("demo", "--rows", "1000", "-o", "demo.csv")
    assert float(done.stderr.split()[-1]) > 0.98
    assert pl.read_csv(tmp_path / "demo.csv").height == 1000


def test_only_the_first_run_compiles_and_it_says_so(command, tmp_path):
    runs = [command("demo", "--rows", "50", NUMBA_CACHE_DIR=str(tmp_path / "cache")) for _ in "12"]
    assert [run.stderr.count("Compiling") for run in runs] == [1, 0]


def test_a_terminal_gets_progress_bars(folder):
    screen, terminal = pty.openpty()
    arguments = [sys.executable, "-m", "samewise", "dedupe", "people.csv", "-o", "out.csv"]
    with subprocess.Popen(
        arguments, cwd=folder, stderr=terminal, env=os.environ | {"TERM": "xterm"}
    ):
        shown = b""
        os.close(terminal)
        while b"Result" not in shown:
            shown += os.read(screen, 4096)
    assert "━".encode() in shown
