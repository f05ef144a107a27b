"""Files as people save them give the clean file's result, through each job."""

import panels
import polars as pl
import pytest
from helpers import found_pairs, kinds, links_of, two_files

import samewise as sw
from samewise.jobs.demo import messy_people

pytestmark = pytest.mark.filterwarnings("ignore:.*is not in Unicode")
BORN = pl.col("birth_date").str.to_date(strict=False)


def clean(table):
    income = (pl.col("last_name").fill_null("").str.len_chars() * 7919.37 + 10_000).round(2)
    return table.with_columns(BORN.cast(pl.String), income=income)


def german_excel(table, folder):
    table = table.with_columns(BORN.dt.to_string("%d.%m.%Y"), pl.col("zip").cast(pl.Int64))
    text = "Mitglieder, Stand Mai\n\n" + table.write_csv(separator=";", decimal_comma=True)
    (folder / "t.csv").write_text(text, "cp1252", newline="\r\n")
    return folder / "t.csv"


def american_capitals(table, folder):
    table = table.with_columns(BORN.dt.to_string("%-m/%-d/%Y"))
    table = table.with_columns(pl.col(pl.String).str.to_uppercase().str.replace(".+", " $0  "))
    (folder / "t.txt").write_text(table.write_csv(separator="\t"), "utf-16")
    return folder / "t.txt"


def day_counts(table, folder):
    table.with_columns(BORN.cast(pl.Int32) + 25_569).write_excel(folder / "t.xlsx")
    return folder / "t.xlsx"


def pandas_floats(table, folder):
    table.with_columns(pl.col("zip").cast(pl.Float64)).write_csv(folder / "t.csv")
    return folder / "t.csv"


def nested_json(table, folder):
    place = ["address", "city", "zip"]
    table = table.with_columns(BORN.dt.epoch("ms"), home=pl.struct(place)).drop(place)
    table.write_json(folder / "t.json")
    return folder / "t.json"


SAVES = [german_excel, american_capitals, day_counts, pandas_floats, nested_json]


@pytest.fixture(scope="module")
def people():
    table = clean(messy_people(600, 4)[0])
    return table, sw.dedupe(table)


@pytest.fixture(scope="module")
def sides():
    left, right = map(clean, two_files(1200)[:2])
    return left, right, links_of(sw.link(left, right))


@pytest.mark.parametrize("save", SAVES)
def test_dedupe(people, save, tmp_path):
    table, expected = people
    result = sw.dedupe(save(table, tmp_path))
    assert kinds(result)["income"] == "number"
    assert sorted(kinds(result).values()) == sorted(kinds(expected).values())
    assert pairs(found_pairs(result)) == pairs(found_pairs(expected))


@pytest.mark.parametrize("save", SAVES)
def test_link_where_only_one_file_was_saved_so(sides, save, tmp_path):
    left, right, expected = sides
    assert pairs(links_of(sw.link(left, save(right, tmp_path)))) == pairs(expected)


@pytest.mark.parametrize("encoding", ["cp1251", "utf-16"])
def test_panel_in_cyrillic_with_lost_zeros(tmp_path, encoding):
    first = ["Ольга Иванова", "Сергей Кузнецов", "Наталья Соколова"]
    table = panels.filed(
        first, ["СОКОЛОВА, НАТАЛЬЯ", "Ольга Иванова", "Пётр Попов"], ein="012345678"
    )
    text = table.rename(str.upper).write_csv(separator=";")
    text = text.replace("012345678;2019", "12345678;2019.0")
    (tmp_path / "t.csv").write_text(f"Отчёт\n\n{text}", encoding)
    assert panels.people(tmp_path / "t.csv") == [0, 1, 2, 2, 0, 5]


def pairs(of_ids):
    return {frozenset(map(int, pair)) for pair in of_ids}
