"""Whom a name in a file means, going by the cabin, the date of birth and the rest of its row."""

from collections import defaultdict
from dataclasses import dataclass, field
from functools import partial
from itertools import count
from typing import NamedTuple

import polars as pl

from pratique_gateway.files.values import each_distinct
from pratique_gateway.history.ages import birth_key, read_age
from pratique_gateway.history.listing import Listing
from pratique_gateway.vocabulary import names
from pratique_gateway.vocabulary.names import NameIndex
from pratique_gateway.words import plain

_A_GENERATION = 15  # years
_SEXES = dict.fromkeys(["m", "male", "man"], "m") | dict.fromkeys(["f", "female", "woman"], "f")

#: How much speaks for someone: their birth, cabin, days aboard, age, sex and spelling, in turn.
Fit = tuple[bool, ...]


class Traits(NamedTuple):
    name: str
    cabin: str | None
    born: str | None
    age: float | None
    sex: str | None

    def differ(self, other: "Traits", *traits: str) -> bool:
        pairs = ((getattr(self, trait), getattr(other, trait)) for trait in traits)
        return any(None not in pair and pair[0] != pair[1] for pair in pairs)

    def share(self, other: "Traits", trait: str) -> bool:
        return getattr(self, trait) is not None and getattr(self, trait) == getattr(other, trait)

    def is_a_generation_from(self, other: "Traits") -> bool:
        """A father and a son may share a name and a cabin."""
        apart = abs(self.age - other.age) if self.age and other.age else 0
        if self.born and other.born:
            apart = abs(int(self.born[:2]) - int(other.born[:2]))
            apart = min(apart, 100 - apart)
        return apart >= _A_GENERATION


def traits_in(listing: Listing) -> pl.DataFrame:
    """A column for each of `Traits`, in which all spellings of a value are one."""

    def years(text: str) -> float | None:
        return age.least if (age := read_age(text)) and age.least == age.most else None

    read = partial(each_distinct, dtype=pl.String)
    return pl.DataFrame(
        {
            "name": listing.field("name"),
            "cabin": read(listing.field("cabin"), lambda text: plain(text).lstrip("0")),
            "born": read(listing.field("birth_date"), birth_key),
            "age": each_distinct(listing.field("age"), years, pl.Float64),
            "sex": read(listing.field("sex"), lambda text: _SEXES.get(plain(text))),
        }
    )


@dataclass(slots=True)
class Known:
    """Someone on record, or someone new in this file."""

    traits: Traits
    is_on_roster: bool = False
    first_day: int | None = None
    last_day: int | None = None
    onsets: list[int] = field(default_factory=list)
    #: What the first row of this file that means them says.
    claimed_by: Traits | None = None


class Claim(NamedTuple):
    traits: Traits
    day: int | None
    #: Tells apart a roster's rows, each of which is a person.
    row: int | None


class Match(NamedTuple):
    #: One person, several if it is not clear which, or nobody. New people are negative.
    people: list[int]
    #: Why the match is worth a look.
    doubt: str | None = None


