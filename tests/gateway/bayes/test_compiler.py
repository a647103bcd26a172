import subprocess
import sys
import tracemalloc

import numpy as np
import pyagrum
import pytest

from circuits import ask, enumerated, node, sprinkler, worst_error
from pratique_core.circuit import ImpossibleEvidence
from pratique_core.fixed import SCALE
from pratique_gateway.bayes.batch import Batch
from pratique_gateway.bayes.compiler import BOARD_RAM_BYTES, compile_network
from pratique_gateway.bayes.network import Network
from pratique_gateway.bayes.readers import read_network
from pratique_gateway.errors import InputError
from pratique_tools.bench.inference.cases import random_network, sample
from pratique_tools.bench.inference.peer import to_pyagrum
from pratique_tools.roosevelt.model import build_network


def improbable_case(network, rng):
    """A possible case in which a rare state is likelier than a common one."""
    case = {}
    for name, variable in network.variables.items():
        row = variable.table[tuple(case[parent] for parent in variable.parents)]
        weights = np.divide(1, np.sqrt(row), where=row > 0, out=np.zeros_like(row))
        case[name] = rng.choice(len(row), p=weights / weights.sum())
    return case


def assert_agrees_with_pyagrum(network):
    rng, compiled, model = np.random.default_rng(0), compile_network(network), to_pyagrum(network)
    batch, names = Batch(compiled.blob), list(network.variables)
    usual = {name: states[0] for name, states in sample(network, 1, rng).items()}
    for share in (0, 0.2, 0.5, 0.9):
        for case in (usual, improbable_case(network, rng)):
            hard = {name: int(state) for name, state in case.items() if rng.random() < share}
            engine = pyagrum.ShaferShenoyInference(model)
            engine.setEvidence({names.index(name): state for name, state in hard.items()})
            expected = {name: engine.posterior(i).toarray() for i, name in enumerate(names)}
            assert worst_error(ask(compiled.blob, hard), expected) < min(compiled.error_bound, 1e-5)
            crew = batch.posteriors({name: [state] for name, state in hard.items()})
            assert worst_error(crew.marginals, expected) < min(compiled.error_bound, 1e-5)


@pytest.mark.parametrize("name", ["asia", "child", "alarm", "insurance", "hepar2"])
def test_standard_networks_agree_with_pyagrum(reference, name):
    assert_agrees_with_pyagrum(read_network(reference / "data" / "networks" / f"{name}.bif"))


@pytest.mark.parametrize(("zeros", "skew"), [(0, 1), (0.4, 1), (0.1, 6), (1, 1)])
def test_random_networks_agree_with_pyagrum(zeros, skew):
    assert_agrees_with_pyagrum(random_network(30, seed=skew, zeros=zeros, skew=skew))


@pytest.mark.parametrize("seed", range(100))
def test_any_choice_of_roles_is_within_its_bound_or_rightly_impossible(seed):
    rng = np.random.default_rng(seed)
    network = random_network(1 + seed % 9, seed, zeros=rng.choice([0, 0.3, 1]), skew=1 + seed % 5)
    counts = {name: len(variable.states) for name, variable in network.variables.items()}

    def some(share):
        return [name for name in counts if rng.random() < share]

    fixed = {name: rng.integers(counts[name]) for name in some(0.15)}
    hard = {name: rng.integers(counts[name]) for name in some(0.2)}
    soft = {n: rng.integers(0, 9 * SCALE, counts[n]) for n in some(0.3) if n not in hard}
    roles = {
        "targets": some(0.5) or ["v0"],
        "observable": [*hard, *soft, *some(0.2)],
        "fixed": {name: f"s{state}" for name, state in fixed.items()},
    }
    likelihoods = {name: np.exp2(costs / -SCALE) for name, costs in soft.items()}
    weights = dict(likelihoods)
    for name, state in [*fixed.items(), *hard.items()]:
        weights[name] = weights.get(name, 1) * np.eye(counts[name])[state]
    expected = enumerated(network, weights)

    if enumerated(network, {name: np.eye(counts[name])[s] for name, s in fixed.items()}) is None:
        with pytest.raises(InputError, match="fixed evidence is impossible"):
            compile_network(network, **roles)
        return
    compiled = compile_network(network, **roles)
    crew = Batch(compiled.blob).posteriors(
        {name: [state] for name, state in hard.items()},
        {name: [row] for name, row in likelihoods.items()},
    )
    assert crew.impossible.tolist() == [expected is None]
    if expected is None:
        with pytest.raises(ImpossibleEvidence):
            ask(compiled.blob, hard, soft)
        return
    for answers in (ask(compiled.blob, hard, soft), crew.marginals):
        assert list(answers) == roles["targets"]
        assert worst_error(answers, expected) <= compiled.error_bound < 1e-4


