"""`pratique bench voyage`."""

from typing import Annotated

import typer

from pratique_gateway.errors import InputError
from pratique_tools.cli.output import notices, print_json, print_table, results

CrewOption = Annotated[
    int, typer.Option(min=120, max=8000, help="For voyage: people, each with a connection.")
]
DaysOption = Annotated[int, typer.Option(min=1, max=120, help="For voyage: its length.")]
LargeCrewOption = Annotated[
    int,
    typer.Option(min=0, max=100_000, help="For voyage: a second ship, for two days. 0 for none."),
]
LEFT_OUT = "Left out voyage, which takes up to half an hour. Run `pratique bench voyage` for it."


def bench_voyage(crew: int, days: int, large_crew: int, as_json: bool) -> None:
    """Exits 1 if anything was lost, differs from the tally, or was refused by the page."""
    from pratique_tools.bench import voyage
    from pratique_tools.bench.voyage import text

    if 0 < large_crew < crew:
        raise InputError("--large-crew must be at least --crew, or 0.")
    report = voyage.run(crew, days, large_crew, notices.print)
    if as_json:
        print_json(report)
    else:
        for ship in filter(None, [report["voyage"], report["large"]]):
            print_table(text.DAY_HEADINGS, text.day_rows(ship))
            results.print("The last four columns are peak resident MB.")
            results.print(*text.ship_lines(ship), "", sep="\n")
        results.print(*text.storm_lines(report["storm"]), sep="\n")
        results.print(*(f"Short of its target: {what}." for what in report["shortfalls"]), sep="\n")
        faults = "; ".join(report["faults"])
        results.print(f"Wrong: {faults}." if faults else "Everything matches the tally.")
    if report["faults"]:
        raise typer.Exit(1)
