import json

import polars as pl
import pytest
from helpers import f1, pairs_of
from panels import OTHERS, filed, people, simulated

import samewise as sw


@pytest.fixture(scope="module")
def panel():
    """A table, its truth, and every candidate pair with its label."""
    table, truth = simulated()
    who = truth["entity"]
    pairs = sw.compare_panel(table).select("left_id", "right_id")
    same = who.gather(pairs["left_id"]) == who.gather(pairs["right_id"])
    return table, truth, pairs.with_columns(label=same.cast(int))


def test_candidates_are_all_pairs_of_an_organization_across_years(panel):
    assert len(panel[2]) == 120 * 6 * 6 * 6 == sw.link_panel(panel[0]).summary["candidate_pairs"]


@pytest.mark.parametrize("method", ["weighted", "em", "logistic"])
def test_a_saved_model_gives_the_same_result(panel, method, tmp_path):
    path = tmp_path / "model.json"
    first = sw.link_panel(panel[0], method=method, save_model=path)
    assert sw.link_panel(panel[0], model=path).table.equals(first.table)
    with pytest.raises(sw.SamewiseError, match="a model for `panel`"):
        sw.dedupe(panel[0], model=path)
    damaged = json.loads(path.read_text()) | {"additive": None}
    path.write_text(json.dumps(damaged))
    with pytest.raises(sw.SamewiseError, match="damaged"):
        sw.link_panel(panel[0], model=path)


@pytest.mark.parametrize("method", ["em", "logistic"])
def test_fit_predict_and_weights(panel, method):
    table, _, labels = panel
    model = sw.fit_panel(table, method=method, labels=labels)
    bits = dict(sw.match_weights(model).filter(comparison="first").select("level", "bits").rows())
    assert 30 > bits["same"] > 0 > bits["different"] > -30
    found = sw.predict_panel(table, model).join(labels, on=["left_id", "right_id"])
    assert (found["probability"] - found["label"]).abs().mean() < 0.02


@pytest.mark.parametrize("count", [4, 100_000])
def test_few_or_separable_labels_do_no_harm(panel, count):
    table, truth, labels = panel
    out = sw.link_panel(table, method="logistic", labels=labels.head(count)).table
    assert f1(pairs_of(out["id"], out["EMP_ID"]), pairs_of(*truth)) > 0.99


def test_labels_bind_the_result():
    table = filed(["AL ROY", "EVA DIAZ"], ["AL ROY", "EVA WOLF"], ["AL ROY"], others=OTHERS)
    labels = pl.DataFrame({"left_id": [1, 2, 1], "right_id": [5, 4, 3], "label": ["0", "1", ""]})
    found = people(table, labels=labels)
    assert found[3] == 1
    assert found[4] != 0
    with pytest.warns(UserWarning, match="1 of the labels"):
        assert people(table, labels=pl.DataFrame({"left_id": [1], "right_id": [2]}))[1] == 1


@pytest.mark.parametrize("method", ["weighted", "em", "logistic"])
@pytest.mark.parametrize("source", ["truth", "labels", "silver"])
def test_tuning(panel, method, source):
    table, truth, labels = panel
    given = {"truth": {"truth": truth}, "labels": {"labels": labels}, "silver": {}}[source]
    tuning = sw.tune(table, method=method, **given)
    assert (tuning.summary["labels"], tuning.summary["held_out"]) == (source, 60)
    assert tuning.table["f1"].max() > 0.99
    assert tuning.table["family_f1"].max() > 0.95
    assert tuning.table["recall"][0] >= tuning.table["recall"][-1]


@pytest.mark.parametrize("options", [{"weights": ["first=3"]}, {"columns": "org_id=ein"}])
def test_options_are_checked_as_for_linking(panel, options):
    with pytest.raises(sw.SamewiseError, match="dict"):
        sw.tune(panel[0], **options)


def test_tuning_does_not_overwrite_the_nicknames(panel, tmp_path):
    (path := tmp_path / "nicknames.csv").write_text(text := "name,nickname\nrobert,bobbo\n")
    with pytest.raises(sw.SamewiseError, match="input"):
        sw.tune(panel[0], nicknames=path, output=path)
    assert path.read_text() == text


def test_tuning_needs_two_organizations():
    with pytest.raises(sw.SamewiseError, match="two or more"):
        sw.tune(filed(OTHERS, OTHERS))


@pytest.mark.parametrize("least", [-3, 2, 7])
def test_no_pair_that_reaches_the_least_score_is_passed_over(least):
    table = simulated(20)[0].with_columns(gender=pl.lit("F"), middle_name=pl.col("id") % 2)
    every = sw.compare_panel(table).filter(pl.col("score") >= least)
    found = sw.link_panel(table, min_score=least).pairs
    assert found.select("left_id", "right_id", "score").equals(
        every.select("left_id", "right_id", "score")
    )
