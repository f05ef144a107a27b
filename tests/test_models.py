import json

import polars as pl
import pytest
from helpers import f1, found_pairs, pairs_of, two_files
from polars.testing import assert_frame_equal

import samewise as sw
from samewise.jobs.demo import messy_people


@pytest.fixture(scope="module")
def saved(people, tmp_path_factory):
    path = tmp_path_factory.mktemp("model") / "model.json"
    return sw.dedupe(people[0], save_model=path), path


def test_a_saved_model_gives_the_same_result(people, saved):
    again = sw.dedupe(people[0], model=saved[1])
    assert again.model == saved[0].model
    assert_frame_equal(again.table, saved[0].table)


def test_a_saved_link_model_keeps_its_options(tmp_path):
    left, right, _ = two_files(600)
    options = {"block": "last_name[:2]", "threshold": 0.9, "cardinality": "many-to-one"}
    first = sw.link(left, right, save_model=tmp_path / "model.json", **options)
    again = sw.link(left, right, model=tmp_path / "model.json")
    assert again.model == first.model
    assert_frame_equal(again.table, first.table)


@pytest.mark.parametrize("rows", [40, 60_000])
def test_a_model_serves_tables_of_other_sizes(saved, rows):
    table, truth = messy_people(rows, seed=9)
    result = sw.dedupe(table, model=saved[1])
    assert f1(found_pairs(result), pairs_of(table["id"], truth)) > 0.96
    assert result.summary["candidate_pairs"] < 2_000_000 + 8 * rows


def test_a_model_holds_no_value_from_the_records(people, saved):
    text = saved[1].read_text().lower()
    for column in ("last_name", "birth_date", "address", "city", "phone", "email"):
        assert not any(value.lower() in text for value in people[0][column].drop_nulls())


def change(path, *keys, to):
    model = place = json.loads(path.read_text())
    for key in keys[:-1]:
        place = place[key]
    place[keys[-1]] = to
    return json.dumps(model)


@pytest.mark.parametrize(
    ("edit", "message"),
    [
        (lambda path: path.read_text()[:200], "not valid JSON"),
        (lambda path: "[]", "not a samewise model"),
        (lambda path: change(path, "samewise_model", to=99), "newer samewise"),
        (lambda path: change(path, "fit", "matches", to="many"), "fit.matches"),
        (lambda path: change(path, "threshold", to=7), "threshold"),
        (lambda path: change(path, "fields", 0, "kind", to="rune"), "no kind 'rune'"),
        (lambda path: change(path, "fields", 0, "left", to=[{"rune": "sex"}]), "damaged"),
        (lambda path: change(path, "fields", to=[]), "damaged"),
        (lambda path: change(path, "fit", "weights", 0, "comparison", to="aura"), "damaged"),
        (lambda path: change(path, "fit", "weights", 0, "chances", "alone", "m", to=[1]), "levels"),
        (
            lambda path: change(path, "fit", "weights", 0, "chances", "alone", "u", 0, to=-1),
            "negative",
        ),
        (lambda path: change(path, "blocking", "rules", to=[["aura"]]), "damaged"),
    ],
)
def test_a_damaged_model_is_refused(people, saved, tmp_path, edit, message):
    (tmp_path / "model.json").write_text(edit(saved[1]))
    with pytest.raises(sw.SamewiseError, match=message):
        sw.dedupe(people[0], model=tmp_path / "model.json")


def test_a_model_names_the_column_that_it_lacks(people, saved):
    with pytest.raises(sw.SamewiseError, match="'email'"):
        sw.dedupe(people[0].drop("email"), model=saved[1])
    assert (
        sw.dedupe(people[0].with_columns(email=pl.lit(None)), model=saved[1]).table.height == 3000
    )
