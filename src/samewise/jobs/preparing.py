"""From input tables to cleaned records: the steps that every job starts with."""

from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np
import polars as pl

from samewise.blocking.custom import columns_in, term_column
from samewise.blocking.keys import Keys, offered_keys
from samewise.comparing.comparer import Comparer, build_comparer
from samewise.core.arrays import Indices, Rows
from samewise.core.errors import unknown_column
from samewise.core.model import Blocking, Field, Model
from samewise.core.pairs import Shape
from samewise.core.progress import Progress
from samewise.core.threads import in_parallel
from samewise.fields.aliases import with_aliases
from samewise.fields.cleaned import Cleaned, clean
from samewise.fields.cleaning import fold
from samewise.fields.column import Column, absent, encode, stack
from samewise.fields.encoded import STAMP
from samewise.fields.records import Records, arrange
from samewise.fields.registry import kind_of
from samewise.fields.source import Source, choose_witnesses, encode_table
from samewise.jobs.inputs import Input
from samewise.jobs.options import Options, names
from samewise.jobs.row_ids import sources_of
from samewise.jobs.rules import user_blocking
from samewise.jobs.saved import check_columns_for
from samewise.privacy.stamps import check_encodings
from samewise.training.ages import date_ages, has_ages
from samewise.training.fields import find_fields

SOURCE = "source"
APART, _LABELLED = "(apart)", "(labelled)"
_WORDED = (
    "person_name",
    "organization",
    "person_or_organization",
    "text",
    "category",
    "city",
    "region",
)
ADDED_BY_DEDUPE = ("entity_id", "entity_size", "confidence")


@dataclass(frozen=True)
class Prepared:
    fields: tuple[Field, ...]
    left_out: dict[str, str]
    records: Records
    comparer: Comparer
    # The keys that the kinds offer, and the user's own rules.
    keys: Keys
    blocking: Blocking
    # Records with the same code may not be in one entity.
    apart: Indices | None
    # Where the records are the sample that `drawn` picks from a larger job, that job's shape.
    sample_of: Shape | None = None


@dataclass(frozen=True)
class Extras:
    """What labels and conditions need of the records."""

    # Columns that conditions read, and a function that makes more keys for the records of them.
    columns: Collection[str] = ()
    keys: Callable[[Sequence[Source], Sequence[Field]], dict[str, Column]] = lambda *_: {}
    # Rows that must stay records of their own, however many identical rows there are.
    rows: Rows | None = None


def _check_columns(inputs: Sequence[Input], options: Options, link: bool) -> None:
    every = list(dict.fromkeys(name for one in inputs for name in one.columns))
    left, right = (inputs[0].columns, inputs[-1].columns) if link else (every, every)
    for option, given, columns in (
        ("--field", options.fields, every),
        ("--use", options.use, every),
        ("--ignore", options.ignore, every),
        ("--unique-within", names(options.unique_within), [*every, *[SOURCE] * (len(inputs) > 1)]),
        ("--same", [pair[0] for pair in options.same], left),
        ("--same", [pair[1] for pair in options.same], right),
    ):
        for name in given:
            if name not in columns:
                raise unknown_column(name, columns, option)


def set_aside(one: Input, options: Options) -> dict[str, str]:
    """The columns that are not evidence whatever they hold, and why."""
    columns = one.columns
    reasons: dict[str, str] = {}
    if set(ADDED_BY_DEDUPE) <= set(columns) and not options.use:
        reasons |= dict.fromkeys(ADDED_BY_DEDUPE, "from an earlier result")
    if options.use:
        partners = {name for pair in options.same if set(pair) & set(options.use) for name in pair}
        used = {*options.use, *partners, STAMP}
        reasons |= {name: "not under --use" for name in columns if name not in used}
    reasons |= {name: "ignored" for name in options.ignore if name in columns}
    reasons |= {name: "keeps rows apart" for name in columns if name == options.unique_within}
    return reasons | ({one.id_column: "the id"} if one.id_column else {})


def aliased(source: Source, fields: Sequence[Field], aliases: Mapping[str, str]) -> Source:
    worded = {name for field in fields if field.kind in _WORDED for name in field.columns}
    changed = {
        name: column.map(lambda values: with_aliases(values, aliases))
        for name, column in source.columns.items()
        if name in worded
    }
    return replace(source, columns=source.columns | changed)


def _apart(name: str, inputs: Sequence[Input], sources: Sequence[Source]) -> Column:
    if not any(name in source.columns for source in sources):
        return encode(sources_of(inputs))
    columns = (source.columns.get(name) or absent(source.rows) for source in sources)
    return stack([column.map(lambda values: fold(values).str.strip_chars()) for column in columns])


def witnesses_of(source: Source, fields: Sequence[Field]) -> dict[str, pl.Series]:
    """For each column that is read as a whole, the values that decide how."""
    names = {name for field in fields if kind_of(field.kind).by_column for name in field.columns}
    there = (name for name in source.columns if name in names)
    return {name: choose_witnesses(source.columns[name].values) for name in there}


