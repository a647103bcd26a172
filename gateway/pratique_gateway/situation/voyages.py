"""The list of the ship's voyages."""

from pratique_gateway.clock import date_text
from pratique_gateway.history.voyages import voyages
from pratique_gateway.ship import Ship
from pratique_gateway.situation.document import Document
from pratique_gateway.store.tables import COUNTS, ILLNESSES, SYMPTOMS, TESTS


def voyage_list(ship: Ship) -> list[Document]:
    """The oldest first. The time before the first voyage is listed if it has any finding."""
    earlier, *named = voyages(ship)
    before = f"day < {earlier.end}"
    has_findings = named and any(
        ship.ledger.has(table, before) for table in (ILLNESSES, SYMPTOMS, TESTS, COUNTS)
    )
    return [
        {"name": voyage.name, "start": date_text(voyage.start), "end": date_text(voyage.end)}
        for voyage in [earlier] * bool(has_findings) + named
    ]
