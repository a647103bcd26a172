"""What a restore carries over from the ship that it replaces, and one that is killed."""

import json
import shutil
from pathlib import Path

import pytest

from office import Office
from pratique_gateway.actions.users import AddUser, verify
from pratique_gateway.errors import InputError
from pratique_gateway.ship import Ship
from pratique_gateway.store import fleet, users
from served import PASSWORD, do


@pytest.fixture
def office(tmp_path):
    office = Office(tmp_path / "ship")
    office.run("record embark ann Zebedee cat --on 2026-03-01", "badge enrol a z")
    office.run("badge assign a ann --on 2026-03-01", "badge assign z Zebedee --on 2026-03-01")
    return office


def save(office, name):
    office.run(f"backup {office.folder.parent / name} --plain")
    return office.folder.parent / name


def add_users(office, *names, role="medical", password=PASSWORD):
    with Ship(office.folder) as ship:
        do(ship, *(AddUser(name=name, granted=[role], password=password) for name in names))


def restore(office, saved):
    return json.loads(office.run(f"restore {saved} --replace --json"))


def test_whoever_was_shut_out_or_erased_stays_so(office):
    add_users(office, "gone", "demoted")
    saved = save(office, "saved.zip")
    office.run("user remove gone", "user remove demoted", "erase Zebedee --yes")
    office.run("badge revoke a --on 2026-03-05", "record embark late --on 2026-03-01")
    add_users(office, "demoted", role="bridge", password="another long one")
    for _ in range(2):  # the second time, from a ship that was itself restored
        assert restore(office, saved)["carried_over"] == {
            "revoked": ["a", "z"],
            "removed_users": ["gone"],
            "changed_users": ["demoted"],
            "erased": 1,
        }
    assert office.status("population") == (2,)
    for path in (office.folder / "pratique.db", *(office.folder / "broker").iterdir()):
        assert b"Zebedee" not in path.read_bytes()
    assert "gone:" not in (office.folder / "broker/passwords").read_text()
    with Ship(office.folder) as ship:
        assert list(users.everyone(ship.db)) == ["demoted"]
        assert verify(ship.db, "demoted", "another long one").roles == ("bridge",)
        lost = 1_772_668_800  # 2026-03-05
        assert [fleet.holder(ship.db, 1, time).person for time in (lost - 1, lost)] == [1, None]


def test_an_id_that_was_erased_and_given_out_again_does_not_bring_its_first_bearer_back(office):
    office.run("record details cat name=Okonkwo")
    saved = save(office, "saved.zip")
    office.run("erase cat --yes", "record embark cat --on 2026-03-01")
    assert restore(office, saved)["carried_over"]["erased"] == 1
    assert b"Okonkwo" not in (office.folder / "pratique.db").read_bytes()


def test_a_ship_that_is_older_than_the_backup_takes_nothing_from_it(office, tmp_path):
    add_users(office, "gone")
    first = save(office, "first.zip")
    office.run("user remove gone", "record embark late --on 2026-03-01")
    add_users(office, "new")
    second = save(office, "second.zip")
    office.folder = tmp_path / "spare"
    office.run(f"restore {first}")
    assert not any(restore(office, second)["carried_over"].values())
    assert [user["name"] for user in office.json("user list")] == ["new"]
    assert office.status("population") == (4,)


@pytest.mark.parametrize("replace", ["--replace", ""])
def test_killed_at_any_step_every_command_says_how_to_finish(
    office, tmp_path, monkeypatch, caplog, replace
):
    saved, rename = save(office, "saved.zip"), Path.rename
    office.run("badge revoke a", "record embark late --on 2026-03-01")
    moments = []

    def photographed(path, target):
        """A copy of the folder is what a kill at this moment would leave."""
        done = rename(path, target)
        moments.append(shutil.copytree(office.folder, tmp_path / f"moment-{len(moments)}"))
        return done

    office.folder = office.folder if replace else tmp_path / "new"
    again = f"restore {saved} --ship {office.folder} {replace}".strip()
    with monkeypatch.context() as patch:
        patch.setattr(Path, "rename", photographed)
        office.run(again)
    assert len(moments) > 5
    for moment in moments[:-1]:
        shutil.rmtree(office.folder)
        moment.rename(office.folder)
        for line in ("badge list", "backup", "doctor", f"init {office.folder}"):
            caplog.clear()
            if replace and moment == moments[0] and line != "badge list":
                continue  # the ship is still whole, and works
            try:
                office.run(line)
                said = caplog.text
            except InputError as error:
                said = str(error)
            assert f"finish it with: pratique {again}" in said
        office.run(again)
        assert office.status("population") == (3,)
        assert not list(office.folder.glob(".pratique-*"))
        kept = [sorted(p.name for p in old.iterdir()) for old in office.folder.glob("replaced-*")]
        assert kept == [["broker", "pratique.db", "pratique.toml"]] * bool(replace)
