import tracemalloc
from xml.etree import ElementTree

import numpy as np
import polars as pl
import pytest
from studies import DESIGNS, JOBS, files, linked

import samewise as sw


@pytest.fixture(scope="module")
def result():
    return linked(DESIGNS["overlap"], 0)


@pytest.fixture(scope="module")
def slope(result):
    return sw.regress(result, "right_y ~ left_x").params["left_x"]


@pytest.mark.parametrize(("design", "left_in_table"), [("namesakes", 0.75), ("relatives", 0.6)])
def test_the_default_removes_the_bias_and_covers_the_truth(design, left_in_table):
    """The linker is a little too doubtful in the first design, and far too sure in the second."""
    results = [linked(DESIGNS[design], seed) for seed in range(24)]
    links = pl.concat(one.table for one in results)
    assert 0.1 < (links["left_id"] != links["right_id"]).mean() < 0.25
    # So few runs leave the second slope too noisy to be held to more.
    for formula, removed, width in (("y_precise ~ x", 0.8, 0.3), ("y_both ~ x + z", 0.5, 0.9)):
        fits = [sw.regress(one, formula) for one in results]
        naive = np.mean([fit.naive.params["left_x"] for fit in fits]) - 1
        assert naive < -0.12
        assert abs(np.mean([fit.params["left_x"] for fit in fits]) - 1) < (1 - removed) * -naive
        ends = np.array([fit.conf_int().loc["left_x"] for fit in fits])
        assert ((ends[:, 0] < 1) & (ends[:, 1] > 1)).sum() >= 20
        assert np.ptp(ends, axis=1).mean() < width
    tables = [sw.crosstab(one, "group", "job", normalize="rows").table for one in results]
    errors = {
        name: np.abs(np.mean([one[name] for one in tables], axis=0) - JOBS[::-1].ravel()).max()
        for name in ("share", "naive_share")
    }
    assert errors["share"] < left_in_table * errors["naive_share"]


def test_a_category_of_too_many_levels_is_refused():
    with pytest.raises(sw.SamewiseError, match="different values"):
        sw.regress(linked(DESIGNS["census"], 0), "y ~ C(left_id)")


def test_a_long_tail_is_not_taken_for_false_links():
    """A fifth of the links are false, as their probabilities say."""
    rng, rows, rates = np.random.default_rng(0), np.arange(2000), []
    pairs = pl.DataFrame({"left_id": rows, "right_id": rows, "probability": 0.8})
    for _ in range(5):
        x, other = rng.gamma(4, 0.5, (2, len(rows)))
        y = np.where(rows % 5, x, other) + rng.lognormal(size=len(rows)) / 2
        left, right = pl.DataFrame({"id": rows, "x": x}), pl.DataFrame({"id": rows, "y": y})
        rates.append(sw.regress(pairs, "y ~ x", left=left, right=right).false_link_rate)
    assert np.mean(rates) == pytest.approx(0.2, abs=0.015)


@pytest.mark.parametrize("dtype", [pl.Int64, pl.Float64, pl.String])
def test_an_id_that_no_file_has_is_named(dtype):
    left, right = pl.DataFrame({"id": [1, 2], "x": 1}), pl.DataFrame({"id": [1, 2], "y": 1})
    pairs = pl.DataFrame({"left_id": [1, 7], "right_id": [1, 2], "probability": 1}).cast(dtype)
    with pytest.raises(sw.SamewiseError, match=r"names the id '?7"):
        sw.regress(pairs, "y ~ x", left=left, right=right, id="id")


def test_a_predictor_that_was_evidence_is_named_and_not_overcorrected(result):
    left, right = files(DESIGNS["overlap"], 0)
    right = right.with_columns(y=pl.col("y") / 4 + pl.col("birth_year").cast(int))
    with pytest.warns(UserWarning, match="left_birth_year was evidence"):
        fit = sw.regress(result.pairs, "y ~ left_birth_year", left=left, right=right)
    assert fit.params["left_birth_year"] == pytest.approx(1, abs=0.03)
    assert "was evidence" in fit.summary()


def test_true_copies_of_a_record_are_not_taken_for_rivals():
    rng, people = np.random.default_rng(0), np.arange(800) // 2
    x = rng.normal(size=400)
    links = pl.DataFrame({"left_id": range(800), "right_id": people, "probability": 0.98})
    links = links.with_columns(left_x=x[people], right_y=(x / 3 + rng.normal(size=400))[people])
    assert sw.regress(links, "y ~ x").false_link_rate < 0.04


