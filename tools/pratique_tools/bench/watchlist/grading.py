"""A fleet with some faulty radios taps a checkpoint, and meets before and after the correction."""

import tempfile
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from pratique_core.identifiers import INTERVAL_S
from pratique_gateway.clock import DAY_S
from pratique_gateway.counts.contacts import day_contacts
from pratique_gateway.nodes import pairs
from pratique_gateway.store import grading
from pratique_gateway.watchlist.grading import FEWEST_TAPS
from pratique_gateway.watchlist.scores import Floats, Mask
from pratique_tools.bench.watchlist.door import Door
from pratique_tools.simulator.meetings import Meetings
from pratique_tools.simulator.radio import NOISY

FAULTY_SHARE = 0.05
# Assumptions. The noise of a meeting and of a reading are the simulator's, at the pad too.
_SOUND_SPREAD_DB = 1.5
_PAD_DBM, _ADVERTS_IN_A_TAP = -54, 4
_FAR_DBM = -97  # some five metres: no contact
_MEETINGS_EACH, _MEETING_S = 3, 300


@dataclass(frozen=True)
class Outcome:
    faulty: int
    found: int
    sound: int
    false_flags: int
    #: Summed over pairs, minutes wrongly counted or missed: before the correction and after it.
    faulty_error: tuple[float, ...]
    fleet_error: tuple[float, ...]


def trial(
    seed: int,
    people: int,
    fault_db: tuple[float, float] = (8, 12),
    meets: bool = True,
    is_deaf_too: bool = True,
) -> Outcome:
    """Half the faults are loud. With `is_deaf_too`, a fault alters hearing as it does sending."""
    rng = np.random.default_rng(seed)
    is_faulty = np.arange(people) < round(FAULTY_SHARE * people)
    faults = rng.uniform(*fault_db, people) * (-1) ** np.arange(people)
    offsets = np.where(is_faulty, faults, rng.normal(0, _SOUND_SPREAD_DB, people))
    errors = []
    with tempfile.TemporaryDirectory() as folder, (door := Door(Path(folder), people)).ship:
        door.ship.db.execute("PRAGMA synchronous = OFF")
        if meets:
            errors.append(_meet(door, offsets, offsets * is_deaf_too, is_faulty, seed))
        tap_in_turn(door, offsets, rng)
        grades = grading.grades(door.ship.db)
        flagged = np.array([grades[badge].is_flagged for badge in sorted(grades)])
        if meets:
            door.now += DAY_S - door.now % DAY_S
            door.restart_nodes()
            errors.append(_meet(door, offsets, offsets * is_deaf_too, is_faulty, seed))
    return Outcome(
        int(is_faulty.sum()),
        int(flagged[is_faulty].sum()),
        int((~is_faulty).sum()),
        int(flagged[~is_faulty].sum()),
        tuple(error[0] for error in errors),
        tuple(error[1] for error in errors),
    )


def tap_in_turn(door: Door, offsets: Floats, rng: np.random.Generator) -> None:
    """Ten taps each. Whoever is not heard on the pad tries again."""
    for _ in range(FEWEST_TAPS):
        door.now += INTERVAL_S
        for badge, offset in zip(door.badges, offsets, strict=True):
            before = grading.last_tap(door.ship.db)
            while grading.last_tap(door.ship.db) == before:
                level = rng.normal(_PAD_DBM + offset, NOISY.pair_sigma_db)
                heard = rng.binomial(_ADVERTS_IN_A_TAP, 1 - NOISY.loss)
                signals = rng.normal(level, NOISY.scan_sigma_db, heard).tolist()
                door.tap(*((badge.advert(door.uptime), round(signal)) for signal in signals))
    door.gateway.checkpoints.tend(door.now)


def _meet(
    door: Door, sending: Floats, hearing: Floats, is_faulty: Mask, seed: int
) -> tuple[float, float]:
    """A seed always has the same meetings and the same noise. Half of them are near."""
    rng, people = np.random.default_rng([seed, 1]), len(sending)
    a = np.repeat(np.arange(people), _MEETINGS_EACH)
    b = (a + rng.integers(1, people, len(a))) % people
    a, b = np.unique(np.sort([a, b], axis=0), axis=1)
    met = Meetings(a, b, rng.integers(60, size=len(a)) * 60, np.full(len(a), _MEETING_S))
    is_near, period_s = rng.random(len(a)) < 0.5, door.badges[0].settings.scan_period_s
    near = NOISY.sightings(met.where(is_near), period_s, rng)
    far = replace(NOISY, median_dbm=_FAR_DBM).sightings(met.where(~is_near), period_s, rng)
    rows = np.concatenate([near, far], axis=1)
    rows[3] += np.round(hearing[rows[1]] + sending[rows[2]]).astype(np.int64)
    for time, hearer, sender, signal in rows[:, np.argsort(rows[0], kind="stable")].T.tolist():
        advert = door.badges[sender].advert(door.uptime + time)
        door.badges[hearer].sight(door.uptime + time, advert, len(advert), signal)
    door.now += int(rows[0].max()) + 1
    door.upload()
    one, other, seconds = day_contacts(door.ship, door.now // DAY_S)
    measured = np.zeros(len(a))
    measured[np.searchsorted(pairs.pair_keys(a + 1, b + 1), pairs.pair_keys(one, other))] = seconds
    error = np.abs(measured - is_near * _MEETING_S) / 60
    return float(error[is_faulty[a] | is_faulty[b]].sum()), float(error.sum())
