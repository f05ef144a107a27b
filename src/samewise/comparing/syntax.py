"""Reading a condition's text into a tree. The tree is only ever interpreted, never run."""

import ast
import re
from dataclasses import dataclass

from samewise.core.errors import SamewiseError

SIDES = ("left", "right")
# What is written otherwise than in Python, whose parser reads the rest.
_TOKEN = re.compile(
    r"""(?P<text>"[^"]*"|'[^']*')|`(?P<column>[^`]+)`|(?P<date>\b\d{4}-\d\d-\d\d\b)"""
    r"|<>|[<>!=]?=|\b(?:AND|OR|NOT|IN)\b|[\r\n#]"
)
# Python would skip all that follows a #, so it gets a character that Python refuses.
_IN_PYTHON = {"=": "==", "<>": "!=", "\r": " ", "\n": " ", "#": "?"}
_LONGEST, _MOST_NODES = 5000, 250


@dataclass(frozen=True)
class Syntax:
    text: str
    tree: ast.expr
    # The column behind each name that stands in for one in backticks.
    quoted: dict[str, str]

    def wrong(self, cause: str) -> SamewiseError:
        return SamewiseError(f"In {self.text!r}, {cause}")

    def column(self, node: ast.AST) -> tuple[int | None, str] | None:
        """The side, where one is given, and the column that a node names."""
        match node:
            case ast.Attribute(ast.Name(side), name) if side in SIDES:
                return SIDES.index(side), self.quoted.get(name, name)
            case ast.Name(name):
                return None, self.quoted.get(name, name)
        return None

    def columns(self, node: ast.AST | None = None) -> list[tuple[int | None, str]]:
        node = node or self.tree
        if found := self.column(node):
            return [found]
        inner = node.args if isinstance(node, ast.Call) else ast.iter_child_nodes(node)
        return [found for child in inner for found in self.columns(child)]


def parse(text: str) -> Syntax:
    quoted: dict[str, str] = {}

    def plain(token: re.Match[str]) -> str:
        if token["column"]:
            quoted[name := f"_column_{len(quoted)}_"] = token["column"]
            return name
        if token["text"] or token["date"]:
            return repr(token["date"] or token["text"][1:-1])
        return _IN_PYTHON.get(token[0], token[0].lower())

    try:
        tree = ast.parse(_TOKEN.sub(plain, text[:_LONGEST]).strip(), mode="eval").body
    except (SyntaxError, ValueError, RecursionError, MemoryError) as error:
        raise SamewiseError(
            f"Cannot read the condition {text!r}. Write it like jaro_winkler(name) > 0.9 and "
            "left.year = right.year, with `backticks` around a column that is not one word."
        ) from error
    branches = sum(not isinstance(node, ast.Constant | ast.Load) for node in ast.walk(tree))
    if len(text) > _LONGEST or branches > _MOST_NODES:
        raise SamewiseError(f"The condition {text[:40]!r}... is too long. Split it into several.")
    return Syntax(text, tree, quoted)
