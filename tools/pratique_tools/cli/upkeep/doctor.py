"""`pratique doctor`."""

import typer

from pratique_tools.cli.options import HERE, ShipOption, system_time
from pratique_tools.cli.output import JsonOption, print_json, print_table


def doctor(folder: ShipOption = HERE, as_json: JsonOption = False) -> None:
    """Check the broker, keys, clock, disk, database, backups and nodes. Exits 1 on a fault."""
    from pratique_gateway.upkeep.doctor.checks import check_up

    found = check_up(folder, system_time())
    is_sound = all(finding.state != "fault" for finding in found)
    if as_json:
        print_json({"ok": is_sound, "checks": [finding._asdict() for finding in found]})
    else:
        rows = []
        for check, state, said, mend in found:
            rows += [(check, state, said), *([("", "", f"-> {mend}")] if mend else [])]
        print_table(["check", "state", "found"], rows)
    raise typer.Exit(0 if is_sound else 1)
