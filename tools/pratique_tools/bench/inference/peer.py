"""pyAgrum, used in whichever way proves quickest."""

# mypy: disable-error-code="no-untyped-call"

import itertools
import os
import time
from collections.abc import Callable
from typing import Any

import numpy as np
import pyagrum
from numpy.typing import NDArray

from pratique_gateway.bayes.network import Network

Case = dict[int, int]  # a state for each observed node

_ENGINES = (pyagrum.ShaferShenoyInference, pyagrum.LazyPropagation, pyagrum.VariableElimination)
_HEAT_CASES = 4
_FINALISTS = 3
_FINAL_ROUNDS = 3


def to_pyagrum(network: Network) -> Any:
    """The same tables in double precision. Node numbers follow the network's order."""
    model = pyagrum.BayesNet()
    numbers = {name: number for number, name in enumerate(network.variables)}
    for name, variable in network.variables.items():
        node = model.add(
            pyagrum.RangeVariable(f"v{numbers[name]}", "", 0, len(variable.states) - 1)
        )
        # pyAgrum's first axis varies fastest.
        for parent in reversed(variable.parents):
            model.addArc(numbers[parent], node)
        model.cpt(node).fillWith(variable.table.ravel().tolist())
    return model


def fastest(model: Any, cases: list[Case], targets: list[int]) -> tuple[float, NDArray[np.float64]]:
    """Seconds a query, and for each case the targets' posteriors end to end."""
    settings = itertools.product(
        _ENGINES, {1, os.cpu_count() or 1}, (_change_states, _change_tensors, _set_afresh)
    )
    ways = [_Way(model, cases, targets, *setting) for setting in settings]
    ways.sort(key=lambda way: way.seconds(_HEAT_CASES))
    seconds, _, winner = min(
        (way.seconds(len(cases)), place, way)
        for _ in range(_FINAL_ROUNDS)
        for place, way in enumerate(ways[:_FINALISTS])
    )
    return seconds, winner.answers()


Calls = list[tuple[Callable[..., None], tuple[Any, ...]]]


def _change_states(engine: Any, before: Case, case: Case) -> Calls:
    return [(engine.chgEvidence, item) for item in case.items() if item not in before.items()]


def _change_tensors(engine: Any, before: Case, case: Case) -> Calls:
    return [
        (change, (pyagrum.Tensor.deterministicTensor(engine.BN().variable(node), state),))
        for change, (node, state) in _change_states(engine, before, case)
    ]


def _set_afresh(engine: Any, before: Case, case: Case) -> Calls:
    return [(engine.setEvidence, (case,))]


class _Way:
    """One engine, reused. The calls that set each case's evidence are prepared off the clock."""

    def __init__(
        self,
        model: Any,
        cases: list[Case],
        targets: list[int],
        engine_type: Any,
        threads: int,
        prepare: Callable[[Any, Case, Case], Calls],
    ) -> None:
        self._engine = engine_type(model)
        self._engine.setNumberOfThreads(threads)
        self._engine.setTargets(set(targets))
        self._targets = targets
        self._start = cases[-1]
        before = [cases[-1], *cases[:-1]]
        self._calls = [prepare(self._engine, *pair) for pair in zip(before, cases, strict=True)]

    def seconds(self, count: int) -> float:
        self._rewind()
        posterior, targets = self._engine.posterior, self._targets
        wall, processor = time.perf_counter(), time.process_time()
        for calls in self._calls[:count]:
            for call, arguments in calls:
                call(*arguments)
            for target in targets:
                posterior(target)
        # It is charged neither for a busy machine nor for using several threads.
        return min(time.perf_counter() - wall, time.process_time() - processor) / count

    def answers(self) -> NDArray[np.float64]:
        self._rewind()
        rows = []
        for calls in self._calls:
            for call, arguments in calls:
                call(*arguments)
            rows.append([p for t in self._targets for p in self._engine.posterior(t).tolist()])
        return np.array(rows)

    def _rewind(self) -> None:
        self._engine.updateEvidence(self._start)
        self._engine.makeInference()
