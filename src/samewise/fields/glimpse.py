"""What a kind is shown of a column, to say whether it recognises it."""

import re
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import polars as pl

from samewise.core.sorting import order_of
from samewise.fields.cleaning import ascii_classes, fold, plain, words
from samewise.fields.column import Column
from samewise.fields.headers import in_english

_SAMPLE = 500


@dataclass(frozen=True)
class Glimpse:
    # The header in lower-case English words: `DateOfBirth` is "date of birth".
    header: str
    # A sample of the filled cells, in lower case.
    values: pl.Series
    filled: int
    distinct: int
    rows: int

    def named(self, pattern: str) -> bool:
        """Whether the header holds `pattern` as whole words."""
        return re.search(rf"\b(?:{pattern})\b", self.header) is not None

    def share(self, pattern: str) -> float:
        """The share of the values in which `pattern` is found."""
        return share(self.values.str.contains(ascii_classes(pattern)))

    @cached_property
    def words(self) -> pl.Series:
        return words(self.values)

    @cached_property
    def word_count(self) -> float:
        """The mean number of words in a value."""
        return 1 + share(self.words.str.count_matches(" "))

    @property
    def variety(self) -> float:
        """Distinct values for each filled cell."""
        return self.distinct / max(self.filled, 1)


def share(flags: pl.Series) -> float:
    return float(flags.sum() or 0) / max(len(flags), 1)


def _spaced(name: str) -> str:
    return re.sub(r"(?<=[a-z])(?=[A-Z])|(?<=[A-Za-z])(?=\d)", " ", name)


def header_words(name: str) -> str:
    return str(plain(pl.Series([_spaced(name)])).item())


def english_words(name: str) -> str:
    return header_words(in_english(_spaced(name)))


def glimpse(name: str, column: Column) -> Glimpse:
    order = order_of(column.values.hash().to_numpy())
    ends = np.cumsum(column.counts()[order])
    filled = int(ends[-1]) if len(ends) else 0
    # Evenly through the cells in order of hash, which the order of the rows does not touch.
    cells = np.linspace(0, filled, min(filled, _SAMPLE), endpoint=False)
    values = column.values.gather(order[np.searchsorted(ends, cells, side="right")])
    sample = fold(values.str.head(1000)).str.strip_chars()
    return Glimpse(english_words(name), sample, filled, len(column.values), len(column.codes))
