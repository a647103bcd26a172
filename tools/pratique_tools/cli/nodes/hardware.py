"""`badge flash`, `badge check` and `node`."""

from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from pratique_gateway.errors import InputError, UnavailableError
from pratique_tools.cli.options import HERE, ShipOption, open_ship
from pratique_tools.cli.output import JsonOption, notices, print_json, printable, results

if TYPE_CHECKING:
    from rich.console import RenderableType

    from pratique_tools.flashing.diagnosis import Diagnosis, Step

Seconds = Annotated[int, typer.Option(min=1, max=3600, help="How long to watch it.")]
Say = Callable[[dict[str, Any]], None]

_REAPPEAR_S = 30
_CHECK = """
import json
from pratique_node.check import check
check(".", {seconds}, lambda state: print("state", json.dumps(state)))
"""


def flash(
    node: Annotated[str, typer.Argument(help="An enrolled node.")],
    port: Annotated[str | None, typer.Option(metavar="DEVICE", help="The board's.")] = None,
    to: Annotated[
        Path | None, typer.Option(metavar="FOLDER", help="Instead: for a Pi, or to inspect.")
    ] = None,
    board: Annotated[
        str, typer.Option(help="bare, esp32, esp32-c3, esp32-s3, pico-w, or a board file.")
    ] = "bare",
    image: Annotated[
        Path | None, typer.Option(help="MicroPython's .bin or .uf2. A .bin erases the board.")
    ] = None,
    drive: Annotated[Path | None, typer.Option(help="For a .uf2: the Pico's drive.")] = None,
    wifi: Annotated[
        str | None,
        typer.Option(metavar="SSID", help="Its password is asked for, or read from stdin."),
    ] = None,
    is_open: Annotated[bool, typer.Option("--open", help="The Wi-Fi has no password.")] = False,
    broker: Annotated[
        str | None, typer.Option(metavar="HOST", help="Default: the address that `serve` names.")
    ] = None,
    erase: Annotated[
        bool, typer.Option("--erase", help="Replace another node, or drop this one's records.")
    ] = False,
    folder: ShipOption = HERE,
) -> None:
    """Put the firmware and a node's settings on a board."""
    from rich.progress import track

    from pratique_gateway.views.technician.fleet import node_kit
    from pratique_tools.flashing.boards import CHIPS, load_board
    from pratique_tools.flashing.cable import plugged_in
    from pratique_tools.flashing.code import architecture_of
    from pratique_tools.flashing.image import chip_of, write_image
    from pratique_tools.flashing.install import Folder, install

    if (port is None) == (to is None) or (to and image):
        raise InputError("Give --port for a board, with --image if it is blank; or --to FOLDER.")
    if port and wifi is None:
        raise InputError("A board needs --wifi, the name of the network.")
    wiring = load_board(board)
    if image and wiring.chip not in (None, chip := chip_of(image)):
        raise InputError(f"{image.name} is for the {chip}, but {board} has an {wiring.chip}.")
    with open_ship(folder) as ship:
        settings, ca = node_kit(ship, node, broker)
    settings |= wiring.settings() | _network_settings(settings["broker_host"], wifi, is_open)
    architecture = CHIPS[wiring.chip].architecture if wiring.chip else None
    if to:
        install(Folder(to), settings, ca, architecture, erase)
        results.print(f"{to} holds {node}, with its secrets.", soft_wrap=True)
    elif port:
        if image:
            with notices.status(f"Writing {image.name}"):
                write_image(image, port, drive)
        with plugged_in(port, _REAPPEAR_S if image else 0) as cable:
            found = architecture_of(cable.ask("getattr(sys.implementation, '_mpy', 0)"))
            if architecture not in (None, found):
                raise InputError(f"The board on {port} is no {wiring.chip}. Name it with --board.")
            install(cable, settings, ca, found, erase, lambda p: track(p, node, console=notices))
        results.print(f"Flashed {node}. Next: pratique badge check --port {port}", soft_wrap=True)
    if not wiring.signal_offset_db:
        notices.print(
            "signal_offset_db is 0: until it is calibrated, distant badges count as near."
        )


def _network_settings(host: str, ssid: str | None, is_open: bool) -> dict[str, str]:
    from pratique_core.node_settings import check
    from pratique_tools.cli.upkeep.user import new_password

    values = {"broker_host": host}
    if ssid is not None:
        values |= {"wifi_ssid": ssid, "wifi_password": "" if is_open else new_password()}
    try:
        check(values)
    except ValueError as error:
        raise InputError(f"{error}.") from error
    return values


