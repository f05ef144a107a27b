"""JSON and JSON Lines.

Polars' own readers coerce mixed types and round large numbers without a word, so the json module
parses, and each column then gets a type that holds all its values.
"""

import json
from collections.abc import Iterator
from contextlib import suppress
from itertools import chain, repeat
from pathlib import Path
from typing import Any

import polars as pl

from samewise.core.errors import SamewiseError
from samewise.tables.contents import utf8_chunks
from samewise.tables.flat_json import as_lines, read_flat
from samewise.tables.headers import unique_names
from samewise.tables.limits import check_columns, check_depth, check_sparse, too_deep
from samewise.tables.values import column_of

_SAMPLE_BYTES = 1 << 18


def read_json(path: Path) -> pl.DataFrame:
    content = _content(path)
    if (table := _if_flat(as_lines(content))) is not None:
        return table
    records = _parse(content.decode())
    if isinstance(records, dict) and isinstance(records.get("clks"), list):
        # The Bloom filters of clkhash.
        return column_of(records["clks"]).to_frame("clks")
    if isinstance(records, dict):
        # Web services wrap their records, as in {"count": 2, "results": [...]}.
        arrays = [one for one in records.values() if isinstance(one, list) and one]
        records = arrays[0] if len(arrays) == 1 and isinstance(arrays[0][0], dict) else None
    if not isinstance(records, list):
        raise SamewiseError(
            'it is not an array of objects. Save the records alone, as [{"name": "Ann"}, ...].'
        )
    return _table(records)


def read_json_lines(path: Path) -> pl.DataFrame:
    content = _content(path)
    table = _if_flat(content)
    return _lines_table(content.decode()) if table is None else table


def _if_flat(lines: bytes) -> pl.DataFrame | None:
    """The first lines show the types, and a long file that keeps to them is read far faster."""
    with suppress(SamewiseError):
        if (end := lines.find(b"\n", _SAMPLE_BYTES)) > 0:
            return read_flat(lines, _lines_table(lines[:end].decode()).schema)
    return None


def _lines_table(text: str) -> pl.DataFrame:
    # Not splitlines(): it also breaks at characters that a JSON string may hold.
    lines = text.replace("\r\n", "\n").replace("\r", "\n").split("\n")
    filled = list(filter(str.strip, lines))
    # As one array they parse twice as fast. Line by line, an error gets its place.
    with suppress(SamewiseError):
        records = _parse(f"[{','.join(filled)}]")
        if len(records) == len(filled):
            return _table(records)
    return _table([_parse(line, at) for at, line in enumerate(lines) if line.strip()])


def _content(path: Path) -> bytes:
    content = b"".join(utf8_chunks(path))
    if not content or content.isspace():
        raise SamewiseError("it is empty. A table needs at least one record.")
    return content


def _parse(text: str, lines_above: int = 0) -> Any:
    try:
        return json.loads(text)
    except json.JSONDecodeError as error:
        raise SamewiseError(
            f"line {lines_above + error.lineno}, column {error.colno} is not valid JSON "
            f"({error.msg}). Mend it, or check the suffix: .json holds one array of objects, "
            "and .jsonl one object on each line."
        ) from error
    except RecursionError:
        raise too_deep() from None
    except ValueError as error:
        raise SamewiseError("a number has thousands of digits. Put it in quotes.") from error


def _table(records: list[Any]) -> pl.DataFrame:
    if set(map(type, records)) - {dict}:
        at = next(at for at, record in enumerate(records, 1) if not isinstance(record, dict))
        raise SamewiseError(
            f'record {at} is not an object. Write each record as {{"name": "Ann", ...}}: '
            "in one array for .json, or one on each line for .jsonl."
        )
    names, columns = [], []
    for name, column in _flattened(records, "", depth=1):
        names.append(name)
        columns.append(column)
        check_columns(len(columns))
    return pl.DataFrame(dict(zip(unique_names(names), columns, strict=True)), height=len(records))


def _flattened(
    objects: list[dict[str, Any]], prefix: str, depth: int
) -> Iterator[tuple[str, pl.Series]]:
    check_depth(depth)
    keys = dict.fromkeys(chain.from_iterable(objects))
    check_columns(len(keys))
    check_sparse(len(keys) * len(objects), sum(map(len, objects)))
    for key in keys:
        values = list(map(dict.get, objects, repeat(key)))
        if dict not in set(map(type, values)):
            yield prefix + key, column_of(values, depth)
            continue
        # A key may hold an object in one record and a plain value in the next: keep both.
        inner = [value if isinstance(value, dict) else {} for value in values]
        plain = [None if isinstance(value, dict) else value for value in values]
        if plain.count(None) < len(plain) or not any(inner):
            yield prefix + key, column_of(plain, depth)
        yield from _flattened(inner, f"{prefix}{key}.", depth + 1)
