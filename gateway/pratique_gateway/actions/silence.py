"""The captain's order that nodes stop transmitting."""

from pydantic import Field

from pratique_gateway.actions.change import Action, Change
from pratique_gateway.actions.moments import When, instant
from pratique_gateway.errors import InputError
from pratique_gateway.store import node_orders

# A silent node cannot be called back, and its outbox holds a week.
MAX_HOURS = 7 * 24


class OrderSilence(Action):
    """It replaces an earlier order, but a node that is already silent hears of it only after."""

    summary = "order radio silence"
    roles = ("bridge",)
    hours: float = Field(gt=0, le=MAX_HOURS)
    since: When = None

    def write(self, change: Change) -> None:
        since = instant(change, self.since)
        until = since + round(self.hours * 3600)
        if until < since + 60:
            raise InputError("A silence lasts for at least a minute.")
        if until <= change.now:
            raise InputError("That silence would be over already.")
        if until > change.now + MAX_HOURS * 3600:
            raise InputError(f"A silence must end within {MAX_HOURS} hours from now.")
        node_orders.set_silence(change.ship.db, change.id, since, until)
        text = change.ship.clock().text
        change.say(f"Ordered radio silence from {text(since)} until {text(until)}.")


class WithdrawSilence(Action):
    summary = "withdraw radio silence"
    roles = ("bridge",)

    def write(self, change: Change) -> None:
        if node_orders.silence(change.ship.db, change.now) is None:
            raise InputError("No order for radio silence stands.")
        node_orders.set_silence(change.ship.db, change.id, change.now, change.now)
        change.say("Withdrew the order for radio silence.")
