"""The reporting lines: shares of the passengers, or of the crew, who have been ill this voyage."""

import re
from collections.abc import Iterable
from dataclasses import dataclass

import polars as pl

from pratique_gateway.counts.counts import GROUP, Counts
from pratique_gateway.counts.groups import Group
from pratique_gateway.disease.profile import Threshold
from pratique_gateway.vocabulary.roles import ROLES, group_key

EVERYONE = "people aboard"
_BEFORE_THE_MEANING = re.compile(r" (?=At [\d.]+%: |That passed the )")


@dataclass(frozen=True)
class Crossing:
    group: Group
    threshold: Threshold
    #: The count is the whole voyage's, so a line stays crossed when the illness has passed.
    is_past: bool

    def text(self, title: str) -> str:
        ill, people = self.group.ill, self.group.people or 0
        return (
            f"{title}: {ill:,} of {people:,} {self.group.name} have been ill on this voyage "
            f"({ill / people:.1%}). {self._meaning()}"
        )

    def text_without_figures(self, title: str) -> str:
        said = f"{title}: a reporting line is crossed, and the sick bay has the figures."
        return f"{said} {self._meaning()}"

    def _meaning(self) -> str:
        line = self.threshold.share * 100
        if self.is_past:
            return f"That passed the {line:g}% line, but nobody fell ill in the last week."
        return f"At {line:g}%: {self.threshold.meaning}."


def once_a_group(texts: Iterable[str]) -> list[str]:
    """The crossings' texts, with a group's figures said once for all the lines that it crossed."""
    meanings: dict[str, list[str]] = {}
    for figures, *meaning in (_BEFORE_THE_MEANING.split(text, maxsplit=1) for text in texts):
        meanings.setdefault(figures, []).extend(meaning)
    return [" ".join([figures, *said]) for figures, said in meanings.items()]


def by_role(counts: Counts) -> list[Group]:
    """Crew and passengers, as far as the records tell them apart."""
    found: dict[str, Group] = {}
    for name in counts.head_groups:
        part = everyone(Counts(counts.history, counts.profile, {GROUP: name}))
        if (role := group_key(name)) in ROLES and part.people:
            was = found.get(role, Group(role, 0, 0))
            found[role] = Group(role, (was.people or 0) + part.people, was.ill + part.ill)
    for group in _listed_by_role(counts):
        found[group.name] = max(group, found.get(group.name, group), key=lambda g: g.ill)
    return [found[role] for role in ROLES if role in found]


def reportable(counts: Counts) -> list[Group]:
    """The groups that are held against the lines. These are the ship's, whatever `where` says."""
    counts = Counts(counts.history, counts.profile) if counts.where else counts
    whole, apart = everyone(counts), by_role(counts)
    # Those with no role are no group to raise an alert about, but everyone is.
    is_whole = apart and sum(group.ill for group in apart) >= whole.ill
    has_others = counts.is_listed and sum(g.people or 0 for g in apart) < len(counts.sailed)
    return apart if is_whole and not has_others else [*apart, whole]


def crossings(counts: Counts) -> list[Crossing]:
    counts = Counts(counts.history, counts.profile) if counts.where else counts
    return [
        Crossing(group, threshold, not counts.anyone_fell_ill_this_week)
        for group in reportable(counts)
        for threshold in counts.profile.thresholds
        if group.people and group.ill / group.people >= threshold.share
    ]


def lines_note(counts: Counts) -> str | None:
    """Why the lines' figure is not the number of cases, where it is not."""
    ill, cases = set(counts.reportable), set(counts.cases["person"])
    changes = [
        said.format(f"{people:,}")
        for said, people in (
            ("plus {} only suspected", len(ill - cases)),
            ("less {} with no symptom", len(cases - ill)),
            ("less {} for people who were ill again", len(counts.cases) - len(cases)),
        )
        if people
    ]
    if not changes or counts.total_cases is None or counts.where:
        return None
    return (
        f"The reporting lines count {everyone(counts).ill:,} as ill with {counts.profile.title}: "
        f"the {counts.total_cases:,} counted as cases, {', '.join(changes)}."
    )


def everyone(counts: Counts) -> Group:
    return Group(EVERYONE, counts.voyage_population, len(counts.reportable) + counts.only_counted)


def _listed_by_role(counts: Counts) -> list[Group]:
    person = pl.col("person")
    roles = counts.people.field("role", counts.day).drop_nulls()
    if roles.is_empty():
        return []
    tally = (
        roles.filter(person.is_in(counts.sailed.implode()))
        .group_by("value")
        .agg(pl.len(), person.is_in(counts.reportable.implode()).sum())
    )
    if counts.is_listed:
        return [Group(*row) for row in tally.rows()]
    sick = dict(tally.select("value", "person").rows())
    stated = {group_key(name): n for name, n in counts.stated_populations.items() if name}
    return [Group(role, stated[role], sick.get(role, 0)) for role in ROLES if role in stated]
