"""What the coming days hold, with limits."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Self

import numpy as np

from pratique_gateway.forecasting.outlook import Outlook
from pratique_gateway.forecasting.runs import Fleet, Paths
from pratique_gateway.tracing.evidence import Numbers

DAYS = 14
_QUANTILES = (0.5, 0.05, 0.95, 0.25, 0.75)
#: Counts of events, which add up over days; and counts of people in a state, which peak.
FLOWS = ("new_infections", "new_cases", "deaths", "tests", "person_days_lost")
STATES = ("infected", "off_duty", "isolation_beds", "quarantined", "sick_bay_beds")


@dataclass(frozen=True, slots=True)
class Range:
    """`low` and `high` are 90% limits; the quartiles are 50% limits."""

    median: float
    low: float
    high: float
    lower_quartile: float
    upper_quartile: float

    @classmethod
    def of(cls, by_run: Numbers) -> Self:
        return cls.by_day(by_run[:, np.newaxis])[0]

    @classmethod
    def by_day(cls, by_run_and_day: Numbers) -> list[Self]:
        # Each limit is some run's own figure, so that a count of people is whole.
        limits = np.quantile(by_run_and_day, _QUANTILES, axis=0, method="inverted_cdf")
        return [cls(*day) for day in limits.T.astype(float).tolist()]


@dataclass(frozen=True, slots=True)
class Forecast:
    """Plain data: `dataclasses.asdict` makes it ready for JSON."""

    #: In the caller's numbering: tomorrow, or the day from which a what-if looks back.
    first_day: int
    days: int
    runs: int
    #: For each of FLOWS and STATES.
    by_day: Mapping[str, list[Range]]
    #: For each of FLOWS, over all the days.
    totals: Mapping[str, Range]
    #: For each of STATES, on its worst day.
    peaks: Mapping[str, Range]
    #: By the caller's number for the work centre, and by day.
    off_duty_by_work_centre: Mapping[int, list[Range]]

    @classmethod
    def of(cls, outlook: Outlook, first_day: int, paths: Paths) -> Self:
        series = vars(paths)
        return cls(
            first_day=first_day,
            days=paths.infected.shape[1],
            runs=outlook.runs,
            by_day={name: Range.by_day(series[name]) for name in (*FLOWS, *STATES)},
            totals={name: Range.of(series[name].sum(axis=1)) for name in FLOWS},
            peaks={name: Range.of(series[name].max(axis=1)) for name in STATES},
            off_duty_by_work_centre={
                centre: Range.by_day(paths.off_duty_by_centre[:, :, place])
                for place, centre in enumerate(outlook.work_centres[0].tolist())
                if centre >= 0
            },
        )


def forecast(outlook: Outlook, days: int = DAYS) -> Forecast:
    """If the ship goes on as it does now."""
    fleet = Fleet(outlook, days)
    return Forecast.of(outlook, fleet.first_day, fleet.baseline)
