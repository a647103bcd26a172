"""Doing against pyAgrum, and counterfactuals against the enumeration of everybody's luck."""

from itertools import pairwise, product

import numpy as np
import pyagrum
import pytest

from circuits import node
from pratique_gateway.bayes import ensemble, twin
from pratique_gateway.bayes.inquiry import Answerer, Inquiry
from pratique_gateway.bayes.network import Network, Variable
from pratique_gateway.bayes.query import Question
from pratique_gateway.bayes.readers import read_network
from pratique_gateway.disease import badge_network
from pratique_gateway.disease.profile import load_profile
from pratique_gateway.errors import InputError
from pratique_tools.bench.inference.peer import to_pyagrum
from pratique_tools.roosevelt.model import build_ensemble, build_network, survey


def answer(network, target, **given):
    return list(Answerer(network, Inquiry([target], **given)).posteriors[target].values())


def confounded(seed, coarse=False):
    """z causes both x and y, and x reaches y directly and through m. w is a sign of y."""
    rng = np.random.default_rng(seed)
    sizes = {"z": 2, "x": 3, "m": 2, "y": 3, "w": 2}

    def table(*family):
        shape = [sizes[name] for name in family]
        if coarse:  # few distinct edges, and some zeros
            return rng.multinomial(3, [1 / shape[-1]] * shape[-1], shape[:-1]) / 3
        return rng.dirichlet([0.7] * shape[-1], shape[:-1])

    families = ("z", "zx", "xm", "zxmy", "yw")
    return Network("confounded", [node(it[-1], it[:-1], table(*it)) for it in families])


def both_worlds(network, do, had):
    """The chance of each real world together with its counterfactual one, by trying all luck."""
    worlds = [(1.0, {}, {})]
    for name, variable in network.variables.items():
        grown = []
        for chance, real, other in worlds:
            rows = [
                variable.table[tuple(world[parent] for parent in variable.parents)].cumsum()
                for world in (real, other)
            ]
            for low, high in pairwise(sorted({0, *np.concatenate(rows).round(12)})):
                was, would_be = (int(np.searchsorted(row, (low + high) / 2)) for row in rows)
                was, would_be = do.get(name, was), (do | had).get(name, would_be)
                grown.append((chance * (high - low), real | {name: was}, other | {name: would_be}))
        worlds = grown
    return worlds


def named(states):
    return {name: f"s{state}" for name, state in states.items()}


def by_do_calculus(network, target, cause, state):
    numbers = {name: f"v{number}" for number, name in enumerate(network.variables)}
    model = to_pyagrum(network)
    _, impact, _ = pyagrum.causalImpact(
        pyagrum.CausalModel(model), on=numbers[target], doing=numbers[cause]
    )
    return impact.extract({numbers[cause]: network.variable(cause).index(state)}).toarray()


@pytest.mark.parametrize("seed", range(3))
def test_doing_agrees_with_pyagrums_do_calculus_where_seeing_differs(seed):
    network, gaps = confounded(seed), []
    for target, state in product("yw", network.variable("x").states):
        done = answer(network, target, do={"x": state})
        assert done == pytest.approx(by_do_calculus(network, target, "x", state), abs=1e-5)
        gaps.append(np.subtract(done, answer(network, target, evidence={"x": state})))
    assert np.abs(np.concatenate(gaps)).max() > 0.02


@pytest.mark.parametrize(
    ("name", "target", "cause", "state"),
    [("asia", "dysp", "bronc", "yes"), ("insurance", "Accident", "Antilock", "True")],
)
def test_doing_agrees_with_pyagrum_on_standard_networks(reference, name, target, cause, state):
    network = read_network(reference / "data" / "networks" / f"{name}.bif")
    done = answer(network, target, do={cause: state})
    assert done == pytest.approx(by_do_calculus(network, target, cause, state), abs=1e-5)
    assert done != pytest.approx(answer(network, target, evidence={cause: state}), abs=1e-3)


