"""The examples of the manual and of `--help` run. tests/manual.py makes the files they name."""

import gc
import io
import os
import re
import shutil
from pathlib import Path
from unittest.mock import patch

import manual
import pytest
from helpers import commands
from test_shards import spark  # noqa: F401

import samewise as sw
from samewise.jobs.keywords import OPTIONS
from samewise.tables import write_table

ROOT = Path(__file__).parent.parent
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
BLOCK = re.compile(r"```(python|sh)\n(.*?)```", re.S)


def anchors(page):
    headings = re.findall(r"^#+ (.*)", BLOCK.sub("", page.read_text()), re.M)
    return {re.sub(r"[^\w -]", "", one.lower()).replace(" ", "-") for one in headings}


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    for file, heading in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", page.read_text()):
        target = page.parent / file if file else page
        assert target.exists()
        assert not heading or heading in anchors(target), f"{file}#{heading}"


@pytest.fixture
def desk(tmp_path, monkeypatch):
    """An empty folder, and a reader who answers one question and closes the review page."""
    monkeypatch.chdir(tmp_path)
    shutil.copytree(ROOT / "examples", "examples")
    monkeypatch.setattr("sys.stdin", io.StringIO("u\nf\n"))
    monkeypatch.setattr("webbrowser.open", lambda _: None)
    monkeypatch.setattr("samewise.web.server.serve", lambda *_: None)
    # `--threads` sets variables, and `review` freezes the collector.
    with patch.dict(os.environ):
        yield
    gc.unfreeze()


def on_our_servers(word, request):
    """An example's server gives way to one that the tests start."""
    if word.startswith("spark://"):
        return "local[2]"
    if word.startswith("postgresql://"):
        server, table = request.getfixturevalue("postgres_url"), word.partition("#")[2]
        if not table:
            with sw.Registry(server) as registry:
                registry.add(manual.listed(0))
            return server
        write_table(manual.tax(), url := f"{server}#{table.rpartition('.')[2]}")
        return url
    assert not re.search(r"://[^/]", word), f"No server stands in for {word}"
    return word


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_a_page_can_be_followed_from_top_to_bottom(page, desk, request):
    names = {}
    for language, block in BLOCK.findall(page.read_text()):
        if re.search(r"--engine spark|--master|pyspark", block):
            rows = manual.listed(0).cast({"id": str}).to_arrow()
            request.getfixturevalue("spark").createDataFrame(rows).createOrReplaceTempView("people")
        if language == "python":
            assert not re.search(r"://\w", block), "Python examples name no server"
            manual.supply(re.findall(r'"([^"\n]+)"', block))
            exec(block, names)
        for arguments in manual.commands_in(block) if language == "sh" else ():
            manual.run([on_our_servers(word, request) for word in arguments])


def test_each_command_has_an_example_that_works(desk):
    for name, command in commands().items():
        assert command.epilog.startswith(f"samewise {name} ")
        manual.run(*manual.commands_in(command.epilog))


def test_the_reference_has_every_command_and_public_name():
    text = (ROOT / "docs" / "reference.md").read_text()
    assert set(re.findall(r"^\| `samewise ([a-z ]+?)(?: [-A-Z\[].*?)?`", text, re.M)) == {
        *commands()
    }
    assert set(re.findall(r"`sw\.(\w+)", text)) == set(sw.__all__)


def test_the_page_of_options_has_those_of_the_jobs_and_no_other():
    rows = re.findall(r"^\| (`-.*?) \|", (ROOT / "docs" / "options.md").read_text(), re.M)
    flags = {option.flag for option in OPTIONS.values()} - {"--progress"} | {"--quiet"}
    assert set(re.findall(r"--[a-z-]+", " ".join(rows))) == flags


def test_every_option_of_every_command_is_in_the_manual():
    mentioned = set(re.findall(r"--?[a-z-]+", " ".join(page.read_text() for page in PAGES)))
    missing = {
        f"{name} {parameter.opts[0]}"
        for name, command in commands().items()
        for parameter in command.params
        if parameter.param_type_name == "option"
        and mentioned.isdisjoint(parameter.opts + parameter.secondary_opts)
    }
    assert not missing
