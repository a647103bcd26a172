"""`pratique bench`."""

from dataclasses import asdict
from enum import StrEnum
from pathlib import Path
from typing import Annotated

import typer

from pratique_gateway.errors import InputError, UnavailableError
from pratique_tools.bench.result import Result
from pratique_tools.cli.models import bench_voyage
from pratique_tools.cli.output import JsonOption, notices, print_json, print_table, results


class Benchmark(StrEnum):
    INFERENCE = "inference"
    INGEST = "ingest"
    RECORDS = "records"
    TRACING = "tracing"
    CONTAINMENT = "containment"
    FORECAST = "forecast"
    CALIBRATION = "calibration"
    BRIDGE = "bridge"
    PROXIMITY = "proximity"
    WATCHLIST = "watchlist"
    NODE = "node"
    VOYAGE = "voyage"


def bench(
    name: Annotated[Benchmark | None, typer.Argument(help="Default: all but voyage.")] = None,
    network: Annotated[
        list[Path] | None,
        typer.Option(exists=True, help="For inference: a network file, or a folder of them."),
    ] = None,
    crew: bench_voyage.CrewOption = 4800,
    days: bench_voyage.DaysOption = 30,
    large_crew: bench_voyage.LargeCrewOption = 50_000,
    as_json: JsonOption = False,
) -> None:
    """Time each benchmark beside its peer, in one run."""
    from pratique_tools.bench.own_process import run_apart

    if name is Benchmark.VOYAGE:
        bench_voyage.bench_voyage(crew, days, large_crew, as_json)
        return
    lines, failed = [], []
    for chosen in [name] if name else Benchmark:
        if chosen is Benchmark.VOYAGE:
            notices.print(bench_voyage.LEFT_OUT)
            continue
        arguments = [network or []] if chosen is Benchmark.INFERENCE else []
        try:
            with notices.status(f"Timing {chosen}"):
                found = run_apart(chosen.value, *arguments)
        except Exception as error:
            if name or isinstance(error, InputError):
                raise
            if isinstance(error, UnavailableError):
                notices.print(f"Skipped {chosen}. {error}")
            else:
                notices.print(f"{chosen} failed: {error!r}")
                failed.append(chosen)
            continue
        lines += [{"benchmark": chosen, **asdict(line)} for line in found]
        if found and not as_json:
            _print_results(chosen, found)
    if as_json:
        print_json(lines)
    if failed:
        notices.print(f"Failed: {', '.join(failed)}. Run one by its name to see where.")
        raise typer.Exit(1)


def _print_results(heading: str, lines: list[Result]) -> None:
    rows = (
        (
            line.name,
            _figure(line.ours),
            _figure(line.peer),
            line.unit,
            _figure(line.ratio),
            _figure(line.target) if line.target else "-",
            "" if line.ratio >= line.target else "MISSED",
        )
        for line in lines
    )
    print_table([heading, ">ours", ">peer", "unit", ">ratio", ">target", ">"], rows)
    results.print()


def _figure(value: float) -> str:
    return f"{value:,.0f}" if abs(value) >= 100 else f"{value:.3g}"
