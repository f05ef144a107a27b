"""The words of a text, one by one. A word in another's place makes another thing of a family."""

from collections.abc import Callable

import numpy as np

from samewise.core.arrays import Bools, Levels, Rows
from samewise.fields.column import Column
from samewise.fields.kind import Comparison, Level, ladder
from samewise.kernels.lookups import fetch
from samewise.kernels.strings import pack
from samewise.kernels.words import BOTH, MOST_WORDS, NEITHER, Texts, with_own_words

# Numbers have a comparison of their own, and these words come and go.
_IGNORED = r"(?-u:\b)(?:[a-z]*[0-9][a-z0-9]*|and|the|of|for|by|with|in|at)(?-u:\b)"
# Chinese has no spaces, so each character is taken for a word.
_WORD = r"\p{Han}|[^ \p{Han}]+"

WORDING = Comparison(
    "words",
    (Level("none is replaced", 0.95, 0.011), Level("some are replaced", 0.05, 0.989)),
    follows={"text": 0.7, "name": 0.7},
    mark=True,
    only_against=True,
)


def word_grader(column: Column) -> Callable[[Rows, Rows, Bools], tuple[Levels, Bools]]:
    """Gives pairs of rows their place in `WORDING`, and says whether no word is even added.

    It looks only at the pairs that are `alike`: any other has words replaced.
    """
    words = column.values.str.replace_all(_IGNORED, "").str.extract_all(_WORD).list.head(MOST_WORDS)
    counts = words.list.len().to_numpy().astype(np.int64)
    texts = Texts(pack(words.explode().drop_nulls(), narrow=True), np.append(0, counts.cumsum()))
    codes = np.where(column.spread(counts > 0, False), column.codes, -1)

    def grade(left: Rows, right: Rows, alike: Bools) -> tuple[Levels, Bools]:
        a, b = fetch(codes, left), fetch(codes, right)
        sides, missing = np.full(len(a), BOTH, np.uint8), (a | b) < 0
        some = np.flatnonzero(alike & ~missing)
        sides[some] = with_own_words(texts, a[some], b[some])
        return ladder(sides != BOTH, missing=missing), sides == NEITHER

    return grade
