"""`pratique silence`."""

from datetime import datetime
from typing import Annotated

import typer

from pratique_gateway.errors import InputError
from pratique_tools.cli.options import HERE, ShipOption, now, open_ship, operator, parse_when
from pratique_tools.cli.output import JsonOption, print_json, print_table, results


def silence(
    hours: Annotated[
        float | None, typer.Option(help="Order silence for so long. It cannot be cut short.")
    ] = None,
    since: Annotated[
        str | None,
        typer.Option("--from", metavar="WHEN", help="Order ahead, so that all hear. Default: now."),
    ] = None,
    withdraw: Annotated[
        bool, typer.Option("--withdraw", help="For the nodes that are not yet silent.")
    ] = False,
    folder: ShipOption = HERE,
    as_json: JsonOption = False,
) -> None:
    """Order radio silence, or list the nodes that have not confirmed it."""
    from pratique_gateway.actions.change import perform, validated
    from pratique_gateway.actions.silence import OrderSilence, WithdrawSilence
    from pratique_gateway.views.technician.node_orders import silence_status

    if withdraw and hours is not None:
        raise InputError("Give either --hours or --withdraw.")
    if since and hours is None:
        raise InputError("Say how long the silence lasts, with --hours.")
    with open_ship(folder) as ship:
        if hours is not None:
            order = validated(OrderSilence, {"hours": hours, "since": parse_when(ship, since)})
            perform(ship, [order], operator(), now(ship))
        elif withdraw:
            perform(ship, [WithdrawSilence()], operator(), now(ship))
        status, clock = silence_status(ship, now(ship)), ship.clock()

    def local(time: str | None, otherwise: str = "") -> str:
        return clock.text(clock.time_of(datetime.fromisoformat(time))) if time else otherwise

    if as_json:
        print_json(status)
    elif withdraw:
        results.print("Withdrawn. Nodes that are already silent stay so until their time is up.")
    elif not status["until"]:
        results.print("No order for radio silence stands.")
    else:
        waiting = status["unconfirmed"]
        results.print(
            f"Radio silence from {local(status['since'])} until {local(status['until'])}."
        )
        results.print(f"Confirmed: {status['confirmed']:,}. Not confirmed: {len(waiting):,}.")
        if waiting:
            rows = (
                (n["node"], local(n["last_heard"], "never"), local(n["next_report"]))
                for n in waiting
            )
            print_table(["may be transmitting", "last heard", "next report"], rows)
