import json

import numpy as np
import polars as pl
import pytest
from helpers import found_pairs, links_of, pairs_of, table_of, two_files
from panels import simulated
from typer.testing import CliRunner

import samewise as sw
from samewise.cli.commands import app
from samewise.jobs.demo import messy_people

RATES = ("precision", "recall", "f1")
BY_HAND = table_of("id|name|entity_id", "1|a|x", "2|b|x", "3|c|x", "4|d|y", "5|e|z", "6|f|w")
BY_HAND_TRUTH = table_of("id|entity", "1|p", "2|p", "3|q", "4|q", "5|q", "6|r")


def counted(found, true):
    right = len(found & true)
    rates = right / len(found), right / len(true), 2 * right / (len(found) + len(true))
    return pytest.approx(dict(zip(RATES, rates, strict=True)), abs=1e-5)


def rates(figures):
    return {name: figures[name] for name in RATES}


@pytest.fixture(scope="module")
def people():
    table, persons = messy_people(3000, 5)
    table = table.select("id", "first_name", "last_name", "birth_date", "city")
    return table, table.select("id", entity=persons), sw.dedupe(table)


@pytest.fixture(scope="module")
def linked():
    left, right, true = two_files()
    left, right = (t.select("id", "first_name", "last_name", "city") for t in (left, right))
    truth = pl.DataFrame(sorted(true), ["left_id", "right_id"], orient="row")
    return left, right, truth, sw.link(left, right)


def test_figures_worked_by_hand():
    found = sw.evaluate(BY_HAND, BY_HAND_TRUTH)
    summary = found.summary
    assert rates(summary) == pytest.approx({"precision": 1 / 3, "recall": 1 / 4, "f1": 2 / 7}, 1e-4)
    assert summary["b_cubed"]["precision"] == pytest.approx((2 / 3 + 2 / 3 + 1 / 3 + 3) / 6, 1e-4)
    assert summary["b_cubed"]["recall"] == pytest.approx((2 + 3 * 1 / 3 + 1) / 6, 1e-4)
    assert [summary["exact_entities"][n] for n in ("right", "found", "true")] == [1, 4, 3]
    assert found.errors.select("error", "left_id", "right_id", "pairs", "right_record").rows() == [
        ("false link", "1", "3", 2, "c"),
        ("missed link", "3", "4", 1, "d"),
        ("missed link", "3", "5", 1, "e"),
    ]


def test_a_list_of_pairs_is_closed_into_entities():
    pairs = table_of("a|b", "2|1", "3|4", "5|4", "4|5")
    assert sw.evaluate(BY_HAND, pairs).summary == sw.evaluate(BY_HAND, BY_HAND_TRUTH).summary


@pytest.mark.parametrize(
    ("header", "entities"),
    [("person_id", [2, 2, 1, 1]), ("donor", [2, 2, 1, 1, 1, 3]), ("donor", [*"ppqq"])],
)
def test_entities_under_another_header_are_not_taken_for_ids(header, entities):
    truth = pl.DataFrame({"id": range(1, len(entities) + 1), "entity": entities})
    renamed = truth.rename({"entity": header})
    assert sw.evaluate(BY_HAND, renamed).summary == sw.evaluate(BY_HAND, truth).summary


def test_numbered_people_are_not_taken_for_labelled_pairs():
    with pytest.raises(sw.SamewiseError, match="lists entities"):
        sw.dedupe(BY_HAND.drop("entity_id"), labels=table_of("id|person", "1|2", "3|2", "4|1"))


def test_rows_that_each_name_their_twin_are_pairs():
    twins = pl.DataFrame({"id": range(1, 7), "twin": [2, 1, 4, 3, 6, 5]})
    assert sw.evaluate(BY_HAND, twins).summary["true_pairs"] == 3


