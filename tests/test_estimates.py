import json

import numpy as np
import polars as pl
import pytest
from helpers import table_of, two_files
from panels import simulated
from scipy.cluster.hierarchy import cophenet, linkage
from scipy.stats import binomtest
from typer.testing import CliRunner

import samewise as sw
from samewise.analysis.costs import Costs
from samewise.analysis.groupings import strongest_chains
from samewise.analysis.samples import draw, estimate
from samewise.cli.commands import app
from samewise.core.pairs import Pairs
from samewise.jobs.demo import messy_people
from samewise.jobs.estimates import expected_curve


@pytest.fixture(scope="module")
def people():
    table, persons = messy_people(4000, 11)
    return table, table.select("id", entity=persons)


def assert_close(summary, precision=0.02, recall=0.04):
    true = summary["evaluation"]
    assert summary["estimated_precision"] == pytest.approx(true["precision"], abs=precision)
    assert summary["estimated_recall"] == pytest.approx(true["recall"], abs=recall)


def test_estimates_for_a_deduplication(people):
    table, truth = people
    result = sw.dedupe(table, truth=truth)
    assert_close(result.summary)
    assert result.summary["poor_fit"] == []
    at = expected_curve(result._trace).at
    errors = result.summary["estimated_errors"]
    assert errors["linked_pairs"] == result.summary["evaluation"]["linked_pairs"]
    assert round(at(0.5).missed_links) == errors["missed_links"]
    assert at(0.99).false_links < at(0.5).false_links < at(0.05).false_links
    shuffled = sw.dedupe(table.sample(fraction=1, shuffle=True, seed=1))
    assert shuffled.summary["estimated_errors"] == errors


def test_matches_that_blocking_missed_are_allowed_for(people):
    table, truth = people
    left, right, true = two_files()
    links = pl.DataFrame(sorted(true), ["left_id", "right_id"], orient="row")
    for result in (
        sw.dedupe(table, block="phone", truth=truth),
        sw.link(left, right, block="phone", truth=links),
    ):
        assert result.summary["evaluation"]["recall"] < 0.8
        assert_close(result.summary, recall=0.06)
        errors = result.summary["estimated_errors"]
        assert errors["missed_by_blocking"] > 0.9 * errors["missed_links"]


def test_estimates_with_labels(people):
    table, truth = people
    some = truth.head(1500)
    labels = some.join(some, "entity").filter(pl.col("id") < pl.col("id_right"))
    labels = labels.select(left_id="id", right_id="id_right", label=1)
    assert_close(sw.dedupe(table, labels=labels, truth=truth).summary)


@pytest.mark.parametrize("method", ["em", "logistic"])
def test_estimates_for_a_panel_count_its_repeats(method):
    panel, truth = simulated()
    both = panel.with_columns(truth["entity"])
    both = pl.concat([both, both.gather_every(15)]).drop("id").with_row_index("id")
    result = sw.link_panel(both.drop("entity"), method=method, truth=both.select("id", "entity"))
    assert result.summary["evaluation"]["recall"] < 0.9
    assert_close(result.summary)


def test_no_probabilities_give_no_estimates(people):
    for result in (sw.link_panel(simulated(10)[0]), sw.dedupe(people[0], rule="equal(phone)")):
        assert "estimated_precision" not in result.summary


@pytest.mark.parametrize("rows", [0, 1, 2])
def test_tables_without_links(people, rows):
    table = people[0].head(rows)
    for result in (sw.dedupe(table, by="city"), sw.link(table, table.clear(), by="city")):
        assert result.summary["estimated_precision"] is None
        json.dumps(result.summary, allow_nan=False)


def test_the_command_says_when_the_model_fits_badly(people, tmp_path):
    people[0].select("first_name").write_csv(tmp_path / "names.csv")
    people[0].write_csv(tmp_path / "all.csv")
    options = ["--by", "first_name", "-o", str(tmp_path / "out.csv")]
    thin, full = (
        CliRunner().invoke(app, ["dedupe", str(tmp_path / name), *options])
        for name in ("names.csv", "all.csv")
    )
    assert "may fit these records badly" in thin.stderr
    assert "Estimate  precision 0.9" in full.stderr
    assert "badly" not in full.stderr
    assert "link rate" in full.stderr
    assert not full.stdout


def test_groups_show_who_is_linked_less(people):
    table, truth = people
    poor = pl.col("id").cast(pl.String).str.contains("[0-3]$")
    blanked = (pl.when(~poor).then(name) for name in ("birth_date", "phone", "email", "address"))
    table = table.with_columns(*blanked, source=pl.when(poor).then(pl.lit("paper")))
    result = sw.dedupe(table, ignore="source", by="source", truth=truth)
    paper, others = result.summary["groups"]
    rows = result.table.filter(source="paper")
    assert (paper["group"], paper["records"]) == ("paper", rows.height)
    assert paper["link_rate"] == pytest.approx((rows["entity_size"] > 1).mean(), abs=1e-4)
    assert paper["recall"] < others["recall"]
    assert paper["estimated_recall"] < others["estimated_recall"]
    missed = paper["missed_links"] + others["missed_links"]
    assert missed == result.summary["evaluation"]["missed_links"]


