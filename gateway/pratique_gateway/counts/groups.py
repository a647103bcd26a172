"""Attack rates by group and by exposure, each against everyone else."""

from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cache
from math import inf

import numpy as np
import polars as pl

from pratique_gateway.counts.counts import GROUP, Counts
from pratique_gateway.counts.document import NO_POPULATION, Document, document, rate
from pratique_gateway.disease.course import Course
from pratique_gateway.epi.households import Secondary, secondary_attack_rate
from pratique_gateway.epi.ratios import evidence, p_value, risk_ratio
from pratique_gateway.epi.undefined import Undefined
from pratique_gateway.history.listing import YES_OR_NO_FIELDS, distinct, field_answers, field_of
from pratique_gateway.history.people import PERSON
from pratique_gateway.vocabulary.answers import column_answers
from pratique_gateway.vocabulary.roles import group_key
from pratique_gateway.vocabulary.symptoms import symptom_named

_NO_ANSWER = ("", "na", "n/a", "unk", "?", "-")
_MOST_SPELLINGS = 50
UNKNOWN = "unknown"
_SERIAL_INTERVAL_COVERED = (0.025, 0.975)

_NO_GROUP = Undefined("Those with no value are no group to compare.")

Judged = tuple[float, Document]

value = pl.col("value")


@dataclass(frozen=True)
class Group:
    name: str
    people: int | None
    ill: int
    #: The people and the ill among them, by role. It is empty where no list gives roles.
    by_role: Mapping[str | None, tuple[int, int]] = field(default_factory=dict)


def groups(counts: Counts, column: str) -> list[Group]:
    """Everyone is in one, those with a blank in UNKNOWN. Spellings of a name make one group."""
    if counts.is_by_head_count(column):
        return _with_the_rest(counts, _by_head_count(counts))
    roles = counts.people.field("role", counts.day).rename({"value": "role"})
    rows = _with_illness(counts, counts.people.column(column, counts.day)).join(roles, on="person")
    tally = rows.group_by(value.fill_null(UNKNOWN), "role").agg(pl.len(), pl.sum("ill"))
    found: dict[str, Group] = {}
    for name, role, people, ill in tally.sort(value).rows():
        was = found.get(key := group_key(name), Group(name, 0, 0))
        alike, alike_ill = was.by_role.get(role, (0, 0))
        by_role = {**was.by_role, role: (alike + people, alike_ill + ill)}
        found[key] = Group(was.name, was.people + people, was.ill + ill, by_role)
    if not counts.is_listed:
        given = counts.stated_populations.items()
        stated = {group_key(name): Group(name, people, 0) for name, people in given if name}
        sizes = {key: group.people for key, group in stated.items()}
        # A list of the ill does not name a group in which nobody is.
        found = (stated if stated.keys() & found.keys() else {}) | {
            key: Group(group.name, sizes.get(key), group.ill) for key, group in found.items()
        }
    return _with_the_rest(counts, [found[key] for key in sorted(found)])


def _with_the_rest(counts: Counts, found: list[Group]) -> list[Group]:
    """Those who are only in a head count or a stated population are UNKNOWN too."""
    named = [group for group in found if group_key(group.name) != UNKNOWN]
    was = next((group for group in found if group_key(group.name) == UNKNOWN), Group(UNKNOWN, 0, 0))
    ill = max(counts.fewest_ill - sum(group.ill for group in named), was.ill)
    sizes, everyone = [group.people for group in named], counts.voyage_population
    people = None if everyone is None or None in sizes else everyone - sum(filter(None, sizes))
    if ill == was.ill and (people or 0) <= (was.people or 0):
        return found
    return [*named, Group(was.name, people if (people or 0) >= ill else None, ill, was.by_role)]


def _by_head_count(counts: Counts) -> list[Group]:
    others = {c: text for c, text in counts.where.items() if not counts.is_by_head_count(c)}
    wanted = {group_key(text) for c, text in counts.where.items() if c not in others}
    parts = {
        name: Counts(counts.history, counts.profile, others | {GROUP: name})
        for name in counts.head_groups
        if wanted <= {group_key(name)}
    }
    return [Group(name, part.voyage_population, part.fewest_ill) for name, part in parts.items()]


