from dataclasses import replace

import numpy as np
import pytest

from pratique_gateway.views.technician.zoo import zoo_report
from pratique_gateway.watchlist.categories import Categories
from pratique_gateway.watchlist.scores import ScoreTable, tally
from pratique_gateway.watchlist.zoo import by_deviation, by_error_rate, by_rank

ACCEPT = {"face": 0.59, "finger": 13, "orl": 0.62}
KINDS = ("goats", "wolves_lambs", "sheep", "unknown")


def matrix(genuine, impostor=0.25):
    scores = np.full((len(genuine),) * 2, impostor)
    np.fill_diagonal(scores, genuine)
    people = np.arange(len(genuine))
    return ScoreTable([str(n) for n in people], people, people, scores)


def who(flags):
    return np.flatnonzero(flags).tolist()


@pytest.mark.parametrize(
    ("detector", "robust", "most", "face", "finger", "orl"),
    [
        (1, False, 0, (11, 3, 502, 1), (0, 12, 505, 0), (2, 0, 38, 0)),
        (1, True, 0, (8, 2, 506, 1), (0, 12, 505, 0), (4, 0, 36, 0)),
        (2, False, 0, (13, 13, 491, 0), (13, 13, 491, 0), (2, 2, 36, 0)),
        (3, False, 0.5, (24, 0, 492, 1), (23, 0, 494, 0), (2, 0, 38, 0)),
        (3, False, 0.4, (24, 0, 492, 1), (23, 0, 494, 0), (6, 0, 34, 0)),
        (3, False, 0.3, (24, 0, 492, 1), (23, 0, 494, 0), (8, 3, 29, 0)),
    ],
)
def test_real_scores_give_the_known_counts(real, detector, robust, most, face, finger, orl):
    for name, expected in {"face": face, "finger": finger, "orl": orl}.items():
        report = zoo_report(real(name), detector, robust, most, ACCEPT[name])
        assert tuple(len(report[kind]) for kind in KINDS) == expected


def test_real_scores_give_the_known_people_and_errors(real):
    face, orl = zoo_report(real("face"), 1, False, 0, None), zoo_report(real("orl"), 2, 0, 0, None)
    assert (face["wolves_lambs"], face["unknown"]) == (["110", "153", "441"], ["366"])
    assert (orl["goats"], orl["wolves_lambs"]) == (["31", "35"], ["8", "11"])
    face = zoo_report(real("face"), 3, False, 0.5, 0.59)
    assert face["genuine"] == {"scores": 516, "rejected": 24}
    assert face["impostor"] == {"scores": 266_256, "accepted": 10_671}


def test_the_posterior_over_categories_is_as_known_and_a_second_look_sharpens_it(real):
    model = Categories.fit(tally(real("orl"), np.inf))
    assert model.given((0.55, 0.45))["goat"] == pytest.approx(0.8975, abs=1e-4)
    assert model.given((0.80, 0.60))["wolf_lamb"] == pytest.approx(0.4417, abs=1e-4)
    assert model.given((0.55, 0.45), (0.55, 0.45))["goat"] > 0.99


def test_a_matrix_and_its_rows_in_any_order_tally_alike():
    rng = np.random.default_rng(0)
    rows, columns = rng.integers(30, size=400), rng.integers(30, size=300)
    scores = np.where(rng.random((400, 300)) < 0.1, np.nan, rng.random((400, 300)))
    wide, order = (
        ScoreTable(list(map(str, range(31))), rows, columns, scores),
        rng.permutation(120_000),
    )
    long = replace(
        wide,
        probes=rows[order // 300],
        galleries=columns[order % 300],
        scores=scores.ravel()[order],
    )
    np.testing.assert_allclose(tally(wide, 0.5), tally(long, 0.5))
    assert tally(wide, 0.5).genuine[1].sum() == pytest.approx(wide.split()[0].sum())


def test_one_person_can_be_a_goat_and_a_lamb_without_being_a_wolf():
    table = matrix([0.1] + [0.9] * 19)
    table.scores[1:, 0] = 0.8
    totals = tally(table, 0.5)
    for zoo in (by_deviation(totals), by_deviation(totals, True), by_rank(totals)):
        assert (who(zoo.goats), who(zoo.wolves_lambs), zoo.sheep.sum()) == ([0], [0], 19)
    zoo = by_error_rate(totals, 0.5)
    assert (who(zoo.goats), who(zoo.lambs), who(zoo.wolves)) == ([0], [0], [])


def test_a_value_on_the_limit_is_not_flagged_but_all_who_tie_at_the_cut_are():
    totals = tally(matrix([0.3] * 2 + [0.7] * 8), 0.5)  # exactly two deviations down
    assert who(by_deviation(totals).goats) == []
    assert who(by_rank(totals).goats) == [0, 1]
    assert who(by_error_rate(totals, 1).goats) == []


def test_equal_people_are_sheep_and_too_few_are_unknown():
    for detector in (by_deviation, by_rank):
        assert detector(tally(matrix([0.7] * 12, 0.1), 0.5)).sheep.all()
        assert detector(tally(matrix([0.1] + [0.9] * 8), 0.5)).unknown.all()
