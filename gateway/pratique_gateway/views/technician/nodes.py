"""What the technician is shown: nodes, who holds each, and where there is none. No health data."""

from operator import itemgetter

import polars as pl

from pratique_gateway.clock import iso_time
from pratique_gateway.counts.compartments import compartments
from pratique_gateway.counts.document import Document
from pratique_gateway.history.history import History
from pratique_gateway.ship import Ship
from pratique_gateway.store import change_stamps
from pratique_gateway.store.database import reading
from pratique_gateway.views.housekeeping import first_steps
from pratique_gateway.views.paging import PAGE_ROWS, paging
from pratique_gateway.views.technician.fleet import list_nodes, without_a_badge
from pratique_gateway.views.technician.node_orders import silence_status

LOW_BATTERY_MV = 3500  # an assumption, for one lithium cell
_NEEDING_A_VISIT = ("lost", "faulty", "low battery", "to replace", "never heard")
_URGENCY = (*_NEEDING_A_VISIT, "online", "asleep", "revoked", "healthy", "spare")
_MOST_CHIPS = 100


def fleet(ship: Ship, now: int, search: str, page: int) -> Document:
    """Those that need a visit come first."""
    with reading(ship.db):
        whole = ship.ledger.keep(
            "fleet", change_stamps.fleet(ship.db, now), lambda: _survey(ship, now)
        )
    found, bare = whole["nodes"], whole["people_without_a_badge"]
    for word in search.lower().split():
        found = [entry for entry in found if word in entry[1]]
        bare = [code for code in bare if word in code.lower()]
    rows, place = paging(len(found), page)
    return whole | {
        "nodes": place | {"rows": [node for *_, node in found[rows]]},
        "spare_badges": [node["node"] for *_, node in found if node["is_spare"]][:_MOST_CHIPS],
        "people_without_a_badge": bare[:_MOST_CHIPS],
    }


def _survey(ship: Ship, now: int) -> Document:
    silence = silence_status(ship, now)
    talking = {node["node"] for node in silence["unconfirmed"]}
    nodes, counts = [], dict.fromkeys(_URGENCY, 0)
    for node in list_nodes(ship, now):
        is_standing = node["state"] != "revoked"
        node["is_low"] = is_standing and 0 < (node["battery_mv"] or 0) < LOW_BATTERY_MV
        node["may_transmit"] = node["node"] in talking
        conditions = _conditions(node)
        for condition in conditions:
            counts[condition] += 1
        nodes.append((min(map(_URGENCY.index, conditions)), _searchable(node, conditions), node))
    nodes.sort(key=itemgetter(0))
    uncovered, bare = _uncovered(ship, now), without_a_badge(ship, now)
    return {
        "computed": iso_time(now),
        "counts": counts,
        "backlog": sum(node["backlog"] or 0 for *_, node in nodes if node["state"] != "revoked"),
        "nodes": nodes,
        "uncovered": uncovered[:PAGE_ROWS],
        "uncovered_total": len(uncovered),
        "people_without_a_badge": bare,
        "without_a_badge": len(bare),
        "silence": silence | {"unconfirmed": len(talking)},
        "steps": first_steps(ship, now),
    }


def _conditions(node: Document) -> list[str]:
    holds = {
        node["state"]: True,
        "faulty": node["faults"] or node["replace"],
        "low battery": node["is_low"],
        "to replace": node["replace"],
        "spare": node["is_spare"],
    }
    holds["healthy"] = not any(map(holds.get, (*_NEEDING_A_VISIT, "revoked")))
    return [condition for condition, is_so in holds.items() if is_so]


def _searchable(node: Document, conditions: list[str]) -> str:
    words = [node["node"], node["role"], node["person"], node["compartment"], *conditions]
    words += [node["may_transmit"] and "transmitting"]
    return " ".join(filter(None, words)).lower()


def _uncovered(ship: Ship, now: int) -> list[Document]:
    """Sensors that have gone quiet, and then the roster's cabins that have none, largest first."""
    sensed = compartments(ship, None, now)
    cabins = (
        History.at(ship, now).people.field("cabin", ship.clock().day(now))["value"].drop_nulls()
    )
    known = [space.name.lower() for space in sensed]
    bare = (
        cabins.value_counts()
        .filter(~pl.col("value").str.to_lowercase().is_in(known))
        .sort("count", "value", descending=[True, False])
    )
    return [{"name": s.name, "has_sensor": True} for s in sensed if not s.sensors_heard] + [
        {"name": name, "has_sensor": False} for name in bare["value"]
    ]
