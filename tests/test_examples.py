import random
import runpy
import subprocess
import sys
from pathlib import Path

import polars as pl
from helpers import f1

EXAMPLES = Path(__file__).parent.parent / "examples"


def directories(folder, name, seed):
    """Two lists of restaurants of which two thirds are in both."""
    draw = random.Random(seed)

    def word():
        return "".join(draw.choice("bdklmnprst") + draw.choice("aeiou") for _ in range(3)).title()

    places = [
        {
            "name": f"{word()} {draw.choice(['Grill', 'Cafe', 'Pizza'])}",
            "street_address": f"{draw.randrange(1, 400)} {draw.choice(['Elm', 'Oak'])} St.",
            "postal_code": str(draw.randrange(10001, 10030)),
            "phone": f"212{draw.randrange(2_000_000, 9_999_999)}",
            "latitude": 40.7 + draw.random() / 10,
            "longitude": -74 + draw.random() / 10,
        }
        for _ in range(120)
    ]
    table = pl.DataFrame(places).with_row_index("n")
    phone = pl.col("phone").str.replace(r"(...)(...)", "($1) $2-")
    right = table.tail(100).with_columns(
        phone=pl.when(pl.col("n") % 3 > 0).then(phone),
        name=pl.when(pl.col("n") % 4 > 0).then("name").otherwise("The " + pl.col("name")),
        latitude=pl.col("latitude") + 1e-4,
    )
    for side, rows in (("l", table.head(100)), ("r", right)):
        rows = rows.with_columns(id=pl.lit(side) + pl.col("n").cast(pl.String))
        rows.drop("n").write_json(folder / f"{name}_{side}.json")
    return {(f"l{n}", f"r{n}") for n in range(20, 100)}


def test_the_restaurant_study(tmp_path):
    matches, true = directories(tmp_path, "old", 1), directories(tmp_path, "new", 2)
    pl.DataFrame(sorted(matches), ["a_id", "b_id"], orient="row").write_csv(tmp_path / "m.csv")
    files = ["old_l.json", "old_r.json", "m.csv", "new_l.json", "new_r.json", "out.csv"]
    script = EXAMPLES / "restaurants.py"
    printed = subprocess.check_output([sys.executable, script, *files], cwd=tmp_path, text=True)
    assert "edited neighbours + forest" in printed
    found = pl.read_csv(tmp_path / "out.csv").select("left_id", "right_id")
    assert f1(set(found.rows()), true) > 0.95


def test_a_kind_a_comparator_and_a_predicate():
    result = runpy.run_path(str(EXAMPLES / "extending.py"))["result"]
    assert result.table["entity_size"].to_list() == [2, 2, 2, 2, 1, 1]
