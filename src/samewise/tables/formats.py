"""Which format a file's name asks for."""

import os
from pathlib import Path
from typing import Literal, NamedTuple, TypeAlias

from samewise.core.errors import SamewiseError

PathLike: TypeAlias = str | os.PathLike[str]


class Format(NamedTuple):
    kind: Literal["delimited", "json", "jsonl", "parquet", "excel"]
    separator: str = ","
    gzipped: bool = False


_TEXT = {
    ".csv": Format("delimited"),
    ".tsv": Format("delimited", "\t"),
    ".txt": Format("delimited", "\t"),
    ".json": Format("json"),
    ".jsonl": Format("jsonl"),
    ".ndjson": Format("jsonl"),
}
_WRITABLE = {
    **_TEXT,
    **{f"{suffix}.gz": form._replace(gzipped=True) for suffix, form in _TEXT.items()},
    ".parquet": Format("parquet"),
    ".xlsx": Format("excel"),
}
_READABLE = {**_WRITABLE, ".xls": Format("excel")}


def as_path(path: PathLike) -> Path:
    if not isinstance(path, str | os.PathLike):
        raise SamewiseError(f"Expected a file's path, not {type(path).__name__}. Pass a string.")
    name = os.fsdecode(path)
    if not name or "\0" in name:
        raise SamewiseError(f"{name!r} is not a file's path. Name a file, such as people.csv.")
    # Path.expanduser raises on a name such as "~draft.csv"; this one leaves it as it is.
    return Path(os.path.expanduser(name))  # noqa: PTH111


def format_of(path: Path, *, writing: bool = False) -> Format:
    known = _WRITABLE if writing else _READABLE
    for suffix, form in known.items():
        if path.name.lower().endswith(suffix):
            return form
    plain = ", ".join(suffix for suffix in known if not suffix.endswith(".gz"))
    found = "".join(path.suffixes[-2:]) if path.suffix.lower() == ".gz" else path.suffix
    cause = f"the suffix {found} names no format that samewise" if found else "it has no suffix"
    verb = "write" if writing else "read"
    raise SamewiseError(
        f"Cannot {verb} {path}: {cause}{f' can {verb}' if found else ''}. "
        f"Use one of {plain}; the text formats may add .gz."
    )
