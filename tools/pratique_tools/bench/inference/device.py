"""Time the evaluator. MicroPython runs this file, with JSON on standard input and output."""

import json
import sys
import time
from array import array

from pratique_core.circuit import Circuit

_TIMED_US = 100_000


def time_queries(
    blob_path: str, cases: list[list[int]], target: int | None
) -> tuple[float, list[list[int]]]:
    """Microseconds a query in the quickest pass over the cases, and the answers."""
    with open(blob_path, "rb") as file:
        circuit = Circuit(file.read())
    queries = [(array("i", case), array("i", [0] * circuit.size)) for case in cases]
    best = 1 << 29
    spent = 0
    while spent < _TIMED_US:
        start = time.ticks_us()  # type: ignore[attr-defined]
        if target is None:
            for states, out in queries:
                circuit.observe_all(states)
                circuit.marginals(out)
        else:
            for states, out in queries:
                circuit.observe_all(states)
                circuit.marginal(target, out)
        elapsed = time.ticks_diff(time.ticks_us(), start)  # type: ignore[attr-defined]
        best = min(best, elapsed)
        spent += elapsed
    return best / len(cases), [list(out) for _, out in queries]


if __name__ == "__main__":
    print(json.dumps(time_queries(*json.loads(sys.stdin.read()))))
