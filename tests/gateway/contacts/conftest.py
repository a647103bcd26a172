from datetime import date

import pytest

from pratique_gateway.actions.change import Actor, perform
from pratique_gateway.clock import DAY_S, to_day
from pratique_gateway.imports.options import ImportOptions
from pratique_gateway.imports.run import import_file
from pratique_gateway.ship import Settings, Ship
from pratique_gateway.views.paperwork.contact_export import contact_rows

NOW = to_day(date(2026, 6, 1)) * DAY_S


class Office:
    """Where files are handed in."""

    def __init__(self, ship, folder):
        self.ship, self.folder, self.files = ship, folder, 0

    def take(self, source, name=None, kind="contacts", **options):
        if isinstance(source, str):
            self.files += 1
            path = self.folder / (name or f"file{self.files}.csv")
            path.write_text(source)
            source = path
        return import_file(self.ship, kind, source, ImportOptions(**options), Actor("test"), NOW)

    def do(self, *actions):
        perform(self.ship, actions, Actor("test"), NOW)

    def seconds(self):
        """By day of the month and pair, as in `2 ann bob`."""
        return {
            f"{when.day} {min(a, b)} {max(a, b)}": round(minutes * 60)
            for when, a, b, minutes in contact_rows(self.ship).rows()
        }


@pytest.fixture
def new_office(tmp_path_factory):
    ships = []

    def make(ship=None):
        folder = tmp_path_factory.mktemp("office")
        ships.append(ship or Ship.create(folder, Settings(name="test", diseases=["covid19"])))
        return Office(ships[-1], folder)

    yield make
    for ship in ships:
        ship.db.close()


@pytest.fixture
def office(new_office):
    return new_office()
