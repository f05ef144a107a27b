import json

import mmh3
import numpy as np
import polars as pl
import pytest
from helpers import dedupe_f1, f1, found_pairs, groups, kinds, pairs_of, table_of
from hypothesis import given
from hypothesis import strategies as st
from polars.testing import assert_frame_equal

import samewise as sw
from samewise.jobs.demo import messy_people


def test_finds_the_people_without_settings(people):
    assert dedupe_f1(*people) > 0.98


def test_keeps_every_row_in_order_and_adds_three_columns(people):
    table = people[0]
    result = sw.dedupe(table).table
    assert result.columns == [*table.columns, "entity_id", "entity_size", "confidence"]
    assert_frame_equal(result.select(table.columns), table)
    assert (result["entity_size"] == result.select(pl.len().over("entity_id"))["len"]).all()
    assert (result["confidence"].is_null() == (result["entity_size"] == 1)).all()
    assert result["confidence"].drop_nulls().is_between(0.5, 1).all()


def test_an_entity_id_is_the_documented_hash():
    table = table_of("id|email", "a|jo@example.org", "b|jo@example.org", "c|al@example.org")
    words = [sum(mmh3.hash64(one, signed=False)[i] for one in "ab") % 2**64 for i in (0, 1)]
    assert sw.dedupe(table).table["entity_id"][0] == f"{words[0]:016x}{words[1]:016x}"


@pytest.mark.parametrize("rows", [3000, 40_000])
def test_the_order_of_rows_changes_no_id(rows):
    table = messy_people(rows, seed=3)[0]
    shuffled = table.sample(fraction=1, shuffle=True, seed=1)
    assert_frame_equal(sw.dedupe(table).table, sw.dedupe(shuffled).table.sort("id"))


def test_without_an_id_column_entities_are_named_by_content(people):
    table = people[0].drop("id")
    one, other = (sw.dedupe(t).table for t in (table, table.reverse()))
    assert_frame_equal(one, other, check_row_order=False)


def test_headers_and_letter_case_hardly_matter(people):
    table, truth = people
    upper = table.with_columns(pl.col(pl.String).str.to_uppercase())
    assert found_pairs(sw.dedupe(upper)) == found_pairs(sw.dedupe(table))
    opaque = table.rename({name: f"c{i}" for i, name in enumerate(table.columns) if name != "id"})
    assert dedupe_f1(opaque, truth) > 0.97


def test_awkward_headers(people):
    table, truth = people
    names = {"first_name": "First Name", "last_name": "last.name", "city": "select", "sex": "^s.*$"}
    assert dedupe_f1(table.rename(names | {"zip": "*"}), truth) > 0.98


@pytest.mark.parametrize("rows", [200, 20_000])
def test_households_without_duplicates_are_left_alone(rows):
    table, _ = messy_people(rows, seed=4, repeats=0)
    assert len(found_pairs(sw.dedupe(table))) <= rows // 2000


def test_a_few_duplicates_among_many_households_are_found():
    assert dedupe_f1(*messy_people(20_000, seed=5, repeats=0.01)) > 0.9


def test_no_rows_and_one_row(people):
    for rows in (0, 1):
        result = sw.dedupe(people[0].head(rows))
        assert result.table["entity_size"].to_list() == [1] * rows
        assert result.summary["entities"] == rows
        assert result.pairs.is_empty()


@pytest.mark.parametrize("rows", [2, 3, 20_000])
@pytest.mark.parametrize("columns", [["city"], ["id", "first_name", "last_name", "phone"]])
def test_identical_rows_are_one_entity(people, rows, columns):
    table = people[0].drop_nulls()[[0] * rows].with_columns(id=pl.int_range(rows)).select(columns)
    assert sw.dedupe(table).summary["entities"] == 1


def test_identical_rows_that_say_little_are_not(people):
    table = pl.concat([people[0].drop("id"), pl.DataFrame({"sex": ["F"] * 50})], how="diagonal")
    assert sw.dedupe(table).table.tail(50)["entity_size"].to_list() == [1] * 50


