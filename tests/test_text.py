"""Businesses, products and other records that are mostly words."""

from itertools import pairwise

import numpy as np
import polars as pl
import pytest
from helpers import f1, found_pairs, links_of, pairs_of

import samewise as sw


def words(count, rng):
    syllables = [c + v for c in "bdfgklmnprstvz" for v in "aeiou"]
    return ["".join(rng.choice(syllables, rng.integers(2, 5))) for _ in range(count)]


def catalogues(families=300, seed=0):
    """Two shops' lists of the same products, which come in families that differ by one code."""
    rng = np.random.default_rng(seed)
    brands, nouns, left, right = words(20, rng), words(400, rng), [], []
    for _ in range(families):
        brand, name, series = rng.choice(brands), list(rng.choice(nouns, 4)), words(1, rng)[0][:3]
        for number in rng.choice(900, 3, replace=False) + 100:
            left.append((len(left), f"{brand} {' '.join(name)} {series}-{number}"))
            other = [*rng.permutation(name)[:3], rng.choice(nouns)]
            right.append((len(right), f"{series}{number} {' '.join(other)}", str(brand)))
    return (
        pl.DataFrame(left, ["id", "title"], orient="row"),
        pl.DataFrame(right, ["id", "title", "maker"], orient="row"),
    )


LEFT, RIGHT = catalogues()
TRUE = {(i, i) for i in range(900)}


def test_products_are_told_from_their_family():
    assert f1(links_of(sw.link(LEFT, RIGHT)), TRUE) > 0.98


def test_a_catalogue_without_duplicates_is_left_alone():
    assert len(found_pairs(sw.dedupe(RIGHT))) < 18


def test_unique_within_keeps_a_source_s_rows_apart():
    shops = [LEFT, RIGHT.with_columns(pl.col("id") + 1000), LEFT.with_columns(pl.col("id") + 2000)]
    result = sw.dedupe(shops, unique_within="source")
    assert result.table.select("entity_id", "source").is_unique().all()
    ids = result.table["id"]
    assert f1(found_pairs(result), pairs_of(ids, ids % 1000)) > 0.97


@pytest.mark.parametrize("resolver", ["average", "components", "dbscan"])
def test_unique_within_a_column(people, resolver):
    table = people[0].with_columns(wave=pl.col("id") % 3)
    result = sw.dedupe(table, unique_within="wave", resolver=resolver).table
    assert result.select("entity_id", "wave").is_unique().all()
    assert result["entity_size"].max() == 3


@pytest.mark.parametrize(
    "rule",
    ["similar(title)", "similar(title, 5)", "minhash(title, 0.1)", "canopy(title, 0.25, 0.9)"],
)
def test_searches_find_what_exact_keys_cannot(rule):
    result = sw.link(LEFT, RIGHT, block=rule)
    assert f1(links_of(result), TRUE) > 0.95
    assert result.summary["candidate_pairs"] < 900 * 900 / 20


def test_minhash_keeps_to_its_threshold():
    def tokens(title):
        parts = title.replace("-", " ").split()
        return {*parts, *pairwise(parts)}

    sets = [tokens(title) for title in LEFT["title"]]
    exact = sum(len(a & b) >= 0.5 * len(a | b) for i, a in enumerate(sets) for b in sets[:i])
    found = sw.profile(LEFT, block="minhash(title, 0.5)").blocking["pairs"][0]
    assert 0.95 * exact <= found <= exact


def test_a_later_pass_sees_only_the_unlinked(people):
    table, true = people[0], pairs_of(people[0]["id"], people[1])
    first, both, later = (
        sw.dedupe(table, block=["email", *more]) for more in ([], ["city"], ["later:city"])
    )
    assert f1(found_pairs(later), true) > f1(found_pairs(first), true) + 0.2
    assert later.summary["candidate_pairs"] < 0.8 * both.summary["candidate_pairs"]


@pytest.mark.parametrize(
    "rule",
    [
        "similar(title, 0.5)",
        "minhash(title, 7)",
        "canopy(title, .9, .2)",
        "id+similar(title)",
        "similar(titel)",
    ],
)
def test_a_search_that_makes_no_sense_is_refused(rule):
    with pytest.raises(sw.SamewiseError, match="rule"):
        sw.dedupe(LEFT, block=rule)


FIRMS = pl.DataFrame(
    {
        "id": range(6),
        "company": [
            "International Business Machines",
            "I.B.M. Corp",
            "Big Blue",
            "Tours by Big Bluebird Travel",
            "Acme Inc",
            "Globex",
        ],
        "phone": ["914-499-1900"] * 2 + [None, "212-555-0101", "212-555-0177", "646-555-0142"],
    }
)


def test_an_acronym_is_evidence():
    assert found_pairs(sw.dedupe(FIRMS)) == {(0, 1)}


def test_aliases_join_whole_words(tmp_path):
    aliases = pl.DataFrame(
        {"name": ["IBM", "ibm"], "alias": ["BIG BLUE", "International Business Machines"]}
    )
    result = sw.dedupe(FIRMS, aliases=aliases, save_model=tmp_path / "model.json")
    assert found_pairs(result) == {(0, 1), (0, 2), (1, 2)}
    assert result.table["company"].equals(FIRMS["company"])
    with pytest.raises(sw.SamewiseError, match="--aliases"):
        sw.dedupe(FIRMS, model=tmp_path / "model.json")
