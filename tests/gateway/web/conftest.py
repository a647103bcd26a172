import pytest

from page import NOON, USERS, roster, running, users
from pratique_gateway.actions.badges import Assign, Enrol
from pratique_gateway.actions.change import Actor
from pratique_gateway.actions.findings import RecordFindings
from pratique_gateway.actions.orders import OrderPeople
from pratique_gateway.counts.alerts import raise_due_alerts
from pratique_gateway.estimates.estimator import refresh
from pratique_gateway.imports.options import ImportOptions
from pratique_gateway.imports.run import import_file
from served import do, new_ship


@pytest.fixture(scope="session")
def site(tmp_path_factory):
    """An outbreak under way, with an estimate. Tests that change it keep to their own people."""
    folder = tmp_path_factory.mktemp("page")
    contacts = "date,a,b,minutes\n2026-03-06,zq03,zq04,95\n2026-03-07,zq03,zqlast,40\n"
    with new_ship(folder / "ship", *users()) as ship:
        for kind, text in (("roster", roster()), ("contacts", contacts)):
            (path := folder / f"{kind}.csv").write_text(text)
            import_file(ship, kind, path, ImportOptions(), Actor("test"), NOON)
        do(
            ship,
            Enrol(node="badge-1"),
            Enrol(node="bay-1", role="bay"),
            Assign(wearers={"badge-1": "zq03"}, compartments={"bay-1": "bay 2"}),
            RecordFindings(people=["zq03", "zqlast"], findings="+ pcr 38.6 cough"),
            OrderPeople(people=["zq03"], kind="isolation", reason="privatereason"),
            now=NOON,
        )
        raise_due_alerts(ship, NOON)
        refresh(ship, "covid19", NOON // 86400, NOON)
        with running(ship) as it:
            yield it


@pytest.fixture(scope="session")
def callers(site):
    made = {role: site.caller(name) for role, name in USERS.items()} | {None: site.caller()}
    yield made
    for caller in made.values():
        caller.close()
