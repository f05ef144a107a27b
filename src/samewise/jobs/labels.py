"""A user's labels: pairs of rows that are, or are not, one entity."""

from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np
import polars as pl

from samewise.core.arrays import Bools, Indices, Rows
from samewise.core.errors import SamewiseError
from samewise.core.pairs import Pairs, concat, ordered
from samewise.fields.column import encode
from samewise.fields.glimpse import header_words
from samewise.jobs.inputs import Input
from samewise.jobs.row_ids import fingerprints, row_ids
from samewise.resolving.answers import YES, answered
from samewise.tables import TableLike, as_text, read_table

_ANSWERS = {
    **dict.fromkeys(["1", "true", "yes", "y", "t", "match", "same"], 1),
    **dict.fromkeys(["0", "false", "no", "n", "f", "distinct", "different"], 0),
    **dict.fromkeys(["", "unsure", "u", "na", "nan", "n/a", "?"], -1),
}
ENDS, FINGERPRINTS = ("left_id", "right_id"), ("left_fingerprint", "right_fingerprint")
_LABEL = ("label", "match", "is_match", "answer", "same", "duplicate", "is_duplicate")


@dataclass(frozen=True)
class Labels:
    pairs: Pairs
    matches: Bools
    # Whether every match is listed, so that any other pair is none.
    complete: bool
    unsure: Pairs = field(default_factory=lambda: concat([]))


def read_columns(source: TableLike, needed: tuple[str, ...], option: str) -> dict[str, pl.Series]:
    """A small table's columns as text, under plain headers, without its empty rows."""
    table = read_table(source)
    columns = {
        header_words(one.name).replace(" ", "_"): as_text(one).str.strip_chars().fill_null("")
        for one in table
    }
    for name in needed:
        if name not in columns:
            raise SamewiseError(
                f"The table given to {option} has no column {name!r}. It needs "
                f"{', '.join(needed)}, and has {', '.join(table.columns[:30])}."
            )
    used = pl.Series(
        np.any([column != "" for column in columns.values()], axis=0), dtype=pl.Boolean
    )
    return {name: column.filter(used) for name, column in columns.items()}


def _places(names: pl.Series, known: pl.Series) -> pl.Series:
    def plain(values: pl.Series) -> pl.DataFrame:
        return values.str.strip_chars().str.replace(r"^(\d+)\.0$", "$1").to_frame("id")

    rows = plain(as_text(known)).with_row_index("row").unique("id", keep="first")
    return plain(names).join(rows, on="id", how="left", maintain_order="left")["row"]


def _rows_named(ids: pl.Series, side: Sequence[Input], option: str) -> Rows:
    rows, one = _places(ids, row_ids(side)), side[0]
    if rows.has_nulls():
        where = f"the column {one.id_column!r}" if one.id_column else "the row numbers"
        cure = "Correct it, or name the column that holds these ids with --id."
        raise SamewiseError(
            f"{option} names the id {ids.filter(rows.is_null())[0]!r}, which is not among {where} "
            f"of {', '.join(one.name for one in side)}. {cure}"
            + " Where stacked files share ids, write FILE:ID."
            * (len(side) > 1)
        )
    return rows.to_numpy().astype(np.int64)


def _rows(ids: pl.Series, prints: pl.Series | None, side: Sequence[Input]) -> Rows:
    """A row number counts only where there is no fingerprint, which survives sorting."""
    if prints is None or not (marked := prints != "").any():
        return _rows_named(ids, side, "--labels")
    found = _places(prints.filter(marked).str.to_lowercase(), fingerprints(side))
    if found.has_nulls():
        raise SamewiseError(
            f"The record that was row {ids.filter(marked).filter(found.is_null())[0]} of "
            f"{side[0].name} when it was labelled has since been changed or removed. "
            "Delete its lines from the labels, or restore the table."
        )
    rows = np.empty(len(ids), np.int64)
    rows[marked.to_numpy()] = found.to_numpy()
    rows[~marked.to_numpy()] = _rows_named(ids.filter(~marked), side, "--labels")
    return rows


