"""Free text: titles, descriptions and anything else of several words."""

from collections.abc import Callable
from itertools import combinations

import numpy as np
import polars as pl

from samewise.core.arrays import Floats, Indices, Levels, Rows
from samewise.fields.cleaning import fold, words
from samewise.fields.column import Column, combine
from samewise.fields.glimpse import Glimpse
from samewise.fields.kind import (
    Compare,
    Comparison,
    Key,
    Kind,
    Level,
    Parts,
    Weighed,
    ladder,
    piece,
    whole,
)
from samewise.fields.wording import WORDING, word_grader
from samewise.kernels.lookups import fetch
from samewise.kernels.strings import pack
from samewise.kernels.vectors import STEMS, WORDS, cosine, overlap, shared_tokens, vectorise

# The start of a long text says what it is about, and bounds the cost of a comparison.
_LONGEST = 500
_UNIT = r"([0-9]) ([kmgt]b|[mck]?m|[mk]?g|m?l|oz|lbs?|[gm]?hz|mp|[wv])(?-u:\b)"
TITLE = "^(?:\\w+ )?(?:title|titel|titre|titulo)$|^(?:song|track|product|item)(?: name)?$"
_MOST_HOLDERS = 6
_GRAM = 3
# Places in `LEVELS`. Texts of the same words, mistyped or shortened, count as a similarity of 0.7.
_SAME_WORDS, _FAINTLY_ALIKE = 3, 8
WEIGHED = (Weighed("value", _GRAM), Weighed("codes", _GRAM))
_CUTS = (0.9, 0.8, 0.7, 0.6, 0.5, 0.4, 0.3, 0.2, 0.1)

LEVELS = (
    Level("same", 0.35, 1e-4, agrees=True),
    *(
        Level(f"similarity from {cut}", m, u, agrees=cut >= 0.6)
        for cut, m, u in zip(
            _CUTS,
            (0.11, 0.13, 0.13, 0.11, 0.08, 0.04, 0.02, 0.01, 0.01),
            (2e-5, 5e-5, 1e-4, 3e-4, 1e-3, 2e-3, 5e-3, 0.015, 0.05),
            strict=True,
        )
    ),
    Level("different", 0.01, 0.93),
)
WORDY = (0.04, 0.03, 0.07, 0.11, 0.15, 0.22, 0.18, 0.1, 0.06, 0.02, 0.02)


def _two_rare_words(parts: Parts) -> Indices:
    """A key for each two of a text's four rarest stems: among many texts, no one word is rare."""
    column = parts["value"]
    tokens, _, offsets = vectorise(pack(column.values, narrow=True), STEMS)
    # A word that no other text has is a typo, or at any rate no help.
    kept = np.append(0, np.cumsum(np.bincount(tokens)[tokens] > 1))
    tokens, offsets = np.append(tokens[np.diff(kept) > 0], np.int32(-1)), kept[offsets]
    places = (np.where(offsets[:-1] + n < offsets[1:], offsets[:-1] + n, -1) for n in range(4))
    rarest = [tokens[place] for place in places]
    # Two words that many texts have are no key; the rarest three together still may be.
    third = combine(rarest[1], rarest[2])
    third = np.where(third < 0, -1, third + tokens.max() + 1)
    ones, others = zip(*combinations(rarest, 2), (rarest[0], third), strict=True)
    keys = combine(np.concatenate(ones), np.concatenate(others))
    keys = np.where(np.bincount(keys + 1)[keys + 1] > _MOST_HOLDERS, -1, keys)
    return np.concatenate([column.spread(key, -1) for key in np.split(keys, len(ones))])


KEYS = (
    Key("whole", whole("value"), 0.5),
    Key("two rare words", _two_rare_words, 0.75),
    Key("start", piece("value", 0, 6), 0.7),
    Key("first letters", piece("value", 0, 3), 0.78),
)


def similarity(column: Column, gram: int = _GRAM) -> Callable[[Rows, Rows], Floats]:
    """The TF-IDF cosine of pairs of rows; NaN where either is missing."""
    vectors = vectorise(pack(column.values, narrow=True), gram, column.vocabulary)
    return lambda left, right: cosine(
        vectors, fetch(column.codes, left), fetch(column.codes, right)
    )


