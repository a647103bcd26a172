"""Sails every run of an outlook, under one set of orders after another, with the same luck."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cache

import numpy as np
from numpy.typing import NDArray

from pratique_gateway.disease.course import Floats
from pratique_gateway.disease.stepper import NEVER, Epidemic
from pratique_gateway.errors import InputError
from pratique_gateway.forecasting import measures
from pratique_gateway.forecasting.contacts import fill_hazards
from pratique_gateway.forecasting.outlook import SETTLED_DAYS, Outlook
from pratique_gateway.forecasting.sick_bay import Luck, SickBay
from pratique_gateway.tracing.evidence import Ints, Numbers

MOST_DAYS = 120
# A past day's infections beyond so many times those expected are held to have come from outside.
_MOST_STEERING = 5
_REDRAWS = 80

Hazards = NDArray[np.float32]


@dataclass(frozen=True, eq=False)
class Paths:
    """By run and day."""

    new_infections: Numbers
    new_cases: Numbers
    infected: Numbers
    off_duty: Numbers
    isolation_beds: Numbers
    quarantined: Numbers
    sick_bay_beds: Numbers
    deaths: Numbers
    tests: Numbers
    person_days_lost: Numbers
    #: By run, day and place in `Outlook.work_centres`.
    off_duty_by_centre: Numbers
    #: By run, the share of all infectiousness that confinement and evacuation left free.
    unchecked: Floats


class Fleet:
    """`baseline` is the ship as it goes on now; `sail` tries further orders.

    Where the first day is past, the baseline is steered through the infections that the outlook
    holds for each past day, and other orders meet the same steering.
    """

    def __init__(self, outlook: Outlook, days: int, first_day: int | None = None) -> None:
        self._outlook = outlook
        self.first_day = outlook.today + 1 if first_day is None else first_day
        self._past = outlook.today + 1 - self.first_day
        if not 1 <= days <= MOST_DAYS:
            raise InputError(f"A forecast looks 1 to {MOST_DAYS} days ahead.")
        if not 0 <= self._past <= MOST_DAYS:
            raise InputError(f"A what-if must begin by tomorrow, and within {MOST_DAYS} days back.")
        self._days, self._luck = self._past + days, Luck(outlook.seed)
        self._epidemic = Epidemic(
            outlook.course, outlook.people, self._luck.source("courses"), outlook.runs
        )
        self._epidemic.day = self.first_day
        before = outlook.infected_day < self.first_day
        infected = self._epidemic.infect(outlook.infected[before], outlook.infected_day[before])
        self._earlier = infected[self._epidemic.infected_day[infected] > self._long_before]
        self._match_records()
        steps = self._luck.source("drift").normal(0, outlook.drift, (days, outlook.runs))
        self._drift = np.exp(np.pad(steps.cumsum(axis=0), ((self._past, 0), (0, 0))))
        self._steering: list[tuple[Floats, Ints]] = []
        self.baseline = self.sail({})

    def sail(self, orders: Mapping[str, int]) -> Paths:
        """`orders` gives the day from which each further measure is in force."""
        outlook, epidemic = self._outlook, self._epidemic.fork()
        plan = _Plan(outlook, orders, self.first_day)
        bay = SickBay(outlook, epidemic, self._luck, self._days, plan.reach)
        bay.take_over(self._earlier)
        new_infections = np.zeros((outlook.runs, self._days), int)
        shed = np.zeros((2, outlook.runs))
        susceptibility = outlook.susceptibility[np.newaxis].astype(np.float32)
        hazard = np.empty((outlook.runs, outlook.people), np.float32)
        for day in range(self._days):
            if day == plan.vaccine_day:
                susceptibility = self._vaccinated(susceptibility, plan.reach("vaccination", day))
            sources, infectiousness = epidemic.sources()
            met = outlook.contacts_on(self.first_day + day)
            shed += fill_hazards(
                hazard,
                sources,
                infectiousness,
                outlook.rates * (self._drift[day] * plan.factor_aboard(day))[:, np.newaxis],
                plan.hazard_from_outside(day),
                susceptibility,
                bay.confined.until,
                bay.leaves,
                day,
                *(met.starts, met.partner, met.minutes, met.route),
            )
            bay.live_a_day(day)
            caught = self._expose(epidemic, hazard, day)
            bay.learn_of(caught)
            new_infections[:, day] = np.bincount(caught // outlook.people, minlength=outlook.runs)
        off_duty, isolated = bay.off_duty.by_day(), bay.isolated.by_day()
        duty = np.array([plan.share_of_duty(day) for day in range(self._days)])
        return Paths(
            new_infections=new_infections,
            new_cases=bay.cases,
            infected=bay.infected.by_day(),
            off_duty=off_duty,
            isolation_beds=isolated,
            quarantined=bay.confined.by_day() - isolated,
            sick_bay_beds=bay.beds,
            deaths=bay.deaths.by_day(),
            tests=bay.tests,
            person_days_lost=off_duty + duty * (outlook.aboard.sum() - off_duty),
            off_duty_by_centre=bay.off_duty.by_group(),
            unchecked=(shed[0] + 1e-9) / (shed[1] + 1e-9),
        )

    @property
    def _long_before(self) -> int:
        """An infection of this day is over by the first, however it ended."""
        course = self._outlook.course
        return self.first_day - course.days - len(course.onset_to_death)

    def _match_records(self) -> None:
        """Deal courses again until they agree with who has reported illness, and when."""
        outlook, epidemic, cells = self._outlook, self._epidemic, self._earlier
        if outlook.records is None:
            return
        cells = cells[epidemic.infected_day[cells] > self.first_day - outlook.course.days]
        reported = outlook.records.onset_day[cells % outlook.people]
        days_later = (reported - epidemic.infected_day[cells]).clip(0, outlook.course.days)
        plausible = np.append(outlook.course.incubation, 0)[days_later] > 0.01
        reported = np.where(plausible, reported, NEVER)
        for _ in range(_REDRAWS):
            onset, _, severity = epidemic.courses(cells)
            seen = (severity < outlook.noticed[cells // outlook.people]) & (onset <= outlook.today)
            wrong = np.where(reported == NEVER, seen, ~seen | (np.abs(onset - reported) > 1))
            cells, reported = cells[wrong], reported[wrong]
            epidemic.redraw(cells)

    def _vaccinated(self, susceptibility: Hazards, reach: Floats) -> Hazards:
        outlook = self._outlook
        cells = np.arange(outlook.runs * outlook.people).reshape(outlook.runs, -1)
        takes = self._luck.happens(cells, reach[:, np.newaxis], "vaccination")
        protected = susceptibility.clip(max=1 - outlook.course.profile.vaccine_efficacy)
        return np.where(takes, protected, susceptibility)

    def _expose(self, epidemic: Epidemic, hazard: Hazards, day: int) -> Ints:
        if day >= self._past:
            return epidemic.expose(hazard.ravel())
        if day == len(self._steering):
            self._steering.append(self._steer(epidemic, hazard, day))
        factor, from_outside = self._steering[day]
        hazard *= factor[:, np.newaxis]
        return np.concatenate([epidemic.infect(from_outside), epidemic.expose(hazard.ravel())])

    def _steer(self, epidemic: Epidemic, hazard: Hazards, day: int) -> tuple[Floats, Ints]:
        """By run, the factor nearest to 1 that infects as many as the outlook holds for the day."""
        outlook = self._outlook
        that_day = outlook.infected[outlook.infected_day == self.first_day + day]
        wanted = np.bincount(that_day // outlook.people, minlength=outlook.runs)
        # The factor at which each person succumbs. The floor orders those whom nothing threatens.
        floor = (1e-12 * outlook.susceptibility + 1e-30).astype(np.float32)
        needed = epidemic.resistance.reshape(hazard.shape) / (hazard + floor)
        factors, from_outside = np.ones(outlook.runs), []
        for run, count in enumerate(wanted.clip(max=outlook.people - 1)):
            first = np.argpartition(needed[run], count)[: count + 1]
            least, most = needed[run, first[:-1]].max(initial=0), needed[run, first[-1]]
            factors[run] = min(max(least * 1.001, 1), most * 0.9999, _MOST_STEERING)
            beyond = first[:-1][needed[run, first[:-1]] >= factors[run]]
            from_outside.append(run * outlook.people + beyond[outlook.aboard[beyond]])
        return factors, np.concatenate(from_outside)


class _Plan:
    """The measures of one sailing, by day from its first. Effects are by run."""

    def __init__(self, outlook: Outlook, orders: Mapping[str, int], first_day: int) -> None:
        self._outlook, self._profile, self._first_day = outlook, outlook.course.profile, first_day
        self._starts = {
            name: min(it.get(name, NEVER) for it in (orders, outlook.in_force)) - first_day
            for name in (*outlook.in_force, *orders)
        }
        self._effect = cache(self._draw)
        #: From this day, the newly vaccinated are protected.
        self.vaccine_day = NEVER
        if "vaccination" in self._starts:
            due = self._starts["vaccination"] + self._profile.measures["vaccination"].delay_days
            # Protection that had already begun is part of the outlook.
            self.vaccine_day = due if due >= 0 else NEVER

    def reach(self, name: str, day: int) -> Floats:
        in_force = self._starts.get(name, NEVER) <= day
        return self._effect(name) if in_force else np.zeros(self._outlook.runs)

    def factor_aboard(self, day: int) -> Floats:
        acting = [self._effect(name) for name in self._acting(day) if measures.acts_aboard(name)]
        return np.prod([np.ones(self._outlook.runs), *acting], axis=0)

    def hazard_from_outside(self, day: int) -> Floats:
        in_port = -np.log1p(-self._outlook.ashore.get(self._first_day + day, 0))
        stopped = measures.SHORE_LEAVE in self._acting(day)
        factor = self._effect(measures.SHORE_LEAVE) if stopped else 1
        return (self._outlook.background + in_port) * factor

    def share_of_duty(self, day: int) -> float:
        begun = [name for name, start in self._starts.items() if start <= day]
        minutes = sum(measures.describe(self._profile, name).duty_minutes for name in begun)
        return min(minutes / measures.DUTY_DAY_MINUTES, 1)

    def _acting(self, day: int) -> list[str]:
        delays = {name: self._profile.measures[name].delay_days for name in self._starts}
        return [name for name, start in self._starts.items() if start + delays[name] <= day]

    def _draw(self, name: str) -> Floats:
        outlook = self._outlook
        if outlook.in_force.get(name, NEVER) <= outlook.today - SETTLED_DAYS:
            # The rates were learned under its stated effect, so their error holds its error.
            return np.full(outlook.runs, self._profile.measures[name].effect)
        return measures.draw_effects(self._profile, name, outlook.runs, outlook.seed)
