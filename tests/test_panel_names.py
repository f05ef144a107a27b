from math import log

import polars as pl
import pytest
from panels import OTHERS, filed, linked, people
from rapidfuzz.distance import JaroWinkler

import samewise as sw


def vector(one, other, others=(), **columns):
    table = filed([one], [other], others=others)
    table = table.with_columns(**{name: pl.lit(value) for name, value in columns.items()})
    return sw.compare_panel(table).row(0, named=True)


def rescaled(one, other):
    return max(0, 2 * JaroWinkler.similarity(one, other) - 1)


@pytest.mark.parametrize(
    ("one", "other", "similarity"),
    [
        ("ROBERT", "ROBERT", 1),
        ("BOB", "ROBERT", 0.95),
        ("ANTON", "TONY", 0.95),
        ("LISA", "BETH", 0),
        ("BILL", "ROBERT", rescaled("BILL", "ROBERT")),
        ("R", "ROBERT", 0.6),
        ("B", "ROBERT", 0),
        ("XENA", "ZEENAH", 0.5),
        ("MARTHA", "MARHTA", rescaled("MARTHA", "MARHTA")),
    ],
)
def test_first_names(one, other, similarity):
    assert vector(f"{one} ROY", f"{other} ROY")["first"] == pytest.approx(similarity, abs=1e-5)


@pytest.mark.parametrize(
    ("one", "other", "similarity"),
    [
        ("MCLANE", "MC-LANE", 1),
        ("ANDREWS-MCLANE", "MCLANE", 1),
        ("ANDREWS-MCLANE", "MCLAIN", rescaled("MCLANE", "MCLAIN")),
        ("WEINER-COHEN", "COHEN-GANTSOUDES", rescaled("WEINERCOHEN", "COHENGANTSOUDES")),
        ("ABBOT", "ABBOTT", rescaled("ABBOT", "ABBOTT")),
    ],
)
def test_surnames(one, other, similarity):
    assert vector(f"EVA {one}", f"EVA {other}")["last"] == pytest.approx(similarity, abs=1e-5)
    assert linked(f"EVA {one}", f"EVA {other}") == (similarity > 0.7)


def test_rarity_of_surnames():
    kin = ["PAUL ROY", "IDA ROY", "UMA BECK"]
    assert vector("EVA ROY", "EVA ROY")["score"] == 11
    assert vector("EVA ROY", "EVA ROY", kin)["score"] == 8
    known = vector("EVA ROY", "EVA ROY", kin, gender="F")
    assert known["score"] == pytest.approx(6 * log(4 / 3) / log(4) + 5 + 2, abs=1e-4)
    assert vector("EVA ROY", "EVA ROY", kin, gender="U")["gender"] is None
    assert vector("EVA ROY", "EVA DIAZ", kin)["surname_rarity"] == 1


WRITTEN = [
    "Dr. Jeffrey Acker, M.D.",
    "THE HONORABLE JEFFREY ACKER",
    "JEFFREY ACKER MD MPH FSVM",
    "JEFFREY ACKER CCB",
    "JEFFREY ACKER THRU 0630",
    "JEFFREY ACKER-EFF 618",
    "JEFFREY ACKER - TERM ENDED",
    "JEFFREY ACKER AS OF MAY 2018",
    "JEFFREY ACKER VICE PRESIDENT",
    "Jeffrey Acker (deceased)",
    "ACKER, JEFFREY",
    "ACKER JEFFREY",
    "ACKER JEFFREY M",
]


@pytest.mark.parametrize("name", [*WRITTEN, "R JEFFREY ACKER", "JEFFREY ACKER MOORE"])
def test_how_filers_write(name):
    assert linked("JEFFREY ACKER", name)


def test_other_jobs_read_names_the_same_way():
    names = ["JEFFREY ACKER", *WRITTEN, *OTHERS]
    table = pl.DataFrame(
        {"name": names, "email": [f"{n // 14 * n}@example.org" for n in range(19)]}
    )
    ids = sw.dedupe(table, fields={"name": "person_name"}).table["entity_id"]
    assert ids[:14].n_unique() == 1


@pytest.mark.parametrize(
    "board",
    [
        [("JEFF", "ACKER"), ("MARY ANN", "VAN DYKE"), ("PAUL", "JAMES"), ("SUSAN K", "WU")],
        [("CHIDI EMEKA", "OKAFOR"), ("AIKO", "TANAKA"), ("TUAN", "PHAM"), ("OLU", "ADEYEMI")],
    ],
)
def test_a_board_that_changes_the_order_of_its_names(board):
    usual, turned = ([" ".join(name[::step]) for name in board] for step in (1, -1))
    assert people(filed(usual, turned, usual, turned)) == [0, 1, 2, 3] * 4


def test_mirrored_names_on_one_board_are_two_people():
    table = filed(["JAMES THOMAS"], ["JAMES THOMAS", "THOMAS JAMES"], others=OTHERS)
    assert people(table, fold_repeats=True)[:3] == [0, 0, 2]


def test_name_parts_come_before_the_whole_name():
    table = filed(["?"], ["The chair, Ms Roy"]).with_columns(
        name=pl.Series([None, "E. R."]), first_name=pl.lit("Eva"), last_name=pl.lit("Roy")
    )
    assert people(table) == [0, 0]
    assert people(table.with_columns(suffix=pl.Series(["Jr.", "III"]))) == [0, 1]
