"""Giving a command its options. Those of the jobs are declared in `samewise.jobs.keywords`."""

import os
from collections.abc import Callable
from dataclasses import replace
from functools import wraps
from inspect import Parameter, signature
from typing import Annotated, Any

import typer

from samewise.core.keywords import About, Form, Option, by_topic, options_in
from samewise.jobs import forms
from samewise.jobs.keywords import OPTIONS, PanelKeywords

Command = Callable[..., None]

_SHORT = {"output": "-o", "quiet": "-q", "k": "-k"}

Table = Annotated[str, typer.Argument(help="A table.")]
RightTable = Annotated[str | None, typer.Argument(help="The right table of a link.")]


def option(
    keyword: str, topic: str, placeholder: str, meaning: str, form: Form = forms.TEXT
) -> Option:
    """One that the jobs do not have."""
    return Option(keyword, form, About(topic, placeholder, meaning))


def flag(keyword: str, topic: str, meaning: str, *, default: bool = False) -> Option:
    return option(keyword, topic, "", meaning, replace(forms.FLAG, default=default))


def reworded(keyword: str, meaning: str) -> Option:
    """One of the jobs', as it applies to another command."""
    shared = OPTIONS[keyword]
    return shared._replace(about=shared.about._replace(meaning=meaning))


QUIET = flag("quiet", "Output", "Print only warnings and errors.")
TABLE_OR_CSV = reworded(
    "output", f"{OPTIONS['output'].about.meaning} By default, CSV to standard output."
)
FIGURES = reworded("output", "Also write the figures as a table.")
ANSWERS = reworded("labels", "Where the answers go. Those already there are taken up.")
PANEL_METHOD = options_in(PanelKeywords)["method"]
JOB = option(
    "job",
    "Matching",
    "NAME",
    "dedupe, link or panel. By default the model's job, or else the one that the tables suit.",
)


def taking(*options: Option | str) -> Callable[[Command], Command]:
    """Give a command these options, and call it with those that were typed, as keywords.

    An option is required if the command names it as a parameter without a default.
    """
    found = (OPTIONS[one] if isinstance(one, str) else one for one in options)
    taken = by_topic(one for one in found if one.keyword != "progress")

    def decorate(command: Command) -> Command:
        own = signature(command).parameters
        arguments = [one for one in own.values() if one.kind is one.POSITIONAL_OR_KEYWORD]

        @wraps(command, assigned=("__name__", "__doc__"))
        def run(**values: Any) -> None:
            _limit_pools(values.get("threads"))
            typed = {name: values.pop(name) for name in taken}
            keywords = {
                name: _as_keyword(taken[name], value)
                for name, value in typed.items()
                if taken[name].differs(value)
            }
            command(**values, **keywords)

        required = {name for name, one in own.items() if one.default is one.empty}
        parameters = [_parameter(one, name in required) for name, one in taken.items()]
        shown = signature(command).replace(parameters=arguments + parameters)
        run.__signature__ = shown  # type: ignore[attr-defined]
        run.__annotations__ = {name: one.annotation for name, one in shown.parameters.items()}
        return run

    return decorate


def _parameter(one: Option, required: bool) -> Parameter:
    form, about = one.form, one.about
    repeated = form.typed_as in (dict, list[str])
    name = f"{one.flag}/--no-{one.flag[2:]}" if form.default is True else one.flag
    described = typer.Option(
        name,
        *filter(None, [_SHORT.get(one.keyword)]),
        metavar=about.placeholder,
        help=f"{about.meaning} May be repeated." if repeated else about.meaning,
        rich_help_panel=about.topic,
        show_default=False,
        autocompletion=(lambda: list(form.choices)) if form.choices else None,
    )
    typed_as: Any = list[str] if repeated else form.typed_as
    return Parameter(
        one.keyword,
        Parameter.KEYWORD_ONLY,
        default=Parameter.empty if required else form.default,
        annotation=Annotated[typed_as | None, described],
    )


def _as_keyword(one: Option, value: Any) -> Any:
    if one.form.typed_as is not dict:
        return value
    from samewise.jobs.options import equation

    return dict(equation(text, one.flag[2:], one.about.placeholder) for text in value)


def _limit_pools(threads: int | None) -> None:
    """Polars and NumPy size their own pools when they are imported."""
    if threads is not None:
        forms.THREADS.check("--threads", threads)
        os.environ["POLARS_MAX_THREADS"] = os.environ["OPENBLAS_NUM_THREADS"] = str(threads)
