"""Commands about one person's record."""

from typing import Annotated

import typer

from pratique_tools.cli.options import HERE, ShipOption, act, look_at, open_ship
from pratique_tools.cli.output import JsonOption, print_json, print_table, printable, results

app = typer.Typer()


@app.command()
def person(
    code: Annotated[str, typer.Argument(metavar="ID")],
    folder: ShipOption = HERE,
    as_json: JsonOption = False,
) -> None:
    """One person's record, with every correction and who made it."""
    from pratique_gateway.views.sick_bay.timeline import personal_record

    with open_ship(folder) as ship:
        look_at(ship, "the record", code)
        record = personal_record(ship, code)
    if as_json:
        print_json(record)
        return
    details = (f"{name} {text}" for name, text in record["details"].items())
    results.print(printable(", ".join([record["id"], *details])), style="bold")
    for episode in record["episodes"]:
        onset = episode["onset"] or "an unknown day"
        results.print(f"{episode['disease']}: {episode['classification']}, from {onset}")
    rows = (
        (
            entry["date"] or "",
            entry["text"] + " (withdrawn)" * (not entry["stands"]),
            entry["by"],
            entry["change"] or "",
        )
        for entry in record["entries"]
    )
    print_table(["date", "entry", "by", ">change"], rows)


@app.command()
def merge(duplicate: str, survivor: str, folder: ShipOption = HERE) -> None:
    """Join two records of one person. Both ids go on working."""
    from pratique_gateway.actions.crew import Merge

    with open_ship(folder) as ship:
        act(ship, Merge, "Merged.", duplicate=duplicate, survivor=survivor)
