"""A second search for some records' matches, to count those that blocking missed.

Blocking is the first capture. The second pairs each probed record with all who share one of its
rarer values, and the share of the known links that it finds again says how much it misses itself.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import polars as pl

from samewise.core.arrays import Bools, Indices
from samewise.core.pairs import Pairs, Shape, once_each, ordered, places_in

_PROBES, _MOST_PAIRS = 1000, 20_000
# A value that more records than this share is never followed.
_CROWD = 100
# A floor on the recapture rate, so that no pair found stands for more than ten.
_LEAST_RATE = 0.1


@dataclass(frozen=True)
class Recapture:
    pairs: Pairs
    # The share of the records that were probed, and of their links that were found again.
    probed: float
    rate: float


def _holders(codes: Indices, probed: Bools) -> pl.DataFrame:
    """The records that have a probed record's code, with how many have it."""
    wanted = np.zeros(codes.max() + 2, bool)
    wanted[codes[:, np.flatnonzero(probed)]] = True
    wanted[-1] = False
    places = np.flatnonzero(wanted.take(codes, mode="wrap"))
    found = codes.ravel()[places]
    counts = np.bincount(found)[found]
    rare = np.flatnonzero((counts > 1) & (counts <= _CROWD))
    records = places[rare] % len(probed)
    return pl.DataFrame(
        {"code": found[rare], "record": records, "probed": probed[records], "count": counts[rare]}
    )


def _sharing(keys: Sequence[Indices], probed: Bools, shape: Shape) -> Pairs:
    found = [_holders(codes, probed).with_columns(key=key) for key, codes in enumerate(keys)]
    holders = pl.concat(found)
    probes = holders.filter("probed").sort("count", maintain_order=True)
    probes = probes.filter((pl.col("count") - 1).cum_sum() <= _MOST_PAIRS)
    both = probes.join(holders, on=["key", "code"])
    pairs = ordered(both["record"].to_numpy(), both["record_right"].to_numpy())
    across = (pairs.left < shape.left) & (pairs.right >= shape.left)
    pairs = pairs.take(pairs.left != pairs.right if shape.right is None else across)
    return pairs.take(once_each(pairs))


def recapture(keys: Sequence[Indices], shape: Shape, scored: Pairs, linked: Bools) -> Recapture:
    """Find pairs that share a rare code and were not scored. `keys` are by variant and record.

    Records stand in the order of a hash, so that every n-th is a fair sample.
    """
    probed = np.zeros(shape.records, bool)
    probed[:: -(-shape.records // _PROBES)] = True
    found = _sharing(keys, probed, shape)
    touched = np.flatnonzero(probed[scored.left] | probed[scored.right])
    again = places_in(found.packed(), scored.take(touched[linked[touched]]).packed()) >= 0
    rate = max((again.sum() + 1) / (len(again) + 1), _LEAST_RATE)
    new = places_in(scored.take(touched).packed(), found.packed()) < 0
    return Recapture(found.take(new), float(probed.mean()), rate)
