"""The study's four questions, asked of this ship's crew with the operational model.

Level, phase, grade, advice and the estimate are the daily report's, so the two cannot disagree.
"""

from functools import cached_property

import numpy as np

from pratique_gateway.counts.counts import Counts
from pratique_gateway.counts.document import Document
from pratique_gateway.disease.course import Floats
from pratique_gateway.epi.disclosure import SMALLEST_GROUP
from pratique_gateway.errors import InputError
from pratique_gateway.estimates.current import current_estimates
from pratique_gateway.estimates.inference import Inference
from pratique_gateway.estimates.outlook import compare
from pratique_gateway.forecasting.measures import describe
from pratique_gateway.views.bridge.daily import daily_report
from pratique_tools.roosevelt.model.survey import MEASURES
from pratique_tools.roosevelt.reports import hidden
from pratique_tools.roosevelt.reports.crew_day import CrewDay, daily_minutes
from pratique_tools.roosevelt.reports.layout import heading, in_words, scaled, table
from pratique_tools.roosevelt.reports.vulnerable import MOST_OF_A_KIND, group_table

MONTH = 30
_DAYS_AHEAD = (7, 14)
_SIGNS = {
    "no new symptoms": {"symptoms": "no", "fever": "no"},
    "new symptoms, no fever": {"symptoms": "yes", "fever": "no"},
    "a new fever": {"fever": "yes"},
    "not given": {},
}


def live_report(scenario: int, counts: Counts, now: int, for_today: bool = False) -> Document:
    head, ship, profile = heading(scenario), counts.ship, counts.profile
    people, outlook = current_estimates(ship, profile, counts.day, now)
    daily = daily_report(ship, profile, counts.day, now, people, outlook, for_today)
    if daily["forecast"] is None:
        raise InputError(daily["reasons"]["outlook"])
    today = _Today(counts, daily)
    answer = (today.prevention, today.symptoms, today.vulnerable, today.infection_rate)
    return head | {
        **{name: daily[name] for name in ("ship", "disease", "date")},
        "population": today.population,
        "prevalence": today.prevalence,
        "warning_level": daily["warning_level"],
        "specification": " ".join(filter(None, [daily["warning_reason"], daily["out_of_date"]])),
        "phase": daily["phase"],
        "grade": daily["grade"],
        "grade_meaning": daily["trust"]["meaning"],
        **answer[scenario - 1](),
        "advice": today.advice,
        "fatality": today.fatality(),
        "test_reliability": today.test_reliability(),
    }


