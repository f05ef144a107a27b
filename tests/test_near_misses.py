"""Small tables whose answer is plain to a person: what is alike, and yet not the same."""

import pandas as pd
import polars as pl
import pytest
from helpers import groups, links_of, table_of

import samewise as sw

PEOPLE = "first_name|last_name|dob|address"
TOM = ["Tom|Lee|1970-01-02|8 Ash Ln", "Thomas|Lee|1970-01-02|8 Ash Lane"]
CASES = {
    "twins": (
        "ABCC",
        PEOPLE,
        "Anna|Kos|2001-05-06|4 Pine Rd",
        "Maria|Kos|2001-05-06|4 Pine Rd",
        *TOM,
    ),
    "father and son": (
        "ABCC",
        PEOPLE,
        "Jan|Kos|1951-05-06|4 Pine Rd",
        "Jan|Kos|1983-11-21|4 Pine Rd",
        *TOM,
    ),
    "ages": (
        "ABC",
        "name|age|address",
        "John Kos|62|4 Pine Rd",
        "John Kos|30|4 Pine Rd",
        "Al Lee|41|9 Elm Rd",
    ),
    "a family's mailbox": (
        "ABC",
        "name|email|phone",
        "John Kos|kos@example.org|617-555-0134",
        "Mary Kos|kos@example.org|617-555-0134",
        "Al Lee|al@example.net|212-555-0176",
    ),
    "an unusual name and its company": (
        "ABCDE",
        "name|address",
        "Priya Patel|4 Pine Rd",
        "Priya Patel LLC|4 Pine Rd",
        "Mary Jones|5 Elm St",
        "Peter Brown|7 Ash St",
        "Acme Corp|1 Main St",
    ),
    "branches": (
        "AABCD",
        "name|address|city",
        "Java Hut Coffee|12 Oak Street|Reno",
        "Java Hut|12 Oak St|Reno",
        "Java Hut|900 Main St|Reno",
        "Java Hut|45 Elm Ave|Reno",
        "Joes Pizza|14 Oak St|Reno",
    ),
    "an author's books": (
        "ABCCD",
        "title|author",
        "Emma|Jane Austen",
        "Persuasion|Jane Austen",
        "Oliver Twist|Charles Dickens",
        "OLIVER TWIST|Dickens, Charles",
        "Bleak House|Charles Dickens",
    ),
    "sizes": (
        "ABBC",
        "title|price",
        "Orbit 13 phone 128GB blue|799",
        "Orbit 13 phone 256GB blue|899",
        "Orbit 13 Phone, 256 GB, Blue|895",
        "Zenith WH-1000 headphones|299",
    ),
    "flats": (
        "ABAC",
        "address",
        "12 Oak St Apt 4",
        "12 Oak St Apt 5",
        "12 Oak Street #4",
        "900 Main St",
    ),
    "mailboxes": (
        "ABAC",
        "email",
        "info@example.org",
        "info@example.net",
        "INFO@example.org",
        "carol@example.com",
    ),
    "phones": ("ABAC", "phone", "617-555-0134", "617-555-0135", "(617) 555 0134", "212-555-0199"),
    "words": ("ABAC", "fruit", "apple", "banana", "Apple", "pineapple"),
    "Korean": (
        "AABC",
        "name|dob",
        "김민준|1980-01-15",
        "김민준|1980-01-15",
        "김서연|1982-07-30",
        "이도윤|1991-03-09",
    ),
}


@pytest.mark.parametrize("case", CASES)
def test_small_tables(case):
    expected, *rows = CASES[case]
    assert groups(table_of(*rows)) == expected


def test_an_initial_does_not_bridge_two_people():
    table = table_of(
        "name|address",
        "John Kos|4 Pine Rd",
        "J Kos|4 Pine Rd",
        "Jane Kos|4 Pine Rd",
        "Al Lee|9 Elm Rd",
    )
    john, _, jane, _ = groups(table)
    assert john != jane


def test_a_link_is_not_forced_on_the_last_two_rows():
    others = ["Al Green|1980-01-15", "Bo Diaz|1972-11-30"]
    left, right = (
        table_of("name|dob", f"John Smith|{born}", *others) for born in ("1950-03-04", "1991-10-22")
    )
    assert links_of(sw.link(left, right)) == {(2, 2), (3, 3)}


NUMBERED = {
    "emails": {"email": "person{}@example.org"},
    "flats": {"address": "12 Oak Street Apt {}", "city": "Reno"},
    "invoices": {"invoice_no": "INV-7{}", "vendor": "Acme Inc"},
    "pseudonyms": {"first_name": "First{}", "last_name": "Last{}", "email": "user{}@example.org"},
}


@pytest.mark.parametrize("case", NUMBERED)
def test_things_that_are_numbered_in_turn(case):
    rows = [{name: text.format(i) for name, text in NUMBERED[case].items()} for i in range(1, 401)]
    result = sw.dedupe(pl.DataFrame(rows + rows[::5]))
    assert result.summary["entities"] == 400


def test_a_code_that_households_share_does_not_join_them(people):
    table = people[0].filter(people[1].is_first_distinct())
    table = table.with_columns(
        account=(pl.col("address").hash() % 900_000 + 100_000).cast(pl.String)
    )
    assert sw.dedupe(table).summary["entities"] >= table.height - 2


def test_a_model_in_memory_and_awkward_columns(people):
    table = people[0].head(200).drop("id").rename({"city": "^c.*$"})
    first = sw.dedupe(table)
    assert sw.dedupe(table, model=first.model).table.equals(first.table)
    assert sw.dedupe(table.to_pandas().assign(band=pd.cut(range(200), 3))).table.height == 200


def test_with_no_name_one_email_is_one_person_in_any_city(people):
    table = people[0].select("id", "email", "city").drop_nulls("email")
    result = sw.dedupe(table).table
    assert result.n_unique(["email", "entity_id"]) == table["email"].n_unique()
