from dataclasses import replace

import numpy as np
import pytest

from circuits import enumerated, sprinkler
from pratique_gateway.bayes.compiler import compile_network
from pratique_tools.bench import inference
from pratique_tools.bench.inference.cases import questions, sample


@pytest.mark.parametrize("kind", ["one marginal", "all marginals"])
def test_a_question_is_timed_only_if_everyone_gives_the_same_answers(kind, monkeypatch):
    network = sprinkler()
    question = questions(network, inference.CREW)[kind][0]
    assert min(inference.time_question(question)) > 0

    rain = network.variables["rain"]
    other = sprinkler()
    other.variables["rain"] = replace(rain, table=rain.table + np.array([0.001, -0.001]))
    monkeypatch.setattr(
        inference, "compile_network", lambda _, **roles: compile_network(other, **roles)
    )
    with pytest.raises(RuntimeError, match="not pyAgrum's"):
        inference.time_question(question)


def test_cases_are_drawn_from_the_network():
    cases = sample(sprinkler(), 20_000, np.random.default_rng(0))
    for name, shares in enumerated(sprinkler(), {}).items():
        drawn = np.bincount(cases[name], minlength=len(shares)) / 20_000
        assert drawn == pytest.approx(shares, abs=0.01)
