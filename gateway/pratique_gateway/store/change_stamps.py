"""Stamps that differ whenever a view would. They are cheap enough to ask for all the time."""

from pratique_gateway.store import changes
from pratique_gateway.store.database import Database

# Contacts and hails trickle in all day, so they are taken in at these intervals.
_SITUATION_S, _FLEET_S = 60, 10


def situation(db: Database, now: int) -> tuple[object, ...]:
    row = db.execute(
        """SELECT (SELECT max(id) FROM changes), (SELECT max(id) FROM badge_reports), last_change,
                  (SELECT max(id) FROM alerts),
                  (SELECT max(time) FROM passages WHERE answer = 'refer'),
                  (SELECT total(computed + last_change + last_batch) FROM estimates)
           FROM resolution"""
    ).fetchone()
    return *row, now // _SITUATION_S


def fleet(db: Database, now: int) -> tuple[object, ...]:
    return changes.latest(db), now // _FLEET_S
