"""People go ashore and are still the ship's, or come back."""

from difflib import get_close_matches

import polars as pl

from pratique_gateway.actions.change import Action, Change
from pratique_gateway.actions.crew import Code
from pratique_gateway.actions.moments import When, moment
from pratique_gateway.clock import to_date
from pratique_gateway.errors import InputError
from pratique_gateway.history.history import History
from pratique_gateway.history.people import people_called
from pratique_gateway.prose import listed
from pratique_gateway.store.tables import MOVES
from pratique_gateway.words import plain

_ABOARD = ("aboard", "onboard", "ship", "theship", "backaboard", "back")

person = pl.col("person")


class MovePeople(Action):
    """Those named, or those who match every one of `where`. `to` is a place, or `aboard`."""

    summary = "move people"
    people: list[Code] = []
    where: dict[Code, str] = {}
    to: Code
    when: When = None

    def write(self, change: Change) -> None:
        ship, day = change.ship, moment(change, self.when).day
        history = History.of(ship, day)
        place = None if plain(self.to) in _ABOARD else self.to
        if place and get_close_matches(plain(place), _ABOARD, cutoff=0.8):
            change.ask(f"Is {place!r} a place ashore? To bring people back, write `aboard`.")
        elsewhere = history.whereabouts.filter(pl.col("place").ne_missing(place))["person"]
        chosen = self._chosen(history)
        moved = chosen.filter(chosen.is_in(elsewhere.implode()))
        if moved.is_empty():
            return
        codes = history.people.codes
        if place is None and len(ill := moved.filter(moved.is_in(history.current_cases.implode()))):
            are = "is a current case" if len(ill) == 1 else "are current cases"
            change.ask(f"{listed(codes[who] for who in ill)} {are}. Bring them aboard?")
        rows = moved.to_frame().with_columns(day=day, place=pl.lit(place, pl.String))
        ship.ledger.write(change.id, MOVES, rows)
        whither = f"ashore to {place}" if place else "aboard"
        change.say(f"Moved {whither} on {to_date(day)}: {listed(codes[who] for who in moved)}.")

    def _chosen(self, history: History) -> pl.Series:
        if bool(self.people) == bool(self.where):
            raise InputError("Say whom to move, either by their ids or by a column's value.")
        if self.where:
            return history.chosen(self.where)
        named, here = people_called(history.ship, self.people), set(history.company)
        if gone := [code for code, who in zip(self.people, named, strict=True) if who not in here]:
            raise InputError(f"Not with the ship on {to_date(history.day)}: {listed(gone)}.")
        return pl.Series("person", named).unique(maintain_order=True)
