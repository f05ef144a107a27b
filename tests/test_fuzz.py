"""Our parsers take any text: they give a result, or refuse it with a `SamewiseError`."""

from contextlib import suppress
from datetime import date
from functools import cache
from itertools import product

import numpy as np
import polars as pl
import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st
from studies import DESIGNS, linked

import samewise as sw
from samewise.core.protocols import MISSING
from samewise.fields.column import absent, encode
from samewise.fields.registry import kind_of, kinds

pytestmark = pytest.mark.filterwarnings("ignore::samewise.ConvergenceWarning")


def soup(words, most=7):
    """Words that a parser knows, with stray characters and any joints."""
    word = st.sampled_from(words.split()) | st.characters(codec="utf-8")
    joint = st.sampled_from([" ", " ", "", ", ", "-", ".", "/"])
    return st.lists(st.tuples(word, joint).map("".join), max_size=most).map("".join)


NUMBERS = "0 00 1 02 12 13 31 99 1980 0000 9999 45000 19800131 1e999 ٣ ½ ² 𝟗 " + "9" * 40
NAMES = (
    "Ann LEE J Jr III Dr Mrs PhD van der O'Neil & and ( ) \" THRU VACANT BANK 王 伟 김 Иван ß İ ǅ"
)
PLACES = "St N Oak Apt # PO Box 5th Ave Suite rue straße 17a 02134 SW1A ° ' \" W ( ) + @ :// www %"
DATES = "Jan mai Sept Mon T 00:00 PM Z 年 月 st BC inf nan $"
CELLS = st.one_of(soup(f"{NUMBERS} {words} {'x' * 70}") for words in (NAMES, PLACES, DATES))
# A kind is given a column's distinct values, of which none is empty.
VALUES = st.lists(CELLS.filter(bool), min_size=8, max_size=30, unique=True)
ROLES = [role for kind in kinds() if not kind.encoded for role in kind.roles]


@settings(max_examples=settings.default.max_examples // 5)
@given(VALUES)
@example(["2020-13-05", "2020-99-99"])
def test_every_kind_reads_and_compares_any_text(values):
    rows = len(values)
    left, right = np.array(list(product(range(rows), repeat=2))).T.copy()
    for role in ROLES:
        kind = kind_of(role)
        found = kind.clean(pl.Series(values), role)
        assert {len(part) for part in found.values()} == {rows}
        parts = {
            name: encode(found[name]) if name in found else absent(rows) for name in kind.parts
        }
        compared = kind.comparer(parts)(left, right)
        for comparison, levels in zip(kind.comparisons, compared, strict=True):
            assert set(levels) <= {MISSING, *range(len(comparison.levels))}, role
            square = levels.reshape(rows, rows)
            assert np.array_equal(square, square.T), role


@given(st.lists(soup(f"{NUMBERS} {NAMES}"), min_size=1, max_size=12))
def test_a_panel_reads_any_name(names):
    table = pl.DataFrame({"name": names}).join(pl.DataFrame({"year": [2018, 2019]}), how="cross")
    compared = sw.compare_panel(table.with_columns(ein=1))
    assert compared["score"].is_finite().all()
    assert all(compared[name].drop_nulls().is_between(0, 1).all() for name in ("first", "last"))


STYLES = "%Y-%m-%d|%d/%m/%Y|%m/%d/%Y|%d.%m.%Y|%Y%m%d|%d%m%Y|%d %b %Y|%B %d, %Y|%a %d %B %Y|%FT10:30"


@given(
    st.lists(st.dates(date(1901, 1, 1), date(2099, 12, 31)), max_size=8),
    st.sampled_from(STYLES.split("|")),
)
def test_dates_are_read_as_they_were_written(dates, style):
    # The first tells the order of day and month.
    dates = pl.Series([date(1985, 3, 25), *dates])
    parts = kind_of("date").clean(dates.dt.strftime(style), "date")
    assert (parts["year"] + "-" + parts["month"] + "-" + parts["day"]).equals(dates.cast(pl.String))


TABLE = pl.DataFrame(
    {
        "name": ["Ann Lee", "Anne Lee", "王伟", None, "Al Roy", "Al Roy"],
        "n": [1, 1, 0, -5, None, 2**62],
        "day": ["2020-02-29", "1 May 2020", None, "2020-02-29", "", "?"],
        "a b": [None] * 6,
    }
)


def grammar(leaves, *forms):
    """Texts that the forms build from the leaves; in some, a character is changed."""

    def grown(inner):
        return st.builds(str.format, st.sampled_from(forms), inner, inner)

    def mistyped(text, place, character):
        place %= len(text)
        return text[:place] + character + text[place + 1 :]

    sound = st.recursive(st.sampled_from(leaves.split("|")), grown, max_leaves=4)
    slip = st.text("()[]'\"`\\:,.+-=#\n\0 0²é\udc80", max_size=1)
    return sound | grown(sound) | st.builds(mistyped, sound, st.integers(0, 99), slip)


CONDITIONS = grammar(
    "name|n|`a b`|left.name|right.name|left.n|right.n|left.day|right.`a b`|'Ann'|''|'2020-01-01'"
    "|0|1.5|1e999|True|None|()",
    *(f"{{}} {sign} {{}}" for sign in "= != < >= + - * / and or in".split()),
    *(f"{name}({{}})" for name in "equal jaro difference present missing digits abs".split()),
    *(f"{name}({{}}, {{}})" for name in "levenshtein affine_gap jaccard contains".split()),
    *("not {}", "-{}", "({})", "{}[:2]", "{}[-1:]", "{}[{}:]", "({}, {})", "{} > 0.5"),
)


@given(CONDITIONS, st.sampled_from(["rule", "veto", "feature"]))
def test_any_condition(condition, option):
    labels = pl.DataFrame({"left_id": [0, 0], "right_id": [1, 2], "label": [1, 0]})
    with suppress(sw.SamewiseError):
        result = sw.dedupe(TABLE.with_row_index("id"), labels=labels, **{option: condition})
        assert result.pairs["probability"].is_between(0, 1).all()


BLOCKING = grammar(
    f"name|n|day|a b|name|name|0|1|0.5|200|٣|{'9' * 30}",
    *("{}+{}", "{}[:{}]", "{}[{}:]", "{}[-{}:]", "{}:{}", "later:{}"),
    *(f"{name}({{}})" for name in "similar minhash canopy token gram4 near_integer tfidf".split()),
    *(f"{name}({{}}, {{}})" for name in "similar minhash canopy".split()),
)


@given(BLOCKING, st.booleans())
def test_any_blocking_rule(rule, between):
    with suppress(sw.SamewiseError):
        result = sw.link(TABLE, TABLE, block=rule) if between else sw.dedupe(TABLE, block=rule)
        assert result.pairs["probability"].is_between(0, 1).all()


TERMS = grammar(
    "x|z|y|group|job|left_x|`right_y`|Q('x')|0|1|2|'a'",
    *(f"{{}} {sign} {{}}" for sign in "+ - * : / ~".split()),
    *(f"{name}({{}})" for name in "C I log exp center standardize Q np.sum".split()),
    *("I({} > {})", "I({} / {})", "({})**2", "C({}, {})", "bs({}, df={})", "{}[{}]"),
)


@cache
def links():
    return linked(DESIGNS["overlap"], 0)


@given(st.just("y") | TERMS, TERMS)
@example("y", "np.sum(z)")
@example("y", "C(x, x)")
@example("y", "C(x)")
def test_any_formula(outcome, predictors):
    with suppress(sw.SamewiseError):
        assert np.isfinite(sw.regress(links(), f"{outcome} ~ {predictors}").params).all()
