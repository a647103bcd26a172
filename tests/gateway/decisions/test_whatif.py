from dataclasses import replace
from functools import cache

import numpy as np
import pytest

from diseases import COVID, QUICK
from pratique_gateway.decisions.forecast_counts import from_counts
from pratique_gateway.decisions.whatif import rank_measures, what_if
from pratique_gateway.disease.course import Course
from pratique_gateway.disease.profile import built_in_names, load_profile
from pratique_gateway.errors import InputError
from pratique_gateway.forecasting.measures import describe, draw_effects, hazard_factor
from pratique_gateway.forecasting.runs import Fleet
from pratique_tools.roosevelt.model.survey import MEASURES as STUDIED

COURSE = Course.from_profile(COVID)
RISING = [1, 0, 1, 2, 1, 3, 2, 4, 5, 4, 7, 8, 9, 12]


@cache
def rising():
    return from_counts(COURSE, RISING, 1_500, runs=60)


@pytest.mark.parametrize("disease", built_in_names())
def test_every_disease_has_all_sixteen_measures_and_none_can_harm(disease):
    profile = load_profile(disease)
    assert set(STUDIED) < set(profile.measures) == set(COVID.measures)
    assert len(profile.measures) == 16
    for name in profile.measures:
        it, drawn = describe(profile, name), draw_effects(profile, name, 20_000, seed=0)
        assert it.title != name.replace("_", " ").capitalize() or name == "stop_shore_leave"
        assert it.is_assumption or "second-hand" in it.source
        assert drawn.max() <= 1
        limits = np.quantile(drawn, (0.025, 0.5, 0.975))
        assert limits == pytest.approx((it.low, it.effect, it.high), abs=0.02)


def test_only_measures_that_act_aboard_are_in_the_hazard_factor():
    names = ["face_cover", "hand_wash", "isolation", "stop_shore_leave"]
    assert hazard_factor(COVID, names) == pytest.approx(0.47 * 0.79)


def test_ordering_nothing_or_what_is_in_force_changes_no_run():
    outlook = replace(rising(), in_force={"face_cover": 0})
    for measures, since in (([], None), (["face_cover"], None), ([], 5)):
        result = what_if(outlook, measures, since=since)
        assert result.baseline == result.scenario
        assert result.comparison.chance_of_helping == 0


def test_shared_luck_shows_a_small_effect_through_a_wide_forecast():
    it = what_if(rising(), ["Hand sanitizer"]).comparison
    assert it.averted.low >= 0
    assert 0 < it.averted.median < (it.baseline.high - it.baseline.low) / 10


def test_more_measures_avert_more():
    one, two = (
        what_if(rising(), measures).comparison.averted.median
        for measures in (["hand_wash"], ["hand_wash", "face_cover"])
    )
    assert 0 < one < two


def test_looking_back_keeps_what_happened_and_sooner_is_better():
    outlook = rising()
    simulated = Fleet(outlook, 1, first_day=3).baseline.new_infections[:, :-1].sum(axis=1)
    inferred = np.bincount(outlook.infected[outlook.infected_day >= 3] // outlook.people)
    assert simulated == pytest.approx(inferred, rel=0.01, abs=1)
    early, late, now = (
        what_if(outlook, ["face_cover"], 7, since).comparison.averted.median
        for since in (3, 10, None)
    )
    assert early > late > now > 0


@pytest.mark.parametrize(
    ("measure", "raised"),
    [
        ("isolation", "isolation_beds"),
        ("quarantine", "quarantined"),
        ("daily_testing", "tests"),
        ("evacuation", "off_duty"),
    ],
)
def test_a_mechanism_averts_infections_at_its_own_price(measure, raised):
    result = what_if(rising(), [measure], 12)
    assert result.comparison.averted.median > 0
    assert result.scenario.by_day[raised][-1].median > result.baseline.by_day[raised][-1].median


def test_evacuation_frees_isolation_beds():
    result = what_if(replace(rising(), in_force={"isolation": 0}), ["evacuation"])
    before, after = (it.by_day["isolation_beds"][-1] for it in (result.baseline, result.scenario))
    assert after.median < before.median / 2


def test_a_vaccine_does_nothing_until_its_delay_is_over():
    delay = COVID.measures["vaccination"].delay_days
    assert what_if(rising(), ["vaccination"], delay).comparison.chance_of_helping == 0
    assert what_if(rising(), ["vaccination"], delay + 3).comparison.averted.median > 0


def test_stopping_shore_leave_matters_only_in_port():
    at_sea = from_counts(COURSE, [0] * 20, 500, runs=40)
    in_port = replace(at_sea, ashore={21: 0.02})
    assert what_if(at_sea, ["stop_shore_leave"], 3).comparison.averted.median == 0
    averted = what_if(in_port, ["stop_shore_leave"], 3).comparison.averted.median
    assert averted == pytest.approx(0.9 * 0.02 * 500, abs=2)


def test_the_ranking_weighs_infections_against_duty_and_skips_what_is_in_force():
    outlook = replace(rising().first_runs(20), in_force={"hand_wash": 0})
    advice = rank_measures(outlook, 14)
    assert {it.measure.name for it in advice} == set(COVID.measures) - {"hand_wash"}
    assert advice[0].measure.name == "face_cover"
    by_infections = rank_measures(outlook, 14, days_per_infection=10**9)
    averted = [it.comparison.mean_averted for it in by_infections]
    assert averted == sorted(averted, reverse=True)


def test_on_a_healthy_ship_no_chore_is_worth_its_time():
    advice = rank_measures(from_counts(COURSE, [0] * 30, 200, runs=20), 7)
    assert max(it.worth for it in advice if it.measure.duty_minutes) < 0


def test_a_profile_with_one_bare_measure_works():
    outlook = from_counts(Course.from_profile(QUICK), RISING, 1_500, runs=20)
    (advice,) = rank_measures(outlook, 7)
    assert (advice.measure.low, advice.measure.high) == (0.36, 1)
    assert advice.measure.is_assumption
    assert advice.comparison.averted.median > 0
    with pytest.raises(InputError, match="Choose from: disinfection"):
        what_if(outlook, ["face_cover"])


@pytest.mark.parametrize("since", [len(RISING) + 1, -500])
def test_a_what_if_cannot_begin_out_of_reach(since):
    with pytest.raises(InputError, match="must begin"):
        what_if(rising(), ["face_cover"], since=since)
