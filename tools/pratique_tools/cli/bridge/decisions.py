"""The captain's and the medical officer's standing decisions."""

import sys
from contextlib import redirect_stdout
from typing import Annotated, Any

import typer

from pratique_gateway.errors import InputError
from pratique_tools.cli.options import (
    HERE,
    DiseaseOption,
    ShipOption,
    WhenOption,
    act,
    now,
    open_ship,
    parse_pairs,
    parse_when,
)
from pratique_tools.cli.output import JsonOption, print_json, print_table, results

app = typer.Typer()


def parse_share(text: str) -> float:
    """A fraction, or a percentage with its sign."""
    try:
        return float(text.removesuffix("%")) / (100 if text.endswith("%") else 1)
    except ValueError:
        raise InputError(f"{text!r} is not a share. Write 2% or 0.02.") from None


@app.command("set")
def set_preferences(
    values: Annotated[
        list[str] | None,
        typer.Argument(
            metavar="[NAME=VALUE...]",
            help="No value restores the default. For a work centre: minimum_manning.Deck=12.",
        ),
    ] = None,
    folder: ShipOption = HERE,
    as_json: JsonOption = False,
) -> None:
    """Show or change beds, tests, manning, the next port and the warning rules."""
    from pratique_gateway.actions.command import SetPreferences
    from pratique_gateway.history.command import preferences

    with open_ship(folder) as ship:
        if values:
            wanted: dict[str, Any] = {}
            manning: dict[str, Any] = dict(preferences(ship).minimum_manning)
            for name, text in parse_pairs(values, "NAME=VALUE").items():
                if name.startswith("minimum_manning."):
                    manning[name.partition(".")[2]] = text
                    wanted["minimum_manning"] = {
                        centre: n for centre, n in manning.items() if n != ""
                    }
                else:
                    wanted[name] = parse_share(text) if text.endswith("%") else text or None
            with redirect_stdout(sys.stderr if as_json else sys.stdout):
                act(ship, SetPreferences, "Set.", values=wanted)
        chosen = preferences(ship)
    shown = chosen.model_dump(mode="json")
    if as_json:
        print_json(shown)
    elif not values:
        fields = type(chosen).model_fields
        minima = (f"{centre}={fewest}" for centre, fewest in chosen.minimum_manning.items())
        shown["minimum_manning"] = ", ".join(minima)
        rows = (
            (name, "" if v is None else str(v), fields[name].description)
            for name, v in shown.items()
        )
        print_table(["name", "value", ""], rows)


@app.command()
def phase(
    name: Annotated[
        str | None, typer.Argument(help="mitigation, preparedness, response or recovery.")
    ] = None,
    reason: str | None = None,
    folder: ShipOption = HERE,
) -> None:
    """Show or change the phase of the emergency management cycle."""
    from pratique_gateway.actions.command import ChangePhase
    from pratique_gateway.history.command import phase_at

    with open_ship(folder) as ship:
        if name:
            act(ship, ChangePhase, "Changed.", phase=name.lower(), reason=reason)
        else:
            results.print(f"The ship is in {phase_at(ship, now(ship))}.")


@app.command()
def grade(
    change: Annotated[int, typer.Argument(help="From the log.")],
    grade: Annotated[str, typer.Argument(help="Reliability A to F, and credibility 1 to 6.")],
    folder: ShipOption = HERE,
) -> None:
    """Say how far an import or an entry is to be trusted."""
    from pratique_gateway.actions.command import GradeChange

    with open_ship(folder) as ship:
        act(ship, GradeChange, "Graded.", change=change, grade=grade)


@app.command()
def intelligence(
    place: str,
    prevalence: Annotated[str, typer.Option(help="The share infected there, as 2% or 0.02.")],
    grade: Annotated[str, typer.Option(help="Reliability A to F, and credibility 1 to 6.")] = "F6",
    ashore: Annotated[str, typer.Option(help="The share who went ashore.")] = "100%",
    when: WhenOption = None,
    disease: DiseaseOption = None,
    folder: ShipOption = HERE,
) -> None:
    """Enter what is known of the disease in a port where people went ashore."""
    from pratique_gateway.actions.command import AddIntelligence

    with open_ship(folder) as ship:
        shares = {"prevalence": parse_share(prevalence), "ashore": parse_share(ashore)}
        fields = {
            "place": place,
            "grade": grade,
            "when": parse_when(ship, when),
            "disease": disease,
        }
        act(ship, AddIntelligence, "Recorded.", **fields, **shares)
