"""`pratique demo`."""

from enum import StrEnum
from pathlib import Path
from typing import Annotated

import typer

from pratique_tools.cli.output import JsonOption


class RadioKind(StrEnum):
    NOISY = "noisy"
    PERFECT = "perfect"


def demo(
    crew: Annotated[
        int | None, typer.Option(min=2, max=10_000, help="People aboard.", show_default="120")
    ] = None,
    days: Annotated[
        int | None, typer.Option(min=1, max=365, show_default="28, or the whole recording")
    ] = None,
    seed: Annotated[int, typer.Option(min=0, help="The same seed gives the same voyage.")] = 1,
    contacts: Annotated[
        Path | None, typer.Option(exists=True, dir_okay=False, help="Replay recorded contacts.")
    ] = None,
    radio: Annotated[
        RadioKind | None, typer.Option(show_default="noisy, but perfect for a recording")
    ] = None,
    keep: Annotated[
        Path | None, typer.Option(help="Keep the ship's folder here, for the other commands.")
    ] = None,
    port: Annotated[
        int, typer.Option(min=0, max=65535, help="The page's. 0 picks a free one.")
    ] = 0,
    browser: Annotated[bool, typer.Option(help="Open the page in a browser.")] = True,
    headless: Annotated[
        bool, typer.Option(help="Run to the end at full speed with no page, and exit.")
    ] = False,
    as_json: JsonOption = False,
) -> None:
    """Watch an outbreak on a simulated ship, live, through a real broker and on the page."""
    from pratique_tools.demo.run import make_plan, run_headless, run_live

    plan = make_plan(crew, days, seed, contacts, radio)
    if headless or as_json:
        run_headless(plan, seed, keep, as_json)
    else:
        run_live(plan, seed, keep, port, browser)
