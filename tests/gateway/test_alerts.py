"""One alert stands for each reporting line that is crossed."""

from pathlib import Path

import pytest

from office import Office
from pratique_gateway.counts.alerts import raise_due_alerts
from pratique_gateway.ship import Ship
from pratique_gateway.store import alerts
from pratique_gateway.store.alerts import Alert
from pratique_gateway.views.bridge.situation import orders
from pratique_tools.cli.options import now

OLD_KEY = "threshold/20520/norovirus/people aboard/0.02"


@pytest.fixture
def office(tmp_path):
    made = Office(tmp_path / "ship", "--disease norovirus")
    made.embark("p", 40)
    return made


def after(office, *commands):
    """The keys of the alerts that stand, and all that there is to publish."""
    for command in commands:
        office.run(command)
    with Ship(office.folder) as ship:
        raise_due_alerts(ship, now(ship))
        standing = [alert["key"] for alert in orders(ship, None, now(ship))["alerts"]]
        return standing, alerts.unpublished(ship.db)


@pytest.mark.parametrize("correction", ["undo", "record override p0 --class none --reason x"])
def test_a_mistake_withdraws_its_alert_and_a_real_crossing_raises_another(office, correction):
    [mistaken], _ = after(office, "record case p0")
    standing, [_, withdrawal] = after(office, correction)
    assert (standing, withdrawal.kind, withdrawal.withdraws) == ([], "withdrawn", mistaken)
    [real], published = after(office, "record case p1")
    assert [alert.key for alert in published] == [mistaken, withdrawal.key, real]
    assert real != mistaken


def test_a_corrected_voyage_keeps_its_alerts_and_the_next_leaves_them_standing(office):
    raised = after(office, "voyage Baltic --on 2026-03-08", "record case p0 --on 2026-03-12")
    assert len(raised[0]) == 1
    assert after(office, "voyage Baltic --on 2026-03-09") == raised
    assert after(office, "voyage Fjords --on 2026-03-20") == raised
    standing, _ = after(office, "record override p0 --class none --reason x --on 2026-03-12")
    assert standing == []


def test_the_alerts_of_a_released_ship_are_not_raised_again(office):
    with Ship(office.folder) as ship:
        schema = Path(alerts.__file__).with_name("schema") / "2" / "alerts.sql"
        office.run("voyage Baltic --on 2026-03-08", "record case p0 --on 2026-03-12")
        alerts.add(ship.db, Alert(OLD_KEY, "threshold", "as release 0.1.0 stored it", 0))
        ship.db.execute("UPDATE" + schema.read_text().partition("UPDATE")[2])
    standing, published = after(office)
    assert standing == [alert.key for alert in published] == [OLD_KEY]
