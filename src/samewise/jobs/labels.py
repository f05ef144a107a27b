"""A user's labels: pairs of rows that are, or are not, one entity."""

from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np
import polars as pl

from samewise.core.arrays import Array, Bools
from samewise.core.errors import SamewiseError
from samewise.core.pairs import Pairs, concat, ordered
from samewise.fields.glimpse import header_words
from samewise.jobs.inputs import Input
from samewise.jobs.naming import ENDS, FINGERPRINTS, Naming, Side
from samewise.resolving.answers import UNSURE, YES, answered
from samewise.tables import TableLike, as_text, read_table

_ANSWERS = {
    **dict.fromkeys(["1", "true", "yes", "y", "t", "match", "same"], 1),
    **dict.fromkeys(["0", "false", "no", "n", "f", "distinct", "different"], 0),
    **dict.fromkeys(["", "unsure", "u", "na", "nan", "n/a", "?"], -1),
}
_LABEL = ("label", "match", "is_match", "answer", "same", "duplicate", "is_duplicate")
# How the headers of a link's output start, which may serve as a list of matches.
_OF_LINKS = ("left", "right", "probability", "match_weight", "runner_up")
ENTITY = ("entity", "entity_id", "cluster", "cluster_id")
# Words in a header that say what rows have in common, and so name no second row.
_GROUPINGS = {"person", "individual", "group", "entity", "cluster", "true", "truth"}
# The columns that say how a sample was drawn, and the greatest value of each.
_SAMPLED = {"probability": 1, "linked": 1, "stratum": 1e3, "weight": 1e15}


@dataclass(frozen=True)
class Labels:
    pairs: Pairs
    matches: Bools
    # Whether every match is listed, so that any other pair is none.
    complete: bool
    unsure: Pairs = field(default_factory=lambda: concat([]))


def _require(columns: dict[str, pl.Series], needed: tuple[str, ...], option: str) -> None:
    for name in needed:
        if name not in columns:
            present = [column.name for column in columns.values()]
            raise SamewiseError(
                f"The table given to {option} has no column {name!r}. It needs "
                f"{', '.join(needed)}, and has {', '.join(present[:30])}."
            )


def read_columns(source: TableLike, needed: tuple[str, ...], option: str) -> dict[str, pl.Series]:
    """A small table's columns as text, under plain headers, without its empty rows."""
    table = read_table(source)
    columns = {
        header_words(one.name).replace(" ", "_"): as_text(one).str.strip_chars().fill_null("")
        for one in table
    }
    _require(columns, needed, option)
    used = pl.Series(
        np.any([column != "" for column in columns.values()], axis=0), dtype=pl.Boolean
    )
    return {name: column.filter(used) for name, column in columns.items()}


def without_na(text: pl.Series) -> pl.Series:
    """With "" for NA, NULL and whatever else programs write for a missing value."""
    return text.str.replace(r"(?i)^\s*(?:#?n/?a|nan|null|none|\.)?\s*$", "")


def id_headers(columns: dict[str, pl.Series], naming: Naming) -> list[str]:
    """The inputs' own headers for ids, and `id`, as far as the table has them."""
    own = [header_words(one.id_column or "").replace(" ", "_") for one in naming.inputs]
    return [name for name in (*own, "id") if name in columns and name not in ENTITY]


def with_entity_header(columns: dict[str, pl.Series], naming: Naming) -> dict[str, pl.Series]:
    """Tell `id,person` from two columns of matching ids, as which numbered people could pass."""
    named = id_headers(columns, naming)
    if naming.link or len(columns) != 2 or not named or set(ENDS) & set(columns):
        return columns
    (header,) = set(columns) - {named[0]}
    ids, others, side = columns[named[0]], columns[header], naming.sides[0]
    filled = others.filter(without_na(others) != "")
    one_for_each_row = len(side.ids) == ids.n_unique() == len(filled) > filled.n_unique()
    mostly_no_ids = 2 * side.places(filled).null_count() > len(filled)
    if _GROUPINGS & set(header.split("_")) or one_for_each_row or mostly_no_ids:
        return {"id": ids, "entity": others}
    return columns


def lists_entities(columns: dict[str, pl.Series]) -> bool:
    return not set(ENDS) <= set(columns) and any(name in columns for name in ENTITY)


def ends_in(columns: dict[str, pl.Series], sides: Sequence[Side], option: str) -> list[pl.Series]:
    """The left ids and the right ones, under our headers or under any two others."""
    if set(ENDS) <= set(columns):
        return [columns[name] for name in ENDS]
    if lists_entities(columns):
        raise SamewiseError(
            f"The table given to {option} lists entities, as --truth takes them, and not pairs. "
            "Give left_id, right_id and label; or add the entity as a column, for --train-on."
        )
    ends = [column for name, column in columns.items() if name not in _LABEL]
    if len(ends) != 2:
        raise SamewiseError(
            f"The table given to {option} needs left_id, right_id and label, or just two columns "
            f"of ids that match. It has {', '.join(list(columns)[:30])}."
        )

    def unknown(ends: list[pl.Series]) -> int:
        return sum(side.places(ids).null_count() for ids, side in zip(ends, sides, strict=True))

    ends = min(ends, ends[::-1], key=unknown)
    # A list without a header has lost its first pair to one.
    headers = [pl.Series([end.name]) for end in ends]
    if len(columns) == 2 and not unknown(headers):
        return [pl.concat(both) for both in zip(headers, ends, strict=True)]
    return ends


