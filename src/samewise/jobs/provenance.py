"""What a run was asked and what it read, so that it can be repeated a year later."""

import hashlib
import os
import platform
import sys
from collections.abc import Collection, Mapping, Sequence
from concurrent.futures import Future
from dataclasses import dataclass
from datetime import UTC, datetime
from importlib.metadata import version
from numbers import Integral, Real
from pathlib import Path
from threading import Thread
from typing import Any

import polars as pl

from samewise.core.model import Model
from samewise.core.model_file import model_json
from samewise.core.wording import printable
from samewise.jobs.inputs import Input
from samewise.jobs.options import several
from samewise.tables import as_text, read_table
from samewise.tables.formats import as_path, file_and_sheet
from samewise.tables.urls import is_url, shown

FORMAT = 1
INPUT = "input"
# The libraries that can bear on a result, where they are in use.
_LIBRARIES = ("polars", "numpy", "numba", "scipy", "sklearn", "imblearn", "pyspark")
_ROWS_AT_ONCE = 100_000


def _plain(value: Any) -> Any:
    """An option as JSON can hold it, without any password or record."""
    match value:
        case str() | os.PathLike():
            return printable(shown(value))
        case None | bool():
            return value
        case Integral() | Real():
            return int(value) if isinstance(value, Integral) else float(value)
        case Mapping():
            return {_plain(str(key)): _plain(item) for key, item in value.items()}
        case Collection() if len(getattr(value, "shape", ())) < 2:
            return [_plain(item) for item in value]
    return " ".join(repr(value).split()) if hasattr(value, "get_params") else type(value).__name__


def _of_text(text: str) -> str:
    return hashlib.sha256(text.encode()).hexdigest()


def _of_model(model: Model) -> str:
    """The hash of the file that saving it gives."""
    return _of_text(model_json(model) + "\n")


def _of_table(table: pl.DataFrame) -> str:
    digest = hashlib.sha256()
    for start in range(0, max(table.height, 1), _ROWS_AT_ONCE):
        rows = pl.DataFrame([as_text(column) for column in table.slice(start, _ROWS_AT_ONCE)])
        digest.update(rows.write_csv(include_header=start == 0).encode())
    return digest.hexdigest()


def _of_file(path: Path) -> Future[str | None]:
    """Hashed while the job runs, by a thread that a job which fails need not wait for."""
    found: Future[str | None] = Future()

    def read() -> None:
        try:
            with path.open("rb") as file:
                found.set_result(hashlib.file_digest(file, "sha256").hexdigest())
        except OSError:
            found.set_result(None)

    Thread(target=read, daemon=True).start()
    return found


@dataclass(frozen=True)
class _Read:
    role: str
    source: Any
    # Set where the source is a file.
    digest: Future[str | None] | None

    def hashed(self) -> tuple[str | None, str]:
        source = self.source
        if self.digest:
            return self.digest.result(), "file"
        if isinstance(source, Model):
            return _of_model(source), "file"
        if isinstance(source, Mapping):
            return _of_text(repr(_plain(source))), "contents"
        # The job's own tables may be large, so theirs waits for `with_contents`.
        return None if self.role == INPUT else _of_table(read_table(source)), "contents"

    def described(self) -> dict[str, Any]:
        named = isinstance(self.source, str | os.PathLike)
        digest, of = self.hashed()
        name = _plain(self.source) if named else None
        return {"role": self.role, "name": name, "sha256": digest, "of": of}


def _reading(role: str, source: Any) -> _Read:
    if not isinstance(source, str | os.PathLike) or is_url(source):
        return _Read(role, source, None)
    path = file_and_sheet(as_path(source))[0]
    # Unlike `Path.is_file`, this raises nothing: a path that is wrong is the reader's to refuse.
    return _Read(role, source, _of_file(path) if os.path.isfile(path) else None)  # noqa: PTH113


@dataclass(frozen=True)
class Request:
    # Those that were given, and differ from the defaults.
    options: dict[str, Any]
    read: list[_Read]

    def provenance(self, model: Model) -> dict[str, Any]:
        loaded = (sys.modules[name] for name in _LIBRARIES if sys.modules.get(name))
        return {
            "format": FORMAT,
            "finished": datetime.now(UTC).isoformat(timespec="seconds"),
            "versions": {
                "samewise": version("samewise"),
                "python": platform.python_version(),
                **{library.__name__: library.__version__ for library in loaded},
            },
            "options": self.options,
            "read": [one.described() for one in self.read],
            "model_sha256": _of_model(model),
        }


def requested(
    tables: Sequence[Any], inputs: Mapping[str, Any], options: Mapping[str, Any]
) -> Request:
    """`inputs` are the options that name something to read, and `options` the others."""
    read = [_reading(INPUT, table) for table in tables]
    read += [_reading(role, one) for role in inputs for one in several(inputs[role])]
    return Request(_plain(options), read)


def with_contents(provenance: dict[str, Any], inputs: Sequence[Input]) -> dict[str, Any]:
    """With a hash also for each input that is no file. That takes time, so it waits for a use."""
    read = [dict(one) for one in provenance["read"]]
    for one, loaded in zip((one for one in read if one["role"] == INPUT), inputs, strict=False):
        if one["sha256"] is None:
            one |= {"sha256": _of_table(loaded.table), "of": "contents"}
    return provenance | {"read": read}
