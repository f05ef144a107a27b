"""A job's input tables, and what names each of their rows."""

import os
import re
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from math import inf
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl

from samewise.core.arrays import Hashes
from samewise.core.errors import SamewiseError, unknown_column
from samewise.fields.encoded import encoded_id, without_encodings
from samewise.fields.glimpse import header_words
from samewise.jobs.options import Options
from samewise.kernels.hashing import factorize, murmur3
from samewise.tables import (
    Codebook,
    PathLike,
    Table,
    TableLike,
    as_text,
    codebook_of,
    in_memory,
    is_url,
    open_table,
    shown,
)
from samewise.tables.codebook import Variable
from samewise.tables.frames import index_of
from samewise.tables.scans import AnyTable, pieces
from samewise.tables.urls import address_of

_PLAINLY_AN_ID = re.compile(r"(?:(?:record|rec|row|unique) ?)?u?u?id")
_BETWEEN_CELLS = "\x1f"
NO_TABLE = "There is no table to read. Give a path or a data frame."


@dataclass(frozen=True)
class Opened:
    """A table as it was found, before anything names its rows."""

    # The file's name, or the table's place among the inputs.
    name: str
    stored: Table
    codebook: Codebook = field(default_factory=dict, kw_only=True)
    # The path or URL as it was given, so with any password.
    path: PathLike | None = field(default=None, kw_only=True, repr=False)
    # That of a pandas frame.
    index: Any = field(default=None, kw_only=True, repr=False, compare=False)

    @property
    def height(self) -> int:
        return self.stored.height

    @property
    def columns(self) -> list[str]:
        return self.stored.columns

    @cached_property
    def table(self) -> pl.DataFrame:
        """All of it in memory, which no step of a plain job may ask for."""
        return in_memory(self.stored)


@dataclass(frozen=True)
class Input(Opened):
    id_column: str | None
    # A hash of 128 bits for each row, different for each.
    identities: Hashes
    # Evidence from elsewhere, which is not written out.
    added: tuple[pl.Series, ...] = ()

    @cached_property
    def ids(self) -> pl.Series:
        if self.id_column is None:
            return pl.int_range(1, self.height + 1, eager=True)
        return self.stored.get_column(self.id_column)


def paths_among(tables: Sequence[object]) -> list[PathLike]:
    """The paths and URLs, as they were given: `Path` would mangle a URL."""
    return [table for table in tables if isinstance(table, str | os.PathLike)]


def names_of(tables: Sequence[TableLike]) -> list[str]:
    paths = paths_among(tables)
    if len(paths) == len(tables):
        brief = [address_of(one).table if is_url(one) else Path(one).name for one in paths]
        whole = [shown(one) if is_url(one) else str(Path(one)) for one in paths]
        for names in (brief, whole):
            if len(set(names)) == len(names):
                return names
    return [f"table {place}" for place in range(1, len(tables) + 1)]


def id_column(table: Table, place: int, options: Options) -> str | None:
    if options.id is None:
        spoken_for = {*options.fields, *options.use, *options.ignore}
        plain = [c for c in table.columns if "id" in c.lower() and c not in spoken_for]
        found = (c for c in plain if _PLAINLY_AN_ID.fullmatch(header_words(c)))
        return next(found, encoded_id(table.columns))
    sides = [options.id] if options.id in table.columns else options.id.split("=", 1)
    name = sides[min(place, len(sides) - 1)]
    if name not in table.columns:
        raise unknown_column(name, table.columns, "--id")
    return name


def naming_text(table: pl.DataFrame, id: str | None = None) -> pl.Series:
    """What names each row: its id, or else all its cells."""
    if id is not None:
        return as_text(table.get_column(id)).alias("")
    cells = [as_text(column).alias("").fill_null("") for column in table] or [
        pl.Series([""] * len(table))
    ]
    return pl.select(pl.concat_str(cells, separator=_BETWEEN_CELLS)).to_series()


def _by_content(table: Table, prefix: str) -> Hashes:
    """Hash each row's cells; a repeat of a row also counts how many came before it."""
    hashes = np.concatenate([murmur3(prefix + naming_text(piece)) for piece in pieces(table)])
    codes, firsts = factorize(hashes[:, 0])
    repeats = np.flatnonzero(firsts[codes] != np.arange(len(codes)))
    copies = pl.DataFrame({"code": codes[repeats], "text": prefix + naming_text(table[repeats])})
    before = pl.int_range(1, pl.len() + 1).over("code")
    hashes[repeats] = murmur3(
        copies.select(pl.concat_str("text", before, separator=_BETWEEN_CELLS)).to_series()
    )
    return hashes


