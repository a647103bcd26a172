"""The captain's commands: the daily report, what-ifs and the drill."""

from pathlib import Path
from typing import Annotated

import typer

from pratique_gateway.errors import InputError
from pratique_tools.cli.bridge.scenarios import LiveOption, ScenarioOption, report_scenario
from pratique_tools.cli.options import (
    HERE,
    DiseaseOption,
    OnOption,
    ShipOption,
    now,
    open_ship,
    parse_day,
    parse_list,
)
from pratique_tools.cli.output import JsonOption, notices, print_json
from pratique_tools.cli.sick_bay.figures import ShownDiseaseOption, counts_for
from pratique_tools.cli.sick_bay.tracing import inferring

app = typer.Typer()


@app.command()
def report(
    output: Annotated[
        Path | None,
        typer.Option("-o", "--output", metavar="FILE", help="Write one HTML file, to print."),
    ] = None,
    scenario: ScenarioOption = None,
    live: LiveOption = False,
    on: OnOption = None,
    disease: ShownDiseaseOption = None,
    folder: ShipOption = HERE,
    as_json: JsonOption = False,
) -> None:
    """The captain's daily report, or one of the Roosevelt study's four."""
    if scenario is not None or live:
        report_scenario(scenario, live, output, on, disease, folder, as_json)
        return
    from pratique_gateway.estimates.current import current_estimates
    from pratique_gateway.views.bridge.daily import daily_report
    from pratique_tools.cli.bridge.report_text import print_report

    if output and output.suffix.lower() not in (".html", ".htm", ""):
        raise InputError(f"{output}: the report is HTML, so name an .html file.")
    with open_ship(folder) as ship, notices.status("Weighing the evidence"):
        utc_offset_s = ship.clock().utc_offset_s(now(ship))
        counts = counts_for(ship, disease, on, worst=True)
        profile, day = counts.profile, counts.day
        people, outlook = current_estimates(ship, profile, day, now(ship))
        shown = daily_report(ship, profile, day, now(ship), people, outlook, on is None)
    if output:
        from pratique_gateway.views.html import report_file

        try:
            output.write_text(report_file(shown, utc_offset_s), encoding="utf-8")
        except OSError as error:
            raise InputError(f"{output}: {error.strerror}.") from error
        notices.print(f"Wrote {output}.", soft_wrap=True)
    if as_json:
        print_json(shown)
    elif not output:
        print_report(shown, utc_offset_s)


@app.command()
def whatif(
    measure: Annotated[
        list[str] | None,
        typer.Option(metavar="NAME", help="Repeatable. With none, all are ranked."),
    ] = None,
    since: Annotated[
        str | None, typer.Option(metavar="DATE", help="Had we ordered it then.")
    ] = None,
    days: Annotated[
        int | None, typer.Option(min=1, help="How far ahead.", show_default="14")
    ] = None,
    on: OnOption = None,
    disease: ShownDiseaseOption = None,
    folder: ShipOption = HERE,
    as_json: JsonOption = False,
) -> None:
    """Forecast the infections with and without a measure."""
    from pratique_gateway.decisions.forecast import DAYS
    from pratique_gateway.estimates.outlook import compare, ranked
    from pratique_gateway.words import choose
    from pratique_tools.cli.bridge.report_text import print_advice, print_what_if

    with inferring(folder, disease, on, worst=True) as inference:
        first, known = parse_day(inference.counts.ship, since), inference.counts.profile.measures
        names = [choose(name, known, "measure") for name in parse_list(measure)]
        if since and not names:
            raise InputError("--since asks what an order would have done. Name it with --measure.")
        if standing := [name for name in names if name in inference.records.measures_since]:
            notices.print(f"Already in force, and so in the baseline: {', '.join(standing)}.")
        profile = inference.counts.profile
        shown = compare(inference, names, days or DAYS, first)
        shown["disease"] = profile.name
        if not names:
            shown["advice"] = ranked(inference, days or DAYS)
    if as_json:
        print_json(shown)
        return
    print_what_if(shown, profile.title)
    if not names:
        print_advice(shown["advice"], days or DAYS)


@app.command()
def drill(
    cases: Annotated[int, typer.Option(min=1, help="Infected on the first day.")] = 3,
    days: Annotated[int, typer.Option(min=1)] = 28,
    disease: DiseaseOption = None,
    folder: ShipOption = HERE,
    as_json: JsonOption = False,
) -> None:
    """Simulate an outbreak on this ship, to see the tests and beds that it would need."""
    from pratique_gateway.estimates import outlook
    from pratique_tools.cli.bridge.report_text import print_drill

    with inferring(folder, disease, None) as inference:
        shown = outlook.drill(inference, cases, days)
    (print_json if as_json else print_drill)(shown)