def test_empty_rows_are_kept_alone(people):
    table = pl.concat([people[0], people[0].clear(5)])
    result = sw.dedupe(table).table
    assert result.tail(5)["entity_size"].to_list() == [1] * 5
    assert result.tail(5)["entity_id"].n_unique() == 5
    assert groups(pl.DataFrame({"name": [None, "", " "]})) == "ABC"


def test_one_column():
    names = ["Robert Smithson", "Bob Smithson", "Maria Garcia", "GARCIA, MARIA", "Wei Chen"]
    assert groups(pl.DataFrame({"name": names})) == "AABBC"
    firms = ["Acme Widgets Inc", "ACME WIDGETS, L.L.C.", "Globex Corp", "Initech", "Umbrella Ltd"]
    assert groups(pl.DataFrame({"company": firms})) == "AABCD"


def test_a_handful_of_rows():
    table = table_of(
        "first|last|dob|address|phone",
        "Robert|Miller|1970-03-04|12 Oak Street|(212) 555-0101",
        "Bob|Miller|1970-03-04|12 Oak St.|212.555.0101",
        "Susan|Miller|1972-11-20|12 Oak Street|212-555-0101",
        "Elena|Petrova|1988-07-15|9 Hill Road|646-555-0177",
        "Petrova|Elena|1988-07-15|9 Hill Rd|",
        "James|Okafor|1955-01-30|400 Lake Ave|917-555-0142",
    )
    assert groups(table) == "AABCCD"


@pytest.mark.parametrize(
    "placeholders",
    [
        {
            "last_name": "UNKNOWN",
            "email": "N/A",
            "phone": "000-000-0000",
            "birth_date": "1900-01-01",
        },
        {"phone": "212-867-5309", "birth_date": "1911-11-11", "address": "1 Shelter Way"},
    ],
)
def test_placeholders_are_no_evidence(placeholders):
    table, truth = messy_people(12_000, seed=6)
    third = pl.col("id") % 3 == 0
    filled, blank = (
        table.with_columns(
            pl.when(third).then(pl.lit(value if keep else None)).otherwise(name).alias(name)
            for name, value in placeholders.items()
        )
        for keep in (True, False)
    )
    result, true = sw.dedupe(filled), pairs_of(table["id"], truth)
    assert f1(found_pairs(result), true) > f1(found_pairs(sw.dedupe(blank)), true) - 0.01
    assert result.table["entity_size"].max() < 12
    assert result.summary["candidate_pairs"] < 40 * table.height


def test_an_entity_of_thousands_of_rows(people):
    table = people[0]
    copies = table.drop_nulls()[[0] * 3000].with_columns(
        id=pl.int_range(10_000, 13_000, dtype=pl.UInt32),
        email=pl.format("mail{}@example.org", pl.int_range(3000)),
    )
    result = sw.dedupe(pl.concat([table, copies]))
    assert result.table.tail(3000)["entity_id"].n_unique() == 1
    assert result.summary["candidate_pairs"] < 500_000


def test_three_hundred_columns(people):
    table, truth = people[0].head(1500), people[1].head(1500)
    rng = np.random.default_rng(0)
    noise = {
        f"q{i}": pl.Series(rng.integers([3, 50, 2000, 10**6][i % 4], size=1500)).cast(pl.String)
        for i in range(290)
    }
    result = sw.dedupe(table.with_columns(**noise))
    assert f1(found_pairs(result), pairs_of(table["id"], truth)) > 0.98
    assert not set(noise) & set(kinds(result))


def with_chain(table):
    chain = table_of(
        "first_name|last_name|birth_date|phone|email",
        "Ann|Quigley|1950-02-03|415-555-0111|",
        "|Quigley||415-555-0111|tq77@example.net",
        "Tobias|Quigley|1991-09-27||tq77@example.net",
    )
    return pl.concat([table.drop("id"), chain], how="diagonal")


def test_a_chain_is_broken(people):
    a, b, c = sw.dedupe(with_chain(people[0])).table["entity_id"].tail(3)
    assert a != c
    assert b in (a, c)


def test_connected_components_follow_the_chain(people):
    result = sw.dedupe(with_chain(people[0]), resolver="components")
    assert result.table["entity_id"].tail(3).n_unique() == 1


