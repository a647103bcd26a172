"""`pratique watchlist`: what a matcher's scores say of people, and of the matcher."""

from dataclasses import asdict
from math import isfinite
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from pratique_gateway.errors import InputError
from pratique_tools.cli.models import score_options as given
from pratique_tools.cli.output import JsonOption, percent, print_json, print_table, results

if TYPE_CHECKING:
    from pratique_gateway.watchlist.evaluation import Errors, Method
    from pratique_tools.cli.models.plots import Plot

app = typer.Typer(help="Doddington's categories and two-phase error rates.", no_args_is_help=True)

_KINDS = {
    "sheep": ("sheep", "."),
    "goats": ("goats", "G"),
    "wolves_lambs": ("wolves/lambs", "W"),
    "unknown": ("unknown", ""),
}
_MOST_IDS_SHOWN = 40


def _svg(path: Path | None) -> Path | None:
    if path and path.suffix.lower() != ".svg":
        raise InputError(f"{path}: name an .svg file.")
    return path


PlotOption = Annotated[
    Path | None, typer.Option("--output", "-o", callback=_svg, help="Draw it to this SVG file.")
]


@app.command()
def zoo(
    scores: Annotated[Path, typer.Argument(help="A row for each comparison, or a matrix.")],
    detector: Annotated[
        int, typer.Option("--type", min=1, max=3, help="1: deviation. 2: rank. 3: error rate.")
    ] = 1,
    robust: Annotated[bool, typer.Option("--robust", help="Type 1: by median and MAD.")] = False,
    threshold: Annotated[
        float | None,
        typer.Option(metavar="T", help="Type 3: flag above this share of errors. Default: 0.5."),
    ] = None,
    accept: Annotated[
        float | None,
        typer.Option(metavar="SCORE", help="Type 3: a match. Default: at the equal error rate."),
    ] = None,
    output: PlotOption = None,
    mapped: given.MapOption = None,
    columns: given.ColumnsOption = None,
    missing: given.MissingOption = None,
    is_distance: given.DistanceOption = None,
    sheet: given.SheetOption = None,
    as_json: JsonOption = False,
) -> None:
    """Sort people into sheep, goats and wolves/lambs, and draw the zoo plot."""
    from pratique_gateway.views.technician.zoo import zoo_report

    if (robust and detector != 1) or (detector != 3 and (threshold, accept) != (None, None)):
        raise InputError("--robust goes with --type 1, and --threshold and --accept with --type 3.")
    if threshold is not None and not 0 <= threshold < 1:
        raise InputError(
            "--threshold is a share of a person's comparisons, from 0 to below 1. "
            "Give the score that makes a match with --accept."
        )
    if accept is not None and not isfinite(accept):
        raise InputError("--accept must be a number.")
    [table] = given.read_tables([scores], mapped, columns, missing, is_distance, sheet)
    report = zoo_report(table, detector, robust, 0.5 if threshold is None else threshold, accept)
    plot = _zoo_plot(report, scores.name)
    if output:
        plot.save(output)
    if as_json:
        print_json(report)
        return
    people = len(table.ids)
    print_table(
        ["category", ">people", ">share", "ids"],
        (
            (name, len(ids), percent(len(ids) / people), "" if kind == "sheep" else _some(ids))
            for kind, (name, _) in _KINDS.items()
            for ids in [report[kind]]
        ),
    )
    results.print(report["rule"] + "\n")
    if not output:
        plot.show()


def _some(ids: list[str]) -> str:
    return ", ".join(ids[:_MOST_IDS_SHOWN]) + ", ... (--json has all)" * (
        len(ids) > _MOST_IDS_SHOWN
    )


def _zoo_plot(report: dict[str, Any], name: str) -> "Plot":
    from pratique_tools.cli.models.plots import Plot, Series, linear_axis

    points = {row["id"]: (row["genuine"], row["impostor"]) for row in report["people"]}
    points = {person: point for person, point in points.items() if None not in point}
    series = [
        Series(label, mark, [points[person] for person in ids], ids)
        for kind, (label, mark) in _KINDS.items()
        if mark
        for ids in [[person for person in report[kind] if person in points]]
    ]
    x, y = (
        linear_axis(f"mean {side} {report['measure']}", [point[n] for point in points.values()])
        for n, side in enumerate(("genuine", "impostor"))
    )
    return Plot(f"Zoo plot of {name}, type {report['type']}", x, y, series)


@app.command()
def evaluate(
    first: given.FirstPhase,
    second: given.SecondPhase = None,
    false_accepts: given.FalseAccepts = given.FALSE_ACCEPTS,
    false_alarms: given.FalseAlarms = given.FALSE_ALARMS,
    output: PlotOption = None,
    mapped: given.MapOption = None,
    columns: given.ColumnsOption = None,
    missing: given.MissingOption = None,
    is_distance: given.DistanceOption = None,
    sheet: given.SheetOption = None,
    as_json: JsonOption = False,
) -> None:
    """One phase against two: error rates and DET curves, on people left out of the fitting."""
    from pratique_gateway.watchlist import evaluation

    tables = given.read_tables([first, second], mapped, columns, missing, is_distance, sheet)
    people = evaluation.shared_people(*tables)
    if second:
        rounds = iter([(tables[0].square(people), tables[1].square(people))])
    else:
        rounds = evaluation.rotations(tables[0])
    methods = evaluation.evaluate(rounds, false_accepts, false_alarms)
    plot = _det_plot(methods)
    if output:
        plot.save(output)
    if as_json:
        rates = {"false_accepts": false_accepts, "false_alarms": false_alarms}
        print_json({"people": len(people), **rates, "methods": list(map(asdict, methods))})
        return
    for title, errors, names, rate in (
        ("Verification", [m.verification for m in methods], ("rejects", "accepts"), false_accepts),
        ("Watchlist", [m.watchlist for m in methods], ("misses", "alarms"), false_alarms),
    ):
        results.print(
            f"{title} at {100 * rate:g}% false {names[1]}: {errors[0].genuine:,} genuine and "
            f"{errors[0].impostors:,} other trials"
        )
        print_table(
            ["method", f">{names[0]}", ">95% interval", f">trained: {names[0]}", f">{names[1]}"],
            ((method.name, *_figures(row)) for method, row in zip(methods, errors, strict=True)),
        )
        results.print()
    results.print(
        "Trained: with the threshold set on the other half of the people, as a ship must.\n"
    )
    if not output:
        plot.show()


def _figures(errors: "Errors") -> tuple[str, str, int, str]:
    from pratique_gateway.epi.rates import Interval, proportion

    share = proportion(errors.misses, errors.genuine)
    assert isinstance(share, Interval)
    return (
        f"{errors.misses:,} ({percent(share.value)})",
        f"{percent(share.low)} to {percent(share.high)}",
        errors.trained_misses,
        percent(errors.trained_false_accepts / errors.impostors, 2),
    )


def _det_plot(methods: "list[Method]") -> "Plot":
    from pratique_tools.cli.models.plots import Plot, Series, rate_axis

    x, y = (
        rate_axis(title, [point[n] for method in methods for point in method.det])
        for n, title in enumerate(("false accepts", "false rejects"))
    )
    marks = zip(methods, "1234zls#", strict=True)
    return Plot("DET curves of verification", x, y, [Series(m.name, c, m.det) for m, c in marks])
