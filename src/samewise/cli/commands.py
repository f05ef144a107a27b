"""The commands. They import their jobs when they run, so that `--help` is instant."""

from collections.abc import Callable
from typing import Annotated

from typer import Exit, Option, Typer

import samewise
from samewise.cli import inference, learning, linking, looking, panel, privacy, registry, review
from samewise.cli.usage import Command, Commands

# Each command with an example of its arguments, in the groups that `--help` shows.
_COMMANDS: dict[str, dict[Callable[..., None], str]] = {
    "Link": {
        linking.dedupe: "people.csv -o out.csv",
        linking.link: "survey.csv register.parquet -o links.csv",
        panel.panel: "board_members.csv -o linked.csv",
    },
    "Look and check": {
        looking.demo: "--rows 2000 -o demo.csv",
        looking.profile: "people.csv --block last_name+zip",
        looking.explain: "people.csv 17 203",
        looking.evaluate: "out.csv --truth truth.csv",
    },
    "Teach": {
        review.review: "people.csv --labels labels.csv",
        learning.label: "people.csv --labels labels.csv",
        learning.train: "a.csv b.csv --labels matches.csv --save-model m.json",
        panel.tune: "board_members.csv --truth truth.csv",
    },
    "Analyse linked data": {
        inference.regress: "links.csv 'right_income ~ left_age'",
        inference.crosstab: "links.csv left_sex right_employed",
    },
    "Link without showing who": {
        privacy.keygen: "-o project.key",
        privacy.encode: "a.csv --secret-file project.key --save-schema schema.json -o a.parquet",
        privacy.release: "links.csv a_payload.csv b_payload.csv --disclose income "
        "--quasi birth_date --quasi zip -o analysis.csv",
    },
}
_REGISTRY: dict[Callable[..., None], str] = {
    registry.add: "people.db january.csv -o january_ids.csv",
    registry.match: "people.db leads.csv -o known.csv",
    registry.sync: "people.db all_customers.csv --dry-run",
    registry.remove: "people.db 17 203",
    registry.export: "people.db -o everyone.parquet",
    registry.history: "people.db",
    registry.refit: "people.db --crosswalk changes.csv",
}

app = Typer(
    cls=Commands,
    no_args_is_help=True,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
    context_settings={"max_content_width": 100, "help_option_names": ["-h", "--help"]},
)


def _version(asked: bool) -> None:
    if asked:
        print(f"samewise {samewise.__version__}")
        raise Exit


@app.callback()
def _samewise(
    version: Annotated[
        bool, Option("--version", help="Show the version.", callback=_version)
    ] = False,
) -> None:
    """Find the records that describe the same person, organization, place or product."""


def _add(to: Typer, typed: str, commands: dict[Callable[..., None], str], group: str) -> None:
    for command, arguments in commands.items():
        example = f"{typed} {command.__name__} {arguments}"
        to.command(cls=Command, epilog=example, rich_help_panel=group)(command)


for _group, _commands in _COMMANDS.items():
    _add(app, "samewise", _commands, _group)
_registry = Typer(
    cls=Commands,
    no_args_is_help=True,
    rich_markup_mode=None,
    help="Keep records and entities that last, as data arrives.",
)
_add(_registry, "samewise registry", _REGISTRY, "Commands")
app.add_typer(_registry, name="registry", rich_help_panel="Link")
