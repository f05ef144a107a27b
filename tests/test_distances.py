"""The distances, against RapidFuzz or against their definitions written out plainly."""

import itertools
import math
import random
import subprocess
import sys
from collections.abc import Callable
from functools import cache, partial
from typing import Any

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from rapidfuzz.distance import OSA, DamerauLevenshtein, Jaro, JaroWinkler, Levenshtein

from samewise import distances
from samewise.core.errors import SamewiseError
from samewise.core.threads import BATCH
from samewise.kernels import edits, jaro, patterns

Measure = Callable[..., Any]

ALPHABETS = [
    "ab",
    "abcd",
    "abcdefghijklmnopqrstuvwxyz ",
    "AEIOUaeiou0158BSmné",
    "东京都北市😀😁é\0 ",
    # The same low bits with different high bits, and the other way round.
    "a\u0161\u0461\u0462\u0861\u0862\U00010061\u03ff\u0400\U0010ffff",
]
LENGTHS = [0, 1, 2, 3, 5, 8, 13, 30, 63, 64, 65, 127, 128, 129, 200, 300]
ORACLES: dict[str, tuple[Measure, Measure]] = {
    "levenshtein": (distances.levenshtein, Levenshtein.distance),
    "osa": (partial(distances.damerau, restricted=True), OSA.distance),
    "damerau": (distances.damerau, DamerauLevenshtein.distance),
    "jaro": (distances.jaro, Jaro.similarity),
    "jaro_winkler": (distances.jaro_winkler, JaroWinkler.similarity),
    "heavy_prefix": (
        partial(distances.jaro_winkler, prefix_weight=0.25),
        partial(JaroWinkler.similarity, prefix_weight=0.25),
    ),
}
STRING_MEASURES = [getattr(distances, name) for name in distances.__all__ if name != "haversine"]


def mistype(text: str, alphabet: str, rng: random.Random) -> str:
    for _ in range(rng.randrange(6)):
        at = rng.randrange(len(text) + 1)
        old = text[at : at + rng.randrange(4)]
        new = "".join(rng.choices(alphabet, k=rng.randrange(3)))
        text = text[:at] + rng.choice([new, old[-1:] + new + old[:1]]) + text[at + len(old) :]
    return text


def make_pairs(count: int, longest: int = 300) -> tuple[list[str], list[str]]:
    rng = random.Random(count)
    lengths = [length for length in LENGTHS if length <= longest]
    left, right = [], []
    for _ in range(count):
        alphabet = rng.choice(ALPHABETS)
        a, b = ("".join(rng.choices(alphabet, k=rng.choice(lengths))) for _ in range(2))
        left.append(a)
        right.append(b if rng.random() < 0.5 else mistype(a, alphabet, rng))
    return left, right


def assert_agree(ours: Measure, reference: Measure, left: list[str], right: list[str]) -> None:
    expected = list(map(reference, left, right))
    np.testing.assert_allclose(ours(left, right), expected, atol=1e-6)
    np.testing.assert_allclose(ours(pl.Series(right), pl.Series(left)), expected, atol=1e-6)


@pytest.mark.parametrize("name", ORACLES)
def test_agrees_with_rapidfuzz(name: str) -> None:
    assert_agree(*ORACLES[name], *make_pairs(3000))


@pytest.mark.parametrize("name", ORACLES)
def test_every_pair_of_short_strings(name: str) -> None:
    words = ["".join(word) for size in range(6) for word in itertools.product("abc", repeat=size)]
    assert_agree(*ORACLES[name], words * len(words), [word for word in words for _ in words])


@pytest.mark.parametrize("name", ["osa", "damerau"])
def test_swaps_across_the_edge_of_a_block(name: str) -> None:
    filler = "".join(map(chr, range(0x4E00, 0x4E00 + 130)))
    cases = [(filler[:at], "-" * gap) for at in range(58, 130) for gap in (0, 1, 2, 5, 70)]
    left = [f"{start}x{gap}y." for start, gap in cases]
    assert_agree(*ORACLES[name], left, [f"{start}yx." for start, _ in cases])


def test_numpy_strings_of_fixed_width() -> None:
    left, right = (np.array(side)[::2] for side in make_pairs(300))
    expected = list(map(Levenshtein.distance, left.tolist(), right.tolist()))
    assert distances.levenshtein(left, right).tolist() == expected


def test_kernels_share_one_scratch_array() -> None:
    left, right = make_pairs(300)
    scratch = edits.scratch_for(max(map(len, left + right)))
    for a, b in zip(left, right, strict=True):
        x, y = (np.array([ord(char) for char in text], np.uint32) for text in (a, b))
        assert edits.osa(x, y, scratch) == OSA.distance(a, b)
        assert jaro.jaro_winkler(x, y, scratch) == pytest.approx(JaroWinkler.similarity(a, b))
        assert not scratch[: patterns.WORKSPACE].any()


