"""A pair of rows, and what a result knows about it whatever the job."""

from collections import Counter
from dataclasses import dataclass
from functools import cached_property, partial
from typing import NamedTuple

import numpy as np

from samewise.comparing.comparer import Slot
from samewise.core.arrays import Array, Rows
from samewise.core.model import Model
from samewise.core.protocols import MISSING, RARITIES, USUAL
from samewise.core.wording import chance
from samewise.jobs.panel.judging import cut_off
from samewise.jobs.trace import Trace
from samewise.report.explanation import Explanation, Reason, Step
from samewise.scoring import learned

# A value this many bits from the usual frequency is called rare, or common.
_NOTABLE = 2


class Verdict(NamedTuple):
    reason: Reason
    why: str
    # The rows that it names.
    others: tuple[int, ...] = ()


LABELLED_SAME = Verdict("label", "They are labelled as the same, which counts above the evidence.")
_NO_RULE = Verdict("too weak", "No rule holds.")


def bits_of(probability: float) -> float:
    return float(learned.bits(np.array(probability)))


def figure(model: Model, strength: float) -> str:
    """A pair's probability or score, as text."""
    if model.method == "rules":
        return "a rule"
    return f"{strength:.1f}" if model.method == "weighted" else chance(strength)


def comparison_names(model: Model) -> dict[str, str]:
    """For each comparison, the shortest name that says which it is."""
    weights, names = model.fit.weights, {}
    fields, comparisons = Counter(w.field for w in weights), Counter(w.comparison for w in weights)
    for one in weights:
        if model.job == "panel":
            name = one.comparison + " name" * (one.comparison in ("last", "first", "middle"))
        elif one.comparison in ("name", "text") or fields[one.field] == 1:
            name = one.field
        elif one.comparison.endswith((" name", "suffix")) and comparisons[one.comparison] == 1:
            name = one.comparison
        else:
            name = one.name
        names[one.name] = name
    return names


def level_of(slot: Slot, outcome: int) -> str:
    place, rarity = divmod(int(outcome), RARITIES)
    if place == MISSING:
        return "missing"
    level = slot.comparison.levels[place]
    if level.agrees and abs(rarity - USUAL) >= _NOTABLE:
        return f"{level.name} ({'rare' if rarity < USUAL else 'common'})"
    return level.name


def near_miss(bits: float) -> list[Step]:
    """What the classes of near miss take from the sum of the comparisons."""
    outcome = "could be neighbours or namesakes" if bits < 0 else "no sign of one"
    return [Step("near misses", outcome, bits)] if abs(bits) > 0.05 else []


def adjustment(name: str, outcome: str, bits: float, probability: float) -> list[Step]:
    """The step from what a pair weighs by itself to its final probability, if they differ."""
    change = bits_of(probability) - min(max(bits, bits_of(0)), bits_of(1))
    if abs(change) < 0.05 or min(bits, bits_of(probability)) > bits_of(0.9999):
        return []
    return [Step(name, outcome, bits_of(probability) - bits)]


