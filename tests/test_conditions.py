import polars as pl
import pytest
from helpers import found_pairs, links_of, two_files

import samewise as sw

LEFT = pl.DataFrame(
    {
        "id": [1, 2, 3],
        "first": ["Jonathan", "Martha", "Dwayne"],
        "last name": ["Whitfield", "Okonkwo", "Baptiste"],
        "born": [1971, 1984, 1959],
        "ssn": ["301-44-7781", None, "552-10-9034"],
        "job": ["Surgeon", "Clerk", None],
        "died": [None, "2019-03-02", "2021-11-30"],
    }
)
RIGHT = pl.DataFrame(
    {
        "id": [1, 2, 3],
        "first": ["JONATHON", "Marhta", "Dwayne"],
        "last name": ["Whitfeld", "Okonkwo", "Baptiste"],
        "born": [1972, 1984, 1960],
        "ssn": ["301447781", None, "552-10-9034"],
        "school": ["primary", "college", "primary"],
        "seen": ["5 June 2020", "5 June 2020", "5 June 2020"],
    }
)
NAMES = "jaro_winkler(first) > 0.9 and jaro_winkler(`last name`) > 0.9"


@pytest.mark.parametrize(
    ("rule", "linked"),
    [
        (f"{NAMES} and born[:3]", {1, 2}),
        ("ssn", {3}),
        ("equal(digits(ssn))", {1, 3}),
        ("left.ssn = right.ssn OR left.born == right.born", {2, 3}),
        (["ssn", "born"], {2, 3}),
        ("0 < right.born - left.born <= 1", {1, 3}),
        ("difference(born) < 2 and missing(ssn)", {2}),
        ("levenshtein(first) <= 2 and left.job not in ('SURGEON', 'pilot')", {2}),
        (f"{NAMES} and not ssn", {1}),
        (f"{NAMES} and contains(right.school, 'coll')", {2}),
        (f"{NAMES} and left.died >= 2020", {3}),
        (f"{NAMES} and left.died < '2019-03-03'", {2}),
        (f"{NAMES} and left.died > 2019-10-11", {3}),
        (f"{NAMES}\n AND left.job <> 'clerk' AND left.job <> '\\x #'", {1}),
    ],
)
def test_rules(rule, linked):
    assert links_of(sw.link(LEFT, RIGHT, method="rules", rule=rule)) == {(i, i) for i in linked}


@pytest.mark.parametrize("scorer", [{}, {"rule": NAMES}])
def test_vetoes_read_columns_that_one_file_has(scorer, tmp_path):
    vetoes = ["left.job = 'surgeon' and right.school = 'primary'", "left.died < right.seen"]
    assert len(links_of(sw.link(LEFT, RIGHT, **scorer))) == 3
    result = sw.link(LEFT, RIGHT, veto=vetoes, save_model=tmp_path / "m.json", **scorer)
    assert links_of(result) == {(3, 3)}
    assert sw.link(LEFT, RIGHT, model=tmp_path / "m.json").table.equals(result.table)


@pytest.mark.parametrize("scorer", [{}, {"rule": "email"}])
def test_a_veto_holds_through_a_chain(scorer):
    table = pl.DataFrame(
        {
            "id": range(7),
            "name": ["Ann Lindqvist"] * 5 + ["Bo Okafor", "Cy Marchetti"],
            "email": ["ann.l@example.org"] * 5 + ["bo@example.com", "cy@example.net"],
            "twin": ["x", None, None, None, "y", None, None],
        }
    )
    found = found_pairs(sw.dedupe(table, ignore="twin", veto="left.twin != right.twin", **scorer))
    assert (1, 2) in found
    assert (0, 4) not in found


def test_a_rule_on_an_identifier_is_a_plain_join():
    left, right, _ = two_files(1500)
    joined = left.join(right, on="birth_date").filter(pl.col("birth_date") != "")
    found = links_of(sw.link(left, right, rule="birth_date"))
    assert found == set(joined.select("id", "id_right").rows())


@pytest.mark.parametrize(
    ("rule", "message"),
    [
        ("__import__('os').getcwd()", "is no condition"),
        ("left.first.__class__", "is no condition"),
        ("jaro_winkler(first) >", "Cannot read"),
        ("ssn#2 and first", "backticks"),
        ("jaro_winkler(first)", "is no condition"),
        ("jaro(frist) > 0.9", "Did you mean 'first'"),
        ("left.school = 'x'", "left table"),
        ("born > 1970", "left.born or right.born"),
        ("left.first > 3", "number or a date"),
        ("not " * 900 + "ssn", "too long|Cannot read"),
        (None, "--rule"),
    ],
)
def test_a_condition_is_data_and_its_mistakes_are_named(rule, message):
    with pytest.raises(sw.SamewiseError, match=message):
        sw.link(LEFT, RIGHT, method="rules", rule=rule)
