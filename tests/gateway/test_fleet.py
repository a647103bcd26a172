import json
import time

import pytest

from harness import DAY, START, Worn, meet
from office import Office
from pratique_gateway.actions.badges import Enrol, Revoke
from pratique_gateway.clock import DAY_S, to_date
from pratique_gateway.errors import InputError
from pratique_gateway.service import Service
from pratique_gateway.ship import Ship
from pratique_gateway.store import status_reports
from pratique_gateway.store.fleet import census
from pratique_gateway.upkeep.doctor.checks import check_up
from pratique_gateway.views.technician.fleet import list_nodes
from pratique_gateway.views.technician.nodes import fleet
from pratique_gateway.web.models_fleet import Fleet
from served import new_ship


def hail(bench, name, **said):
    return bench.deliver(name, [json.dumps({"online": True, **said}).encode()], "online")


def shown(bench, search, hours=0):
    view = Fleet.model_validate(fleet(bench.ship, bench.now + 3600 * hours, search, 1))
    return [(node.node, *node.faults) for node in view.nodes.rows]


def test_a_badge_that_never_wakes_is_lost_unless_it_said_that_it_would_sleep_so_long(bench):
    hail(bench, "a", asleep=True, next_report_s=3600)
    hail(bench, "b", asleep=True, next_report_s=24 * 3600)
    assert [shown(bench, "lost", hours) for hours in (3, 5)] == [[], [("a",)]]


def test_a_nodes_faults_are_shown_and_no_hail_can_break_the_view(bench):
    hail(bench, "a", radio_fault="no answer")
    assert hail(bench, "b", version=10**400) == []
    assert shown(bench, "fault") == [("a", "radio: no answer")]
    assert len(shown(bench, "")) == 3


def test_a_connected_sensor_that_falls_silent_is_lost_in_the_view_and_in_the_metrics(bench):
    hail(bench, "a", next_report_s=3600)
    assert [shown(bench, "lost", hours) for hours in (1, 2)] == [[], [("a",)]]
    assert census(bench.ship.db, bench.now + 7200) == {"lost": (1, 0), None: (2, 0)}


def test_a_node_that_was_connected_is_lost_from_the_start_of_serve_until_it_reports(tmp_path):
    with new_ship(tmp_path, Enrol(node="bay", role="bay")) as ship:
        now = int(time.time())
        status_reports.save(ship.db, 1, now, "online", '{"next_report_s": 3600}')
        with Service(ship):
            assert [node["state"] for node in list_nodes(ship, now)] == ["lost"]
        status_reports.save(ship.db, 1, now, "online", '{"next_report_s": 3600, "uptime": 9}')
        assert [node["state"] for node in list_nodes(ship, now)] == ["online"]


@pytest.mark.parametrize(
    ("said", "fault"),
    [
        ({"flash_full": True}, "its flash is full"),
        ({"lost": 12}, "records dropped: 12"),
        ({"radio_fault": "heard nothing"}, "radio: heard nothing"),
        ({"reboot_loop": 5}, "it keeps restarting (5 times)"),
    ],
)
def test_a_faulty_badge_is_not_healthy_and_comes_first(bench, said, fault):
    hail(bench, "a", flash_full=False, lost=0)
    hail(bench, "c", **said)
    counts = fleet(bench.ship, bench.now, "", 1)["counts"]
    assert (counts["online"], counts["healthy"], counts["faulty"]) == (2, 1, 1)
    assert shown(bench, "") == [("c", fault), ("b",), ("a",)]
    (found,) = (f for f in check_up(bench.ship.folder, bench.now) if f[0] == "nodes")
    assert found[1:3] == ("warning", "These are lost or faulty: c.")


def test_spare_badges_and_people_with_none_are_listed(tmp_path):
    office = Office(tmp_path / "ship")
    office.run("record embark ann bob cat dan --on 2026-03-01", "badge enrol a b c d")
    office.run("badge enrol mess --role bay", "badge assign a ann", "badge revoke c")
    office.run("badge assign d cat --on tomorrow", "record disembark dan --on 2026-03-02")
    assert [node["node"] for node in office.json("badge list --spare")] == ["b"]
    assert office.json("badge list --without") == [{"id": "bob"}, {"id": "cat"}]
    with Ship(office.folder) as ship:
        whole, searched = (fleet(ship, int(time.time()), text, 1) for text in ("", "BO"))
    assert (whole["spare_badges"], whole["people_without_a_badge"]) == (["b"], ["bob", "cat"])
    assert (searched["spare_badges"], searched["people_without_a_badge"]) == ([], ["bob"])


def test_giving_out_a_badge_that_another_wears_asks_first(tmp_path):
    office = Office(tmp_path / "ship")
    office.run("record embark ann bob cat --on 2026-03-01", "badge enrol a")
    office.run("badge assign a ann --on 2026-03-01", "badge assign a ann")
    asked = office.refusal("badge assign a bob")
    assert "Take a from ann" in asked
    assert "--yes" in asked
    assert "bob wears a" in office.run("badge assign a bob --yes --on 2026-03-02")
    office.run("record disembark bob --on 2026-03-03", "badge assign a cat")
    assert office.json("badge list")[0]["person"] == "cat"
    assert "[A-Z" not in office.refusal("badge enrol 'a b'")
    assert office.refusal("badge revoke 'a b'") == "Node a b is not enrolled."


def test_the_time_of_a_loss_can_be_added_after_revoking(bench):
    a, b = Worn("a").learn_time(START), Worn("b").learn_time(START)
    meet(a, b, START + 3600, 10)
    meet(a, b, START + 2 * DAY_S, 20)
    bench.upload(a, b)
    bench.do(Revoke(nodes=["a"]))
    assert bench.minutes("bob") == {"ann": 30}
    bench.do(Revoke(nodes=["a"], since=to_date(DAY + 1)))
    bench.deliver("b", [])
    assert bench.minutes("bob") == {"ann": 10}
    with pytest.raises(InputError, match="earlier, but not later"):
        bench.do(Revoke(nodes=["a"], since=to_date(DAY + 3)))
