"""The commands that infer who is infected."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from pratique_tools.cli.options import HERE, DiseaseOption, OnOption, ShipOption, look_at, open_ship
from pratique_tools.cli.output import JsonOption, notices, percent, print_json, print_table, results
from pratique_tools.cli.sick_bay.figures import counts_for

if TYPE_CHECKING:
    from pratique_gateway.estimates.inference import Inference

app = typer.Typer()

_SHOWN = 25


@contextmanager
def inferring(
    folder: Path, disease: str | None, on: str | None, worst: bool = False
) -> Iterator["Inference"]:
    from pratique_gateway.estimates.inference import Inference

    with open_ship(folder) as ship, notices.status("Weighing the evidence"):
        inference = Inference(counts_for(ship, disease, on, worst))
        yield inference
        if "posterior" in vars(inference) and not inference.posterior.converged:
            notices.print("The inference did not settle. Trust the order more than the figures.")


def _who(person: dict[str, Any]) -> str:
    """Someone who was listed with no id has their name in the one that they were given."""
    code, name = person["id"], person["name"] or ""
    return str(code) if name in code else f"{code} {name}"


def _print_people(people: list[dict[str, Any]], as_json: bool, heading: str) -> None:
    if as_json:
        print_json(people)
        return
    results.print(heading, style="bold")
    rows = (
        (_who(p), percent(p["probability"]), p["level"].replace("_", " "), "; ".join(p["reasons"]))
        for p in people
    )
    print_table(["id", ">infected", "level", "why"], rows)


@app.command()
def rank(
    top: Annotated[
        int | None, typer.Option(min=1, show_default=f"{_SHOWN}, but all with --json")
    ] = None,
    on: OnOption = None,
    disease: DiseaseOption = None,
    folder: ShipOption = HERE,
    as_json: JsonOption = False,
) -> None:
    """Everyone aboard, by probability of being infected now."""
    from pratique_gateway.clock import to_date
    from pratique_gateway.estimates.ranking import Ranking

    with inferring(folder, disease, on) as inference:
        look_at(inference.counts.ship, "the list of people")
        ranking = Ranking(inference)
        people = ranking.describe(ranking.by_probability()[: top or (None if as_json else _SHOWN)])
        infected, unseen = inference.posterior.number_infected, inference.posterior.number_unseen
    heading = (
        f"On {to_date(inference.counts.day)} about {infected.value:,.0f} were infected "
        f"({infected.low:,.0f} to {infected.high:,.0f}), "
        f"{unseen.value:,.0f} of them with no positive test or diagnosis."
    )
    _print_people(people, as_json, heading)


@app.command()
def plan(
    tests: Annotated[
        int | None, typer.Option(min=0, show_default="the ship's tests_per_day")
    ] = None,
    kind: Annotated[str | None, typer.Option(show_default="the profile's first")] = None,
    quarantine: Annotated[int, typer.Option(min=0, help="Places in quarantine tomorrow.")] = 0,
    on: OnOption = None,
    disease: DiseaseOption = None,
    folder: ShipOption = HERE,
    as_json: JsonOption = False,
) -> None:
    """Whom to test today, and whom to quarantine tomorrow."""
    import numpy as np

    from pratique_gateway.clock import to_date
    from pratique_gateway.estimates.ranking import Ranking
    from pratique_gateway.history.command import preferences

    with inferring(folder, disease, on) as inference:
        counts, ranking = inference.counts, Ranking(inference)
        budget = (
            preferences(counts.ship).daily_tests(len(counts.aboard)) if tests is None else tests
        )
        # A disease with no test can still be quarantined.
        only_quarantine = quarantine and not (tests or kind or counts.profile.tests)
        chosen = np.empty(0, int) if only_quarantine else ranking.to_test(budget, kind)
        to_test = ranking.describe(chosen)
        to_quarantine = ranking.describe(ranking.to_quarantine(quarantine, chosen, kind))
        look_at(counts.ship, "the test list")
    if as_json:
        lists = {"test": to_test, "quarantine": to_quarantine}
        print_json([p | {"action": action} for action, people in lists.items() for p in people])
        return
    if to_test or not quarantine:
        _print_people(to_test, False, f"To test on {to_date(counts.day)}, the most useful first.")
    if quarantine:
        heading = f"To quarantine on {to_date(counts.day + 1)}, the most useful first."
        _print_people(to_quarantine, False, "\n" * bool(to_test) + heading)


@app.command()
def trace(
    code: Annotated[str | None, typer.Argument(metavar="[ID]")] = None,
    on: OnOption = None,
    disease: DiseaseOption = None,
    folder: ShipOption = HERE,
    as_json: JsonOption = False,
) -> None:
    """One person's likely sources and onward infections; or the places where it spreads."""
    from pratique_gateway.estimates.ranking import Ranking
    from pratique_gateway.history.people import person_called

    with inferring(folder, disease, on) as inference:
        ranking = Ranking(inference)
        if code:
            who = person_called(inference.counts.ship, code)
            look_at(inference.counts.ship, "likely sources", code)
            mates = ranking.describe(ranking.berth_mates(who))
            found: dict[str, Any] = ranking.trace(who) | {"berth_mates": mates}
        else:
            found = ranking.transmissions()
    if as_json:
        print_json(found)
    elif code:
        _print_links(found)
    else:
        _print_places(found)


def _print_places(found: dict[str, dict[str, float]]) -> None:
    places = [(n, kind, name) for kind, counts in found.items() for name, n in counts.items()]
    rows = [
        (name, kind.replace("_", " "), f"{n:.1f}")
        for n, kind, name in sorted(places, reverse=True)[:_SHOWN]
        if round(n, 1)
    ]
    if rows:
        print_table(["where", "", ">infections passed"], rows)
    else:
        results.print("No infection is likely to have passed in any one place on record.")


def _print_links(found: dict[str, Any]) -> None:
    _print_people([found], False, "This person")
    for side, heading in (
        ("sources", "May have caught it from"),
        ("onward", "May have passed it to"),
    ):
        nobody = ": no likely contact is on record." * (not found[side])
        results.print(f"\n{heading}{nobody}", style="bold")
        rows = [
            (
                _who(p),
                percent(p["chance"]),
                percent(p["probability"]),
                round(p["minutes"]),
                ", ".join(d[5:] for d in p["dates"]),
            )
            for p in found[side][:_SHOWN]
        ]
        if rows:
            print_table(["id", ">chance of that", ">infected now", ">minutes", "days"], rows)
    if mates := found["berth_mates"]:
        _print_people(mates[:_SHOWN], False, "\nShares berthing with")
