"""Setting a checkpoint up, and keeping the list of who is aboard from the gangway."""

from itertools import groupby
from typing import Literal

import polars as pl
from pydantic import InstanceOf

from pratique_gateway.actions.change import Action, Change
from pratique_gateway.actions.crew import Embark, end_stays
from pratique_gateway.clock import to_date
from pratique_gateway.errors import InputError
from pratique_gateway.estimates.checkpoint_answers import STATION
from pratique_gateway.history.people import People
from pratique_gateway.history.records import Records
from pratique_gateway.history.whereabouts import with_the_ship
from pratique_gateway.ship import Slug
from pratique_gateway.store import checkpoints
from pratique_gateway.store.database import Database
from pratique_gateway.store.tables import STAYS
from pratique_gateway.views.technician.fleet import standing_node
from pratique_gateway.watchlist.station import Station


def checkpoint_id(db: Database, name: str) -> int:
    if (node := standing_node(db, name)).role != "checkpoint":
        raise InputError(f"Node {name} is a {node.role}, not a checkpoint.")
    return node.id


class SetGangway(Action):
    summary = "set a gangway"
    roles = ("bridge", "technician")
    node: Slug
    direction: Literal["in", "out", "both"] | None

    def write(self, change: Change) -> None:
        db = change.ship.db
        checkpoints.set_gangway(db, change.id, checkpoint_id(db, self.node), self.direction)


class SetStation(Action):
    summary = "calibrate a checkpoint's matchers"
    roles = ("technician",)
    node: Slug
    station: InstanceOf[Station]

    def write(self, change: Change) -> None:
        db, text = change.ship.db, STATION.dump_json(self.station).decode()
        checkpoints.set_station(db, change.id, checkpoint_id(db, self.node), text)


class FollowGangways(Action):
    """Whoever crossed either way was aboard that day. The last crossing says if they still are."""

    summary = "follow the gangway"

    def write(self, change: Change) -> None:
        db, clock = change.ship.db, change.ship.clock()
        for day, crossings in groupby(checkpoints.unfiled(db), lambda row: clock.day(row[1])):
            ways = [(person, direction) for person, _, direction in crossings]
            _board(change, [person for person, way in ways if way == "in"], day)
            end_stays(change, [person for person, way in dict(ways).items() if way == "out"], day)
            change.ship.ledger.forget(derived_only=True)
        checkpoints.set_filed(db)


def _board(change: Change, people: list[int], day: int) -> None:
    ship, records = change.ship, Records.of(change.ship, people)
    codes, aboard = People.of(records).codes, set(with_the_ship(records, day))
    began = ship.clock().start_of(day)
    went_out = [
        person
        for person in people
        if any(p.direction == "out" for p in checkpoints.of_person(ship.db, person, began))
    ]
    # Back on the day of leaving, their stay never ended.
    ended = ship.ledger.of(STAYS, went_out).filter(departed=day)
    ship.ledger.write(change.id, STAYS, ended.with_columns(departed=pl.lit(None, pl.Int64)))
    # Someone who is expected later has come early.
    absent = set(people) & codes.keys() - aboard
    expected = (
        ship.ledger.of(STAYS, absent)
        .filter(pl.col("embarked") > day)
        .sort("embarked")
        .unique("person", keep="first")
    )
    ship.ledger.retract(change.id, STAYS, expected["id"])
    ship.ledger.write(change.id, STAYS, expected.with_columns(embarked=day))
    ship.ledger.forget(derived_only=True)
    if joining := sorted(absent - set(expected["person"])):
        Embark(people=[codes[person] for person in joining], when=to_date(day)).write(change)
        ship.ledger.forget(derived_only=True)
