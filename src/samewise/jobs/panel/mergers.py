"""Organizations that continue under another EIN."""

import polars as pl

from samewise.fields import organization

# How many years may pass between the last filing under one EIN and the arrival under another.
_LAPSE = 2
# A name that arrives on more boards than this in one year says nothing.
_COMMON = 50
_ALIKE = 0.5


def _name_similarity(pairs: pl.DataFrame, names: pl.DataFrame) -> pl.DataFrame:
    """The cosine between the words of the two names, of which the rarer weigh more."""
    core = organization.clean(names["org_name"], "organization")["value"]
    words = names.select("org", word=core.str.split(" ")).explode("word").drop_nulls().unique()
    rarity = (1 + len(names) / pl.len().over("word")).log()
    words = words.filter(pl.col("word") != "").sort("org", "word").with_columns(weight=rarity)
    words = words.with_columns(pl.col("weight") / (pl.col("weight") ** 2).sum().over("org").sqrt())
    shared = pairs.join(words, on="org").join(
        words, left_on=["successor", "word"], right_on=["org", "word"]
    )
    cosine = (pl.col("weight") * pl.col("weight_right")).sort().sum().round(3)
    found = shared.group_by("org", "successor").agg(name_similarity=cosine)
    return pairs.join(found, on=["org", "successor"], how="left").fill_null(0)


def find_mergers(seats: pl.DataFrame) -> pl.DataFrame:
    """From rows of `org`, `year`, `person` and `org_name`: each `org` that has a `successor`.

    An organization continues where, as its filings end, its last board arrives on another's. People
    who sat on both all along do not count, so sister organizations stay apart.
    """
    year = pl.col("year")
    seats = seats.with_columns(first=year.min().over("org"), last=year.max().over("org"))
    leaving = seats.filter(year == pl.col("last"), year < year.max()).unique(["org", "person"])
    leaving = leaving.select("org", "person", "first", "last", seats=pl.len().over("org"))
    arriving = seats.group_by("person", successor="org").agg(year.min(), goes_on=pl.max("last"))
    moved = leaving.join(
        arriving.filter(pl.len().over("person", "year") <= _COMMON), on="person"
    ).filter(
        year.is_between(pl.col("last"), pl.col("last") + _LAPSE),
        year > pl.col("first"),
        pl.col("goes_on") > pl.col("last"),
    )
    pairs = moved.group_by("org", "successor").agg(year.min(), pl.max("seats"), shared=pl.len())
    names = seats.select("org", "year", "org_name").drop_nulls().unique()
    names = names.sort("year", "org_name").group_by("org").agg(pl.last("org_name"))
    shared, share = pl.col("shared"), pl.col("shared") / pl.col("seats")
    alike = (pl.col("name_similarity") >= _ALIKE) & (shared >= 2) & (share >= 0.25)
    return (
        _name_similarity(pairs, names)
        .filter(alike | ((shared >= 4) & (share >= 2 / 3)))
        .sort("org", "shared", "name_similarity", "successor")
        .unique("org", keep="last", maintain_order=True)
    )
