"""The model: everything that was decided or learned, and no value from the records."""

from dataclasses import dataclass, field
from math import log2
from typing import Literal

FORMAT = 1

Method = Literal["weighted", "em", "logistic", "forest", "boosted", "classifier", "rules"]
Cardinality = Literal["one-to-one", "many-to-one", "one-to-many", "many-to-many"]
# What a comparison's parents said about the pair: nothing, or at best this.
Context = Literal["alone", "differing", "close", "agreeing"]
CONTEXTS: tuple[Context, ...] = ("alone", "differing", "close", "agreeing")

# One reading of a field: for each role (`first_name`, `last_name`), the column that plays it.
Variant = dict[str, str]
# The names of blocking keys that must all agree.
Rule = tuple[str, ...]


@dataclass(frozen=True)
class Field:
    """Columns that say one thing. The best agreement between any two variants counts, once."""

    name: str
    kind: str
    left: tuple[Variant, ...]
    right: tuple[Variant, ...] = ()
    # The year in which an `age` column's ages held.
    age_in: int | None = None
    # Whether the variants are instead read as one text, in which no word has a fixed column.
    joined: bool = False

    @property
    def columns(self) -> list[str]:
        return list(dict.fromkeys(c for v in self.left + self.right for c in v.values()))


@dataclass(frozen=True)
class Chances:
    """How often each level is seen among matches, neighbours, lookalikes and unrelated pairs."""

    m: tuple[float, ...]
    neighbours: tuple[float, ...]
    lookalikes: tuple[float, ...]
    u: tuple[float, ...]


@dataclass(frozen=True)
class Weights:
    """What was learned about one comparison."""

    field: str
    comparison: str
    levels: tuple[str, ...]
    # For each level, what it says about the pair.
    says: tuple[Context, ...]
    chances: dict[Context, Chances]
    # Comparisons that make this one less of a surprise, as a postcode does its city.
    parents: tuple[str, ...] = ()

    @property
    def name(self) -> str:
        return f"{self.field}: {self.comparison}"

    @property
    def bits(self) -> tuple[float, ...]:
        """Each level's evidence for a match, on a value of usual frequency."""
        chances = self.chances["alone"]
        ratios = zip(chances.m, chances.u, strict=True)
        return tuple(log2(max(m, 1e-60) / max(u, 1e-60)) for m, u in ratios)


@dataclass(frozen=True)
class Fit:
    """A Fellegi-Sunter model with two classes for near misses."""

    weights: tuple[Weights, ...]
    # Expected numbers of pairs, in a job of `records` records (left and right, for a link).
    matches: float
    neighbours: float
    lookalikes: float
    records: tuple[int, int | None]
    converged: bool
    iterations: int
    # A factor on the prior odds, where each record has at most one partner in each source.
    boost: float = 1.0


@dataclass(frozen=True)
class Coefficients:
    """What each level of one comparison adds to the log odds, in bits."""

    name: str
    levels: tuple[str, ...]
    bits: tuple[float, ...]
    # Added for each doubling of the compared value's frequency.
    by_commonness: tuple[float, ...]


@dataclass(frozen=True)
class Regression:
    """A logistic model."""

    intercept: float
    coefficients: tuple[Coefficients, ...]


@dataclass(frozen=True)
class Tree:
    """A decision tree, with an entry for each node. The first is the root."""

    # The place of the feature that the node asks about; -1 for a leaf.
    feature: tuple[int, ...]
    # The greatest value that goes to the node `below`; for a leaf, its result.
    number: tuple[float, ...]
    below: tuple[int, ...]
    above: tuple[int, ...]


@dataclass(frozen=True)
class Learner:
    """A classifier over named features: a regression or a sum of trees, in bits."""

    features: tuple[str, ...]
    intercept: float = 0.0
    coefficients: tuple[float, ...] = ()
    trees: tuple[Tree, ...] = ()
    # Whether the leaves are instead probabilities, to be averaged.
    voting: bool = False
    # Whether the features are expressions that a user wrote.
    written: bool = False
    # The cardinality under which the label-free model gives its opinion.
    rivalry: Cardinality = "many-to-many"


@dataclass(frozen=True)
class Additive:
    """Set weights, by comparison, and the least sum that makes a link."""

    weights: dict[str, float]
    min_score: float


@dataclass(frozen=True)
class Blocking:
    """Which pairs are compared: those that any rule or search finds."""

    rules: tuple[Rule, ...] = ()
    # Fields in which each record's most similar values are looked up.
    searches: tuple[str, ...] = ()
    # A user's rules name columns, and their blocks are never thinned.
    by_user: bool = False
    # A user's rules for a later pass, over the records that the others left unlinked.
    later: tuple[Rule, ...] = ()

    @property
    def terms(self) -> list[str]:
        return list(dict.fromkeys(term for rule in self.rules + self.later for term in rule))


@dataclass(frozen=True)
class Model:
    """What a job decided and learned. `model=` takes it, and `save_model=` writes it as JSON."""

    job: Literal["dedupe", "link", "panel"]
    fields: tuple[Field, ...]
    fit: Fit
    blocking: Blocking
    threshold: float
    cardinality: Cardinality = "many-to-many"
    # Columns that are not evidence, and why.
    left_out: dict[str, str] = field(default_factory=dict)
    # Whether it was fitted with aliases. They are values, so it does not hold them.
    aliases: bool = False
    unique_within: str | None = None
    # The scorer that makes the links, and what it needs besides `fit`.
    method: Method = "em"
    additive: Additive | None = None
    regression: Regression | None = None
    # A user's additions to the table of nicknames.
    nicknames: tuple[tuple[str, str], ...] = ()
    learner: Learner | None = None
    # A user's conditions: those that make a link under the method "rules", and that forbid one.
    rules: tuple[str, ...] = ()
    vetoes: tuple[str, ...] = ()

    def __repr__(self) -> str:
        names = ", ".join(field.name for field in self.fields)
        return f"<Model of {self.job} by {self.method}: {names}. See samewise.match_weights.>"

    @property
    def rivalry(self) -> Cardinality:
        """The cardinality under which `fit` was made."""
        return self.learner.rivalry if self.learner else self.cardinality
