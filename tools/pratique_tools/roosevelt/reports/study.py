"""The study's four reports, worked out again on its own network."""

from collections.abc import Mapping
from typing import NamedTuple

import numpy as np

from pratique_gateway.bayes import ensemble
from pratique_gateway.bayes.query import Question
from pratique_gateway.counts.document import Document
from pratique_gateway.decisions import trust
from pratique_tools.roosevelt.figures import queries
from pratique_tools.roosevelt.figures.arithmetic import CONTACTS_IN_QUARANTINE, CREW
from pratique_tools.roosevelt.model import build_ensemble, survey
from pratique_tools.roosevelt.model.network import INDEX_STATES, RATE_STATES
from pratique_tools.roosevelt.reports import hidden
from pratique_tools.roosevelt.reports.layout import heading, in_words, scaled, table

GRADE = "C4"  # the only grade that the paper gives
# Kasper, NEJM 2020;383:2417, second-hand.
DEATHS, CASES = 1, 1331
NEXT_CASES = 20

_SYMPTOMS = dict(
    zip(survey.SYMPTOMS, ("none", "1 to 3", "4 to 5", "6 to 8", "over 8"), strict=True)
)
# The twenty in quarantine, by their number of symptoms.
_QUARANTINED = {("none",): 6, ("n_1_3",): 2, ("n_4_5", "n_6_8", "over_8"): 12}
_YES = {"yes": 1.0}
_FULL_PREVENTION = {
    "face_cover": "Wear face covers",
    "keeping_distance": "Keep apart from others",
    "avoid_common_areas": "Stay out of common areas",
}


class _Findings(NamedTuple):
    status: str
    table: Document
    advice: Mapping[str, str]
    notes: list[str]
    infections: Mapping[str, float]
    prevalence: float


class _Study(queries.Study):
    def __init__(self) -> None:
        super().__init__()
        self._resampled = build_ensemble()

    def cell(
        self, target: str, values: Mapping[str, float], printed: str = "", **evidence: str
    ) -> Document:
        """The mean of `values` over the target's states, with its limits."""
        posterior = self.posterior(target, **evidence)
        weights = np.array([values.get(state, 0) for state in posterior])
        value = float(weights @ list(posterior.values()))
        # Here seeing the index equals setting it, and a resampled survey may not reach it.
        index = {name: state for name, state in evidence.items() if name == "prevention_index"}
        question = Question([target], evidence | {"in_study": "yes"})
        found = ensemble.by_version(self._resampled.intervene(index), question)[target]
        cell = {"value": value} | ensemble.limits(value, found @ weights)
        return cell | ({"printed": float(printed) / 100} if printed else {})


def study_report(scenario: int) -> Document:
    """The levels and Report 1's advice are the paper's. A phase is that of the report's nodes."""
    head = heading(scenario)
    find, level, phase, aboard = (
        (_prevention, "high", "mitigation", CREW),
        (_symptoms, "high", "response", CREW),
        (_next_cases, "high", "preparedness", CREW),
        (_infection_rate, "medium", "recovery", queries.STILL_ABOARD),
    )[scenario - 1]
    found = find(_Study())
    specificity, sensitivity = (
        survey.COUNTS["test"].diagonal() / survey.COUNTS["test"].sum(axis=0)
    ).tolist()
    basis = (
        f"The study has no data on deaths. This is the ship's own outcome, {DEATHS} death "
        f"among {CASES:,} cases (Kasper, NEJM 2020, second-hand)."
    )
    return head | {
        "ship": "USS Theodore Roosevelt",
        "date": None,
        "population": aboard,
        "warning_level": level,
        "specification": "The risk of infection is high.",
        "phase": phase,
        "grade": GRADE,
        "grade_meaning": trust.in_words(GRADE),
        "status": found.status,
        "table": found.table,
        "advice": [{"name": name, "title": title} for name, title in found.advice.items()],
        "fatality": hidden.fatality(DEATHS / CASES, basis, found.infections),
        "test_reliability": [
            hidden.reliability("antibody", sensitivity, specificity, found.prevalence)
        ],
        "notes": [
            *found.notes,
            f"Limits are 95%. They cover chance among the {survey.EVERYONE.people} volunteers, "
            "and not the study's formulas.",
            "For study only: this network assumes a raging outbreak. --live asks about your ship.",
        ],
    }


