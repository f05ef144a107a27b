"""Reading a table of any database, and writing one in a single transaction."""

from collections.abc import Hashable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from importlib import import_module
from urllib.parse import unquote

import polars as pl

from samewise.core.errors import SamewiseError
from samewise.core.extras import needing
from samewise.tables.codebook import Codebook, Variable
from samewise.tables.databases.base import Database, Name, quoted, split_name
from samewise.tables.databases.duck import opened_duckdb
from samewise.tables.databases.postgresql import PostgreSQL
from samewise.tables.databases.sqlite import SQLite
from samewise.tables.urls import REFILL, Address, engine_of, explained

_MOST_LISTED = 30


def read(address: Address) -> pl.DataFrame:
    if address.file and not address.file.is_file():
        raise SamewiseError(
            f"there is no file {address.file}. Three slashes start a relative path, "
            "and four an absolute one."
        )
    with _transaction(address) as database:
        name = _name(address)
        if name and database.columns(name):
            return database.read(name)
        tables = sorted(database.tables())
        cause = "there is no such table" if name else "it names no table, as in #people"
        raise SamewiseError(f"{cause}. The database has {_some(tables) or 'no tables'}.")


def codebook(address: Address) -> Codebook:
    if address.kind == "sqlite":
        return {}  # it holds anything under any type
    with _telling(address, "read"), _transaction(address) as database:
        types = database.columns(_name(address))
    return {name: Variable(sql_type=declared) for name, declared in types.items()}


def place(address: Address) -> Hashable:
    """Equal for two outputs that name one table."""
    database = address.file.resolve() if address.file else address.database
    name = _name(address)
    if address.file:
        name = tuple(part.lower() for part in name)
    return database, name[1:] if name[0] in ("public", "main") and len(name) > 1 else name


def check(address: Address, inputs: Sequence[Address]) -> None:
    """Refuse a table that may not be written, or that an input is or shows."""
    with _telling(address, "write"):
        name = _target(address)
        if address.file and not address.file.exists():
            with needing("databases"):
                import_module("duckdb" if address.kind == "duckdb" else "sqlalchemy")
            return
    taken = {source.name: _footprint(source) for source in inputs if source.kind == address.kind}
    with _telling(address, "write"), _transaction(address, writing=True) as database:
        if database.columns(name):
            own = database.footprint(name)
            if shared := [source for source, footprint in taken.items() if own & footprint]:
                raise SamewiseError(f"it holds an input's rows ({shared[0]}). Name a new table.")
            _check_refill(address)
            trial = f"{database.emptying} {quoted(*name)}"
        else:
            trial = f"CREATE TABLE {quoted(*name)} (trial integer)"
        # Only trying tells whether rights, schemas, views and foreign keys allow it.
        database.execute(trial)
        database.execute("ROLLBACK")


def check_columns(address: Address, needed: Sequence[str]) -> None:
    """Refuse a table that is there, and could not take rows of these columns."""
    if address.file and not address.file.exists():
        return
    with _telling(address, "write"), _transaction(address) as database:
        if there := database.columns(_target(address)):
            _check_columns(address, needed, there)


def write(table: pl.DataFrame, address: Address, codebook: Codebook) -> None:
    with _telling(address, "write"):
        name = _target(address)
        if not table.width:
            raise SamewiseError("the table has no columns. A database needs at least one.")
        with _transaction(address, writing=True) as database:
            stored = [
                database.stored(column, codebook.get(column.name, Variable()).sql_type)
                for column in table
            ]
            if there := database.columns(name):
                _check_refill(address)
                _check_columns(address, table.columns, there)
                database.execute(f"{database.emptying} {quoted(*name)}")
            else:
                columns = ", ".join(f"{quoted(column.name)} {kind}" for column, kind in stored)
                database.execute(f"CREATE TABLE {quoted(*name)} ({columns})")
            database.insert(name, pl.DataFrame([column for column, _ in stored]))


@contextmanager
def _transaction(address: Address, *, writing: bool = False) -> Iterator[Database]:
    if address.file and address.kind == "duckdb":
        with opened_duckdb(address.file, writing) as database:
            yield database
        return
    engine = engine_of(address, writing=writing)
    try:
        with engine.begin() as connection:
            driver = connection.connection.driver_connection
            yield SQLite(driver, address.file) if address.file else PostgreSQL(driver)
    finally:
        engine.dispose()


@contextmanager
def _telling(address: Address, verb: str) -> Iterator[None]:
    with explained(address, verb):
        try:
            yield
        except SamewiseError as error:
            raise SamewiseError(f"Cannot {verb} {address.name}: {error}") from None


def _some(names: Sequence[str]) -> str:
    return ", ".join(names if len(names) <= _MOST_LISTED else [*names[:_MOST_LISTED], "..."])


def _name(address: Address) -> Name:
    name = split_name(unquote(address.table))
    if len(name) > 2 or not all(name):
        raise SamewiseError('its table is not named as #table, #schema.table or #"a.name".')
    return name


def _target(address: Address) -> Name:
    if not (name := _name(address)):
        raise SamewiseError("it names no table. Add one, as in #linked.")
    return name


def _footprint(address: Address) -> set[Hashable]:
    if address.file and not address.file.is_file():
        return set()  # reading it will say so
    with _telling(address, "read"), _transaction(address) as database:
        name = _name(address)
        return database.footprint(name) if name and database.columns(name) else set()


def _check_refill(address: Address) -> None:
    if not address.refill:
        raise SamewiseError(
            f"the table exists. To replace its rows, add {REFILL} after its name; "
            "or name a new table."
        )


def _check_columns(address: Address, needed: Sequence[str], there: Iterable[str]) -> None:
    spelled = str.lower if address.file else str
    known = set(map(spelled, there))
    if missing := [name for name in needed if spelled(name) not in known]:
        raise SamewiseError(
            f"the table lacks the columns {_some(missing)}, so it was left as it is. "
            "Add them, or name a new table."
        )
