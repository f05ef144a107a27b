from itertools import permutations

import numpy as np
import polars as pl
import pytest
from helpers import f1, kinds, links_of, two_files
from hypothesis import given
from hypothesis import strategies as st
from polars.testing import assert_frame_equal

import samewise as sw
from samewise.core.pairs import Pairs
from samewise.jobs.demo import messy_people
from samewise.resolving.assignment import assign
from samewise.resolving.competition import settle

LEFT, RIGHT, TRUE = two_files()


def test_links_two_files_without_settings():
    result = sw.link(LEFT, RIGHT)
    assert f1(links_of(result), TRUE) > 0.98
    assert result.summary["cardinality"] == "one-to-one"
    assert result.summary["links"] == result.table.height


def test_the_table_holds_both_sides():
    table = sw.link(LEFT, RIGHT).table
    head = ["left_id", "right_id", "probability", "runner_up_id", "runner_up_probability"]
    sides = [f"{side}_{name}" for side in ("left", "right") for name in LEFT.columns[1:]]
    assert table.columns == head + sides
    for side, source in (("left", LEFT), ("right", RIGHT)):
        own = table.select(pl.col(f"{side}_{name}").alias(name) for name in source.columns)
        assert_frame_equal(own, source.join(own, on="id", how="semi"), check_row_order=False)


def test_the_runner_up_is_the_next_best_candidate():
    thin = ["id", "first_name", "last_name", "city"]
    result = sw.link(LEFT.select(thin), RIGHT.select(thin))
    others = result.pairs.filter(~pl.col("linked")).group_by("left_id")
    table = result.table.join(others.agg(best=pl.max("probability")), on="left_id", how="left")
    assert table["best"].count() > 10
    assert table["runner_up_probability"].equals(table["best"])
    assert not (table["runner_up_id"] == table["right_id"]).any()


def test_the_order_of_rows_changes_no_link():
    left, right = (t.select("id", "first_name", "last_name") for t in (LEFT, RIGHT))
    one = sw.link(left, right, cardinality="one-to-one", threshold=0.2)
    other = sw.link(left.reverse(), right.reverse(), cardinality="one-to-one", threshold=0.2)
    assert_frame_equal(one.table, other.table, check_row_order=False)


def test_files_with_nobody_in_common():
    partnered = {right for _, right in TRUE}
    assert sw.link(LEFT, RIGHT.filter(~pl.col("id").is_in(partnered))).table.height <= 1


def test_an_empty_side():
    for left, right in (
        (LEFT.clear(), RIGHT),
        (LEFT, RIGHT.clear()),
        (LEFT.clear(), RIGHT.clear()),
    ):
        assert sw.link(left, right).table.columns == sw.link(LEFT[:9], RIGHT[:9]).table.columns


def test_one_row_each():
    row = LEFT.drop_nulls().head(1)
    assert sw.link(row, row).table.height == 1
    assert sw.link(row, LEFT.drop_nulls().tail(1)).table.height == 0


def test_auto_notices_that_a_file_repeats_people():
    table, truth = messy_people(4000, seed=8, repeats=0.6)
    table = table.with_columns(truth)
    register = table.unique("person", keep="first", maintain_order=True)
    visits = table.join(register, on="id", how="anti")
    true = set(visits.join(register, on="person").select("id", "id_right").rows())
    result = sw.link(visits, register, ignore="person")
    assert result.summary["cardinality"] == "many-to-one"
    assert f1(links_of(result), true) > 0.98
    assert sw.link(register, visits, ignore="person").summary["cardinality"] == "one-to-many"


@pytest.mark.parametrize("use", [None, ["company"]])
@pytest.mark.parametrize(("copies", "cardinality"), [(1, "many-to-one"), (6, "many-to-many")])
def test_tables_that_repeat_each_entity_many_times(use, copies, cardinality):
    table = messy_people(200, seed=3, repeats=0)[0].rename({"id": "person"})
    letters = np.random.default_rng(0).choice(list("abcdefghiklmnoprstu"), (200, 2, 6))
    table = table.with_columns(
        company=pl.Series(f"{''.join(a)} {''.join(b)} Ltd" for a, b in letters)
    )
    left, right = pl.concat([table] * 8), pl.concat([table] * copies)
    result = sw.link(left, right, use=use, ignore=None if use else "person")
    assert result.summary["cardinality"] == cardinality
    same = result.table.filter(pl.col("left_person") == pl.col("right_person")).height
    assert same == left.height * copies > 0.9 * result.table.height


@pytest.mark.parametrize(
    ("cardinality", "once"),
    [
        ("one-to-one", ["left_id", "right_id"]),
        ("many-to-one", ["left_id"]),
        ("one-to-many", ["right_id"]),
        ("many-to-many", []),
    ],
)
def test_cardinality_holds(people, cardinality, once):
    table = sw.link(people[0][:1500], people[0][1500:], cardinality=cardinality).table
    assert [end for end in ("left_id", "right_id") if table[end].is_unique().all()] == once


