"""A kind, a comparator and a blocking predicate of one's own, for the plates of cars."""

import polars as pl

import samewise as sw

# What a camera misreads.
LOOKALIKES = {"O": "0", "I": "1", "B": "8", "S": "5"}


def clean(plates: pl.Series) -> pl.Series:
    return plates.str.to_uppercase().str.replace_all(r"[^A-Z0-9]", "")


def likeness(one: pl.Series, other: pl.Series):
    """The comparator: it gets two series, and gives a number for each pair."""
    return sw.distances.jaro(one.str.replace_many(LOOKALIKES), other.str.replace_many(LOOKALIKES))


def ends(plates: pl.Series) -> pl.Series:
    """The predicate: two keys for each value, so that a slip at one end loses no pair."""
    plates = clean(plates).str.replace_many(LOOKALIKES)
    return pl.select(pl.concat_list(plates.str.head(3), plates.str.tail(3))).to_series()


sw.add_kind("plate", clean=clean, similarity=likeness, cuts=(0.99, 0.85))
sw.add_predicate("ends", ends)

sightings = pl.DataFrame(
    {
        "plate": ["KB-105 XS", "k8 1o5 x5", "TR-771 PL", "tr771pl", "MN-432 QA", "ZD-960 HE"],
        "make": ["Volvo", "Volvo", "Fiat", "Fiat", "Skoda", "Seat"],
    }
)
result = sw.dedupe(sightings, fields={"plate": "plate"}, block="ends(plate)")
print(result.table.select("plate", "entity_size").write_csv())
