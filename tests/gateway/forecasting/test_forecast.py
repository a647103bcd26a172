import json
from dataclasses import asdict, replace
from functools import cache

import numpy as np
import pytest

from diseases import COVID, QUICK, mingle
from outbreak_curves import course, curves
from pratique_gateway.decisions.end_of_outbreak import chance_over
from pratique_gateway.decisions.forecast import Range, forecast
from pratique_gateway.decisions.forecast_counts import from_counts
from pratique_gateway.decisions.point_source import point_source
from pratique_gateway.disease.course import Course
from pratique_gateway.disease.stepper import NEVER, Epidemic
from pratique_gateway.epi.undefined import Undefined
from pratique_gateway.errors import InputError
from pratique_gateway.forecasting.from_tracing import from_posterior, healthy_ship
from pratique_gateway.forecasting.outlook import Practice
from pratique_gateway.forecasting.runs import Fleet
from pratique_gateway.tracing.evidence import Cases, Contacts, Evidence, Spans
from pratique_gateway.tracing.inference import infer
from pratique_tools.bench.backtest import backtest
from pratique_tools.bench.calibration import calls, trials
from pratique_tools.bench.forecast_scores import scores, weighted_interval_score

COURSE = Course.from_profile(COVID)
RISING = [1, 0, 1, 2, 1, 3, 2, 4, 5, 4, 7, 8, 9, 12]


@cache
def trial():
    return next(trials(seed=0))


def test_many_runs_at_once_spread_as_single_epidemics_do():
    people, days, runs = 300, 20, 200
    a, b, minutes = mingle(np.random.default_rng(0), people)
    a, b, minutes = a[a != b], b[a != b], minutes[a != b]
    quiet = COVID.transmission.model_copy(update={"unrecorded_minutes": 0})
    closed = Course.from_profile(COVID.model_copy(update={"transmission": quiet}))
    sizes = []
    for seed in range(runs):
        epidemic = Epidemic(closed, people, np.random.default_rng(seed))
        epidemic.infect(np.random.default_rng([seed, 1]).choice(people, 10, replace=False))
        for _ in range(days + 1):
            epidemic.step(a, b, minutes)
        sizes.append((epidemic.infected_day != NEVER).sum() - 10)
    evidence = Evidence(people, 1, Contacts(0 * a, a, b, minutes))
    outlook = replace(
        healthy_ship(closed, evidence, 10, runs=runs),
        rates=np.full((runs, 3), closed.transmission_per_minute),
        drift=np.zeros(runs),
        practice=Practice(),
    )
    together = Fleet(outlook, days).baseline.new_infections.sum(axis=1)
    assert together.mean() == pytest.approx(np.mean(sizes), rel=0.1)
    assert together.std() == pytest.approx(np.std(sizes), rel=0.25)


def test_the_same_facts_give_the_same_forecast_and_it_is_plain_data():
    first, again, other = (
        forecast(from_counts(COURSE, RISING, 800, runs=40, seed=seed), 7) for seed in (0, 0, 1)
    )
    assert first == again != other
    assert len(json.loads(json.dumps(asdict(first)))["by_day"]["new_cases"]) == 7
    assert first.first_day == len(RISING)


def test_a_forecast_follows_the_curve_up_and_down():
    up, down = (
        forecast(from_counts(COURSE, counts, 2_000, runs=60), 7).totals["new_cases"]
        for counts in (RISING, RISING + RISING[::-1])
    )
    assert up.median > sum(RISING[-7:])
    assert down.median < sum(RISING[:7])


def test_days_with_no_report_are_not_days_with_no_case():
    silent, empty = (
        forecast(from_counts(COURSE, RISING + [it] * 6, 2_000, runs=60), 7).totals["new_cases"]
        for it in (np.nan, 0)
    )
    assert silent.median > 3 * empty.median