def test_columns_are_paired_by_what_they_hold():
    right = RIGHT.rename({name: f"x{i}" for i, name in enumerate(RIGHT.columns)})
    result = sw.link(LEFT, right, id="id=x0")
    paired = [field["columns"] for field in result.summary["fields"].values()]
    for columns in (["first_name", "last_name", "x1", "x2"], ["city", "x6"], ["phone", "x8"]):
        assert columns in paired
    assert f1(links_of(result), TRUE) > 0.95


def test_dates_and_numbers_are_not_paired_by_content_alone():
    left = LEFT.rename({"birth_date": "interview_date"}).with_columns(rent=pl.col("id") % 97 + 0.5)
    right = RIGHT.rename({"birth_date": "date_of_death"}).with_columns(kg=pl.col("id") % 97 + 0.5)
    assert {"interview_date", "date_of_death", "rent", "kg"} <= set(
        sw.link(left, right).model.left_out
    )
    told = sw.link(left, right, same="interview_date=date_of_death")
    assert kinds(told)["interview_date"] == kinds(told)["date_of_death"] == "date"


def test_a_whole_name_meets_its_parts_and_dates_meet_in_any_spelling():
    born = pl.col("birth_date").str.to_date()
    left = LEFT.select("id", "first_name", "last_name", dob=born.dt.strftime("%d/%m/%Y"))
    right = RIGHT.select(
        "id",
        name=pl.concat_str("last_name", "first_name", separator=", ", ignore_nulls=True),
        birth_year=born.dt.year(),
        birth_month=born.dt.strftime("%b"),
        birth_day=born.dt.day(),
    )
    result = sw.link(left, right)
    assert len(result.model.fields) == 2
    assert f1(links_of(result), TRUE) > 0.9


def test_an_age_meets_a_date_of_birth():
    names = ["id", "first_name", "last_name", "city"]
    age = (pl.date(2015, 7, 1) - pl.col("birth_date").str.to_date()).dt.total_days() // 365.25
    result = sw.link(LEFT.select(*names, "birth_date"), RIGHT.select(*names, age=age))
    assert result.model.fields[-1].age_in in (2014, 2015)
    without = sw.link(LEFT.select(names), RIGHT.select(names))
    assert f1(links_of(result), TRUE) > f1(links_of(without), TRUE) + 0.01


def test_the_best_of_several_columns_counts():
    left = LEFT.select("id", "phone").drop_nulls()
    odd = pl.col("id") % 2 == 1
    other = pl.format("999-555-{}", pl.col("id") + 1000)
    right = left.select(
        "id",
        a=pl.when(odd).then("phone").otherwise(other),
        b=pl.when(odd).then(other).otherwise("phone"),
    )
    result = sw.link(left, right, same={"phone": ["a", "b"]})
    assert len(result.model.fit.weights) == 1
    assert f1(links_of(result), set(zip(left["id"], left["id"], strict=True))) > 0.99


def test_a_rule_may_name_either_side_s_column():
    result = sw.link(LEFT, RIGHT.rename({"zip": "postcode"}), block="zip")
    assert (result.table["left_zip"].cast(int) == result.table["right_postcode"].cast(int)).all()
    assert result.table.height > 0.6 * len(TRUE)


def matchings(edges):
    for rights in permutations([0, 1, 2, None, None, None], 3):
        links = frozenset((left, 3 + r) for left, r in enumerate(rights) if r is not None)
        if links <= set(edges):
            yield links


def graphs(values):
    ends = st.tuples(st.integers(0, 2), st.integers(3, 5))
    return st.dictionaries(ends, values, min_size=1)


@given(graphs(st.floats(0.01, 1)))
def test_the_assignment_has_the_greatest_total(edges):
    chances = np.array(list(edges.values()))
    chosen = assign(Pairs(*np.array(list(edges)).T), chances, "one-to-one")
    assert frozenset(edge for edge, kept in zip(edges, chosen, strict=True) if kept) in set(
        matchings(edges)
    )
    best = max(sum(edges[edge] for edge in links) for links in matchings(edges))
    assert chances[chosen].sum() == pytest.approx(best)


@given(graphs(st.floats(-3, 60)))
def test_probabilities_among_rivals_are_exact(edges):
    odds = {links: 2.0 ** sum(edges[edge] for edge in links) for links in matchings(edges)}
    exact = [sum(o for links, o in odds.items() if e in links) / sum(odds.values()) for e in edges]
    pairs = Pairs(*np.array(list(edges)).T.copy())
    assert settle(pairs, np.array(list(edges.values())), "one-to-one") == pytest.approx(
        exact, abs=0.01
    )


@pytest.mark.parametrize("use", [["last_name", "city"], ["last_name", "address", "sex"]])
def test_relatives_are_not_taken_for_repeats(use):
    left, right, _ = two_files(3000)
    summary = sw.link(left, right, use=use).summary
    assert summary["cardinality"] == "one-to-one"
    assert any("members of a family" in note for note in summary["notes"])
