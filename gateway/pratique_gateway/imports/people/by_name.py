"""Rows that give a name, and no id that is on record."""

import re
from collections import Counter, defaultdict

import polars as pl

from pratique_gateway.history.people import MADE_UP, PERSON, People, find_by_id
from pratique_gateway.history.records import Records
from pratique_gateway.history.voyages import voyage_on
from pratique_gateway.history.whereabouts import FOREVER, stays
from pratique_gateway.imports.people.namesakes import Claim, Known, Namesakes, Traits, traits_in
from pratique_gateway.imports.rows import Rows
from pratique_gateway.ship import Ship
from pratique_gateway.store.tables import ILLNESSES
from pratique_gateway.vocabulary.names import name_words

#: A result, or an illness that was brought aboard, may be dated so long after someone has left.
LATE_DAYS = 14
_MOST_BEARERS = 50  # a name that more have only stands in for theirs
_LONGEST_NAME = 150  # letters, in an id
_FOUND = {"row": pl.Int64, "person": pl.Int64, "code": pl.String, "why": pl.String}

person, code = pl.col("person"), pl.col("code")


def by_name(rows: Rows, asked: pl.DataFrame, spoken_for: pl.Series, may_add: bool) -> pl.DataFrame:
    """`asked` has `row`, `day`, any `code`, and the `Traits`.

    For each `row` that is settled, this gives the `person`, the `code` of someone new, or `why`
    it must be skipped. A row with an id of its own can only be someone whose id was made up.
    """
    ship, kind = rows.job.ship, rows.job.report.kind
    records = _records(ship, asked["day"], 0 if kind == "roster" else LATE_DAYS)
    people, known = People.of(records), _known(records)
    is_made_up = {who: re.search(MADE_UP, people.codes[who]) for who in known}
    with_ids = {who: known[who] for who in known.keys() - set(spoken_for) if is_made_up[who]}
    found: list[tuple[int, int | None, str | None, str | None]] = []
    doubts, new = [], {}
    if may_add and not known:
        alone = asked.filter(code.is_null() & _is_alone(asked["name"]))
        new = {row: (row, name) for row, name in alone.select("row", "name").rows()}
        asked = asked.join(alone, on="row", how="anti", maintain_order="left")
    for (has_id,), part in asked.group_by(code.is_not_null()):
        if has_id and not with_ids:
            continue
        free = {w: k for w, k in known.items() if kind != "roster" or w not in spoken_for}
        claims = _claims(part, is_roster=kind == "roster")
        namesakes = Namesakes(with_ids if has_id else free, kind, may_add)
        matches = namesakes.settle(list(dict.fromkeys(claims.values())))
        for row, claim in claims.items():
            meant, doubt = matches[claim]
            if len(meant) > 1:
                found.append((row, None, None, _unclear(people, claim.traits.name, meant)))
            elif meant and meant[0] > 0:
                found.append((row, meant[0], None, None))
            elif has_id:
                continue
            elif meant:
                new[row] = meant[0], claim.traits.name
            else:
                found.append((row, None, None, _unknown(people, claim.traits.name)))
            doubts += [(row, doubt)] * bool(doubt)
    flagged = pl.DataFrame(doubts, ["row", "doubt"], orient="row")
    for (doubt,), part in flagged.group_by("doubt", maintain_order=True):
        rows.note(part, doubt)
    codes = _new_ids(ship, dict(new.values()))
    found += [(row, None, codes[who], None) for row, (who, _) in new.items()]
    return pl.DataFrame(found, _FOUND, orient="row")


def _is_alone(names: pl.Series) -> pl.Series:
    """True where no other name has even the same letters, which spares a long list the matching."""
    letters = pl.Series(["".join(sorted("".join(name_words(name)))) for name in names])
    return letters.is_unique() & (letters != "")


def _records(ship: Ship, days: pl.Series, slack: int) -> Records:
    """Of the voyages that the rows can be about."""
    if (first := days.min()) is None:
        return Records.current(ship)
    return Records.since(ship, voyage_on(ship, int(first) - slack).start)  # type: ignore[arg-type]


def _known(records: Records) -> dict[int, Known]:
    people = People.of(records)
    if not (names := people.names.names):
        return {}
    spans = stays(records).group_by("person")
    known = (
        traits_in(people.listing(None))
        .with_columns(person=people.details(None)[PERSON])
        .filter(person.is_in(list(names)))
        .join(people.ids, on="person")
        .join(
            spans.agg(
                first=pl.col("embarked").fill_null(0).min(),
                last=pl.col("departed").fill_null(FOREVER).max().replace(FOREVER, None),
            ),
            on="person",
        )
        .join(
            records[ILLNESSES].group_by("person").agg(pl.col("day").drop_nulls()), "person", "left"
        )
        .select("person", "source", "first", "last", "day", *Traits._fields[1:])
    )
    return {
        who: Known(Traits(names[who], *traits), source == "roster", first, last, onsets or [])
        for who, source, first, last, onsets, *traits in known.rows()
    }


def _claims(asked: pl.DataFrame, is_roster: bool) -> dict[int, Claim]:
    claims = {
        row: Claim(Traits(*traits), day, row if is_roster else None)
        for row, day, *traits in asked.select("row", "day", *Traits._fields).rows()
    }
    people = {(claim.traits, claim.row) for claim in claims.values()}
    bearers = Counter(traits.name for traits, _ in people)
    return {
        row: claim
        for row, claim in claims.items()
        if bearers[claim.traits.name] <= _MOST_BEARERS and name_words(claim.traits.name)
    }


def _unclear(people: People, name: str, meant: list[int]) -> str:
    whom = people.described(meant) if min(meant) > 0 else "any of several in this file"
    return f"{name} is ambiguous, and could be {whom}: give the row their id, cabin or birth date"


def _unknown(people: People, name: str) -> str:
    if alike := people.names.called(name) or people.names.partly_called(name):
        return (
            f"{name} is like {people.described(alike)}, but the rest of the row is not: correct "
            "it or give it their id, or add someone else to the roster first"
        )
    return f"{name} is not on the roster (check the spelling; --add-people adds someone new)"


def _new_ids(ship: Ship, names: dict[int, str]) -> dict[int, str]:
    """Such as `Ana Reyes #2`. Even the first has a number, as a bare name may come to mean two."""
    codes: dict[int, str] = {}
    last: dict[str, int] = defaultdict(int)
    while names:
        tried = {}
        for who, name in names.items():
            name = " ".join(name.split())[:_LONGEST_NAME]
            last[name.lower()] += 1
            tried[who] = f"{name} #{last[name.lower()]}"
        codes |= tried
        holders = find_by_id(ship, pl.Series(list(tried.values())))
        names = {who: names[who] for who, holder in zip(tried, holders, strict=True) if holder}
    return codes
