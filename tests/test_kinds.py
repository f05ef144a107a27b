import numpy as np
import polars as pl
import pytest
from helpers import f1, found_pairs, kinds, pairs_of

import samewise as sw
from samewise.core.protocols import MISSING
from samewise.fields.column import absent, encode
from samewise.fields.registry import kind_of
from samewise.fields.registry import kinds as every_kind

KEPT, REPLACED = "none is replaced", "some are replaced"


def levels(role, *values):
    """Each comparison's level for the first value against the second."""
    kind = kind_of(role)
    parts = {name: encode(part) for name, part in kind.clean(pl.Series(values), role).items()}
    compare = kind.comparer({name: parts.get(name, absent(len(values))) for name in kind.parts})
    forth, back = (compare(np.array([a]), np.array([b])) for a, b in ((0, 1), (1, 0)))
    assert np.array_equal(forth, back)
    return {
        comparison.name: None if level[0] == MISSING else comparison.levels[level[0]].name
        for comparison, level in zip(kind.comparisons, forth, strict=True)
    }


@pytest.mark.parametrize(
    ("role", "one", "other", "expected"),
    [
        (
            "person_name",
            "Dr. Robert J. Smith, PhD",
            "SMITH, ROBERT J",
            ["same", "same", "same", None],
        ),
        ("person_name", "Bob Smith", "Robert Smyth", ["nickname", "one typo", None, None]),
        (
            "person_name",
            "R. Smith Jr.",
            "Smith, Robert, Sr",
            ["initial", "same", None, "different"],
        ),
        (
            "person_name",
            "Smith Robert",
            "Robert Smith",
            ["swapped with the last name", "same", None, None],
        ),
        ("person_name", "Ana Ruiz-Vega", "Ana Vega", ["same", "part of the other", None, None]),
        ("person_name", "Jan van der Berg", "van der Berg, Jan", ["same", "same", None, None]),
        ("person_name", "Zoë O'Neil", "ZOE ONEIL", ["same", "same", None, None]),
        ("person_name", "Иван Петров", "Ivan Petrov", ["same", "same", None, None]),
        ("person_name", "王伟", "王薇", ["similar", "same", None, None]),
        ("person_name", "Ann Marie Lee", "LEE ANN M", ["same", "same", "initial or similar", None]),
        ("organization", "The Acme Co., L.L.C.", "ACME", ["same", None, KEPT]),
        ("organization", "St. Mary's Centre", "Saint Marys Center", ["same", None, KEPT]),
        (
            "person_name",
            "Иванов Ю.С.",
            "Юрий Сергеевич Иванов",
            ["initial", "same", "initial or similar", None],
        ),
        ("address", "12 North Oak Street, Apt. 4B", "12 N Oak St #4b", ["same"]),
        (
            "address",
            "12 Oak St Apt 4",
            "12 Oak St Apt 7",
            ["another unit"],
        ),
        ("address", "5 Fifth Avenue", "5 5th Ave", ["same"]),
        ("address", "5 W 110th St", "5 W 111th St", ["same number"]),
        ("address", "Hauptstraße 17a", "17 Hauptstr.", ["same"]),
        ("address", "12 Oak St", "850 Oak St", ["same street"]),
        ("postcode", "02134-1001", "2134", ["same"]),
        ("postcode", "sw1a 1aa", "SW1A1AA", ["same"]),
        ("postcode", "00000", "00000", [None]),
        ("phone", "+1 (212) 555-0101 ext. 7", "212.555.0101", ["same"]),
        ("phone", "+44 20 7946 0958", "020 7946 0958", ["same"]),
        ("phone", "999-999-9999", "999-999-9999", [None]),
        ("email", "Jo <JO+news@Example.org>", "jo@example.org", ["same"]),
        ("email", "none@example.org", "none@example.org", [None]),
        ("url", "https://www.example.org/index.html", "example.org/", ["same"]),
        ("url", "example.org/a", "example.org/b", ["same site"]),
        ("identifier", "078-05-1120", "78051120", ["same"]),
        ("identifier", "AB12345", "ab-12354", ["one typo"]),
        ("number", "$1,200.50", "1200.5", ["same"]),
        ("number", "1.200,50 €", "1200,5", ["same"]),
        ("number", "100", "102", ["within 3.0%"]),
        ("location", "40.7128, -74.0060", "40.7130 -74.0060", ["within 40 m"]),
        ("location", "0.0, 0.0", "0.0, 0.0", [None]),
        ("sex", "Female", "f", ["same"]),
        ("list", "Ann Lee; Bo Chen", "bo chen|ANN LEE", ["same items"]),
        ("list", "a1, b2", "c3, d4", ["nothing shared"]),
        (
            "text",
            "Sony CDP-CX355 changer",
            "Sony CDPCX355 CD changer",
            ["similarity from 0.9", "none conflicts", KEPT],
        ),
        ("birth_date", "1980-03-04", "1980-04-03", ["one digit, or day and month swapped"]),
        ("birth_date", "1980-03-04", "1980", ["same as far as known"]),
        ("birth_date", "1900-01-01", "1900-01-01", [None]),
        ("birth_date", "9999-12-31", "9999-12-31", [None]),
    ],
)
def test_levels(role, one, other, expected):
    assert list(levels(role, one, other).values()) == expected


