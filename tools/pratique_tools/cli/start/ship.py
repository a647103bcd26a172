"""Making a ship, and its voyages, clock and log."""

import sys
from datetime import datetime
from pathlib import Path
from typing import Annotated

import typer

from pratique_tools.cli.options import (
    HERE,
    ShipOption,
    WhenOption,
    YesOption,
    act,
    look_at,
    now,
    open_ship,
    operator,
    parse_when,
    system_time,
)
from pratique_tools.cli.output import JsonOption, print_json, print_table, results

app = typer.Typer()


@app.command()
def init(
    folder: Annotated[Path, typer.Argument(metavar="DIR")],
    disease: Annotated[
        list[str] | None,
        typer.Option(
            help="covid19 (the default), influenza, norovirus, generic or a profile. Repeatable."
        ),
    ] = None,
    name: Annotated[
        str | None, typer.Option(help="For MQTT topics. Default: the folder's.")
    ] = None,
    utc_offset: Annotated[
        str | None, typer.Option(help="The ship's clock, as UTC+10. Default: this machine's.")
    ] = None,
) -> None:
    """Make a ship's folder."""
    import time

    from pratique_gateway.actions.commission import commission
    from pratique_gateway.clock import parse_utc_offset

    offset = parse_utc_offset(utc_offset) if utc_offset else time.localtime().tm_gmtoff
    with commission(
        folder, name, disease or ["covid19"], offset, operator(), system_time()
    ) as ship:
        watched = ", ".join(profile.title for profile in ship.profiles.values())
    results.print(f"Made {folder}, which watches {watched}. Next:", soft_wrap=True)
    results.print(f"  pratique import roster FILE --ship {folder}", soft_wrap=True)


@app.command()
def voyage(
    name: Annotated[str, typer.Argument()] = "",
    when: WhenOption = None,
    list_them: Annotated[bool, typer.Option("--list", help="Show every voyage.")] = False,
    cancel: Annotated[bool, typer.Option("--cancel", help="It was started by mistake.")] = False,
    yes: YesOption = False,
    folder: ShipOption = HERE,
    as_json: JsonOption = False,
) -> None:
    """Start a voyage: counts and alerts begin afresh. Its name again with --on corrects it."""
    from pratique_gateway.actions.voyages import CancelVoyage, StartVoyage
    from pratique_gateway.views.paperwork.voyages import voyage_list

    with open_ship(folder) as ship:
        if cancel:
            act(ship, CancelVoyage, "Cancelled.", name=name)
        elif not (list_them or as_json):
            act(
                ship, StartVoyage, "Started.", confirmed=yes, name=name, when=parse_when(ship, when)
            )
        elif name or when:
            raise typer.BadParameter("--list and --json only show the voyages. Give no name.")
        elif as_json:
            print_json(voyage_list(ship))
        else:
            rows = ((v["name"], v["start"] or "", v["end"] or "") for v in voyage_list(ship))
            print_table(["voyage", "from", "to"], rows)


@app.command()
def clock(
    utc_offset: Annotated[str | None, typer.Argument(help="As UTC+10 or UTC-03:30.")] = None,
    when: WhenOption = None,
    trust: Annotated[
        bool, typer.Option("--trust", help="This machine's clock is right, and once was not.")
    ] = False,
    folder: ShipOption = HERE,
) -> None:
    """Show the ship's time, or change its zone."""
    from pratique_gateway.actions.change import perform
    from pratique_gateway.actions.crew import SetClock
    from pratique_gateway.actions.trust_clock import TrustClock
    from pratique_gateway.clock import parse_utc_offset
    from pratique_gateway.ship import Ship

    if trust:
        with Ship(folder) as ship:
            perform(ship, [TrustClock()], operator(), system_time())
    with open_ship(folder) as ship:
        if utc_offset:
            offset = parse_utc_offset(utc_offset)
            act(
                ship,
                SetClock,
                "The clock is set.",
                utc_offset_s=offset,
                since=parse_when(ship, when),
            )
        results.print(f"Ship's time is {ship.clock().text(now(ship))}.")


@app.command()
def log(
    last: Annotated[int, typer.Option(min=1, help="How many changes.")] = 30,
    folder: ShipOption = HERE,
    as_json: JsonOption = False,
) -> None:
    """Who changed what, and for whom, newest first."""
    from pratique_gateway.views.sick_bay.change_log import log_lines

    with open_ship(folder) as ship:
        look_at(ship, "the log")
        lines, ship_clock = log_lines(ship, min(last, sys.maxsize)), ship.clock()
    if as_json:
        print_json(lines)
        return
    rows = (
        (
            line["id"],
            ship_clock.text(ship_clock.time_of(datetime.fromisoformat(line["time"]))),
            line["actor"],
            ": ".join(filter(None, [line["summary"], line["about"]]))
            + " (undone)" * line["undone"],
        )
        for line in lines
    )
    print_table([">change", "when", "who", "what"], rows)


@app.command()
def undo(
    change: Annotated[int | None, typer.Argument(help="From the log. Default: the last.")] = None,
    person: Annotated[
        list[str] | None,
        typer.Option(metavar="ID", help="Take only this person out of it. Repeatable."),
    ] = None,
    yes: YesOption = False,
    folder: ShipOption = HERE,
) -> None:
    """Take back an import, or any other change to the records."""
    from pratique_gateway.actions.undo import Undo

    with open_ship(folder) as ship:
        act(ship, Undo, "Undone.", change=change, people=person or [], confirmed=yes)


@app.command()
def redo(
    change: Annotated[
        int | None, typer.Argument(help="The change that was undone. Default: the last that was.")
    ] = None,
    yes: YesOption = False,
    folder: ShipOption = HERE,
) -> None:
    """Put back a change that was undone."""
    from pratique_gateway.actions.undo import Redo

    with open_ship(folder) as ship:
        act(ship, Redo, "Redone.", change=change, confirmed=yes)
