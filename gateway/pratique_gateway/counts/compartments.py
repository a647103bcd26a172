"""Who was in which compartment, and the state of each, from the bay sensors."""

from collections import Counter, defaultdict
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from pratique_core import records
from pratique_core.compartments import air_quality, compartment_risk
from pratique_gateway.clock import DAY_S
from pratique_gateway.counts.badge_risk import wearers
from pratique_gateway.counts.coverage import as_merged
from pratique_gateway.counts.document import Document
from pratique_gateway.nodes.columns import as_rows
from pratique_gateway.nodes.presence import day_presence
from pratique_gateway.nodes.timeline import Integers
from pratique_gateway.ship import Ship
from pratique_gateway.store import badges, resolved
from pratique_gateway.store.database import reading

_LATELY_S = 3 * 3600  # a sensor that reports hourly has missed two reports


class Presence(NamedTuple):
    person: Integers
    compartment: NDArray[np.str_]
    day: Integers
    minutes: NDArray[np.float64]


@dataclass(frozen=True)
class Compartment:
    """A figure that no sensor has given lately is None."""

    name: str
    sensors: int
    sensors_heard: int
    occupancy: float | None
    co2_ppm: int | None
    air: str | None
    probability: float | None  # that someone there is infected
    level: str | None
    # For the day so far.
    peak_occupancy: float | None
    peak_co2_ppm: int | None
    visitors: int


def presence(ship: Ship, first_day: int, last_day: int) -> Presence:
    """Where a compartment has several sensors, the one that heard a person longest is taken."""
    parts = [np.empty((4, 0), dtype=np.int64)]
    with reading(ship.db):
        places = badges.compartments(ship.db)
        names, numbers = np.unique(np.array([*places.values()], dtype=np.str_), return_inverse=True)
        number_of = np.zeros(max(places, default=0) + 1, dtype=np.int64)
        number_of[list(places)] = numbers
        for day in resolved.presence_days(ship.db, first_day, last_day):
            sensors, people, seconds = day_presence(ship.db, day)
            keys = as_merged(ship, people) << 32 | number_of[sensors]
            keys, which = np.unique(keys, return_inverse=True)
            longest = np.zeros_like(keys)
            np.maximum.at(longest, which, seconds)
            parts.append(np.stack([keys >> 32, keys & 0xFFFFFFFF, 0 * keys + day, longest]))
    people, numbers, days, seconds = np.concatenate(parts, axis=1)
    return Presence(people, names[numbers], days, np.minimum(seconds, DAY_S) / 60)


def compartments(ship: Ship, prevalence: float | None, now: int) -> list[Compartment]:
    """Each that has a sensor now, by name. `prevalence` is the share of the ship infected."""
    with reading(ship.db):
        today, places = ship.clock().day(now), badges.compartments(ship.db)
        in_place = _sensors_in_place(ship, now)
        readings = as_rows(*resolved.sensor_readings(ship.db, today - 1, today))
        visitors = Counter(presence(ship, today, today).compartment.tolist())
    sensors: dict[str, list[int]] = defaultdict(list)
    for assignment in in_place.values():
        sensors[places[assignment]].append(assignment)
    peaks: dict[tuple[str, int], int] = {}
    latest: dict[tuple[int, int], tuple[int, int]] = {}
    for day, assignment, kind, _, _, peak, time, amount in sorted(readings):
        if day == today:
            key = places[assignment], kind
            peaks[key] = max(peak, peaks.get(key, 0))
        if time >= now - _LATELY_S:
            latest[assignment, kind] = time, amount

    def current(sensor: int, kind: int) -> int | None:
        """Only what came with the sensor's last report."""
        kinds = (records.OCCUPANCY, records.QUIET)
        reported = max(latest.get((sensor, each), (0,))[0] for each in kinds)
        time, amount = latest.get((sensor, kind), (-1, 0))
        return amount if time >= reported else None

    def summarise(name: str) -> Compartment:
        counts, quiet, ppms = (
            [amount for s in sensors[name] if (amount := current(s, kind)) is not None]
            for kind in (records.OCCUPANCY, records.QUIET, records.CO2)
        )
        occupancy, co2_ppm = max(counts) / 10 if counts else None, max(ppms, default=None)
        probability = level = None
        if occupancy is not None and prevalence is not None:
            probability, level = compartment_risk(prevalence, occupancy, co2_ppm)
        peak = peaks.get((name, records.OCCUPANCY))
        return Compartment(
            name,
            sensors=len(sensors[name]),
            sensors_heard=len(counts) + len(quiet),
            occupancy=occupancy,
            co2_ppm=co2_ppm,
            air=air_quality(co2_ppm) if co2_ppm else None,
            probability=probability,
            level=level,
            peak_occupancy=None if peak is None else peak / 10,
            peak_co2_ppm=peaks.get((name, records.CO2)),
            visitors=visitors[name],
        )

    return [summarise(name) for name in sorted(sensors)]


def bay_briefings(ship: Ship, disease: str, prevalence: float, now: int) -> dict[str, Document]:
    """By node name, what each sensor needs to work out its compartment's state for itself."""
    shared = {"disease": disease, "prevalence_ppm": round(prevalence * 1e6)}
    nobody = {"measures": [], "symptoms": 0, "vaccinated": False, "tests": []}
    return {
        name: {**shared, **nobody, "assignment": assignment}
        for name, assignment in _sensors_in_place(ship, now).items()
    }


def _sensors_in_place(ship: Ship, now: int) -> dict[str, int]:
    """Each one's assignment, by node name."""
    with reading(ship.db):
        names, places = badges.node_names(ship.db), badges.compartments(ship.db)
        nodes = np.array(list(names), dtype=np.int64)
        in_force, _ = wearers(ship).in_force(nodes, 0 * nodes + now)
    return {names[node]: placed for node, placed in as_rows(nodes, in_force) if placed in places}
