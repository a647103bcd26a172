"""What each badge is told: the measures, and its own wearer's tests and the belief about them."""

from collections import defaultdict

import numpy as np
import polars as pl

from pratique_gateway.counts.badge_risk import wearers
from pratique_gateway.counts.document import Document
from pratique_gateway.counts.stored_estimate import latest
from pratique_gateway.disease.cases import relevant_symptoms
from pratique_gateway.disease.profile import Profile
from pratique_gateway.history.history import History
from pratique_gateway.nodes.columns import as_rows
from pratique_gateway.ship import Ship
from pratique_gateway.store import badges
from pratique_gateway.store.database import reading

_TEST_DAYS = 14  # as far back as a badge can revise its belief
_BADGE_SYMPTOMS = 0xFFFF
_LEAST_CHANCE = 2.0**-64


def briefings(
    ship: Ship, profile: Profile, prevalence: float, beliefs: dict[int, Document], now: int
) -> dict[str, Document | None]:
    """By node name. None for a badge that nobody wears."""
    with reading(ship.db):
        history = History.at(ship, now)
        today = history.day
        names = badges.node_names(ship.db)
        worn = as_rows(*wearers(ship).worn(now))
        survivors = ship.ledger.survivors()
        vaccinated = set(history.people.having("vaccinated", today))
        measures = [m for m in history.measures(profile, now) if m in profile.badge_measures]
        tests = history.tests(profile).filter(
            pl.col("day").is_between(today - _TEST_DAYS, today), pl.col("result") != "inconclusive"
        )
    # A test of no stated kind is taken for the profile's first.
    usual_kind = next(iter(profile.tests), "")
    recent = defaultdict(list)
    for person, day, kind, result in tests.select("person", "day", "kind", "result").rows():
        recent[person].append(
            {"day": day, "kind": kind or usual_kind, "positive": result == "positive"}
        )
    symptoms = relevant_symptoms(profile) & _BADGE_SYMPTOMS
    return dict.fromkeys(names.values()) | {
        names[node]: {
            "disease": profile.name,
            "assignment": assignment,
            "prevalence_ppm": round(prevalence * 1e6),
            "measures": measures,
            "symptoms": symptoms,
            "vaccinated": person in vaccinated,
            "tests": recent[person],
            **beliefs.get(person, {}),
        }
        for node, assignment, wearer in worn
        for person in [survivors.get(wearer, wearer)]
    }


def wearer_beliefs(ship: Ship, profile: Profile, today: int) -> dict[int, Document]:
    """By person: the estimate as its day began, and their own hazard in place of the ship's."""
    estimate = latest(ship, profile, "people")
    if estimate is None or not estimate.table or not 0 <= today - estimate.covers.day <= 1:
        return {}
    people = estimate.people
    surprise = np.round(-256 * np.log2(people["yesterday"].to_numpy().clip(_LEAST_CHANCE, 1)))
    rows = zip(
        people["person"], people["prevalence_ppm"], surprise.astype(int).tolist(), strict=True
    )
    return {
        person: {"cutoff": estimate.covers.day, "prevalence_ppm": ppm, "surprise": costs}
        for person, ppm, costs in rows
    }
