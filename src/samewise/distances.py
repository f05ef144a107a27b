"""Distances and similarities between strings, and between places.

Each function takes single values and returns a number, or takes arrays of one length and returns
a NumPy array with one number for each pair. A single value is compared with every item of an
array. A missing value gives `None`, or NaN in an array.
"""

import math
import sys
from collections.abc import Callable, Iterable, Iterator, Mapping, Set, Sized
from contextlib import suppress
from enum import IntEnum
from numbers import Integral, Real
from typing import Any, NamedTuple

import numpy as np
import polars as pl

from samewise.core.arrays import Floats, Indices, Offsets
from samewise.core.errors import SamewiseError
from samewise.core.threads import BATCH, batches, in_parallel
from samewise.kernels import affine, edits, sphere, vectors
from samewise.kernels import jaro as jaros
from samewise.kernels.compiling import kernel
from samewise.kernels.hashing import factorize, murmur3
from samewise.kernels.patterns import Chars, Scratch, scratch_for
from samewise.kernels.strings import pack

__all__ = [
    "affine_gap",
    "damerau",
    "haversine",
    "jaccard",
    "jaro",
    "jaro_winkler",
    "levenshtein",
    "tfidf_cosine",
]

Text = str | Iterable[str | None] | None
Degrees = float | Iterable[float | None] | None
# A number or None for single values, else an array. Overloads cannot say so: a str is iterable.
Scores = Any

# Python's strings lie scattered and are read several times, so a batch must fit the cache.
_LIST_BATCH = 1 << 13


def levenshtein(a: Text, b: Text) -> Scores:
    """The fewest insertions, deletions and substitutions that turn `a` into `b`."""
    return _by_characters(a, b, _Measure.LEVENSHTEIN, single=int)


def damerau(a: Text, b: Text, *, restricted: bool = False) -> Scores:
    """Levenshtein's distance, where swapping two neighbours is also one edit.

    If `restricted`, nothing may come or go between two swapped characters (optimal string
    alignment).
    """
    return _by_characters(a, b, _Measure.OSA if restricted else _Measure.DAMERAU, single=int)


def jaro(a: Text, b: Text) -> Scores:
    """Jaro's similarity, from 0 to 1."""
    return jaro_winkler(a, b, prefix_weight=0)


def jaro_winkler(
    a: Text, b: Text, *, prefix_weight: float = jaros.PREFIX_WEIGHT, forgive_slips: bool = False
) -> Scores:
    """Jaro's similarity, raised for a common prefix of up to four characters.

    With `forgive_slips`, characters that are often confused, such as O and 0, earn part of a match.
    """
    _check_settings(1 / jaros.LONGEST_PREFIX, prefix_weight=prefix_weight)
    measure = _Measure.FORGIVING_JARO if forgive_slips else _Measure.JARO
    return _by_characters(a, b, measure, prefix_weight)


def affine_gap(
    a: Text, b: Text, *, mismatch: float = 1.0, gap_open: float = 0.5, gap_extend: float = 0.5
) -> Scores:
    """The cost of the cheapest alignment; a gap of `n` costs `gap_open + n * gap_extend`."""
    _check_settings(math.inf, mismatch=mismatch, gap_open=gap_open, gap_extend=gap_extend)
    return _by_characters(a, b, _Measure.AFFINE_GAP, mismatch, gap_open, gap_extend)


def jaccard(a: Text, b: Text, *, ngram: int | None = None) -> Scores:
    """The share of their words, or of their runs of `ngram` characters, that both strings hold."""
    return _by_tokens(a, b, ngram, _jaccard)


def tfidf_cosine(a: Text, b: Text, *, ngram: int | None = None, corpus: Text = None) -> Scores:
    """The cosine over words, or runs of `ngram` characters, with rare ones weighing more.

    Rarity is counted on the distinct strings of `corpus`, or else on those of `a` and `b`.
    """
    return _by_tokens(a, b, ngram, vectors.cosine, corpus)


def haversine(lat1: Degrees, lng1: Degrees, lat2: Degrees, lng2: Degrees) -> Scores:
    """Kilometres along the great circle between two points, given in degrees."""
    given = {"lat1": lat1, "lng1": lng1, "lat2": lat2, "lng2": lng2}
    columns = {name: _degrees(name, values) for name, values in given.items()}
    count = _pair_count(given, columns)
    arrays = np.broadcast_arrays(*columns.values())
    parts = in_parallel(
        lambda rows: sphere.haversine(*(array[rows] for array in arrays)), batches(len(arrays[0]))
    )
    return _answer(np.concatenate(parts), count)


# Comparing characters


class _Measure(IntEnum):
    LEVENSHTEIN = 0
    OSA = 1
    DAMERAU = 2
    JARO = 3
    FORGIVING_JARO = 4
    AFFINE_GAP = 5


class _Spans(NamedTuple):
    """String `i` is `chars[starts[i]:ends[i]]`, or is missing if its end is negative."""

    chars: Chars
    starts: Offsets
    ends: Offsets


