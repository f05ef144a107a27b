import itertools
import random
from math import log2

import polars as pl
import pytest
from helpers import two_files
from panels import OTHERS, filed, simulated

import samewise as sw
from samewise.jobs.demo import messy_people

FOR = {"strong enough", "identical", "through others", "label"}


def some_pairs(result, count=40):
    """The doubtful pairs, some sure ones, and some that were never scored."""
    pairs, rng = result.pairs, random.Random(0)
    doubtful = pairs.filter(~pl.col("linked")).head(count)
    listed = pl.concat([doubtful, pairs.sample(count, seed=0)]).rows(named=True)
    drawn = [(rng.choice(pairs["left_id"]), rng.choice(pairs["right_id"])) for _ in range(10)]
    return listed, [(a, b) for a, b in drawn if a != b]


def check_against_the_result(result):
    listed, drawn = some_pairs(result)
    for pair in listed:
        found = result.explain(pair["left_id"], pair["right_id"])
        assert found.linked == pair["linked"]
        assert found.reason in FOR if found.linked else found.reason not in FOR - {"label"}
        if found.unit == "points":
            assert found.total == pytest.approx(pair["score"], abs=1e-3)
        elif found.unit and found.reason != "label" and 0 < pair["probability"] < 1:
            assert found.probability == pytest.approx(pair["probability"], abs=1e-6)
            if 0.001 < found.probability < 0.999:
                odds = found.probability / (1 - found.probability)
                assert found.total == pytest.approx(log2(odds), abs=0.11)
    for left, right in drawn:
        found = result.explain(left, right)
        assert found.why in " ".join(str(found).split())
        assert "<table" in found._repr_html_()


def labels_for(true):
    yes = sorted(true)[:150]
    no = [(a, b) for (a, _), (_, b) in itertools.pairwise(yes)]
    rows = [(*pair, 1) for pair in yes] + [(*pair, 0) for pair in no]
    return pl.DataFrame(rows, ["left_id", "right_id", "label"], orient="row")


@pytest.fixture(scope="module")
def deduped(people):
    return sw.dedupe(people[0])


def test_a_dedupe_is_explained_as_it_was_decided(deduped):
    check_against_the_result(deduped)


@pytest.mark.parametrize(
    "options",
    [
        {},
        {"method": "logistic"},
        {"method": "forest"},
        {"feature": ["jaro_winkler(last_name)", "equal(birth_date)"], "method": "logistic"},
        {"feature": ["jaro_winkler(last_name)", "equal(birth_date)"], "method": "forest"},
        {"rule": ["equal(phone)", "equal(last_name) and equal(zip)"]},
    ],
    ids=str,
)
def test_a_link_is_explained_as_it_was_decided(options):
    left, right, true = two_files(1500)
    labels = labels_for(true) if "method" in options else None
    check_against_the_result(sw.link(left, right, labels=labels, **options))


@pytest.mark.parametrize("method", ["weighted", "em", "logistic"])
def test_a_panel_is_explained_as_it_was_decided(method):
    check_against_the_result(sw.link_panel(simulated(40)[0], method=method))


def with_rows(*changes, table=None):
    """A table, and then one more person as rows 9001, 9002..., each with some changes."""
    table = messy_people(600)[0] if table is None else table
    values = "Ottilie|Vandersloot|1961-04-17|F|12 Quay St|Zelton|04417|555-201-7788|ov@example.org"
    person = dict(zip(table.columns[1:], values.split("|"), strict=True))
    rows = [{"id": 9001 + place} | person | change for place, change in enumerate(changes)]
    return pl.concat([table, pl.DataFrame(rows, table.schema)])


def said(*rows):
    return pl.DataFrame(rows, ["left_id", "right_id", "label"], orient="row")


def test_each_field_shows_its_values_and_its_evidence():
    found = sw.dedupe(with_rows({}, {"last_name": "Vandersloto", "phone": None})).explain(
        9001, 9002
    )
    steps = {step.name: step for step in found.steps}
    assert (found.linked, found.reason) == (True, "strong enough")
    assert (steps["last name"].left, steps["last name"].right) == ("Vandersloot", "Vandersloto")
    assert steps["last name"].weight > 0 > steps["before looking"].weight
    assert (steps["phone"].outcome, steps["phone"].weight) == ("missing", 0)


@pytest.mark.parametrize(
    ("options", "reason", "named"),
    [
        ({"block": "zip"}, "never compared", "zip"),
        ({"veto": "left.zip != right.zip"}, "veto", "left.zip != right.zip"),
        ({"labels": said((9001, 9002, 0))}, "label", "labels"),
        ({"unique_within": "phone"}, "constraint", "phone"),
        ({"rule": "equal(zip) and equal(phone)"}, "too weak", "No rule"),
    ],
)
def test_what_kept_a_plain_match_apart_is_named(options, reason, named):
    found = sw.dedupe(with_rows({}, {"zip": "04418"}), **options).explain(9001, 9002)
    assert (found.linked, found.reason) == (False, reason)
    assert named in found.why


def test_a_suffix_rules_a_link_out():
    table = with_rows({"last_name": "Vandersloot Jr"}, {"last_name": "Vandersloot Sr"})
    found = sw.dedupe(table).explain(9001, 9002)
    assert (found.reason, [step.name for step in found.steps if step.vetoes]) == (
        "veto",
        ["suffix"],
    )
    assert all(0 <= end <= 1 for bar in found.waterfall.bars for end in bar)