def test_junior_is_not_senior_even_through_a_chain(people):
    names = [f"Walter Zabriskie{suffix}" for suffix in (" Jr.", "", "", "", ", Sr")]
    family = pl.DataFrame({"name": names, "address": "7 Mill Lane", "phone": "415-555-0111"})
    others = people[0].select(
        "address", "phone", name=pl.format("{} {}", "first_name", "last_name")
    )
    family = family.with_columns(
        address=pl.Series(["7 Mill Lane", "7 Mill Lane", "7 Mil Lane", None, "7 Mill Lane"])
    )
    ids = sw.dedupe(pl.concat([family, others], how="diagonal")).table["entity_id"]
    assert ids[0] != ids[4]
    assert ids[1] in (ids[0], ids[4])


def test_a_higher_threshold_links_less(people):
    table = people[0].select("id", "first_name", "last_name", "birth_date")
    loose, strict = (sw.dedupe(table, threshold=t) for t in (0.2, 0.95))
    assert loose.summary["entities"] < strict.summary["entities"]
    assert strict.table["confidence"].min() >= 0.95


def test_sources_are_stacked_and_their_columns_paired(people, tmp_path):
    table, truth = people
    table[:1500].write_csv(tmp_path / "a.csv")
    renamed = {"last_name": "surname", "phone": "tel", "city": "where", "birth_date": "DOB"}
    table[1500:].rename(renamed).write_csv(tmp_path / "b.csv")
    result = sw.dedupe([tmp_path / "a.csv", tmp_path / "b.csv"])
    assert result.table["source"].to_list() == ["a.csv"] * 1500 + ["b.csv"] * 1500
    assert f1(found_pairs(result), pairs_of(table["id"].cast(pl.String), truth)) > 0.98
    assert ["city", "where"] in [field["columns"] for field in result.summary["fields"].values()]


def test_sources_may_use_the_same_ids(people):
    table = people[0].drop_nulls().head(20)
    pairs = sw.dedupe(table, table).pairs.filter("linked")
    assert (f"table 1:{table['id'][0]}", f"table 2:{table['id'][0]}") in pairs[:, :2].rows()


def test_an_input_column_is_never_overwritten(people):
    first = sw.dedupe(people[0]).table
    second = sw.dedupe(first)
    assert_frame_equal(second.table.select(first.columns), first)
    assert second.table.columns[-3:] == ["entity_id_2", "entity_size_2", "confidence_2"]
    assert "entity_id" in second.summary["left_out"]


def test_pandas_and_arrow(people):
    table = people[0].head(300)
    expected = found_pairs(sw.dedupe(table))
    assert found_pairs(sw.dedupe(table.to_pandas())) == expected
    result = sw.dedupe(table.to_arrow())
    assert found_pairs(result) == expected
    assert list(result.to_pandas().columns) == result.table.columns


def test_use_and_ignore_keep_columns_in_the_output(people):
    table = people[0]
    used = sw.dedupe(table, use=["last_name", "birth_date"])
    assert set(kinds(used)) == {"last_name", "birth_date"}
    ignored = sw.dedupe(table, ignore="email")
    assert ignored.summary["left_out"]["email"] == "ignored"
    assert used.table.columns == ignored.table.columns


def test_an_ssn_is_evidence_and_not_the_id():
    table = table_of("ssn|name", "078-05-1120|John Smith", "219-09-9999|Mary Jones")
    assert kinds(sw.dedupe(table))["ssn"] == "identifier"


def test_blocking_rules_are_united(people):
    table = people[0].unique(pl.exclude("id"))
    result = sw.dedupe(table, block=["last_name[:1]+zip", "email"])
    letter = table["last_name"].str.head(1)
    by_letter = table.with_columns(key=letter + table["zip"].str.zfill(5)).drop_nulls("key")
    by_email = table.drop_nulls("email")
    expected = pairs_of(by_letter["id"], by_letter["key"]) | pairs_of(
        by_email["id"], by_email["email"]
    )
    assert result.summary["candidate_pairs"] == len(expected)
    assert result.summary["blocking"] == ["last_name[:1] + zip", "email"]


