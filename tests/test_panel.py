import json
import random

import polars as pl
import pytest
from helpers import f1, pairs_of
from hypothesis import given
from hypothesis import strategies as st
from panels import OTHERS, filed, linked, people, simulated, surname

import samewise as sw

METHODS = ["weighted", "em", "logistic"]
ADDED = ["EMP_ID", "EMP_N_RECORDS", "EMP_N_YEARS", "EMP_LINK_CONF", "EMP_REPEAT_OF", "EMP_FLAG"]


@pytest.mark.parametrize("method", METHODS)
def test_links_a_panel_whatever_the_order_of_its_rows(method):
    table, truth = simulated()
    result = sw.link_panel(table, method=method)
    out = result.table
    assert out.columns == table.columns + ADDED
    assert out.select(table.columns).equals(table)
    assert f1(pairs_of(out["id"], out["EMP_ID"]), pairs_of(*truth)) > 0.99
    counts = out.select(pl.len().over("EMP_ID"), pl.col("taxyr").n_unique().over("EMP_ID"))
    assert counts.rows() == out.select("EMP_N_RECORDS", "EMP_N_YEARS").rows()
    unsure = (out["EMP_N_RECORDS"] == 1) | (method == "weighted")
    assert out["EMP_LINK_CONF"].is_null().equals(unsure, check_names=False)
    assert result.summary["people"] == out["EMP_ID"].n_unique()
    assert result.summary["agreement"]["share"] > 0.99
    assert result.pairs["linked"].mean() > 0.9
    shuffled = table.sample(fraction=1, shuffle=True, seed=1)
    assert sw.link_panel(shuffled, method=method).table.sort("id").equals(out)


@pytest.mark.parametrize("method", METHODS)
def test_unrelated_boards_stay_apart(method):
    table = simulated(years=1)[0].drop("id")
    other = simulated(years=1, seed=1)[0].drop("id").with_columns(pl.col("taxyr") + 1)
    assert sw.link_panel(pl.concat([table, other]), method=method).summary["links"] <= 1


NAMES = ["JOHN SMITH", "JOHN SMITH JR", "JOHN SMITH SR", "J SMITH", "JON SMYTH", "SMITH JOHN"]
ROWS = st.tuples(
    st.sampled_from(["1", "2", None]),
    st.integers(2018, 2021),
    st.sampled_from([*NAMES, "JOHN A SMITH", "JANE SMITH", "VACANT", None]),
    st.sampled_from(["CHAIR", None]),
    st.integers(1, 2),
)


@given(st.lists(ROWS, max_size=30), st.sampled_from(METHODS), st.booleans())
def test_one_current_row_for_each_year_and_one_suffix(rows, method, lax):
    schema = {"ein": str, "taxyr": int, "name": str, "title": str, "filing": int}
    table = pl.DataFrame(rows, schema, orient="row").with_row_index("id")
    options = {"method": method} | ({"min_score": -20} if lax and method == "weighted" else {})
    out = sw.link_panel(table, **options).table
    current = out.filter(~pl.col("EMP_FLAG").fill_null("").str.contains("superseded"))
    assert not current.select("EMP_ID", "ein", "taxyr").is_duplicated().any()
    suffixes = pl.col("name").str.extract(" (JR|SR)$").drop_nulls().n_unique()
    assert (out.group_by("EMP_ID").agg(suffixes)["name"] <= 1).all()
    assert sw.link_panel(table.reverse(), **options).table.reverse().equals(out)


def test_suffixes_veto_through_a_chain():
    table = filed(["AL ROY JR"], ["AL ROY"], ["AL ROY SR"], others=OTHERS)
    result = sw.link_panel(table)
    assert result.table["EMP_ID"][0] != result.table["EMP_ID"][2]
    assert result.summary["rejected_links"] == 1


def test_nothing_bypasses_the_least_score():
    table = filed(OTHERS, OTHERS)
    assert len(set(people(table, min_score=11))) == 5
    assert len(set(people(table, min_score=11.1))) == 10
    assert len(set(people(table, min_score=11.1, weights={"first": 6}))) == 5


@pytest.mark.parametrize("method", METHODS)
def test_a_board_of_one_surname(method):
    board = ["ANN ROY", "PAUL ROY", "KEVIN ROY"]
    assert people(filed(board, [*board[:2], "GRETA ROY"]), method=method) == [0, 1, 2, 0, 1, 5]


def test_repeats_keep_their_own_id_unless_folded():
    table = filed(["AL ROY", "AL ROY"], ["AL ROY"]).with_columns(title=pl.Series(["A", "B", "A"]))
    out, folded = (sw.link_panel(table, fold_repeats=fold).table for fold in (False, True))
    repeat = out.filter(pl.col("EMP_REPEAT_OF").is_not_null())
    assert repeat["EMP_REPEAT_OF"].to_list() == [out["EMP_ID"][2]] != repeat["EMP_ID"].to_list()
    assert folded["EMP_ID"].to_list() == [out["EMP_ID"][2]] * 3
    assert folded.select("EMP_N_RECORDS", "EMP_N_YEARS", "EMP_FLAG").row(0) == (3, 2, None)


@pytest.mark.parametrize("method", ["weighted", "em"])
def test_refiling_changes_no_id(method):
    table = simulated()[0].with_columns(filing=pl.lit("10"))
    amended = table.filter(pl.col("ein").str.ends_with("3"), taxyr=2019)
    first = amended.with_columns(
        pl.col("id") + 10**6, pl.col("name").str.replace("ROBERT", "BOB"), filing=pl.lit("9")
    )
    before = sw.link_panel(table, method=method).table
    after = sw.link_panel(pl.concat([table, first]), method=method).table
    assert after["EMP_ID"][: len(table)].equals(before["EMP_ID"])
    assert after["EMP_ID"][len(table) :].equals(before["EMP_ID"].gather(amended["id"]))
    assert after["EMP_FLAG"].str.contains("superseded").sum() == len(first)


