"""Wording that several messages share."""

from collections.abc import Iterable

_MOST_NAMED = 8


def listed(names: Iterable[str]) -> str:
    """`A1, A2 and A3`, or the first few and how many more."""
    *first, last = list(dict.fromkeys(names)) or ["nobody"]
    if len(first) >= _MOST_NAMED:
        first, last = first[: _MOST_NAMED - 1], f"{len(first) - _MOST_NAMED + 2:,} more"
    return f"{', '.join(first)} and {last}" if first else last