def by_group(counts: Counts, column: str) -> list[Document]:
    """The group with the strongest sign of excess comes first, and UNKNOWN last.

    A group of passengers alone is compared with the other passengers, and likewise for crew.
    """
    found = groups(counts, column)
    named = [group for group in found if group_key(group.name) != UNKNOWN]
    known = all(group.people is not None for group in named)
    people, ill = sum(group.people or 0 for group in named), sum(group.ill for group in named)
    people_of, ill_of = Counter[str | None](), Counter[str | None]()
    for role, (size, cases) in (pair for group in named for pair in group.by_role.items()):
        people_of[role] += size
        ill_of[role] += cases

    def others(group: Group) -> tuple[int, int, str]:
        """The ill among those whom it is compared with, how many those are, and who."""
        role, size = next(iter(group.by_role), None), group.people or 0
        if role and len(group.by_role) == 1 and people_of[role] > size:
            return ill_of[role] - group.ill, people_of[role] - size, f"other {role}"
        return ill - group.ill, people - size, "everyone else"

    @cache  # thousands of cabins make only a few different tables
    def judged(size: int | None, cases: int, rest: tuple[int, int, str] | None) -> Judged:
        table = (cases, size or 0, *rest[:2]) if rest and known else None
        return evidence(*table) if table else cases if rest else -inf, document(
            {"cumulative_attack_rate": rate(cases, size)},
            population=NO_POPULATION if size is None else size,
            total_cases=cases,
            risk_ratio=risk_ratio(*table) if table else NO_POPULATION if rest else _NO_GROUP,
            compared_with=rest and rest[2],
        )

    rows = [
        (group.name, *judged(group.people, group.ill, others(group) if is_named else None))
        for group in found
        for is_named in [group_key(group.name) != UNKNOWN]
    ]
    return [{"group": name, **row} for name, _, row in sorted(rows, key=lambda row: -row[1])]


def exposures(counts: Counts) -> list[Document]:
    """Every yes-or-no column that is not a symptom, the likeliest culprit first."""
    details, ranked = counts.people.details(counts.day), []
    for column in details.drop(PERSON):
        cells = pl.DataFrame([details[PERSON].rename("person"), column.rename("value")])
        answers = _with_illness(counts, cells)
        meanings = _answers(column.name, answers["value"])
        answers = answers.select(
            "ill", value.replace_strict(meanings, default=None, return_dtype=pl.Boolean)
        ).drop_nulls()
        if symptom_named(column.name) or answers.is_empty():
            continue
        exposed, others = answers.filter(value)["ill"], answers.filter(~value)["ill"]
        table = (int(exposed.sum()), len(exposed), int(others.sum()), len(others))
        shown = document(
            {"exposed_attack_rate": rate(*table[:2]), "unexposed_attack_rate": rate(*table[2:])},
            column=column.name,
            **dict(
                zip(
                    ("exposed_cases", "exposed", "unexposed_cases", "unexposed"), table, strict=True
                )
            ),
            risk_ratio=risk_ratio(*table) if counts.is_listed else NO_POPULATION,
            p_value=p_value(*table),
        )
        if not counts.is_listed:
            shown |= {"exposed_attack_rate": None, "unexposed_attack_rate": None, "intervals": {}}
        ranked.append((evidence(*table), shown))
    return [shown for _, shown in sorted(ranked, key=lambda pair: -pair[0])]


def _answers(heading: str, column: pl.Series) -> dict[str, bool | None]:
    """Empty unless it says yes or no. A deck or a sex that is coded 1 and 2 does not."""
    if (field := field_of(heading)) in YES_OR_NO_FIELDS:
        return field_answers(column)
    if field or column.n_unique() > _MOST_SPELLINGS:
        return {}
    return column_answers(t for t in distinct(column) if t.lower() not in _NO_ANSWER) or {}


def among_cabin_mates(counts: Counts, course: Course) -> Secondary | Undefined:
    if not counts.is_listed:
        return Undefined("It needs a roster, to know who did not fall ill.")
    if counts.people.heading("cabin", counts.day) is None:
        return Undefined("The roster has no cabin or berth column.")
    onsets = counts.cases.group_by("person").agg(pl.min("day"))
    undated = onsets.filter(pl.col("day").is_null())
    rows = (
        _with_illness(counts, counts.people.field("cabin", counts.day))
        .join(undated, on="person", how="anti")
        .join(onsets, on="person", how="left")
    )
    names = rows["value"].str.normalize("NFKC").str.to_lowercase()
    cabins = names.rank("dense").cast(pl.Int64).fill_null(-1)
    shortest, longest = np.searchsorted(np.cumsum(course.serial_interval), _SERIAL_INTERVAL_COVERED)
    days = rows["day"].cast(pl.Float64).to_numpy()
    return secondary_attack_rate(cabins.to_numpy(), days, counts.day, int(shortest), int(longest))


def _with_illness(counts: Counts, rows: pl.DataFrame) -> pl.DataFrame:
    person = pl.col("person")
    sailed = rows.filter(person.is_in(counts.sailed.implode()))
    return sailed.with_columns(ill=person.is_in(counts.cases["person"].implode()))
