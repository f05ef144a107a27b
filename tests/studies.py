"""Made-up studies: two files about the same people, with identifiers too weak to link them well."""

from dataclasses import dataclass, field

import numpy as np
import polars as pl
from scipy.special import expit

import samewise as sw
from samewise.jobs.demo import messy_people


@dataclass(frozen=True)
class Design:
    # People in both files, in the left one only, and in the right one only.
    sizes: tuple[int, int, int]
    # For each identifier, how many values it has.
    identifiers: dict[str, int]
    # The share of the right file's identifiers that are wrong.
    errors: float = 0.05
    # The share of people who have another's surname and town, as relatives do.
    relatives: float = 0.0
    options: dict = field(default_factory=dict)


DESIGNS = {
    "census": Design(
        (800, 0, 0),
        {"first_name": 25, "last_name": 40, "birth_year": 6},
        options={"threshold": 0.25, "cardinality": "one-to-one"},
    ),
    "overlap": Design((700, 500, 500), {"first_name": 25, "last_name": 40, "birth_year": 8}),
    "namesakes": Design((700, 500, 500), {"first_name": 25, "last_name": 40, "birth_year": 4}),
    "relatives": Design(
        (600, 600, 0),
        {"last_name": 400, "town": 150, "sex": 2},
        relatives=0.2,
        options={"cardinality": "many-to-one"},
    ),
}
STRONG = Design(
    (300, 30, 30), {"first_name": 40, "last_name": 400, "town": 150, "birth_year": 60}, 0
)
# The chance of each job, for people whose `x` is negative and for the others.
JOBS = np.array([[0.6, 0.3, 0.1], [0.2, 0.3, 0.5]])
_NAMES = messy_people(4000)[0].rename({"city": "town"})


def _values(identifier, count):
    """The values, and how common each is."""
    if identifier == "birth_year":
        return pl.Series(np.arange(1950, 1950 + count)).cast(pl.String), np.ones(count)
    if identifier == "sex":
        return pl.Series(["F", "M"]), np.ones(2)
    names = _NAMES["last_name" if identifier == "town" else identifier].drop_nulls().value_counts()
    values = names.sort("count", names.columns[0], descending=True).to_series()
    values = values[-count:] + " Town" if identifier == "town" else values[:count]
    return values, 1 / np.arange(count // 5, count + count // 5)


def files(design, seed):
    """The left file and the right one. `id` is the person, so a link is true if its ids agree.

    Each regression that the columns are made for has true slopes of 1.
    """
    rng, people = np.random.default_rng(seed), sum(design.sizes)
    kin = np.where(rng.random(people) < design.relatives, rng.permutation(people), range(people))
    left, right, codes = {"id": np.arange(people)}, {"id": np.arange(people)}, {}
    for name, count in design.identifiers.items():
        values, shares = _values(name, count)
        true, other = rng.choice(count, (2, people), p=shares / shares.sum())
        codes[name] = true = true[kin] if name in ("last_name", "town") else true
        left[name] = values.gather(true)
        right[name] = values.gather(np.where(rng.random(people) < design.errors, other, true))

    x, noise, more = rng.standard_normal((3, people))
    # One predictor goes with the last identifier, so that it is alike even across a false link.
    tied = (true - true.mean()) / true.std() + more
    z = 0.6 * x + 0.8 * more
    cuts = JOBS.cumsum(axis=1)[(x > 0).astype(int)]
    left |= {"x": x, "tied": tied, "group": np.where(x > 0, "high", "low")}
    right |= {
        "z": z,
        "y": x + noise,
        "y_precise": x + noise / 3,
        "y_skewed": x + (np.exp(noise) - np.exp(0.5)) / 2,
        "y_both": x + z + noise,
        "y_tied": tied + noise,
        "event": (rng.random(people) < expit(x)).astype(int),
        "job": np.array(["a", "b", "c"])[(rng.random((people, 1)) > cuts[:, :2]).sum(axis=1)],
    }
    both, left_only, _ = design.sizes
    in_right = np.r_[:both, both + left_only : people]
    return pl.DataFrame(left)[: both + left_only], pl.DataFrame(right)[rng.permutation(in_right)]


def linked(design, seed, **options):
    return sw.link(*files(design, seed), use=list(design.identifiers), **design.options | options)
