"""`pratique configure`."""

import re
from typing import Annotated

import typer

from pratique_core.node_settings import LIMITS
from pratique_gateway.errors import InputError
from pratique_tools.cli.options import HERE, ShipOption, now, open_ship, operator, parse_pairs
from pratique_tools.cli.output import JsonOption, print_json, print_table, results


def configure(
    nodes: Annotated[list[str] | None, typer.Argument(metavar="[NODE...]")] = None,
    every: Annotated[bool, typer.Option("--all", help="Every enrolled node.")] = False,
    pairs: Annotated[
        list[str] | None, typer.Option("--set", metavar="NAME=VALUE", help=", ".join(LIMITS))
    ] = None,
    unset: Annotated[
        list[str] | None, typer.Option(metavar="NAME", help="Go back to the node's own setting.")
    ] = None,
    folder: ShipOption = HERE,
    as_json: JsonOption = False,
) -> None:
    """Change nodes' settings over the air, or see which have taken them."""
    from pratique_gateway.actions.change import perform, validated
    from pratique_gateway.actions.node_settings import SetNodeSettings
    from pratique_gateway.store.badges import node_names
    from pratique_gateway.views.technician.node_orders import settings_status
    from pratique_gateway.words import choose

    texts = dict.fromkeys(unset or []) | parse_pairs(pairs, "NAME=VALUE")
    texts = {choose(name, LIMITS, "setting"): text for name, text in texts.items()}
    if texts and bool(nodes) == every:
        raise InputError("Name the nodes, or give --all.")
    with open_ship(folder) as ship:
        if texts:
            fields = {
                "nodes": nodes or list(node_names(ship.db).values()),
                "values": {name: _typed(name, text) for name, text in texts.items()},
            }
            perform(ship, [validated(SetNodeSettings, fields)], operator(), now(ship))
        found = [row for row in settings_status(ship) if not nodes or row["node"] in nodes]
    if as_json:
        print_json(found)
    elif not found:
        results.print("No settings have been sent.")
    else:
        rows = (
            (row["node"], row["state"], " ".join(f"{k}={v}" for k, v in row["values"].items()))
            for row in found
        )
        print_table(["node", "state", "settings"], rows)


def _typed(name: str, text: str | None) -> bool | int | str | None:
    """Text that is not of the setting's type is left for the check to refuse."""
    if text is None or LIMITS[name][0] is str:
        return text
    if re.fullmatch(r"[+-]?[0-9]{1,9}", text):
        return int(text)
    return {"true": True, "false": False}.get(text.lower(), text)
