"""What a check of the installation found."""

from typing import Literal, NamedTuple

_MOST_NAMED = 10


class Finding(NamedTuple):
    check: str
    state: Literal["ok", "warning", "fault"]
    found: str
    mend: str | None = None


def fine(check: str, found: str) -> Finding:
    return Finding(check, "ok", found)


def warning(check: str, found: str, mend: str) -> Finding:
    return Finding(check, "warning", found, mend)


def fault(check: str, found: str, mend: str) -> Finding:
    return Finding(check, "fault", found, mend)


def some(names: list[str]) -> str:
    more = len(names) - _MOST_NAMED
    return ", ".join(names[:_MOST_NAMED]) + f" and {more:,} more" * (more > 0)