def with_keys(
    inputs: Sequence[Input],
    sources: list[Source],
    fields: Sequence[Field],
    blocking: Blocking,
    options: Options,
) -> tuple[list[Source], dict[str, Column]]:
    """The sources with their aliases replaced, and the keys of the user's rules."""
    if options.aliases:
        sources = [aliased(source, fields, options.aliases) for source in sources]
    keys = {term: term_column(term, sources, fields, options.same) for term in blocking.terms}
    if options.unique_within is not None:
        keys[APART] = _apart(options.unique_within, inputs, sources)
    return sources, keys


def columns_of_keys(blocking: Blocking, options: Options, every: Collection[str]) -> set[str]:
    in_rules = {name for term in blocking.terms for name in columns_in(term, every)}
    return in_rules | set(names(options.unique_within))


def _clean_all(fields: list[Field], sources: Sequence[Source], shape: Shape) -> list[Cleaned]:
    """Ages wait for the other fields to tell in what year they held, which goes into `fields`."""
    cleaned = in_parallel(lambda field: clean(field, sources), fields)
    for place, field in enumerate(fields):
        if has_ages(field) and field.age_in is None:
            others = cleaned[:place] + cleaned[place + 1 :]
            fields[place] = date_ages(field, others, sources, shape)
            cleaned[place] = clean(fields[place], sources)
    return cleaned


def _understand(
    inputs: Sequence[Input],
    options: Options,
    saved: Model | None,
    keyed: Collection[str],
    link: bool,
) -> tuple[list[Source], list[Field], dict[str, str]]:
    """The evidence and the `keyed` columns encoded, their fields, and why others are left out."""
    needed = {name for field in saved.fields for name in field.columns} if saved else None
    sources, evidence = [], []
    roles, left_out = dict(options.fields), dict[str, str]()
    for one in inputs:
        aside, added = set_aside(one, options), [column.name for column in one.added]
        used = [
            n for n in one.columns if n not in aside and (needed is None or n in needed)
        ] + added
        table = one.stored.hstack(list(one.added))
        wanted = (name for name in table.columns if name in used or name in keyed)
        sources.append(encode_table(table, wanted, right=link and one is not inputs[0]))
        evidence.append(used)
        roles |= dict.fromkeys(added, "list")
        left_out |= aside
    if saved:
        check_columns_for(saved, sources)
        return sources, list(saved.fields), saved.left_out
    fields, unused = find_fields(sources, evidence, roles, options.same)
    # The record as one text only ranks rivals, which a plain deduplication does not have.
    fields = [field for field in fields if link or options.unique_within or not field.joined]
    return sources, fields, left_out | unused


def _arranged(
    cleaned: Sequence[Cleaned],
    keys: Mapping[str, Column],
    inputs: Sequence[Input],
    shape: Shape,
    own: Rows | None,
) -> Records:
    """The records in order, with each of the `own` rows a record of its own."""
    identities = np.concatenate([one.identities[:, 0] for one in inputs])
    records = arrange(cleaned, keys, shape, identities)
    if own is None or (records.rows[records.records[own]] == own).all():
        return records
    marks = np.zeros(shape.records, np.int32)
    marks[own] = 1 + identities[own] % (2**31 - 1)
    marked = {**keys, _LABELLED: Column(marks, pl.Series(dtype=pl.String))}
    return arrange(cleaned, marked, shape, identities)


def prepare(
    inputs: Sequence[Input],
    options: Options,
    saved: Model | None,
    progress: Progress,
    *,
    link: bool,
    extras: Extras | None = None,
) -> Prepared:
    extras = extras or Extras()
    _check_columns(inputs, options, link)
    check_encodings({one.name: one.stored for one in inputs})
    every = list(dict.fromkeys(name for one in inputs for name in one.columns))
    blocking = user_blocking(options.block, saved, every)
    heights = [one.height for one in inputs]
    shape = Shape(*heights) if link else Shape(sum(heights))

    with progress.stage("understand"):
        keyed = columns_of_keys(blocking, options, every) | set(extras.columns)
        sources, fields, left_out = _understand(inputs, options, saved, keyed, link)

    with progress.stage("clean"):
        extra_keys = extras.keys(sources, fields)
        sources = [source.led_by(witnesses_of(source, fields)) for source in sources]
        sources, keys = with_keys(inputs, sources, fields, blocking, options)
        cleaned = _clean_all(fields, sources, shape)
        # Each step's input is as large as its output, and is let go at once.
        del sources
        records = _arranged(cleaned, keys | extra_keys, inputs, shape, extras.rows)
        del cleaned, keys
        if options.census:
            records = records.among(options.census(records.fields))
        comparer = build_comparer(records)
        offered = offered_keys(records.fields, records.shape.records)
    apart = records.keys[APART].codes if APART in records.keys else None
    return Prepared(tuple(fields), left_out, records, comparer, offered, blocking, apart)
