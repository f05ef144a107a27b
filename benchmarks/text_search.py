"""How the time to deduplicate business names grows, and how many true pairs search keeps.

python benchmarks/text_search.py [ROWS ...]
"""

import sys
from time import perf_counter

import numpy as np
import polars as pl

import samewise as sw
from samewise.analysis.accuracy import of_entities

TRADES = "Bakery Motors Holdings Dental Logistics Consulting Pharmacy Studio Farms Electric".split()


def businesses(rows: int, seed: int = 0) -> tuple[pl.DataFrame, pl.Series]:
    """Names of three words with Zipf's frequencies; a fifth are copies with a word moved or cut."""
    rng = np.random.default_rng(seed)
    firms = rows * 4 // 5
    syllables = pl.Series(
        [a + b + c for a in "bcdfghklmnprstvw" for b in "aeiou" for c in ("", *"lnrs")]
    )
    pieces = [syllables.gather(rng.integers(len(syllables), size=200_000)) for _ in range(3)]
    vocabulary = pieces[0] + pieces[1] + pieces[2].set(pl.Series(rng.random(200_000) < 0.5), "")
    who = np.append(np.arange(firms), rng.choice(firms, rows - firms, replace=False))
    ranks = (20 * 10_000 ** rng.random((3, firms))).astype(int) - 20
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


def main() -> None:
    sw.dedupe(businesses(2000)[0])
    print(f"{'rows':>10} {'seconds':>8} {'pairs':>12} {'true pairs kept':>18} {'F1':>6}")
    for rows in map(int, sys.argv[1:] or (100_000, 1_000_000)):
        table, truth = businesses(rows)
        started = perf_counter()
        result = sw.dedupe(table)
        seconds = perf_counter() - started
        # Only the pairs that scored above one in a thousand are listed, so this is a lower bound.
        ends = (truth.gather(result.pairs[end]) for end in ("left_id", "right_id"))
        kept = (next(ends) == next(ends)).sum()
        accuracy = of_entities(result.table["entity_id"], truth)
        print(
            f"{rows:>10,} {seconds:>8.1f} {result.summary['candidate_pairs']:>12,} "
            f"{kept / accuracy.true:>18.1%} {accuracy.f1:>6.3f}"
        )


if __name__ == "__main__":
    main()