def test_ids_beside_their_duplicates_are_pairs():
    pairs = table_of("id|duplicate_of", "2|1", "4|3", "5|4")
    assert sw.evaluate(BY_HAND, pairs).summary == sw.evaluate(BY_HAND, BY_HAND_TRUTH).summary


def test_an_unknown_id_is_traced_to_the_column_that_holds_it():
    result = table_of("Gift No|name|entity_id", "T1|a|x", "T2|b|x")
    with pytest.raises(sw.SamewiseError, match=r"Its column 'Gift No' has it.*--id 'Gift No'"):
        sw.evaluate(result, table_of("Gift No|entity", "T1|p", "T2|p"))


def test_only_rows_that_the_truth_lists_count():
    summary = sw.evaluate(BY_HAND, BY_HAND_TRUTH.head(2)).summary
    assert (summary["f1"], summary["records"]) == (1, 2)
    assert "nothing of 4 rows" in summary["notes"][0]


def test_a_result_and_its_file_agree_with_counting(people, tmp_path):
    _, truth, result = people
    result.write(tmp_path / "out.csv")
    direct, written = (sw.evaluate(one, truth).summary for one in (result, tmp_path / "out.csv"))
    assert rates(direct) == counted(found_pairs(result), pairs_of(*truth))
    for name in (*RATES, "b_cubed", "exact_entities"):
        assert written[name] == direct[name]
    assert "blocking" not in written
    assert "give --truth to `samewise dedupe`" in written["notes"][0]


def test_a_large_table_is_evaluated_without_being_loaded(people, tmp_path, monkeypatch):
    table, truth, result = people
    table.write_csv(tmp_path / "in.csv")
    result.write(tmp_path / "out.csv")

    def figures():
        job = sw.dedupe(tmp_path / "in.csv", truth=truth, by="city", output=tmp_path / "o.csv")
        found = sw.evaluate(tmp_path / "out.csv", truth, by="city")
        return job.summary["groups"], found.summary, found.errors.rows()

    expected = figures()
    monkeypatch.setattr("samewise.jobs.memory.room_for_a_table", lambda allowed: 0)
    monkeypatch.delattr("samewise.jobs.inputs.Opened.table")
    assert figures() == expected


def test_the_curve_is_what_another_threshold_gives(people, linked):
    table, truth, result = people
    row = sw.evaluate(result, truth).curve.row(-3, named=True)
    again = sw.dedupe(table, threshold=row["threshold"], model=result.model)
    assert rates(row) == counted(found_pairs(again), pairs_of(*truth))

    left, right, truth, result = linked
    row = sw.evaluate(result, truth).curve.row(2, named=True)
    again = sw.link(left, right, threshold=row["threshold"], model=result.model)
    assert rates(row) == counted(links_of(again), set(truth.rows()))


def test_blocking_recall_counts_compared_pairs_however_they_scored(people):
    table, truth, _ = people
    table = table.with_columns(half=pl.col("city").str.len_chars().fill_null(0) % 2)
    true, half = pairs_of(*truth), dict(table.select("id", "half").rows())
    summary = sw.dedupe(table, block="half", truth=truth).summary["evaluation"]
    kept = np.mean([half[one] == half[other] for one, other in true])
    assert summary["blocking"]["recall"] == pytest.approx(kept, abs=1e-5)
    assert summary["recall"] < kept < 0.99
    sizes = table["half"].value_counts()["count"] / table.height
    assert summary["blocking"]["reduction"] == pytest.approx(1 - (sizes**2).sum(), abs=0.01)


def test_calibration_counts_the_scored_pairs(linked):
    *_, truth, result = linked
    pairs = result.pairs.filter(pl.col("probability").is_between(0.7, 0.9, "left"))
    band = sw.evaluate(result, truth).calibration.filter(probability="0.7 to 0.9")
    matches = pairs.join(truth, ["left_id", "right_id"]).height
    expected = pairs.height, pairs["probability"].mean(), matches / pairs.height
    assert band.row(0)[1:] == pytest.approx(expected, abs=1e-4)