@pytest.mark.parametrize("name", ["isolation", "face_cover"])
def test_a_measure_that_the_curve_already_shows_is_not_taken_off_twice(name):
    plain, ordered = (
        forecast(from_counts(COURSE, RISING * 2, 1_500, in_force, runs=200), 7).totals
        for in_force in ({}, {name: 0})
    )
    assert ordered["new_cases"].median == pytest.approx(plain["new_cases"].median, rel=0.25)


def test_the_sick_bays_practice_is_read_from_its_records():
    practice = from_posterior(infer(COURSE, trial().evidence), runs=20).practice
    assert (practice.test, practice.screening_test) == ("pcr", "antigen")
    assert (practice.declared, practice.tested, practice.isolated) == (0, 1, 1)
    assert practice.screened == pytest.approx(0.01, rel=0.3)
    assert practice.quarantined == 0


def test_the_tallies_agree_with_each_other_and_with_those_now_confined():
    evidence = trial().evidence
    outlook = from_posterior(infer(COURSE, evidence), runs=40)
    paths = Fleet(outlook, 14).baseline
    spans = evidence.confined
    tomorrow = len(set(spans.person[spans.last >= evidence.days]))
    assert tomorrow > 0
    assert (paths.isolation_beds[:, 0] == tomorrow).all()
    assert (paths.off_duty >= paths.isolation_beds + paths.quarantined).all()
    assert (paths.off_duty_by_centre.sum(axis=2) == paths.off_duty).all()
    assert (paths.sick_bay_beds <= paths.infected).all()
    by_centre = forecast(outlook, 3).off_duty_by_work_centre
    assert by_centre.keys() == set(evidence.groups["work_centre"])


def test_both_forecasts_hold_an_independent_models_week():
    traced, counted, _ = calls(COURSE, trial())
    for call in (traced, counted):
        assert call.week.low <= call.came.sum() <= call.week.high


def test_with_no_badges_it_spreads_in_the_berth_of_the_cases_and_never_to_those_who_left():
    people, sick = 400, np.arange(8)
    day = np.arange(8) // 2 + 6
    berth = np.arange(people) // 40
    aboard = np.repeat((berth != 9)[:, np.newaxis], 10, axis=1)
    evidence = Evidence(
        people,
        10,
        cases=Cases(sick, day, day, np.ones(8)),
        confined=Spans(sick, day + 1, day + 2),
        groups={"work_centre": berth},
        aboard=aboard,
    )
    paths = Fleet(from_posterior(infer(COURSE, evidence), runs=100), 5).baseline
    off_duty = paths.off_duty_by_centre[:, -1].mean(axis=0)
    assert off_duty[0] > 2 * off_duty[1:].max() > 0
    assert off_duty[9] == 0


def test_a_healthy_ship_expects_no_case():
    for outlook in (
        from_posterior(infer(COURSE, Evidence(300, 30)), runs=60),
        from_counts(COURSE, [0] * 30, 300, runs=60),
    ):
        assert forecast(outlook, 7).totals["new_cases"].median == 0


@pytest.mark.parametrize("profile", [COVID, QUICK], ids=lambda profile: profile.name)
def test_a_drill_needs_tests_and_beds(profile):
    result = forecast(healthy_ship(Course.from_profile(profile), Evidence(200, 1), 5), 42)
    assert result.totals["tests"].median >= result.totals["new_cases"].median > 10
    assert 0 < result.peaks["isolation_beds"].median <= result.peaks["off_duty"].median <= 200
    assert result.totals["new_infections"].high <= 195


def test_deaths_and_beds_follow_the_profile():
    grave = COVID.model_copy(update={"case_fatality": 0.1, "admitted_share": 0.3})
    outlook = healthy_ship(Course.from_profile(grave), Evidence(500, 1), 500, runs=20)
    paths = Fleet(outlook, 80).baseline
    assert paths.deaths.sum(axis=1).mean() == pytest.approx(50, rel=0.15)
    assert paths.sick_bay_beds.sum(axis=1).mean() == pytest.approx(50 * 17.8 + 100 * 7, rel=0.15)
    assert (paths.off_duty[:, -1] == paths.deaths.sum(axis=1)).all()


