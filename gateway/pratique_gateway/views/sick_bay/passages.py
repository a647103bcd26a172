"""The checkpoints, and who has passed them. Passages name people, and are for the sick bay."""

from pratique_gateway.clock import DAY_S, iso_time
from pratique_gateway.counts.document import Document
from pratique_gateway.history.history import History
from pratique_gateway.history.people import codes_of
from pratique_gateway.ship import Ship
from pratique_gateway.store import checkpoints, fleet
from pratique_gateway.store.database import reading

BREACH_DAYS = 7
_SECOND_TRY_S = 60  # showing an ID again so soon is not coming back


def breaches(ship: Ship, now: int, days: int = BREACH_DAYS, limit: int = -1) -> list[Document]:
    """Every referral, newest first. In phase 1 the person only came near."""
    return passages(ship, now, days, limit, only_referred=True)


def passages(
    ship: Ship, now: int, days: int, limit: int = -1, only_referred: bool = False
) -> list[Document]:
    db = ship.db
    with reading(db):
        found = checkpoints.newest(db, now - days * DAY_S, now, limit, only_referred)
        if not found:
            return []
        names = {node.id: node.name for node in fleet.nodes(db)}
        survivors = ship.ledger.survivors()
        codes = codes_of(ship, (survivors.get(p.person, p.person) for p in found if p.person))
        return [
            {
                "time": iso_time(passage.time),
                "checkpoint": names[passage.node],
                "place": fleet.holder(db, passage.node, passage.time).compartment,
                "id": passage.person and codes[survivors.get(passage.person, passage.person)],
                **{
                    name: getattr(passage, name)
                    for name in ("phase", "answer", "reason", "probability", "grade", "direction")
                },
            }
            for passage in found
        ]


def list_checkpoints(ship: Ship, now: int) -> list[Document]:
    db = ship.db
    with reading(db):
        return [
            {
                "checkpoint": node.name,
                "place": fleet.holder(db, node.id, now).compartment,
                "gangway": checkpoints.gangway(db, node.id),
                "has_matcher": checkpoints.station_version(db, node.id) is not None,
            }
            for node in fleet.nodes(db)
            if node.role == "checkpoint" and not node.revoked
        ]


def crossing(ship: Ship, node: int, person: int, time: int) -> str | None:
    """Which way a person goes who is cleared here: in, out, or None if it is no gangway."""
    if (direction := checkpoints.gangway(ship.db, node)) != "both":
        return direction
    clock = ship.clock()
    day = clock.day(time)
    # Stays are whole days, and lag a little, so the latest crossings know better.
    recent = checkpoints.of_person(ship.db, person, min(clock.start_of(day), time - 3600))
    if not (crossings := [passage for passage in recent if passage.direction]):
        return "out" if person in History.of(ship, day).aboard else "in"
    if time - crossings[-1].time < _SECOND_TRY_S:
        return crossings[-1].direction
    return "in" if crossings[-1].direction == "out" else "out"
