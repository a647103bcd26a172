"""Which of the ship's groups have fared worst. No group shown has fewer than five people."""

from collections.abc import Iterator
from dataclasses import asdict

import polars as pl

from pratique_gateway.counts import privacy
from pratique_gateway.counts.counts import GROUP, Counts
from pratique_gateway.counts.document import Document
from pratique_gateway.counts.groups import groups
from pratique_gateway.epi.rates import Interval, proportion
from pratique_gateway.epi.ratios import evidence, risk_ratio
from pratique_gateway.epi.undefined import Undefined
from pratique_tools.roosevelt.reports.layout import table

MOST_OF_A_KIND = 6
_FIELDS = ("age", "sex", "role", "vaccinated", "work_centre", "deck")
_COLUMNS = {"people": "people", "cases": "people", "attack rate": "fraction", "risk ratio": "ratio"}


def group_table(counts: Counts) -> tuple[Document, list[str]]:
    """Also the groups whose excess is beyond chance, the clearest first."""
    rows, clear = [], []
    for kind, found in _groupings(counts):
        if len(found) < 2:
            continue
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


def _groupings(counts: Counts) -> Iterator[tuple[str, dict[str, tuple[int, int]]]]:
    """Each kind of group, with the people and the cases of each by name."""
    if counts.head_groups:
        found = {it.name: (it.people, it.ill) for it in groups(counts, GROUP) if it.people}
        sizes: dict[str | None, int] = {name: people for name, (people, _) in found.items()}
        sizes[None] = max((counts.voyage_population or 0) - sum(sizes.values()), 0)
        shown = {name: found[name] for name in privacy.shown_apart(found, sizes)}
        if rest := sum(people for name, people in sizes.items() if name not in shown):
            ill = (counts.people_ill or 0) - sum(ill for _, ill in shown.values())
            shown["others"] = rest, max(ill, 0)
        yield GROUP, shown
    ways = {
        field: counts.people.column("age_band" if field == "age" else field, counts.day)
        for field in (_FIELDS if counts.is_listed else ())
        if counts.people.heading(field, counts.day)
    }
    is_case = pl.col("person").is_in(counts.cases["person"].implode())
    for field, members in privacy.together(counts.sailed, ways).items():
        tally = members.group_by("name").agg(pl.len(), is_case.sum()).sort("name")
        yield field.replace("_", " "), {name: (people, ill) for name, people, ill in tally.rows()}


def _cell(figure: Interval | Undefined) -> Document:
    """An undefined figure keeps its reason."""
    return {"value": None} | asdict(figure)
