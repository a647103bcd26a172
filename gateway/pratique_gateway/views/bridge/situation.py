"""What the bridge is shown. Nothing here names a person, or a group of fewer than five."""

import re
from collections import defaultdict
from dataclasses import asdict

from pratique_core.levels import LEVELS
from pratique_gateway.clock import date_text, iso_time
from pratique_gateway.counts import privacy
from pratique_gateway.counts.compartments import compartments
from pratique_gateway.counts.document import Document
from pratique_gateway.counts.status import profile_on_show, severity
from pratique_gateway.counts.stored_estimate import latest
from pratique_gateway.decisions.phases import QUESTIONS
from pratique_gateway.forecasting.measures import describe
from pratique_gateway.history.history import History
from pratique_gateway.history.voyages import voyages
from pratique_gateway.ship import Ship
from pratique_gateway.store import acknowledgements, alerts, change_stamps
from pratique_gateway.store.database import reading
from pratique_gateway.views.bridge.daily import daily_report
from pratique_gateway.views.housekeeping import first_steps
from pratique_gateway.views.paperwork.declaration import declaration
from pratique_gateway.views.technician.node_orders import silence_status

_ALERTS_KEPT = 100
_WITHDRAWALS_KEPT = 5


def live_report(ship: Ship, disease: str | None, now: int) -> Document:
    """Today's report, with the estimates that the gateway last made. It waits for no model."""

    def make() -> Document:
        parts = latest(ship, profile, "people"), latest(ship, profile, "outlook")
        return daily_report(ship, profile, history.day, now, *parts)

    with reading(ship.db):
        profile = profile_on_show(history := History.at(ship, now), disease)
        return ship.ledger.keep(
            ("report", profile.name), change_stamps.situation(ship.db, now), make
        )


def live_declaration(ship: Ship, voyage: str | None, for_sick_bay: bool, now: int) -> Document:
    """`voyages` are those that can be asked for."""
    with reading(ship.db):
        current, history = History.at(ship, now), History.of_voyage(ship, voyage, now)
        declared = declaration(history, now)
        return (declared if for_sick_bay else privacy.public_declaration(history, declared)) | {
            "warnings": warnings(ship, now),
            "voyages": [
                {"name": it.name, "start": date_text(it.start)}
                for it in voyages(ship)
                if it.start is None or it.start <= current.day
            ],
        }


def warnings(ship: Ship, now: int) -> list[Document]:
    """Of every watched disease, the worst first. Each of the bridge's views leads with them."""
    with reading(ship.db):
        return sorted(privacy.warnings(History.at(ship, now)), key=severity, reverse=True)


def situation(ship: Ship, disease: str | None, now: int) -> Document:
    def make() -> Document:
        return {
            "disease": report["disease"],
            "warnings": warnings(ship, now),
            "report": report,
            "decks": by_deck(report["berthing"]),
            "spaces": _spaces(ship, report, now),
            "alerts": alert_list(ship),
            "silence": _silence(ship, now),
            "steps": first_steps(ship, now),
        }

    with reading(ship.db):
        report, stamp = live_report(ship, disease, now), change_stamps.situation(ship.db, now)
        return ship.ledger.keep(("situation", report["disease"]), stamp, make)


def orders(ship: Ship, disease: str | None, now: int) -> Document:
    """Every measure: those in force, and then the rest with the most useful first."""
    with reading(ship.db):
        report = live_report(ship, disease, now)
        outlook = latest(ship, profile := ship.profiles[report["disease"]], "outlook")
        standing = {
            "warnings": warnings(ship, now),
            "silence": _silence(ship, now),
            "alerts": alert_list(ship),
            "withdrawn": [
                {"text": it.text, "time": iso_time(it.time)}
                for it in alerts.withdrawals(ship.db, _WITHDRAWALS_KEPT)
            ],
        }
    advice = {a["name"]: a for a in (outlook.document if outlook else {}).get("advice", [])}
    in_force = [measure["name"] for measure in report["measures_in_force"]]
    return {
        "measures": [
            asdict(describe(profile, name))
            | {
                "in_force": name in in_force,
                "advice": None if name in in_force else advice.get(name),
            }
            for name in dict.fromkeys([*in_force, *advice, *profile.measures])
        ],
        "advised": report["forecast"] and report["forecast"]["computed"],
        "questions": QUESTIONS,
        **standing,
        **{key: report[key] for key in ("disease", "title")},
        **{key: report[key] for key in ("advice_days", "phase", "proposed_phase", "answers")},
    }


def alert_list(ship: Ship) -> list[Document]:
    found = acknowledgements.alerts(ship.db, _ALERTS_KEPT)
    return [alert._asdict() | {"time": iso_time(alert.time)} for alert in found]


def by_deck(places: list[Document]) -> list[Document]:
    """In a fixed order, so that a place stays where the eye last found it."""
    decks = defaultdict(list)
    for place in sorted(places, key=lambda place: _natural(place["name"])):
        decks[place["deck"]].append(place)
    order = sorted(decks, key=lambda deck: (deck is None, _natural(deck or "")))
    return [{"deck": deck, "places": decks[deck]} for deck in order]


def _natural(name: str) -> str:
    return re.sub(r"\d+", lambda digits: digits[0].zfill(12), name.casefold())


def _spaces(ship: Ship, report: Document, now: int) -> list[Document]:
    """Those with a sensor, the worst first. A count of a few, or a risk from one, is withheld."""
    estimate = report["estimate"]
    prevalence = estimate["prevalence"]["value"] if estimate else report["status"]["ipr"]
    spaces: list[Document] = [
        {
            "name": space.name,
            "is_heard": space.sensors_heard > 0,
            "air": space.air,
            "people": space.occupancy if is_busy else None,
            "level": space.level if is_busy else None,
        }
        for space in compartments(ship, prevalence, now)
        for is_busy in [bool(space.occupancy) and not privacy.is_few(space.occupancy)]
    ]
    risks = [*reversed(LEVELS), None]
    return sorted(
        spaces, key=lambda it: (risks.index(it["level"]), not it["is_heard"], _natural(it["name"]))
    )


def _silence(ship: Ship, now: int) -> Document:
    """A badge stands for its wearer, so the bridge gets only their number."""
    status = silence_status(ship, now)
    return status | {"unconfirmed": len(status["unconfirmed"])}
