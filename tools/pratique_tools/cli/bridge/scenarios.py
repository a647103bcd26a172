"""`pratique report --scenario`: the Roosevelt study's four reports, in its layout."""

from pathlib import Path
from typing import Annotated, Any

import typer

from pratique_gateway.errors import InputError
from pratique_tools.cli.options import now, open_ship
from pratique_tools.cli.output import (
    notices,
    percent,
    print_json,
    print_sections,
    print_table,
    results,
)
from pratique_tools.cli.sick_bay.figures import counts_for

Document = dict[str, Any]

ScenarioOption = Annotated[
    int | None,
    typer.Option(
        metavar="1..4",
        help="A report of the Roosevelt study: 1 prevention, 2 symptoms, 3 who is vulnerable, "
        "4 the infection rate. It needs no ship.",
    ),
]
LiveOption = Annotated[
    bool, typer.Option("--live", help="Ask the scenario's question about this ship's crew.")
]


def report_scenario(
    scenario: int | None,
    live: bool,
    output: Path | None,
    on: str | None,
    disease: str | None,
    folder: Path,
    as_json: bool,
) -> None:
    if scenario is None:
        raise InputError("--live goes with --scenario. The daily report is always this ship's.")
    if output:
        raise InputError("-o writes the daily report. A scenario prints as text, or with --json.")
    if live:
        from pratique_tools.roosevelt.reports.live import live_report

        with open_ship(folder) as ship, notices.status("Weighing the evidence"):
            counts = counts_for(ship, disease, on, worst=True)
            report = live_report(scenario, counts, now(ship), on is None)
    elif on or disease:
        raise InputError("--on and --disease are about a ship. Add --live.")
    else:
        from pratique_tools.roosevelt.reports.study import study_report

        report = study_report(scenario)
    (print_json if as_json else print_scenario)(report)


def print_scenario(report: Document) -> None:
    results.print(f"Report {report['scenario']}: {report['title']}", style="bold")
    aboard = f"{report['ship']}, {report['population']:,} aboard"
    print_sections(
        {
            "Ship": [", ".join(filter(None, [aboard, report.get("disease"), report["date"]]))],
            "Warning level": [report["warning_level"].upper()],
            "Specification": [report["specification"]],
            "EMC status": [f"{report['phase'].capitalize()}. {report['status']}"],
        }
    )
    if report["table"]["rows"]:
        _print_reasoning(report["table"])
    results.print()
    fatality = report["fatality"]
    print_sections(
        {
            "Advice": [order["title"] for order in report["advice"]]
            or ["No further order is worth its cost."],
            "Fatality": [
                *map(_deaths, fatality["among"]),
                f"At {_share(fatality['rate'])} of infections. {fatality['basis']}",
            ],
            "Tests": [_reliability(test) for test in report["test_reliability"]],
            "Grade": [f"{report['grade']}: {report['grade_meaning']}."],
            "Notes": report["notes"],
        }
    )


def _print_reasoning(table: Document) -> None:
    results.print(f"\nDSS reasoning: {table['caption']}", style="bold")
    headings, columns = [""], [[row["label"] for row in table["rows"]]]
    for number, column in enumerate(table["columns"]):
        cells = [row["cells"][number] for row in table["rows"]]
        headings.append(column["title"])
        columns.append([_figure(cell, column["unit"]) for cell in cells])
        if any("printed" in cell for cell in cells):
            headings.append(">paper")
            columns.append([percent(cell.get("printed"), 0) for cell in cells])
    print_table(headings, zip(*columns, strict=True))


def _figure(cell: Document, unit: str) -> str:
    if cell["value"] is None:
        return "-"
    write = {"people": "{:,}".format, "ratio": "{:.1f}".format, "fraction": _share}[unit]
    if "low" not in cell:
        return write(cell["value"])
    return f"{write(cell['value'])} ({write(cell['low']).rstrip('%')}-{write(cell['high'])})"


def _share(fraction: float) -> str:
    """With more decimals towards either end, where they matter."""
    margin = min(fraction, 1 - fraction)
    return percent(fraction, sum(0 < margin < edge for edge in (0.1, 0.01, 0.001)))


def _deaths(among: Document) -> str:
    return (
        f"Among {among['who']}: {among['expected_deaths']:,.2f} deaths expected, "
        f"{_share(among['chance_of_a_death'])} chance of any."
    )


def _reliability(test: Document) -> str:
    return (
        f"{test['kind']}, at {_share(test['prevalence'])} infected: a positive is right "
        f"{_share(test['positive_predictive_value'])} of the time, and a negative "
        f"{_share(test['negative_predictive_value'])}. Risk from 1 to 4: {test['risk']:.2f} "
        f"({test['risk_infected']:.2f} if infected, {test['risk_healthy']:.2f} if not)."
    )