class _Today:
    def __init__(self, counts: Counts, daily: Document) -> None:
        self._counts, self._profile, self._daily = counts, counts.profile, daily
        self._in_force = [measure["name"] for measure in daily["measures_in_force"]]
        self.advice = [order for order in daily["advice"] if order["worth_its_cost"]]
        self.population: int = daily["status"]["population"]
        # Where cases are only counted, the forecast's first day is the nearest thing to today.
        estimate = daily["estimate"] or daily["forecast"]["days"][0]
        self._infected = scaled(estimate["infected"], 1)
        self.prevalence = scaled(self._infected, 1 / self.population)

    def prevention(self) -> Document:
        personal = list(self._profile.badge_measures)
        rows = {
            "no measure": [],
            **{describe(self._profile, name).title.lower(): [name] for name in personal},
            **({"all of these": personal} if len(personal) > 1 else {}),
            "as ordered now": self._in_force,
        }
        vaccines = {"not vaccinated": False} | (
            {"vaccinated": True} if self._profile.vaccine_efficacy else {}
        )
        return {
            "status": f"{self._headline()} {self._daily['status']['at_risk']:,} have not been "
            "a case, and count as vulnerable.",
            "table": table(
                "Chance of catching it in one day, by prevention",
                vaccines,
                (
                    (label, [self._day.catching(taken, it) for it in vaccines.values()])
                    for label, taken in rows.items()
                ),
            ),
            "notes": [
                *self._network_notes(),
                "It supposes that the infected mix like everyone else. "
                "For isolation and quarantine, see `pratique whatif`.",
            ],
        }

    def symptoms(self) -> Document:
        tests: dict[str, dict[str, str]] = {"untested": {}}
        tests |= {f"{kind} negative": {f"test_{kind}": "negative"} for kind in self._profile.tests}
        return {
            "status": f"{self._headline()} {self._daily['status']['symptom_reports']:,} "
            "reported symptoms today.",
            "table": table(
                "Chance of being infected now, by today's symptoms",
                tests,
                (
                    (label, [self._day.infected(**signs, **test) for test in tests.values()])
                    for label, signs in _SIGNS.items()
                ),
            ),
            "notes": [
                *self._network_notes(),
                "This is for somebody picked at random. `pratique rank` knows whom each has met.",
            ],
        }

    def vulnerable(self) -> Document:
        groups, clear = group_table(self._counts)
        ahead = self._daily["forecast"]
        if clear:
            verdict = f"Hit harder than chance explains: {'; '.join(clear)}."
        elif groups["rows"]:
            verdict = "No group has been hit harder than chance explains."
        else:
            verdict = (
                f"There are no groups of {SMALLEST_GROUP} or more to compare. Import a roster "
                "with age, sex, role, vaccination, work centre or deck."
            )
        return {
            "status": f"Expect {in_words(scaled(ahead['totals']['new_cases'], 1))} new cases in "
            f"{len(ahead['days'])} days. {verdict}",
            "table": groups,
            "notes": [
                f"The table has 95% limits, and the worst {MOST_OF_A_KIND} groups of each kind. "
                f"Those under {SMALLEST_GROUP} people are folded into the others. "
                "A risk ratio is blank where nobody else fell ill.",
                "Vulnerable means often infected, not likely to be gravely ill.",
            ],
        }

    def infection_rate(self) -> Document:
        plans = {
            "as advised": [order["name"] for order in self.advice],
            "full prevention": [
                it for it in MEASURES if it in self._profile.measures and it not in self._in_force
            ],
        }
        runs = {label: compare(self._inference, it, MONTH) for label, it in plans.items() if it}
        baseline = next(iter(runs.values()), None) or compare(self._inference, [], MONTH)
        ahead = {"as things are": baseline["baseline_forecast"]}
        ahead |= {label: run["scenario_forecast"] for label, run in runs.items()}
        month = {label: it["totals"]["new_infections"] for label, it in ahead.items()}
        rows = {
            "infected today": [self._infected] * len(ahead),
            **{
                f"in {days} days": [it["days"][days - 1]["infected"] for it in ahead.values()]
                for days in (*_DAYS_AHEAD, MONTH)
            },
            f"new over {MONTH} days": list(month.values()),
        }
        outcomes = "; ".join(f"{label}, {in_words(scaled(it, 1))}" for label, it in month.items())
        return {
            "status": f"{self._headline()} New infections in a month: {outcomes}.",
            "table": table(
                "Share of those aboard, by prevention",
                ahead,
                (
                    (label, [scaled(people, 1 / self.population) for people in row])
                    for label, row in rows.items()
                ),
            ),
            "notes": [
                "Today's rate is inferred from the symptoms, tests, cases and contacts on record. "
                "The rest are medians of simulated voyages. Limits are 90%.",
                "Full prevention is the study's seven measures, as far as this disease has them.",
            ],
        }

    def fatality(self) -> Document:
        status, ahead = self._daily["status"], self._daily["forecast"]
        basis = f"This is the figure in the profile of {self._profile.title}, whatever the age."
        if status["cfr"] is not None:
            basis += f" This voyage: {status['deaths']:,} dead, {status['total_cases']:,} ill."
        coming = ahead["totals"]["new_infections"]["median"]
        infections = {
            "those infected now": self._infected["value"],
            f"those infected in the next {len(ahead['days'])} days": coming,
        }
        return hidden.fatality(self._profile.case_fatality, basis, infections)

    def test_reliability(self) -> list[Document]:
        """Sensitivity is averaged over the days of an infection."""
        course = self._counts.ship.course(self._profile)
        return [
            hidden.reliability(
                kind,
                float(np.average(by_day, weights=course.still_infected)),
                course.specificity[kind],
                self.prevalence["value"],
            )
            for kind, by_day in course.sensitivity.items()
        ]

    def _headline(self) -> str:
        return f"An estimated {in_words(self._infected)} of {self.population:,} are infected."

    @cached_property
    def _inference(self) -> Inference:
        return Inference(self._counts)

    @cached_property
    def _minutes(self) -> Floats | None:
        records = self._inference.records
        return daily_minutes(self._profile, records.evidence) if len(records.people) else None

    @cached_property
    def _day(self) -> CrewDay:
        counts, usual = self._counts, [self._profile.transmission.contact_minutes]
        vaccinated = counts.aboard.is_in(counts.people.having("vaccinated", counts.day).implode())
        return CrewDay(
            self._profile,
            self.prevalence,
            usual if self._minutes is None else self._minutes,
            min(int(vaccinated.sum()) / self.population, 1),
            self._in_force,
        )

    def _network_notes(self) -> list[str]:
        if self._minutes is None:
            contact = (
                f"the profile's {self._profile.transmission.contact_minutes:,.0f} minutes of "
                "contact a day, since too few contacts were recorded this week"
            )
        else:
            contact = f"this week's {self._minutes.mean():,.0f} minutes of contact a day"
        highest = self._day.highest_prevalence
        return [
            f"From the badges' network, at a prevalence of {self.prevalence['value']:.1%} and "
            f"{contact}. The limits are those of the prevalence (90%).",
            *[f"The network goes no higher than {highest:.0%}, so these chances are too low."]
            * (self.prevalence["value"] > highest),
        ]