def test_automatic_blocking_grows_with_the_rows():
    table, truth = messy_people(60_000, seed=7)
    result = sw.dedupe(table)
    assert result.summary["candidate_pairs"] < 2_000_000 + 8 * table.height
    assert f1(found_pairs(result), pairs_of(table["id"], truth)) > 0.98


def test_a_fit_that_does_not_converge_says_so(people, monkeypatch, tmp_path):
    monkeypatch.setattr("samewise.training.em.MOST_ITERATIONS", 1)
    with pytest.warns(sw.ConvergenceWarning):
        sw.dedupe(people[0], summary=tmp_path / "summary.json")
    assert json.loads((tmp_path / "summary.json").read_text())["converged"] is False


CELLS = (
    st.none()
    | st.text(max_size=12)
    | st.sampled_from(
        [
            "John Smith",
            "Smith, J. Jr",
            "1/2/03",
            "12 Oak St #4",
            "a@b.co",
            "40.7,-74.0",
            "1,5",
            "a;b",
            "王伟",
        ]
    )
)
ROLES = (
    "person_name first_name last_name middle_name suffix organization person_or_organization sex "
    "birth_date birth_year age date month address house_number unit postcode city location "
    "latitude phone email url identifier number category text list"
).split()


@pytest.mark.filterwarnings("ignore::samewise.ConvergenceWarning")
@pytest.mark.parametrize("role", [None, *ROLES])
@given(rows=st.lists(st.tuples(CELLS, CELLS), max_size=6))
def test_any_text_in_any_kind_loses_no_row(role, rows):
    table = pl.DataFrame(rows, {"a": pl.String, "b": pl.String}, orient="row")
    result = sw.dedupe(table, fields={"a": role} if role else None)
    assert_frame_equal(result.table.select("a", "b"), table)
    assert result.pairs["probability"].is_between(0, 1).all()


@pytest.mark.parametrize("entities", [3, 10, 40])
def test_a_few_entities_with_many_rows_each(entities):
    assert dedupe_f1(*messy_people(1200, seed=2, repeats=1 - entities / 1200)) > 0.97


def test_rows_with_each_others_values_in_two_columns_are_no_copies():
    rows = [(a, b) for a in "abcdef" for b in "abcdef"] * 4
    table = pl.DataFrame(rows, ["one", "other"], orient="row")
    found = sw.dedupe(table, fields=dict.fromkeys(table.columns, "identifier")).table
    assert found.group_by("entity_id").agg(pl.struct("one", "other").n_unique())["one"].max() == 1


@pytest.mark.parametrize("named", [False, True])
def test_ids_are_assigned_back_to_the_right_rows_of_a_sorted_pandas_frame(named):
    frame = messy_people(200)[0].to_pandas().sort_values("last_name")[20:]
    frame = frame.set_index("id") if named else frame
    result = sw.dedupe(frame)
    frame = frame.assign(entity_id=result.to_pandas()["entity_id"])
    assert frame["entity_id"].tolist() == result.table["entity_id"].to_list()


def test_columns_joined_by_a_comma_are_asked_for_one_at_a_time():
    with pytest.raises(sw.SamewiseError, match="repeat the option"):
        sw.dedupe(messy_people(20)[0], ignore="city,zip")


def test_a_common_city_is_weak_evidence_also_where_the_postcode_is_missing():
    people, persons = messy_people(600)
    town = pl.Series(persons) % 3
    people = people.select("first_name", "last_name", "birth_date", "address").with_columns(
        city=pl.Series(["Salem", "Lowell", "Quincy"]).gather(town),
        zip=pl.Series(["01970", "01852", "02169"]).gather(town),
    )
    strangers = pl.DataFrame(
        {"last_name": "Lee", "address": ["7 Oak St", "811 Pine Rd"], "city": "Salem"}
    )
    result = sw.dedupe(pl.concat([strangers, people], how="diagonal"))
    (city,) = (step for step in result.explain(1, 2).steps if step.name == "city")
    assert 0 < city.weight < 3
    same = sw.match_weights(result.model).filter(field="city", level="same")
    assert same["u"].item() == pytest.approx(1 / 3, abs=0.05)
