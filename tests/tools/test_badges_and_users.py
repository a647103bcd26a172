import shlex
from datetime import UTC, datetime

import pytest
from typer.testing import CliRunner

from office import Office
from pratique_gateway import systemd
from pratique_gateway.actions.change import Actor, NotAllowedError, perform
from pratique_gateway.actions.users import AddUser, verify
from pratique_gateway.errors import InputError
from pratique_gateway.ship import Ship
from pratique_gateway.views.technician.fleet import accounts, list_nodes
from pratique_tools.cli.main import app
from served import PASSWORD


@pytest.fixture
def office(tmp_path):
    made = Office(tmp_path / "ship")
    made.run("record embark ann bob cat --on 2026-01-01", "badge enrol a b c")
    made.run("badge enrol mess --role bay")
    return made


def holders(office, day=None):
    time = datetime(2026, 3, day, 12, tzinfo=UTC) if day else datetime.now(UTC)
    with Ship(office.folder) as ship:
        nodes = list_nodes(ship, int(time.timestamp()))
    return {n["node"]: held for n in nodes if (held := n["person"] or n["compartment"])}


def test_a_carrier_is_enrolled_at_once_with_a_password_each(office):
    office.run("badge enrol", "badge enrol --count 5000")
    assert office.run("badge enrol") == "Enrolled badge-5002.\n"
    with Ship(office.folder) as ship:
        assert len({account.password_hash for account in accounts(ship.db)}) == 5006


def test_a_roster_gives_a_badge_to_everyone_aboard_who_has_none(office):
    office.run("badge assign a bob", "record embark dan --on 2026-01-01")
    office.run("record disembark dan --on 2026-02-01", "badge enrol --roster")
    assert holders(office) == {"a": "bob", "badge-0001": "ann", "badge-0002": "cat"}
    assert "Nobody" in office.refusal("badge enrol --roster")


@pytest.mark.parametrize("order", [1, -1])
def test_a_person_wears_one_badge_at_a_time_in_whatever_order_it_is_entered(office, order):
    moves = ["badge assign a ann --on 2026-03-02", "badge assign b ann --on 2026-03-04"]
    office.run(*moves[::order])
    assert [holders(office, day) for day in (1, 3, 5)] == [{}, {"a": "ann"}, {"b": "ann"}]


def test_two_records_of_one_person_wear_one_badge(office):
    office.run("badge assign a ann --on 2026-03-02", "merge ann bob", "badge assign b bob")
    assert holders(office) == {"b": "bob"}


def test_saying_the_same_again_does_not_start_the_badge_afresh(office):
    office.run("badge assign a ann --on 2026-03-02")
    log = office.run("log --json")
    office.run("badge assign a ann")
    assert office.run("log --json") == log


def test_a_table_swaps_places_and_takes_back(office, tmp_path):
    office.run(*(f"badge assign {pair} --on 2026-03-01" for pair in ("a ann", "b bob", "c cat")))
    table = tmp_path / "badges.csv"
    table.write_text("Badge;Wearer;Compartment\na;bob;\nb;ann;\nc;;\nmess;;Mess [aft]\n")
    office.run(f"badge assign --table {table} --on 2026-03-05 --yes")
    assert holders(office, 4) == {"a": "ann", "b": "bob", "c": "cat"}
    assert holders(office, 5) == {"a": "bob", "b": "ann", "mess": "Mess [aft]"}
    assert "Mess [aft]" in office.run("badge list")


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("node,person\na,ann\nb,zed\n", "row 3: Nobody on record"),
        ("node,person\na,ann\nz,bob\n", "row 3: Node z is not enrolled"),
        ("node,person\na,ann\na,bob\n", "row 3, column 'node': 'a' is listed twice"),
        ("node,person\na,ann\nb,ANN\n", "ann cannot wear 2 badges"),
        ("node,person,since\na,ann,2026-03-01\n", "--on"),
        ("node,colour\na,red\n", "--map"),
    ],
)
def test_a_faulty_table_is_refused_whole(office, tmp_path, text, cause):
    (tmp_path / "t.csv").write_text(text)
    assert cause in office.refusal(f"badge assign --table {tmp_path / 't.csv'}")


def test_a_lost_badge_is_nobodys_from_then_on_and_its_name_is_spent(office):
    office.run("badge assign a ann --on 2026-03-01", "badge assign a bob --on 2026-03-09 --yes")
    office.run("badge revoke a --on 2026-03-05")
    assert [holders(office, day) for day in (4, 6, 10)] == [{"a": "ann"}, {}, {}]
    assert [n["state"] for n in office.json("badge list")] == ["revoked", *3 * ["never heard"]]
    for line in ("enrol a", "assign a ann", "revoke a"):
        assert "was revoked" in office.refusal(f"badge {line}")


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("enrol new a", "already enrolled"),
        ("enrol gateway", "gateway's own"),
        ("enrol a/+", "node"),
        ("enrol --role toaster", "role"),
        ("enrol x --count 2", "only one"),
        ("assign a", "--nobody"),
        ("assign mess ann", "takes a compartment"),
        ("assign a --compartment mess", "takes a person"),
        ("revoke a --on tomorrow", "at once"),
    ],
)
def test_a_slip_is_refused_and_changes_nothing(office, line, cause):
    assert cause in office.refusal(f"badge {line}")


def with_password(office, line, password):
    arguments = [*shlex.split(line), "--ship", str(office.folder)]
    done = CliRunner().invoke(app, arguments, input=password + "\n", catch_exceptions=False)
    assert done.exit_code == 0, done.output


def test_a_users_life(office):
    assert office.json("user list") == []
    first = " spaces count, and ø "
    with_password(office, "user add doc --role technician --role Medical", first)
    assert office.json("user list") == [{"name": "doc", "roles": ["medical", "technician"]}]
    with Ship(office.folder) as ship:
        assert verify(ship.db, "doc", first) == Actor("doc", ("medical", "technician"))
        assert verify(ship.db, "doc", first.strip()) is None
        with_password(office, "user password doc", PASSWORD)
        assert verify(ship.db, "doc", PASSWORD)
        assert not any(PASSWORD.encode() in p.read_bytes() for p in office.folder.glob("*.db*"))
        office.run("user remove doc")
        assert verify(ship.db, "doc", PASSWORD) is None


@pytest.mark.parametrize(
    ("line", "password", "cause"),
    [
        ("add doc --role medical", "", "no password"),
        ("add doc --role medical", "short", "from 12"),
        ("add doc --role admiral", PASSWORD, "no role"),
        ("add a --role bridge", PASSWORD, "already enrolled"),
        ("add doc:x --role bridge", PASSWORD, "name"),
        ("password nobody", PASSWORD, "no user"),
    ],
)
def test_a_bad_user_is_refused(office, line, password, cause):
    with pytest.raises(InputError, match=cause):
        with_password(office, f"user {line}", password)


def test_a_technician_cannot_make_a_user_who_sees_health_data(office):
    promotion = AddUser(name="me", granted=["medical"], password=PASSWORD)
    with Ship(office.folder) as ship, pytest.raises(NotAllowedError):
        perform(ship, [promotion], Actor("tech", ("technician",)), 0)


def test_the_unit_runs_this_ship_whatever_its_folder_is_called(office):
    unit = office.run("serve --unit")
    assert f'"serve" "--ship" "{office.folder}"\n' in unit
    assert "Type=notify" in unit
    assert systemd.quote('50% "$a"') == r'"50%% \"$$a\""'