def test_flags():
    always = ["VACANT", "See attached list", "COMERICA BANK", "KAREN CHURCH", None]
    table = filed(
        [*always, "AL ROY JR", "AL ROY SR", "EVA DIAZ"], [*always, "AL ROY"], ["EVA DIAZ"]
    )
    out = sw.link_panel(table).table
    assert out.select("EMP_FLAG", "EMP_N_YEARS").rows()[:5] == [
        ("placeholder", 1),
        ("placeholder", 1),
        ("institution", 2),
        (None, 2),
        ("incomplete", 1),
    ]
    assert out["EMP_FLAG"][5:8].to_list() == ["namesake", "namesake", "gap"]


def test_follows_mergers_but_not_sisters_or_namesakes():
    def org(ein, name, years, board):
        rows = filed(*[board] * 4, ein=ein).with_columns(org_name=pl.lit(name))
        return rows.filter(pl.col("taxyr").is_in(years))

    trio, sisters = ["AL ROY", "EVA DIAZ", "IDA WOLF"], OTHERS
    table = pl.concat(
        [
            org("01", "Elm Street Clinic Inc", [2018, 2019], trio),
            org("02", "THE ELM STREET CLINIC", [2020, 2021], [*trio[:2], "UMA BECK"]),
            org("03", "Elm Street Clinic", [2020, 2021], ["TED KRAUS", "LIV MOEN"]),
            org("04", "Oak Hospital", [2018, 2019], sisters),
            org("05", "Oak Hospital Fund", [2018, 2019, 2020], sisters),
        ]
    )
    assert sw.link_panel(table).table["EMP_N_YEARS"][0] == 2
    result = sw.link_panel(table, follow_mergers=True)
    assert [(one["from"], one["to"]) for one in result.summary["mergers"]] == [("01", "02")]
    assert result.table["EMP_N_YEARS"][:3].to_list() == [4, 4, 2]


@pytest.mark.parametrize("method", ["weighted", "em"])
def test_a_board_of_thousands(method):
    rng = random.Random(0)
    board = [f"{surname(rng)} {surname(rng)}" for _ in range(2500)]
    respelled = [name[:-1] + "Y" if place % 10 == 0 else name for place, name in enumerate(board)]
    ids = sw.link_panel(filed(board, respelled), method=method).table["EMP_ID"]
    assert ids[:2500].equals(ids[2500:])


def test_files_as_people_save_them():
    table = pl.DataFrame(
        {
            "EIN": ["01-2345678", "12345678", "12345678.0", None, "", "012345678", None],
            "Tax Yr": ["2018", "2019.0", " FY2020", "2018", "2019", "2021", "Total"],
            "NAME": ["Al Roy", "AL ROY ", "al roy", "Al Roy", "Al Roy", " ", None],
        }
    )
    assert people(table) == [0, 0, 0, 3, 4, 5, 6]
    renamed = table.rename({"EIN": "ein9"})
    assert people(renamed, columns={"org_id": "ein9"}) == people(table)


@pytest.mark.parametrize(
    ("change", "options", "words"),
    [
        (lambda t: t.drop("taxyr"), {}, "no column 'taxyr'.*--column year="),
        (lambda t: t.with_columns(taxyr=pl.lit("20x9")), {}, "'20x9' in row 1.*'taxyr'"),
        (lambda t: t.with_columns(taxyr=pl.lit(19)), {}, "not a year"),
        (lambda t: t, {"columns": {"org_id": "eim"}}, "Did you mean 'ein'"),
        (lambda t: t, {"columns": {"boss": "name"}}, "no role 'boss'"),
        (lambda t: t, {"threshold": 0.9}, "--min-score"),
        (lambda t: t, {"method": "em", "threshold": 7}, "probability"),
        (lambda t: t, {"method": "em", "min_score": 7}, "--threshold"),
        (lambda t: t, {"weights": {"age": 1}}, "one of last"),
        (lambda t: t, {"weights": {"last": "lots"}}, "must be a number"),
        (lambda t: t, {"follow_mergers": True}, "org_name"),
        (lambda t: t, {"labels": pl.DataFrame({"left_id": [1], "right_id": [99]})}, "'99'"),
    ],
)
def test_mistakes_are_named(change, options, words):
    with pytest.raises(sw.SamewiseError, match=words):
        sw.link_panel(change(filed(OTHERS, OTHERS)), **options)


def test_the_commands(command, tmp_path):
    table, truth = simulated(30)
    table.rename({"ein": "ein9"}).write_csv(tmp_path / "in.csv")
    truth.write_csv(tmp_path / "truth.csv")
    mapped = ("in.csv", "--column", "org_id=ein9")
    done = command("panel", *mapped, "-o", "out.csv", "--summary", "s.json", "--fold-repeats")
    assert "weighted and em agree" in done.stderr
    assert pl.read_csv(tmp_path / "out.csv")["EMP_ID"].equals(sw.link_panel(table).table["EMP_ID"])
    assert json.loads((tmp_path / "s.json").read_text())["rejected_links"] == 0
    assert "silver" in command("tune", *mapped).stderr
    assert "family_recall" in command("tune", *mapped, "--truth", "truth.csv").stdout
    failed = command("panel", "in.csv")
    assert (failed.returncode, "--column org_id=" in failed.stderr) == (2, True)


def test_nicknames_can_be_added():
    assert not linked("HUBERT ROY", "SKIP ROY")
    assert linked("HUBERT ROY", "SKIP ROY", nicknames={"Hubert": ["Skip"]})
