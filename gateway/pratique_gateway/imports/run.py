"""The one way in for a file, from the command line and the page alike."""

import os
from collections.abc import Callable
from importlib import import_module
from pathlib import Path

from pratique_gateway.actions.change import Actor
from pratique_gateway.errors import InputError
from pratique_gateway.imports.job import Job
from pratique_gateway.imports.options import ONLY_FOR, ImportOptions, Kind
from pratique_gateway.imports.report import ImportReport
from pratique_gateway.ship import Ship


def import_file(
    ship: Ship,
    kind: Kind,
    path: Path,
    options: ImportOptions,
    actor: Actor,
    now: int,
    *,
    name: str | None = None,
    progress: Callable[[float], None] = lambda share: None,
) -> ImportReport:
    """All or nothing. `name` is what the user calls the file, if that is not its path's."""
    actor.require("medical")
    for option, kinds in ONLY_FOR.items():
        if getattr(options, option) and kind not in kinds:
            takers = " and ".join(filter(None, [", ".join(kinds[:-1]), kinds[-1]]))
            raise InputError(f"--{option.replace('_', '-')} is only for {takers}.")
    name = name or os.fsencode(path.name).decode(errors="replace")  # SQLite takes only Unicode
    report = ImportReport(kind, name, options.dry_run)
    importer = getattr(import_module(f"{__package__}.{kind}"), f"import_{kind}")
    importer(Job(ship, path, options, actor, now, report, progress))
    report.notes = list(dict.fromkeys(report.notes))
    return report
