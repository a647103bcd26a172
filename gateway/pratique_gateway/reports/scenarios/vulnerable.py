"""Which of the ship's groups have fared worst. No group shown has fewer than five people."""

from collections.abc import Iterator
from dataclasses import asdict

from pratique_gateway.epi.rates import Interval, proportion
from pratique_gateway.epi.ratios import evidence, risk_ratio
from pratique_gateway.epi.undefined import Undefined
from pratique_gateway.reports.scenarios.layout import table
from pratique_gateway.situation.badges import SMALLEST_GROUP
from pratique_gateway.situation.counts import GROUP, Counts
from pratique_gateway.situation.document import Document
from pratique_gateway.situation.groups import UNKNOWN, Group, groups

MOST_OF_A_KIND = 6
_FIELDS = ("age", "sex", "role", "vaccinated", "work_centre", "deck")
_COLUMNS = {"people": "people", "cases": "people", "attack rate": "fraction", "risk ratio": "ratio"}


def group_table(counts: Counts) -> tuple[Document, list[str]]:
    """Also the groups whose excess is beyond chance, the clearest first."""
    rows, clear = [], []
    for kind, column in _groupings(counts):
        found = _folded(groups(counts, column), counts)
        people, ill = sum(size for size, _ in found.values()), sum(n for _, n in found.values())
        tables = {name: (n, size, ill - n, people - size) for name, (size, n) in found.items()}
        for name in sorted(tables, key=lambda it: -evidence(*tables[it]))[:MOST_OF_A_KIND]:
            cases, size, *_ = tables[name]
            figures = proportion(cases, size), risk_ratio(*tables[name])
            label = f"{kind}: {name}"
            rows.append((label, [{"value": size}, {"value": cases}, *map(_cell, figures)]))
            clear.append((evidence(*tables[name]), label))
    caption = "Cases on this voyage, by group, each against everyone else"
    # Among many groups one passes two standard deviations by chance, and seldom three.
    named = [label for score, label in sorted(clear, reverse=True) if score > 3]
    return table(caption, _COLUMNS, rows, _COLUMNS), named


def _groupings(counts: Counts) -> Iterator[tuple[str, str]]:
    if counts.head_groups:
        yield GROUP, GROUP
    for field in _FIELDS if counts.is_listed else ():
        if counts.people.heading(field, counts.day):
            yield field.replace("_", " "), "age_band" if field == "age" else field


def _folded(found: list[Group], counts: Counts) -> dict[str, tuple[int, int]]:
    """People and cases by name. Blanks and small groups make the rest.

    A small rest takes in the smallest group, or subtraction would give it away.
    """
    sized = sorted((it.people, it.ill, it.name) for it in found if it.people and it.name != UNKNOWN)
    shown = [group for group in sized if group[0] >= SMALLEST_GROUP]
    everyone = max(counts.voyage_population or 0, sum(people for people, _, _ in sized))
    others = "all others"
    if shown and 0 < everyone - sum(people for people, _, _ in shown) < SMALLEST_GROUP:
        others = f"{shown.pop(0)[2]}, with a few others"
    folded = {name: (people, ill) for people, ill, name in shown}
    if rest := everyone - sum(people for people, _ in folded.values()):
        ill = (counts.people_ill or 0) - sum(ill for _, ill in folded.values())
        folded[others] = rest, max(ill, 0)
    return folded if len(folded) > 1 else {}


def _cell(figure: Interval | Undefined) -> Document:
    """An undefined figure keeps its reason."""
    return {"value": None} | asdict(figure)
