"""A made-up, messy list of people, for trying samewise where the truth is known."""

import numpy as np
import polars as pl

from samewise.core.arrays import Array

# A given name, its nickname, and the sex that usually bears it.
_GIVEN = (
    "Robert Bob M,William Bill M,James Jim M,Michael Mike M,Thomas Tom M,Joseph Joe M,"
    "Daniel Dan M,Anthony Tony M,Richard Rick M,Edward Ed M,Samuel Sam M,Andrew Andy M,"
    "Omar Omar M,Luis Luis M,Wei Wei M,Ravi Ravi M,Peter Pete M,Nicholas Nick M,Kofi Kofi M,"
    "Elizabeth Liz F,Margaret Peggy F,Katherine Kate F,Jennifer Jenny F,Susan Sue F,"
    "Patricia Pat F,Deborah Debbie F,Rebecca Becky F,Victoria Vicky F,Christine Chris F,"
    "Amina Amina F,Sofia Sofia F,Mei Mei F,Priya Priya F,Zoë Zoe F,Barbara Barb F,Ingrid Ingrid F"
).split(",")
_STARTS = (
    "Ash Bar Bel Black Brook Cal Cran Dal Dun El Fair Fen Gar Glen Hal Hart Hol Kel Kings Lang "
    "Mar Mel Mor Nor Oak Pem Quin Rad Red Ros Stan Thorn Under Wal West Whit Win Wood Yar Zel"
).split()
_ENDS = (
    "by cott dale den field ford ham hurst land ley low man more ridge son stead ton well"
).split()


def _typos(values: pl.Series, hit: Array, rng: np.random.Generator) -> pl.Series:
    """Swap two neighbouring characters, or drop one, in the values that are `hit`."""
    text, at = pl.lit(values), pl.lit(pl.Series(rng.random(len(values))))
    at = (at * (text.str.len_chars() - 2)).cast(pl.Int64) + 1
    swapped = pl.when(pl.Series(rng.random(len(values)) < 0.5)).then(text.str.slice(at, 1))
    pieces = text.str.head(at), text.str.slice(at + 1, 1), swapped, text.str.slice(at + 2)
    mistyped = pl.concat_str(pieces, ignore_nulls=True)
    return pl.select(pl.when(pl.Series(hit)).then(mistyped).otherwise(text)).to_series()


def messy_people(rows: int, seed: int = 0, repeats: float = 0.35) -> tuple[pl.DataFrame, pl.Series]:
    """People in households, with about a share `repeats` of rows repeating one; and who each is."""
    rng = np.random.default_rng(seed)

    def pick(choices: list[str], count: int) -> pl.Series:
        return pl.Series(choices).gather(rng.integers(len(choices), size=count))

    def digits(low: int, high: int, count: int) -> pl.Series:
        return pl.Series(rng.integers(low, high, size=count)).cast(pl.String)

    def word(count: int) -> pl.Series:
        return (
            pick(_STARTS, count)
            + pick(["", "", "", "a", "e", "er", "ing"], count)
            + pick(_ENDS, count)
        )

    people = max(1, round(rows * (1 - repeats)))
    homes, towns = people // 2 + 1, people // 300 + 8
    who = rng.permutation(np.append(np.arange(people), rng.integers(people, size=rows))[:rows])
    family = rng.integers(homes, size=people)[who]
    again = pl.Series(who).is_first_distinct().not_().to_numpy()
    home = np.where(again & (rng.random(rows) < 0.12), rng.integers(homes, size=rows), family)
    town = rng.integers(towns, size=homes)[home]

    def some(share: float) -> Array:
        return rng.random(rows) < share

    given = pick(_GIVEN, people).gather(who).str.split(" ")
    first, last = given.list.get(0), word(homes).gather(family)
    born = pl.Series(rng.integers(-12_000, 13_000, size=people)[who] + some(0.03)).cast(pl.Date)
    street = (digits(1, 900, homes) + " " + word(homes)).gather(home)
    mailbox = first.str.head(1) + last + digits(1, 999, people).gather(who)
    phone = (
        digits(201, 990, people) + "-" + digits(200, 999, people) + "-" + digits(1000, 9999, people)
    )
    columns = {
        "first_name": (given.list.get(1).zip_with(pl.Series(some(0.15)), first), 0.05, 0.01),
        "last_name": (last, 0.05, 0.01),
        "birth_date": (born.cast(pl.String), 0, 0.08),
        "sex": (given.list.get(2), 0, 0.05),
        "address": (street + pick([" Street", " St", " St."], rows), 0.06, 0.08),
        "city": (word(towns).gather(town), 0.03, 0.05),
        "zip": (digits(1000, 99_000, towns).str.zfill(5).gather(town), 0.01, 0.08),
        "phone": (phone.gather(who), 0.02, 0.35),
        "email": (mailbox.str.to_lowercase() + "@example.org", 0, 0.45),
    }
    table = pl.DataFrame(
        {
            name: _typos(values, some(typos), rng).set(pl.Series(some(gaps)), None)
            for name, (values, typos, gaps) in columns.items()
        }
    )
    return table.with_row_index("id", offset=1), pl.Series("person", who)
