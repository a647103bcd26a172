"""Making a ship's folder."""

import re
import shutil
from pathlib import Path

from pratique_gateway.actions.change import Actor, perform, validated
from pratique_gateway.actions.crew import SetClock
from pratique_gateway.clock import LONG_AGO, to_datetime
from pratique_gateway.disease.profile import built_in_names, load_profile
from pratique_gateway.errors import InputError
from pratique_gateway.ship import Settings, Ship
from pratique_gateway.words import plain


def commission(
    folder: Path, name: str | None, diseases: list[str], utc_offset_s: int, actor: Actor, now: int
) -> Ship:
    """A profile that is given as a file is copied in, so the folder is all there is to keep."""
    built_in = {plain(known): known for known in built_in_names()}
    sources = list(dict.fromkeys(built_in.get(plain(disease), disease) for disease in diseases))
    names = [load_profile(source).name for source in sources]
    if len(set(names)) < len(names):
        raise InputError("Two of the profiles have the same name.")
    places = [
        s if s in built_in.values() else f"{n}.disease.toml"
        for s, n in zip(sources, names, strict=True)
    ]
    name = name or re.sub(r"[^A-Za-z0-9]+", "-", folder.resolve().name).strip("-")[:40] or "ship"
    settings = validated(Settings, {"name": name, "diseases": places})
    clock = validated(SetClock, {"utc_offset_s": utc_offset_s, "since": to_datetime(LONG_AGO)})
    ship = Ship.create(folder, settings)
    for source, place in zip(sources, places, strict=True):
        if source != place and Path(source).resolve() != (folder / place).resolve():
            shutil.copyfile(source, folder / place)
    perform(ship, [clock], actor, now)
    ship.broker.configure(settings.broker.port)
    ship.broker.admit(names, [])
    return ship
