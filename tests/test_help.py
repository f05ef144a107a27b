"""The commands read as one product. Their examples are run in test_docs.py."""

import os
import shutil
import subprocess
import sys
from collections import defaultdict
from pathlib import Path

import pytest
from helpers import commands
from typer.testing import CliRunner

import samewise as sw
from samewise.cli.commands import app


def test_an_option_is_the_same_in_every_command():
    shapes = defaultdict(set)
    for command in commands().values():
        for one in command.params:
            if one.param_type_name == "option":
                shapes[one.opts[0]].add((*one.opts, one.metavar, one.rich_help_panel))
    # The method of `regress` is an estimator, and elsewhere a scorer.
    assert {flag for flag, found in shapes.items() if len(found) > 1} == {"--method"}


@pytest.mark.parametrize("name", ["", "registry", *commands()])
def test_help_explains_and_shows_no_python_type(name):
    shown = CliRunner().invoke(app, [*name.split(), "--help"])
    assert shown.exit_code == 0
    assert not any(f"<{kind}" in shown.stdout for kind in ("bool", "str", "int", "float"))
    if command := commands().get(name):
        assert command.epilog in shown.stdout
        assert all(one.help for one in command.params)
        panels = [one.rich_help_panel for one in command.params]
        assert max(map(panels.count, panels)) <= 18


def test_help_waits_for_no_heavy_library(command):
    imported = command("dedupe", "--help", PYTHONPROFILEIMPORTTIME="1").stderr.split()
    assert "typer" in imported
    assert not {"polars", "numpy", "numba", "rich"} & set(imported)


@pytest.mark.skipif(not shutil.which("bash"), reason="needs bash")
def test_bash_completes_commands_options_and_values(tmp_path):
    script = """
        eval "$(samewise --show-completion)"
        function=$(complete -p samewise | grep -o '_samewise[a-z_]*')
        tab() {
            COMP_WORDS=("$@") COMP_CWORD=$(($# - 1))
            $function samewise && echo "${COMPREPLY[@]}"
        }
        tab samewise ded
        tab samewise registry add people.db --cross
        tab samewise link --cardinality one
    """
    path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
    shown = subprocess.check_output(["bash", "-c", script], env=os.environ | {"PATH": path})
    assert shown.decode().splitlines() == ["dedupe", "--crosswalk", "one-to-one one-to-many"]


@pytest.mark.parametrize("name", sw.__all__)
def test_a_public_name_has_a_docstring_of_its_own(name):
    text = getattr(sw, name).__doc__
    assert text
    assert not text.startswith(f"{name}("), "this one was made up by dataclass"