@pytest.mark.parametrize(
    ("one", "other", "expected"),
    [
        ("Lincoln High School", "Lincoln HS", KEPT),
        ("Lincoln Elementary School", "Lincoln MS", REPLACED),
        ("Brown Trading Group", "Trdg Group of Brownn", KEPT),
        ("Adobe Photoshop Elements", "Adobe Photo Shop", KEPT),
        ("Men's Rain Jacket", "Women's Rain Jacket", REPLACED),
        ("Rain Jacket, Large", "Rain Jacket, L", KEPT),
        ("Rain Jacket, Large", "Rain Jacket, XL", REPLACED),
        ("The Godfather Part II", "The Godfather Part III", REPLACED),
        ("杭州海恒科技", "广州海恒科技", REPLACED),
    ],
)
def test_a_word_in_another_s_place(one, other, expected):
    assert levels("text", one, other)["words"] == expected


@pytest.mark.parametrize(
    ("written", "hint"),
    [
        ("1980-03-04T10:15:00Z", "x"),
        ("19800304", "19811231"),
        ("04031980", "31121981"),
        ("4/3/1980", "31/12/1981"),
        ("3/4/1980", "12/31/1981"),
        ("3/4/80", "x"),
        ("04.03.1980", "x"),
        ("4 March 1980", "x"),
        ("Tuesday, Mar 4th, 1980", "x"),
        ("04-Mar-80", "x"),
        ("4. März 1980", "x"),
        ("29284", "x"),
        ("29284,00", "x"),
        ("320976000000", "x"),
        ("19800304.0", "x"),
        ("04MAR1980:00:00:00", "x"),
        ("Tue Mar 04 10:15:00 UTC 1980", "x"),
        ("martes, 4 de marzo de 1980", "x"),
    ],
)
def test_a_column_says_how_its_dates_are_written(written, hint):
    assert levels("date", written, "1980-03-04", hint) == {"date": "same"}


@pytest.mark.parametrize(
    ("kind", "written", "plain", "hint"),
    [
        ("date", "11-01-10", "2011-01-10", "47-01-20"),
        ("date", "20 января 1947 г.", "1947-01-20", "x"),
        ("date", "20 Ιουλίου 1947", "1947-07-20", "x"),
        ("date", "martes, 4 de julio de 1995", "1995-07-04", "x"),
        ("number", "1.606.200", "1606200", "x"),
        ("number", "16062,970", "16062.97", "x"),
        ("number", "1,606297E+04", "16062.97", "x"),
        ("number", "Rs. 16,062.97", "16062.97", "x"),
        ("number", "-$16.50", "-16.5", "x"),
        ("number", "(16.50)", "-16.5", "x"),
        ("postcode", "2134,00", "02134", "x"),
        ("postcode", "1310100", "01310-100", "x"),
    ],
)
def test_values_as_spreadsheets_spell_them(kind, written, plain, hint):
    def cleaned(*values):
        parts = kind_of(kind).clean(pl.Series(values), kind)
        return {name: part[0] for name, part in parts.items()}

    assert cleaned(written, hint) == cleaned(plain)
    assert None not in cleaned(plain).values()


