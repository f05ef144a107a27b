"""The trusted third party's analysis file."""

import json
from collections import Counter

import numpy as np
import polars as pl
import pytest

import samewise as sw

rng = np.random.default_rng(0)
LEFT = pl.DataFrame(
    {
        "id": [f"a{n}" for n in range(900)],
        "born": pl.Series(rng.integers(0, 9000, 900)).cast(pl.Date),
        "zip": rng.choice([2134, 2139, 10001, 94110], 900, p=[0.4, 0.3, 0.27, 0.03]),
        "visits": rng.integers(40, size=900),
        "name": "Ann",
    }
)
RIGHT = pl.DataFrame(
    {"id": [f"b{n}" for n in range(800)], "income": np.arange(800) * 125.5, "name": "Lee"}
)
LINKS = pl.DataFrame({"left_id": LEFT["id"][100:800], "right_id": RIGHT["id"][:700]}).with_columns(
    probability=0.99
)


def release(links=LINKS, left=LEFT, right=RIGHT, **options):
    return sw.release(links, left, right, **options)


def test_only_named_columns_are_joined_along_the_links():
    table = release(disclose=["visits", "income", "right_name"]).table
    assert table.columns == ["id", "visits", "income", "right_name"]
    expected = zip(LEFT["visits"][100:800], RIGHT["income"], ["Lee"] * 700, strict=False)
    assert sorted(table.drop("id").rows()) == sorted(expected)


def test_two_releases_share_no_id_and_no_order():
    one, other = (release(disclose="income").table for _ in range(2))
    assert len({*one["id"], *other["id"], *LEFT["id"], *RIGHT["id"]}) == 2 * 700 + 900 + 800
    orders = np.corrcoef([one["income"], other["income"], np.arange(700)])
    assert np.abs(orders - np.eye(3)).max() < 0.2
    assert abs(np.corrcoef(one["id"].rank(), one["income"])[0, 1]) < 0.2


def test_quasi_identifiers_are_generalised_and_small_groups_suppressed(tmp_path):
    made = release(disclose=["visits", "born"], quasi=["born", "zip"], summary=tmp_path / "s.json")
    coarse = [(str(born.year), f"{zip:05}"[:3]) for born, zip in LEFT["born", "zip"].rows()]
    large = {group: n for group, n in Counter(coarse[100:800]).items() if n >= 5}
    assert Counter(made.table["born", "zip"].rows()) == large
    summary = json.loads((tmp_path / "s.json").read_text())
    assert summary["generalised"] == {"born": "year", "zip": "prefix:3"}
    assert summary["suppressed"] == 700 - sum(large.values()) > 0

    rows = made.table["born", "zip", "visits"].rows()
    in_release = Counter(rows)
    in_payload = Counter((*group, n) for group, n in zip(coarse, LEFT["visits"], strict=True))
    assert summary["owners"]["left"] == {
        "singled_out": pytest.approx(np.mean([in_release[row] == 1 for row in rows])),
        "identified": pytest.approx(np.mean([in_payload[row] == 1 for row in rows])),
    }
    assert summary["owners"]["right"] == {"singled_out": 0, "identified": 0}


@pytest.mark.parametrize(
    ("value", "rule", "expected"),
    [
        ("$41,500.25", "band:10000", "40000 to under 50000"),
        ("0.3", "band:0.1", "0.3 to under 0.4"),
        ("-1", "band:5", "-5 to under 0"),
        ("31.01.1980", "year", "1980"),
        ("born in the winter", "year", None),
        (" sw1a 1aa", "prefix:3", "SW1"),
        ("m11ae", "prefix:3", "M1"),
        ("as it is", "exact", "as it is"),
    ],
)
def test_the_rules(value, rule, expected):
    right = RIGHT.with_columns(x=pl.Series([value, *["1999"] * 799]))
    table = release(right=right, disclose="income", quasi={"x": rule}, k=1).table
    assert table.filter(income=0)["x"].item() == expected


def test_numbers_get_round_bands_of_their_own():
    assert release(quasi="income").summary["generalised"] == {"income": "band:20000"}


@pytest.mark.parametrize("zips", [[2134, 2139], ["02134-1001", "21391001"]])
def test_zip_codes_that_lost_their_zeros_show_no_more_digits(zips):
    table = release(left=LEFT.with_columns(zip=pl.Series(zips * 450)), quasi="zip").table
    assert set(table["zip"]) == {"021"}


def test_a_coordinate_is_banded():
    right = RIGHT.with_columns(lat=np.linspace(40.1, 40.9, 800))
    assert release(right=right, quasi="lat").summary["generalised"] == {"lat": "band:0.2"}


def test_any_header_can_be_released():
    assert release(left=LEFT.rename({"visits": "^v.*$"}), disclose="^v.*$").table.shape == (700, 2)


def test_a_label_in_words_overrules_the_link_and_an_empty_one_does_not():
    sheet = LINKS[:6].with_columns(
        pl.col("right_id") + " ",
        linked=pl.int_range(6) < 3,
        label=pl.Series(["yes", "no", None] * 2),
    )
    table = release(sheet, disclose="income", k=1).table
    assert sorted(table["income"]) == RIGHT["income"][[0, 2, 3]].to_list()


def test_k_counts_people_and_not_their_rows():
    links = LINKS.with_columns(left_id=pl.Series(["a0"] * 10 + LEFT["id"][110:800].to_list()))
    left = LEFT.with_columns(rare=pl.col("id") == "a0")
    assert release(links, left, quasi="rare").summary["suppressed"] == 10
    table = release(links, left, disclose="rare").table
    assert table.filter("rare")["id"].n_unique() == 1


def test_refused_pairs_and_withheld_rows_are_left_out():
    scored = LINKS.with_columns(linked=pl.int_range(700) < 600)
    summary = release(scored, right=RIGHT[50:], disclose="income").summary
    assert [summary[name] for name in ("links", "without_payload", "released")] == [600, 50, 550]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({}, "Only named columns"),
        ({"disclose": "id"}, "leads back"),
        ({"disclose": "left_id"}, "leads back"),
        ({"disclose": "copy", "left": LEFT.with_columns(copy="id")}, "leads back"),
        ({"disclose": "probability"}, "not a column"),
        ({"disclose": "name"}, "left_name or"),
        ({"quasi": "born=decade"}, "no known rule"),
        ({"quasi": "income=band:0"}, "no known rule"),
        ({"quasi": "left_name=year"}, "no dates"),
        ({"quasi": "income=exact"}, "all would be suppressed"),
        ({"disclose": "income", "k": 0}, "1 or more"),
        ({"disclose": "income", "left": RIGHT, "right": LEFT}, "in the order"),
        ({"disclose": "income", "left": LEFT.drop("id")}, "no column of ids"),
        ({"disclose": "income", "links": LEFT}, "left_id and right_id"),
        ({"disclose": "income", "links": LINKS.clear()}, "no links"),
    ],
)
def test_mistakes_are_named(options, message):
    with pytest.raises(sw.SamewiseError, match=message):
        release(**options)