def test_a_link_in_every_form(linked, tmp_path):
    left, right, truth, result = linked
    result.write(tmp_path / "links.csv")
    sw.link(left, right, model=result.model, keep="all", output=tmp_path / "all.parquet")
    entities = pl.concat(
        table.select("id", side=pl.lit(side)).with_columns(
            entity=pl.col("id").replace(truth["right_id"], truth["left_id"])
        )
        for side, table in (("left", left), ("right", right))
    )
    expected = sw.evaluate(result, truth).summary
    assert rates(expected) == counted(links_of(result), set(truth.rows()))
    for source, known in (
        (result, entities.drop("side")),
        (result.pairs, truth),
        (tmp_path / "links.csv", truth),
        (tmp_path / "links.csv", truth.select(b="right_id", a="left_id")),
        (tmp_path / "links.csv", entities),
        (tmp_path / "all.parquet", entities.drop("side")),
    ):
        found = sw.evaluate(source, known).summary
        assert all(found[name] == expected[name] for name in (*RATES, "b_cubed"))
    with pytest.raises(sw.SamewiseError, match="column `side`"):
        sw.evaluate(tmp_path / "links.csv", entities.drop("side"))
    with pytest.raises(sw.SamewiseError, match="--keep all"):
        sw.evaluate(tmp_path / "links.csv", truth, by="city")
    assert sw.evaluate(tmp_path / "all.parquet", truth, by="city").summary["groups"]


@pytest.mark.parametrize("method", ["weighted", "em"])
def test_a_panel(method):
    panel, truth = simulated()
    result = sw.link_panel(panel, method=method, truth=truth)
    summary = result.summary["evaluation"]
    found = pairs_of(result.table["id"], result.table["EMP_ID"])
    assert rates(summary) == counted(found, pairs_of(*truth))
    assert rates(sw.evaluate(result.table, truth).summary) == rates(summary)
    option, row = next(iter(summary["best"])), summary["curve"][-1]
    strict = sw.link_panel(panel, method=method, **{option: row[option]}).table
    assert rates(row) == counted(pairs_of(strict["id"], strict["EMP_ID"]), pairs_of(*truth))


def test_stacked_files_that_share_ids(tmp_path):
    for name in "ab":
        table_of("id|name|email", "1|Ann Lee|ann@x.org", f"2|{name} Roe|").write_csv(
            tmp_path / f"{name}.csv"
        )
    sw.dedupe(
        [tmp_path / "a.csv", tmp_path / "b.csv"], rule="equal(email)", output=tmp_path / "o.csv"
    )
    truth = table_of("left_id|right_id", "a.csv:1|b.csv:1", "a.csv:2|b.csv:2")
    summary = sw.evaluate(tmp_path / "o.csv", truth, by="source").summary
    assert (summary["precision"], summary["recall"]) == (1, 0.5)
    assert [one["group"] for one in summary["groups"]] == ["a.csv", "b.csv"]


def test_labelled_pairs_speak_only_for_themselves():
    labels = table_of("left_id|right_id|label", "1|2|1", "1|3|0", "4|5|1", "5|6|0", "2|3|")
    summary = sw.evaluate(BY_HAND, labels).summary
    assert (summary["pairs"], summary["precision"], summary["recall"]) == (4, 0.5, 0.5)
    assert "labelled pairs alone" in summary["notes"][0]


