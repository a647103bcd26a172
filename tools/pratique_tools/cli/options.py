"""Options that several commands share, and opening the ship for them."""

import getpass
import os
import sqlite3
import sys
import time
from collections.abc import Iterable
from datetime import date, datetime
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from pratique_gateway.errors import InputError, QuestionError
from pratique_tools.cli.output import notices, printable, results

if TYPE_CHECKING:
    from pratique_gateway.actions.change import Action, Actor
    from pratique_gateway.history.history import History
    from pratique_gateway.ship import Ship

HERE = Path()
#: These exist only to make a change, and can fail before they come to `act`.
_ALWAYS_WRITE = ("record", "import", "order", "release", "merge", "grade", "intelligence")


def _note_attempt(context: typer.Context, folder: Path) -> Path:
    if context.find_root().invoked_subcommand in _ALWAYS_WRITE:
        _begin_attempt(folder)
    return folder


def _begin_attempt(folder: Path) -> None:
    """So that `undo` can tell whether the last change is what its caller last tried."""
    from pratique_gateway.store import attempts

    if os.path.exists(folder / "pratique.toml"):
        attempts.begin(folder, getpass.getuser())


ShipOption = Annotated[
    Path,
    typer.Option(
        "--ship",
        envvar="PRATIQUE_SHIP",
        help="The ship's folder.",
        is_eager=True,
        callback=_note_attempt,
    ),
]
DiseaseOption = Annotated[str | None, typer.Option("--disease", help="Default: the ship's first.")]
OnOption = Annotated[
    str | None,
    typer.Option("--on", metavar="DATE", help="As of the end of this day. Default: today."),
]
WhenOption = Annotated[
    str | None,
    typer.Option(
        "--on", metavar="WHEN", help="2026-03-24, '2026-03-24 14:30' or yesterday. Default: now."
    ),
]
VoyageOption = Annotated[
    str | None, typer.Option("--voyage", metavar="NAME", help="A past voyage, as it ended.")
]
WhereOption = Annotated[
    list[str] | None,
    typer.Option(metavar="COLUMN=VALUE", help="Everyone like this, or at a place. Repeatable."),
]
YesOption = Annotated[bool, typer.Option("--yes", help="Do it without asking.")]
People = Annotated[list[str], typer.Argument(metavar="ID...")]

_DAYS_AGO = {"today": 0, "yesterday": 1, "tomorrow": -1}
_CLOCK_TOLERANCE_S = 600
_YEARS = range(1700, 2200)


def system_time() -> int:
    return int(time.time())


def now(ship: "Ship") -> int:
    """The system's time, but never earlier than the records: as `serve` keeps it."""
    from pratique_gateway.store.newest import time_to_keep

    return max(wall := system_time(), time_to_keep(ship.db, wall))


def _clock_fault(ship: "Ship") -> str | None:
    wall, kept, clock = system_time(), now(ship), ship.clock()
    if kept - wall <= _CLOCK_TOLERANCE_S:
        return None
    return (
        f"This machine's clock says {clock.text(wall)}, but the records run to {clock.text(kept)}. "
        "Set the clock, or if it is right, run `pratique clock --trust`."
    )


def operator() -> "Actor":
    from pratique_gateway.actions.change import Actor

    return Actor(getpass.getuser())


def open_ship(folder: Path) -> "Ship":
    """It says so where the clock is wrong, or has been."""
    from pratique_gateway.prose import listed
    from pratique_gateway.ship import Ship
    from pratique_gateway.store.newest import misdated

    ship = Ship(folder)
    if fault := _clock_fault(ship):
        notices.print(f"{fault} Until then, the records' time is used.", soft_wrap=True)
    elif wrong := misdated(ship.db, now(ship)):
        notices.print(
            f"Entered while the clock was ahead, at {ship.clock().text(wrong[0][1])}: change "
            f"{listed(str(change) for change, _ in wrong)}. Undo it and enter it again.",
            soft_wrap=True,
        )
    return ship


