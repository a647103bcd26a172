import tracemalloc

import numpy as np
import pytest

from circuits import enumerated, sprinkler, witnesses, worst_error
from pratique_core.circuit import UNOBSERVED, BadCircuit
from pratique_gateway.bayes.batch import Batch
from pratique_gateway.bayes.compiler import compile_network
from pratique_gateway.errors import InputError
from pratique_tools.bench.inference.cases import random_network, sample


def batch_of(network, **roles):
    return Batch(compile_network(network, **roles).blob)


def test_each_person_gets_their_own_answer_and_the_impossible_get_none():
    rng, network = np.random.default_rng(0), sprinkler()
    hard = {name: rng.integers(UNOBSERVED, 2, 300) for name in ("sprinkler", "wet")}
    soft = {"rain": rng.random((300, 2)) * (rng.random((300, 2)) < 0.7) * 1e6}
    crew = batch_of(network).posteriors(hard, soft)
    rows = np.array([[1, 0], [0, 1], [1, 1]])
    for person in range(300):
        weights = {name: rows[states[person]] for name, states in hard.items()}
        expected = enumerated(network, {**weights, "rain": soft["rain"][person]})
        answers = {name: shares[person] for name, shares in crew.marginals.items()}
        assert crew.impossible[person] == (expected is None)
        if expected is None:
            assert all(np.isnan(answer).all() for answer in answers.values())
        else:
            assert worst_error(answers, expected) < 1e-6
    assert 20 < crew.impossible.sum() < 100


def test_one_marginal_is_the_same_as_when_all_are_asked_for():
    network = random_network(20, seed=1)
    batch, cases = batch_of(network), sample(network, 10, np.random.default_rng(0))
    hard = {name: cases[name] for name in ("v3", "v11", "v19")}
    for name, shares in batch.posteriors(hard).marginals.items():
        (alone,) = batch.posteriors(hard, targets=[name]).marginals.values()
        assert np.array_equal(alone, shares)


def test_no_evidence_is_too_improbable():
    batch = batch_of(witnesses(300, [[1 - 1e-6, 1e-6], [1e-6, 1 - 1e-6]]), targets=["cause"])
    turns = np.array([0, 150, 300])
    crew = batch.posteriors({f"sign{i}": i < turns for i in range(300)})
    assert crew.marginals["cause"][:, 1] == pytest.approx([0, 0.7, 1], abs=1e-5)


def test_an_answer_that_hangs_on_entries_too_small_for_a_cost_is_withheld():
    crew = batch_of(witnesses(1, [[1, 1e-200], [1, 1e-250]])).posteriors({"sign0": [0, 1]})
    assert crew.impossible.tolist() == [False, True]


def test_a_large_crew_needs_little_more_memory_than_its_answers():
    network = random_network(40, seed=2)
    batch, cases = batch_of(network), sample(network, 100, np.random.default_rng(0))
    del cases["v20"]
    cases["v0"][7], cases["v1"][7] = UNOBSERVED, UNOBSERVED
    few = batch.posteriors(cases, targets=["v20"]).marginals["v20"]
    crew = {name: np.tile(states, 600) for name, states in cases.items()}
    tracemalloc.start()
    many = batch.posteriors(crew, targets=["v20"]).marginals["v20"]
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert np.array_equal(many, np.tile(few, (600, 1)))
    assert peak < 25e6


def test_an_empty_crew_has_empty_answers():
    crew = batch_of(sprinkler()).posteriors({"wet": np.zeros(0, dtype=int)})
    assert crew.marginals["rain"].shape == (0, 2)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"hard": {"rain": [0]}}, "'rain' is not observable"),
        ({"hard": {"wet": [2]}}, "states of wet are 0 to 1"),
        ({"hard": {"wet": [-2]}}, "states of wet are 0 to 1"),
        ({"hard": {"wet": [0.5]}}, "one integer for each person"),
        ({"hard": {"wet": [0], "coin": [0, 1]}}, "different numbers of people"),
        ({"hard": {"wet": [0]}, "soft": {"wet": [[1, 1]]}}, "both hard and soft"),
        ({"soft": {"wet": [[1, 1, 1]]}}, "2 numbers for each person"),
        ({"soft": {"wet": [[1, -1]]}}, "finite and not negative"),
        ({"soft": {"wet": [[1, np.nan]]}}, "finite and not negative"),
        ({"targets": ["wet"]}, "'wet' is not a target"),
        ({"targets": []}, "at least one target"),
    ],
)
def test_bad_evidence_is_refused_by_name(arguments, message):
    batch = batch_of(sprinkler(), targets=["rain"], observable=["wet", "coin"])
    with pytest.raises(InputError, match=message):
        batch.posteriors(**arguments)


def test_a_damaged_blob_is_refused():
    with pytest.raises(BadCircuit):
        Batch(compile_network(sprinkler()).blob[:-4])