@pytest.mark.parametrize("coarse", [False, True])
@pytest.mark.parametrize(
    ("seen", "do", "had"),
    [
        ("xy", {}, {"x": 0}),
        ("w", {}, {"x": 2}),
        ("xw", {}, {"z": 1}),
        ("y", {"m": 1}, {"x": 1}),
        ("w", {"x": 0}, {"x": 1, "m": 0}),
    ],
)
def test_counterfactuals_agree_with_enumeration(coarse, seen, do, had):
    for seed in range(3):
        network = confounded(seed, coarse)
        worlds = both_worlds(network, do, had)
        evidence = {name: max(worlds, key=lambda it: it[0])[1][name] for name in seen}
        inquiry = Inquiry(list(network.variables), named(evidence), {}, named(do), named(had))
        for name, found in Answerer(network, inquiry).posteriors.items():
            joint = np.zeros(len(found))
            for chance, real, other in worlds:
                joint[other[name]] += chance * (evidence.items() <= real.items())
            assert list(found.values()) == pytest.approx(joint / joint.sum(), abs=1e-5)


def test_with_nothing_seen_a_counterfactual_is_an_intervention():
    network = confounded(0)
    had, done = (answer(network, "w", **{kind: {"x": "s1"}}) for kind in ("had", "do"))
    assert had == pytest.approx(done, abs=1e-5)


def test_supposing_what_happened_changes_nothing():
    seen = {"x": "s1", "y": "s2"}
    assert answer(confounded(0), "y", evidence=seen, had={"x": "s1"}) == [0, 0, 1]


def test_a_face_cover_would_have_saved_the_share_that_its_risk_ratio_says():
    profile = load_profile("covid19")
    seen = {f"measure_{name}": "no" for name in profile.badge_measures} | {"caught": "yes"}
    network, had = badge_network.build_network(profile), {"measure_face_cover": "yes"}
    _, still = answer(network, "caught", evidence=seen, had=had)
    assert still == pytest.approx(profile.measures["face_cover"].risk_ratio, abs=0.01)


def test_a_node_named_like_a_copy_is_not_taken_for_one():
    rows = [[0.8, 0.2], [0.4, 0.6]]
    network = Network("primes", [node("a", [], [0.5, 0.5]), node("a'", ["a"], rows)])
    found = answer(network, "a'", evidence={"a": "s1", "a'": "s1"}, had={"a": "s0"})
    assert found[1] == pytest.approx(0.2 / 0.6, abs=1e-5)


def test_a_twin_too_big_to_hold_is_refused(monkeypatch):
    monkeypatch.setattr(twin, "MOST_ENTRIES", 100)
    with pytest.raises(InputError, match="y needs a table"):
        answer(confounded(0), "y", had={"x": "s0"})


def test_an_ensemble_answers_as_each_of_its_versions_would():
    networks = [confounded(seed) for seed in range(3)]
    stacked = [
        Variable(
            name,
            it.states,
            (ensemble.VERSION, *it.parents),
            np.stack([network.variables[name].table for network in networks]),
        )
        for name, it in networks[0].variables.items()
    ]
    given = {"evidence": {"x": "s0"}, "likelihoods": {"w": [1, 3]}, "had": {"x": "s2"}}
    posed = Inquiry(["y"], **given).posed_on(Network("all", [ensemble.versions(3), *stacked]))
    (found,) = ensemble.by_version(*posed).values()
    np.testing.assert_allclose(found, [answer(it, "y", **given) for it in networks], atol=1e-5)


def test_resampled_shares_vary_as_a_binomial_says():
    found = ensemble.by_version(build_ensemble(2000), Question(["gender", "face_cover"]))
    for draws, people in ((found["gender"][:, 0], 289), (found["face_cover"][:, 1], 283)):
        share = people / survey.EVERYONE.people
        assert draws.mean() == pytest.approx(share, abs=0.002)
        assert draws.std() == pytest.approx((share * (1 - share) / 382) ** 0.5, rel=0.06)


def test_the_survey_cannot_tell_that_cleaning_harms_but_can_that_face_covers_help():
    resampled = build_ensemble()

    def effect(measure):
        with_it, without = (
            ensemble.by_version(resampled.intervene({measure: it}), Question(["has_covid"]))
            for it in ("yes", "no")
        )
        return np.quantile((with_it["has_covid"] - without["has_covid"])[:, 1], ensemble.LIMITS)

    assert effect("face_cover")[1] < 0
    low, high = effect("workspace_cleaning")
    assert low < 0 < high


def test_evidence_that_some_resamples_rule_out_still_gets_limits():
    answerer = Answerer(build_network(), Inquiry(["has_covid"], {"prevention_index": "pi_0_8"}))
    low, high = answerer.intervals(build_ensemble())["has_covid"]["yes"].values()
    assert 0.3 < low < answerer.posteriors["has_covid"]["yes"] < high < 0.6
