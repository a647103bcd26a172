"""`pratique checkpoint`."""

from datetime import datetime
from typing import Annotated

import typer

from pratique_gateway.errors import InputError
from pratique_tools.cli.models import score_options as given
from pratique_tools.cli.options import HERE, ShipOption, act, look_at, now, open_ship
from pratique_tools.cli.output import JsonOption, notices, percent, print_json, print_table, results

app = typer.Typer()

NodeArgument = Annotated[str, typer.Argument(help="Enrolled with --role checkpoint.")]


@app.callback(invoke_without_command=True)
def checkpoint(
    context: typer.Context,
    days: Annotated[int, typer.Option(min=1, max=36500, help="How far back.")] = 7,
    every: Annotated[bool, typer.Option("--all", help="Every passage.")] = False,
    folder: ShipOption = HERE,
    as_json: JsonOption = False,
) -> None:
    """List the checkpoints and their breaches, or set one up."""
    if context.invoked_subcommand:
        if folder != HERE:
            context.default_map = {context.invoked_subcommand: {"folder": folder}}
        return
    from pratique_gateway.views.sick_bay.passages import list_checkpoints, passages

    with open_ship(folder) as ship:
        look_at(ship, "passages at checkpoints")
        doors, clock = list_checkpoints(ship, now(ship)), ship.clock()
        found = passages(ship, now(ship), days, only_referred=not every)
    kind = "passages" if every else "breaches"
    if as_json:
        print_json({"checkpoints": doors, kind: found})
        return
    if doors:
        rows = (
            (
                d["checkpoint"],
                d["place"] or "-",
                d["gangway"] or "-",
                "yes" if d["has_matcher"] else "-",
            )
            for d in doors
        )
        print_table(["checkpoint", "place", "gangway", "matcher"], rows)
    else:
        results.print("No checkpoint is enrolled: pratique badge enrol NAME --role checkpoint")
    results.print(f"\n{kind.capitalize()} in {days} days: {len(found):,}")
    if found:
        print_table(
            ["time", "where", "id", "answer", "because", ">listed", "grade"],
            (
                (
                    clock.text(clock.time_of(datetime.fromisoformat(row["time"]))),
                    row["place"] or row["checkpoint"],
                    row["id"] or "-",
                    " ".join(filter(None, (row["answer"], row["direction"]))),
                    row["reason"],
                    percent(row["probability"]),
                    row["grade"],
                )
                for row in found
            ),
        )


@app.command()
def gangway(
    node: NodeArgument,
    direction: Annotated[str, typer.Argument(help="in, out, both or off.")],
    folder: ShipOption = HERE,
) -> None:
    """Have those who are cleared here embark or disembark."""
    from pratique_gateway.actions.checkpoints import SetGangway
    from pratique_gateway.words import choose

    way = choose(direction, ("in", "out", "both", "off"), "direction")
    done = f"{node} is no gangway." if way == "off" else f"{node} is a gangway: {way}."
    with open_ship(folder) as ship:
        act(ship, SetGangway, done, node=node, direction=None if way == "off" else way)


@app.command()
def calibrate(
    node: NodeArgument,
    first: given.FirstPhase,
    second: given.SecondPhase = None,
    false_accepts: given.FalseAccepts = given.FALSE_ACCEPTS,
    false_alarms: given.FalseAlarms = given.FALSE_ALARMS,
    mapped: given.MapOption = None,
    columns: given.ColumnsOption = None,
    missing: given.MissingOption = None,
    is_distance: given.DistanceOption = None,
    sheet: given.SheetOption = None,
    folder: ShipOption = HERE,
) -> None:
    """Fit a checkpoint to its external matchers, from a trial under the roster's ids."""
    from pratique_gateway.actions.checkpoints import SetStation, checkpoint_id
    from pratique_gateway.history.history import History
    from pratique_gateway.history.people import find_person
    from pratique_gateway.watchlist.evaluation import FEWEST_PEOPLE
    from pratique_gateway.watchlist.station import Station

    with open_ship(folder) as ship:
        checkpoint_id(ship.db, node)
        tables = given.read_tables([first, second], mapped, columns, missing, is_distance, sheet)
        if any(len(table.split()[0]) < FEWEST_PEOPLE for table in tables):
            raise InputError(f"It takes at least {FEWEST_PEOPLE} genuine scores for each matcher.")
        station = Station.fit(tables, false_accepts, false_alarms)
        act(ship, SetStation, f"Calibrated {node}.", node=node, station=station)
        fitted = {find_person(ship, code) for code in station.matchers[0].entries}
        if lacking := len(History.at(ship, now(ship)).people.codes.keys() - fitted):
            notices.print(f"{lacking:,} people on record were not in the trial, and get no norm.")
