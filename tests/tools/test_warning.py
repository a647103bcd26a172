import numpy as np
import pytest
from scipy.stats import poisson

from healthy_voyages import SHIPS, highest_level
from office import Office, march
from pratique_gateway.decisions.phases import propose
from pratique_gateway.decisions.preferences import Preferences
from pratique_gateway.decisions.warning import Signal, _chance_of_at_least, warning


def levels(cases, background, population, least=1):
    cases, background = np.array(cases, dtype=float), np.broadcast_to(background, len(cases))
    return [
        warning(
            [Signal(cases[:end], background[:end], least)], population, 0, False, Preferences()
        ).level
        for end in range(1, len(cases) + 1)
    ]


def test_the_roosevelt_is_high_on_its_third_day():
    assert levels([3, 5, 25, 3, 10, 7], 0.0, 4800) == ["medium", "medium"] + ["high"] * 4


def test_the_level_does_not_flap_around_a_line():
    found = levels([5, 0, 0, 0, 0, 0, 0, 0, 0, 5] + [0] * 14, 0.0, 600)
    assert found == ["high"] * 20 + ["low"] * 4


@pytest.mark.parametrize(
    ("population", "daily"), [(120, 0.13), (600, 3.0), (5000, 5.5), (600, 0.03)]
)
def test_of_200_healthy_voyages_at_most_2_are_ever_high(population, daily):
    voyages = np.random.default_rng(population).poisson(daily, (200, 40))
    rules = Preferences(hold_days=40)  # so that the last day's level is the voyage's highest
    background = np.full(40, daily)
    highest = [
        warning([Signal(v * 1.0, background, 1)], population, 0, False, rules).level
        for v in voyages
    ]
    assert highest.count("high") <= 2


@pytest.mark.parametrize("kind", SHIPS, ids=str)
def test_other_illness_and_false_positives_on_a_real_ship_never_make_it_high(kind):
    assert {highest_level(seed, *kind) for seed in range(2)} <= {"low", "medium"}


@pytest.mark.parametrize(("count", "mean"), [(1, 0.01), (5, 2.0), (400, 350.0)])
def test_the_tail_is_poissons(count, mean):
    assert _chance_of_at_least(count, mean) == pytest.approx(poisson.sf(count - 1, mean))


def test_no_word_is_unknown_and_never_all_clear(tmp_path):
    office = Office(tmp_path / "ship")
    office.embark("p", 20)
    assert office.status("warning_level") == ("unknown",)
    office.run(f"record nil --on {march(1)}")
    found = [office.status("warning_level", options=f"--on {march(day)}")[0] for day in (1, 4, 5)]
    assert found == ["low", "low", "unknown"]
    office.run("set stale_days=10")
    assert office.status("warning_level", options=f"--on {march(5)}") == ("low",)


def test_one_persons_word_alone_raises_nothing(tmp_path):
    office = Office(tmp_path / "ship", "--disease norovirus")
    office.embark("p", 20)
    office.run(*(f"record symptom p1 -s diarrhoea --on {march(day)}" for day in (1, 2, 3)))
    assert office.status("warning_level") == ("low",)
    office.run(f"record symptom p2 -s diarrhoea --on {march(3)}")
    assert office.status("warning_level") == ("medium",)
    office.run(f"record symptom p3 p4 p5 -s diarrhoea --on {march(3)}")
    assert office.status("warning_level") == ("high",)


def test_a_healthy_cruises_log_of_upset_stomachs_is_no_outbreak(tmp_path):
    office = Office(tmp_path / "ship", "--disease norovirus")
    office.run("record population 4000")
    office.run(*(f"record case a{day} b{day} --on {march(day)}" for day in range(1, 7)))
    assert office.status("warning_level") == ("low",)
    office.run(f"record case {' '.join(f'c{n}' for n in range(25))} --on {march(7)}")
    assert office.status("warning_level") == ("high",)


def test_silence_after_an_outbreak_is_not_taken_for_its_easing():
    cases = np.array([20.0] + [0] * 8)
    verdict = warning([Signal(cases, 0 * cases, 1)], 600, 8, False, Preferences())
    assert verdict.level == "high"
    assert "Nothing has been recorded for 8 days" in verdict.why


def test_preferences_are_checked_and_can_be_restored(tmp_path):
    office = Office(tmp_path / "ship")
    office.embark("d", 1, "department=Deck")
    office.run("set high-share=1% minimum_manning.Deck=12 arrival=2026-03-09T08:00", "set")
    chosen = office.json("set")
    assert (chosen["high_share"], chosen["minimum_manning"]) == (0.01, {"Deck": 12})
    assert "hold days" in office.refusal("set hold_days=0")
    assert "sick_bay_beds" in office.refusal("set beds=3")
    office.run("set high_share= minimum_manning.Deck=")
    assert office.json("set") == Preferences(arrival="2026-03-09T08:00").model_dump(mode="json")


@pytest.mark.parametrize(
    ("phase", "level", "over", "proposed"),
    [
        ("mitigation", "medium", None, "preparedness"),
        ("preparedness", "high", None, "response"),
        ("response", "medium", 0.9, None),
        ("response", "unknown", 1.0, None),
        ("response", "low", 0.6, "recovery"),
        ("recovery", "high", 0.0, "response"),
        ("recovery", "low", 0.99, "mitigation"),
        ("preparedness", "unknown", None, None),
    ],
)
def test_the_cycle_is_proposed_in_turn(phase, level, over, proposed):
    assert getattr(propose(phase, level, over, False, False), "phase", None) == proposed
