"""Tables of several sorts at any size, each with the entity of every row."""

from functools import partial
from pathlib import Path

import numpy as np
import polars as pl

from samewise.jobs.demo import messy_people as people
from samewise.tables import write_table

Made = tuple[pl.DataFrame, pl.Series]

TRADES = "Bakery Motors Holdings Dental Logistics Consulting Pharmacy Studio Farms Electric".split()
TITLES = ("President", "Treasurer", "Secretary", "Director")
ALPHABETS = {
    "cyrillic": "абцдефгхижклмнопщрстувшчыз",
    "greek": "αβψδεφγηιξκλμνοπθρστυωϊχάζ",
    "arabic": "ابثدعفغهيجكلمنوحقرستصشضخطز",
}


def _vocabulary(rng: np.random.Generator) -> pl.Series:
    syllables = pl.Series(
        [a + b + c for a in "bcdfghklmnprstvw" for b in "aeiou" for c in ("", *"lnrs")]
    )
    pieces = [syllables.gather(rng.integers(len(syllables), size=200_000)) for _ in range(3)]
    return pieces[0] + pieces[1] + pieces[2].set(pl.Series(rng.random(200_000) < 0.5), "")


def _zipf(rng: np.random.Generator, shape: tuple[int, int]) -> np.ndarray:
    return (20 * 10_000 ** rng.random(shape)).astype(int) - 20


def boards(rows: int, seed: int = 0) -> Made:
    """Boards of ten people, each of whom is listed in about five years."""
    table, who = people(rows, seed, repeats=0.8)
    return table.select(
        "id",
        ein=100_000_000 + who // 10,
        taxyr=2010 + pl.int_range(pl.len()).over(pl.lit(who)),
        name=pl.concat_str("first_name", "last_name", separator=" ", ignore_nulls=True),
        title=pl.Series(TITLES).gather((who % 10).clip(0, len(TITLES) - 1)),
    ), who


def businesses(rows: int, seed: int = 0) -> Made:
    """Names of three words with Zipf's frequencies; a fifth are copies with a word moved or cut."""
    rng = np.random.default_rng(seed)
    firms = rows * 4 // 5
    vocabulary = _vocabulary(rng)
    who = np.append(np.arange(firms), rng.choice(firms, rows - firms, replace=False))
    ranks = _zipf(rng, (3, firms))
    a, b, c = (vocabulary.gather(rank[who]) for rank in ranks)
    trade = pl.Series(TRADES).gather(rng.integers(len(TRADES), size=firms)[who])
    ways = [
        pl.concat_str(words, separator=" ")
        for words in (
            (a, b, c, trade),
            (c, a, b, trade),
            (a.str.slice(1), b, c),
            (b, a + "s", c.str.head(-1), trade),
        )
    ]
    way = pl.Series(np.append(np.zeros(firms, int), rng.integers(1, 4, size=rows - firms)))
    names = pl.select(
        company=pl.coalesce(pl.when(way == i).then(text) for i, text in enumerate(ways))
    )
    return names.with_row_index("id"), pl.Series(who)


def long_texts(rows: int, seed: int = 0) -> Made:
    """Abstracts of 100 words; a fifth are copies with a tenth of their words changed."""
    rng = np.random.default_rng(seed)
    vocabulary, texts = _vocabulary(rng), rows * 4 // 5
    who = np.append(np.arange(texts), rng.choice(texts, rows - texts, replace=False))
    changed = (np.arange(rows) >= texts) & (rng.random((100, rows)) < 0.1)
    ranks = np.where(changed, _zipf(rng, (100, rows)), _zipf(rng, (100, texts))[:, who])
    table = pl.select(abstract=pl.concat_str(map(vocabulary.gather, ranks), separator=" "))
    return table.with_row_index("id"), pl.Series(who)


def wide(rows: int, seed: int = 0) -> Made:
    """People with the answers to a survey of 100 questions, which say nothing of who they are."""
    table, who = people(rows, seed)
    rng = np.random.default_rng(seed + 1)
    answers = (pl.Series(f"q{n}", rng.integers(2 + n * n, size=rows)) for n in range(100))
    return table.hstack(list(answers)), who


def in_alphabet(letters: str, rows: int, seed: int = 0) -> Made:
    """People whose names and places are written in another alphabet, letter for letter."""
    table, who = people(rows, seed)
    spelled = dict(zip("abcdefghijklmnopqrstuvwxyz", letters, strict=True))
    worded = pl.col("first_name", "last_name", "address", "city").str.to_lowercase()
    return table.with_columns(worded.str.replace_many(spelled).str.to_titlecase()), who


def chinese(rows: int, seed: int = 0) -> Made:
    """People with a surname of one character among 300, and a given name of two."""
    table, who = people(rows, seed)
    rng = np.random.default_rng(seed + 1)
    characters = pl.Series([chr(0x4E00 + 7 * n) for n in range(2000)])
    drawn = (3 * np.array([[100], [600], [600]]) ** rng.random((3, rows))).astype(int)[:, who]
    drawn[2] += rng.random(rows) < 0.05
    name = pl.concat_str(map(characters.gather, drawn))
    return table.select("id", name.alias("name"), pl.exclude("id", "first_name", "last_name")), who


SORTS = {
    "people": people,
    "boards": boards,
    "businesses": businesses,
    "long_texts": long_texts,
    "wide": wide,
    **{name: partial(in_alphabet, letters) for name, letters in ALPHABETS.items()},
    "chinese": chinese,
}


def save(table: pl.DataFrame, folder: Path, suffix: str) -> dict[str, Path]:
    """Files of `all` the rows, and of a `left` and a `right` half to link."""
    folder.mkdir(exist_ok=True)
    tables = {"all": table, "left": table[::2], "right": table[1::2]}
    files = {name: folder / f"{name}.{suffix}" for name in tables}
    for name, path in files.items():
        write_table(tables[name], path)
    return files
