"""`pratique import`."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from enum import StrEnum
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from pratique_gateway.errors import InputError
from pratique_tools.cli.options import (
    HERE,
    DiseaseOption,
    ShipOption,
    now,
    open_ship,
    operator,
    parse_list,
    parse_pairs,
    parse_when,
)
from pratique_tools.cli.output import JsonOption, notices, print_json, printable, results

if TYPE_CHECKING:
    from pratique_gateway.imports.report import ImportReport

_LISTED = 10


class Kind(StrEnum):
    ROSTER = "roster"
    LOGBOOK = "logbook"
    CASES = "cases"
    COUNTS = "counts"
    SYMPTOMS = "symptoms"
    TESTS = "tests"
    ORDERS = "orders"
    CONTACTS = "contacts"


def _option(metavar: str, text: str) -> Any:
    return typer.Option(metavar=metavar, help=text)


def import_(
    kind: Kind,
    file: Annotated[Path, typer.Argument(help="CSV, TSV, gzip or xlsx.")],
    dry_run: Annotated[bool, typer.Option("--dry-run", help="Change nothing.")] = False,
    map: Annotated[
        list[str] | None, _option("FIELD=COLUMN", "A heading that is not understood. Repeatable.")
    ] = None,
    columns: Annotated[str | None, _option("NAMES", "For a file with no headings.")] = None,
    sheet: Annotated[str | None, _option("NAME", "Which sheet of a workbook.")] = None,
    start: Annotated[str | None, _option("DATE", "What 0 means, if times are numbers.")] = None,
    time_unit: Annotated[str | None, _option("UNIT", "What 1 means: days, s, 5min.")] = None,
    year: Annotated[int | None, _option("N", "For dates with no year: the first's.")] = None,
    date_order: Annotated[str | None, _option("dmy|mdy", "For dates like 03/04/2026.")] = None,
    missing: Annotated[
        list[str] | None, _option("VALUE", "A code that means no value. Repeatable.")
    ] = None,
    add_people: Annotated[
        bool, typer.Option("--add-people", help="Take ids that are not on the roster.")
    ] = False,
    replace: Annotated[
        bool, typer.Option("--replace", help="This file corrects an earlier one.")
    ] = False,
    test: Annotated[
        list[str] | None, _option("NAME=DISEASE", "What a test is for. Repeatable.")
    ] = None,
    read: Annotated[
        list[str] | None,
        _option("COLUMN:TEXT=MEANING", "A wording that is not understood. Repeatable."),
    ] = None,
    detail: Annotated[
        list[str] | None, _option("COLUMN", "Keep it only as a detail of each person. Repeatable.")
    ] = None,
    passengers: Annotated[
        list[str] | None, _option("VALUES", "The roles that mean a passenger. All others are crew.")
    ] = None,
    case_if: Annotated[
        str | None, _option("EXPRESSION", "Cases: who is one, as 'diarrhoea or vomiting'.")
    ] = None,
    population: Annotated[
        list[str] | None, _option("[GROUP=]N", "Cases, counts: how many are aboard. Repeatable.")
    ] = None,
    group: Annotated[
        list[str] | None, _option("NAME=COLUMN", "Counts: a group's new cases. Repeatable.")
    ] = None,
    since: Annotated[str | None, _option("DATE", "Roster: the day from which it holds.")] = None,
    disembark_absent: Annotated[
        bool, typer.Option("--disembark-absent", help="Roster: whoever is not in it has left.")
    ] = False,
    within: Annotated[float | None, _option("METRES", "Contacts given as distances.")] = None,
    steps_a_day: Annotated[
        int | None, _option("N", "Contacts at numbered steps that skip the nights.")
    ] = None,
    over: Annotated[str | None, _option("FROM..TO", "Contacts given with no times.")] = None,
    disease: DiseaseOption = None,
    folder: ShipOption = HERE,
    as_json: JsonOption = False,
) -> None:
    """Bring in a roster, a sick list, a lab sheet or any other table."""
    from pratique_gateway.actions.change import validated
    from pratique_gateway.imports.options import ImportOptions
    from pratique_gateway.imports.run import import_file

    with open_ship(folder) as ship:
        span = over and [parse_when(ship, end) for end in over.split("..")]
        fields = {
            "dry_run": dry_run,
            "disease": disease,
            "sheet": sheet,
            "map": parse_pairs(map, "FIELD=COLUMN"),
            "columns": _names(columns),
            "missing": [value.strip() for value in missing or []],
            "start": parse_when(ship, start),
            "time_unit": time_unit,
            "year": year,
            "date_order": date_order and date_order.lower(),
            "add_people": add_people,
            "replace": replace,
            "test": _named(test, "NAME=DISEASE"),
            "read": _named(read, "COLUMN:TEXT=MEANING"),
            "detail": detail or [],
            "passengers": parse_list(passengers),
            "case_if": case_if,
            "population": _populations(population or []),
            "group": [parse_pairs([text], "NAME=COLUMN").popitem() for text in group or []],
            "within": within,
            "steps_a_day": steps_a_day,
            "over": (span * 2 if len(span) == 1 else span) if span else None,
            "since": parse_when(ship, since),
            "disembark_absent": disembark_absent,
        }
        options = validated(ImportOptions, fields)
        with _progress_bar(file.name) as progress:
            report = import_file(
                ship, kind.value, file, options, operator(), now(ship), progress=progress
            )
    if as_json:
        print_json(report.document())
    else:
        _print_report(report)


def _names(text: str | None) -> list[str]:
    """An empty name keeps its place."""
    return [name.strip() for name in text.split("," if "," in text else None)] if text else []


def _named(texts: list[str] | None, form: str) -> dict[str, str]:
    """Parted at the last equals sign, since a cell such as `Ct=22` may have one of its own."""
    pairs = [text.rpartition("=") for text in texts or []]
    for name, _, meaning in pairs:
        if not name.strip():
            raise InputError(f"{meaning!r} is not of the form {form}.")
    return {name.strip(): meaning for name, _, meaning in pairs}


def _populations(texts: list[str]) -> dict[str | None, str]:
    grouped = parse_pairs(parse_list(t for t in texts if "=" in t), "GROUP=N")
    whole = {text.replace(",", "") for text in texts if "=" not in text}
    if len(whole) > 1:
        raise InputError("--population is given twice. For groups, write GROUP=N.")
    return dict([*((None, people) for people in whole), *grouped.items()])


@contextmanager
def _progress_bar(name: str) -> Iterator[Callable[[float], None]]:
    from rich.progress import BarColumn, Progress, TaskProgressColumn, TextColumn

    columns = TextColumn("{task.description}", markup=False), BarColumn(), TaskProgressColumn()
    with Progress(
        *columns, console=notices, transient=True, disable=not notices.is_terminal
    ) as bar:
        task = bar.add_task(printable(name), total=1)
        yield lambda share: bar.update(task, completed=share)


def _print_report(report: "ImportReport") -> None:
    lines = [
        f"{report.file}: {report.rows:,} rows. {report.added:,} added, {report.updated:,} updated, "
        f"{report.unchanged:,} unchanged, {len(report.skipped):,} skipped.",
        *(f"  {field}: {headings}" for field, headings in _by_reading(report.columns).items()),
        *(
            f"In {heading}, read as {reading}: {values}"
            for heading, readings in report.values.items()
            for reading, values in _by_reading(readings).items()
        ),
        *_details("changed", report.details_changed),
        *_details("erased", report.details_erased),
        *(f"Skipped row {row}: {why}." for row, why in report.skipped.first(_LISTED).items()),
    ]
    if len(report.skipped) > _LISTED:
        lines.append(f"And {len(report.skipped) - _LISTED:,} more, which --json lists.")
    if report.absent:
        lines.append(f"Aboard, but not in this roster: {_some(report.absent)}.")
    lines += report.notes
    if report.dry_run:
        lines.append("This was a dry run: nothing was changed.")
    elif report.change:
        lines.append(f"To take it back: pratique undo {report.change}")
    for line in lines:
        results.print(printable(line), soft_wrap=True)


def _by_reading(readings: dict[str, str]) -> dict[str, str]:
    """The texts that were read in each way, listed."""
    texts: dict[str, list[str]] = {}
    for text, reading in readings.items():
        texts.setdefault(reading, []).append(text)
    return {reading: _some(alike) for reading, alike in texts.items()}


def _details(fate: str, people: dict[str, int]) -> list[str]:
    counts = [f"{heading} for {count:,}" for heading, count in people.items()]
    return [f"Details {fate}: {', '.join(counts)}."] if counts else []


def _some(names: list[str]) -> str:
    more = f" and {len(names) - _LISTED:,} more" * (len(names) > _LISTED)
    return ", ".join(names[:_LISTED]) + more
