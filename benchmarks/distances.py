"""Time samewise.distances beside RapidFuzz on made-up names.

    python benchmarks/distances.py [--pairs 1000000] [--repeats 5]

Both libraries get the number of threads that Polars uses; set POLARS_MAX_THREADS to change it.
"""

import argparse
import random
import string
import time
from collections.abc import Callable
from functools import partial
from typing import NamedTuple

import numpy as np
import polars as pl
from rapidfuzz.distance import OSA, DamerauLevenshtein, Jaro, JaroWinkler, Levenshtein
from rapidfuzz.process import cpdist

from samewise import distances

MEASURES: dict[str, tuple[Callable[..., object], Callable[..., float]]] = {
    "levenshtein": (distances.levenshtein, Levenshtein.distance),
    "damerau, restricted": (partial(distances.damerau, restricted=True), OSA.distance),
    "damerau": (distances.damerau, DamerauLevenshtein.distance),
    "jaro": (distances.jaro, Jaro.similarity),
    "jaro_winkler": (distances.jaro_winkler, JaroWinkler.similarity),
}


def make_pairs(count: int) -> tuple[list[str], list[str]]:
    """Distinct pairs of unequal full names: half are one slip apart, and half are unrelated."""
    rng = random.Random(0)
    syllables = [c + v + end for c in "bcdfghjklmnprstvw" for v in "aeiou" for end in ("", *"nrl")]
    words = ["".join(rng.choices(syllables, k=rng.randint(2, 3))).title() for _ in range(50_000)]
    words[::100] = [word + "é" for word in words[::100]]
    pairs: dict[tuple[str, str], None] = {}
    while len(pairs) < count:
        name, other = (" ".join(rng.choices(words, k=2)) for _ in range(2))
        if rng.random() < 0.5:
            at = rng.randrange(len(name))
            other = name[:at] + rng.choice(string.ascii_lowercase) + name[at + rng.randrange(2) :]
        if name != other:
            pairs[name, other] = None
    return [a for a, _ in pairs], [b for _, b in pairs]


def best_seconds(calls: list[Callable[[], object]], repeats: int) -> list[float]:
    """The calls take turns, so that a busy spell on the machine slows them all."""
    best = [float("inf")] * len(calls)
    for _ in range(repeats):
        for index, call in enumerate(calls):
            start = time.perf_counter()
            call()
            best[index] = min(best[index], time.perf_counter() - start)
    return best


class Timed(NamedTuple):
    theirs: float
    from_series: float
    from_lists: float


def time_all(pairs: int = 1_000_000, repeats: int = 5) -> dict[str, Timed]:
    lists, threads, timed = make_pairs(pairs), pl.thread_pool_size(), {}
    series = [pl.Series(names) for names in lists]
    for name, (ours, scorer) in MEASURES.items():
        calls: list[Callable[[], object]] = [
            partial(cpdist, *lists, scorer=scorer, workers=threads, dtype=np.float64),
            partial(ours, *series),
            partial(ours, *lists),
        ]
        # This also compiles the kernels before the clock starts.
        np.testing.assert_allclose(np.asarray(calls[1]()), np.asarray(calls[0]()), atol=1e-6)
        timed[name] = Timed(*best_seconds(calls, repeats))
    return timed


def main() -> None:
    parser = argparse.ArgumentParser(description="Time samewise.distances beside RapidFuzz.")
    parser.add_argument("--pairs", type=int, default=1_000_000)
    parser.add_argument("--repeats", type=int, default=5)
    options = parser.parse_args()
    print(f"{options.pairs:,} pairs, {pl.thread_pool_size()} thread(s), best of {options.repeats}")
    print(f"{'':20}{'RapidFuzz':>10}{'from Polars':>18}{'from lists':>18}")
    for name, (theirs, *times) in time_all(options.pairs, options.repeats).items():
        cells = "".join(f"{seconds * 1000:9.0f} ms {theirs / seconds:4.1f}x" for seconds in times)
        print(f"{name:20}{theirs * 1000:7.0f} ms{cells}")


if __name__ == "__main__":
    main()
