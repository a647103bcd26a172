import numpy as np

from page import running, users
from pratique_gateway.actions.orders import OrderPeople
from pratique_tools.bench.watchlist.door import Door
from pratique_tools.bench.watchlist.grading import tap_in_turn


def test_the_sick_bay_sees_breaches_and_the_technician_only_badges_to_replace(tmp_path):
    door = Door(tmp_path / "ship", 12)
    with door.ship:
        tap_in_turn(door, np.array([16.0] + [0] * 11), np.random.default_rng(0))
        door.do(*users(), OrderPeople(kind="quarantine", people=["p1"]))
        door.tap((door.badges[1].advert(door.uptime), -54))
        with running(door.ship) as site:
            site.tell(time=door.now)
            with site.caller("doctor") as doctor, site.caller("sparks") as sparks:
                for view in ("/api/today", "/api/isolation"):
                    assert [breach["id"] for breach in doctor.read(view)["breaches"]] == ["p1"]
                assert "Showed an ID" in doctor.get("/sick-bay/isolation").text
                fleet = sparks.read("/api/fleet", search="to replace")
    assert [(node["node"], node["grade"]) for node in fleet["nodes"]["rows"]] == [("p0", "E")]
    assert "breach" not in str(fleet)
