"""Keeping one alert standing for each reporting line that is crossed."""

from pratique_gateway.clock import DAY_S
from pratique_gateway.counts.counts import Counts
from pratique_gateway.counts.privacy import public_crossings
from pratique_gateway.history.history import History
from pratique_gateway.history.voyages import voyages
from pratique_gateway.ship import Ship
from pratique_gateway.store import alerts
from pratique_gateway.store.alerts import Alert
from pratique_gateway.store.database import reading, writing

# For so long, a correction can still withdraw an alert of a voyage that has ended.
_RECENT_S = 2 * DAY_S
_WITHDRAWN = "Withdrawn, for the records no longer bear it out: "


def raise_due_alerts(ship: Ship, now: int) -> None:
    """Raise those of this voyage that are new, and withdraw those that are no longer crossed.

    A voyage goes by the change that started it, so it stays the same when its date is corrected.
    """
    with reading(ship.db):
        history, standing = History.at(ship, now), alerts.standing_lines(ship.db)
        voyage, recent = history.voyage, {a.voyage for a in standing if a.time > now - _RECENT_S}
        crossed = {voyage.started_by: _crossed(history)}
        ended = {it.started_by: it for it in voyages(ship) if it.end and it.end <= history.day}
        for started_by in recent & ended.keys():
            past = ended[started_by or 0]
            crossed[past.started_by] = _crossed(History.of(ship, past.end or 0, past))
    # The lines of a voyage that was cancelled, or put off until later, are crossed no more.
    wrong = [
        alert
        for alert in standing
        if (alert.voyage in crossed or alert.voyage not in ended)
        and alert.line not in crossed.get(alert.voyage or 0, {})
    ]
    raised = {a.line: a.text for a in standing if a.voyage == voyage.started_by and a not in wrong}
    new: dict[str, str] = {}
    for line, text in crossed[voyage.started_by].items():
        # A second alert with its figures withheld would tell that both roles have someone ill.
        if line not in raised and text not in (*raised.values(), *new.values()):
            new[line] = text
    if not (wrong or new):
        return
    with writing(ship.db):
        for alert in wrong:
            key, text = f"{alert.key}/withdrawn", _WITHDRAWN + alert.text
            alerts.add(ship.db, Alert(key, "withdrawn", text, now, withdraws=alert.key))
        for line, text in new.items():
            key = f"threshold/{now}/{alerts.next_number(ship.db)}"
            alerts.add(ship.db, Alert(key, "threshold", text, now, voyage.started_by, line))


def _crossed(history: History) -> dict[str, str]:
    """Each line's text."""

    def find() -> dict[str, str]:
        return {
            f"{name}/{crossing.group.name}/{crossing.threshold.share}": text
            for name, profile in history.ship.profiles.items()
            for crossing, text in public_crossings(Counts(history, profile))
        }

    return history.records.derive(("crossed", history.day, history.voyage), find)
