"""Reading each row's name in the light of the other names that its organization filed."""

from collections.abc import Mapping

import numpy as np
import polars as pl

from samewise.core.arrays import Bools, Indices, Levels, Rows
from samewise.core.threads import batches, in_parallel
from samewise.fields.category import clean_sex
from samewise.fields.cleaning import fold, squash, words
from samewise.fields.column import Column, coalesce, combine, stack
from samewise.fields.given_names import is_given_name
from samewise.fields.name_parser import read_name, surname_first
from samewise.fields.seat_holders import PERSON, read_holders
from samewise.jobs.panel.columns import filled

_NAMING = ("given", "middle", "family")
_PIECES = ("first_name", "middle_name", "last_name", "suffix")
Names = dict[str, Column]


def _tidy(part: str, values: pl.Series) -> pl.Series:
    return words(values) if part in ("middle", "family") else squash(values)


def read_names(columns: Mapping[str, Column]) -> tuple[Names, Levels, Bools]:
    """Each row's parts, its sort of holder, and whether its form shows which is the surname."""
    whole = columns["name"]
    read = in_parallel(lambda b: read_holders(whole.values[b]), batches(len(whole.values)))
    sorts = whole.spread(np.concatenate([sorts for sorts, _ in read]), PERSON)
    found = {part: pl.concat([parts[part] for _, parts in read]) for part in read[0][1]}
    ordered = whole.spread(found.pop("ordered").to_numpy(), False)

    def encode(part: str) -> Column:
        inner = whole.with_values(found[part])
        return inner.map(lambda values: _tidy(part, values))

    parts = dict(zip(found, in_parallel(encode, found), strict=True))
    pieces = [
        (part, columns[role], values)
        for role in _PIECES
        for part, values in read_name(filled(columns[role].values), role).items()
    ]
    salutation = columns["salutation"]
    pieces.append(("salutation", salutation, fold(filled(salutation.values))))
    for part, column, values in pieces:
        if len(values):
            piece = column.with_values(_tidy(part, values))
            piece = Column(np.where(sorts == PERSON, piece.codes, -1), piece.values)
            parts[part] = coalesce(piece, parts[part])
    parts["gender"] = columns["gender"].map(lambda values: clean_sex(filled(values)))
    parts["title"] = columns["title"].map(lambda values: squash(fold(filled(values))))
    return parts, sorts, ordered


def _text(column: Column, rows: Rows) -> pl.Series:
    codes = column.codes[rows]
    texts = pl.concat([column.values, pl.Series([""])])
    return texts.gather(np.where(codes < 0, len(column.values), codes))


def _rewritten(parts: Names, rows: Rows, new: Mapping[str, pl.Series]) -> Names:
    def rewrite(part: str) -> Column:
        fresh = Column(np.arange(len(rows), dtype=np.int32), new[part])
        both = stack([parts[part], fresh.map(lambda values: _tidy(part, values))])
        codes, changed = np.split(both.codes.copy(), [len(parts[part].codes)])
        codes[rows] = changed
        return Column(codes, both.values)

    return parts | {part: rewrite(part) for part in _NAMING if part in new and len(rows)}


def _in_common(parts: Names) -> tuple[list[Indices], pl.Series]:
    """In one set of codes: given name, first and last word of the middle name, and surname."""
    given, middle, family = (parts[part] for part in _NAMING)
    both = stack(
        [
            given,
            middle.map(lambda values: values.str.extract("^[^ ]+", 0)),
            middle.map(lambda values: values.str.extract("[^ ]{2,}$", 0)),
            family.map(squash),
        ]
    )
    return np.split(both.codes, 4), both.values


def _follow(
    own: Indices, other: Indices, filings: Indices, ranks: Indices, free: Bools
) -> tuple[Bools, Bools]:
    """Which rows a surer filing has in the `other` order, and which it has in their `own`."""
    surest = np.full(np.max([own, other], initial=0) + 2, np.iinfo(np.int32).max, np.int32)
    np.minimum.at(surest, own, ranks * free)
    turns = free & (surest[other] < surest[own])
    stays = free & ~turns & (surest[own] < ranks)
    # JAMES THOMAS and THOMAS JAMES in one filing are two people.
    asked = np.flatnonzero(np.bincount(filings, turns)[filings])
    packed = filings[asked].astype(np.int64) << 32
    turns[asked] &= ~np.isin(packed + other[asked], packed + own[asked])
    return turns, stays