def test_the_table_alone_gives_the_results_estimate(result, slope):
    left, right = files(DESIGNS["overlap"], 0)
    theirs = result.pairs.drop("linked").rename(
        {"left_id": "unique_id_l", "right_id": "unique_id_r", "probability": "match_probability"}
    )
    assert sw.regress(theirs, "y ~ x", left=left, right=right).params["left_x"] == slope
    assert sw.regress(result.table, "y ~ x").params["left_x"] == pytest.approx(slope, abs=0.02)


def test_a_table_with_its_unlinked_rows_serves_as_the_files(tmp_path):
    result = linked(DESIGNS["overlap"], 0, keep="all")
    # As R saves it.
    result.table.write_csv(tmp_path / "links.csv", null_value="NA")
    expected = sw.regress(result, "y ~ x", method="naive", reweight="left")
    fit = sw.regress(tmp_path / "links.csv", "y ~ x", method="naive", reweight="left")
    np.testing.assert_allclose(fit.params, expected.params)
    with pytest.raises(sw.SamewiseError, match="--keep all"):
        sw.regress(result.table.drop_nulls("probability"), "y ~ x", reweight="left")


@pytest.mark.parametrize(
    ("header", "written"),
    [
        ("Years at school (full)", "left_Years at school (full)"),
        ("age-at-entry", "age-at-entry"),
        ("^a.*$", "left_^a.*$"),
        ("2020", "`2020`"),
        ("a ~ b", 'Q("left_a ~ b")'),
        ("größe", "größe"),
        ("C", "C"),
        ("class", "class"),
        ("it's", "left_it's"),
    ],
)
def test_any_header_can_be_a_term(result, slope, header, written):
    left, right = files(DESIGNS["overlap"], 0)
    fit = sw.regress(result.pairs, f"y ~ {written}", left=left.rename({"x": header}), right=right)
    assert fit.params[f"left_{header}"] == pytest.approx(slope)


def test_numbers_are_read_as_people_write_them(result):
    dollars = (result.table["right_y"] * 5000 + 50_000).round(2)
    written = [f"${one:,.2f}" for one in dollars]
    comma = [one.translate(str.maketrans("$,.", " .,")) for one in written]
    fits = [
        sw.regress(result.table.with_columns(right_y=pl.Series(values)), "y ~ x").params
        for values in (dollars, written, comma)
    ]
    np.testing.assert_allclose(fits[1:], [fits[0]] * 2)
    with pytest.raises(sw.SamewiseError, match="holds numbers, but also 'refused'"):
        sw.regress(result.table.with_columns(right_y=pl.Series(["refused", *written[1:]])), "y ~ x")


def test_a_formula_may_say_none(result, slope):
    assert sw.regress(result, "y ~ np.clip(x, -99, None)").params.iloc[1] == pytest.approx(slope)


def test_two_categories_are_a_logistic_outcome(result):
    words = result.table.with_columns(pl.col("right_event").replace_strict({0: "no", 1: "yes"}))
    fit = sw.regress(words, "event ~ x")
    assert fit.family == "logistic"
    assert "1 for 'yes'" in fit.summary()
    np.testing.assert_allclose(fit.params, sw.regress(result.table, "event ~ x").params)


def test_a_collinear_term_is_left_out_and_named(result, slope):
    with pytest.warns(UserWarning, match=r"collinear with earlier terms: I\(2 \* left_x \+ 1\)"):
        fit = sw.regress(result, "y ~ x + I(2 * x + 1)")
    assert fit.params.to_dict().keys() == {"Intercept", "left_x"}
    assert fit.params["left_x"] == pytest.approx(slope)


@pytest.mark.parametrize("method", ["mixture", "lahiri-larsen", "chambers", "scheuren-winkler"])
def test_links_with_a_missing_value_are_left_out_and_counted(result, method):
    left, right = files(DESIGNS["overlap"], 0)
    left = left.with_columns(x=pl.when(pl.col("id") % 7 > 0).then("x"))
    right = right.with_columns(y=pl.when(pl.col("id") % 9 > 0).then("y").otherwise(np.nan))
    fit = sw.regress(result.pairs, "y ~ x + C(group)", left=left, right=right, method=method)
    whole = result.table.filter(pl.col("left_id") % 7 > 0, pl.col("right_id") % 9 > 0).height
    assert fit.nobs == whole
    assert f"{result.table.height - whole} links lack a value" in fit.summary()
    assert abs(fit.params["left_x"] - 1) < 3 * fit.bse["left_x"]