@dataclass(frozen=True)
class Case:
    trace: Trace
    # The rows asked about, and the rows that were scored for them: identical rows share one.
    rows: tuple[int, int]
    scored_as: tuple[int, int]

    @property
    def model(self) -> Model:
        return self.trace.model

    @property
    def cut(self) -> float:
        """The threshold, or the least score."""
        return cut_off(self.model, self.model.method)

    @property
    def together(self) -> bool:
        one, other = self.trace.entities[list(self.rows)]
        return bool(one == other)

    def id(self, row: int) -> str:
        return self.trace.id_of(row)

    def members(self, row: int) -> Rows:
        return np.flatnonzero(self.trace.entities == self.trace.entities[row])

    @cached_property
    def place(self) -> int | None:
        """Where the pair stands among the decided ones."""
        pairs = self.trace.decided.pairs
        some = np.flatnonzero(pairs.left == min(self.scored_as))
        some = some[pairs.right[some] == max(self.scored_as)]
        return int(some[0]) if len(some) else None

    def places_of(self, row: int) -> Rows:
        """Where the row's other pairs stand among the decided ones."""
        pairs = self.trace.decided.pairs
        places = np.flatnonzero((pairs.left == row) | (pairs.right == row))
        return places[places != self.place]

    def against_cut(self, value: float) -> Verdict:
        cut = self.cut
        if self.model.method == "rules":
            holds = value >= cut
            return Verdict("strong enough", "A rule holds.") if holds else _NO_RULE
        additive = self.model.method == "weighted"
        measure, name = ("score", "least score") if additive else ("probability", "threshold")
        # So near the cut-off, the usual rounding could contradict the verdict.
        near = abs(value - cut) < (0.1 if additive else 0.001)
        said = f"Their {measure} is {f'{value:.6g}' if near else figure(self.model, value)}, which"
        if value >= cut:
            return Verdict("strong enough", f"{said} reaches the {name} of {cut:g}.")
        return Verdict("too weak", f"{said} falls short of the {name} of {cut:g}.")

    def competing(self, groups: Array) -> Rows:
        """The places of either row's pairs with another row of its partner's group."""
        pairs, places = self.trace.decided.pairs, []
        for row, partner in (self.scored_as, self.scored_as[::-1]):
            some = self.places_of(row)
            others = groups[pairs.left[some] + pairs.right[some] - row]
            places.append(some[(others == groups[partner]) & (others >= 0)])
        return np.concatenate(places)

    def rival(self, places: Rows, because: str) -> Verdict | None:
        """The best of these competing pairs: one that was linked, if any was."""
        decided = self.trace.decided
        if not len(places):
            return None
        best = places[np.lexsort((decided.strengths[places], decided.linked[places]))[-1]]
        one, other = int(decided.pairs.left[best]), int(decided.pairs.right[best])
        fate = "were linked instead" if decided.linked[best] else "are a rival pair"
        why = f"{because}, and {self.id(one)} and {self.id(other)} {fate}"
        if self.model.method != "rules":
            why += f", at {figure(self.model, decided.strengths[best])}"
        tied = self.place is not None and decided.strengths[best] == decided.strengths[self.place]
        why += ". The two pairs are equally strong." if tied else "."
        return Verdict("better rival", why, (one, other))

    def through_others(self) -> Verdict:
        """The shortest chain of links between the two rows."""
        from scipy.sparse import coo_array
        from scipy.sparse.csgraph import breadth_first_order

        decided, members = self.trace.decided, self.members(self.rows[0])
        inside = np.zeros(len(self.trace.entities), bool)
        inside[members] = True
        strong = decided.linked & (decided.strengths >= self.cut)
        links = decided.pairs.take(inside[decided.pairs.left] & strong)
        members = np.union1d(np.union1d(members, self.scored_as), links.right)
        ends = tuple(np.searchsorted(members, end) for end in links)
        graph = coo_array((np.ones(links.size), ends), shape=(len(members),) * 2).tocsr()
        first, last = np.searchsorted(members, self.scored_as)
        towards = breadth_first_order(graph, last, directed=False)[1]
        chain, at = [], towards[first]
        while at >= 0 and at != last:
            chain.append(int(members[at]))
            at = towards[at]
        if not chain:
            return Verdict("through others", "They are joined by other records of their entity.")
        path = " – ".join(self.id(row) for row in (self.rows[0], *chain[:20], self.rows[1]))
        why = f"They have no link of their own, but a chain of links joins them: {path}."
        return Verdict("through others", why, tuple(chain))

    def explanation(
        self, linked: bool, verdict: Verdict, steps: list[Step], strength: float | None
    ) -> Explanation:
        left, right = map(self.id, self.rows)
        others = tuple(map(self.id, verdict.others))
        found = partial(Explanation, left, right, linked, verdict.reason, verdict.why, tuple(steps))
        if self.model.method == "rules":
            return found(None, 0.0, None, others)
        if self.model.method == "weighted":
            return found("points", self.cut, None, others)
        return found("bits", bits_of(self.cut), strength, others)