def grader(column: Column) -> Callable[[Rows, Rows], Levels]:
    """Gives pairs of rows their place in `LEVELS`."""
    vectors, letters = (
        vectorise(pack(column.values, narrow=True), _GRAM, column.vocabulary),
        column.map(lambda values: values.str.replace_all(" ", "", literal=True)).codes,
    )

    def grade(left: Rows, right: Rows) -> Levels:
        # Unlike the cosine, this minds extra words on one side less than differing words on both.
        shares = overlap(vectors, fetch(column.codes, left), fetch(column.codes, right))[1:]
        value = shares.max(axis=0) * shares.min(axis=0) ** 0.3
        same = fetch(letters, left) == fetch(letters, right)
        return ladder(same, *(value >= cut for cut in _CUTS), missing=np.isnan(value))

    return grade


def _closed_up(text: pl.Series) -> pl.Series:
    """CDP-CX355 is also written CDPCX355."""
    return text.str.replace_all(r"(?-u:\b)[-./](?-u:\b)", "")


def codes_in(text: pl.Series) -> pl.Series:
    """The words of folded text that hold a digit: model numbers, sizes, versions and years."""
    return (
        _closed_up(text.str.replace_all(r"\.0+(?-u:\b)", "").str.replace_all(_UNIT, "$1$2"))
        .str.extract_all(r"[a-z]*\d[a-z0-9]*")
        .list.join(" ")
    )


def code_grader(column: Column) -> Callable[[Rows, Rows], Levels]:
    """Gives pairs of rows their place in `CODES`."""
    vectors, alike = vectorise(pack(column.values, narrow=True), WORDS), similarity(column)
    sizes = column.spread(np.diff(vectors.offsets), 0)
    lettered = column.values.str.replace_all(r"(?-u:\b)[0-9]+(?-u:\b)", "")
    models, shapes = (
        vectorise(pack(values, narrow=True), WORDS)
        for values in (lettered, lettered.str.replace_all("[0-9]+", "0"))
    )

    def grade(left: Rows, right: Rows) -> Levels:
        a, b = fetch(column.codes, left), fetch(column.codes, right)
        shared = shared_tokens(vectors, a, b)
        # 128gb and 256gb, or xm4 and xm5, have one shape and are not one code.
        clash = shared_tokens(shapes, a, b) > shared_tokens(models, a, b)
        fewer, value = np.minimum(sizes.take(left), sizes.take(right)), alike(left, right)
        rungs = (
            shared == fewer,
            (shared > 0) & (value >= 0.6),
            value >= 0.6,
            (shared > 0) | (value >= 0.3),
            True,
        )
        return ladder(
            *(rung & ~clash for rung in rungs),
            missing=np.isnan(shared),
        )

    return grade


CODES = Comparison(
    "numbers in the text",
    (
        Level("none conflicts", 0.92, 0.01, agrees=True),
        Level("the main ones agree", 0.03, 0.1),
        Level("similar", 0.01, 0.15),
        Level("some agree", 0.035, 0.15),
        Level("different", 0.01, 0.39),
        Level("another model or size", 0.001, 0.2),
    ),
    parts=("codes",),
    follows={"text": 0.3, "name": 0.3},
    mark=True,
)


def _recognise(column: Glimpse) -> dict[str, float]:
    varied = column.variety > 0.2 or column.distinct > 50
    if column.named(TITLE) and varied and column.share("[^0-9]{3}") > 0.5:
        return {"text": 0.87}
    return {"text": 0.3} if column.word_count >= 2 and column.variety > 0.2 else {}


def _clean(values: pl.Series, _role: str) -> dict[str, pl.Series]:
    text = fold(values.str.head(_LONGEST))
    return {"value": words(_closed_up(text)), "codes": codes_in(text)}


def comparer(parts: Parts) -> Compare:
    grade, grade_codes = grader(parts["value"]), code_grader(parts["codes"])
    grade_words = word_grader(parts["value"])

    def compare(left: Rows, right: Rows) -> list[Levels]:
        levels = grade(left, right)
        wording, same_words = grade_words(left, right, levels <= _FAINTLY_ALIKE)
        levels = np.where(same_words, np.minimum(levels, _SAME_WORDS), levels)
        return [levels, grade_codes(left, right), wording]

    return compare


TEXT = Kind(
    name="text",
    parts=("value", "codes"),
    recognise=_recognise,
    clean=_clean,
    comparer=comparer,
    comparisons=(Comparison("text", LEVELS, graded=True, wordy=WORDY, shared=0.1), CODES, WORDING),
    keys=KEYS,
    search="value",
    weighed=WEIGHED,
)
