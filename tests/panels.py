"""Panels for the tests to link."""

import random
from string import ascii_uppercase

import polars as pl

import samewise as sw

OTHERS = ["GRACE OKAFOR", "HENRY LINDQVIST", "IRENE PAPPAS", "WALTER DUBOIS", "NORA TANAKA"]
_GIVEN = {
    **{"ROBERT": "BOB", "MARGARET": "PEGGY", "WILLIAM": "BILL", "SUSAN": "SUE", "JAMES": "JIM"},
    **{"RICHARD": "DICK", "DEBORAH": "DEBBIE", "THOMAS": "TOM", "PATRICIA": "PATTY"},
    **{name: name for name in "HELEN OSCAR IVAN LAURA FELIX CARMEN GORDON YVONNE AUDREY".split()},
}


def filed(*boards, ein="12-3456789", others=()):
    """One organization's boards, a year each from 2018. `others` sit on them all."""
    rows = [(ein, 2018 + year, name) for year, board in enumerate(boards) for name in board]
    rows += [(ein, 2018 + year, name) for year in range(len(boards)) for name in others]
    return pl.DataFrame(rows, ["ein", "taxyr", "name"], orient="row")


def people(table, **options):
    """For each row, the first row that has its id."""
    ids = sw.link_panel(table, **options).table["EMP_ID"].to_list()
    return [ids.index(one) for one in ids]


def linked(one, other, **options):
    return people(filed([one], [other], others=OTHERS), **options)[1] == 0


def surname(rng):
    return "".join(rng.choice("BCDFGHKLMNPRSTVWZ") + rng.choice("AEIOU") for _ in range(4))


def simulated(orgs=120, years=4, seed=0):
    """Boards whose members leave, and are respelled; every fifth is a family's. And the truth."""
    rng, rows, born = random.Random(seed), [], iter(range(10**9))
    for org in range(orgs):
        family = surname(rng) if org % 5 == 0 else None
        unused = rng.sample(sorted(_GIVEN), len(_GIVEN))
        board = [None] * 6
        for year in range(2018, 2018 + years):
            for seat, member in enumerate(board):
                if member is None or (unused and rng.random() < 0.15):
                    board[seat] = member = (next(born), unused.pop(), family or surname(rng))
                person, first, last = member
                if rng.random() < 0.15:
                    first = _GIVEN[first]
                elif rng.random() < 0.05:
                    last = last[:5] + rng.choice(ascii_uppercase) + last[6:]
                title = "CHAIR" if seat == 0 else "DIRECTOR"
                rows.append((f"{org + 10**7:09}", year, f"{first} {last}", title, person))
    names = ["ein", "taxyr", "name", "title.standard", "entity"]
    table = pl.DataFrame(rows, names, orient="row").with_row_index("id")
    return table.drop("entity"), table.select("id", "entity")
