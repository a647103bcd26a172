"""The demonstration, in the terminal."""

import shutil
from typing import Any

from rich import box
from rich.table import Table
from rich.text import Text

from pratique_core.topics import Topics
from pratique_gateway.broker.mosquitto import HOST
from pratique_gateway.broker.programs import find_program
from pratique_gateway.ship import Ship
from pratique_tools.cli.output import percent
from pratique_tools.simulator.voyage import Plan

_BAR_WIDTH = 16


def introduction(plan: Plan, ship: Ship, port: int) -> Text:
    beside_broker = find_program("mosquitto").parents[1] / "bin" / "mosquitto_sub"
    subscriber = "mosquitto_sub" if shutil.which("mosquitto_sub") else beside_broker
    topic = Topics(ship.settings.name).crew("#")
    return Text.assemble(
        f"A simulated outbreak of {ship.profile(None).title} among {len(plan.community.people)} "
        f"people, for {plan.days} days. Ctrl-C stops it.\n"
        "Each wears a badge that runs the real firmware, one of them under MicroPython.\n"
        "To follow the figures from another terminal:\n\n",
        (f"  {subscriber} -h {HOST} -p {port} -t '{topic}'\n", "cyan"),
    )


def invitation(address: str) -> Text:
    return Text.assemble(
        "The page is at ",
        (address, "bold cyan"),
        "\nIts top bar changes between bridge, sick bay and technician.\n",
    )


def voyage(days: list[dict[str, Any]], infected: list[int], height: int = 10_000) -> Table:
    table = Table(
        box=box.SIMPLE_HEAD,
        show_edge=False,
        pad_edge=False,
        collapse_padding=True,
        caption="█ counted   ░ infected but not counted, which only the simulator knows",
    )
    table.add_column("date", no_wrap=True)
    for heading in ("new\ncases", "active\ncases", "IPR", "attack\nrate", "total\nattack"):
        table.add_column(heading, justify="right")
    table.add_column("badges\nexpect", justify="right", style="cyan")
    table.add_column("truly\ninfected", justify="right", style="dim")
    table.add_column(width=_BAR_WIDTH)
    scale = _BAR_WIDTH / max(_BAR_WIDTH, *infected, *(day["active_cases"] for day in days))
    for day, truth in list(zip(days, infected, strict=True))[-max(1, height - 10) :]:
        counted, expected = round(day["active_cases"] * scale), day["badges"]["expected_infected"]
        table.add_row(
            day["date"][5:],
            str(day["new_cases"]),
            str(day["active_cases"]),
            *(percent(day[rate]) for rate in ("ipr", "attack_rate", "cumulative_attack_rate")),
            "-" if expected is None else f"{expected:.1f}",
            str(truth),
            Text.assemble(("█" * counted, "red"), ("░" * (round(truth * scale) - counted), "dim")),
        )
    return table


def summary(outcome: dict[str, Any]) -> str:
    contacts = outcome["contacts"]
    return (
        f"\nBadges sent {outcome['records_sent']:,} records and the gateway stored "
        f"{outcome['records_stored']:,}.\nThey show {contacts['minutes']:,.0f} minutes of contact "
        f"in {contacts['pairs']:,} pairs of {contacts['people']:,} people."
    )
