"""Whose last attempt at a change came to nothing, so that their `undo` would hit an older one.

It is an empty file in the ship's folder, since a refused command leaves the database as it was.
"""

from contextlib import suppress
from pathlib import Path
from urllib.parse import quote


def _mark(folder: Path, actor: str) -> Path:
    return folder / f".attempt-by-{quote(actor, safe='')}"


def begin(folder: Path, actor: str) -> None:
    with suppress(OSError):  # the attempt itself will say what is wrong with the disk
        _mark(folder, actor).touch(mode=0o600)


def succeed(folder: Path, actor: str) -> None:
    with suppress(OSError):
        _mark(folder, actor).unlink()


def was_in_vain(folder: Path, actor: str) -> bool:
    return _mark(folder, actor).exists()