class Namesakes:
    def __init__(self, known: dict[int, Known], kind: str, may_add: bool) -> None:
        self._known, self._kind, self._may_add = known, kind, may_add
        self._index = NameIndex((who, each.traits.name) for who, each in known.items())
        self._on_record = NameIndex(self._index.names.items())
        self._numbers = count(-1, -1)

    def settle(self, claims: list[Claim]) -> dict[Claim, Match]:
        """The clearest rows go first, so that a vague one takes nobody from them."""

        def clearness(claim: Claim) -> tuple[Fit, int]:
            fits = self._fits(claim, self._on_record.called(claim.traits.name))
            return max(fits, default=()), -claim.traits.count(None)

        return {claim: self._match(claim) for claim in sorted(claims, key=clearness, reverse=True)}

    def _match(self, claim: Claim) -> Match:
        mine, doubt = claim.traits, None
        bearers = self._index.called(mine.name)
        found = bearers or self._partly(mine)
        if self._kind == "roster":
            found = [who for who in found if not self._is_taken(who, mine)]
        fits = self._fits(claim, found)
        best = fits[max(fits)] if fits else []
        if len(best) > 1 and self._kind != "roster":
            return Match(best)
        if best and not self._is_taken(best[0], mine):
            known = self._known[best[0]]
            if not bearers:
                doubt = "Rows that were matched by a part of a name"
            elif len(best) > 1:
                doubt = "Namesakes whom nothing tells apart, taken in the roster's order"
            elif self._may_add and mine.differ(known.traits, "cabin") and not max(fits)[0]:
                doubt = "Rows taken for someone of that name who had another cabin"
            known.claimed_by = known.claimed_by or mine
            return Match(best[:1], doubt)
        if not self._may_add:
            return Match([])
        self._known[who := next(self._numbers)] = Known(mine, claimed_by=mine)
        self._index.add(who, mine.name)
        doubt = "Rows taken for a namesake (if they are one person, `pratique merge` joins them)"
        return Match([who], doubt if bearers else None)

    def _partly(self, mine: Traits) -> list[int]:
        """Where the row may be someone new, its cabin or birth must bear that out."""
        found = []
        for who in self._on_record.partly_called(mine.name) if self._on_record.names else ():
            theirs = self._known[who].traits
            is_borne_out = mine.share(theirs, "cabin") or mine.share(theirs, "born")
            if is_borne_out or not self._may_add:
                found += [who] * (not _is_of_another_sex(mine, theirs))
        # A cabin may have changed, but with so little of the name it is the better guide.
        return [w for w in found if not mine.differ(self._known[w].traits, "cabin", "born")]

    def _is_taken(self, who: int, mine: Traits) -> bool:
        """Whether another row of this file, which is about someone else, means them."""
        if (other := self._known[who].claimed_by) is None:
            return False
        if self._kind == "roster":
            return not (mine.share(other, "born") and not mine.differ(other, "sex"))
        has_moved = self._kind != "cases" or mine.share(other, "born")
        return mine.differ(other, "born", "age", "sex", *["cabin"] * (not has_moved))

    def _fits(self, claim: Claim, people: list[int]) -> dict[Fit, list[int]]:
        fits: dict[Fit, list[int]] = defaultdict(list)
        for who in people:
            if not self._is_ruled_out(claim, known := self._known[who]):
                mine, theirs, day = claim.traits, known.traits, claim.day or 0
                fit = (
                    mine.share(theirs, "born"),
                    mine.share(theirs, "cabin"),
                    (known.first_day or day) <= day <= (known.last_day or day)
                    if claim.day
                    else known.last_day is None or self._kind != "roster",
                    mine.share(theirs, "age"),
                    mine.share(theirs, "sex"),
                    len(people) > 1 and names.is_spelt_alike(mine.name, theirs.name),
                )
                fits[fit].append(who)
        return fits

    def _is_ruled_out(self, claim: Claim, known: Known) -> bool:
        mine, theirs = claim.traits, known.traits
        if mine.share(theirs, "born"):
            return False
        if mine.is_a_generation_from(theirs) and claim.day not in known.onsets:
            return True
        if len(names.name_words(mine.name)) == 1:
            titles = names.title_of(mine.name), names.title_of(theirs.name)
            if _is_of_another_sex(mine, theirs) or (all(titles) and titles[0] != titles[1]):
                return True
        if mine.share(theirs, "cabin"):
            return False
        # A roster lists everyone, so there a name is enough. Elsewhere it may be a namesake's.
        is_enough = known.is_on_roster or self._kind != "cases" or claim.day in known.onsets
        return mine.differ(theirs, "born", *["cabin"] * (not is_enough))


def _is_of_another_sex(one: Traits, other: Traits) -> bool:
    sexes = {t.sex or names.sex_of_title(names.title_of(t.name)) for t in (one, other)}
    return len(sexes - {None}) > 1