def look_at(ship: "Ship", what: str, code: str | None = None) -> None:
    """Log a look at a person or a list of people. A full disk must not lock the records away."""
    from pratique_gateway.actions.access_log import note_look

    try:
        note_look(ship, operator(), now(ship), what, code)
    except sqlite3.OperationalError as error:
        notices.print(f"This look could not be logged: {error}.", soft_wrap=True)


def history_for(ship: "Ship", on: str | None = None, voyage: str | None = None) -> "History":
    """The one place that decides which day and voyage a command is about."""
    from pratique_gateway.clock import to_date
    from pratique_gateway.history.days import IDLE_DAYS, default_day, today
    from pratique_gateway.history.history import History
    from pratique_gateway.history.voyages import voyage_called

    day, named = parse_day(ship, on), None if voyage is None else voyage_called(ship, voyage)
    if day is None and not (named and (day := named.end)):
        if (day := default_day(ship, now(ship))) != today(ship, now(ship)):
            notices.print(
                f"Nothing is on record for over {IDLE_DAYS} days, so this is of {to_date(day)}, "
                "the last day with data. For today, give --on today.",
                soft_wrap=True,
            )
    elif named and not named.covers(day):
        raise InputError(f"{to_date(day)} is not a day of {named.name}. See `voyage --list`.")
    return History.of(ship, day, named)


def parse_when(ship: "Ship", text: str | None) -> date | None:
    """A date, or a datetime if it has an hour. Only the spelling that reads one way is taken."""
    from pratique_gateway.clock import to_date

    if text is None or text.lower() == "now":
        return None
    if text.lower() in _DAYS_AGO:
        return to_date(ship.clock().day(now(ship)) - _DAYS_AGO[text.lower()])
    try:
        when = (datetime if ":" in text else date).fromisoformat(text.strip())
        if when.year not in _YEARS:
            raise ValueError("the year is out of range")
    except ValueError:
        raise InputError(
            f"{text!r} is not a date. Write 2026-03-24, or '2026-03-24 14:30'."
        ) from None
    return when


def parse_day(ship: "Ship", text: str | None) -> int | None:
    from pratique_gateway.clock import to_day
    from pratique_gateway.history.days import today

    if text and text.lower() in ("now", *_DAYS_AGO):
        return today(ship, now(ship)) - _DAYS_AGO.get(text.lower(), 0)
    when = parse_when(ship, text)
    return to_day(when.date() if isinstance(when, datetime) else when) if when else None


def parse_pairs(texts: Iterable[str] | None, form: str) -> dict[str, str]:
    pairs: dict[str, str] = {}
    for text in texts or []:
        name, equals, value = text.partition("=")
        if not (equals and name.strip()):
            raise InputError(f"{text!r} is not of the form {form}.")
        if pairs.setdefault(name.strip(), value) != value:
            raise InputError(f"{name} is given twice, with different values.")
    return pairs


def parse_list(texts: Iterable[str] | None) -> list[str]:
    """Repeated options, or one with commas."""
    return [part.strip() for text in texts or [] for part in text.split(",") if part.strip()]


def act(ship: "Ship", action: "type[Action]", done: str = "", /, **fields: Any) -> None:
    """Check the fields, perform the action, and say what it did: in its own words, or as `done`.

    Pass `--yes` as the field `confirmed`.
    """
    from pratique_gateway.actions.change import perform, validated

    if action.summary not in ("undo", "redo"):
        _begin_attempt(ship.folder)
    if fields.get("when", "") is None and (fault := _clock_fault(ship)):
        raise InputError(f"{fault} Nothing was recorded, for it would have had the wrong date.")
    try:
        receipt = perform(ship, [validated(action, fields)], operator(), now(ship))
    except QuestionError as question:
        if not sys.stdin.isatty():
            raise InputError(f"{question} If so, give --yes.") from question
        typer.confirm(printable(str(question)), abort=True)
        return act(ship, action, done, **fields | {"confirmed": True})
    if receipt.change is None and done:
        done = "That was so already."
    for line in filter(None, receipt.said or [done]):
        results.print(printable(line), soft_wrap=True)
