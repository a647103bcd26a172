"""Starting a voyage, and putting right one that was started by mistake."""

import polars as pl

from pratique_gateway.actions.change import Action, Change
from pratique_gateway.actions.moments import When, moment
from pratique_gateway.clock import to_date
from pratique_gateway.errors import InputError
from pratique_gateway.history.people import People
from pratique_gateway.history.records import Records
from pratique_gateway.history.voyages import FIRST, Voyage, voyage_called, voyage_on, voyages
from pratique_gateway.store import imports
from pratique_gateway.store.tables import DETAILS, POPULATIONS, STAYS, VOYAGES
from pratique_gateway.words import plain

# A start that is moved on by more than this may be a new voyage under an old name.
_SLIP_DAYS = 3


class StartVoyage(Action):
    """A name belongs to one voyage. Given again with a date, it corrects that voyage's start."""

    summary = "start a voyage"
    roles = ("bridge", "medical")
    name: str = ""
    when: When = None
    #: Refuse, and start no new voyage, if neither the name nor the date is a known one.
    is_correction: bool = False

    def write(self, change: Change) -> None:
        day, known = moment(change, self.when).day, voyages(change.ship)[1:]
        if plain(self.name) == FIRST:
            raise InputError(
                f"{FIRST!r} means the time before the first voyage. Choose another name."
            )
        named = [voyage for voyage in known if self.name and plain(voyage.name) == plain(self.name)]
        if named and named[-1].start != day:
            if self.when is None:
                raise InputError(
                    f"{named[-1].name} began on {to_date(named[-1].start or 0)}. Give the new "
                    "voyage another name, or give a date to correct that one's start."
                )
            return _move(change, named[-1], day)
        same_day = next((voyage for voyage in known if voyage.start == day), None)
        if same_day and not (self.name and self.name != same_day.name):
            return None
        if self.is_correction and not same_day:
            raise InputError(f"No voyage is called {self.name!r}, or began on {to_date(day)}.")
        exchanged = "" if same_day else _take_over_the_turnaround(change, day)
        _write(change, day, self.name, same_day.started_by if same_day else None)
        if same_day:
            return change.say(f"The voyage that began on {to_date(day)} is now {self.name}.")
        return change.say(
            f"{self.name or 'A new voyage'} starts on {to_date(day)}, and counts and alerts begin "
            f"afresh. {exchanged or 'Import the new roster to see who has left.'}"
        )


class CancelVoyage(Action):
    """Its days go back to the voyage before. Who came and went stays on record."""

    summary = "cancel a voyage"
    roles = ("bridge", "medical")
    name: str

    def write(self, change: Change) -> None:
        voyage = voyage_called(change.ship, self.name)
        if voyage.start is None:
            raise InputError("The time before the first voyage cannot be cancelled.")
        _retract(change, voyage)
        change.say(f"{voyage.name} is cancelled. Its days belong to the voyage before it.")


def _take_over_the_turnaround(change: Change, day: int) -> str:
    """A roster that came in before the voyage was started is dated as if it had come after.

    It is known by people having been disembarked since that day, and others of their role listed.
    """
    ship, embarked, departed = change.ship, pl.col("embarked"), pl.col("departed")
    before = voyage_on(ship, day)
    records = Records.since(ship, before.start)
    listed = records[DETAILS].group_by("person").agg(listed=pl.min("change"))
    known = listed.join(records[STAYS], on="person", how="left").join(
        People.of(records).field("role", None).rename({"value": "role"}), on="person"
    )
    known = records.with_entry(known.with_columns(pl.col("change").fill_null(pl.col("listed"))))
    lately = known.filter(pl.col("entry_day") >= day, pl.col("change") > before.started_by)
    leavers = lately.filter(
        departed.is_between(day - 1, "entry_day"), pl.col("listed") < pl.col("change")
    )
    if before.end is not None or leavers.is_empty():
        return ""
    joiners = lately.join(leavers, on="role", how="semi", nulls_equal=True).filter(
        embarked.is_null() | (embarked == pl.lit(before.start)),
        departed.is_null(),
        pl.col("change") > leavers["listed"].max(),
    )
    # A roster disembarks the absent as of the day before it comes in.
    rosters = list(imports.files(ship.db, "roster"))
    absent = leavers.filter(pl.col("change").is_in(rosters), departed == pl.col("entry_day") - 1)
    if joiners.is_empty() and absent.is_empty():
        return ""
    ship.ledger.retract(change.id, STAYS, joiners["id"].drop_nulls())
    dated = [joiners.with_columns(embarked=day), absent.with_columns(departed=day)]
    ship.ledger.write(change.id, STAYS, pl.concat(dated, how="vertical_relaxed"))
    return (
        f"The roster is already in: {len(joiners):,} joined and {len(leavers):,} left on that day."
    )


def _move(change: Change, voyage: Voyage, day: int) -> None:
    """Whatever was dated from the wrong start moves with it."""
    ledger, wrong = change.ship.ledger, voyage.start or 0
    for other in voyages(change.ship)[1:]:
        if other != voyage and min(day, wrong) <= (other.start or 0) <= max(day, wrong):
            raise InputError(
                f"{other.name} began on {to_date(other.start or 0)}, and {voyage.name} cannot be "
                "moved past it. If this is a new voyage, give it another name."
            )
    if day - wrong > _SLIP_DAYS:
        change.ask(
            f"{voyage.name} began on {to_date(wrong)}. Move its start to {to_date(day)}? "
            "A new voyage needs a name of its own."
        )
    _retract(change, voyage)
    _write(change, day, voyage.name, voyage.started_by)
    for table, columns in ((STAYS, ("embarked", "departed")), (DETAILS, ("since",))):
        rows = ledger[table].filter(
            pl.col("change") > voyage.started_by, pl.any_horizontal(pl.col(columns) == wrong)
        )
        moved = rows.with_columns(pl.col(columns).replace(wrong, day))
        if table is STAYS:
            moved = moved.filter((pl.col("embarked") <= pl.col("departed")).fill_null(True))
        ledger.retract(change.id, table, moved["id"])
        ledger.write(change.id, table, moved)
    stated = ledger[POPULATIONS].filter(since=wrong)
    ledger.retract(change.id, POPULATIONS, stated["id"])
    ledger.write(change.id, POPULATIONS, stated.with_columns(since=pl.lit(day)))
    change.say(f"{voyage.name} now starts on {to_date(day)}, and not on {to_date(wrong)}.")


def _write(change: Change, day: int, name: str, started_by: int | None) -> None:
    row = {"day": day, "name": name, "started_by": started_by}
    change.ship.ledger.write(change.id, VOYAGES, pl.DataFrame([row], VOYAGES.schema))


def _retract(change: Change, voyage: Voyage) -> None:
    ledger = change.ship.ledger
    ledger.retract(change.id, VOYAGES, ledger[VOYAGES].filter(day=voyage.start)["id"])
