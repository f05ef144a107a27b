"""Follows the manual's examples in the current folder, on made-up files of the names they use."""

import json
import re
import shlex
from functools import cache
from itertools import pairwise
from pathlib import Path

import openpyxl
import polars as pl
from panels import simulated

import samewise as sw
from samewise.cli.commands import app
from samewise.jobs.demo import messy_people
from samewise.tables import write_table


@cache
def everyone():
    """Some people have a second row, or more. `entity` says whose each row is."""
    table, truth = messy_people(3000, seed=1)
    return table.with_columns(entity=truth, turn=pl.int_range(pl.len()).over(truth))


def people():
    return everyone().drop("entity", "turn")


def side(turn):
    """The first or the second rows of some hundreds of people."""
    rows = everyone().filter(turn=turn).sort("entity")
    return rows.filter(pl.col("entity") < everyone()["entity"].quantile(0.3))


def listed(turn, **more):
    return side(turn).with_columns(**more).drop("entity", "turn")


def matches():
    return side(0).join(side(1), on="entity").select(left_id="id", right_id="id_right")


SCHOOLING = 8 + pl.col("entity").hash(1) % 13
INCOME = 2000 * SCHOOLING + pl.col("entity").hash(2) % 9000


def survey():
    region = pl.format("area {}", pl.col("entity") % 3)
    return listed(
        0, person="id", schooling=SCHOOLING, age=20 + pl.col("entity") % 50, region=region
    )


def tax():
    employed = pl.when(pl.col("entity") % 4 > 0).then(pl.lit("yes")).otherwise(pl.lit("no"))
    return listed(1, person="id", income=INCOME, employed=employed)


def customers(turn):
    name = pl.concat_str("first_name", "last_name", separator=" ")
    return listed(turn, name=name, updated=2020 + turn).drop("first_name", "last_name")


def interviews(turn):
    """With the columns that the examples of conditions name."""
    more = {"ssn": 10**8 + pl.col("entity"), "died": 2030, "interviewed": 2020}
    more |= {"occupation": pl.lit("baker"), "education": pl.lit("primary")}
    names = {"first_name": "first", "last_name": "last", "birth_date": "born"}
    return listed(turn, **more).rename(names)


def neighbours(turn, **more):
    """Of one age and district, so that a release has groups of five."""
    born = pl.col("birth_date").str.replace(r"\d{4}", "1980")
    return listed(turn, birth_date=born, zip=pl.col("zip").str.replace(r"^\d{3}", "100"), **more)


def boards():
    return simulated(40)[0].with_columns(ein9="ein")


def filters(turn):
    from test_clks import clks

    return {"clks": clks(listed(turn)[:150])}


# Each name, or names, and what makes such a file. A table is written in its name's format.
FILES = {
    "people.csv 2025.csv sqlite:///crm.db#people": people,
    "register/part.parquet exports/2025/all.csv people.parquet people/part.parquet": lambda: listed(
        0
    ),
    "truth.csv": lambda: everyone().select("id", "entity"),
    "2026.csv": lambda: people()[500:],
    "members.csv a.json": lambda: listed(0),
    "january.csv": lambda: people()[:400],
    "donors.xlsx b.xlsx leads.csv": lambda: listed(1),
    "all_customers.csv": lambda: people()[1:420],
    "survey.csv": survey,
    "tax.csv register.csv register.parquet": tax,
    "crm.csv": lambda: customers(0),
    "shop.csv": lambda: customers(1),
    "a.csv c.csv": lambda: interviews(0),
    "b.csv d.csv": lambda: interviews(1),
    "matches.csv": matches,
    "pairs.csv": lambda: matches().with_columns(probability=0.95),
    "patients.csv": lambda: neighbours(0, diagnosis=pl.format("J{}", pl.col("entity") % 9)),
    "claims.csv": lambda: neighbours(1, income=INCOME),
    "a_payload.csv": lambda: neighbours(0).select("id", "birth_date"),
    "b_payload.csv": lambda: neighbours(1, income=INCOME).select("id", "zip", "income"),
    "a_clks.json": lambda: filters(0),
    "b_clks.json": lambda: filters(1),
    "boards.csv board_members.csv duckdb:///boards.duckdb#seats": boards,
    "links.csv": lambda: sw.link(survey(), tax(), ignore=["schooling", "income"]).table,
    "out.csv 2025_out.csv": lambda: sw.dedupe(people()).table,
    "linked_last_year.csv": lambda: sw.link_panel(boards().filter(pl.col("taxyr") < 2021)).table,
}
MAKERS = {name: make for names, make in FILES.items() for name in names.split()}
# The files that a folder or a pattern stands for.
PARTS = {
    "register/": "register/part.parquet",
    "exports/**/*.csv": "exports/2025/all.csv",
    "people/*.parquet": "people/part.parquet",
}


def make(name, content=None):
    content = MAKERS[name]() if content is None else content
    if isinstance(content, dict):
        Path(name).write_text(json.dumps(content))
        return
    if "://" not in name:
        Path(name).parent.mkdir(parents=True, exist_ok=True)
    write_table(content, name)


def supply(words):
    """Make the files that these words name, unless an earlier example has."""
    for name in (PARTS.get(word, word) for word in words):
        if name in MAKERS and not Path(name).exists():
            make(name)


def fill_in(sheet):
    """Answer a review sheet with the truth."""
    entity = dict(everyone().select("id", "entity").rows())
    book = openpyxl.load_workbook(sheet)
    header, *lines = book.active.iter_rows()
    for line in lines:
        cells = {title.value: cell for title, cell in zip(header, line, strict=True)}
        left, right = (entity[int(cells[end].value)] for end in ("left_id", "right_id"))
        cells["label"].value = int(left == right)
    book.save(sheet)


def commands_in(block):
    """The arguments of each `samewise` command in a shell block."""
    lines = block.replace("\\\n", " ").splitlines()
    found = (re.search(r"(?:^|uv run [-\w ]*)samewise (.*)", line) for line in lines)
    return [shlex.split(one[1], comments=True) for one in found if one]


def run(arguments):
    after = dict(pairwise(arguments))
    supply(word for word in arguments if word != after.get("-o"))
    if arguments[0] in ("panel", "tune") and "--truth" in after:
        make(after["--truth"], simulated(40)[1])
    assert not app(arguments, prog_name="samewise", standalone_mode=False)
    if "--review-sheet" in after:
        fill_in(after["--review-sheet"])
    if "-o" in after and "://" not in after["-o"]:
        assert Path(after["-o"]).exists()
