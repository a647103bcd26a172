"""`pratique backup` and `pratique restore`."""

import os
import signal
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from pratique_gateway.errors import InputError
from pratique_tools.cli.options import HERE, ShipOption, open_ship, operator, system_time
from pratique_tools.cli.output import JsonOption, notices, print_json, results

if TYPE_CHECKING:
    from pratique_gateway.upkeep.restore import Restored

app = typer.Typer()

_PASSPHRASE = "PRATIQUE_PASSPHRASE"


@app.command()
def backup(
    target: Annotated[
        Path | None,
        typer.Argument(metavar="[FILE]", help="A new file, or a folder. Default: backups/."),
    ] = None,
    plain: Annotated[
        bool, typer.Option("--plain", help="Do not encrypt it, even outside the ship's folder.")
    ] = False,
    folder: ShipOption = HERE,
    as_json: JsonOption = False,
) -> None:
    """Copy the ship, keys included, into one file. `serve` may be running.

    Outside the ship's folder it is encrypted: the passphrase is asked for, or is
    PRATIQUE_PASSPHRASE.
    """
    from pratique_gateway.upkeep.backup import back_up

    with _tidy_if_stopped(), open_ship(folder) as ship:
        made = back_up(ship, target, system_time(), None if plain else _new_passphrase)
    if as_json:
        print_json(asdict(made))
        return
    results.print(f"Wrote and verified {made.path} ({made.bytes:,} bytes).", soft_wrap=True)
    nature = (
        "It is encrypted, and cannot be restored without the passphrase. Keep that somewhere else."
        if made.encrypted
        else "It holds every record and key, unencrypted."
    )
    for warning in [nature, *made.warnings]:
        notices.print(warning, soft_wrap=True)


@app.command()
def restore(
    source: Annotated[Path, typer.Argument(metavar="FILE")],
    replace: Annotated[
        bool, typer.Option("--replace", help="The folder holds a ship: keep that one aside.")
    ] = False,
    folder: ShipOption = HERE,
    as_json: JsonOption = False,
) -> None:
    """Make a ship's folder from a backup. If it is cut short, run it again."""
    from pratique_gateway.upkeep import restore

    with _tidy_if_stopped():
        done = restore.restore(source, folder, replace, operator(), system_time(), _passphrase)
    if as_json:
        print_json(asdict(done))
    else:
        said = f"Restored {done.ship} in {folder}, as it was at {done.as_of}."
        results.print(said, soft_wrap=True)
    for line in [*_carried_over(done), *done.warnings, *_left_to_do(done)]:
        (notices if as_json else results).print(line, soft_wrap=True)


def _new_passphrase() -> str:
    return _passphrase(
        "A backup outside the ship's folder is encrypted, and needs a passphrase. Set "
        f"{_PASSPHRASE}, or run this in a terminal to be asked. --plain writes it unencrypted.",
        ask_twice=True,
    )


def _passphrase(
    lacking: str = f"The backup is encrypted. Set {_PASSPHRASE}, or run this in a terminal.",
    ask_twice: bool = False,
) -> str:
    """Never an option, which the shell's history and the list of processes would show."""
    if not (given := os.environ.get(_PASSPHRASE)):
        if not sys.stdin.isatty():
            raise InputError(lacking)
        given = typer.prompt("Passphrase", hide_input=True, confirmation_prompt=ask_twice, err=True)
    if given.encode(errors="replace").decode() != given:
        raise InputError("The passphrase is not UTF-8 text.")
    return str(given)


def _carried_over(done: "Restored") -> Iterator[str]:
    if done.kept_aside:
        yield f"What was here is kept in {done.kept_aside}."
    if (carried := done.carried_over) is None:
        return
    for what, names in {
        "Nodes that stay revoked": carried.revoked,
        "Users who stay removed": carried.removed_users,
        "Users who keep their newer password and roles": carried.changed_users,
    }.items():
        if names:
            yield f"{what}: {', '.join(names)}."
    if carried.erased:
        yield f"People who stay erased: {carried.erased}. The backup itself still holds them."


def _left_to_do(done: "Restored") -> Iterator[str]:
    yield "Nodes will send again what they still hold, and `pratique doctor` lists any gap."
    yield "Whatever else was done after the backup is forgotten. Before `pratique serve`:"
    if (forgotten := done.forgotten) is None:
        yield "  - revoke again any node that was revoked, or it is let back in;"
        yield "  - remove users and change passwords again, for the old ones work;"
        yield "  - erase again anyone who was erased, for they are back;"
        yield "  - enrol and flash again any node that was enrolled, for it is shut out;"
    else:
        if forgotten.revoked:
            yield f"  - run `pratique badge revoke {' '.join(forgotten.revoked)}`;"
        if forgotten.erasures:
            yield "  - check that everyone who was erased is gone, for some may be back;"
        if forgotten.enrolled:
            yield f"  - enrol and flash again what is shut out: {', '.join(forgotten.enrolled)};"
    yield "  - repeat hand-overs of badges, with --on, or records go to the earlier wearer;"
    yield "  - enter again the tests, cases, orders and imports."
    yield "Nodes dial the address that they were flashed with: give it to this machine."


@contextmanager
def _tidy_if_stopped() -> Iterator[None]:
    """SIGTERM unwinds as Ctrl-C does, so that no draft is left."""
    before = signal.signal(signal.SIGTERM, lambda number, _: sys.exit(128 + number))
    try:
        yield
    finally:
        signal.signal(signal.SIGTERM, before)
