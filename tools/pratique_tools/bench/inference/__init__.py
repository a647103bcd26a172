"""The evaluator under MicroPython, and the gateway's batch, beside pyAgrum.

docs/how-it-works/inference.md says what is timed.
"""

import json
import subprocess
import tempfile
import timeit
from pathlib import Path
from statistics import geometric_mean
from typing import NamedTuple

import numpy as np

from pratique_core.circuit import UNOBSERVED, Circuit
from pratique_core.fixed import SCALE
from pratique_gateway.bayes.batch import Batch
from pratique_gateway.bayes.compiler import compile_network
from pratique_gateway.bayes.factors import Floats, Indices
from pratique_gateway.bayes.network import Network
from pratique_gateway.bayes.readers import is_network_file, read_network
from pratique_gateway.errors import InputError
from pratique_tools.bench.inference.cases import Question, questions, random_network
from pratique_tools.bench.result import Result
from pratique_tools.micropython import micropython_command, micropython_environment
from pratique_tools.roosevelt.model import build_network

CREW = 5_000
QUERIES = 32
TOLERANCE = 1e-4
_USUAL_FOLDER = Path("../shared/data/networks")
_RANDOM_SIZES = (8, 20, 27, 37, 70)


class Timing(NamedTuple):
    """Microseconds a query."""

    device: float
    batch: float
    peer: float


def run(network_paths: list[Path]) -> list[Result]:
    others = _other_networks(network_paths)
    roosevelt, *timings = map(_time_network, [build_network(), *others])
    mean_name = f"geometric mean of {', '.join(network.name for network in others)}"
    results = []
    for kind, timing in roosevelt.items():
        mean = Timing(*map(geometric_mean, zip(*(each[kind] for each in timings), strict=True)))
        results.append(_on_device("roosevelt", kind, timing, 10))
        for network, each in zip(others, timings, strict=True):
            results.append(_on_device(network.name, kind, each[kind], 2))
        results += [
            _on_device(mean_name, kind, mean, 10),
            _on_gateway("roosevelt", kind, timing),
            _on_gateway(mean_name, kind, mean),
        ]
    return results


def _on_device(name: str, kind: str, timing: Timing, target: float) -> Result:
    ratio = timing.peer / timing.device
    title = f"MicroPython, {kind}: {name}"
    return Result(title, timing.device, timing.peer, "us a query", ratio, target)


def _on_gateway(name: str, kind: str, timing: Timing) -> Result:
    ours, peer = timing.batch * CREW / 1000, timing.peer * CREW / 1000
    return Result(f"crew of {CREW:,}, {kind}: {name}", ours, peer, "ms a crew", peer / ours, 200)


def _other_networks(paths: list[Path]) -> list[Network]:
    if not paths and not _USUAL_FOLDER.is_dir():
        return [random_network(size, seed=size) for size in _RANDOM_SIZES]
    files = []
    for path in paths or [_USUAL_FOLDER]:
        found = sorted(filter(is_network_file, path.glob("*")))
        if path.is_dir() and not found:
            raise InputError(f"{path} holds no BIF, XDSL or NET file")
        files += found or [path]
    return [read_network(file) for file in files]


def _time_network(network: Network) -> dict[str, Timing]:
    return {
        kind: Timing(*np.mean([time_question(question) for question in asked], axis=0).tolist())
        for kind, asked in questions(network, CREW).items()
    }


def time_question(question: Question) -> Timing:
    from pratique_tools.bench.inference.peer import fastest, to_pyagrum

    network, evidence, targets = question.network, question.evidence, question.targets
    blob = compile_network(network, targets=targets, observable=evidence).blob
    chosen = _changing_cases(question)
    numbers = {name: number for number, name in enumerate(network.variables)}
    cases = [{numbers[name]: int(states[i]) for name, states in evidence.items()} for i in chosen]
    peer_seconds, expected = fastest(to_pyagrum(network), cases, [numbers[t] for t in targets])

    device_microseconds, from_device = _time_on_device(blob, question, chosen)
    batch = Batch(blob)
    from_batch = np.hstack(list(batch.posteriors(evidence).marginals.values()))[chosen]
    batch_seconds = min(timeit.repeat(lambda: batch.posteriors(evidence), number=1, repeat=7))
    for answers in (from_device, from_batch):
        if not np.abs(answers - expected).max() < TOLERANCE:
            raise RuntimeError(f"our answers on {network.name} are not pyAgrum's")
    return Timing(device_microseconds, batch_seconds * 1e6 / CREW, peer_seconds * 1e6)


def _changing_cases(question: Question) -> Indices:
    """The first people whose evidence differs from that of the person before."""
    changed = np.arange(CREW if question.evidence else 1) == 0
    for states in question.evidence.values():
        changed[1:] |= states[1:] != states[:-1]
    return np.flatnonzero(changed)[:QUERIES]


def _time_on_device(blob: bytes, question: Question, chosen: Indices) -> tuple[float, Floats]:
    circuit = Circuit(blob)
    cases = np.full((len(chosen), len(circuit.names())), UNOBSERVED)
    for name, states in question.evidence.items():
        cases[:, circuit.variable(name)] = states[chosen]
    target = circuit.variable(question.targets[0]) if len(question.targets) == 1 else None
    script = Path(__file__).with_name("device.py")
    with tempfile.TemporaryDirectory() as folder:
        blob_path = Path(folder, "circuit")
        blob_path.write_bytes(blob)
        printed = subprocess.check_output(
            [*micropython_command(), "-X", f"heapsize={4 * len(blob) + (8 << 20)}", script],
            input=json.dumps([str(blob_path), cases.tolist(), target]).encode(),
            env=micropython_environment(),
        )
    microseconds, costs = json.loads(printed)
    return microseconds, np.exp2(np.array(costs) / -SCALE)
