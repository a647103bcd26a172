"""Ordinary slips, in Chromium, with two users and two tabs."""

import pytest
from playwright.sync_api import expect

from page import NOON, USERS, running, users
from pratique_gateway.actions.access import SESSION_S
from pratique_gateway.actions.command import SetPreferences
from pratique_gateway.actions.crew import Embark, SetDetails
from pratique_gateway.actions.findings import RecordFindings
from pratique_gateway.actions.orders import OrderPeople
from pratique_gateway.estimates.estimator import refresh
from pratique_gateway.ship import Settings, Ship
from pratique_gateway.store import alerts
from pratique_gateway.views.sick_bay.change_log import log_lines
from served import PASSWORD, do, new_ship

expect.set_options(timeout=30_000)
PEOPLE = [f"zq{n}" for n in range(8)]
HIDE = """hidden => {
  Object.defineProperty(document, "hidden", { value: hidden, configurable: true });
  document.dispatchEvent(new Event("visibilitychange"));
}"""


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    with new_ship(tmp_path_factory.mktemp("ship")) as ship:
        named = SetDetails(person="zq0", details={"name": "Okonkwo"})
        do(ship, *users(), Embark(people=PEOPLE, when="2026-03-01"), named, now=NOON)
        with running(ship) as it:
            yield it


@pytest.fixture
def tab(chromium, site):
    """`tab(role, path)` is on a device of its own, and `tab(page, path)` beside that page."""
    devices, faults = [], []

    def open_tab(who, path):
        if who in USERS:
            devices.append(device := chromium.new_context(base_url=site.page.address))
            device.request.post("/api/session", data={"name": USERS[who], "password": PASSWORD})
        page = (device if who in USERS else who.context).new_page()
        page.on("pageerror", lambda error: faults.append(error))
        page.goto(path)
        return page

    yield open_tab
    for device in devices:
        device.close()
    assert faults == []


def button(page, name):
    return page.get_by_role("button", name=name, exact=True)


def tap_twice(page, control, apart_ms):
    control.hover()
    page.mouse.down(), page.mouse.up()
    page.wait_for_timeout(apart_ms)
    page.mouse.down(), page.mouse.up()


@pytest.mark.parametrize("apart_ms", [250, 400])
def test_a_double_tap_acts_once_and_on_the_row_that_was_aimed_at(site, tab, apart_ms):
    due = PEOPLE[1:4]
    do(
        site.ship,
        OrderPeople(people=due, kind="quarantine", when="2026-03-01", until="2026-03-02"),
        now=NOON,
    )
    page = tab("medical", "/sick-bay/isolation")
    tap_twice(page, button(page, "Release: zq1"), apart_ms)
    expect(page.locator("#toast")).to_contain_text("Released from quarantine for COVID-19: zq1.")
    expect(page.locator("#orders .who")).to_have_text(due[1:])
    button(page, "Undo").click()
    expect(page.locator("#orders .who")).to_have_count(3)