def test_a_reviewed_sample(people, tmp_path):
    table, truth, result = people
    true, sheet = pairs_of(*truth), tmp_path / "sheet.csv"

    def reviewed(size):
        sheet.unlink(missing_ok=True)
        sw.dedupe(table, model=result.model, review_sample=size, review_sheet=sheet)
        drawn = pl.read_csv(sheet)
        ends = drawn.select("left_id", "right_id").rows()
        return drawn.with_columns(label=pl.Series([int(tuple(sorted(e)) in true) for e in ends]))

    exact = sw.evaluate(result, truth).summary
    census = sw.evaluate(result.table, reviewed(100_000)).summary
    assert census["intervals"]["precision"] == [exact["precision"]] * 2
    assert census["linked_pairs"] == exact["linked_pairs"]

    sample = reviewed(200)
    summary = sw.evaluate(result, sample).summary
    for name in ("precision", "recall"):
        low, high = summary["intervals"][name]
        assert low < census[name] < high < low + 0.2
    with pytest.raises(sw.SamewiseError, match="not drawn from this result"):
        sw.evaluate(sw.dedupe(table, model=result.model, threshold=0.99), sample)
    with pytest.raises(sw.SamewiseError, match="no column 'stratum'"):
        sw.evaluate(result, sample.drop("stratum"))


@pytest.mark.parametrize(
    ("truth", "message"),
    [
        (BY_HAND_TRUTH.clear(), "no rows"),
        (table_of("id|entity", "7|p"), "the id '7'"),
        (table_of("id|entity", "1|p", "1|q"), "two entities"),
        (table_of("id|entity", "1|"), "names no entity"),
        (table_of("who", "1"), "needs id and entity"),
        (table_of("left_id|right_id|label", "1|2|"), "No pair"),
        (table_of("left_id|right_id|label", "1|2|1", "2|1|0"), "both 1 and 0"),
    ],
)
def test_a_bad_truth(truth, message):
    with pytest.raises(sw.SamewiseError, match=message):
        sw.evaluate(BY_HAND, truth)


def test_results_without_links():
    none = table_of("left_id|right_id|probability", "1|1|1").clear()
    assert sw.evaluate(none, table_of("left_id|right_id", "1|2")).summary["f1"] == 0
    alone = BY_HAND.with_columns(entity_id="id")
    assert sw.evaluate(alone, alone.select("id", entity="id")).summary["f1"] == 1
    with pytest.raises(sw.SamewiseError, match="is no result"):
        sw.evaluate(BY_HAND_TRUTH, BY_HAND_TRUTH)


def test_the_command(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    BY_HAND.with_columns(name=pl.lit("[red]\x1b[2J")).write_csv("out.csv")
    BY_HAND_TRUTH.write_csv("truth.csv")
    command = "evaluate out.csv --truth truth.csv --summary s.json --by name --errors".split()
    shown = CliRunner().invoke(app, [*command, "errors.csv"]).stdout
    assert "precision 0.3333, recall 0.2500" in shown
    assert "[red]" in shown
    assert "\x1b" not in shown
    assert json.loads((tmp_path / "s.json").read_text())["missed_links"] == 3
    assert pl.read_csv("errors.csv").height == 3
    for refused in (
        [*command, "truth.csv"],
        "dedupe out.csv --truth truth.csv -o truth.csv".split(),
    ):
        assert isinstance(CliRunner().invoke(app, refused).exception, sw.SamewiseError)
    assert pl.read_csv("truth.csv").columns == ["id", "entity"]


def test_tables_that_another_program_has_saved():
    unknown = table_of("ID|Entity", "1|p", "2|p", "4|NA", "5|NA", "6|#N/A")
    assert sw.evaluate(BY_HAND.rename({"entity_id": "ENTITY_ID"}), unknown).summary["records"] == 2
    links = table_of(
        "Left ID|Right ID|Probability|left_city", "1|7|0,9|A", "2|NA|NA|A", "3|9|0,6|B", "|||"
    )
    found = sw.evaluate(links, table_of("left_id|right_id", "1|7", "2.0|8"), by="city")
    assert (found.summary["precision"], found.summary["recall"]) == (0.5, 0.5)
    assert found.summary["best"] == {"threshold": 0.7}
    assert [(one["group"], one["link_rate"]) for one in found.summary["groups"]] == [
        ("A", 0.5),
        ("B", 1),
    ]
