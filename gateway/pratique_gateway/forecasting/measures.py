"""What the ship can order: each measure's title and cost, with its effect from the profile."""

from collections.abc import Iterable
from dataclasses import dataclass
from math import prod
from zlib import crc32

import numpy as np

from pratique_gateway.disease.course import Floats
from pratique_gateway.disease.profile import MECHANISMS, Profile

#: The one measure that acts on infection from outside, and on that alone.
SHORE_LEAVE = "stop_shore_leave"
DUTY_DAY_MINUTES = 600

# Titles, and the minutes of duty that each measure takes from the average person in a day.
# The minutes are assumptions. Time in isolation, in quarantine or ashore is counted apart.
_USUAL = {
    "hand_wash": ("Wash hands often", 3),
    "hand_sanitizer": ("Use hand sanitizer", 1),
    "avoid_common_areas": ("Stay out of common areas", 10),
    "face_cover": ("Wear face covers", 6),
    "workspace_cleaning": ("Clean workspaces more often", 5),
    "berth_cleaning": ("Clean berths more often", 5),
    "keeping_distance": ("Keep apart from others", 15),
    "isolation": ("Isolate every case", 0),
    "quarantine": ("Quarantine the close contacts of cases", 0),
    "daily_testing": ("Test everybody daily, and isolate those found", 15),
    "split_sittings": ("Split the mess sittings", 4),
    "close_self_service": ("Close self-service food", 2),
    "disinfection": ("Disinfect the ship daily", 6),
    SHORE_LEAVE: ("Stop shore leave", 2),
    "vaccination": ("Vaccinate the crew", 2),
    "evacuation": ("Take cases off the ship", 0),
}


@dataclass(frozen=True, slots=True)
class Description:
    name: str
    title: str
    #: If so, `effect` is the share of people that it reaches. If not, it is a risk ratio.
    is_mechanism: bool
    effect: float
    #: 95% limits.
    low: float
    high: float
    source: str
    is_assumption: bool
    duty_minutes: float


def describe(profile: Profile, name: str) -> Description:
    measure = profile.measures[name]
    title, minutes = _USUAL.get(name, (name.replace("_", " ").capitalize(), 0))
    effect, is_mechanism = measure.effect, name in MECHANISMS
    widest = (0, min(2 * effect, 1)) if is_mechanism else (effect**2, 1)
    low, high = measure.limits or widest
    return Description(
        name=name,
        title=measure.title or title,
        is_mechanism=is_mechanism,
        effect=effect,
        low=low,
        high=high,
        source=measure.source,
        is_assumption=measure.source.startswith("Assumption"),
        duty_minutes=minutes if measure.duty_minutes is None else measure.duty_minutes,
    )


def acts_aboard(name: str) -> bool:
    """Whether it multiplies every hazard aboard."""
    return name not in MECHANISMS and name != SHORE_LEAVE


def hazard_factor(profile: Profile, names: Iterable[str]) -> float:
    """What these measures do to a day's hazard aboard: that day's `Evidence.measures`."""
    return prod(profile.measures[name].risk_ratio for name in names if acts_aboard(name))


def draw_effects(profile: Profile, name: str, runs: int, seed: int) -> Floats:
    """One for each run, the same whatever else is ordered. Never above 1, so never harmful."""
    it = describe(profile, name)
    deviation = np.random.default_rng([seed, crc32(name.encode())]).normal(size=runs) / 1.96
    reach = np.where(deviation < 0, it.effect - it.low, it.high - it.effect)
    effects: Floats = (it.effect + deviation * reach).clip(0 if it.is_mechanism else 0.01, 1)
    return effects
