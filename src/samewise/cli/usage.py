"""Help and usage errors. Help is plain text under headings: Rich would double its time."""

import sys
from collections import defaultdict
from collections.abc import Iterable
from typing import Any

from typer import style
from typer.core import TyperCommand, TyperGroup


def without_passwords(message: str) -> str:
    """For the complaint about a URL that was typed in the wrong place."""
    # In `--labels=postgresql://...` the URL starts after the sign.
    words = (word.partition("=")[2] if word.startswith("-") else word for word in sys.argv)
    for url in (word for word in words if "://" in word):
        from samewise.tables import shown

        message = message.replace(url, shown(url)).replace(repr(url), repr(shown(url)))
    return message


def _entry(parameter: Any) -> tuple[str, str, str]:
    """Its heading, what is typed, and what that means."""
    if parameter.param_type_name == "argument":
        return "Arguments", parameter.name.upper(), parameter.help
    flags = ", ".join([*sorted(parameter.opts, key=len), *parameter.secondary_opts])
    typed = f"{flags} {parameter.metavar or ''}".rstrip()
    meaning = f"{parameter.help} Required." if parameter.required else parameter.help
    return parameter.rich_help_panel or "Options", typed, meaning


def _write(formatter: Any, entries: Iterable[tuple[str, str, str]]) -> None:
    sections = defaultdict(list)
    for heading, typed, meaning in entries:
        sections[heading].append((typed, meaning))
    for heading, rows in sections.items():
        with formatter.section(style(heading, bold=True)):
            formatter.write_dl(rows)


def _placeholder(argument: Any) -> str:
    name = argument.name.upper() + ("" if argument.nargs == 1 else "...")
    return name if argument.required else f"[{name}]"


class Command(TyperCommand):
    def collect_usage_pieces(self, ctx: Any) -> list[str]:
        arguments = (one for one in self.params if one.param_type_name == "argument")
        return [*map(_placeholder, arguments), "[OPTIONS]"]

    def format_options(self, ctx: Any, formatter: Any) -> None:
        _write(formatter, map(_entry, self.params))

    def format_epilog(self, ctx: Any, formatter: Any) -> None:
        # On one line, so that it can be copied.
        with formatter.section(style("Example", bold=True)):
            formatter.write(f"  {self.epilog}\n")


class Commands(TyperGroup):
    def format_options(self, ctx: Any, formatter: Any) -> None:
        commands: Iterable[Any] = self.commands.values()
        listed = [(one.rich_help_panel, one.name, one.help.partition("\n")[0]) for one in commands]
        _write(formatter, [*listed, *map(_entry, self.get_params(ctx))])

    def invoke(self, ctx: Any) -> Any:
        try:
            return super().invoke(ctx)
        except Exception as error:
            # Typer's usage errors, whose class it does not export.
            if isinstance(message := getattr(error, "message", None), str):
                error.message = without_passwords(message)  # type: ignore[attr-defined]
            raise
