"""How much memory a job may take, and how much it would."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import polars as pl

from samewise.core.errors import SamewiseError
from samewise.fields.glimpse import glimpse
from samewise.fields.registry import kind_of, recognise
from samewise.fields.source import encode_table
from samewise.jobs.inputs import Opened
from samewise.jobs.options import names
from samewise.tables import Table
from samewise.tables.scanning import BYTES_FOR_A_CELL
from samewise.tables.scans import pieces

MB = 10**6
# Python and the libraries, a model's sample, and the pieces that are being read or written.
BASE = 350 * MB
_SHARE_OF_MACHINE = 0.8
# Linux's control groups, through which containers, Slurm and systemd limit memory.
_OWN_GROUPS, _GROUPS = Path("/proc/self/cgroup"), Path("/sys/fs/cgroup")
# Bytes at a job's peak, fitted to runs on people, firms, texts and panels.
_FOR_A_ROW, _FOR_A_CELL, _FOR_A_PANEL_ROW = 165, 16, 330
_FOR_A_LETTER, _FOR_A_SEARCHED_LETTER = 1, 32
# Only so many letters of a cell count.
_LONGEST = 500
# No job takes more than this many times the memory of its tables.
_AT_WORST = 35
_SAMPLE = 2000


def _limit_files() -> Iterator[Path]:
    """Those of this process's control group and of each above it, in version 2 and version 1."""
    for line in _OWN_GROUPS.read_text().splitlines() if _OWN_GROUPS.exists() else ():
        _, controllers, name = line.split(":", 2)
        own = Path(name.lstrip("/"))
        for group in (own, *own.parents):
            if not controllers:
                yield _GROUPS / group / "memory.max"
            elif controllers == "memory":
                yield _GROUPS / "memory" / group / "memory.limit_in_bytes"


def _of_machine() -> int:
    import psutil

    limits = [psutil.virtual_memory().total]
    for file in _limit_files():
        # A group without a limit has no file, or says `max`.
        with suppress(OSError, ValueError):
            limits.append(int(file.read_text()))
    return min(limits)


def allowance(given: str | int | None) -> float:
    """The bytes that `--memory` allows."""
    if given is None:
        return _SHARE_OF_MACHINE * _of_machine()
    from pydantic import ByteSize, TypeAdapter, ValidationError

    # As for Java and Slurm, `4g` is a size too.
    text = f"{given}iB" if str(given).lower().endswith(tuple("kmgt")) else given
    try:
        allowed = int(TypeAdapter(ByteSize).validate_python(text))
    except ValidationError:
        raise SamewiseError(f"--memory is a size such as 4GB or 800MB, not {given!r}.") from None
    if allowed <= BASE:
        raise SamewiseError(
            f"--memory {given} is too little for any job, which needs over {spelled(BASE)}. "
            "Allow more, with a unit as in 4GB, or use a cluster with --engine spark."
        )
    return allowed


def spelled(size: float) -> str:
    return f"{size / MB:.0f} MB" if size < 1000 * MB else f"{size / MB / 1000:,.1f} GB"


def room_for_a_table(allowed: float) -> float:
    """A larger table stays on disk, and reading it twice adds a tenth to the time of its job."""
    return min(allowed / 12, 2000 * MB)


@dataclass(frozen=True)
class Needs:
    """What a job would take, in bytes."""

    rows: int
    # The tables that are in memory already, and the work on all their rows.
    held: float
    work: float
    # Of the work, what cannot be done in shards.
    searching: float = 0
    # The tables as they would be in memory.
    cells: float = 0

    @property
    def at_once(self) -> float:
        return BASE + self.held + self.work

    @property
    def for_a_row(self) -> float:
        """In a shard, which also carries the columns that are no evidence."""
        return (self.cells + self.work) / max(self.rows, 1)


def _sample(table: Table) -> pl.DataFrame:
    first = next((piece for piece in pieces(table) if piece.height), None)
    return pl.DataFrame() if first is None else first.head(_SAMPLE)


def _work_for_a_row(sample: pl.DataFrame, given: Mapping[str, Any]) -> tuple[float, float]:
    """The bytes for a row's cells, and those for searching its text."""
    if "use" not in given:  # a panel, whose columns are fixed
        return _FOR_A_PANEL_ROW, 0
    use, ignore = names(given["use"]), (*names(given["ignore"]), given["id"])
    evidence = [name for name in sample.columns if name not in ignore and (name in use or not use)]
    plain, searched = _FOR_A_ROW + _FOR_A_CELL * len(evidence) + 0.0, 0.0
    for name, column in encode_table(sample, evidence).columns.items():
        letters = float(column.cells().str.len_bytes().clip(0, _LONGEST).sum()) / sample.height
        if kind_of(recognise(glimpse(name, column))).search:
            searched += letters * _FOR_A_SEARCHED_LETTER
        plain += letters * _FOR_A_LETTER
    return plain, searched


def _size(table: pl.DataFrame) -> float:
    return table.estimated_size() + BYTES_FOR_A_CELL * table.height * table.width


def excess(tables: Sequence[Opened], given: Mapping[str, Any], allowed: float) -> Needs | None:
    """What a job needs, if that is more than is `allowed`."""
    loaded = [one.stored for one in tables if isinstance(one.stored, pl.DataFrame)]
    held, rows = sum(map(_size, loaded)), sum(one.height for one in tables)
    # Looking at the columns takes as long as a small job does.
    if len(loaded) == len(tables) and BASE + held * _AT_WORST <= allowed:
        return None
    work = searching = cells = 0.0
    for one in tables:
        sample = _sample(one.stored)
        plain, searched = _work_for_a_row(sample, given)
        work += one.height * (plain + searched)
        searching += one.height * searched * (not given.get("block"))
        cells += one.height * _size(sample) / max(sample.height, 1)
    needs = Needs(rows, held, work, searching, cells)
    return needs if needs.at_once > allowed else None