def test_a_table_with_more_entries_than_an_index_can_span_is_right():
    rng = np.random.default_rng(0)
    roots = [node(name, [], rng.dirichlet(np.ones(190))) for name in "ab"]
    children = [node(name, "ab", rng.dirichlet([1, 1], (190, 190))) for name in "cd"]
    network = Network("wide", [*roots, *children])
    blob = compile_network(network, targets=["a", "d"]).blob
    expected = enumerated(network, {"c": np.array([0, 1])})
    assert worst_error(ask(blob, {"c": 1}), expected) < 1e-5
    assert worst_error(Batch(blob).posteriors({"c": [1]}).marginals, expected) < 1e-5


def test_a_variable_with_one_state_or_with_very_many_is_right():
    many = node("many", ["one"], np.random.default_rng(0).dirichlet(np.ones(40_000), 1))
    network = Network("odd", [node("one", [], [1]), many])
    compiled = compile_network(network, observable=["one"])
    assert worst_error(ask(compiled.blob, {"one": 0}), enumerated(network, {})) < 1e-6


def test_deterministic_tables_cost_only_their_ones():
    later = np.eye(70)[np.minimum(np.add.outer(np.arange(70), np.arange(2)), 69)]
    days = [node("day0", [], np.full(70, 1 / 70))]
    for day in range(1, 4):
        days += [node(f"step{day}", [], [0.5, 0.5])]
        days += [node(f"day{day}", [f"day{day - 1}", f"step{day}"], later)]
    roots = [variable.name for variable in days if not variable.parents]
    compiled = compile_network(Network("days", days), targets=["day3"], observable=roots)
    assert compiled.operations < 3 * later.size / 20


def test_repeated_rows_are_worked_out_once():
    def operations(rows):
        parents = [node(name, [], np.full(8, 1 / 8)) for name in "ab"]
        network = Network("n", [*parents, node("c", "ab", rows)])
        return compile_network(network, targets=["a"]).operations

    distinct = np.random.default_rng(0).dirichlet(np.ones(8), (8, 8))
    assert operations(distinct[np.arange(8) // 4]) < operations(distinct) / 3


def test_what_a_query_cannot_need_is_left_out():
    whole = sprinkler()
    part = Network("part", [whole.variables["rain"], whole.variables["sprinkler"]])
    roles = {"targets": ["rain"], "observable": ["sprinkler"]}
    assert compile_network(whole, **roles) == compile_network(part, **roles)


def test_a_folded_profile_makes_a_smaller_circuit():
    network = build_network()
    roots = [variable for variable in network.variables.values() if not variable.parents]
    profile = {root.name: root.states[1] for root in roots if root.name != "infection_rate"}
    general = compile_network(network, targets=["has_covid"], ram_limit=BOARD_RAM_BYTES)
    folded = compile_network(network, targets=["has_covid"], fixed=profile)
    assert folded.operations < general.operations / 5


def test_the_blob_is_the_same_in_every_process():
    script = (
        "from pratique_gateway.bayes import compiler\n"
        "from pratique_tools.roosevelt import model as roosevelt\n"
        "print(compiler.compile_network(roosevelt.build_network()).blob.hex())"
    )
    printed = subprocess.check_output([sys.executable, "-c", script], text=True)
    assert bytes.fromhex(printed) == compile_network(build_network()).blob


@pytest.mark.parametrize("count", [18, 42])
def test_a_hopeless_network_is_refused_before_memory_is_spent(count):
    roots = [node(f"r{i}", [], [0.2, 0.3, 0.5]) for i in range(count)]
    table = np.full((3, 3, 2), 0.5)
    links = [node(f"l{i}_{j}", [f"r{i}", f"r{j}"], table) for i in range(count) for j in range(i)]
    network = Network("knot", roots + links)
    tracemalloc.start()
    with pytest.raises(InputError, match="knot is too big"):
        compile_network(network)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 20e6


def test_the_limit_on_memory_is_kept_to_the_byte():
    needed = compile_network(sprinkler()).ram_bytes
    assert compile_network(sprinkler(), ram_limit=needed).ram_bytes == needed
    with pytest.raises(InputError, match=f"it needs {needed:,}"):
        compile_network(sprinkler(), ram_limit=needed - 1)


@pytest.mark.parametrize(
    ("roles", "message"),
    [
        ({"targets": ["hail"]}, "no node 'hail'"),
        ({"observable": ["hail"]}, "no node 'hail'"),
        ({"fixed": {"rain": "heavy"}}, "no state 'heavy'"),
        ({"targets": []}, "at least one target"),
    ],
)
def test_bad_roles_are_refused_by_name(roles, message):
    with pytest.raises(InputError, match=message):
        compile_network(sprinkler(), **roles)


def test_a_name_that_a_blob_cannot_hold_is_refused():
    with pytest.raises(InputError, match="NUL"):
        compile_network(Network("n", [node("a\0b", [], [0.5, 0.5])]))
