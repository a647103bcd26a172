"""The evaluator's promises on CPython."""

import ast
import math
import random
from array import array
from pathlib import Path

import numpy as np
import pytest

from circuits import ask, enumerated, node, sprinkler, witnesses, worst_error
from pratique_core import kernel
from pratique_core.circuit import UNOBSERVED, Circuit, ImpossibleEvidence
from pratique_core.fixed import IMPOSSIBLE, SCALE, to_cost
from pratique_gateway.bayes.compiler import compile_network
from pratique_gateway.bayes.factors import ADDITION_ERROR
from pratique_gateway.bayes.network import Network, Variable
from pratique_tools.bench.inference.cases import random_network

RAIN, SPRINKLER, WET, COIN = range(4)


@pytest.fixture
def circuit():
    return Circuit(compile_network(sprinkler()).blob)


def answer(circuit):
    out = array("i", [0] * circuit.size)
    circuit.marginals(out)
    return out


def test_names_come_back_as_they_were_written():
    states = ("<5", "", "≥ 7.5 µg", "a,b\nc")
    network = Network("n", [Variable("naïve name", states, (), np.full(4, 0.25))])
    circuit = Circuit(compile_network(network).blob)
    assert circuit.names() == ["naïve name"]
    assert circuit.states(circuit.variable("naïve name")) == list(states)


def test_new_evidence_replaces_old_however_it_was_set(circuit):
    prior = answer(circuit)
    circuit.weigh(WET, array("i", [5, 900_000]))
    circuit.observe(WET, 1)
    wet = answer(circuit)
    circuit.observe(RAIN, 1)
    circuit.observe_all(array("i", [UNOBSERVED, UNOBSERVED, 1, UNOBSERVED]))
    assert answer(circuit) == wet != prior
    circuit.observe(WET, UNOBSERVED)
    assert answer(circuit) == prior
    circuit.observe(RAIN, 0)
    circuit.clear()
    assert answer(circuit) == prior


def test_one_marginal_has_the_same_bits_as_when_all_are_asked_for():
    circuit = Circuit(compile_network(random_network(25, seed=3, zeros=0)).blob)
    for variable in random.Random(0).sample(range(25), 25):
        circuit.weigh(
            variable, [variable * 99_999 * i for i in range(len(circuit.states(variable)))]
        )
        one = array("i", [0] * len(circuit.states(variable)))
        circuit.marginal(variable, one)
        assert one == answer(circuit)[circuit.offset(variable) :][: len(one)]


@pytest.mark.parametrize("evidence", [{RAIN: 0, SPRINKLER: 0, WET: 1}, {COIN: 2}])
@pytest.mark.parametrize("target", [RAIN, WET, COIN])
def test_impossible_evidence_is_an_error_even_far_from_the_target(circuit, evidence, target):
    for variable, state in evidence.items():
        circuit.observe(variable, state)
    out = array("i", [7] * circuit.size)
    with pytest.raises(ImpossibleEvidence):
        circuit.marginal(target, out)
    assert set(out) == {7}


def test_evidence_far_too_improbable_for_a_float_still_gets_its_answer():
    network = witnesses(300, [[1 - 1e-6, 1e-6], [1 - 1.01e-6, 1.01e-6]])
    blob = compile_network(network, targets=["cause"]).blob
    odds = 0.7 / 0.3 * 1.01**300
    cause = ask(blob, {f"sign{i}": 1 for i in range(300)})["cause"]
    assert cause[1] == pytest.approx(odds / (1 + odds), abs=1e-5)


def test_a_rare_state_keeps_its_relative_precision():
    likelihood = [to_cost(1), to_cost(1e-30)]
    rain = ask(compile_network(sprinkler()).blob, soft={"rain": likelihood})["rain"]
    assert rain[1] / 0.25e-30 == pytest.approx(1, abs=1e-5)


def test_evidence_that_pulls_both_ways_gives_the_right_answer_or_none():
    blob = compile_network(witnesses(2, np.eye(2)), targets=["cause"]).blob
    answered = []
    for bits in range(0, 480, 2):
        soft = {"sign0": [0, bits * SCALE], "sign1": [(bits + 1) * SCALE, 0]}
        try:
            assert ask(blob, soft=soft)["cause"][1] == pytest.approx(0.7 / 0.85, abs=1e-5)
        except ImpossibleEvidence:
            continue
        answered.append(bits)
    assert answered[:200] == list(range(0, 400, 2))


@pytest.mark.parametrize("turn", [0, 100, 200])
def test_a_state_that_underflows_is_not_forgotten_when_the_evidence_turns(turn):
    blob = compile_network(witnesses(200, [[0.999, 0.001], [0.001, 0.999]]), targets=["cause"]).blob
    expected = {0: [1, 0], 100: [0.3, 0.7], 200: [0, 1]}[turn]
    try:
        cause = ask(blob, {f"sign{i}": int(i < turn) for i in range(200)})["cause"]
    except ImpossibleEvidence:
        assert turn == 100
    else:
        assert cause == pytest.approx(expected, abs=1e-4)


def test_a_table_entry_too_small_for_a_cost_is_never_taken_at_another_value():
    blob = compile_network(witnesses(1, [[1, 1e-200], [1, 1e-250]])).blob
    assert ask(blob, {"sign0": 0})["cause"] == pytest.approx([0.3, 0.7], abs=1e-6)
    with pytest.raises(ImpossibleEvidence):
        ask(blob, {"sign0": 1})


def test_adding_two_costs_is_as_accurate_as_the_error_bound_assumes():
    circuit = Circuit(compile_network(Network("n", [node("coin", [], [0.5, 0.5])])).blob)
    for gap in range(0, 24 * SCALE, 2503):
        circuit.weigh(0, [0, gap])
        assert abs(answer(circuit)[0] - math.log2(1 + 2 ** (-gap / SCALE)) * SCALE) < ADDITION_ERROR


def test_no_intermediate_leaves_a_small_integer(monkeypatch):
    class CheckEveryOperation(ast.NodeTransformer):
        def visit_BinOp(self, operation):
            return ast.Call(ast.Name("small", ast.Load()), [self.generic_visit(operation)], [])

    seen = []
    scope = {"small": lambda number: seen.append(abs(number)) or number}
    tree = CheckEveryOperation().visit(ast.parse(Path(kernel.__file__).read_text()))
    exec(compile(ast.fix_missing_locations(tree), "kernel", "exec"), scope)
    monkeypatch.setattr(kernel, "run", scope["run"])
    network, draw = sprinkler(), random.Random(0)
    blob = compile_network(network).blob
    for costs in ([0, 1 << 15, IMPOSSIBLE - 1], [0, 1, 32_767, 400 * SCALE, IMPOSSIBLE]) * 30:
        soft = {name: [draw.choice(costs), 0] for name in ("rain", "sprinkler", "wet")}
        expected = enumerated(network, {n: np.exp2(np.array(c) / -SCALE) for n, c in soft.items()})
        assert worst_error(ask(blob, soft=soft), expected) < 1e-5
    assert 2**29 < max(seen) < 2**30


def test_roles_are_those_that_were_compiled():
    circuit = Circuit(compile_network(sprinkler(), targets=["rain"], observable=["wet"]).blob)
    assert circuit.names() == ["rain", "wet"]
    assert [(circuit.is_target(v), circuit.is_observable(v)) for v in (0, 1)] == [
        (True, False),
        (False, True),
    ]
