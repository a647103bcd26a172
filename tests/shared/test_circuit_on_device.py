"""The evaluator's promises under real MicroPython, beside CPython."""

import subprocess

import pytest

from circuits import sprinkler, witnesses
from interpreters import DAMAGE, alike
from pratique_core import circuit, fixed, kernel, layout
from pratique_gateway.bayes.compiler import compile_network
from pratique_gateway.broker.programs import find_program
from pratique_tools.bench.inference.cases import random_network
from pratique_tools.roosevelt.model import build_network

HEAD = f"""{DAMAGE}
import struct, sys
from array import array
from binascii import crc32
from pratique_core.circuit import BadCircuit, Circuit, ImpossibleEvidence
from pratique_core.fixed import IMPOSSIBLE
with open(sys.argv[1], "rb") as file:
    blob = file.read()
def resealed(blob):
    return blob[:4] + struct.pack("<I", crc32(blob[8:])) + blob[8:]
"""


@pytest.fixture
def saved(tmp_path):
    def save(network, **roles):
        path = tmp_path / "circuit"
        path.write_bytes(compile_network(network, **roles).blob)
        return path

    return save


@pytest.mark.parametrize(
    "network",
    [build_network(), random_network(14, seed=1, skew=12), witnesses(30, [[1, 1e-30], [0.5, 0.5]])],
    ids=lambda network: network.name,
)
def test_every_interpreter_gives_the_same_bits(micropython, saved, network):
    script = """
circuit = Circuit(blob)
counts = [len(circuit.states(v)) for v in range(len(circuit.names()))]
out = array("i", [0] * circuit.size)
for case in range(40):
    circuit.clear()
    for variable, count in enumerate(counts):
        if below(40) < case:
            circuit.weigh(variable, [below(IMPOSSIBLE) >> below(16) for _ in range(count)])
        elif below(4) == 0:
            circuit.observe(variable, below(count))
    try:
        circuit.marginals(out)
        circuit.marginal(below(len(counts)), out)
        print(list(out))
    except ImpossibleEvidence:
        print("impossible")
"""
    assert len(set(alike(micropython, HEAD + script, saved(network)))) > 20


def test_a_query_allocates_nothing(micropython, saved):
    script = """
import gc, micropython
def query(circuit, states, costs, out):
    circuit.clear()
    circuit.observe_all(states)
    circuit.observe(1, 1)
    circuit.weigh(0, costs)
    circuit.marginal(2, out)
    circuit.marginals(out)
    return circuit.is_target(2) and circuit.is_observable(2) and out[circuit.offset(0) + 1]
def main(circuit):
    states, costs = array("i", [-1] * 15 + [1]), array("i", [0, 400 << 20])
    out = array("i", [0] * circuit.size)
    micropython.heap_lock()
    locked = query(circuit, states, costs, out)
    micropython.heap_unlock()
    before = gc.mem_alloc()
    query(circuit, states, costs, out)
    print(gc.mem_alloc() - before, locked >> 20)
main(Circuit(blob))
"""
    # Hands are washed by 351 of 382, which takes 3.5 bits off the 400.
    assert micropython(HEAD + script, saved(build_network())).split() == ["0", "396"]


def test_a_circuit_takes_the_memory_it_states(micropython, saved):
    script = """
import gc
Circuit(blob)
gc.collect()
before = gc.mem_alloc()
circuit = Circuit(blob)
gc.collect()
print(gc.mem_alloc() - before + len(blob))
"""
    network = random_network(40, seed=2)
    used = int(micropython(HEAD + script, saved(network)))
    assert used == pytest.approx(compile_network(network).ram_bytes, abs=600)


