"""Recorded contacts, replayed."""

import tempfile
from datetime import date
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from pratique_gateway.actions.change import Actor
from pratique_gateway.clock import DAY_S, to_day
from pratique_gateway.counts.contacts import contact_days
from pratique_gateway.errors import InputError
from pratique_gateway.history.people import People
from pratique_gateway.history.records import Records
from pratique_gateway.imports.options import ImportOptions
from pratique_gateway.imports.run import import_file
from pratique_gateway.nodes import spells
from pratique_gateway.nodes.pairs import look_up, pair_people
from pratique_gateway.ship import Settings, Ship
from pratique_tools.simulator.meetings import Meetings

MAX_DAYS = 365
_LONGEST_SCAN_S = 60
# A replay has its own calendar, so any dates will do.
_ZERO, _NOW = date(2000, 1, 1), to_day(date(2199, 1, 1)) * DAY_S


class Recording:
    """Any file that `import contacts` reads with no option but --start."""

    def __init__(self, path: Path) -> None:
        codes, days = _read(path)
        first, self.days = min(days), max(days) - min(days) + 1
        if self.days > MAX_DAYS:
            raise InputError(
                f"{path} covers {self.days:,} days. The demo sails at most {MAX_DAYS}."
            )
        self.people = list(codes.values())
        self.roster: dict[str, list[str]] = {}
        self._persons = np.array(list(codes))
        self._spells = {day - first: of_day for day, of_day in days.items()}
        # Badges count whole scans, so every contact must be a whole number of them.
        steps = [np.gcd.reduce(of_day["seconds"]) for of_day in days.values()]
        self.scan_period_s = int(np.gcd.reduce([_LONGEST_SCAN_S, *steps]))

    def meetings(self, day: int, isolated: NDArray[np.bool_]) -> Meetings:
        """What was recorded happened, so isolation changes nothing. The recording repeats."""
        day %= self.days
        of_day = self._spells.get(day, np.empty(0, spells.SPELL))
        a, b = np.searchsorted(self._persons, pair_people(spells.pairs_of(of_day)))
        start, seconds = spells.starts_of(of_day), of_day["seconds"].astype(np.int64)
        sometime = np.random.default_rng(day).integers(DAY_S - seconds + 1)
        start = np.where(start == spells.UNTIMED, sometime, start)
        return Meetings(a, b, start - start % self.scan_period_s, seconds)


def _read(path: Path) -> tuple[dict[int, str], dict[int, spells.Spells]]:
    """Each person's id, and each day's spells, by way of a ship that is then thrown away."""
    with (
        tempfile.TemporaryDirectory(prefix="pratique-recording-") as folder,
        Ship.create(Path(folder), Settings(name="recording", diseases=["covid19"])) as ship,
    ):
        options = ImportOptions.model_validate({"start": _ZERO})
        try:
            import_file(ship, "contacts", path, options, Actor("demo"), _NOW, name=str(path))
        except InputError as error:
            if " --" not in str(error):
                raise
            raise InputError(
                f"{error} The demo has no such option: give it to `pratique import contacts`, and "
                "replay what `pratique export contacts` then writes."
            ) from error
        days = {day: _once(spells.standing(ship.db, day)[0]) for day in contact_days(ship)}
        if not days:
            raise InputError(f"{path} holds no contact.")
        return dict(sorted(People.of(Records.since(ship, None)).codes.items())), days


def _once(of_day: spells.Spells) -> spells.Spells:
    """A pair that has both a total and timed spells is replayed as the total that stands."""
    totals = of_day[spells.starts_of(of_day) == spells.UNTIMED]
    timed = of_day[~spells.named_by(totals, of_day)]
    pairs, seconds = spells.pair_totals(of_day)
    totals["seconds"] = seconds[look_up(pairs, spells.pairs_of(totals))[1]]
    return np.concatenate([timed, totals])