def _by_id(table: Table, column: str, name: str, prefix: str) -> Hashes:
    ids = as_text(table.get_column(column)).alias("")
    cure = f"Name another column with --id, or number the rows with --ignore {column}."
    hashes = murmur3(prefix + ids)
    if len(gaps := np.flatnonzero((ids.str.len_bytes().fill_null(0) == 0).to_numpy())):
        rows = table[gaps]
        filled = np.any(
            [as_text(c).alias("").str.strip_chars().fill_null("") != "" for c in rows], axis=0
        )
        if filled.any():
            row = gaps[filled][0] + 1
            raise SamewiseError(f"Row {row} of {name} has no id in {column!r}. {cure}")
        hashes[gaps] = _by_content(rows, prefix)
    ordered = np.sort(hashes[:, 0])
    if (ordered[1:] == ordered[:-1]).any():
        repeated = ids.filter(ids.is_duplicated() & (ids != ""))[0]
        raise SamewiseError(f"The id {repeated!r} is repeated in {column!r} of {name}. {cure}")
    return hashes


def checked_id_column(table: Table, name: str, options: Options) -> str | None:
    """The column that names the rows, if any, once it is known to be filled and unique."""
    if column := id_column(table, 0, options):
        _by_id(table, column, name, "")
    return column


def identities_of(table: Table, column: str | None, name: str, stacked: bool) -> Hashes:
    prefix = f"{name}{_BETWEEN_CELLS}" if stacked else ""
    return _by_id(table, column, name, prefix) if column else _by_content(table, prefix)


def open_tables(sources: Sequence[TableLike], room: float = inf) -> list[Opened]:
    """A file that would take more than `room` bytes of memory may stay on disk."""
    if not sources:
        raise SamewiseError(NO_TABLE)
    opened = []
    for name, source in zip(names_of(sources), sources, strict=True):
        table, path = open_table(source, room), next(iter(paths_among([source])), None)
        # Every column is listed, so that no other input's type is taken for its own.
        codebook = {**dict.fromkeys(table.columns, Variable()), **codebook_of(source)}
        opened.append(Opened(name, table, codebook=codebook, path=path, index=index_of(source)))
    return opened


def identify(tables: Sequence[Opened], options: Options) -> list[Input]:
    inputs = []
    for place, one in enumerate(tables):
        column = id_column(one.stored, place, options)
        hashes = identities_of(one.stored, column, one.name, len(tables) > 1)
        origin = {"codebook": one.codebook, "path": one.path, "index": one.index}
        inputs.append(Input(one.name, one.stored, column, hashes, **origin))
    return inputs


def identities_in(inputs: Sequence[Input]) -> Hashes:
    """Those of all the rows. One table's are not copied."""
    every = [one.identities for one in inputs]
    return every[0] if len(every) == 1 else np.concatenate(every)


def load(sources: Sequence[TableLike], options: Options) -> list[Input]:
    return identify(open_tables(sources), options)


def output_index(inputs: Sequence[Opened]) -> Any:
    """The pandas index of a job's only table, whose rows are those of the output. Else None."""
    return inputs[0].index if len(inputs) == 1 else None


def free_name(name: str, taken: Collection[str]) -> str:
    """`name`, or `name_2` and so on where an input column has it already."""
    candidates = (f"{name}_{number}" if number > 1 else name for number in range(1, len(taken) + 2))
    return next(candidate for candidate in candidates if candidate not in taken)


def columns_with(inputs: Sequence[Opened], added: Sequence[str]) -> list[str]:
    """The names that the stacked inputs have after `with_added`."""
    tables = (without_encodings(one.stored) for one in inputs)
    own = list(dict.fromkeys(name for table in tables for name in table.columns))
    return own + [free_name(name, own) for name in added]


def with_added(table: AnyTable, added: Mapping[str, pl.Series]) -> AnyTable:
    return table.hstack([one.alias(free_name(name, table.columns)) for name, one in added.items()])
