"""What identifiers and phone numbers have in common: they agree, or nearly, or not."""

from samewise.core.arrays import Levels, Rows
from samewise.fields.kind import Compare, Parts, ladder, speller
from samewise.kernels.spelling import ABSENT, CONTAINED, SAME, SIMILAR, TYPO


def comparer(parts: Parts) -> Compare:
    """Four levels: the same, one typo, two typos or cut short, and different."""
    spell = speller(parts["value"], words=False)

    def compare(left: Rows, right: Rows) -> list[Levels]:
        grade = spell(left, right)
        close = (grade == CONTAINED) | (grade == SIMILAR)
        return [ladder(grade == SAME, grade == TYPO, close, missing=grade == ABSENT)]

    return compare
