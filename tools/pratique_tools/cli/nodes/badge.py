"""The life of a node."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from pratique_gateway.errors import InputError
from pratique_tools.cli.options import (
    HERE,
    ShipOption,
    WhenOption,
    YesOption,
    act,
    now,
    open_ship,
    operator,
    parse_pairs,
    parse_when,
)
from pratique_tools.cli.output import JsonOption, print_json, print_long_table, printable, results

if TYPE_CHECKING:
    from pratique_gateway.ship import Ship

app = typer.Typer(help="Enrol, flash, check, assign, revoke and list nodes.", no_args_is_help=True)


@app.command()
def enrol(
    names: Annotated[list[str] | None, typer.Argument(help="Default: the next number.")] = None,
    count: Annotated[int | None, typer.Option(help="This many, numbered.")] = None,
    roster: Annotated[
        bool, typer.Option("--roster", help="One for everyone who has none, assigned to them.")
    ] = False,
    role: Annotated[str, typer.Option(help="badge, bay or checkpoint.")] = "badge",
    folder: ShipOption = HERE,
    as_json: JsonOption = False,
) -> None:
    """Give new nodes their names and keys."""
    from pratique_gateway.actions.badges import Enrol
    from pratique_gateway.actions.change import Action, perform, validated
    from pratique_gateway.actions.issue import EnrolNumbered, IssueBadges
    from pratique_gateway.store import fleet
    from pratique_gateway.views.technician.fleet import list_nodes

    if bool(names) + (count is not None) + roster > 1:
        raise InputError("Give names, --count or --roster, but only one of them.")
    if roster and role != "badge":
        raise InputError("--roster is for badges: nobody wears another kind of node.")
    actions: list[Action] = [validated(Enrol, {"role": role, "node": n}) for n in names or []]
    numbered = {"role": role, "count": 1 if count is None else count}
    actions = actions or [IssueBadges() if roster else validated(EnrolNumbered, numbered)]
    with open_ship(folder) as ship:
        before = {node.id for node in fleet.nodes(ship.db)}
        receipt = perform(ship, actions, operator(), now(ship))
        names = [node.name for node in sorted(fleet.nodes(ship.db)) if node.id not in before]
        if as_json:
            wearers = {node["node"]: node["person"] for node in list_nodes(ship, now(ship))}
            print_json([{"node": name, "role": role, "person": wearers[name]} for name in names])
            return
    results.print(printable(" ".join(receipt.said)))


@app.command()
def assign(
    node: Annotated[str | None, typer.Argument()] = None,
    person: Annotated[str | None, typer.Argument(metavar="[ID]")] = None,
    compartment: Annotated[str | None, typer.Option(help="Where a bay sensor is fixed.")] = None,
    nobody: Annotated[bool, typer.Option("--nobody", help="It is handed in.")] = False,
    table: Annotated[
        Path | None, typer.Option(help="Many: columns node, and person or compartment.")
    ] = None,
    mapped: Annotated[list[str] | None, typer.Option("--map", metavar="FIELD=COLUMN")] = None,
    when: WhenOption = None,
    yes: YesOption = False,
    folder: ShipOption = HERE,
) -> None:
    """Say who wears a badge, or where a sensor is, from a time on."""
    from pratique_gateway.actions.badges import Assign

    holders = (person is not None) + (compartment is not None) + nobody
    if (node is not None, holders) != ((False, 0) if table else (True, 1)):
        raise InputError("Give a node and one of an id, --compartment and --nobody; or a --table.")
    with open_ship(folder) as ship:
        if table:
            wearers, places = _read_table(ship, table, parse_pairs(mapped, "FIELD=COLUMN"))
        elif compartment is not None:
            wearers, places = {}, {str(node): compartment}
        else:
            wearers, places = {str(node): person}, {}
        fields = {"wearers": wearers, "compartments": places, "since": parse_when(ship, when)}
        act(ship, Assign, "Assigned.", confirmed=yes, **fields)


def _read_table(
    ship: "Ship", path: Path, mapped: dict[str, str]
) -> tuple[dict[str, str | None], dict[str, str]]:
    import polars as pl

    from pratique_gateway.files.assignments import read_assignments
    from pratique_gateway.history.people import find_people, person_called
    from pratique_gateway.views.technician.fleet import standing_node

    rows = read_assignments(path, mapped)
    found = find_people(ship, pl.Series([row.person for row in rows], dtype=pl.String))
    for row, person in zip(rows, found, strict=True):
        try:
            standing_node(ship.db, row.node)
            if row.person is not None and person is None:
                person_called(ship, row.person)  # for its message
        except InputError as error:
            raise InputError(f"{path.name}, row {row.number}: {error}") from error
    wearers = {row.node: row.person for row in rows if row.person or not row.compartment}
    return wearers, {row.node: row.compartment for row in rows if row.compartment}


@app.command()
def revoke(
    nodes: Annotated[list[str], typer.Argument(metavar="NODE...")],
    when: Annotated[
        str | None, typer.Option("--on", metavar="WHEN", help="When it was lost. Default: now.")
    ] = None,
    folder: ShipOption = HERE,
) -> None:
    """Shut nodes out for good. What they have sent is kept. --on may be given afterwards."""
    from pratique_gateway.actions.badges import Revoke

    with open_ship(folder) as ship:
        act(ship, Revoke, nodes=nodes, since=parse_when(ship, when))


@app.command("list")
def list_(
    spare: Annotated[bool, typer.Option("--spare", help="Only badges that nobody has.")] = False,
    without: Annotated[
        bool, typer.Option("--without", help="Instead, the ids of those who have no badge.")
    ] = False,
    folder: ShipOption = HERE,
    as_json: JsonOption = False,
) -> None:
    """Every node, with its holder, battery, backlog and version, and when it was last heard."""
    from datetime import datetime

    from pratique_gateway.views.technician import fleet

    if spare and without:
        raise InputError("Give --spare or --without, but not both.")
    with open_ship(folder) as ship:
        if without:
            _print_ids(fleet.without_a_badge(ship, now(ship)), as_json)
            return
        nodes, clock = fleet.list_nodes(ship, now(ship)), ship.clock()
    nodes = [node for node in nodes if node["is_spare"] or not spare]
    if as_json:
        print_json(nodes)
        return
    rows = (
        (
            node["node"],
            node["person"] or node["compartment"] or ("(spare)" if node["is_spare"] else "-"),
            node["state"] + ", faulty" * bool(node["faults"] or node["replace"]),
            clock.text(clock.time_of(datetime.fromisoformat(heard))) if heard else "-",
            f"{node['battery_mv'] / 1000:.2f} V" if node["battery_mv"] else "-",
            "-" if node["backlog"] is None else node["backlog"],
            node["version"] or "-",
            node["grade"] or "-",
            "; ".join([*node["faults"], *_replacement(node)]),
        )
        for node in nodes
        for heard in [node["last_heard"]]
    )
    headings = ["node", "holder", "state", "last heard", ">battery", ">backlog", "version"]
    columns = list(zip([*headings, "grade", "faults"], *rows, strict=True))
    # Nine columns do not fit a terminal, so those with nothing to say are left out.
    filled = [column for column in columns if set(column[1:]) - {"-", ""}] or columns
    shown, *lines = zip(*filled, strict=True)
    print_long_table(list(shown), lines)


def _print_ids(codes: list[str], as_json: bool) -> None:
    if as_json:
        print_json([{"id": code} for code in codes])
    elif codes:
        print_long_table(["has no badge"], ([code] for code in codes))
    else:
        results.print("Nobody aboard is without a badge.")


def _replacement(node: dict[str, Any]) -> list[str]:
    return [f"replace: heard {node['offset_db']:+.0f} dB"] if node["replace"] else []
