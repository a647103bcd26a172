"""What the sick bay has been doing, read from its own records."""

import numpy as np

from pratique_gateway.disease.course import Course, Floats
from pratique_gateway.disease.stepper import NEVER
from pratique_gateway.forecasting.contacts import DayOfContacts
from pratique_gateway.forecasting.outlook import Outlook, Practice, Records
from pratique_gateway.forecasting.sick_bay import TRACED_DAYS
from pratique_gateway.tracing.evidence import UNKNOWN, Evidence, Ints, Mask, Results
from pratique_gateway.tracing.window import Window

RECENT_DAYS = 14
#: A test, a diagnosis or an order within this many days of its cause follows from it.
_PROMPT_DAYS = 2


def records_of(course: Course, evidence: Evidence) -> Records:
    """Of each person's present episode."""
    first = evidence.days - course.profile.episode_days
    found, onset = np.full((2, evidence.people), NEVER)
    cases = evidence.cases.rows(evidence.cases.day >= first)
    for table in (cases, evidence.tests.rows(evidence.tests.positive)):
        np.minimum.at(found, table.person[table.day >= first], table.day[table.day >= first])
    person, day = _new_illnesses(evidence)
    onset[person] = day
    unreported = cases.rows(onset[cases.person] == NEVER)
    onset[unreported.person] = unreported.day
    onset[cases.person[cases.onset != UNKNOWN]] = cases.onset[cases.onset != UNKNOWN]
    return Records(found, onset, evidence.confined)


def practice_of(
    course: Course, window: Window, records: Records, contacts: list[DayOfContacts]
) -> Practice:
    """Where the last fortnight says little, the ship is taken to find and isolate the ill."""
    evidence, profile = window.evidence, course.profile
    first = max(evidence.days - RECENT_DAYS, 0)
    person, day = _new_illnesses(evidence)
    person, day = person[day >= first], day[day >= first]
    tests = evidence.tests.rows(evidence.tests.day >= first)
    declared = _followed(person, day, evidence.cases.person, evidence.cases.day)
    tested = _followed(person, day, tests.person, tests.day)[~declared]
    prompted = _followed(tests.person, -tests.day, person, -day)
    by_symptoms = profile.cases.counted_from == "suspected" or not profile.tests
    # One sweep of the whole crew is not a habit, so the busiest day is left out.
    screened = np.sort(np.bincount(tests.day[~prompted] - first, minlength=evidence.days - first))
    habit = float(screened[:-1].mean()) if len(screened) > 1 else 0

    found = np.flatnonzero((records.found_day >= first) & (records.found_day != NEVER))
    found_day, spans = records.found_day[found], evidence.confined
    confined = window.aboard & (window.mixing < 1)
    isolated = _followed(found, found_day, spans.person, spans.first)
    isolated |= confined[(found_day - window.origin).clip(0), found]
    # Today's cases may not have had their orders yet.
    isolated = isolated[isolated | (found_day < evidence.days - 1)]
    in_quarantine = confined[first - evidence.days :, records.found_day == NEVER].sum()
    close = sum(len(met.close_contacts(found)[0]) for met in contacts[-TRACED_DAYS:])
    owed = max(close, 1) * (profile.quarantine_days or profile.isolation_days)
    return Practice(
        declared=_share(declared, usual=by_symptoms),
        tested=_share(tested, usual=True),
        test=_commonest(tests.rows(prompted)) or next(iter(profile.tests), None),
        screened=min(habit / max(int(window.aboard[-1].sum()), 1), 1),
        screening_test=_commonest(tests.rows(~prompted)),
        isolated=_share(isolated, usual=True),
        quarantined=min(float(in_quarantine / owed), 1) if len(found) else 0,
        otherwise_ill=_otherwise_ill(course, window, first, records.found_day[person] == NEVER),
    )


def daily_cases(outlook: Outlook) -> Floats:
    """New cases among those aboard, from day 0 to today."""
    days = outlook.records.found_day[outlook.aboard] if outlook.records else np.empty(0, int)
    return np.bincount(days[days != NEVER], minlength=outlook.today + 1).astype(float)


def false_cases(outlook: Outlook) -> float:
    """How many a day the practice makes of people who do not have the disease."""
    practice, specificity = outlook.practice, outlook.course.specificity
    of_the_ill, of_the_rest = (
        1 - specificity[kind] if kind else 0 for kind in (practice.test, practice.screening_test)
    )
    share = practice.otherwise_ill * _found_if_reporting(practice, of_the_ill)
    return float(outlook.aboard.sum() * (share + practice.screened * of_the_rest))


def share_reporting(outlook: Outlook, found: Floats) -> Floats:
    """The share of infections that must be reported for the practice to find so many."""
    practice, course = outlook.practice, outlook.course
    at_onset = float(course.sensitivity[practice.test] @ course.incubation) if practice.test else 0
    detectable = course.sensitivity[practice.screening_test].sum() if practice.screening_test else 0
    missed = np.exp(-practice.screened * detectable)
    share: Floats = (1 - (1 - found) / missed) / max(_found_if_reporting(practice, at_onset), 0.01)
    return share.clip(0.05, 1)


def _found_if_reporting(practice: Practice, positive: float) -> float:
    return practice.declared + (1 - practice.declared) * practice.tested * positive


def _otherwise_ill(course: Course, window: Window, first: int, no_case: Mask) -> float:
    """Reports that made no case. A ship on which every report makes one shows nothing of them."""
    person_days = window.aboard[first - window.evidence.days :].sum()
    usual = course.profile.symptoms.other_illness_per_day
    return min(float(no_case.sum() / max(person_days, 1)), usual)


def _new_illnesses(evidence: Evidence) -> tuple[Ints, Ints]:
    """Reports that do not continue one of the days before, by person and then by day."""
    reports = evidence.reports.rows(np.lexsort((evidence.reports.day, evidence.reports.person)))
    new = np.diff(_keys(reports.person, reports.day), prepend=-NEVER) > _PROMPT_DAYS + 1
    return reports.person[new], reports.day[new]


def _followed(person: Ints, day: Ints, later_person: Ints, later_day: Ints) -> Mask:
    """For each of the first events, whether one of the second came promptly, to that person."""
    later, keys = np.sort(_keys(later_person, later_day)), _keys(person, day)
    return np.searchsorted(later, keys + _PROMPT_DAYS, "right") > np.searchsorted(later, keys)


def _keys(person: Ints, day: Ints) -> Ints:
    return person.astype(np.int64) * 2**32 + day


def _share(happened: Mask, usual: bool) -> float:
    """What is usual counts as half an observation."""
    return float(happened.sum() + usual / 2) / (len(happened) + 1 / 2)


def _commonest(tests: Results) -> str | None:
    kinds, counts = np.unique(tests.kind, return_counts=True)
    return str(kinds[counts.argmax()]) if len(kinds) else None
