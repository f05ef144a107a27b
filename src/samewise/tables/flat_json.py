"""JSON of the usual sort, flat and of steady types, which Polars reads without loss."""

import json
import re

import polars as pl

_SPACE = r"[ \t\r]*"
# Half a surrogate pair is no character, and is left to the json module.
_ESCAPE = r'\\(?:["\\/bfnrt]|u(?i:[0-9a-cef][0-9a-f]{3}|d[0-7]..|d[89ab]..\\ud[c-f]..))'
_SPELLINGS = {
    pl.String(): rf'"(?:[^"\\\x00-\x1f]|{_ESCAPE})*"',
    pl.Boolean(): "true|false",
    pl.Int64(): "-?(?:0|[1-9][0-9]{0,17})",
    pl.Float64(): r"-?(?:0|[1-9][0-9]{0,14})(?:\.[0-9]+)?(?:[eE][-+]?[0-9]{1,2})?",
}


def as_lines(array: bytes) -> bytes:
    """An array's objects, one on each line. `read_flat` turns down a text that was cut wrongly."""
    array = array.strip().translate(bytes.maketrans(b"\r\n", b"\t\t"))
    is_array = array.startswith(b"[") and array.endswith(b"]")
    return re.sub(rb"\}\s*,\s*\{", b"}\n{", array[1:-1]) if is_array else b""


def read_flat(content: bytes, schema: pl.Schema) -> pl.DataFrame | None:
    """The table, if every line has only these keys, each with a null or a value of its type."""
    if not schema or any(dtype not in _SPELLINGS for dtype in schema.dtypes()):
        return None
    # Keys must keep their order, which rules out a repeated one.
    members = "".join(_member(name, _SPELLINGS[dtype]) for name, dtype in schema.items())
    line = rf"^{_SPACE}(?:\{{{members})?$"
    try:
        if pl.scan_lines(content).select(pl.nth(0).str.contains(line).all()).collect().item():
            return pl.read_ndjson(content, schema=schema)
    except pl.exceptions.PolarsError:
        pass  # the json module will read it, or say where it is wrong
    return None


def _member(name: str, value: str) -> str:
    """A pattern for a key with its value and the comma or brace after them, or for nothing."""
    keys = (pl.escape_regex(json.dumps(name, ensure_ascii=escaped)) for escaped in (False, True))
    tokens = ("", f"(?:{'|'.join(keys)})", ":", f"(?:null|{value})", rf"(?:,|\}}{_SPACE}$)")
    return f"(?:{_SPACE.join(tokens)})?"