def plain_forgiving_jaro(a: str, b: str) -> float:
    reach = max(max(len(a), len(b)) // 2 - 1, 0)
    spare_a, spare_b = dict(enumerate(a)), dict(enumerate(b))
    for i, j in itertools.product(range(len(a)), range(len(b))):
        if abs(i - j) <= reach and i in spare_a and spare_a[i] == spare_b.get(j):
            del spare_a[i], spare_b[j]
    if len(spare_a) == len(a):
        return float(a == b)
    confused = f"{jaro.SLIPS} {jaro.SLIPS.lower()}".split()
    credit = 0.0
    for x in spare_a.values():
        for j, y in spare_b.items():
            if x + y in confused or y + x in confused:
                credit += 0.3
                del spare_b[j]
                break
    return Jaro.similarity(a, b) + (credit / len(a) + credit / len(b)) / 3


def test_forgiving_slips() -> None:
    forgiving = partial(distances.jaro_winkler, forgive_slips=True)
    assert_agree(partial(forgiving, prefix_weight=0), plain_forgiving_jaro, *make_pairs(300, 129))
    unboosted = (4.3 / 5 + 4.3 / 5 + 1) / 3
    assert forgiving("SMITH", "SMYTH") == pytest.approx(unboosted + 0.2 * (1 - unboosted))
    assert forgiving("SMITH", "SMXTH") == distances.jaro_winkler("SMITH", "SMXTH")


def plain_affine_gap(a: str, b: str, mismatch: float, gap_open: float, gap_extend: float) -> float:
    @cache
    def cost(i: int, j: int) -> float:
        ways = [cost(i - n, j) + gap_open + n * gap_extend for n in range(1, i + 1)]
        ways += [cost(i, j - n) + gap_open + n * gap_extend for n in range(1, j + 1)]
        if i and j:
            ways.append(cost(i - 1, j - 1) + mismatch * (a[i - 1] != b[j - 1]))
        return min(ways, default=0.0)

    return cost(len(a), len(b))


@pytest.mark.parametrize("costs", [(1, 0.5, 0.5), (5, 1, 0.1), (0.3, 2, 0), (2, 0.1, 3)])
def test_affine_gap(costs: tuple[float, float, float]) -> None:
    named: dict[str, Any] = dict(zip(["mismatch", "gap_open", "gap_extend"], costs, strict=True))
    ours, reference = partial(distances.affine_gap, **named), partial(plain_affine_gap, **named)
    assert_agree(ours, reference, *make_pairs(200, 13))


def test_affine_gap_with_free_opening_is_levenshtein() -> None:
    ours = partial(distances.affine_gap, gap_open=0, gap_extend=1)
    assert_agree(ours, Levenshtein.distance, *make_pairs(500))


def tokens(text: str, ngram: int | None) -> set[str]:
    if ngram is None or not text:
        return set(text.split(" ")) - {""}
    return {f" {text} "[at : at + ngram] for at in range(len(text) + 3 - ngram)}


@pytest.mark.parametrize("ngram", [None, 1, 2, 3, 6])
def test_jaccard(ngram: int | None) -> None:
    def reference(a: str, b: str) -> float:
        x, y = tokens(a, ngram), tokens(b, ngram)
        return len(x & y) / len(x | y) if x | y else float(a == b)

    assert_agree(partial(distances.jaccard, ngram=ngram), reference, *make_pairs(400))


@pytest.mark.parametrize("ngram", [None, 3])
@pytest.mark.parametrize("with_corpus", [False, True])
def test_tfidf_cosine(ngram: int | None, with_corpus: bool) -> None:
    left, right = make_pairs(200, 129)
    corpus = left[:50] * 2 + make_pairs(40)[0] if with_corpus else None
    documents = [tokens(text, ngram) for text in set(corpus or left + right)]

    def squares(some: set[str]) -> float:
        holders = (sum(token in document for document in documents) for token in some)
        return sum((1 + math.log((1 + len(documents)) / (1 + held))) ** 2 for held in holders)

    def reference(a: str, b: str) -> float:
        x, y = tokens(a, ngram), tokens(b, ngram)
        return squares(x & y) / math.sqrt(squares(x) * squares(y)) if x and y else float(a == b)

    ours = partial(distances.tfidf_cosine, ngram=ngram, corpus=corpus)
    assert_agree(ours, reference, left, right)


def test_haversine() -> None:
    half_way_round = math.pi * 6371.0088
    assert distances.haversine(51.5074, -0.1278, 48.8566, 2.3522) == pytest.approx(343.56, abs=0.01)
    assert distances.haversine(12, 0, -12, 180) == pytest.approx(half_way_round)
    assert distances.haversine(0, None, 0, 0) is None
    np.testing.assert_allclose(
        distances.haversine(0, 179.5, [0, 90.0, None, math.nan], pl.Series([-179.5, 0, 0, 0])),
        [half_way_round / 180, half_way_round / 2, math.nan, math.nan],
    )
    assert distances.haversine(0, 0, [], []).shape == (0,)


def test_single_values_give_python_numbers() -> None:
    assert repr(distances.levenshtein("kitten", "sitting")) == "3"
    assert repr(distances.damerau("ca", "abc")) == "2"
    assert repr(distances.damerau("ca", "abc", restricted=True)) == "3"
    assert repr(distances.affine_gap("Jon Smith", "Jonathan Smith")) == "3.0"
    assert repr(distances.jaccard("acme tool co", "acme co ltd")) == "0.5"
    assert repr(distances.tfidf_cosine("acme tool co", "acme tool co")) == "1.0"


@pytest.mark.parametrize("measure", STRING_MEASURES)
def test_missing_values_and_empty_arrays(measure: Measure) -> None:
    for missing in (None, math.nan, pd.NA):
        assert measure(missing, "a") is measure("a", missing) is measure(missing, missing) is None
        assert np.isnan(measure([missing, "a", ""], ["a", missing, ""])).tolist() == [1, 1, 0]
    assert np.isnan(measure(None, ["a", "b"])).tolist() == [1, 1]
    assert np.isnan(measure(pd.Series([math.nan] * 2), "a")).tolist() == [1, 1]
    assert measure([], []).shape == measure("a", np.array([])).shape == (0,)
    assert measure(["a"], "b").shape == (1,)


@pytest.mark.parametrize(
    "container",
    [
        list,
        tuple,
        iter,
        partial(np.array, dtype=object),
        pl.Series,
        partial(pl.Series, dtype=pl.Categorical),
        pd.Series,
        partial(pd.Series, dtype=object),
        partial(pd.Series, dtype="category"),
        pd.array,
        pa.array,
        lambda values: pa.chunked_array([values[:2], values[2:]]),
    ],
)
def test_kinds_of_array(container: Measure) -> None:
    values = [None, "Zoë", "Zoe Li", ""]
    np.testing.assert_equal(distances.levenshtein(container(values), "Zoe"), [math.nan, 1, 3, 3])
    np.testing.assert_equal(distances.jaccard("Zoe", container(values)), [math.nan, 0, 0.5, 0])


@pytest.mark.parametrize("measure", STRING_MEASURES)
def test_many_batches_and_one_against_many(measure: Measure) -> None:
    values = ["ann lee", "anne lee", "lee", "李 安", ""]
    repeats = BATCH // len(values) + 1
    expected = np.tile(measure(values, ["ann li"] * len(values)), repeats)
    np.testing.assert_array_equal(measure(values * repeats, "ann li"), expected)
    np.testing.assert_allclose(measure("ann li", np.array(values * repeats)), expected)


@pytest.mark.parametrize("measure", [distances.levenshtein, distances.jaccard])
@pytest.mark.parametrize(
    ("values", "message"),
    [
        (["x"], "a has 1, b has 2"),
        (7, "a holds 7, which is not text"),
        (b"xy", "not text"),
        (["x", 7], "a holds 7, which is not text"),
        ([["x"], ["y"]], "not text"),
        (pl.Series([1, 2]), "not text"),
        (pa.array([1, 2]), "not text"),
        ({"x", "y"}, "not one ordered column"),
        (pl.DataFrame({"name": ["x", "y"]}), "not one ordered column"),
        (["x", "\ud800"], "not valid Unicode"),
    ],
)
def test_bad_values(measure: Measure, values: object, message: str) -> None:
    with pytest.raises(SamewiseError, match=message):
        measure(values, ["x", "y"])


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (partial(distances.jaro_winkler, "a", "b", prefix_weight=0.3), "from 0 to 0.25"),
        (partial(distances.affine_gap, "a", "b", gap_open=-1), "gap_open is -1"),
        (partial(distances.affine_gap, "a", "b", mismatch=math.nan), "mismatch is nan"),
        (partial(distances.jaccard, "a", "b", ngram=0), "ngram is 0"),
        (partial(distances.tfidf_cosine, "a", "b", corpus=[]), "corpus holds no strings"),
        (partial(distances.haversine, 120, 0, 0, 0), "lat1 holds 120"),
        (partial(distances.haversine, 0, pl.Series(["east"]), 0, 0), "not a number"),
        (partial(distances.haversine, [0, 1], 0, [0], 0), "lat1 has 2, lat2 has 1"),
    ],
)
def test_bad_settings(call: Measure, message: str) -> None:
    with pytest.raises(SamewiseError, match=message):
        call()


def test_a_second_process_compiles_nothing() -> None:
    distances.jaro("a", "b")
    script = (
        "from samewise import distances as d; d.jaro('a', 'b'); d.damerau(['a', None], 'b');"
        "assert not d._compare.stats.cache_misses"
    )
    subprocess.run([sys.executable, "-c", script], check=True)