def numbers_in(text: pl.Series) -> pl.Series:
    return text.str.replace(",", ".", literal=True).cast(pl.Float64, strict=False)


def _said(label: pl.Series) -> pl.Series:
    """1, 0, or -1 for unsure; null for what is no answer."""
    number = numbers_in(label)
    words = label.str.to_lowercase().replace_strict(_ANSWERS, default=None, return_dtype=pl.Int8)
    return words.fill_null(number.replace_strict([0, 1], [0, 1], default=None).cast(pl.Int8))


def _decides(column: pl.Series) -> bool:
    """Whether it has a no among answers, or two values in many lines, as Ja and Nein would be."""
    said = _said(column)
    if not said.has_nulls() and (said == 0).any():
        return True
    return len(column) > 4 and column.str.to_lowercase().n_unique() == 2


def spelled_out(pairs: Pairs, inputs: Sequence[Input], *, link: bool) -> str:
    """Pairs of rows by their ids, for a message."""
    left, right = (side.ids for side in Naming(inputs, link).sides)
    ids = zip(left[pairs.left], right[pairs.right - len(left) * link], strict=True)
    return "; ".join(f"{str(one)!r} and {str(other)!r}" for one, other in ids)


def consistent(labels: Labels, inputs: Sequence[Input], *, link: bool) -> Labels:
    """The labels, unless a chain of yeses joins the two ends of a no."""
    answers = answered(sum(one.height for one in inputs), labels.pairs, labels.matches)
    if (wrong := answers.no.take(answers.of(answers.no) == YES).take(slice(1))).size:
        chain = answers.yes.take(answers.entities[answers.yes.left] == answers.entities[wrong.left])
        joined = spelled_out(chain.take(slice(8)), inputs, link=link)
        raise SamewiseError(
            f"The labels contradict each other: {spelled_out(wrong, inputs, link=link)} are "
            f"labelled as different, yet {f'are joined by {joined}' if joined else 'are one row'}. "
            "Correct or delete one of these labels."
        )
    return labels


def answers_in(columns: dict[str, pl.Series]) -> Array | None:
    """What each line says: 1, 0, or -1 for unsure. None for a list of matches."""
    label = next((columns[name] for name in _LABEL if name in columns), None)
    if label is None:
        if {"probability", "linked", "note"} <= set(columns):
            raise SamewiseError(
                "The review sheet has lost its column `label`. Give that header back to the "
                "column with the answers."
            )
        # Taking a no for a match would do great harm, so such a column is not passed over.
        for name, column in columns.items():
            if len(columns) > 2 and not name.startswith(_OF_LINKS) and _decides(column):
                raise SamewiseError(
                    f"The column {column.name!r} seems to hold the answers. Rename it to label, "
                    "with 1 or 0 for each pair, or remove it if all of the pairs are matches."
                )
        return None
    answers = _said(label)
    if answers.has_nulls():
        wrong = label.filter(answers.is_null())[0]
        raise SamewiseError(f"A label is 1, 0, or empty for unsure, not {wrong!r}.")
    return answers.to_numpy().astype(np.int64)


def read_lines(
    columns: dict[str, pl.Series], naming: Naming, option: str = "--labels"
) -> tuple[Pairs, Array | None]:
    """Each line's pair of rows, and what `answers_in` finds."""
    columns = with_entity_header(columns, naming)
    ends = zip(naming.sides, ends_in(columns, naming.sides, option), FINGERPRINTS, strict=True)
    left, right = (side.labelled(ids, columns.get(name), option) for side, ids, name in ends)
    return ordered(left, right + naming.offset), answers_in(columns)


def read_labels(source: TableLike, *inputs: Input, link: bool = False) -> Labels:
    """`left_id`, `right_id` and `label`; without `label`, a complete list of the matches.

    The pairs are of rows, counted through all of the inputs.
    """
    pairs, said = read_lines(read_columns(source, (), "--labels"), Naming(inputs, link))
    if said is None:
        return Labels(pairs, np.ones(pairs.size, bool), complete=True)
    sure = said != UNSURE
    labels = Labels(pairs.take(sure), said[sure] == YES, False, pairs.take(~sure))
    return consistent(labels, inputs, link=link)


def sample_in(columns: dict[str, pl.Series], option: str) -> pl.DataFrame:
    """A sheet of `--review-sample`, as `analysis.samples.estimate` takes it."""
    _require(columns, ("label", *_SAMPLED), option)
    sample = {"label": pl.Series(answers_in(columns)).replace(UNSURE, None)}
    for name, most in _SAMPLED.items():
        text = columns[name]
        numbers = numbers_in(text)
        if name == "linked":
            numbers = _said(text).cast(pl.Float64)
        if (wrong := text.filter(~numbers.is_between(0, most).fill_null(False))).len():
            raise SamewiseError(
                f"The sample given to {option} has {wrong[0]!r} in its column {name!r}. "
                "Fill in only `label` and `note`, and leave the rest as it was drawn."
            )
        sample[name] = numbers
    return pl.DataFrame(sample).with_columns(pl.col("linked") == 1)
