"""The review sheet: pairs side by side, with a column for the answer. It is a labels file."""

from pathlib import Path
from typing import Any

import polars as pl

from samewise.analysis.samples import draw
from samewise.core.errors import SamewiseError
from samewise.core.pairs import Pairs, once_each
from samewise.core.wording import counted
from samewise.jobs.labels import answers_in, read_columns, read_labels
from samewise.jobs.naming import ENDS, FINGERPRINTS
from samewise.jobs.result import Result
from samewise.jobs.review.filled import is_sheet
from samewise.jobs.review.form import LABEL, LEFT, NOTE, RIGHT, write_form
from samewise.jobs.review.options import Review, lower_threshold
from samewise.jobs.review.pairs import between_thresholds, sampling_frame
from samewise.jobs.side_by_side import side_by_side
from samewise.jobs.trace import Trace
from samewise.resolving.answers import UNSURE, answered
from samewise.tables import TableLike
from samewise.tables.formats import as_path
from samewise.tables.spreadsheets import APOSTROPHE

_OURS = {LABEL, NOTE, "probability", "linked", "stratum", "weight", *ENDS, *FINGERPRINTS}
_LONGEST, _MOST_COLUMNS = 1000, 100


def _answers(columns: dict[str, pl.Series]) -> set[tuple[frozenset[str], int]]:
    said = answers_in(columns)
    if said is None or not set(ENDS) <= set(columns):
        return set()
    ids = zip(*(columns[name].str.strip_prefix(APOSTROPHE) for name in ENDS), strict=True)
    return {(frozenset(both), one) for both, one in zip(ids, said, strict=True) if one != UNSURE}


def _work_in(path: Path, labels: TableLike | None) -> str | None:
    """What a person has put into the file that would be lost with it."""
    columns = read_columns(path, (), "--review-sheet")
    if not is_sheet(columns):
        return "other columns than a review sheet"
    kept = set() if labels is None else _answers(read_columns(labels, (), "--labels"))
    if lost := len(_answers(columns) - kept):
        return counted(lost, "answer")
    added = [c for n, c in columns.items() if n not in _OURS and not c.name.endswith((LEFT, RIGHT))]
    unsure = columns[LABEL].str.contains(r"(?i)^(?:u|\?)")
    if unsure.any() or any((column != "").any() for column in (columns[NOTE], *added)):
        return "notes"
    return None


def check_sheet(path: Path, labels: TableLike | None) -> None:
    """Only a sheet that nobody has worked on is replaced."""
    if not path.exists() or not path.stat().st_size:
        return
    cure = "Name a new file for --review-sheet. To use a filled sheet, give it as --labels."
    try:
        work = _work_in(path, labels)
    except SamewiseError as error:
        raise SamewiseError(f"{path} may hold answers, and is kept. {cure} ({error})") from None
    if work:
        raise SamewiseError(f"{path} holds {work}, which a new sheet would overwrite. {cure}")


def _band(trace: Trace, least: float, labels: TableLike | None) -> pl.DataFrame:
    """The pairs between the thresholds that no label settles, and then the labelled ones."""
    found = between_thresholds(trace, least)
    if labels is None:
        return found.frame()
    given = read_labels(labels, *trace.inputs, link=trace.naming.link)
    answers = answered(len(trace.entities), given.pairs, given.matches)
    unsettled = found.take(answers.of(found.pairs) == UNSURE).frame()
    earlier = pl.DataFrame(given.pairs._asdict() | {LABEL: given.matches})[once_each(given.pairs)]
    return pl.concat([unsettled, earlier], how="diagonal")


def _laid_out(trace: Trace, chosen: pl.DataFrame) -> pl.DataFrame:
    pairs, naming = Pairs(chosen["left"].to_numpy(), chosen["right"].to_numpy()), trace.naming
    blank = pl.repeat(None, pairs.size, dtype=pl.String, eager=True)
    columns = {
        LABEL: chosen.get_column(LABEL, default=blank).cast(pl.Int8),
        "probability": chosen["probability"].round(6),
    }
    for one in side_by_side(naming, trace.model.fields, pairs)[:_MOST_COLUMNS]:
        for side, values in ((LEFT, one.left), (RIGHT, one.right)):
            columns[f"{one.title} {side}"] = values.str.head(_LONGEST).replace("", None)
    columns |= {NOTE: blank, **naming.columns(pairs), "linked": chosen["linked"].cast(pl.Int8)}
    columns |= {name: chosen[name] for name in ("stratum", "weight") if name in chosen.columns}
    return pl.DataFrame(columns)


def write_sheet(result: Result, review: Review) -> dict[str, Any]:
    """Write the sheet, and say for the summary what it holds."""
    assert review.sheet is not None
    path, trace = as_path(review.sheet), result._trace
    figures: dict[str, Any] = {"sheet": str(path)}
    if review.sample:
        chosen = draw(sampling_frame(trace), review.sample)
    else:
        figures["threshold"] = lower_threshold(review.review_threshold, result.model.threshold)
        chosen = _band(trace, figures["threshold"], review.labels)
    table = _laid_out(trace, chosen)
    # Someone may have saved answers while the job ran.
    check_sheet(path, review.labels)
    write_form(table, path)
    return figures | {"pairs": table[LABEL].null_count()}