def test_bad_arguments_are_refused_and_change_nothing(micropython, saved):
    script = """
circuit = Circuit(blob)
circuit.observe(1, 1)
before, after = array("i", [0, 0]), array("i", [0, 0])
circuit.marginals(before)
for method, arguments in [
    ("variable", ["hail"]), ("states", [2]), ("offset", [1]), ("is_target", [-1]),
    ("observe", [0, 0]), ("observe", [2, 0]), ("observe", [-1, 0]), ("observe", [1, 2]),
    ("observe", [1, -2]), ("observe", [1, 0.5]), ("observe", [1, 1 << 64]), ("observe", [1, "s0"]),
    ("observe_all", [[-1]]), ("observe_all", [[0, 0]]), ("observe_all", [array("i", [-1, 2])]),
    ("weigh", [0, [0, 0]]), ("weigh", [1, [0]]), ("weigh", [1, [0, 0, 0]]),
    ("weigh", [1, array("i", [0, -1])]), ("weigh", [1, [0, IMPOSSIBLE + 1]]),
    ("weigh", [1, [0.3, 0.7]]), ("marginal", [1, after]), ("marginal", [0, array("i", [0])]),
    ("marginal", [0, array("h", [0, 0])]), ("marginals", [array("f", [0, 0])]),
    ("marginals", [bytearray(8)]), ("marginals", [array("i")]),
]:
    try:
        getattr(circuit, method)(*arguments)
        print("accepted", method, arguments)
    except (ValueError, TypeError):
        pass
circuit.marginals(after)
print(before == after)
"""
    path = saved(sprinkler(), targets=["rain"], observable=["wet"])
    assert alike(micropython, HEAD + script, path) == ["True"]


def test_a_damaged_or_newer_blob_is_refused(micropython, saved):
    script = """
flipped = (blob[:at] + bytes([blob[at] ^ 16]) + blob[at + 1 :] for at in range(len(blob)))
cut = (resealed(blob[:at]) for at in range(len(blob)))
for blobs in (flipped, cut, [b"", resealed(blob[:8] + bytes([2]) + blob[9:])]):
    for bad in blobs:
        try:
            Circuit(bad)
            print("accepted")
        except BadCircuit as error:
            last = error
print(last)
"""
    path = saved(sprinkler(), targets=["rain"])
    assert alike(micropython, HEAD + script, path) == ["bad circuit: it is of another version"]


def test_no_blob_that_passes_for_whole_can_lead_the_kernel_astray(micropython, saved):
    # CPython checks every index, so a stray one fails there. MicroPython must then agree with it.
    script = """
end = struct.unpack_from("<I", blob, 28)[0]
for at in range(12, 4 * end, 4):
    old = struct.unpack_from("<I", blob, at)[0]
    for new in (0, old + 1, old - 1, old + 9, old + 32768, old ^ 16384, old ^ 2**29, old | 2**31):
        try:
            circuit = Circuit(resealed(blob[:at] + struct.pack("<I", new % 2**32) + blob[at + 4 :]))
        except BadCircuit:
            print("refused")
            continue
        out = array("i", [0] * circuit.size)
        try:
            circuit.clear()
            circuit.marginals(out)
            for variable in range(len(circuit.names())):
                if circuit.is_observable(variable):
                    circuit.weigh(variable, range(len(circuit.states(variable))))
                if circuit.is_target(variable):
                    circuit.marginal(variable, out)
        except ImpossibleEvidence:
            pass
        assert 0 <= min(out) <= max(out) <= IMPOSSIBLE
        print(list(out))
"""
    path = saved(sprinkler(), targets=["rain", "wet"], observable=["wet", "sprinkler"])
    outcomes = alike(micropython, HEAD + script, path)
    assert 0.3 < outcomes.count("refused") / len(outcomes) < 0.9


@pytest.mark.parametrize("architecture", ["armv6m", "xtensawin", "rv32imc"])
def test_the_evaluator_compiles_for_the_boards(architecture, tmp_path):
    compiler = [find_program("micropython").with_name("mpy-cross"), f"-march={architecture}"]
    for module in (fixed, kernel, layout, circuit):
        subprocess.run([*compiler, module.__file__, "-o", tmp_path / module.__name__], check=True)
    # The third byte of a .mpy file names the processor of its machine code.
    assert (tmp_path / kernel.__name__).read_bytes()[2] >> 2