def _prevention(study: _Study) -> _Findings:
    def row(index: str) -> list[Document]:
        given = {"infection_rate": "pct_70"} | (
            {"prevention_index": index} if index in INDEX_STATES else {}
        )
        return [
            study.cell("has_covid", _YES, printed, vulnerable=vulnerable, **given)
            for vulnerable, printed in zip(("yes", "no"), queries.REPORT_1[index], strict=True)
        ]

    contacts, young_men = CONTACTS_IN_QUARANTINE, {"gender": "male", "age": "age_18_24"}
    vulnerable = contacts * survey.vulnerability(**young_men)
    chance = study.infected(infection_rate="pct_70", prevention_index="pi_1_5", **young_men)
    return _Findings(
        f"{vulnerable:.0f} of the {contacts} contacts in quarantine, all men of 18 to 24, are "
        f"vulnerable. At their index of 1.5, about {contacts * chance:.0f} are infected.",
        table(
            "Chance of infection, by prevention index",
            ["vulnerable", "not vulnerable"],
            ((str(INDEX_STATES.get(it, "not given")), row(it)) for it in queries.REPORT_1),
        ),
        _FULL_PREVENTION,
        [
            "The table holds at an infection rate of 70%, which the paper does not state.",
            f"The paper counts 18 vulnerable contacts, but its 80% of {contacts} is "
            f"{vulnerable:.0f}.",
        ],
        {"the infected contacts": contacts * chance},
        chance,
    )


def _symptoms(study: _Study) -> _Findings:
    cells = {
        state: study.cell("has_covid", _YES, printed, symptoms=state)
        for state, printed in zip(_SYMPTOMS, queries.REPORT_2.split(), strict=True)
    }
    usual = study.posterior("symptoms")
    infected = sum(
        people * float(np.average([cells[s]["value"] for s in to], weights=[usual[s] for s in to]))
        for to, people in _QUARANTINED.items()
    )
    none, few, many = _QUARANTINED.values()
    return _Findings(
        f"{many} of the {CONTACTS_IN_QUARANTINE} in quarantine have four or more symptoms, {few} "
        f"have one to three and {none} have none. About {infected:.0f} are infected.",
        table(
            "Chance of infection before any test, by number of symptoms",
            ["infected"],
            [
                *((_SYMPTOMS[state], [cell]) for state, cell in cells.items()),
                ("not given", [study.cell("has_covid", _YES, "46")]),
            ],
        ),
        {
            "isolation": "Isolate those with four or more symptoms",
            "daily_testing": "Test the rest too: having no symptoms does not clear them",
        },
        [
            "The paper's dialogue quotes 19% and 21% for the first two rows. Those are the "
            "chances of the symptoms among the infected.",
        ],
        {"the infected in quarantine": infected},
        infected / CONTACTS_IN_QUARANTINE,
    )


def _next_cases(study: _Study) -> _Findings:
    def row(node: str, state: str, printed: tuple[str, str] = ("", "")) -> list[Document]:
        return [
            study.cell(node, {state: 1}, figure, has_covid=status)
            for status, figure in zip(("yes", "no"), printed, strict=True)
        ]

    rows = {
        "vulnerable": row("vulnerable", "yes", ("84", "67")),
        **{gender: row("gender", gender) for gender in survey.GENDERS},
        **{"aged {1} to {2}".format(*age.split("_")): row("age", age) for age in survey.AGES},
    }
    men, thirties = (NEXT_CASES * rows[it][0]["value"] for it in ("male", "aged 30 to 39"))
    return _Findings(
        f"If {NEXT_CASES} more fall ill tomorrow, expect {men:.0f} men, and {thirties:.0f} "
        "people aged 30 to 39.",
        table("Make-up of the crew", ["of the infected", "of the rest"], rows.items()),
        {"daily_testing": "Test men under 30 first: they were infected most often"},
        [
            "The paper gives 75% men and 40% aged 30 to 39, which are the same numbers of people.",
            "Vulnerable means often infected, not likely to be gravely ill.",
        ],
        {"tomorrow's cases": NEXT_CASES},
        study.infected(),
    )


def _infection_rate(study: _Study) -> _Findings:
    columns = {
        index: [
            study.cell("infection_rate", RATE_STATES, printed, prevention_index=index, symptoms=it)
            for it, printed in zip(_SYMPTOMS, column.split(), strict=True)
        ]
        for index, column in queries.REPORT_4.items()
    }
    aboard = queries.STILL_ABOARD
    lax, strict = (scaled(cells[-1], aboard / INDEX_STATES[it]) for it, cells in columns.items())
    return _Findings(
        f"At worst {in_words(lax)} of the {aboard:,} aboard are infected in a month with "
        f"workspace cleaning alone, and {in_words(strict)} with full prevention.",
        table(
            "Mean infection rate, by number of symptoms",
            [f"index {INDEX_STATES[index]}" for index in columns],
            zip(_SYMPTOMS.values(), zip(*columns.values(), strict=True), strict=True),
        ),
        _FULL_PREVENTION,
        [
            "These values differ from the paper's. Its column for index 0.9 holds the network's "
            "answers for 2.3, and no index gives its other column.",
            "A month's cases are the rate divided by the index, times the crew. From its own "
            "table the paper gets 1,333 and 530.",
        ],
        {
            "the cases with cleaning alone": lax["value"],
            "the cases with full prevention": strict["value"],
        },
        study.mean("infection_rate", RATE_STATES),
    )
