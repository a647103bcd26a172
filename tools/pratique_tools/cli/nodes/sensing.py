"""`pratique coverage` and `pratique compartments`."""

from dataclasses import asdict

import typer

from pratique_tools.cli.options import (
    HERE,
    DiseaseOption,
    ShipOption,
    now,
    open_ship,
    parse_day,
)
from pratique_tools.cli.output import JsonOption, percent, print_json, print_table, results

app = typer.Typer()

_LEAST_COVERED_SHOWN = 20


@app.command()
def coverage(
    on: str = typer.Option("yesterday", "--on", metavar="DATE", help="The day to show."),
    folder: ShipOption = HERE,
    as_json: JsonOption = False,
) -> None:
    """How much of a day each person's badge was at work, and what could not be dated."""
    from pratique_gateway.counts.coverage import day_summary

    with open_ship(folder) as ship:
        day = parse_day(ship, on)
        summary = day_summary(ship, ship.clock().day(now(ship)) if day is None else day)
    if as_json:
        print_json(summary)
        return
    people = summary["people"]
    results.print(
        f"{summary['date']}: badges covered {percent(summary['mean_share'], 0)} of the day, over "
        f"{len(people):,} aboard. The rest is unknown, not free of contacts."
    )
    rows = (
        (person["id"], percent(person["share"], 0), f"{person['folded_minutes']:,.0f}")
        for person in people[:_LEAST_COVERED_SHOWN]
    )
    print_table(["least covered", ">covered", ">folded minutes"], rows)
    results.print(f"Undated records: {summary['undated_records']:,}")
    if reports := summary["undated_reports"]:
        print_table(
            ["undated report by", "at or before", "of"],
            ((" or ".join(r["ids"]), r["at_or_before"], r["text"]) for r in reports),
        )


@app.command()
def compartments(
    disease: DiseaseOption = None, folder: ShipOption = HERE, as_json: JsonOption = False
) -> None:
    """Occupancy, air and risk in each compartment that has a bay sensor."""
    from pratique_gateway.counts.compartments import compartments as summarise
    from pratique_gateway.counts.status import status

    with open_ship(folder) as ship:
        time = now(ship)
        figures = status(ship, ship.profile(disease), ship.clock().day(time), time)
        found = summarise(ship, figures["ipr"], time)
    if as_json:
        print_json([asdict(compartment) for compartment in found])
    elif not found:
        results.print("No compartment has a bay sensor.")
    else:
        rows = (
            (
                c.name,
                f"{c.sensors_heard} of {c.sensors}",
                c.visitors,
                c.occupancy,
                c.co2_ppm,
                c.air,
                c.level,
            )
            for c in found
        )
        print_table(
            ["compartment", "sensors heard", ">visitors", ">there now", ">CO2 ppm", "air", "risk"],
            (["-" if cell is None else cell for cell in row] for row in rows),
        )
