"""Giving, ending and listing orders."""

from typing import Annotated

import typer

from pratique_tools.cli.options import (
    HERE,
    DiseaseOption,
    ShipOption,
    WhenOption,
    WhereOption,
    YesOption,
    act,
    look_at,
    now,
    open_ship,
    parse_pairs,
    parse_when,
)
from pratique_tools.cli.output import JsonOption, print_json, print_long_table, results

app = typer.Typer()


@app.command()
def order(
    kind: Annotated[
        str, typer.Argument(help="isolation or quarantine, or a measure such as face_cover.")
    ],
    people: Annotated[list[str] | None, typer.Argument(metavar="[ID...]")] = None,
    where: WhereOption = None,
    when: WhenOption = None,
    until: Annotated[
        str | None, typer.Option(metavar="WHEN", help="Default: as the disease's profile says.")
    ] = None,
    reason: str | None = None,
    disease: DiseaseOption = None,
    folder: ShipOption = HERE,
) -> None:
    """Isolate or quarantine people, or order a measure for the ship."""
    from pratique_gateway.actions.orders import OrderMeasure, OrderPeople

    with open_ship(folder) as ship:
        fields = {
            "when": parse_when(ship, when),
            "until": parse_when(ship, until),
            "reason": reason,
        }
        whom = {"people": people or [], "where": parse_pairs(where, "COLUMN=VALUE")}
        action, whom = (OrderPeople, whom) if people or where else (OrderMeasure, {})
        act(ship, action, "Ordered.", kind=kind, disease=disease, **fields, **whom)


@app.command()
def release(
    people: Annotated[list[str] | None, typer.Argument(metavar="[ID...]")] = None,
    where: WhereOption = None,
    measure: Annotated[str | None, typer.Option(help="Lift a measure instead.")] = None,
    when: WhenOption = None,
    kind: Annotated[
        str | None, typer.Option(help="isolation or quarantine. Default: whichever is due.")
    ] = None,
    disease: Annotated[str | None, typer.Option(help="Default: whichever is due.")] = None,
    yes: YesOption = False,
    folder: ShipOption = HERE,
) -> None:
    """End people's isolation or quarantine, or lift a measure."""
    from pratique_gateway.actions.orders import LiftMeasure, ReleasePeople

    if bool(people or where) == bool(measure):
        raise typer.BadParameter("Name either people, or a --measure such as face_cover to lift.")
    whom = {"people": people or [], "where": parse_pairs(where, "COLUMN=VALUE"), "kind": kind}
    with open_ship(folder) as ship:
        action, what = (LiftMeasure, {"kind": measure}) if measure else (ReleasePeople, whom)
        fields = {"when": parse_when(ship, when), "disease": disease, "confirmed": yes}
        act(ship, action, "Released.", **fields, **what)


@app.command()
def orders(folder: ShipOption = HERE, as_json: JsonOption = False) -> None:
    """The orders that stand, soonest due first."""
    from pratique_gateway.history.people import labels_of
    from pratique_gateway.views.sick_bay.orders import order_list

    with open_ship(folder) as ship:
        look_at(ship, "the isolation list")
        found = order_list(ship, now(ship))
        labels = labels_of(ship, (order["id"] for order in found if order["id"]))
    if as_json:
        print_json(found)
    elif not found:
        results.print("No order stands.")
    else:
        rows = (
            (
                labels.get(o["id"], "ship"),
                o["kind"],
                o["disease"],
                o["since"],
                o["due"] or "",
                "due" * o["is_due"],
            )
            for o in found
        )
        print_long_table(["for", "order", "disease", "since", "due to end", ""], rows)
