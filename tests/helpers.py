from itertools import combinations

import polars as pl
from typer.main import get_command

import samewise as sw
from samewise.cli.commands import app
from samewise.jobs.demo import messy_people


def pairs_of(ids, groups):
    members = {}
    for row, group in zip(ids, groups, strict=True):
        members.setdefault(group, []).append(row)
    return {pair for rows in members.values() for pair in combinations(sorted(rows), 2)}


def found_pairs(result, id="id"):
    return pairs_of(result.table[id], result.table["entity_id"])


def links_of(result):
    return set(result.table.select("left_id", "right_id").rows())


def f1(found, true):
    return 2 * len(found & true) / (len(found) + len(true))


def dedupe_f1(table, truth, **options):
    return f1(found_pairs(sw.dedupe(table, **options)), pairs_of(table["id"], truth))


def two_files(rows=3000, seed=2):
    """Each person's first row, each person's second, and the true links."""
    table, truth = messy_people(rows, seed)
    table = table.with_columns(truth, turn=pl.int_range(pl.len()).over(truth))
    left, right = table.filter(turn=0), table.filter(turn=1)
    left = left.filter(pl.col("person") % 5 > 0)
    true = set(left.join(right, on="person").select("id", "id_right").rows())
    return left.drop("person", "turn"), right.drop("person", "turn"), true


def kinds(result):
    return {
        column: field["kind"]
        for field in result.summary["fields"].values()
        for column in field["columns"]
    }


def table_of(header, *rows):
    return pl.DataFrame([row.split("|") for row in rows], header.split("|"), orient="row")


def groups(table, **options):
    """The entities, as letters in order of appearance."""
    ids = sw.dedupe(table, **options).table["entity_id"].to_list()
    return "".join(chr(ord("A") + list(dict.fromkeys(ids)).index(one)) for one in ids)


def commands():
    """Every command, by what is typed after `samewise`."""
    found = dict(get_command(app).commands)
    return found | {f"registry {name}": one for name, one in found.pop("registry").commands.items()}
