"""How far a ship has been set up, and what it has chosen. No health data."""

from pratique_gateway.counts.document import Document
from pratique_gateway.history.command import preferences
from pratique_gateway.history.history import History
from pratique_gateway.history.whereabouts import stated_populations
from pratique_gateway.ship import Ship
from pratique_gateway.store import badges, users
from pratique_gateway.store.database import reading


def first_steps(ship: Ship, now: int) -> dict[str, bool]:
    """Whether each has been taken."""
    with reading(ship.db):
        history, chosen = History.at(ship, now), preferences(ship)
        return {
            "retention": chosen.contact_days is not None,
            "roster": len(history.people.ids) > 0 or bool(stated_populations(ship, history.day)),
            "beds": None not in (chosen.sick_bay_beds, chosen.isolation_beds),
            "users": len(users.everyone(ship.db)) > 1,
            "badges": bool(badges.node_names(ship.db)),
        }


def settings(ship: Ship, now: int) -> Document:
    with reading(ship.db):
        return {
            "preferences": preferences(ship).model_dump(mode="json"),
            "steps": first_steps(ship, now),
        }


def user_list(ship: Ship) -> Document:
    return {"users": [{"name": u.name, "roles": u.roles} for u in users.everyone(ship.db).values()]}


def notice(ship: Ship) -> Document:
    """What the notice for wearers says of this ship."""
    return {
        "diseases": [profile.title for profile in ship.profiles.values()],
        "contact_days": preferences(ship).contact_days or None,
        "sends_totals_ashore": ship.settings.shore is not None,
    }