def test_how_linked_and_unlinked_rows_differ():
    ages = np.arange(400) % 80
    table = pl.DataFrame(
        {"id": range(400), "age": ages, "coin": np.arange(400) // 80 % 2, "*": None}
    ).with_columns(entity_id=pl.when(pl.col("age") < 20).then("age").otherwise(pl.col("id") + 99))
    summary = sw.evaluate(table, table.select("id", entity="entity_id"), by=["age", "*"]).summary
    assert [(one["group"], one["link_rate"]) for one in summary["groups"][:4]] == [
        ("0 to 7", 1),
        ("8 to 15", 1),
        ("16 to 23", 0.5),
        ("24 to 31", 0),
    ]
    (only,) = summary["differences"]
    assert (only["column"], only["linked"], only["unlinked"]) == ("age", 9.5, 49.5)
    spread = np.sqrt((ages[ages < 20].var() + ages[ages >= 20].var()) / 2)
    assert only["standardized_difference"] == round(-40 / spread, 2)


def test_an_unknown_group_column():
    with pytest.raises(sw.SamewiseError, match=r"--by names 'nme'.*'name'"):
        sw.dedupe(table_of("name", "Ann"), by="nme")


def test_chains_agree_with_single_linkage():
    pairs = Pairs(*np.triu_indices(30, 1))
    chances = np.random.default_rng(0).random(pairs.size) ** 8
    expected = 1 - cophenet(linkage(1 - chances, "single"))
    assert strongest_chains(30, pairs, chances, pairs) == pytest.approx(expected)
    assert strongest_chains(30, pairs.take([0]), chances[:1], pairs)[1:].max() == 0


def overconfident(seed):
    """Scored pairs whose probabilities are too high, and wrong even among the surest."""
    random = np.random.default_rng(seed)
    odds = np.append(random.normal(9, 5, 8000), random.normal(-4, 2, 5000))
    chances = 1 / (1 + np.exp(-odds))
    labels = random.random(len(odds)) < 0.98 * chances**3
    return pl.DataFrame({"probability": chances, "linked": chances >= 0.5, "label": labels})


def test_intervals_cover_the_truth_and_estimates_are_unbiased():
    pairs = overconfident(0)
    precision = pairs.filter("linked")["label"].mean()
    recall = pairs.filter("label")["linked"].mean()
    found = [estimate(draw(pairs, 200, seed)) for seed in range(200)]
    for name, true in (("precision", precision), ("recall", recall)):
        values, lows, highs = np.array([one.intervals[name] for one in found]).T
        assert ((lows <= true) & (true <= highs)).mean() >= 0.9
        assert values.mean() == pytest.approx(true, abs=0.006)
        assert (highs - lows).mean() < 0.12
    # The matches outnumber the others from 0.5 ** (1 / 3) on.
    chosen = [Costs(1, 1).pair_by_pair(draw(pairs, 200, seed)) for seed in range(20)]
    assert np.median(chosen) == pytest.approx(0.8, abs=0.12)


def test_a_sample_leaves_the_threshold_of_a_calibrated_model():
    random = np.random.default_rng(0)
    chances = random.random(20_000)
    pairs = pl.DataFrame({"probability": chances, "linked": chances >= 0.5})
    pairs = pairs.with_columns(label=random.random(20_000) < chances)
    chosen = [Costs(1, 1).pair_by_pair(draw(pairs, 200, seed)) for seed in range(40)]
    assert chosen.count(0.5) >= 28


def test_firms_get_a_caution_only_if_they_come_in_families():
    table, persons = messy_people(600)
    name = pl.concat_str("first_name", "last_name", pl.lit("Trading Ltd"), separator=" ")
    firms = table.filter(persons.is_first_distinct()).with_columns(company=name)

    def with_copies(firms):
        firms = firms.select("company", "address", "city", "zip").drop_nulls()
        copies = firms.head(100).with_columns(pl.col("company").str.strip_suffix(" Ltd"))
        return sw.dedupe(pl.concat([firms, copies])).summary

    assert any("branches" in sign for sign in with_copies(firms)["poor_fit"])
    unrelated = firms.filter(pl.col("last_name").is_unique(), pl.col("zip").is_first_distinct())
    assert with_copies(unrelated)["poor_fit"] == []


def test_one_stratum_gives_the_clopper_pearson_interval():
    labels = [1] * 45 + [0] * 5 + [None] * 10
    sample = pl.DataFrame({"label": labels}).with_columns(
        probability=0.99, linked=True, stratum=1, weight=1e5
    )
    found = estimate(sample)
    assert found.intervals["precision"] == pytest.approx(
        (0.9, *binomtest(45, 50).proportion_ci()), abs=0.01
    )
    assert found.intervals["false_links"].value == pytest.approx(6e5)


@pytest.mark.parametrize("size", [2, 3, 17, 40, 200, 20_000])
def test_a_sample_has_its_size_and_stands_for_all(size):
    pairs = overconfident(1).with_row_index()
    sample = draw(pairs, size)
    assert sample["index"].n_unique() == min(size, pairs.height) == sample.height
    assert sample.filter("linked")["weight"].sum() == pytest.approx(pairs["linked"].sum())
    assert sample["weight"].sum() == pytest.approx(pairs.height)