def test_a_rival_is_no_veto_however_much_it_takes():
    table, who = messy_people(600)
    codes = {
        f"code{n}": ((who + 1) * 7919 * (n + 3) ** 7 % 10**9).cast(pl.String) for n in range(16)
    }
    left = table.with_columns(**codes).filter(who.is_first_distinct())
    right = pl.concat([left, left.head(1).with_columns(id=pl.lit(9001, pl.UInt32))])
    fields = dict.fromkeys(codes, "identifier")
    result = sw.link(left, right, fields=fields, cardinality="one-to-one")
    found = [result.explain(1, id) for id in (1, 9001)]
    assert min(step.weight for step in found[0].steps) < -150
    assert {one.reason for one in found} == {"strong enough", "better rival"}


def test_strangers_are_too_weak_unless_labelled():
    table = with_rows({})
    assert sw.dedupe(table).explain(1, 9001).reason == "too weak"
    found = sw.dedupe(table, labels=said((1, 9001, 1))).explain(1, 9001)
    assert (found.linked, found.reason) == (True, "label")


def test_a_chain_is_shown():
    table = with_rows({"email": None}, {}, {"phone": None})
    found = sw.dedupe(table, rule=["equal(phone)", "equal(email)"]).explain(9003, 9001)
    assert (found.linked, found.reason, found.others) == (True, "through others", ("9002",))


def test_a_link_that_would_chain_strangers_is_outvoted(deduped):
    strong = deduped.pairs.filter(~pl.col("linked"), pl.col("probability") > 0.5)
    found = deduped.explain(*strong.row(0)[:2])
    assert found.reason == "outvoted"
    assert deduped.explain(*found.others).probability < 0.5
    assert "dbscan" in sw.dedupe(with_rows({}, {}), resolver="dbscan").explain(9001, 9002).why


def test_a_label_between_other_records_is_named():
    table = with_rows({}, {"phone": None}, {"email": None})
    result = sw.dedupe(table, labels=said((9001, 9002, 1), (9001, 9003, 0)))
    assert result.explain(9002, 9003).reason == "label"


def test_copies_are_linked_however_many_there_are():
    result = sw.dedupe(with_rows({}, {}, {}, {}))
    found = [result.explain(a, b) for a in range(9001, 9005) for b in range(a + 1, 9005)]
    assert {(one.linked, one.reason) for one in found} == {
        (True, "strong enough"),
        (True, "identical"),
    }


def test_the_better_rival_is_named():
    left, right, _ = two_files(900)
    right = with_rows({}, {"phone": None, "email": None, "birth_date": None}, table=right)
    result = sw.link(with_rows({}, table=left), right, cardinality="one-to-one")
    found = result.explain(9001, 9002)
    assert (found.linked, found.reason, found.others) == (False, "better rival", ("9001", "9001"))


@pytest.mark.parametrize(
    ("boards", "pair", "reason"),
    [
        ([["JOHN SMITH JR"], ["JOHN SMITH SR"]], (1, 2), "constraint"),
        ([["JOHN SMITH", "JON SMITH"], []], (1, 2), "constraint"),
        ([["JOHN SMITH"], ["JON SMITH", "JOHN SMITH"]], (1, 2), "better rival"),
        ([["JOHN SMITH"], ["MARIA LOPEZ"]], (1, 2), "too weak"),
        ([["JOHN SMITH"], ["VACANT"]], (1, 2), "never compared"),
    ],
)
def test_why_a_panel_keeps_two_rows_apart(boards, pair, reason):
    found = sw.link_panel(filed(*boards, others=OTHERS)).explain(*pair)
    assert (found.linked, found.reason) == (False, reason)


def test_two_organizations_are_never_compared():
    table = pl.concat([filed(["JOHN SMITH"]), filed(["JOHN SMITH"], ein="98-7654321")])
    assert sw.link_panel(table).explain(1, 2).reason == "never compared"


def test_ids_must_name_two_records(deduped):
    with pytest.raises(sw.SamewiseError, match="'nobody', which is not in the column 'id'"):
        deduped.explain(1, "nobody")
    with pytest.raises(sw.SamewiseError, match="two different"):
        deduped.explain(1, "1")


def test_values_stay_text(command, tmp_path):
    odd = "<script>[bold]=1+1\x1b[2J"
    table = with_rows({"city": odd}, {}).drop("email").rename({"city": "[red]city\x1b[0m"})
    table.write_csv(tmp_path / "people.csv")
    done = command("explain", "people.csv", 9001, 9002, PYTHONIOENCODING="ascii")
    assert "9001 and 9002 are linked" in done.stdout
    assert "<script>[bold]=1+1 [2J" in done.stdout
    assert "[red]city [0m" in done.stdout
    page = sw.dedupe(table).explain(9001, 9002)._repr_html_()
    assert "&lt;script&gt;[bold]" in page
    assert "<script" not in page
    assert "\x1b" not in page + done.stdout


def test_the_command_runs_the_job_that_is_named(command, tmp_path):
    filed(["JOHN SMITH"], ["JON SMITH"], others=OTHERS).write_csv(tmp_path / "boards.csv")
    done = command("explain", "boards.csv", 1, 2, "--min-score", 30)
    assert "falls short of the least score of 30" in done.stdout
    done = command("explain", "boards.csv", 1, 2, "--job", "dedupe", "--min-score", 0)
    assert (done.returncode, "dedupe has no --min-score" in done.stderr) == (2, True)
