"""The commands that print the ship's figures."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from pratique_tools.cli.options import (
    HERE,
    DiseaseOption,
    OnOption,
    ShipOption,
    VoyageOption,
    history_for,
    now,
    open_ship,
    parse_pairs,
)
from pratique_tools.cli.output import JsonOption, print_json

if TYPE_CHECKING:
    from pratique_gateway.ship import Ship
    from pratique_gateway.situation.counts import Counts

app = typer.Typer()


def counts_for(
    ship: "Ship",
    disease: str | None,
    on: str | None,
    where: list[str] | None = None,
    voyage: str | None = None,
) -> "Counts":
    from pratique_gateway.situation.counts import Counts

    profile = ship.profile(disease)
    return Counts(history_for(ship, on, voyage), profile, parse_pairs(where, "COLUMN=VALUE"))


@app.command()
def status(
    on: OnOption = None,
    voyage: VoyageOption = None,
    by: Annotated[str | None, typer.Option(metavar="COLUMN", help="Attack rates by group.")] = None,
    where: Annotated[
        list[str] | None,
        typer.Option(metavar="COLUMN=VALUE", help="Only these people. Repeatable."),
    ] = None,
    exposures: Annotated[
        bool, typer.Option("--exposures", help="Rank every yes/no column.")
    ] = False,
    serial_interval: Annotated[
        Path | None,
        typer.Option(exists=True, dir_okay=False, help="For Rt: a table of day, probability."),
    ] = None,
    disease: DiseaseOption = None,
    folder: ShipOption = HERE,
    as_json: JsonOption = False,
) -> None:
    """The crew's figures."""
    from pratique_gateway.situation import groups
    from pratique_gateway.situation.status import curve, figures, model_estimates
    from pratique_gateway.store.database import reading

    weights = None
    if serial_interval:
        from pratique_gateway.files.serial_interval import read_serial_interval

        weights = read_serial_interval(serial_interval)
    with open_ship(folder) as ship, reading(ship.db):
        counts = counts_for(ship, disease, on, where, voyage)
        shown = figures(counts, weights) | curve(counts, now(ship))
        if not where:
            shown |= model_estimates(ship, counts.profile, counts.day, now(ship))
        if by:
            shown["groups"] = groups.by_group(counts, by)
        if exposures:
            shown["exposures"] = groups.exposures(counts)
    if as_json:
        print_json(shown)
    else:
        from pratique_tools.cli.figures_text import print_status

        print_status(shown, ", ".join([counts.profile.title, *(where or [])]))


@app.command()
def accuracy(
    kind: Annotated[str, typer.Argument(help="The test to judge.")] = "antigen",
    reference: Annotated[str, typer.Option(help="The test to judge it by.")] = "pcr",
    on: OnOption = None,
    disease: DiseaseOption = None,
    folder: ShipOption = HERE,
    as_json: JsonOption = False,
) -> None:
    """A test's error rates, from people who had both it and a reference test."""
    from pratique_gateway.actions.medical import kinds_of_test
    from pratique_gateway.situation.testing import accuracy_against
    from pratique_gateway.words import choose
    from pratique_tools.cli.figures_text import print_accuracy

    with open_ship(folder) as ship:
        counts = counts_for(ship, disease, on)
        kinds = [
            choose(name, kinds_of_test(counts.profile), "kind of test")
            for name in (kind, reference)
        ]
        if kinds[0] == kinds[1]:
            raise typer.BadParameter("A test cannot be its own reference.")
        (print_json if as_json else print_accuracy)(accuracy_against(counts, *kinds))


@app.command()
def declaration(
    on: OnOption = None,
    voyage: VoyageOption = None,
    folder: ShipOption = HERE,
    as_json: JsonOption = False,
) -> None:
    """The figures that a port's health authority asks for."""
    from pratique_gateway.reports.declaration import declaration
    from pratique_tools.cli.figures_text import print_declaration

    with open_ship(folder) as ship:
        shown = declaration(history_for(ship, on, voyage), now(ship))
    (print_json if as_json else print_declaration)(shown)
