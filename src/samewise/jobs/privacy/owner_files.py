"""The files that `encode` writes. A table of tokens is the only way back, so none is replaced."""

import warnings
from dataclasses import dataclass, fields
from itertools import count
from os.path import lexists
from pathlib import Path

import polars as pl

from samewise.core.errors import SamewiseError
from samewise.jobs.inputs import paths_among
from samewise.privacy.schema import Schema
from samewise.tables import (
    PathLike,
    TableLike,
    check_distinct,
    check_output,
    is_url,
    replacing,
    write_table,
)
from samewise.tables.formats import as_path
from samewise.tables.private import check_new, claiming

_TOKENS = "a table of tokens"


def _beside(output: Path) -> Path:
    stem = Path(output.name.removesuffix(".gz")).stem
    paths = (output.with_name(f"{stem}.tokens{f'-{n}' * (n > 1)}.csv") for n in count(1))
    first = next(paths)
    if not lexists(first):
        return first
    free = next(path for path in paths if not lexists(path))
    warnings.warn(
        f"{first} belongs to an earlier encoding, and is kept. The new tokens are in {free}.",
        stacklevel=4,
    )
    return free


@dataclass(frozen=True)
class OwnerFiles:
    table: Path | None
    schema: Path | None
    payload: Path | None
    tokens: Path | None

    @classmethod
    def named(cls, *given: PathLike | None, own_ids: bool) -> "OwnerFiles":
        if any(path is not None and is_url(path) for path in given):
            raise SamewiseError("`encode` writes files, which are handed on. Name a file.")
        table, schema, payload, tokens = (None if p is None else as_path(p) for p in given)
        if own_ids and tokens:
            raise SamewiseError("With --id there are no tokens. Leave out --tokens or --id.")
        if table and not (own_ids or tokens):
            check_output(table, [])
            tokens = _beside(table)
        return cls(table, schema, payload, tokens)

    def written(self) -> dict[str, str]:
        return {one.name: str(path) for one in fields(self) if (path := getattr(self, one.name))}

    def check(
        self, table: TableLike, secret: PathLike, schema: PathLike | None, keeps: bool
    ) -> None:
        if keeps != bool(self.payload) and (self.payload or self.table):
            raise SamewiseError("--payload FILE and --disclose COLUMN go together. Give both.")
        sources = paths_among([table])
        if as_path(secret).resolve() in (
            as_path(one).resolve() for one in sources if not is_url(one)
        ):
            raise SamewiseError("The table and the secret are one file. Name the table first.")
        inputs = [*sources, secret, *filter(None, [schema])]
        for name, path in self.written().items():
            check_output(path, inputs, table=name != "schema")
        check_distinct(self.written().values())
        if self.tokens:
            check_new(self.tokens, _TOKENS)

    def write(
        self,
        table: pl.DataFrame,
        tokens: pl.DataFrame | None,
        payload: pl.DataFrame | None,
        schema: Schema,
    ) -> None:
        # The tokens come first, so that no encoded file exists without them.
        if self.tokens and tokens is not None:
            with claiming(self.tokens, _TOKENS):
                write_table(tokens, self.tokens, durable=True)
        if self.schema:
            with replacing(self.schema) as temporary:
                temporary.write_text(schema.json(), encoding="utf-8")
        for written, path in ((payload, self.payload), (table, self.table)):
            if path and written is not None:
                write_table(written, path)
