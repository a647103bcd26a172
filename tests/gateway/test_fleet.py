import json

from pratique_gateway.reports.technician import fleet
from pratique_gateway.web.models_fleet import Fleet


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
