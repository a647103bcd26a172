"""`pratique export`."""

import sys
from enum import StrEnum
from pathlib import Path
from typing import Annotated

import typer

from pratique_tools.cli.options import (
    HERE,
    ShipOption,
    VoyageOption,
    history_for,
    look_at,
    open_ship,
)
from pratique_tools.cli.output import notices


class Kind(StrEnum):
    ROSTER = "roster"
    LOGBOOK = "logbook"
    CASES = "cases"
    COUNTS = "counts"
    SYMPTOMS = "symptoms"
    TESTS = "tests"
    ORDERS = "orders"
    CONTACTS = "contacts"
    GI_LOG = "gi-log"


def export(
    kind: Kind,
    output: Annotated[
        Path | None,
        typer.Option("-o", "--output", help="A .csv, .csv.gz or .xlsx file. Default: print CSV."),
    ] = None,
    disease: Annotated[str | None, typer.Option(help="Default: all that the ship watches.")] = None,
    voyage: VoyageOption = None,
    folder: ShipOption = HERE,
) -> None:
    """Write the records as a table that `import` reads back."""
    from pratique_gateway.files.writing import write_csv, write_table
    from pratique_gateway.views.paperwork.exports import export_rows, not_carried
    from pratique_gateway.views.paperwork.gi_log import gi_log

    with open_ship(folder) as ship:
        look_at(ship, f"an export of {kind}")
        is_log = kind is Kind.GI_LOG
        if is_log:
            rows = gi_log(history_for(ship, voyage=voyage), disease)
        else:
            only = history_for(ship, voyage=voyage) if voyage else None
            rows = export_rows(ship, kind.value, disease, only)
        if not is_log and (warning := not_carried(ship)):
            notices.print(warning, soft_wrap=True)
    if output is None:
        write_csv(rows, sys.stdout.buffer)
    else:
        write_table(rows, output)
        notices.print(f"Wrote {len(rows):,} rows to {output}.", soft_wrap=True)
