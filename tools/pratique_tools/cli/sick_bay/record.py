"""Entering one fact at a time."""

from typing import Annotated

import typer

from pratique_tools.cli.options import (
    HERE,
    DiseaseOption,
    People,
    ShipOption,
    WhenOption,
    WhereOption,
    YesOption,
    act,
    open_ship,
    parse_list,
    parse_pairs,
    parse_when,
)

app = typer.Typer(help="Enter a symptom, test, outcome or movement.", no_args_is_help=True)

SymptomsOption = Annotated[
    list[str] | None, typer.Option("--symptom", "-s", help="Such as cough,fever. Repeatable.")
]
_DONE = "Recorded."


@app.command()
def symptom(
    people: People,
    symptoms: SymptomsOption = None,
    temperature: Annotated[float | None, typer.Option(help="In °C or °F.")] = None,
    when: WhenOption = None,
    yes: YesOption = False,
    folder: ShipOption = HERE,
) -> None:
    """Symptoms, a temperature, or both."""
    from pratique_gateway.actions.medical import RecordSymptoms

    with open_ship(folder) as ship:
        fields = {"confirmed": yes, "symptoms": parse_list(symptoms), "temperature": temperature}
        act(ship, RecordSymptoms, _DONE, people=people, when=parse_when(ship, when), **fields)


@app.command("test")
def result_of_test(
    people: People,
    result: Annotated[str, typer.Option(help="positive, negative or inconclusive.")],
    kind: Annotated[str | None, typer.Option(help="Such as pcr or antigen.")] = None,
    when: WhenOption = None,
    disease: DiseaseOption = None,
    yes: YesOption = False,
    folder: ShipOption = HERE,
) -> None:
    """A test result, dated by its sample."""
    from pratique_gateway.actions.medical import RecordTest

    with open_ship(folder) as ship:
        fields = {"result": result.lower(), "kind": kind, "disease": disease, "confirmed": yes}
        act(ship, RecordTest, _DONE, people=people, when=parse_when(ship, when), **fields)


@app.command()
def case(
    people: People,
    classification: Annotated[
        str, typer.Option("--class", help="suspected, probable or confirmed.")
    ] = "probable",
    symptoms: SymptomsOption = None,
    imported: Annotated[bool, typer.Option("--imported", help="Infected ashore.")] = False,
    when: WhenOption = None,
    disease: DiseaseOption = None,
    yes: YesOption = False,
    folder: ShipOption = HERE,
) -> None:
    """A diagnosis, dated by its onset."""
    from pratique_gateway.actions.medical import RecordCase

    with open_ship(folder) as ship:
        fields = {
            "confirmed": yes,
            "classification": classification.lower(),
            "imported": imported,
            "disease": disease,
        }
        onset = parse_when(ship, when)
        act(
            ship,
            RecordCase,
            _DONE,
            people=people,
            when=onset,
            symptoms=parse_list(symptoms),
            **fields,
        )


@app.command()
def outcome(
    people: People,
    outcome: Annotated[str, typer.Option(help="recovered, hospitalised, evacuated or died.")],
    when: WhenOption = None,
    disease: Annotated[str | None, typer.Option(help="Default: whatever they had.")] = None,
    yes: YesOption = False,
    folder: ShipOption = HERE,
) -> None:
    """How an illness went on or ended."""
    from pratique_gateway.actions.medical import RecordOutcome

    with open_ship(folder) as ship:
        fields = {"confirmed": yes, "outcome": outcome.lower(), "disease": disease}
        act(ship, RecordOutcome, _DONE, people=people, when=parse_when(ship, when), **fields)


@app.command()
def override(
    people: People,
    classification: Annotated[
        str, typer.Option("--class", help="none, suspected, probable or confirmed.")
    ],
    reason: Annotated[str, typer.Option()],
    when: WhenOption = None,
    disease: DiseaseOption = None,
    yes: YesOption = False,
    folder: ShipOption = HERE,
) -> None:
    """Overrule the case definition."""
    from pratique_gateway.actions.medical import Override

    with open_ship(folder) as ship:
        fields = {
            "confirmed": yes,
            "classification": classification.lower(),
            "reason": reason,
            "disease": disease,
        }
        act(ship, Override, _DONE, people=people, when=parse_when(ship, when), **fields)


@app.command()
def embark(people: People, when: WhenOption = None, folder: ShipOption = HERE) -> None:
    """People join the ship, or return to it."""
    from pratique_gateway.actions.crew import Embark

    with open_ship(folder) as ship:
        act(ship, Embark, _DONE, people=people, when=parse_when(ship, when))


@app.command()
def disembark(people: People, when: WhenOption = None, folder: ShipOption = HERE) -> None:
    """People leave the ship. They count as aboard on that day."""
    from pratique_gateway.actions.crew import Disembark

    with open_ship(folder) as ship:
        act(ship, Disembark, _DONE, people=people, when=parse_when(ship, when))


@app.command()
def move(
    to: Annotated[str, typer.Option(metavar="PLACE", help="A place ashore, or aboard.")],
    people: Annotated[list[str] | None, typer.Argument(metavar="[ID...]")] = None,
    where: WhereOption = None,
    when: WhenOption = None,
    yes: YesOption = False,
    folder: ShipOption = HERE,
) -> None:
    """People go ashore and are still the ship's, or come back aboard."""
    from pratique_gateway.actions.moves import MovePeople

    with open_ship(folder) as ship:
        whom = {"people": people or [], "where": parse_pairs(where, "COLUMN=VALUE")}
        act(ship, MovePeople, _DONE, confirmed=yes, to=to, when=parse_when(ship, when), **whom)


@app.command()
def details(
    person: Annotated[str, typer.Argument(metavar="ID")],
    values: Annotated[list[str], typer.Argument(metavar="COLUMN=VALUE...")],
    since: Annotated[
        str | None,
        typer.Option(metavar="DATE", help="For a move: earlier days keep the old value."),
    ] = None,
    folder: ShipOption = HERE,
) -> None:
    """A person's cabin, work centre or any other column."""
    from pratique_gateway.actions.crew import SetDetails

    with open_ship(folder) as ship:
        changed = parse_pairs(values, "COLUMN=VALUE")
        act(ship, SetDetails, _DONE, person=person, details=changed, since=parse_when(ship, since))


@app.command()
def population(
    people: int,
    group: Annotated[str | None, typer.Option(help="Such as passengers or crew.")] = None,
    folder: ShipOption = HERE,
) -> None:
    """How many are aboard, where there is no roster."""
    from pratique_gateway.actions.crew import SetPopulation

    with open_ship(folder) as ship:
        act(ship, SetPopulation, _DONE, people=people, group=group)


@app.command()
def nil(when: WhenOption = None, folder: ShipOption = HERE) -> None:
    """The sick bay has nothing to report. With no word at all, the warning level is unknown."""
    from pratique_gateway.actions.command import NilReturn

    with open_ship(folder) as ship:
        act(ship, NilReturn, _DONE, when=parse_when(ship, when))
