"""`pratique erase`."""

import os
import sys
from collections.abc import Iterator
from dataclasses import asdict
from typing import TYPE_CHECKING, Annotated

import typer

from pratique_gateway.errors import InputError
from pratique_tools.cli.options import HERE, ShipOption, act, now, open_ship
from pratique_tools.cli.output import JsonOption, notices, print_json, printable, results

if TYPE_CHECKING:
    from pratique_gateway.upkeep.erasure.erase import Consequences


def erase(
    person: Annotated[str | None, typer.Argument(metavar="[ID]")] = None,
    yes: Annotated[bool, typer.Option("--yes", help="Do not ask.")] = False,
    finish: Annotated[
        bool, typer.Option("--finish", help="Only complete an erasure that was cut short.")
    ] = False,
    folder: ShipOption = HERE,
    as_json: JsonOption = False,
) -> None:
    """Delete everything about a person, for good, and revoke the badges that they wore."""
    from pratique_gateway.upkeep.erasure.erase import Erase, consequences, scrub

    if finish == (person is not None):
        raise InputError("Give an id, or --finish.")
    with open_ship(folder) as ship:
        if person is None:
            scrub(ship)
            notices.print("The ship's files hold no trace of those who were erased.")
            return
        follows = consequences(ship, person.strip(), now(ship))
        if not yes:
            _ask(follows)
            # The answer may have taken a while.
            follows = consequences(ship, person.strip(), now(ship))
        act(ship, Erase, "" if as_json else "Erased.", person=person)
    if as_json:
        print_json(asdict(follows))
        return
    for line in _lines(follows):
        results.print(line, soft_wrap=True)


def _ask(follows: "Consequences") -> None:
    notices.print(printable(f"This erases {' and '.join(follows.ids)}, and cannot be undone."))
    for line in _lines(follows):
        notices.print(line, soft_wrap=True)
    notices.print("Erase? [y/N] ", end="")
    if sys.stdin.readline().strip().lower() not in ("y", "yes"):
        raise InputError("Nothing was erased. Answer yes, or give --yes.")


def _lines(follows: "Consequences") -> Iterator[str]:
    for badge, wearer in follows.badges.items():
        yield f"Badge {badge} loses its key. It holds their records until flashed with --erase."
        if wearer:
            yield printable(f"  {wearer} wears it now, and needs a new one.")
    if follows.namesakes:
        listed = ", ".join(follows.namesakes)
        yield printable(f"On record under the same name, and not erased: {listed}.")
    if follows.backups:
        yield "These backups still hold them, as do any copies. Make a new one, and delete these:"
    else:
        yield "No recorded backup holds them."
    for path in follows.backups:
        yield f"  {path}" + " (not there now)" * (not os.path.exists(path))
