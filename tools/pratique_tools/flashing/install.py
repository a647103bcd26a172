"""A node's files, and putting them on a board or in a folder."""

import json
import os
import shutil
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Any, Protocol

from pratique_gateway.errors import InputError
from pratique_gateway.views.technician.fleet import CA_FILE
from pratique_tools.flashing.code import MAIN, compiled_files

SETTINGS_FILE = "settings.json"


class Target(Protocol):
    def read(self, path: str) -> bytes | None: ...
    def write(self, path: str, content: bytes) -> None: ...
    def remove(self, path: str) -> None: ...


class Folder:
    """For its owner alone, since it holds the node's secrets."""

    def __init__(self, path: Path) -> None:
        self._path = path
        try:
            path.mkdir(mode=0o700, parents=True, exist_ok=True)
            if any(path.iterdir()) and not (path / CA_FILE).exists():
                raise InputError(f"{path} holds other files. Name a new folder.")
            path.chmod(0o700)
        except OSError as error:
            raise InputError(f"{path}: {error.strerror}.") from error

    def read(self, path: str) -> bytes | None:
        return (self._path / path).read_bytes() if (self._path / path).exists() else None

    def write(self, path: str, content: bytes) -> None:
        place = self._path / path
        place.parent.mkdir(parents=True, exist_ok=True)
        with open(place, "wb", opener=lambda name, flags: os.open(name, flags, 0o600)) as file:
            file.write(content)

    def remove(self, path: str) -> None:
        if (self._path / path).is_dir():
            shutil.rmtree(self._path / path)
        else:
            (self._path / path).unlink(missing_ok=True)


def install(
    target: Target,
    settings: dict[str, Any],
    ca: bytes,
    architecture: str | None,
    erase: bool = False,
    progress: Callable[[list[str]], Iterable[str]] = iter,
) -> None:
    """With no architecture, only the settings. A node that is installed again keeps its records."""
    before = _settings_on(target)
    is_same_node = before.get("secret") == settings["secret"]
    if before and not (is_same_node or erase):
        raise InputError(
            f"This holds node {before.get('node')} of ship {before.get('ship')}, whose unsent "
            "records would be lost. Add --erase to replace it."
        )
    files = {CA_FILE: ca, SETTINGS_FILE: json.dumps(settings, ensure_ascii=False).encode()}
    if architecture:
        files |= {f"lib/{path}": code for path, code in compiled_files(architecture).items()}
        # Out first and in last, so that half an installation never starts.
        files["main.py"] = MAIN
        for path in ("main.py", "lib/pratique_core", "lib/pratique_node"):
            target.remove(path)
    # The gateway's settings would hide the new ones. It offers them again, on trial.
    for path in ("data/config", "data/restarts") if is_same_node and not erase else ("data",):
        target.remove(path)
    for path in progress(list(files)):
        target.write(path, files[path])


def _settings_on(target: Target) -> dict[str, Any]:
    try:
        return dict(json.loads(target.read(SETTINGS_FILE) or b"{}"))
    except (ValueError, TypeError, RecursionError):
        return {}