def check(
    port: Annotated[str, typer.Option(metavar="DEVICE", help="The board's.")],
    seconds: Seconds = 45,
    as_json: JsonOption = False,
) -> None:
    """Run a flashed board, name the step that fails, and show its neighbours."""
    import json

    from pratique_tools.flashing.cable import plugged_in

    with plugged_in(port) as cable:
        if cable.read("settings.json") is None:
            raise UnavailableError(f"The board on {port} has no node. Run `pratique badge flash`.")

        def watch(say: Say) -> None:
            def on_line(line: str) -> None:
                if line.startswith("state "):  # a port's drivers print too
                    say(json.loads(line.removeprefix("state ")))

            cable.run(_CHECK.format(seconds=seconds), on_line)

        _diagnose(watch, as_json)


def node(
    port: Annotated[str, typer.Option(metavar="DEVICE", help="The Bluetooth adapter's.")],
    folder: Annotated[Path, typer.Argument(help="What `badge flash --to` wrote.")] = HERE,
    radio: Annotated[str, typer.Option(help="What the adapter speaks: hci or esp-at.")] = "hci",
    baud: Annotated[int, typer.Option(min=1200, max=4_000_000)] = 115200,
    unit: Annotated[
        bool, typer.Option("--unit", help="Only print a systemd unit that runs this command.")
    ] = False,
    check_s: Annotated[
        int | None, typer.Option("--check", min=1, metavar="SECONDS", help="As `badge check`.")
    ] = None,
    as_json: JsonOption = False,
) -> None:
    """Run a node on a Raspberry Pi, until Ctrl-C or SIGTERM."""
    import sys

    from pratique_gateway import systemd
    from pratique_node import check as checking
    from pratique_tools.flashing import host

    if radio not in ("hci", "esp-at"):
        raise InputError(f"--radio is hci or esp-at, not {radio}.")
    host.require_settings(folder)
    device = Path(port).absolute()  # not resolved: a link survives replugging
    if unit:
        command = [Path(sys.argv[0]).absolute(), "node", folder.resolve(), "--port", device]
        print(systemd.unit([*command, "--radio", radio, "--baud", baud], folder.owner(), "node"))
        return
    choice = f"{radio}:{device}@{baud}"
    with host.claimed(folder):
        if check_s:
            _diagnose(lambda say: checking.check(str(folder), check_s, say, choice), as_json)
        else:
            host.run_node(folder, choice, lambda news: notices.print(news, soft_wrap=True))


def _diagnose(watch: Callable[[Say], None], as_json: bool) -> None:
    from rich.live import Live

    from pratique_tools.flashing.cable import BoardError
    from pratique_tools.flashing.diagnosis import Diagnosis, Step

    diagnosis = Diagnosis()
    with Live(console=notices, transient=True) as live:

        def say(state: dict[str, Any]) -> None:
            diagnosis.add(state)
            live.update(_view(diagnosis, diagnosis.steps(), "..."))

        try:
            watch(say)
            steps = diagnosis.steps()
        except BoardError as error:
            steps = [Step("firmware", False, f"{error}. Flash it again.")]
    failed = next((step for step in steps if not step.ok), None)
    if as_json:
        listed = [step._asdict() for step in steps]
        print_json({"ok": not failed, "steps": listed, "neighbours": diagnosis.neighbours()})
    else:
        results.print(_view(diagnosis, steps, "FAILED"))
    if failed:
        raise UnavailableError(printable(f"The {failed.step} step failed: {failed.detail}"))


def _view(diagnosis: "Diagnosis", steps: "list[Step]", otherwise: str) -> "RenderableType":
    from rich.console import Group
    from rich.table import Table

    table = Table("step", "", "", box=None, pad_edge=False)
    for name, ok, detail in steps:
        table.add_row(name, "ok" if ok else otherwise, printable(detail))
    heard = Table(
        "neighbour", "readings", "median dBm", "offset if at 1 m", box=None, pad_edge=False
    )
    for neighbour in diagnosis.neighbours()[:12]:
        heard.add_row(*map(str, neighbour.values()))
    return Group(table, "", heard if heard.rows else "No shipmate heard.")
