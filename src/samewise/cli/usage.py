"""Where Typer's help and usage errors need mending."""

import sys
from typing import Any

from typer.core import TyperCommand, TyperGroup


def without_passwords(message: str) -> str:
    """For the complaint about a URL that was typed in the wrong place."""
    # In `--labels=postgresql://...` the URL starts after the sign.
    words = (word.partition("=")[2] if word.startswith("-") else word for word in sys.argv)
    for url in (word for word in words if "://" in word):
        from samewise.tables import shown

        message = message.replace(url, shown(url)).replace(repr(url), repr(shown(url)))
    return message


def _without_types(parameters: list[Any]) -> list[Any]:
    """Typer would show `<bool>` beside each flag, and `<str>` beside each argument."""
    for parameter in parameters:
        if parameter.metavar is None:
            parameter.display_type_rich = lambda ctx: None
    return parameters


class Command(TyperCommand):
    def get_params(self, ctx: Any) -> list[Any]:
        return _without_types(super().get_params(ctx))


class Commands(TyperGroup):
    def get_params(self, ctx: Any) -> list[Any]:
        return _without_types(super().get_params(ctx))

    def invoke(self, ctx: Any) -> Any:
        try:
            return super().invoke(ctx)
        except Exception as error:
            # Typer's usage errors, whose class it does not export.
            if isinstance(message := getattr(error, "message", None), str):
                error.message = without_passwords(message)  # type: ignore[attr-defined]
            raise