def _backwards(
    codes: list[Indices], known: pl.Series, orgs: Indices, filings: Indices, ordered: Bools
) -> Bools:
    """Which rows have the surname first."""
    given, middle, _, family = codes
    free = ~ordered & (given >= 0) & (family >= 0)
    second = np.where(middle >= 0, middle, family)
    is_given = np.append(is_given_name(known).to_numpy(), False).astype(np.int8)
    says = (is_given[given] - (is_given[second] & is_given[family])) * free
    # THOMAS on a third of the seats is a family's name.
    seats, asked = np.bincount(filings), np.flatnonzero(np.bincount(filings, says)[filings] < 0)
    kin = combine(filings[asked], second[asked] + 1)
    says[asked[np.bincount(kin)[kin] >= np.maximum(seats[filings[asked]] / 3, 3)]] = 1
    votes = np.bincount(filings, says)
    turned = free & ((votes <= -2) & (votes <= -0.3 * seats))[filings]
    ranks = np.argsort(np.lexsort((-votes, -np.abs(votes)))).astype(np.int32)[filings] + 1
    keys = combine(np.tile(orgs, 2), np.append(given, second), np.append(family, given))
    straight, crossed = np.split(keys, 2)

    # Names that no list knows take their order from the organization's other filings, and the rest
    # of a filing goes along with most of it. Lastly, each name is given one order throughout.
    both_ways = np.isin(crossed, straight, kind="table") & free | turned
    some = np.flatnonzero(np.isin(orgs, orgs[both_ways], kind="table"))
    filings, ranks, free = filings[some], ranks[some], free[some]
    straight, crossed = straight[some], crossed[some]
    for by_filing in (True, True, False):
        own, other = np.where(turned[some], [crossed, straight], [straight, crossed])
        turns, stays = _follow(own, other, filings, ranks, free)
        state, settled = turned[some] ^ turns, turns | stays
        lead = np.bincount(filings, np.where(state, 1, -1) * settled)[filings]
        turned[some] = np.where(free & ~settled & (np.abs(lead) > 1) & by_filing, lead > 0, state)
    return turned


def _double_surnames(codes: list[Indices], given: Indices, orgs: Indices) -> Bools:
    """ANN LEE COLE has two surnames if her organization also lists ANN LEE, or ANNIE LEE."""
    _, _, middle, family = codes
    some = np.flatnonzero(np.isin(orgs, orgs[middle >= 0], kind="table") & (given >= 0))
    keys = combine(
        np.tile(orgs[some], 2), np.tile(given[some], 2), np.append(family[some], middle[some])
    )
    as_family, as_middle = np.split(keys, 2)
    double = np.zeros(len(orgs), bool)
    double[some] = (as_middle >= 0) & np.isin(as_middle, as_family, kind="table")
    return double & (middle != family)


def _by_middle_name(codes: list[Indices], initial: Bools, orgs: Indices) -> Bools:
    """J PAUL COLE goes by PAUL if his organization also lists PAUL COLE."""
    given, middle, _, family = codes
    asked = initial[given] & (middle >= 0) & ~initial[middle]
    some = np.flatnonzero(np.isin(orgs, orgs[asked], kind="table") & (family >= 0))
    called = combine(orgs[some], np.where(asked, middle, given)[some], family[some])
    asked[some] &= np.isin(called, called[~asked[some]], kind="table")
    return asked


def reread(parts: Names, orgs: Indices, filings: Indices, ordered: Bools) -> tuple[Names, Bools]:
    """The parts with every name in one order, and which rows had the surname first."""
    codes, known = _in_common(parts)
    backwards = _backwards(codes, known, orgs, filings, ordered)
    rows = np.flatnonzero(backwards)
    given, middle, family = (_text(parts[part], rows) for part in _NAMING)
    turned = _rewritten(parts, rows, surname_first(words(given + " " + middle + " " + family)))

    codes, known = _in_common(turned) if len(rows) else (codes, known)
    initial = np.append((known.str.len_chars() == 1).to_numpy(), False)
    by_middle = _by_middle_name(codes, initial, orgs)
    double = (
        _double_surnames(codes, turned["given"].map(lambda v: v.str.head(1)).codes, orgs)
        & ~by_middle
    )
    rows = np.flatnonzero(by_middle | double)
    given, middle, family = (_text(turned[part], rows) for part in _NAMING)
    joins = pl.Series(double[rows])
    new = {
        "given": given.zip_with(joins, middle.str.replace(" .*", "")),
        "middle": middle.str.replace("[^ ]+$", "").zip_with(joins, middle.clear(len(rows))),
        "family": (middle.str.replace(".* ", "") + " " + family).zip_with(joins, family),
    }
    return _rewritten(turned, rows, new), backwards