def _ends(columns: dict[str, pl.Series], sides: Sequence[Sequence[Input]]) -> list[pl.Series]:
    """The left ids and the right ones, under our headers or under any two others."""
    if set(ENDS) <= set(columns):
        return [columns[name] for name in ENDS]
    ends = [column for name, column in columns.items() if name not in _LABEL]
    if len(ends) != 2:
        raise SamewiseError(
            "The table given to --labels needs left_id, right_id and label, or just two columns "
            f"of ids that match. It has {', '.join(list(columns)[:30])}."
        )
    known = [row_ids(side) for side in sides]

    def unknown(ends: list[pl.Series]) -> int:
        return sum(_places(*both).null_count() for both in zip(ends, known, strict=True))

    ends = min(ends, ends[::-1], key=unknown)
    # A list without a header has lost its first pair to one.
    headers = [pl.Series([end.name]) for end in ends]
    if len(columns) == 2 and not unknown(headers):
        return [pl.concat(both) for both in zip(headers, ends, strict=True)]
    return ends


def _said(label: pl.Series) -> pl.Series:
    """1, 0, or -1 for unsure; null for what is no answer."""
    number = label.str.replace(",", ".", literal=True).cast(pl.Float64, strict=False)
    words = label.str.to_lowercase().replace_strict(_ANSWERS, default=None, return_dtype=pl.Int8)
    return words.fill_null(number.replace_strict([0, 1], [0, 1], default=None).cast(pl.Int8))


def spelled_out(pairs: Pairs, inputs: Sequence[Input], *, link: bool) -> str:
    """Pairs of rows by their ids, for a message."""
    left, right = (one.ids for one in inputs) if link else [row_ids(inputs)] * 2
    ids = zip(left[pairs.left], right[pairs.right - len(left) * link], strict=True)
    return "; ".join(f"{str(one)!r} and {str(other)!r}" for one, other in ids)


def consistent(labels: Labels, inputs: Sequence[Input], *, link: bool) -> Labels:
    """The labels, unless a chain of yeses joins the two ends of a no."""
    answers = answered(sum(one.table.height for one in inputs), labels.pairs, labels.matches)
    if (wrong := answers.no.take(answers.of(answers.no) == YES).take(slice(1))).size:
        chain = answers.yes.take(answers.entities[answers.yes.left] == answers.entities[wrong.left])
        joined = spelled_out(chain.take(slice(8)), inputs, link=link)
        raise SamewiseError(
            f"The labels contradict each other: {spelled_out(wrong, inputs, link=link)} are "
            f"labelled as different, yet {f'are joined by {joined}' if joined else 'are one row'}. "
            "Correct or delete one of these labels."
        )
    return labels


def read_labels(source: TableLike, *inputs: Input, link: bool = False) -> Labels:
    """`left_id`, `right_id` and `label`; without `label`, a complete list of the matches.

    The pairs are of rows, counted through all of the inputs.
    """
    columns = read_columns(source, (), "--labels")
    sides = [inputs[:1], inputs[1:]] if link else [inputs, inputs]
    left, right = (
        _rows(ids, columns.get(name), side)
        for ids, name, side in zip(_ends(columns, sides), FINGERPRINTS, sides, strict=True)
    )
    pairs = ordered(left, right + inputs[0].table.height * link)
    label = next((columns[name] for name in _LABEL if name in columns), None)
    if label is None:
        # Taking a no for a match would do great harm, so such a column is not passed over.
        for name in sorted(set(columns) - set(ENDS) if len(columns) == 3 else ()):
            if not (said := _said(columns[name])).has_nulls() and (said == 0).any():
                raise SamewiseError(
                    f"The labels' column {columns[name].name!r} seems to hold the answers. "
                    "Rename it to label, or remove it if all of the pairs are matches."
                )
        return Labels(pairs, np.ones(pairs.size, bool), complete=True)
    answers = _said(label)
    if answers.has_nulls():
        wrong = label.filter(answers.is_null())[0]
        raise SamewiseError(f"A label is 1, 0, or empty for unsure, not {wrong!r}.")
    sure = (answers >= 0).to_numpy()
    labels = Labels(pairs.take(sure), (answers == 1).to_numpy()[sure], False, pairs.take(~sure))
    return consistent(labels, inputs, link=link)


def read_truth(source: TableLike, one: Input) -> Indices:
    """Each row's entity, from a table of `id` and `entity`; -1 where it is not known."""
    columns = read_columns(source, ("id", "entity"), "--truth")
    entities = np.full(one.table.height, -1, np.int32)
    entities[_rows_named(columns["id"], [one], "--truth")] = encode(columns["entity"]).codes
    return entities
