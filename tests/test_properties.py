"""What holds for any table, however odd."""

from datetime import date

import polars as pl
import pytest
from helpers import pairs_of
from hypothesis import assume, given, settings
from hypothesis import strategies as st
from polars.testing import assert_frame_equal

import samewise as sw

pytestmark = pytest.mark.filterwarnings("ignore::samewise.ConvergenceWarning")
# Each case runs whole jobs.
fewer = settings(max_examples=settings.default.max_examples // 2)


ODD = st.sampled_from(["", " ", "N/A", "\0", "-", "\u0301", "x" * 300]) | st.text(max_size=12)


def text(*usual):
    return pl.String, usual, ODD


# For each column: its type, values that recur so that there is something to link, and odd ones.
NAMES = ["Ann Lee", "Anne Lee", "LEE, ANN", "Al Roy Jr", "Al Roy Sr", "Иван Петров", "王伟"]
COLUMNS = {
    "name": text(*NAMES),
    "address": text("12 Oak St", "12 Oak Street #4", "PO Box 7", "Hauptstraße 17a"),
    "email": text("ann@lee.org", "anne@lee.org", "al@roy.com"),
    "dob": text("1980-02-03", "3/2/1980", "2/13/80", "Feb 1980"),
    "title": text("red kettle 2 l", "kettle, red, 2l", "blue kettle XK-200"),
    "zip": (pl.Int64, [2134, 2135], st.integers(-(2**63), 2**63 - 1)),
    "amount": (pl.Float64, [1.5, 1e6], st.floats()),
    "joined": (pl.Date, [date(2020, 2, 29)], st.dates()),
    "active": (pl.Boolean, [True, False], st.none()),
    "sex": (pl.Categorical, ["F", "M"], ODD),
    "tags": (pl.List(pl.String), [["a"], ["a", "b"]], st.lists(ODD | st.none(), max_size=2)),
    "*": (pl.Null, [], st.none()),
}
SEATS = {
    "ein": text("12-3456789", "123456789", "7"),
    "taxyr": (pl.Int32, [2018, 2019, 2020], st.integers(1990, 2030)),
    "name": text("ANN LEE", "LEE ANN", "A LEE", "AL ROY JR", "AL ROY", "VACANT", "PNC BANK NA"),
    "last_name": text("LEE", "ROY"),
    "gender": text("F", "M", "U"),
    "title": text("CHAIR", "DIRECTOR"),
    "filing": (pl.Float64, [1.0, 2.0], st.floats()),
}


@st.composite
def tables(draw, columns=COLUMNS, needed=()):
    """Some of the columns, with gaps and repeated rows, and each row's number as its `id`."""
    chosen = draw(st.lists(st.sampled_from(list(columns)), min_size=1, max_size=6))
    rows, pick = draw(st.integers(0, 40)), draw(st.randoms(use_true_random=True)).choices
    table = []
    for name in dict.fromkeys([*needed, *chosen]):
        dtype, usual, odd = columns[name]
        values = [*usual, None, *draw(st.lists(odd, max_size=4))]
        table.append(pl.Series(name, pick(values, k=rows), dtype))
    return pl.DataFrame(table)[pick(range(rows), k=rows)].with_row_index("id")


@st.composite
def labels_for(draw, rows):
    """Labels on pairs of these rows that do not contradict each other."""
    if len(rows) < 2:
        return []
    entity = dict(zip(rows, draw(st.permutations([row % 3 for row in rows])), strict=True))
    pairs = st.lists(st.sampled_from(rows), min_size=2, max_size=2, unique=True)
    return [(a, b, entity[a] == entity[b]) for a, b in draw(st.lists(pairs, max_size=6))]


def as_table(labels):
    return pl.DataFrame(labels, ["left_id", "right_id", "label"], orient="row")


def halves(table):
    """Even and odd rows. Tables that have no value to compare are refused, so some have a name."""
    assume(all(half["name"].is_in(NAMES).any() for half in (table[::2], table[1::2])))
    return table[::2], table[1::2]


def shuffled(table):
    return table.sample(fraction=1, shuffle=True, seed=1)


def assert_probabilities(*columns):
    for column in columns:
        assert column.drop_nulls().is_between(0, 1).all()


def assert_same_ids(job, table, name, model, **options):
    """No row changes, and neither the order of the rows nor a saved model changes an id."""
    result = job(table, save_model=model, **options)
    assert_frame_equal(result.table[:, : table.width], table)
    ids = result.table[name]
    assert not ids.has_nulls()
    again = job(shuffled(table), **options).table.sort("id")[name]
    assert again.equals(ids)
    assert job(table, model=model, **options).table[name].equals(ids)
    return result


@pytest.fixture(scope="module")
def model(tmp_path_factory):
    return tmp_path_factory.mktemp("models") / "model.json"


@fewer
@given(table=tables())
def test_dedupe(model, table):
    result = assert_same_ids(sw.dedupe, table, "entity_id", model)
    assert_probabilities(result.table["confidence"], result.pairs["probability"])
    sizes = result.table.select(pl.len().over("entity_id") == pl.col("entity_size"))
    assert sizes.to_series().all()


@fewer
@given(
    table=tables(SEATS, ["ein", "taxyr", "name"]),
    method=st.sampled_from(["weighted", "em", "logistic"]),
    fold=st.booleans(),
)
def test_link_panel(model, table, method, fold):
    table = table.with_columns(pl.col("taxyr").fill_null(2018))
    result = assert_same_ids(
        sw.link_panel, table, "EMP_ID", model, method=method, fold_repeats=fold
    )
    assert_probabilities(result.table["EMP_LINK_CONF"])


@fewer
@given(
    table=tables(needed=["name"]),
    cardinality=st.sampled_from(["auto", "one-to-one", "many-to-one", "many-to-many"]),
)
def test_link(model, table, cardinality):
    left, right = halves(table)
    options = {"cardinality": cardinality}
    links = sw.link(left, right, save_model=model, **options).table
    for side, rows in (("left", left), ("right", right)):
        ids = links[f"{side}_id"]
        for column in rows:
            assert links.get_column(f"{side}_{column.name}").equals(column.gather(ids // 2))
    assert_probabilities(links["probability"], links["runner_up_probability"])
    assert not cardinality.endswith("one") or links["left_id"].is_unique().all()
    assert not cardinality.startswith("one") or links["right_id"].is_unique().all()
    pairs = set(links.select("left_id", "right_id").rows())
    for again in (
        sw.link(shuffled(left), shuffled(right), **options),
        sw.link(left, right, model=model),
    ):
        assert set(again.table.select("left_id", "right_id").rows()) == pairs


@fewer
@given(table=tables(), data=st.data(), resolver=st.sampled_from(["average", "components"]))
def test_labels_hold_in_one_table(table, data, resolver):
    labels = data.draw(labels_for(range(table.height)))
    result = sw.dedupe(table, labels=as_table(labels), resolver=resolver)
    ids = result.table["entity_id"]
    assert [(a, b, ids[a] == ids[b]) for a, b, _ in labels] == labels
    assert_probabilities(result.table["confidence"], result.pairs["probability"])


@fewer
@given(table=tables(needed=["name"]), data=st.data())
def test_labels_hold_between_two_tables(table, data):
    drawn = data.draw(labels_for(range(table.height)))
    labels = [(a, b, said) for a, b, said in drawn if a % 2 < b % 2]
    result = sw.link(*halves(table), labels=as_table(labels))
    links = set(result.table.select("left_id", "right_id").rows())
    assert [(a, b, (a, b) in links) for a, b, _ in labels] == labels
    assert_probabilities(result.table["probability"])


@fewer
@given(table=tables(needed=["active", "sex"]), resolver=st.sampled_from(["average", "components"]))
def test_no_entity_breaks_a_constraint(table, resolver):
    table = table.with_columns(wave=pl.col("id") % 7)
    result = sw.dedupe(table, unique_within="wave", veto="not equal(active)", resolver=resolver)
    for one, other in pairs_of(table["id"], result.table["entity_id"]):
        assert one % 7 != other % 7
        assert {table["active"][one], table["active"][other]} != {True, False}
