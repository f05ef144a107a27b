"""A data owner's part in linking without showing who: a secret, and an encoded table."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from numbers import Real
from typing import Any, get_args

import polars as pl

from samewise.core.errors import SamewiseError, unknown_column
from samewise.core.threads import in_parallel
from samewise.fields.column import Column, absent
from samewise.fields.encoded import STAMP
from samewise.fields.source import Source, encode_table
from samewise.jobs.inputs import Input, free_name, load
from samewise.jobs.options import Names, Options, Same, names, one_of, same_columns
from samewise.jobs.preparing import set_aside
from samewise.jobs.privacy import planning
from samewise.jobs.privacy.owner_files import OwnerFiles
from samewise.privacy.encoding import encoded_columns
from samewise.privacy.ingredients import gather
from samewise.privacy.randomness import random_ids, random_order
from samewise.privacy.schema import MOST_FLIPS, Filters, Hardening, Schema, read_schema
from samewise.privacy.secret import new_secret, read_secret
from samewise.tables import PathLike, TableLike, replacing
from samewise.tables.formats import as_path
from samewise.tables.private import claiming

_ID = "id"


@dataclass(frozen=True)
class Encoding:
    # For the linker: the id, and the encoded columns.
    table: pl.DataFrame = field(repr=False)
    # For the owner alone: each `token` with its `row`, and the row's own id. None with `id=`.
    tokens: pl.DataFrame | None = field(repr=False)
    # For the trusted third party: the id, and the columns under `disclose=`.
    payload: pl.DataFrame | None = field(repr=False)
    # For the other party.
    schema: Schema = field(repr=False)
    summary: dict[str, Any]


def keygen(output: PathLike) -> None:
    """Write a new random secret, which only its owner can read. No file is ever replaced."""
    with claiming(output, "a secret"), replacing(output, durable=True) as temporary:
        temporary.write_text(new_secret() + "\n", encoding="ascii")


def _hardening(filters: str, balance: bool, fold: bool, flip: float) -> Hardening:
    if not (isinstance(flip, Real) and 0 <= flip <= MOST_FLIPS):
        raise SamewiseError(f"--flip is a chance from 0 to {MOST_FLIPS}, not {flip!r}.")
    if flip and filters == "field":
        raise SamewiseError(
            "Flips in the filters of single fields can be averaged out over a value's rows. "
            "Leave out --flip, or --filters field."
        )
    return Hardening(bool(balance), bool(fold), float(flip))


def _evidence(
    one: Input, options: Options, disclose: Sequence[str]
) -> tuple[Source, dict[str, str]]:
    if STAMP in one.columns:
        raise SamewiseError(f"{one.name} is encoded already. Give the table with the clear values.")
    if not one.height:
        raise SamewiseError(f"{one.name} has no rows, so there is nothing to encode.")
    columns = one.columns
    named = {
        "field": options.fields,
        "use": options.use,
        "ignore": options.ignore,
        "disclose": disclose,
    }
    for option, given in named.items():
        if unknown := set(given) - set(columns):
            raise unknown_column(min(unknown), columns, f"--{option}")
    if {one.id_column, _ID} & set(disclose):
        raise SamewiseError("A payload goes under the encoded file's ids. Do not --disclose an id.")
    aside = set_aside(one, options)
    return encode_table(one.table, (c for c in one.columns if c not in aside)), aside


def _ingredients(plan: planning.Plan, source: Source) -> dict[str, Column]:
    gathered = in_parallel(lambda chosen: gather(*chosen, source), plan.fields)
    return {name: one for some in gathered for name, one in some.items() if len(one.values)}


def _under_ids(
    one: Input, encoded: pl.DataFrame, own_ids: bool, disclose: Sequence[str]
) -> tuple[pl.DataFrame, pl.DataFrame | None, pl.DataFrame | None]:
    """The encoded table, the tokens and the payload. Only the tokens keep the rows' order."""
    ids = one.ids if own_ids else random_ids(encoded.height).alias(_ID)
    order = random_order(encoded.height)
    tokens = {"token": ids, "row": pl.int_range(1, encoded.height + 1, eager=True)}
    if one.id_column:
        tokens[free_name(one.id_column, tokens)] = one.ids
    payload = pl.DataFrame([ids, *map(one.stored.get_column, dict.fromkeys(disclose))])
    return (
        encoded.insert_column(0, ids)[order],
        None if own_ids else pl.DataFrame(tokens),
        payload[order] if disclose else None,
    )


def encode(
    table: TableLike,
    *,
    secret_file: PathLike,
    id: str | None = None,
    fields: Mapping[str, str] | None = None,
    use: Names = None,
    ignore: Names = None,
    same: Same = None,
    filters: str = "record",
    balance: bool = False,
    fold: bool = False,
    flip: float = 0.0,
    schema: Schema | PathLike | None = None,
    save_schema: PathLike | None = None,
    disclose: Names = None,
    payload: PathLike | None = None,
    tokens: PathLike | None = None,
    output: PathLike | None = None,
) -> Encoding:
    """Replace what says who each row is about with Bloom filters and keyed hashes.

    `link` and `dedupe` take the result without the secret. See docs/privacy.md.
    """
    options = Options(id, fields or {}, names(use), names(ignore), same_columns(same))
    style: Filters = one_of(filters, get_args(Filters), "filters")
    hardening, disclose = _hardening(filters, balance, fold, flip), names(disclose)
    if schema is not None and (style != "record" or hardening != Hardening()):
        raise SamewiseError(
            "A schema already says how the filters are made. "
            "Leave out --filters, --balance, --fold and --flip, or leave out --schema."
        )
    if schema is None and options.same:
        raise SamewiseError("--same pairs a schema's column with one here. Give --schema too.")
    secret = read_secret(secret_file)
    files = OwnerFiles.named(output, save_schema, payload, tokens, own_ids=id is not None)
    files.check(table, secret_file, None if isinstance(schema, Schema) else schema, bool(disclose))
    if schema is not None and not isinstance(schema, Schema):
        schema = read_schema(as_path(schema))

    (one,) = load([table], options)
    source, aside = _evidence(one, options, disclose)
    plan = planning.plan(source, options, schema)
    found = _ingredients(plan, source)
    lacking = planning.lacking(schema, plan, found) if schema else []
    if not found:
        raise SamewiseError(
            f"No column of {one.name} plainly says who a row is about. "
            "Name some with --use COLUMN, or with --field COLUMN=KIND."
        )
    schema = schema or planning.new_schema(plan, found, style, hardening)
    every = {name: found.get(name) or absent(source.rows) for name in schema.weights}
    tables = _under_ids(one, encoded_columns(every, schema, secret), id is not None, disclose)
    used = [one for one, ingredients in plan.fields if found.keys() & ingredients]
    summary = {
        "records": source.rows,
        "fields": {f.name: {"kind": f.kind, "columns": f.columns} for f in used},
        "also_clear": [name for name in disclose if any(name in f.columns for f in used)],
        "left_out": aside | plan.left_out,
        "lacking": lacking,
        "files": files.written(),
    }
    files.write(*tables, schema)
    return Encoding(*tables, schema, summary)
