"""The list of the orders that stand."""

from pratique_gateway.counts.document import Document
from pratique_gateway.history.history import History
from pratique_gateway.ship import Ship
from pratique_gateway.store.database import reading


def order_list(ship: Ship, time: int) -> list[Document]:
    """Times are by the ship's clock. `id` is null for an order to the whole ship."""
    with reading(ship.db):
        clock, history = ship.clock(), History.at(ship, time)
        return [
            {
                "id": history.people.codes.get(order["person"]),
                **{name: order[name] for name in ("kind", "disease", "reason")},
                "since": clock.text(order["since"]),
                "due": order["due"] and clock.text(order["due"]),
                "is_due": order["due"] is not None and order["due"] <= time,
            }
            for order in history.standing_orders(time).rows(named=True)
        ]
