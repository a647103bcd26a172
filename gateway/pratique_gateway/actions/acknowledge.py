"""Answering for an alert."""

from pydantic import Field

from pratique_gateway.actions.change import Action, Change
from pratique_gateway.errors import InputError
from pratique_gateway.store import acknowledgements, alerts, subjects


class Acknowledge(Action):
    """Whoever is first stays on record."""

    summary = "acknowledge alerts"
    roles = ("bridge", "medical")
    alerts: list[str] = Field(min_length=1)

    def write(self, change: Change) -> None:
        db = change.ship.db
        if unknown := set(self.alerts) - alerts.known_keys(db):
            raise InputError(f"There is no alert {min(unknown)!r}.")
        for key in self.alerts:
            acknowledgements.add(db, change.id, key)
        texts = subjects.things(db, change.id)
        change.say(
            f"Acknowledged: {texts[0]}."
            if len(texts) == 1
            else f"Acknowledged {len(texts)} alerts."
        )
