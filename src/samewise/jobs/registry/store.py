"""Opening a store, and its transactions."""

import os
import secrets
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cached_property
from pathlib import Path
from typing import Any
from zlib import crc32

import sqlalchemy as sa

from samewise.core.errors import SamewiseError
from samewise.jobs.registry import schema
from samewise.jobs.registry.schema import CLEANED, COUNTS, KEYS, LABELS, RECORDS, REGISTRY
from samewise.jobs.registry.sql import Sql
from samewise.jobs.registry.state import State, read_state
from samewise.tables import PathLike, check_output, is_url
from samewise.tables.formats import known_format
from samewise.tables.urls import Address, address_of, engine_of, explained

_PRAGMAS = (
    # What is deleted is overwritten at once.
    "secure_delete = ON",
    # With room for a whole batch, each page is written once, and readers wait only for the commit.
    "cache_size = -1000000",
    "mmap_size = 2000000000",
    # A writer waits for another's whole batch: up to ten minutes.
    "busy_timeout = 600000",
)
_WRITERS_LOCK = crc32(b"samewise registry")
_HEAD = sa.select(REGISTRY.clause)


def _address(store: PathLike) -> Address:
    if not is_url(store):
        return Address(f"sqlite:///{os.fsdecode(store)}", {}, os.fsdecode(store))
    address = address_of(store)
    if address.kind == "duckdb" or address.table:
        raise SamewiseError(
            f"{address.name} cannot hold a registry. Give a file's path, or a PostgreSQL URL "
            "without #table."
        )
    return address


class Store:
    def __init__(self, store: PathLike) -> None:
        self._address = _address(store)
        self.file = self._address.file
        self.name = str(self.file or self._address.name)
        self._found = False
        if self.file and (known_format(self.file) or self.file.is_dir()):
            raise SamewiseError(
                f"{self.file} is not a registry. Name the store first, "
                "and with a suffix such as .db."
            )

    def _engine(self, *, writing: bool) -> sa.Engine:
        engine = engine_of(self._address, writing=writing)

        @sa.event.listens_for(engine, "connect")
        def configure(connection: Any, _record: Any) -> None:
            if self.file:
                for pragma in _PRAGMAS:
                    connection.execute(f"PRAGMA {pragma}")
            else:
                # Compiling a statement would take longer than running it.
                connection.execute("SET jit = off")
                connection.commit()

        if self.file:
            return engine
        # A writer must see what the one that it waited for did, and a reader one moment's store.
        level = "READ COMMITTED" if writing else "REPEATABLE READ"
        return engine.execution_options(isolation_level=level)

    @cached_property
    def _reader(self) -> sa.Engine:
        return self._engine(writing=False)

    @cached_property
    def _writer(self) -> sa.Engine:
        return self._engine(writing=True)

    def close(self) -> None:
        self._found = False
        for name in ("_reader", "_writer"):
            if engine := vars(self).pop(name, None):
                engine.dispose()

    @contextmanager
    def _explained(self, verb: str) -> Iterator[None]:
        with explained(Address(self.name, self._address.secrets), f"{verb} the registry"):
            yield

    def _absent(self) -> SamewiseError:
        return SamewiseError(f"There is no registry in {self.name}. `registry add` creates one.")

    def _check_file(self, file: Path, creating: bool) -> None:
        if not file.exists():
            self.close()
            if not creating:
                raise self._absent()
            check_output(file, [], table=False)

    def _head(self, connection: sa.Connection) -> Any:
        """The store's one row about itself; None if there is no store."""
        self._found = self._found or sa.inspect(connection).has_table(REGISTRY.clause.name)
        head = connection.execute(_HEAD).one() if self._found else None
        if head and head.format > schema.current_format():
            raise SamewiseError(
                f"The registry {self.name} has format {head.format}, from a newer samewise; this "
                f"one reads up to format {schema.current_format()}. Upgrade samewise."
            )
        return head

    @contextmanager
    def _locked(self) -> Iterator[sa.Connection]:
        with self._writer.begin() as connection:
            if not self.file:
                connection.execute(sa.select(sa.func.pg_advisory_xact_lock(_WRITERS_LOCK)))
            yield connection

    def _migrate(self) -> None:
        with self._locked() as connection:
            table, latest = REGISTRY.clause, schema.current_format()
            if head := self._head(connection):
                for step in schema.MIGRATIONS[head.format - 1 :]:
                    step(connection)
            else:
                schema.create_tables(connection)
                connection.execute(table.insert().values(State(secrets.token_hex(8)).texts()))
            connection.execute(table.update().values(format=latest))

    @contextmanager
    def transaction(self, *, writing: bool, creating: bool = False) -> Iterator[tuple[Sql, State]]:
        """All of it happens or none. Writers take turns."""
        if self.file and not (self._found and self.file.is_file()):
            self._check_file(self.file, creating)
        with self._explained("change" if writing else "read"):
            while True:
                with self._locked() if writing else self._reader.begin() as connection:
                    head = self._head(connection)
                    if head and head.format == schema.current_format():
                        yield Sql(connection), read_state(head.state, head.model, self.name)
                        return
                if not (head or creating):
                    raise self._absent()
                self._migrate()

    def scrub(self) -> None:
        """Write the tables anew, so that no free space holds what was deleted."""
        tables = (RECORDS, CLEANED, *KEYS, *COUNTS, LABELS, REGISTRY)
        names = ", ".join(table.clause.name for table in tables)
        with self._explained("clear the free space of"), self._writer.connect() as connection:
            if self.file:
                # Past SQLAlchemy, which would begin a transaction.
                cursor = connection.connection.cursor()
                cursor.execute("VACUUM")
                # A database that its owner has put in WAL mode keeps the old pages in that log.
                cursor.execute("PRAGMA wal_checkpoint(TRUNCATE)")
                if any(busy for busy, *_ in cursor.fetchall()):
                    raise SamewiseError(f"Another program is reading {self.name}. Close it.")
            else:
                connection.execution_options(isolation_level="AUTOCOMMIT")
                connection.exec_driver_sql(f"VACUUM FULL {names}")


def save_state(sql: Sql, state: State) -> None:
    sql.connection.execute(REGISTRY.clause.update().values(state.texts()))
