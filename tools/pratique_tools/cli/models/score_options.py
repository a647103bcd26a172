"""Options of the commands that read tables of match scores."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from pratique_gateway.errors import InputError
from pratique_tools.cli.options import parse_list, parse_pairs
from pratique_tools.cli.output import notices, printable

if TYPE_CHECKING:
    from pratique_gateway.watchlist.scores import ScoreTable


def _rate(value: float) -> float:
    if not 1e-9 <= value <= 0.5:
        raise InputError(
            f"A target rate is a fraction from 1e-09 to 0.5, such as 0.01, not {value:g}."
        )
    return value


FirstPhase = Annotated[Path, typer.Argument(help="Phase I's scores, as people walk up.")]
SecondPhase = Annotated[
    Path | None, typer.Argument(help="Phase II's, as they show an ID. Default: the same matcher.")
]
MapOption = Annotated[
    list[str] | None,
    typer.Option("--map", metavar="FIELD=COLUMN", help="probe, gallery, score, or a ..._sample."),
]
ColumnsOption = Annotated[
    list[str] | None, typer.Option(metavar="NAMES", help="For a file with no headings.")
]
MissingOption = Annotated[list[str] | None, typer.Option(metavar="VALUE", help="Means no score.")]
SheetOption = Annotated[str | None, typer.Option(help="Of a workbook.")]
DistanceOption = Annotated[
    bool | None, typer.Option("--distance/--similarity", help="Default: as the scores show.")
]
FalseAccepts = Annotated[
    float,
    typer.Option(callback=_rate, help="The share of impostors who may pass for an ID's owner."),
]
FalseAlarms = Annotated[
    float, typer.Option(callback=_rate, help="The share of unlisted people who may be referred.")
]
FALSE_ACCEPTS, FALSE_ALARMS = 0.001, 0.01


def read_tables(
    paths: list[Path | None],
    mapped: list[str] | None,
    columns: list[str] | None,
    missing: list[str] | None,
    is_distance: bool | None,
    sheet: str | None,
) -> "list[ScoreTable]":
    from pratique_gateway.files.scores import ScoreOptions, read_scores

    fields = parse_pairs(mapped, "FIELD=COLUMN")
    options = ScoreOptions(fields, parse_list(columns), missing or (), is_distance, sheet)
    tables = []
    for path in filter(None, paths):
        table, notes = read_scores(path, options)
        tables.append(table)
        for note in notes:
            notices.print(printable(f"{path.name}: {note}"))
    return tables
