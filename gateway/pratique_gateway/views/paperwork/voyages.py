"""The list of the ship's voyages."""

from pratique_gateway.clock import date_text
from pratique_gateway.counts.document import Document
from pratique_gateway.history.voyages import has_findings_before, voyages
from pratique_gateway.ship import Ship


def voyage_list(ship: Ship) -> list[Document]:
    """The oldest first. The time before the first voyage is listed if it has any finding."""
    earlier, *named = voyages(ship)
    has_findings = earlier.end is not None and has_findings_before(ship, earlier.end)
    return [
        {"name": voyage.name, "start": date_text(voyage.start), "end": date_text(voyage.end)}
        for voyage in [earlier] * has_findings + named
    ]
