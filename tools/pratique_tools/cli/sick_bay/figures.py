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
    from pratique_gateway.counts.counts import Counts
    from pratique_gateway.ship import Ship

app = typer.Typer()

ShownDiseaseOption = Annotated[
    str | None, typer.Option("--disease", help="Default: the one whose warning level is worst.")
]


def counts_for(ship: "Ship", disease: str | None, on: str | None, worst: bool = False) -> "Counts":
    """With no disease named, of the ship's first, or of the one whose level is `worst`."""
    from pratique_gateway.counts.counts import Counts
    from pratique_gateway.counts.status import profile_on_show

    history = history_for(ship, on)
    return Counts(history, profile_on_show(history, disease) if worst else ship.profile(disease))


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
    disease: ShownDiseaseOption = None,
    folder: ShipOption = HERE,
    as_json: JsonOption = False,
) -> None:
    """The crew's figures."""
    from pratique_gateway.counts import groups
    from pratique_gateway.counts import status as ship_status
    from pratique_gateway.counts.counts import Counts
    from pratique_gateway.history.days import today
    from pratique_gateway.store.database import reading

    weights = None
    if serial_interval:
        from pratique_gateway.files.serial_interval import read_serial_interval

        weights = read_serial_interval(serial_interval)
    with open_ship(folder) as ship, reading(ship.db):
        history, time = history_for(ship, on, voyage), now(ship)
        profile = ship_status.profile_on_show(history, disease)
        counts = Counts(history, profile, parse_pairs(where, "COLUMN=VALUE"))
        shown = ship_status.figures(counts, weights) | ship_status.curve(counts, time)
        is_chosen = on is not None or (voyage is not None and history.voyage.end is not None)
        days_old = 0 if is_chosen else today(ship, time) - history.day
        shown["out_of_date"] = ship_status.out_of_date(days_old)
        shown["other_diseases"] = [
            ship_status.warning(history, it) for it in ship.profiles.values() if it is not profile
        ]
        if not where:
            shown |= ship_status.model_estimates(ship, profile, counts.day, time)
        if by:
            shown["groups"] = groups.by_group(counts, by)
        if exposures:
            shown["exposures"] = groups.exposures(counts)
    if as_json:
        print_json(shown)
    else:
        from pratique_tools.cli.sick_bay.figures_text import print_status

        title = ", ".join([profile.title, *(where or [])])
        print_status(shown, title, profile.cases.counted_from)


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
    from pratique_gateway.counts.testing import accuracy_against
    from pratique_gateway.words import choose
    from pratique_tools.cli.sick_bay.figures_text import print_accuracy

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
    from pratique_gateway.views.paperwork.declaration import declaration
    from pratique_tools.cli.sick_bay.figures_text import print_declaration

    with open_ship(folder) as ship:
        shown = declaration(history_for(ship, on, voyage), now(ship))
    (print_json if as_json else print_declaration)(shown)
