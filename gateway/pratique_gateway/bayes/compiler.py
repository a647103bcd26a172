"""Compile a Bayesian network to an arithmetic circuit (see docs/how-it-works/inference.md)."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass

import numpy as np

from pratique_core import layout
from pratique_core.kernel import INDEX_MASK
from pratique_gateway.bayes.blob import Port, write_blob
from pratique_gateway.bayes.factors import Factor, NeverPossible, Recorder, constant
from pratique_gateway.bayes.network import Network, Variable
from pratique_gateway.bayes.plan import Node, Planner, TooBig, bottom_up, members
from pratique_gateway.errors import InputError

BOARD_RAM_BYTES = 32 * 1024  # a third of a badge's heap
GATEWAY_RAM_BYTES = 32 * 1024 * 1024
MAX_VARIABLES = 10_000

_TERM_BYTES = 4
# Repeats and zeros may yet shrink a circuit, so this many terms are tried whatever the limit.
_ALWAYS_TRIED_TERMS = 1_000_000
_RANKS = INDEX_MASK + 1


@dataclass(frozen=True)
class Compiled:
    blob: bytes
    operations: int  # multiply-adds for all targets, before any is skipped
    ram_bytes: int  # the blob and its working values
    error_bound: float  # on any posterior probability, for any evidence


def compile_network(
    network: Network,
    *,
    targets: Iterable[str] | None = None,
    observable: Iterable[str] | None = None,
    fixed: Mapping[str, str] | None = None,
    ram_limit: int = GATEWAY_RAM_BYTES,
) -> Compiled:
    """A circuit for the marginals of `targets`, given `fixed` and evidence on `observable`.

    By default every variable is a target, and every one that is not fixed is observable.
    """
    fixed_states = {name: network.variable(name).index(s) for name, s in (fixed or {}).items()}
    wanted = _known(network, network.variables if targets is None else targets)
    free = network.variables.keys() - fixed_states.keys()
    seen = _known(network, free if observable is None else observable)
    if not wanted:
        raise InputError("a circuit needs at least one target")
    variables = network.with_ancestors(wanted | seen | fixed_states.keys())
    if len(variables) > MAX_VARIABLES:
        raise InputError(f"{network.name} has more than {MAX_VARIABLES:,} variables")

    too_big = f"{network.name} is too big for a circuit of {ram_limit:,} bytes"
    advice = "name fewer targets or observable variables"
    try:
        max_terms = max(ram_limit // _TERM_BYTES, _ALWAYS_TRIED_TERMS)
        compiled = _Compilation(variables, wanted, seen, fixed_states, max_terms).finish()
    except TooBig:
        raise InputError(f"{too_big}: {advice}") from None
    except NeverPossible:
        raise InputError(f"the fixed evidence is impossible in {network.name}") from None
    if compiled.ram_bytes > ram_limit:
        raise InputError(f"{too_big} (it needs {compiled.ram_bytes:,}): {advice}")
    return compiled


class _Compilation:
    """Messages passed up and down a tree whose leaves are the tables and the ports."""

    def __init__(
        self,
        variables: list[Variable],
        targets: set[str],
        observable: set[str],
        fixed: dict[str, int],
        max_terms: int,
    ) -> None:
        state_counts = [len(variable.states) for variable in variables]
        self._planner = Planner(state_counts, max_terms)
        self._recorder = Recorder(state_counts, max_terms)
        self._ports: dict[int, Port] = {}
        self._leaves: list[Node] = []
        self._up: dict[Node, Factor] = {}
        self._error_bound = 0.0
        numbers = {variable.name: number for number, variable in enumerate(variables)}
        for number, variable in enumerate(variables):
            family = [*variable.parents, variable.name]
            table = variable.table[tuple(fixed.get(name, slice(None)) for name in family)]
            scope = [numbers[name] for name in family if name not in fixed]
            self._add_leaf(constant(scope, np.asarray(table)), table.size)
            if variable.name in targets or variable.name in observable:
                self._add_port(
                    number, variable, variable.name in targets, variable.name in observable
                )
                if variable.name in fixed:
                    certain = np.arange(len(variable.states)) == fixed[variable.name]
                    self._add_leaf(constant([number], certain.astype(float)), certain.size)

    def finish(self) -> Compiled:
        # One target stands above the root, so a circuit for it alone has no downward pass.
        top = next(leaf for leaf in self._leaves if leaf.has_target)
        root = self._planner.plan([leaf for leaf in self._leaves if leaf is not top], top.scope)
        ranks = self._pass_up(root)
        self._conclude(top, self._up[root], 0)
        self._pass_down(root, self._up[top], ranks)

        steps = self._recorder.steps
        blob = write_blob(list(self._ports.values()), steps)
        variables, slots, _ = layout.sizes(blob)
        operations = sum(len(step.sums) for step in steps)
        return Compiled(blob, operations, len(blob) + 4 * slots + variables, self._error_bound)

    def _add_port(self, number: int, variable: Variable, target: bool, observable: bool) -> None:
        if "\0" in "".join([variable.name, *variable.states]):
            raise InputError(f"a name in {variable.name!r} holds a NUL character")
        ones = np.ones(len(variable.states))
        factor = self._recorder.evidence(number) if observable else constant([number], ones)
        self._ports[number] = Port(variable.name, variable.states, factor.vector)
        self._add_leaf(factor, ones.size, target)

    def _add_leaf(self, factor: Factor, size: int, is_target: bool = False) -> None:
        if not len(factor.rows):
            raise NeverPossible
        scope = sum(1 << variable for variable in factor.scope)
        leaf = Node(scope, len(factor.rows) / size, factor.vector is not None, is_target)
        self._leaves.append(leaf)
        self._up[leaf] = factor

    def _pass_up(self, root: Node) -> dict[Node, range]:
        """Return the ranks of the targets under each node."""
        ranks: dict[Node, range] = {}
        next_rank = 1
        for node in bottom_up(root):
            if not node.children:
                ranks[node] = range(next_rank, next_rank + node.has_target)
                next_rank += node.has_target
                continue
            left, right = node.children
            below = ranks[node] = range(ranks[left].start, next_rank)
            elsewhere = range(below.stop, below.start + _RANKS)
            kept = set(members(node.scope))
            self._up[node] = self._recorder.multiply(
                self._up[left], self._up[right], kept, elsewhere
            )
        return ranks

    def _pass_down(self, root: Node, from_top: Factor, ranks: dict[Node, range]) -> None:
        # An entry is a node, and the two factors whose product is all that lies outside it.
        stack = [(root, from_top, constant((), np.ones(())))]
        while stack:
            node, above, beside = stack.pop()
            if not node.has_target:
                continue
            outside = self._recorder.multiply(above, beside, set(members(node.scope)), ranks[node])
            if node.children:
                outside = self._recorder.restrict(outside, self._up[node])
                left, right = node.children
                stack += [(right, outside, self._up[left]), (left, outside, self._up[right])]
            else:
                self._conclude(node, outside, ranks[node].start)

    def _conclude(self, leaf: Node, outside: Factor, rank: int) -> None:
        (target,) = members(leaf.scope)
        port = self._ports[target]
        port.rank = rank
        port.result, error = self._recorder.conclude(self._up[leaf], outside, target, rank)
        self._error_bound = max(self._error_bound, error)


def _known(network: Network, names: Iterable[str]) -> set[str]:
    return {network.variable(name).name for name in names}
