import json
from datetime import UTC, datetime

import pytest

from office import Office
from pratique_gateway.ship import Ship
from pratique_gateway.views.bridge.daily import daily_report
from pratique_tools.cli import options


class Liner(Office):
    """Crew C0 to C99 and passengers P0 to P199, on the voyage One from 1 March 2026."""

    def __init__(self, folder, monkeypatch, diseases):
        self.at("03-01 08:00")
        monkeypatch.setattr(options, "system_time", lambda: self.time)
        monkeypatch.setattr("pratique_tools.cli.start.ship.system_time", lambda: self.time)
        super().__init__(folder, " ".join(f"--disease {name}" for name in diseases))
        self.run("voyage One")
        self.roster("P")

    def at(self, moment, year=2026):
        self.time = int(datetime.fromisoformat(f"{year}-{moment}").replace(tzinfo=UTC).timestamp())
        return self

    def load(self, kind, lines, options=""):
        path = self.folder.parent / f"{kind}.csv"
        path.write_text("\n".join(lines))
        return json.loads(self.run(f"import {kind} {path} {options} --json"))

    def roster(self, prefix):
        centres = ["Engine"] * 48 + ["Galley"] * 46 + ["Medical"] * 3 + ["Shop"] * 3
        crew = [f"C{n},crew,K{n // 10},{centre},crew mess" for n, centre in enumerate(centres)]
        sittings = "early", "late"
        guests = [f"{prefix}{n},passenger,{n // 2},,{sittings[n // 100]}" for n in range(200)]
        self.load(
            "roster", ["id,role,cabin,department,dining", *crew, *guests], "--disembark-absent"
        )

    def turn_round(self):
        self.run("voyage Two")
        self.roster("Q")

    def fall_ill(self, prefix, count):
        people = " ".join(f"{prefix}{n}" for n in range(count))
        self.run(f"record symptom {people} -s diarrhoea")

    def report(self):
        """Its counted part, with no model run."""
        with Ship(self.folder) as ship:
            day = ship.clock().day(self.time)
            return daily_report(ship, ship.profile(None), day, self.time, None, None)

    def due(self):
        return {order["id"]: order["due"][5:] for order in self.json("orders") if order["id"]}


@pytest.fixture
def new_liner(tmp_path, monkeypatch):
    return lambda *diseases: Liner(tmp_path / "ship", monkeypatch, diseases)


@pytest.fixture
def liner(new_liner):
    return new_liner("norovirus")
