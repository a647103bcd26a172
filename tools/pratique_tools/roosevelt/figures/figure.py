"""One published number beside ours."""

from dataclasses import dataclass
from typing import Literal

Unit = Literal["people", "percent", "probability", "index", "score"]


@dataclass(frozen=True)
class Figure:
    """`computed` is in the paper's unit, and agrees if it rounds to what was printed."""

    id: str
    unit: Unit
    printed: float
    decimals: int
    computed: float
    agrees: bool
    why: str | None


def compare(name: str, printed: str, value: float | None, unit: Unit, slip: str = "") -> Figure:
    """`printed` keeps the paper's digits. A percentage's `value` is a fraction."""
    assert value is not None, "no group in the study is empty"
    computed = 100 * value if unit == "percent" else value
    decimals = len(printed.partition(".")[2])
    agrees = abs(computed - float(printed)) * 10**decimals <= 0.5 + 1e-9
    why = None if agrees else slip or None
    return Figure(name, unit, float(printed), decimals, computed, agrees, why)
