"""Keyword arguments that are declared once, as the keys of a `TypedDict`.

A key's annotation holds its `Form` and its `About`. The checks, the defaults, the text of `help`
and the command's options all come from there. See `samewise.jobs.keywords`.
"""

from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass
from difflib import get_close_matches
from inspect import Parameter, cleandoc, signature
from itertools import groupby
from textwrap import fill
from typing import Any, NamedTuple, TypeVar, cast, get_args

from samewise.core.errors import SamewiseError

Function = TypeVar("Function", bound=Callable[..., Any])
Keywords = TypeVar("Keywords", bound=Mapping[str, object])

# The headings of options in help, in their order.
TOPICS = (
    *("Output", "Columns", "Filters", "Matching", "Estimate"),
    *("Learning", "Reuse", "Review", "Accuracy", "Scale"),
)


@dataclass(frozen=True)
class Form:
    """The values that an option takes."""

    # Ends the sentence "The option is ...".
    expected: str
    accepts: Callable[[Any], bool]
    # The type that the command parses. A `dict` is typed as repeated KEY=VALUE.
    typed_as: Any = str
    default: Any = None
    # Whether it names something that the job reads, and that no output may replace.
    is_input: bool = False
    choices: tuple[str, ...] = ()

    def check(self, name: str, value: object) -> None:
        if value is not None and not self.accepts(value):
            # Anything larger may hold records.
            plain = isinstance(value, str | int | float)
            shown = repr(value) if plain else f"this {type(value).__name__}"
            raise SamewiseError(f"{name} is {self.expected}, not {shown}.")


class About(NamedTuple):
    topic: str
    placeholder: str
    meaning: str


class Option(NamedTuple):
    keyword: str
    form: Form
    about: About

    @property
    def flag(self) -> str:
        name = self.keyword.removesuffix("s") if self.form.typed_as is dict else self.keyword
        return f"--{name.replace('_', '-')}"

    def differs(self, value: object) -> bool:
        """Whether a value asks for anything but the default."""
        if isinstance(value, list | tuple | dict):
            return bool(value)
        return value != self.form.default if isinstance(value, str | int | None) else True


class UnknownKeyword(SamewiseError, TypeError):
    """Also the error that Python raises for a keyword that a function lacks."""


def by_topic(options: Iterable[Option]) -> dict[str, Option]:
    """In the order of `TOPICS`. Of two with one keyword, the later counts."""
    named = {option.keyword: option for option in options}
    return dict(sorted(named.items(), key=lambda item: TOPICS.index(item[1].about.topic)))


def options_in(declared: type) -> dict[str, Option]:
    hints = declared.__annotations__
    return by_topic(Option(name, *hint.__metadata__) for name, hint in hints.items())


def options_of(function: Callable[..., Any]) -> dict[str, Option]:
    """Those of a function that takes `**keywords: Unpack[...]`."""
    (declared,) = get_args(function.__annotations__["keywords"])
    return options_in(declared)


def checked(function: Callable[..., Any], given: Keywords) -> Keywords:
    """A call's keywords, with the default for each that is left out or None."""
    options = options_of(function)
    complete = {name: option.form.default for name, option in options.items()}
    for name, value in given.items():
        if name not in options:
            called = function.__qualname__.removesuffix(".__init__")
            close = get_close_matches(name, options, n=1)
            cure = f"Did you mean {close[0]!r}?" if close else f"See help(samewise.{called})."
            raise UnknownKeyword(f"{called} has no option {name!r}. {cure}")
        form = options[name].form
        # A generator could be read only once.
        if isinstance(value, Iterator):
            value = list(value)
        form.check(name if form.typed_as is dict else options[name].flag, value)
        if value is not None:
            # NumPy's numbers cannot be written as JSON.
            complete[name] = form.typed_as(value) if form.typed_as in (int, float, bool) else value
    return cast(Keywords, complete)


def documented(function: Function) -> Function:
    """Spell out a function's `**keywords` for `help` and for completion in notebooks."""
    options, short = options_of(function).values(), signature(function)
    # Spelled out, the type of a table would fill the screen.
    *own, _ = (one.replace(annotation=one.empty) for one in short.parameters.values())
    spelled = [
        Parameter(o.keyword, Parameter.KEYWORD_ONLY, default=o.form.default) for o in options
    ]
    function.__signature__ = short.replace(parameters=own + spelled)  # type: ignore[attr-defined]
    lines = [cleandoc(function.__doc__ or "")]
    for topic, some in groupby(options, lambda option: option.about.topic):
        lines += ["", f"{topic}:", *map(_described, some)]
    function.__doc__ = "\n".join(lines)
    return function


def _described(option: Option) -> str:
    placeholder = option.about.placeholder
    if option.form.typed_as is dict:
        placeholder = f"{{{placeholder.replace('=', ': ')}}}"
    elif option.form.typed_as == list[str]:
        placeholder = f"[{placeholder}]"
    text = f"{option.keyword}={placeholder or True}: {option.about.meaning}"
    return fill(text, 88, initial_indent=" " * 4, subsequent_indent=" " * 8)