@pytest.mark.parametrize(
    ("counts", "population"), [([1], 1), ([0], 1), ([9, 193, 14], 216), ([1] * 300, 400)]
)
def test_odd_counts_give_a_forecast_within_the_population(counts, population):
    result = forecast(from_counts(COURSE, counts, population, runs=20), 7)
    assert result.totals["new_infections"].high <= population - sum(counts) / 2


@pytest.mark.parametrize(
    ("ask", "named"),
    [
        (lambda: from_counts(COURSE, [], 10), "at least one day"),
        (lambda: from_counts(COURSE, [np.nan], 10), "at least one day"),
        (lambda: from_counts(COURSE, [11], 10), "more than the 10"),
        (lambda: from_counts(COURSE, [1], 10**9), "population"),
        (lambda: from_counts(COURSE, [1], 10, {"prayer": 0}), "prayer"),
        (lambda: from_counts(COURSE, [1], 10, ashore={3: 1}), "in port"),
        (lambda: from_counts(COURSE, [1], 10, runs=0), "runs"),
        (lambda: forecast(from_counts(COURSE, [1], 10), 10**6), "days ahead"),
        (lambda: healthy_ship(COURSE, Evidence(2, 1), 3), "1 to 2 cases"),
    ],
)
def test_what_cannot_be_forecast_is_refused(ask, named):
    with pytest.raises(InputError, match=named):
        ask()


def test_quiet_days_make_it_likelier_to_be_over_and_sooner_for_a_quick_disease():
    def after(quiet, disease="covid19"):
        return chance_over(course(disease), [1, 2, 4, 3, 5, 2, 1] + [0] * quiet, 1_000)

    assert after(0) < 0.05 < after(10) < 0.8
    assert after(35) > 0.95
    assert after(10, "norovirus") > 0.95


def test_the_meals_are_point_sources_and_the_contagions_are_not(reference):
    meals = []
    for name, (disease, counts, _) in curves(reference).items():
        so_far = counts[: counts.argmax() + 14]
        found = point_source(course(disease), so_far)
        assert point_source(course("generic"), so_far).likely == found.likely
        if found.likely:
            meals.append((name, found.exposure_day))
    assert meals == [("Oswego", 0), ("Copenhagen", 0)]


def test_a_sudden_burst_of_a_quick_disease_is_one_exposure_once_it_falls_and_for_a_month():
    norovirus, burst = course("norovirus"), [1, 0, 2, 31, 44, 12, 6]
    assert point_source(norovirus, burst).likely
    assert not point_source(norovirus, [1, 0, 0, 0, 40, 90]).likely
    assert isinstance(point_source(norovirus, burst + [0] * 40), Undefined)


def test_growth_is_no_point_source_and_a_few_cases_say_nothing():
    assert not point_source(COURSE, RISING).likely
    assert isinstance(point_source(COURSE, [1, 2]), Undefined)
    assert isinstance(point_source(COURSE, []), Undefined)


def test_on_a_real_outbreak_it_beats_extrapolation(reference):
    disease, counts, population = curves(reference)["Influenza 2009"]
    ours, peer = backtest(course(disease), counts, population, every=4)
    assert scores(ours)[0, 1] < 0.7 * scores(peer)[0, 1]


def test_the_score_is_the_weighted_sum_of_interval_scores():
    median, inner, outer = 20 - 10, (12 - 8) + 4 * (20 - 12), (16 - 4) + 20 * (20 - 16)
    expected = (median / 2 + 0.25 * inner + 0.05 * outer) / 2.5
    assert weighted_interval_score(Range(10, 4, 16, 8, 12), 20) == pytest.approx(expected)
