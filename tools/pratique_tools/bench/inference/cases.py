"""Networks, and questions to put to them."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from pratique_gateway.bayes.network import Network, Variable


@dataclass(frozen=True)
class Question:
    network: Network
    evidence: dict[str, NDArray[np.int64]]  # a state for each case
    targets: list[str]


def random_network(size: int, seed: int, zeros: float = 0.1, skew: float = 1) -> Network:
    """Two to four states and up to three parents a node. A larger `skew` makes rarer states."""
    rng = np.random.default_rng(seed)
    variables: list[Variable] = []
    for number in range(size):
        # Parents are near by, as in networks that people draw, which keeps inference tractable.
        near = variables[-10:]
        count = min(rng.choice(4, p=[0.15, 0.4, 0.3, 0.15]), len(near))
        parents = [near[index] for index in rng.choice(len(near), count, replace=False)]
        states = tuple(f"s{state}" for state in range(rng.integers(2, 5)))
        table = rng.exponential(size=[*(len(p.states) for p in parents), len(states)]) ** skew
        table[(rng.random(table.shape) < zeros) & (table < table.max(-1, keepdims=True))] = 0
        table /= table.sum(-1, keepdims=True)
        variables.append(Variable(f"v{number}", states, tuple(p.name for p in parents), table))
    return Network(f"random-{size}", variables)


def sample(network: Network, count: int, rng: np.random.Generator) -> dict[str, NDArray[np.int64]]:
    """Cases drawn from the network, so that none is impossible."""
    cases: dict[str, NDArray[np.int64]] = {}
    for name, variable in network.variables.items():
        edges = variable.table.cumsum(-1)[tuple(cases[parent] for parent in variable.parents)]
        cases[name] = (edges <= rng.random((count, 1)) * edges[..., -1:]).sum(-1)
    return cases


def questions(network: Network, people: int) -> dict[str, list[Question]]:
    """For "one marginal" and "all marginals": evidence on the leaves, on the roots as well, and
    on a random third of the variables."""
    rng = np.random.default_rng(0)
    names = list(network.variables)
    parents = {parent for variable in network.variables.values() for parent in variable.parents}
    leaves = [name for name in names if name not in parents]
    ends = [name for name in names if name not in parents or not network.variables[name].parents]
    third = [names[index] for index in rng.permutation(len(names))[: len(names) // 3 + 1]]
    one, every = [], []
    for observed in (leaves, ends, third):
        hidden = [name for name in names if name not in observed] or observed[:1]
        cases = sample(network, people, rng)
        evidence = {name: cases[name] for name in names if name not in hidden}
        one.append(Question(network, evidence, [hidden[rng.integers(len(hidden))]]))
        every.append(Question(network, evidence, hidden))
    return {"one marginal": one, "all marginals": every}
