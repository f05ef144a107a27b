"""The trusted third party's part: an analysis file that does not lead back to its sources."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from numbers import Integral
from typing import Any, NamedTuple

import numpy as np
import polars as pl

from samewise.core.arrays import Bools, Indices, Rows
from samewise.core.errors import SamewiseError
from samewise.core.pairs import Pairs
from samewise.fields.column import Column, combine, distinct
from samewise.jobs.inputs import Input, free_name, load, paths_among
from samewise.jobs.options import Names, Options, equation, names
from samewise.jobs.outputs import write_summary
from samewise.jobs.privacy.payloads import SIDES, Named, find_column, linked_rows
from samewise.privacy.generalising import chosen_rule, generalise, is_rule
from samewise.privacy.randomness import random_ids, random_order
from samewise.resolving.clusters import connected_components
from samewise.tables import (
    PathLike,
    TableLike,
    as_text,
    check_distinct,
    check_output,
    read_table,
    write_table,
)

# `COLUMN` or `COLUMN=RULE` texts, or a mapping from each column to its rule.
Quasi = Names | Mapping[str, str]


@dataclass(frozen=True)
class Release:
    table: pl.DataFrame = field(repr=False)
    # What was generalised and suppressed, and what each owner could still single out.
    summary: dict[str, Any]


class _Released(NamedTuple):
    """A column as it is released, for all the rows of its owner's payload."""

    side: int
    cells: pl.Series
    values: Column
    # None for a column that is no quasi-identifier.
    rule: str | None


def _rules(quasi: Quasi) -> dict[str, str]:
    if isinstance(quasi, Mapping):
        rules = dict(quasi)
    else:
        texts = (text if "=" in text else f"{text}=auto" for text in names(quasi))
        rules = dict(equation(text, "quasi", "COLUMN[=RULE]") for text in texts)
    for name, rule in rules.items():
        if not is_rule(str(rule)):
            raise SamewiseError(
                f"--quasi {name}={rule} has no known rule. "
                "Use year, band:WIDTH, prefix:LENGTH or exact, or give the column alone."
            )
    return rules


def _released(
    inputs: Sequence[Input], disclose: Sequence[str], rules: Mapping[str, str]
) -> dict[str, _Released]:
    # A column that is named twice, or in two ways, is released once, and generalised.
    wanted: dict[Named, tuple[str, str | None]] = {}
    for option, given in (("--disclose", dict.fromkeys(disclose)), ("--quasi", rules)):
        wanted |= {find_column(inputs, name, option): (name, rule) for name, rule in given.items()}
    columns = {}
    for (side, source), (name, rule) in wanted.items():
        cells = inputs[side].table.get_column(source).alias("")
        values = distinct(as_text(cells))
        if rule is not None:
            rule = chosen_rule(source, values) if rule == "auto" else rule
            values = generalise(name, values, rule)
            cells = cells if rule == "exact" else values.cells()
        columns[name] = _Released(side, cells, values, rule)
    return columns


def _group_sizes(columns: Iterable[Column], people: Indices) -> Rows:
    """For each row, how many different `people` have its values. A gap is a value like another."""
    groups = combine(np.zeros(len(people), np.int32), *(column.codes + 1 for column in columns))
    once_each = np.unique(combine(groups, people), return_index=True)[1]
    return np.bincount(groups[once_each])[groups]


def _singled_out(columns: Sequence[Column], rows: Rows, people: Indices) -> dict[str, float]:
    """What one owner can tell from its own columns, which have all its payload's rows."""
    if not columns:
        return {"singled_out": 0.0, "identified": 0.0}
    alone = _group_sizes((column.take(rows) for column in columns), people) == 1
    everybody = np.arange(len(columns[0].codes), dtype=np.int32)
    known = _group_sizes(columns, everybody)[rows] == 1
    return {"singled_out": float(alone.mean()), "identified": float(known.mean())}


def _in_large_groups(
    columns: Mapping[str, _Released], links: Pairs, people: Indices, k: int
) -> Bools:
    sizes = _group_sizes((c.values.take(links[c.side]) for c in columns.values() if c.rule), people)
    if not (sizes >= k).any():
        raise SamewiseError(
            f"No group of the {links.size:,} linked rows has {k} people, so all would be "
            "suppressed. Make --quasi coarser, release fewer columns, or lower -k."
        )
    return sizes >= k


def _release(
    links: pl.DataFrame,
    inputs: Sequence[Input],
    disclose: Sequence[str],
    rules: Mapping[str, str],
    k: int,
) -> Release:
    given, pairs = linked_rows(links, inputs)
    columns = _released(inputs, disclose, rules)
    lefts, rights = (one.height for one in inputs)
    components = connected_components(lefts + rights, Pairs(pairs.left, pairs.right + lefts))
    people = components[pairs.left].astype(np.int32)

    shown = _in_large_groups(columns, pairs, people, k)
    order = random_order(int(shown.sum()))
    rows, people = pairs.take(shown).take(order), people[shown][order]
    numbers = np.unique(people, return_inverse=True)[1]
    ids = random_ids(numbers.max() + 1).gather(numbers).alias(free_name("id", columns))
    released = [column.cells.gather(rows[column.side]).alias(n) for n, column in columns.items()]
    owners = {
        name: _singled_out(
            [c.values for c in columns.values() if c.side == side], rows[side], people
        )
        for side, name in enumerate(SIDES)
    }
    figures = {
        "job": "release",
        "links": given,
        "without_payload": given - pairs.size,
        "k": k,
        "generalised": {name: column.rule for name, column in columns.items() if column.rule},
        "suppressed": pairs.size - rows.size,
        "released": rows.size,
        "owners": owners,
    }
    return Release(pl.DataFrame([ids, *released]), figures)


def release(
    links: TableLike,
    left: TableLike,
    right: TableLike,
    *,
    disclose: Names = None,
    quasi: Quasi = None,
    k: int = 5,
    id: str | None = None,
    summary: PathLike | None = None,
    output: PathLike | None = None,
) -> Release:
    """Join two owners' payloads along `links`, under new random ids and in a random order.

    Only the columns under `disclose` and `quasi` are released. Those under `quasi` are generalised,
    and rows whose values in them fewer than `k` people share are suppressed. See docs/privacy.md.
    """
    disclose, rules = names(disclose), _rules(quasi)
    if not disclose and not rules:
        raise SamewiseError(
            "Only named columns are released. Name some with --disclose and --quasi."
        )
    if not isinstance(k, Integral) or k < 1:
        raise SamewiseError(f"-k is a number of people, 1 or more, not {k!r}.")
    for path in filter(None, (output, summary)):
        check_output(path, paths_among([links, left, right]), table=path is output)
    check_distinct([output, summary])

    made = _release(read_table(links), load([left, right], Options(id)), disclose, rules, int(k))
    if output is not None:
        write_table(made.table, output)
    if summary is not None:
        write_summary(made.summary, summary)
    return made