def test_a_double_tap_on_today_records_one_result_for_the_disease_on_show(chromium, tmp_path):
    settings = Settings(name="test", diseases=["norovirus", "covid19"])
    with Ship.create(tmp_path, settings) as ship:
        ill = RecordFindings(people=PEOPLE[:3], findings="pos pcr isolate", disease="covid19")
        coughs = RecordFindings(people=PEOPLE[3:], findings="38.5 cough")
        plenty = SetPreferences(values={"tests_per_day": 8, "contact_days": 0})
        do(ship, *users(), Embark(people=PEOPLE, when="2026-03-01"), ill, coughs, plenty, now=NOON)
        refresh(ship, "covid19", NOON // 86400, NOON)
        with running(ship) as it, chromium.new_context(base_url=it.page.address) as device:
            device.request.post("/api/session", data={"name": "doctor", "password": PASSWORD})
            confined = device.request.get("/api/isolation").json()["rows"]
            assert [order["person"]["is_case"] for order in confined] == [True] * 3
            (page := device.new_page()).goto("/sick-bay")
            expect(page.locator("#findings select")).to_have_value("norovirus")
            page.locator("#alarms").get_by_role("link", name="COVID-19").click()
            expect(page.locator("#findings select")).to_have_value("covid19")
            waiting, tested = page.locator("#to-test .who"), []
            for apart_ms in (250, 400):
                tested.append(waiting.first.inner_text())
                page.wait_for_timeout(700)  # a row that has just moved takes no tap
                tap_twice(page, button(page, f"Negative: {tested[-1]}"), apart_ms)
                expect(waiting).to_have_count(5 - len(tested))
        negatives = [it for it in log_lines(ship, 9) if it["summary"] == "record tests"]
        assert [it["about"] for it in negatives[::-1]] == [
            f"covid19 test negative: {who}" for who in tested
        ]


def test_a_double_tap_enrols_one_node(site, tab):
    page = tab("technician", "/technician")
    tap_twice(page, button(page, "Enrol"), 400)
    expect(page.locator("#nodes tbody tr")).to_have_count(1)
    assert site.ship.db.execute("SELECT count(*) FROM nodes").fetchone() == (1,)


def test_the_bridge_undoes_and_redoes_from_the_toast_and_its_own_log(site, tab):
    for key in "ab":
        alerts.add(site.ship.db, alerts.Alert(key, "badge_lost", f"Alert {key}.", NOON))
    page = tab("bridge", "/bridge")
    tap_twice(page, button(page, "Acknowledge").first, 300)
    expect(page.locator("#toast")).to_contain_text("Acknowledged: Alert b.")
    expect(button(page, "Acknowledge")).to_have_count(1)
    button(page, "Undo").click()
    expect(button(page, "Acknowledge")).to_have_count(2)
    button(page, "Redo").click()
    expect(button(page, "Acknowledge")).to_have_count(1)
    page.goto("/bridge/log")
    expect(page.locator("#changes tbody tr")).to_have_count(3)
    page.get_by_role("button", name="Undo: change").click()
    button(page, "Confirm").click()
    expect(page.get_by_role("button", name="Redo: change")).to_be_visible()


def test_a_stale_settings_tab_keeps_what_another_user_saved(site, tab):
    def save(page, label, value):
        page.get_by_label(label).fill(value)
        page.get_by_label(label).press("Enter")

    def beds():
        chosen = captain.request.get("/api/settings").json()["preferences"]
        return chosen["sick_bay_beds"], chosen["isolation_beds"]

    captain, doctor = tab("bridge", "/bridge/settings"), tab("medical", "/bridge/settings")
    captain.get_by_label("Isolation beds").fill("9")  # so that this panel is not refreshed
    save(doctor, "Sick-bay beds", "4")
    expect(doctor.locator("#toast")).to_contain_text("Set: sick bay beds 4.")
    save(captain, "Isolation beds", "9")
    expect(doctor.get_by_label("Isolation beds")).to_have_value("9")
    expect(captain.get_by_label("Sick-bay beds")).to_have_value("4")

    captain.get_by_label("Sick-bay beds").fill("6")
    save(doctor, "Sick-bay beds", "5")
    expect(doctor.locator("#toast")).to_contain_text("sick bay beds 5")
    save(captain, "Sick-bay beds", "6")
    expect(captain.locator("#question")).to_contain_text("since you opened it: sick bay beds 5")
    captain.locator("dialog").get_by_role("button", name="Cancel").click()
    expect(captain.get_by_text("Nothing was changed.")).to_be_visible()
    assert beds() == (5, 9)


def test_no_tab_keeps_a_patient_after_a_logout(tab):
    page = tab("medical", "/sick-bay/people/one?id=zq0")
    behind = tab(page, "/sick-bay/people/one?id=zq0")
    behind.evaluate(HIDE, True)
    expect(behind.locator("h1")).to_be_hidden()
    expect(behind.locator("#link")).to_have_text("Paused")
    behind.evaluate(HIDE, False)
    expect(behind.locator("h1")).to_be_visible()
    behind.evaluate(HIDE, True)
    page.get_by_role("link", name="Isolation", exact=True).click()
    button(page, "Log out").click()
    for each in (page, behind):
        expect(button(each, "Log in")).to_be_visible()
    page.go_back()
    expect(button(page, "Log in")).to_be_visible()


def test_a_tab_that_slept_through_a_change_of_user_shows_the_next_nothing(tab):
    page = tab("medical", "/sick-bay/people/one?id=zq0")
    page.evaluate(HIDE, True)
    page.request.post("/api/session", data={"name": USERS["bridge"], "password": PASSWORD})
    page.evaluate(HIDE, False)
    expect(page.locator("footer").last).to_contain_text("Logged in as captain")
    assert "Okonkwo" not in page.content()


def test_a_bare_date_stays_one_and_one_person_is_taken_out_of_an_entry(site, tab):
    page = tab("medical", "/sick-bay")
    for date, time in (("2026-03-07", ""), ("", "06:30")):
        page.get_by_placeholder("Ids, with commas").fill("zq4, zq5")
        page.get_by_label("Findings", exact=True).fill("cough")
        page.get_by_label("Date, if not today").fill(date)
        page.get_by_label("Time, if known").fill(time)
        page.get_by_label("Findings", exact=True).press("Enter")
        expect(page.get_by_label("Findings", exact=True)).to_have_value("")
    stored = site.ship.db.execute("SELECT DISTINCT day, time FROM symptoms").fetchall()
    assert stored == [(20_519, None), (20_520, NOON - 19_800)]
    page.goto("/sick-bay/people/one?id=zq4")
    button(page, "Undo: cough").first.click()
    button(page, "Confirm").click()
    expect(page.locator("#toast")).to_contain_text("Took zq4 out of change")


def test_people_are_moved_ashore_and_voyages_are_put_right(tab):
    page = tab("medical", "/sick-bay/people")
    form = page.locator("[data-do=move-people]")
    form.get_by_label("Or everyone whose").fill("name")
    form.get_by_label("is", exact=True).fill("Okonkwo")
    form.get_by_label("To a place").fill("Hotel Nikko")
    button(page, "Move").click()
    expect(page.locator("#people tr").filter(has_text="zq0")).to_contain_text("Ashore: Hotel Nikko")

    page.goto("/bridge/settings")
    page.get_by_label("New voyage's name").fill("Baltic")
    button(page, "Start").click()
    button(page, "Confirm").click()
    page.get_by_text("Correct a voyage").click()
    page.get_by_label("Name", exact=True).fill("Baltic")
    page.get_by_label("Start", exact=True).fill("2026-03-07")
    button(page, "Correct").click()
    link = page.locator("#voyages").get_by_role("link", name="Declaration").first
    expect(link).to_have_attribute("href", "/bridge/report/port?voyage=2026-03-07")
    button(page, "Take away: Baltic").click()
    button(page, "Confirm").click()
    expect(page.locator("#voyages")).to_be_hidden()


def test_anyone_changes_their_own_password_by_giving_the_old_one(site, tab):
    page = tab("technician", "/technician")
    page.get_by_role("link", name="Change password").click()
    for old in ("not the old one", PASSWORD):
        page.get_by_label("Old password").fill(old)
        for label in ("New password", "The new one again"):
            page.get_by_label(label).fill("five tall ships")
        button(page, "Change").click()
        if old != PASSWORD:
            expect(page.get_by_text("That is not your old password.")).to_be_visible()
    expect(button(page, "Log in")).to_be_visible()
    site.caller(USERS["technician"], "five tall ships").close()


def test_a_login_that_runs_out_takes_its_patient_off_the_screen(site, tab):
    page = tab("medical", "/sick-bay/people/one?id=zq0")
    site.tell(time=NOON + SESSION_S)
    expect(button(page, "Log in")).to_be_visible()
