"""Figures as JSON: one that is undefined is null, and `reasons` says why."""

from dataclasses import asdict, is_dataclass
from typing import Any

from pratique_gateway.epi.rates import Interval, proportion
from pratique_gateway.epi.undefined import Undefined

Document = dict[str, Any]

NO_POPULATION = Undefined(
    "The number of people is not known. Import a roster, or give --population."
)
NOT_REPORTED = Undefined("No count was reported for this.")
NO_OUTCOMES = Undefined("Head counts do not say how the illnesses ended.")


def known_or(count: int | None, otherwise: Undefined) -> int | Undefined:
    return otherwise if count is None else count


def rate(count: int | None, people: int | None) -> Interval | Undefined:
    if count is None:
        return NOT_REPORTED
    return NO_POPULATION if people is None else proportion(count, people)


def document(rates: dict[str, Interval | Undefined], **figures: object) -> Document:
    """Each of `rates` is given as a plain number, and its limits go under `intervals`."""
    plain = {name: getattr(figure, "value", figure) for name, figure in rates.items()}
    shown: Document = {}
    reasons = {}
    for name, figure in (figures | plain).items():
        if isinstance(figure, Undefined):
            shown[name], reasons[name] = None, figure.reason
        else:
            shown[name] = (
                asdict(figure) if is_dataclass(figure) and not isinstance(figure, type) else figure
            )
    if rates:
        shown["intervals"] = {
            name: {"low": figure.low, "high": figure.high}
            for name, figure in rates.items()
            if isinstance(figure, Interval)
        }
    return shown | {"reasons": reasons}
