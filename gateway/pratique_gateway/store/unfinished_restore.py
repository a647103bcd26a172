"""What a restore keeps in the ship's folder while it works, so that a killed one can be ended."""

import json
import logging
import shlex
from pathlib import Path

from pratique_gateway.errors import InputError

#: The folder in which the restored ship is put together.
WORKSHOP = ".pratique-restore"
#: In it from the start: the command that began the restore.
COMMAND = "command.json"
#: In it once all is verified: what is to be moved where. From then on there is no way back.
PLAN = "plan.json"


def require_none(folder: Path, holds_ship: bool) -> None:
    """A ship that the restore has not yet touched is still whole, and may be used."""
    workshop = folder / WORKSHOP
    try:
        again = shlex.join(json.loads((workshop / COMMAND).read_bytes()))
    except (OSError, ValueError):
        return
    said = f"A restore of {folder.resolve()} has not finished. If it is no longer running, "
    if (workshop / PLAN).exists() or not holds_ship:
        raise InputError(f"{said}finish it with: {again}")
    logging.getLogger(__name__).warning(
        "%sthe ship is as it was before. Delete %s, or finish it with: %s", said, workshop, again
    )
