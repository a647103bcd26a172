"""The technician's page, in Chromium."""

import json

from playwright.sync_api import expect

from page import NOON, USERS, running, users
from pratique_gateway.actions.badges import Assign, Enrol
from pratique_gateway.actions.crew import Embark
from pratique_gateway.store import fleet, status_reports
from served import PASSWORD, do, new_ship

LONG = "a-badge-with-the-longest-name-allowed-40"


def test_revoke_is_in_view_a_worn_badge_is_asked_about_and_a_loss_is_dated(chromium, tmp_path):
    ship = new_ship(tmp_path)
    nodes = [Enrol(node=name) for name in (LONG, "badge-0002", "badge-0003")]
    wearers = Assign(wearers={LONG: "CREW-2026-000117", "badge-0002": "ann"})
    crew = Embark(people=["CREW-2026-000117", "ann", "bob"])
    do(ship, *users(), crew, *nodes, wearers, now=NOON - 86400)
    said = {"battery_mv": 3300, "backlog": 123456, "next_report_s": 3600, "flash_full": True}
    said["last_crash"] = "OSError(" + "x" * 70 + ")"
    status_reports.save(ship.db, 1, NOON, "asleep", json.dumps(said))
    with ship, running(ship) as site, chromium.new_page(base_url=site.page.address) as page:
        page.goto("/")
        page.get_by_label("Name").fill(USERS["technician"])
        page.get_by_label("Password").fill(PASSWORD)
        page.keyboard.press("Enter")
        expect(page.locator("#nodes tbody tr").first).to_contain_text("Faulty")
        expect(page.locator("#unmatched li")).to_have_text(["badge-0003", "bob"])
        for width in (1920, 1440, 1024, 1280):
            page.set_viewport_size({"width": width, "height": 900})
            table = page.locator("#nodes .scroll")
            assert table.evaluate("box => box.scrollWidth - box.clientWidth") == 0, width

        page.get_by_label("Badge", exact=True).fill("badge-0002")
        page.get_by_label("To the person with id").fill("bob")
        page.get_by_role("button", name="Give", exact=True).click()
        expect(page.get_by_role("dialog")).to_contain_text("Take badge-0002 from ann")
        page.get_by_role("button", name="Confirm").click()
        expect(page.locator("#unmatched li")).to_have_text(["badge-0003", "ann"])

        with site.caller(USERS["technician"]) as caller:
            caller.act("revoke", nodes=[LONG])
            assert fleet.holder(ship.db, 1, NOON - 3600).person == 1
            caller.act("revoke", nodes=[LONG], since="2026-03-08T09:00")
        assert fleet.holder(ship.db, 1, NOON - 3600).person is None
