"""The rows that an import passed over, and why. A contact file may have millions."""

import re
from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np
from numpy.typing import NDArray

# What tells apart reasons of one kind: an id or a name at the start, numbers and quoted cells.
_PARTICULARS = re.compile(r"^.*? (?=is |has )|\d+|'.*'")
# How the reasons begin that are no fault in any kind of file.
_NO_FAULT = ("repeats ", "is further than ", "has no count")


class Skipped:
    """Four bytes a row, and each reason once. Rows are numbered as a spreadsheet does."""

    def __init__(self) -> None:
        self._places: dict[str | None, int] = {None: 0}
        self._why = np.zeros(0, np.uint32)
        self._excused: set[str] = set()

    def __len__(self) -> int:
        return int(np.count_nonzero(self._why))

    def add(self, rows: Any, why: str) -> None:
        self.add_each(rows, [why], 0)

    def update(self, reasons: Mapping[int, str]) -> None:
        self.add_each(list(reasons), list(reasons.values()), slice(None))

    def add_each(self, rows: Any, reasons: list[str], which: Any) -> None:
        """`which` picks each row's reason. A later one replaces an earlier."""
        if not len(rows := np.asarray(rows)):
            return
        if (size := int(rows.max()) + 1) > len(self._why):
            grown = np.zeros(size + size // 4, np.uint32)
            grown[: len(self._why)] = self._why
            self._why = grown
        places = [self._places.setdefault(why, len(self._places)) for why in reasons]
        self._why[rows] = np.array(places)[which]

    def excuse(self, reasons: Iterable[str]) -> None:
        """A sound file has rows that are skipped for these reasons, such as a result not yet in."""
        self._excused.update(reasons)

    def faults(self) -> tuple[int, dict[int, str]]:
        """How many rows have a reason that is not excused, and the first with the commonest."""
        counts = np.bincount(self._why, minlength=len(self._places))
        kinds: dict[str, list[int]] = {}
        for why, place in self._places.items():
            if why and counts[place] and why not in self._excused and not why.startswith(_NO_FAULT):
                kinds.setdefault(_PARTICULARS.sub("", why), []).append(place)
        if not kinds:
            return 0, {}
        sizes = [int(counts[places].sum()) for places in kinds.values()]
        commonest = list(kinds.values())[sizes.index(max(sizes))]
        return sum(sizes), self._reasons(np.flatnonzero(np.isin(self._why, commonest))[:1])

    def take_back(self, rows: NDArray[np.integer]) -> dict[int, str]:
        """Part of each of these was used after all. Gives the reasons that they had."""
        rows = rows[rows < len(self._why)]
        taken = self._reasons(rows[self._why[rows] > 0])
        self._why[rows] = 0
        return taken

    def rows(self) -> NDArray[np.intp]:
        return np.flatnonzero(self._why)

    def first(self, count: int) -> dict[int, str]:
        return self._reasons(self.rows()[:count])

    def _reasons(self, rows: NDArray[np.integer]) -> dict[int, str]:
        texts = list(self._places)
        pairs = zip(rows.tolist(), self._why[rows].tolist(), strict=True)
        return {row: str(texts[place]) for row, place in pairs}
