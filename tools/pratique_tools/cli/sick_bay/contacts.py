"""`pratique contacts`."""

from typing import Annotated, Any

import typer

from pratique_gateway.errors import InputError
from pratique_tools.cli.options import HERE, ShipOption, look_at, open_ship, parse_day
from pratique_tools.cli.output import JsonOption, print_json, print_table, printable, results


def contacts(
    code: Annotated[
        str | None, typer.Argument(metavar="[ID]", help="Default: the ship's totals.")
    ] = None,
    since: Annotated[
        str | None, typer.Option("--from", metavar="DATE", help="The first day to count.")
    ] = None,
    until: Annotated[
        str | None, typer.Option("--to", metavar="DATE", help="The last day to count.")
    ] = None,
    folder: ShipOption = HERE,
    as_json: JsonOption = False,
) -> None:
    """One person's contacts, or the totals, from badges and imported files."""
    from pratique_gateway.counts.contacts import person_summary, ship_summary

    with open_ship(folder) as ship:
        first, last = parse_day(ship, since), parse_day(ship, until)
        if first is not None and last is not None and first > last:
            raise InputError(f"--from {since} is after --to {until}.")
        if code is None:
            summary = ship_summary(ship, first, last)
        else:
            look_at(ship, "contacts", code.strip())
            summary = person_summary(ship, code.strip(), first, last)
    if as_json:
        print_json(summary)
    elif not summary["pairs"]:
        results.print("No contact is on record. That leaves exposure unknown; it is not none.")
    elif code is None:
        _print_totals(summary)
    else:
        _print_person(summary)


def _print_totals(summary: dict[str, Any]) -> None:
    longest, busiest = summary["longest_pair"], summary["most_contacts"]
    rows = [
        ("people in contact", summary["people"], ""),
        ("pairs", summary["pairs"], ""),
        ("minutes", f"{summary['minutes']:,.1f}", ""),
        ("pairs with 15 minutes or more", summary["pairs_15_minutes"], ""),
        ("longest pair, minutes", f"{longest['minutes']:,.1f}", f"{longest['a']}, {longest['b']}"),
        ("most people met", busiest["people"], busiest["id"]),
    ]
    if unrecorded := summary["no_recorded_contact"]:
        rows.append(("aboard with no recorded contact", unrecorded, "exposure unknown"))
    print_table([f"{summary['from']} to {summary['to']}", ">", ""], rows)


def _print_person(summary: dict[str, Any]) -> None:
    heading = (
        f"{summary['id']}: {summary['people']:,} met, {summary['minutes']:,.1f} minutes in all, "
        f"{summary['pairs_15_minutes']:,} for 15 minutes or more"
    )
    results.print(printable(heading), style="bold")
    rows = (
        (met["id"], f"{met['minutes']:,.1f}", met["days"], met["last_date"])
        for met in summary["contacts"]
    )
    print_table(["id", ">minutes", ">days", "last met"], rows)