@pytest.mark.parametrize(
    ("formula", "options", "message"),
    [
        ("job ~ x", {}, "text with 3 different values.*crosstab"),
        ("y ~ left_xx", {}, "Did you mean 'left_x'"),
        ("y ~ birth_year", {}, "both files have"),
        ("y", {}, "not a formula"),
        ("y ~ x +", {}, "Cannot work out"),
        ("y ~ log(0 * x)", {}, "infinite"),
        ("y ~ C(left_id)", {}, "too few links"),
        ("I(x > 0) ~ x", {}, "separates the outcomes"),
        ("y ~ x", {"family": "logistic"}, "0 or 1"),
        ("event ~ x", {"method": "scheuren-winkler"}, "Use mixture or lahiri-larsen"),
        ("y ~ x + z", {"method": "lahiri-larsen"}, "Use mixture"),
        ("y ~ x + z", {"method": "chambers"}, "Use mixture"),
        ("y ~ x", {"method": "lahiri-larsen", "rate": 0.1}, "mixture or chambers"),
        ("y ~ x", {"by": "group"}, "use the method chambers"),
        ("y ~ x", {"method": "chambers", "by": "group", "rate": {"low": 0.1}}, "'high'"),
        ("y ~ x", {"rate": 20}, "from 0 to 0.9"),
        ("y ~ x", {"threshold": 1}, "no links"),
        ("y ~ x", {"reweight": ["x", "y"]}, "one file"),
        ("y ~ x", {"seed": -1}, "whole number"),
    ],
)
def test_what_cannot_be_fitted_is_refused(result, formula, options, message):
    with pytest.raises(sw.SamewiseError, match=message):
        sw.regress(result, formula, **options)


def test_few_links_get_a_warning_and_too_few_a_refusal(result):
    with pytest.warns(UserWarning, match="With 30 links"):
        sw.regress(result.table.head(30), "y ~ x")
    with pytest.raises(sw.SamewiseError, match="too few links: 2 "):
        sw.regress(result.table.head(2), "y ~ x")


def test_a_reviewed_sample_overrules_the_probabilities(tmp_path):
    result = linked(DESIGNS["relatives"], 1, review_sample=300, review_sheet=tmp_path / "sheet.csv")
    same = pl.col("left_id") == pl.col("right_id")
    review = pl.read_csv(tmp_path / "sheet.csv").with_columns(label=same)
    false = 1 - result.table.select(same.mean()).item()
    assert sw.regress(result, "y ~ x", calibrate=False).false_link_rate < false / 3
    assert sw.regress(result, "y ~ x", review=review).false_link_rate == pytest.approx(false, 0.4)


def test_the_naive_slope_rises_with_the_threshold(result, slope):
    fit = sw.regress(result, "y ~ x")
    table = fit.by_threshold([0.1, 0.5, 0.8]).filter(term="left_x")
    assert table["links"].is_sorted(descending=True)
    assert table["naive_coef"].is_sorted()
    assert table["coef"][1] == slope


def test_a_threshold_keeps_the_links_among_equal_rivals():
    result = linked(DESIGNS["census"], 0)
    again = sw.regress(result, "y ~ x", threshold=result.model.threshold)
    assert again.params.equals(sw.regress(result, "y ~ x").params)


def test_weighted_counts_add_up_to_the_file(result):
    table = sw.crosstab(result, "group", "job", reweight="left")
    sizes = files(DESIGNS["overlap"], 0)[0]["group"].value_counts().sort("group")["count"]
    np.testing.assert_allclose(table.counts.drop("left_group").sum_horizontal(), sizes, 0.03)


@pytest.mark.parametrize("method", ["mixture", "lahiri-larsen", "chambers", "scheuren-winkler"])
def test_memory_grows_with_the_links_and_not_with_their_square(method):
    ids, (x, y) = np.arange(20_000), np.random.default_rng(0).normal(size=(2, 20_000))
    links = pl.DataFrame({"left_id": ids, "right_id": ids, "left_x": x, "right_y": x + y})
    tracemalloc.start()
    try:
        sw.regress(links.with_columns(probability=0.9), "y ~ x", method=method)
        peak = tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()
    assert peak < len(ids) ** 2 / 4


def test_the_commands(result, command, tmp_path):
    result.table.rename({"left_x": "left_<b>x\x1b"}).write_csv(tmp_path / "links.csv")
    done = command("regress", "links.csv", "y ~ left_<b>x\x1b", "-o", "fit.csv", "--plot", "p.svg")
    assert done.returncode == 0, done.stderr
    assert "naive coef" in done.stdout
    assert "\x1b" not in done.stdout
    fit = sw.regress(result.table, "y ~ x")
    np.testing.assert_allclose(pl.read_csv(tmp_path / "fit.csv")["coef"], fit.params)
    picture = ElementTree.parse(tmp_path / "p.svg")
    assert "left_<b>x" in picture.find("{*}title").text
    assert len(picture.findall(".//{*}polyline")) == 2

    done = command("crosstab", "links.csv", "group", "job", "--rate", "15%")
    assert "False links: 15.0%, as given" in done.stdout
    assert command("crosstab", "links.csv", "group", "job", "-o", "links.csv").returncode == 2