def _by_characters(
    a: Text, b: Text, measure: _Measure, *settings: float, single: type = float
) -> Scores:
    given = {"a": a, "b": b}
    sides = {name: _sliceable(name, values) for name, values in given.items()}
    count = _pair_count(given, sides)
    scores, numbers = np.empty(1 if count is None else count), np.array(settings, np.float64)

    def compare(rows: slice) -> None:
        left, right = (
            _spans(name, side if len(side) == 1 else side[rows]) for name, side in sides.items()
        )
        longest = max((side.ends - side.starts).max(initial=0) for side in (left, right))
        _compare(left, right, measure.value, numbers, scratch_for(longest), scores[rows])

    size = BATCH if any(isinstance(side, pl.Series) for side in sides.values()) else _LIST_BATCH
    in_parallel(compare, batches(len(scores), size))
    return _answer(scores, count, single)


def _sliceable(name: str, values: Text) -> Any:
    """Python's and NumPy's strings stay as they are, since a series of them takes long to make."""
    if isinstance(values, str):
        return [values]
    is_array = type(values) is np.ndarray and values.ndim == 1 and values.dtype.kind in "OU"
    return values if is_array or isinstance(values, list) else _text(name, values)


def _spans(name: str, values: Any) -> _Spans:
    if isinstance(values, np.ndarray) and values.dtype.kind == "U":
        values = values.astype(values.dtype.newbyteorder("="))
        starts = np.arange(len(values)) * (values.itemsize // 4)
        return _Spans(values.view(np.uint32), starts, starts + np.strings.str_len(values))
    if isinstance(values, np.ndarray):
        values = values.tolist()
    if isinstance(values, list):
        # The quick way, unless an item is missing, is not text or holds the separator.
        with suppress(TypeError, UnicodeEncodeError):
            chars = np.frombuffer(bytearray("\0".join(values) + "\0", "utf-32-le"), np.uint32)
            (ends,) = (chars == 0).nonzero()
            if len(ends) == len(values):
                return _Spans(chars, np.concatenate(([0], ends[:-1] + 1)), ends)
        values = _text(name, values)
    chars, offsets = pack(values)
    ends = offsets[1:]
    if values.has_nulls():
        ends = np.where(values.is_null().to_numpy(), -1, ends)
    return _Spans(chars, offsets[:-1], ends)


@kernel
def _compare(
    left: _Spans, right: _Spans, measure: int, settings: Floats, scratch: Scratch, out: Floats
) -> None:
    """One loop for all measures: Numba cannot cache a loop that is handed its kernel."""
    for pair in range(len(out)):
        # A side with only one string repeats it.
        i, j = min(pair, len(left.ends) - 1), min(pair, len(right.ends) - 1)
        if left.ends[i] < 0 or right.ends[j] < 0:
            out[pair] = np.nan
            continue
        a = left.chars[left.starts[i] : left.ends[i]]
        b = right.chars[right.starts[j] : right.ends[j]]
        if measure == _Measure.LEVENSHTEIN:
            out[pair] = edits.levenshtein(a, b, scratch)
        elif measure == _Measure.OSA:
            out[pair] = edits.osa(a, b, scratch)
        elif measure == _Measure.DAMERAU:
            out[pair] = edits.damerau(a, b, scratch)
        elif measure == _Measure.JARO:
            out[pair] = jaros.boost(jaros.jaro(a, b, scratch), a, b, settings[0])
        elif measure == _Measure.FORGIVING_JARO:
            out[pair] = jaros.boost(jaros.forgiving_jaro(a, b, scratch), a, b, settings[0])
        else:
            out[pair] = affine.affine_gap(a, b, settings[0], settings[1], settings[2], scratch)


# Comparing tokens


def _by_tokens(
    a: Text,
    b: Text,
    ngram: int | None,
    similarity: Callable[[vectors.Vectors, Indices, Indices], Floats],
    corpus: Text = None,
) -> Scores:
    if ngram is not None and not (isinstance(ngram, Integral) and ngram > 0):
        raise SamewiseError(f"ngram is {ngram!r}. Give a whole number from 1, or None for words.")
    left, right = _text("a", a), _text("b", b)
    count = _pair_count({"a": a, "b": b}, {"a": left, "b": right})
    distinct, (*sides, documents) = _encode(left, right, _text("corpus", corpus).drop_nulls())
    rows = vectors.vectorise(pack(distinct), int(ngram or vectors.WORDS))
    if corpus is not None:
        rows = _weighed_by(rows, documents)
    first, second = np.broadcast_arrays(*sides)

    def compare(pairs: slice) -> Floats:
        i, j = first[pairs].copy(), second[pairs].copy()
        # Equal strings score exactly 1, whatever the rounding and even if they have no token.
        return np.where((i == j) & (i >= 0), 1.0, np.minimum(similarity(rows, i, j), 1.0))

    return _answer(np.concatenate(in_parallel(compare, batches(len(first)))), count)


def _encode(*columns: pl.Series) -> tuple[pl.Series, list[Indices]]:
    """The columns' distinct strings, and each column as indices into them; -1 for a null."""
    stacked = pl.concat(columns)
    present = stacked.drop_nulls()
    codes = np.full(len(stacked), -1, np.int32)
    codes[stacked.is_not_null().to_numpy()], firsts = factorize(murmur3(present)[:, 0])
    return present.gather(firsts), np.split(codes, np.cumsum([len(c) for c in columns[:-1]]))


def _jaccard(rows: vectors.Vectors, left: Indices, right: Indices) -> Floats:
    shared = vectors.shared_tokens(rows, left, right)
    sizes = sum(rows.offsets[side + 1] - rows.offsets[side] for side in (left, right))
    return shared / np.maximum(sizes - shared, 1)


def _weighed_by(rows: vectors.Vectors, documents: Indices) -> vectors.Vectors:
    """The same vectors, with the rarity of each token counted only in the rows of `documents`."""
    if not len(documents):
        raise SamewiseError("corpus holds no strings. Give it some, or leave it out.")
    sizes = np.diff(rows.offsets)
    counted = np.zeros(len(sizes), np.bool_)
    counted[documents] = True
    owners = np.repeat(np.arange(len(sizes)), sizes)
    holders = np.bincount(rows.tokens, counted[owners])
    weights = (1 + np.log((1 + counted.sum()) / (1 + holders)))[rows.tokens]
    weights /= np.sqrt(np.bincount(owners, weights * weights))[owners]
    return rows._replace(weights=weights.astype(np.float32))


# What goes in and what comes out


def _pair_count(given: Mapping[str, object], columns: Mapping[str, Sized]) -> int | None:
    """The length that the arrays among the arguments share; None if all are single values."""
    lengths = {name: len(columns[name]) for name in given if not _is_single(given[name])}
    if len(set(lengths.values())) > 1:
        found = ", ".join(f"{name} has {length:,}" for name, length in lengths.items())
        raise SamewiseError(
            f"The arrays differ in length: {found}. They are compared item by item, so give "
            "arrays of one length, or a single value to compare with every item."
        )
    return next(iter(lengths.values()), None)


def _text(name: str, values: Text) -> pl.Series:
    return _column(name, values, str).cast(pl.String)


def _degrees(name: str, values: Degrees) -> Floats:
    degrees = _column(name, values, Real).cast(pl.Float64).to_numpy()
    limit = 90 if name.startswith("lat") else 360
    beyond = degrees[np.abs(degrees) > limit]
    if len(beyond):
        raise SamewiseError(
            f"{name} holds {beyond[0]}, which is not between -{limit} and {limit}. "
            "Give degrees, and the latitude before the longitude."
        )
    return degrees


def _column(name: str, values: Any, kind: type) -> pl.Series:
    """Any argument as a series of `str` or of `Real`; of one item for a single value."""
    if isinstance(values, Set | Mapping) or len(getattr(values, "shape", ())) > 1:
        raise SamewiseError(
            f"{name} ({type(values).__name__}) is not one ordered column. "
            "Give a single value, a list or a one-dimensional array."
        )
    if _is_single(values):
        values = [values.item() if isinstance(values, np.ndarray) else values]
    elif isinstance(values, Iterator):
        values = list(values)
    with suppress(TypeError, ValueError, OverflowError, ImportError, pl.exceptions.PolarsError):
        column = pl.Series(values)
        is_text = column.dtype in (pl.String, pl.Categorical, pl.Enum)
        if column.dtype == pl.Null or (is_text if kind is str else column.dtype.is_numeric()):
            return column
    # Polars refuses mixed items, such as strings with NaN for the missing ones.
    items = [item if isinstance(item, kind) else _missing(name, item, kind) for item in values]
    try:
        return pl.Series(items, dtype=pl.String if kind is str else pl.Float64)
    except UnicodeEncodeError as error:
        raise SamewiseError(
            f"{name} holds {error.object!a:.60}, which is not valid Unicode. "
            "Read the text again with the right encoding."
        ) from None


def _missing(name: str, item: object, kind: type) -> Any:
    """None for the ways of saying that an item is missing; anything else is a mistake."""
    pandas_na = getattr(sys.modules.get("pandas"), "NA", None)
    if item is None or item is pandas_na or (isinstance(item, Real) and item != item):
        return None
    wanted = "text" if kind is str else "a number"
    raise SamewiseError(f"{name} holds {item!r:.60}, which is not {wanted}. Convert it first.")


def _is_single(values: object) -> bool:
    is_array = isinstance(values, Iterable) and getattr(values, "ndim", 1) > 0
    return isinstance(values, str | bytes) or not is_array


def _check_settings(most: float, **settings: object) -> None:
    for name, value in settings.items():
        if not (isinstance(value, Real) and 0 <= float(value) <= most and math.isfinite(value)):
            allowed = "of 0 or more" if math.isinf(most) else f"from 0 to {most}"
            raise SamewiseError(f"{name} is {value!r}. Give a number {allowed}.")


def _answer(scores: Floats, count: int | None, single: type = float) -> Scores:
    if count is not None:
        return scores
    return None if np.isnan(scores[0]) else single(scores[0])
