"""From input tables to cleaned records: the steps that every job starts with."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from samewise.blocking import custom
from samewise.blocking.keys import Keys, offered_keys
from samewise.comparing.comparer import Comparer, build_comparer
from samewise.core.errors import unknown_column
from samewise.core.model import Field, Model, Rule
from samewise.core.pairs import Shape
from samewise.core.progress import Progress
from samewise.core.threads import in_parallel
from samewise.fields.cleaned import clean
from samewise.fields.records import Records, arrange
from samewise.fields.source import encode_table
from samewise.jobs.inputs import Input
from samewise.jobs.options import Options
from samewise.jobs.saved import check_columns_for
from samewise.training.ages import date_ages, has_ages
from samewise.training.fields import find_fields

ADDED_BY_DEDUPE = ("entity_id", "entity_size", "confidence")


@dataclass(frozen=True)
class Prepared:
    fields: tuple[Field, ...]
    left_out: dict[str, str]
    records: Records
    comparer: Comparer
    # The keys that the kinds offer, and the user's own rules.
    keys: Keys
    rules: tuple[Rule, ...]


def _check_columns(inputs: Sequence[Input], options: Options, link: bool) -> None:
    every = list(dict.fromkeys(name for one in inputs for name in one.table.columns))
    left, right = (inputs[0].table.columns, inputs[-1].table.columns) if link else (every, every)
    for option, names, columns in (
        ("--field", options.fields, every),
        ("--use", options.use, every),
        ("--ignore", options.ignore, every),
        ("--same", [pair[0] for pair in options.same], left),
        ("--same", [pair[1] for pair in options.same], right),
    ):
        for name in names:
            if name not in columns:
                raise unknown_column(name, columns, option)


def _set_aside(one: Input, options: Options) -> dict[str, str]:
    """The columns that are not evidence whatever they hold, and why."""
    columns = one.table.columns
    reasons: dict[str, str] = {}
    if set(ADDED_BY_DEDUPE) <= set(columns) and not options.use:
        reasons |= dict.fromkeys(ADDED_BY_DEDUPE, "from an earlier result")
    if options.use:
        partners = {name for pair in options.same if set(pair) & set(options.use) for name in pair}
        reasons |= {
            name: "not under --use" for name in columns if name not in {*options.use, *partners}
        }
    reasons |= {name: "ignored" for name in options.ignore if name in columns}
    return reasons | ({one.id_column: "the id"} if one.id_column else {})


def prepare(
    inputs: Sequence[Input],
    options: Options,
    saved: Model | None,
    progress: Progress,
    *,
    link: bool,
) -> Prepared:
    _check_columns(inputs, options, link)
    every = list(dict.fromkeys(name for one in inputs for name in one.table.columns))
    rules = tuple(custom.parse_rule(text, every) for text in options.block)
    if saved and saved.blocking.by_user and not rules:
        rules = tuple(custom.parse_rule("+".join(rule), every) for rule in saved.blocking.rules)
    heights = [one.table.height for one in inputs]
    shape = Shape(*heights) if link else Shape(sum(heights))

    with progress.stage("understand"):
        aside = [_set_aside(one, options) for one in inputs]
        needed = {name for field in saved.fields for name in field.columns} if saved else set(every)
        evidence = [
            [name for name in one.table.columns if name in needed and name not in reasons]
            for one, reasons in zip(inputs, aside, strict=True)
        ]
        blocked = custom.columns_in(rules, every)
        sources = [
            encode_table(
                one.table,
                [name for name in one.table.columns if name in names or name in blocked],
                right=link and one is not inputs[0],
            )
            for one, names in zip(inputs, evidence, strict=True)
        ]
        if saved:
            check_columns_for(saved, sources)
            fields, left_out = list(saved.fields), saved.left_out
        else:
            fields, left_out = find_fields(sources, evidence, options.fields, options.same)
            left_out = {name: why for reasons in aside for name, why in reasons.items()} | left_out

    with progress.stage("clean"):
        terms = dict.fromkeys(term for rule in rules for term in rule)
        codes = {term: custom.term_codes(term, sources, fields, options.same) for term in terms}
        cleaned = in_parallel(lambda field: clean(field, sources), fields)
        for place, field in enumerate(fields):
            if has_ages(field) and field.age_in is None:
                others = cleaned[:place] + cleaned[place + 1 :]
                fields[place] = date_ages(field, others, sources, shape)
                cleaned[place] = clean(fields[place], sources)
        sources.clear()
        identities = np.concatenate([one.identities[:, 0] for one in inputs])
        records = arrange(cleaned, codes, shape, identities)
        del cleaned
        comparer, keys = build_comparer(records), offered_keys(records.fields)
    return Prepared(tuple(fields), left_out, records, comparer, keys, rules)
