"""Which nodes have done as they were told."""

from pratique_gateway.clock import iso_time
from pratique_gateway.counts.document import Document
from pratique_gateway.ship import Ship
from pratique_gateway.store import badges, node_orders, status_reports
from pratique_gateway.store.database import reading


def silence_status(ship: Ship, now: int) -> Document:
    with reading(ship.db):
        if (order := node_orders.silence(ship.db, now)) is None:
            return {"since": None, "until": None, "confirmed": 0, "unconfirmed": []}
        names, heard = badges.node_names(ship.db), status_reports.last(ship.db)
    unconfirmed = [
        {
            "node": name,
            "last_heard": time and iso_time(time),
            "next_report": time and iso_time(time + hail["next_report_s"]),
        }
        for node, name in names.items()
        for time, hail in [heard.get(node, (None, {}))]
        if hail.get("silence") != order.order
    ]
    return {
        "since": iso_time(order.since),
        "until": iso_time(order.until),
        "confirmed": len(names) - len(unconfirmed),
        "unconfirmed": unconfirmed,
    }


def settings_status(ship: Ship) -> list[Document]:
    """Each node that has settings from the gateway, with passwords left out."""
    with reading(ship.db):
        given = node_orders.settings(ship.db)
        names, heard = badges.node_names(ship.db), status_reports.last(ship.db)
    found = []
    for node in sorted(given.keys() & names.keys()):
        (version, values), (_, hail) = given[node], heard.get(node, (None, {}))
        states = {hail.get("config_rejected"): "rolled back", hail.get("config"): "in force"}
        shown = {name: "(hidden)" if "password" in name else v for name, v in values.items()}
        found.append(
            {"node": names[node], "state": states.get(version, "waiting"), "values": shown}
        )
    return found
