"""What is known about given names: which are short for which, and which sound alike."""

from collections.abc import Callable
from functools import cache

import numpy as np
import polars as pl
from nicknames import NickNamer

from samewise.core.arrays import Array, Bools, Indices, Levels, Rows
from samewise.fields.column import Column
from samewise.kernels.lookups import fetch

# One name is short for the other, or both are short for a third.
DIRECT, SIBLING = 1, 2

# A formal name and a short form of it.
Nicknames = tuple[tuple[str, str], ...]

# Everyday short forms that the `nicknames` package lacks.
_MORE = (
    "anton tony|antonio tony|antoinette toni|katherine katie|kathleen kate katie|kathryn kate "
    "katie|catherine kate katie|robert robbie bert|william liam|elizabeth libbie|margaret margo "
    "margot|deborah debi debra|susan suzy|james jimbo|guillermo memo|francisco paco pancho|"
    "jose pepe|ignacio nacho|guadalupe lupe|jesus chuy|enrique kike|eduardo lalo|giuseppe beppe|"
    "alexander sasha|mikhail misha|dmitri dima"
)
# Common Russian, Greek and Arabic names as `fold` spells them, each with its other forms.
_TRANSLITERATED = (
    "aleksandr alexander alexandr oleksandr sasha|aleksey alexey alexei aleksei oleksiy|"
    "sergey sergei serhiy|dmitriy dmitry dmitri dmitrii dima|andrey andrei andriy|"
    "vladimir volodymyr volodya vova|evgeniy evgeny evgenii yevgeny zhenya|ivan vanya|"
    "yuriy yuri yury iurii|nikolay nikolai mykola kolya|artem artyom|petr pyotr|maksim maxim|"
    "viktor victor|pavel pasha|fedor fyodor|grigoriy grigory|anatoliy anatoly|vasiliy vasily|"
    "konstantin kostya|vyacheslav slava|igor ihor|elena yelena olena alena lena|olga olha olya|"
    "natalya nataliya natalia natasha|tatyana tatiana tanya|mariya maria masha|irina iryna ira|"
    "yuliya yulia iuliia julia|ekaterina yekaterina katya|svetlana sveta|darya daria dasha|"
    "anastasiya anastasia nastya|kseniya ksenia xenia|lyudmila liudmila|galina galya|"
    "evgeniya evgenia zhenya|sofya sofiya sofia|aleksandra alexandra sasha|valentina valya|"
    "georgios giorgos|ioannis giannis yannis|konstantinos kostas|dimitrios dimitris|"
    "nikolaos nikos|panagiotis panos takis|vasileios vasilis|christos hristos|michail michalis|"
    "athanasios thanasis sakis|euaggelos evangelos vaggelis|spuridon spyridon spuros spyros|"
    "antonios antonis|anastasios tasos|theodoros thodoris|emmanouil manolis|eleni elena|"
    "aikaterini katerina|vasiliki vaso|paraskeui paraskevi voula|euaggelia evangelia|"
    "mhmd mohamed mohammed mohammad muhammad|ahmd ahmed ahmad|mhmwd mahmoud mahmud|ely ali|"
    "ebdallh abdullah abdallah|ebdalrhmn abdulrahman abdelrahman|abrahym ibrahim|hsn hassan hasan|"
    "hsyn hussein husain|khald khaled khalid|mstfy mustafa mostafa|ywsf youssef yousef yusuf|"
    "emr omar umar|seyd saeed said|fatmh fatima fatma|mrym maryam mariam|eayshh aisha ayesha|"
    "zynb zainab zeinab|nwr noor nour|sarh sara sarah"
)

# And pairs that it has by mistake.
_WRONG = {"robert": {"bill", "billy"}, "bill": {"robert"}, "billy": {"robert"}}


@cache
def _table(extra: Nicknames) -> tuple[pl.Enum, Array]:
    """Known given names, and how each is related to each; the last row is for all other names."""
    lookup, more = NickNamer().nickname_lookup, f"{_MORE}|{_TRANSLITERATED}"
    known = [(name, list(set(lookup[name]) - _WRONG.get(name, set()))) for name in lookup]
    known += [(words[0], words[1:]) for words in map(str.split, more.split("|"))]
    known += [(name, [short]) for name, short in extra]
    links = pl.DataFrame(known, schema=["name", "short"], orient="row").explode("short")
    names = pl.Enum(pl.concat([links["name"], links["short"]]).unique().sort())
    links = links.select(pl.all().cast(names).to_physical())
    siblings = links.join(links, on="name")
    related = np.zeros((len(names.categories) + 1,) * 2, np.uint8)
    related[siblings["short"], siblings["short_right"]] = SIBLING
    related[links["name"], links["short"]] = related[links["short"], links["name"]] = DIRECT
    return names, related


def is_given_name(values: pl.Series) -> pl.Series:
    return values.is_in(_table(())[0].categories.implode())


def kinship(given: Column, extra: Nicknames = ()) -> Callable[[Rows, Rows], Levels]:
    """Says how the given names in pairs of rows are related: `DIRECT`, `SIBLING` or 0."""
    names, related = _table(extra)
    other = len(related) - 1
    known = given.values.cast(names, strict=False).to_physical().fill_null(other)
    codes = given.spread(known.to_numpy().astype(np.int32), other)
    return lambda left, right: related.take(fetch(codes, left) * len(related) + fetch(codes, right))


@cache
def _sounds(name: str) -> tuple[str, str, str, str]:
    from jellyfish import nysiis, soundex
    from metaphone import doublemetaphone

    usual, other = doublemetaphone(name) if name.isascii() else ("", "")
    return soundex(name), nysiis(name), usual or name, other or usual or name


def sound_alike(names: pl.Series, one: Indices, other: Indices) -> Bools:
    """Whether pairs of `names` share a Soundex, NYSIIS or Double Metaphone code.

    The coders are slow, so they see only the names that are asked about, each once.
    """
    asked, places = np.unique(np.concatenate([one, other]), return_inverse=True)
    sounds = np.array([_sounds(name) for name in names.gather(asked).to_list()], "U16")
    a, b = np.split(sounds.reshape(-1, 4)[places], 2)
    return (a == b).any(axis=1) | (a[:, 2] == b[:, 3]) | (a[:, 3] == b[:, 2])
