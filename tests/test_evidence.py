"""Identifiers, neighbours, and how sure the result is."""

import numpy as np
import polars as pl
import pytest
from helpers import dedupe_f1, f1, found_pairs, links_of, pairs_of, two_files
from polars.testing import assert_frame_equal

import samewise as sw
from samewise.jobs.demo import messy_people

THIN = ["id", "first_name", "last_name", "city"]


def with_ssn(table, truth):
    ssn = (truth.hash(7) % 800_000_000 + 100_000_000).cast(pl.String)
    return table.with_columns(ssn=pl.when(pl.col("id") % 2 == 0).then(ssn))


def test_an_identifier_settles_the_rows_that_have_it(people):
    table = with_ssn(*people).drop("id")
    known = table.drop_nulls().unique("ssn", maintain_order=True)
    renamed = (
        known[0]
        .with_columns(known[1].select(pl.exclude("ssn")))
        .with_columns(
            pl.col(pl.String).exclude("ssn", "sex", "birth_date").str.reverse(),
            birth_date=pl.lit("1931-01-17"),
        )
    )
    double = known[2].with_columns(ssn=pl.lit("987654320"))
    ids = sw.dedupe(pl.concat([known[0], renamed, known[2], double, table])).table["entity_id"]
    assert ids[0] == ids[1]
    assert ids[2] != ids[3]


def test_different_numbers_keep_namesakes_apart_in_a_small_table():
    table = pl.DataFrame(
        {"name": "John Smith", "address": "12 Oak St", "ssn": ["078-05-1120", "219-09-9999"]}
    )
    assert sw.dedupe(table).summary["entities"] == 2


def test_an_identifier_that_strangers_share_is_not_trusted(people):
    table = with_ssn(*people)
    shared = pl.when(pl.col("id") % 10 == 1).then(
        (pl.col("id") % 300 + 555_000_000).cast(pl.String)
    )
    assert dedupe_f1(table.with_columns(ssn=pl.coalesce("ssn", shared)), people[1]) > 0.98


def friends(table, truth, seed=0):
    """Edges from each row to some row of each of its person's friends."""
    rng = np.random.default_rng(seed)
    rows = pl.DataFrame({"id": table["id"], "person": truth}).sort("id")
    people = truth.max() + 1
    circles = pl.DataFrame(
        {"person": np.repeat(range(people), 4), "friend": rng.integers(people, size=4 * people)}
    )
    edges = rows.join(circles, on="person", maintain_order="left")
    edges = edges.join(rows, left_on="friend", right_on="person", maintain_order="left")
    edges = edges.sample(fraction=1, shuffle=True, seed=seed).unique(
        ["id", "friend"], maintain_order=True
    )
    return edges.select("id", "id_right")


def test_neighbours_are_evidence_and_merges_feed_back(monkeypatch):
    table, truth = messy_people(3000, seed=3, repeats=0.6)
    edges, table = friends(table, truth), table.select(THIN)
    fed_back = dedupe_f1(table, truth, edges=edges)
    monkeypatch.setattr("samewise.jobs.network._MOST_ROUNDS", 1)
    assert fed_back > dedupe_f1(table, truth, edges=edges) > dedupe_f1(table, truth)


def test_edges_add_no_column_and_no_dependence_on_order(people):
    edges, table = friends(*people), people[0].select(THIN)
    one, other = sw.dedupe(table, edges=edges), sw.dedupe(table.reverse(), edges=edges.reverse())
    assert_frame_equal(one.table, other.table.reverse())
    assert one.table.columns[:-3] == THIN


def test_neighbours_outside_the_tables_link_two_files():
    left, right, true = two_files()
    who = {right: left for left, right in true}
    clubs = [
        (id, f"club {who.get(id, id)}/{k}") for id in [*left["id"], *right["id"]] for k in "ab"
    ]
    edges = pl.DataFrame(clubs, ["id", "club"], orient="row")
    result = sw.link(left.select("id", "first_name"), right.select("id", "first_name"), edges=edges)
    assert f1(links_of(result), true) > 0.98
    with pytest.raises(sw.SamewiseError, match="No edge"):
        sw.link(left, right, edges=edges.select("club", other="club"))


def test_dbscan_leaves_out_records_with_few_neighbours(people):
    table, truth = people
    large = truth.to_frame().select(pl.len().over("person") >= 3).to_series()
    expected = pairs_of(table["id"].filter(large), truth.filter(large))
    assert f1(found_pairs(sw.dedupe(table, resolver="dbscan")), expected) > 0.95
    assert found_pairs(sw.dedupe(table, resolver="dbscan", min_points=2)) == found_pairs(
        sw.dedupe(table, resolver="components")
    )


def test_probabilities_mean_what_they_say():
    table, truth = messy_people(30_000, seed=4)
    pairs = sw.dedupe(table.select("id", "first_name", "last_name", "birth_date")).pairs
    right = truth.gather(pairs["left_id"] - 1) == truth.gather(pairs["right_id"] - 1)
    for low, high in ((0.02, 0.3), (0.3, 0.9), (0.9, 1)):
        some = pairs["probability"].is_between(low, high)
        assert right.filter(some).mean() == pytest.approx(
            pairs["probability"].filter(some).mean(), abs=0.1
        )


def test_common_names_stay_unlinked_and_the_run_says_why():
    table = messy_people(60_000, seed=5, repeats=0)[0]
    table = table.select("id", "first_name", pl.col("last_name").str.head(4), "sex")
    result = sw.link(table[:2000], table[2000:])
    assert result.table.height < 40
    assert "too common" in result.summary["notes"][0]