def test_a_person_is_not_their_company():
    assert (
        levels("person_or_organization", "JOHN SMITH", "JOHN SMITH LLC")["person or organization"]
        == "one of each"
    )
    names = [
        "JOHN SMITH",
        "Smith, John",
        "JOHN SMITH LLC",
        "John Smith, L.L.C.",
        "Mary Jones",
        "Acme Inc",
    ]
    result = sw.dedupe(pl.DataFrame({"id": range(6), "owner": names, "address": "1 Elm Street"}))
    assert kinds(result)["owner"] == "person_or_organization"
    assert found_pairs(result) == {(0, 1), (2, 3)}


@pytest.mark.parametrize(
    ("role", "values"),
    [
        ("person_name", ["Mary Jones", "Smith, John", "Peter Q. Public"]),
        ("first_name", ["Mary", "John", "Peter"]),
        ("organization", ["Acme Widgets Inc", "Globex LLC", "Initech"]),
        ("address", ["12 Oak St", "9 Hill Road", "400 Lake Ave Apt 3"]),
        ("postcode", ["02134", "10001-1234", "94110"]),
        ("phone", ["(212) 555-0101", "646-555-0177", "+44 20 7946 0958"]),
        ("email", ["a@example.org", "b@example.org", "c@example.org"]),
        ("url", ["http://example.org", "www.example.net", "example.com/a"]),
        ("date", ["2021-03-04", "2021-05-06", "2022-01-30"]),
        ("birth_date", ["1941-03-04", "1975-05-06", "2002-01-30"]),
        ("number", ["$1,200.50", "$13.99", "$7"]),
        ("location", ["40.71, -74.01", "51.50, -0.12", "48.85, 2.35"]),
        ("identifier", ["078-05-1120", "219-09-9999", "078-05-1120"]),
        ("sex", ["M", "F", "F"]),
        ("list", ["red; green", "blue", "green; blue"]),
        (
            "text",
            ["Efficient joins in a star schema", "On computable numbers", "A theory of types"],
        ),
        ("category", ["red", "green", "red"]),
    ],
)
def test_recognised_by_values_alone(role, values):
    assert sw.profile(pl.DataFrame({"c1": values})).columns["kind"].to_list() == [role]


def test_variants_and_other_people_s_columns(people):
    table = (
        people[0]
        .head(300)
        .with_columns(
            nickname=pl.col("first_name").shift(1),
            mobile=pl.col("phone").shift(1),
            spouse_first_name=pl.col("first_name").shift(2),
        )
    )
    fields = [field.left for field in sw.dedupe(table).model.fields]
    legal = {"first_name": "first_name", "last_name": "last_name"}
    assert (legal, legal | {"first_name": "nickname"}) in fields
    assert ({"phone": "phone"}, {"phone": "mobile"}) in fields
    assert ({"first_name": "spouse_first_name"},) in fields


@pytest.mark.parametrize("kind", every_kind(), ids=lambda kind: kind.name)
def test_every_kind_keeps_the_contract(kind):
    for comparison in kind.comparisons:
        assert set(comparison.parts) <= set(kind.parts)
        assert sum(level.m for level in comparison.levels) == pytest.approx(1, abs=0.05)
        best, worst = comparison.levels[0], comparison.levels[-1]
        assert best.m > best.u
        assert worst.m < worst.u
    assert set(levels(kind.name, "?", "?").values()) <= {None, "may be the same"}


def test_a_kind_of_your_own(people, tmp_path):
    sw.add_kind(
        "locker",
        clean=lambda values: values.str.to_uppercase().str.strip_prefix("LOCKER-"),
        similarity=sw.distances.jaro_winkler,
        cuts=[0.95],
        pattern="locker-.+",
    )
    truth = people[1]
    code = (truth.hash(1) % 10**12).cast(pl.String)
    table = people[0].select(
        "id",
        "city",
        slot="locker-"
        + code
        + pl.when(pl.col("id") % 3 == 0).then(pl.lit("x")).otherwise(pl.lit("")),
    )
    result = sw.dedupe(table, save_model=tmp_path / "model.json")
    assert kinds(result)["slot"] == "locker"
    assert f1(found_pairs(result), pairs_of(table["id"], truth)) > 0.98
    assert found_pairs(sw.dedupe(table, model=tmp_path / "model.json")) == found_pairs(result)
