"""A ship that watches two diseases, as its captain sees it in Chromium and on paper."""

import json
import re

import pytest
from playwright.sync_api import expect

from office import Office, march
from page import NOON, running, users
from pratique_gateway.counts.alerts import raise_due_alerts
from pratique_gateway.estimates.estimator import refresh
from pratique_gateway.ship import Ship
from pratique_tools.cli import options
from served import PASSWORD, do

CENTRES = ["Engineering", "Galley and mess", "Deck", "Housekeeping", "Security"]
VIEWS = [
    "/bridge/settings",
    "/bridge/log",
    "/bridge",
    "/bridge/orders",
    "/bridge/what-if",
    "/bridge/report",
    "/bridge/report/port",
]


def ids(prefix, numbers):
    return " ".join(f"{prefix}{n}" for n in numbers)


@pytest.fixture(scope="module")
def office(tmp_path_factory):
    """Norovirus has crossed four lines and COVID-19 two. Influenza, the first, is quiet."""
    folder = tmp_path_factory.mktemp("bridge")
    rows = [f"c{n},Name {n},crew,Berth {n // 10},{n // 30},{CENTRES[n % 5]}" for n in range(60)]
    rows += [f"p{n},Guest {n},passenger,{n // 2},{4 + n // 30}," for n in range(90)]
    (folder / "roster.csv").write_text("\n".join(["id,name,role,cabin,deck,department", *rows]))
    with pytest.MonkeyPatch.context() as patch:
        for module in (options.__name__, "pratique_tools.cli.start.ship"):
            patch.setattr(f"{module}.system_time", lambda: NOON)
        made = Office(folder / "ship", "--disease influenza --disease norovirus --disease covid19")
        made.run(
            f"voyage Baltic --on {march(1)}",
            f"import roster {folder / 'roster.csv'}",
            f"order face_cover --on {march(1)}",
            f"release --measure face_cover --on {march(2)}",
            f"voyage Fjords --on {march(3)}",
            "set sick_bay_beds=0 isolation_beds=35 next_port=Bergen arrival=2026-03-10T08:00",
            f"record case {ids('c', range(9))} --disease norovirus --on {march(7)}",
            f"record case {ids('p', range(0, 24, 2))} --disease norovirus",
            f"record case {ids('c', range(20, 23))} p70 p71 p72 --disease covid19 --on {march(6)}",
            "record symptom p80 -s rash",
            f"record move {ids('c', range(50, 60))} --to hotel",
            "order isolation c0 c1 --disease norovirus",
            "order hand_wash --disease norovirus",
        )
        with Ship(made.folder) as ship:
            do(ship, *users(), now=NOON)
            raise_due_alerts(ship, NOON)
            refresh(ship, "norovirus", NOON // 86400, NOON)
        yield made


@pytest.fixture(scope="module")
def captain(office, chromium):
    with Ship(office.folder) as ship, running(ship) as site:
        page = chromium.new_page(base_url=site.page.address, ignore_https_errors=True)
        page.request.post("/api/session", data={"name": "captain", "password": PASSWORD})
        yield page


def figures(text):
    return set(re.findall(r"\d[\d,]*(?:\.\d+)?%?", re.sub(r",(?!\d)", " ", text)))


def test_bare_commands_lead_with_the_worst_disease_and_give_the_others(office):
    for command in ("status", "report"):
        shown = json.loads(office.run(f"{command} --json"))
        assert (shown["disease"], shown["warning_level"]) == ("norovirus", "high")
        others = {it["disease"]: len(it["alerts"]) for it in shown["other_diseases"]}
        assert others == {"influenza": 0, "covid19": 2}
        assert "COVID-19: 3 of 60 crew" in office.run(command)
    changes = json.loads(office.run("report --disease covid19 --json"))["changes"]
    assert "Gastroenteritis: current cases went from 9 to 21." in changes
    assert office.run("status --disease influenza").startswith("Gastroenteritis: HIGH")


@pytest.mark.parametrize("query", ["", "?disease=influenza"])
@pytest.mark.parametrize("view", VIEWS)
def test_every_view_leads_with_the_worst_level(captain, view, query):
    captain.goto(view + query)
    first = captain.locator("main [data-level]:not(.alert)").first
    expect(first).to_have_attribute("data-level", "high")
    expect(captain.locator("main")).to_contain_text("21 cases in the last week")
    expect(captain.locator("main")).to_contain_text("COVID-19: 3 of 60 crew")
    expect(captain.locator("main")).not_to_contain_text(re.compile("known to be ill|[Cc]onfirmed,"))


def test_the_report_fits_one_sheet_and_has_the_figures_of_the_text(office, captain):
    for view in ("/bridge/report?disease=influenza", "/bridge/report"):
        captain.goto(view)
        for paper in ("A4", "Letter"):
            assert len(re.findall(rb"/Type /Page\b", captain.pdf(format=paper))) == 1
    captain.locator(".sheet figure").evaluate("chart => chart.remove()")
    printed = captain.locator(".sheet").inner_text()
    assert figures(printed) == figures(office.run("report"))
    assert "10 ashore, 0 of them ill" in printed
    assert "7 fit and 10 aboard, of a complement of 12: short by 2" in printed
    assert re.search(r"Isolation: 27 needed.*there are 35: (likely to|may) run short", printed)
    assert printed.split("Worst places")[1].strip().startswith("Berth 0: 9 ill of 10")


def test_the_declaration_is_the_commands_for_any_voyage(office, captain):
    for query, option in (("", ""), ("?voyage=Baltic", "--voyage Baltic")):
        captain.goto("/bridge/report/port" + query)
        said = " ".join(captain.locator("#declaration > :not(header)").all_inner_texts())
        assert figures(said) == figures(office.run(f"declaration {option}"))
    assert f"Face cover from {march(1)} to {march(2)}" in said
    captain.get_by_label("Voyage").select_option(label="Fjords")
    captain.get_by_role("button", name="Show").click()
    expect(captain.locator("#declaration")).to_contain_text("1 had no watched disease (rash)")
    expect(captain.locator("#declaration")).to_contain_text("still in force (2 in all, 2 now)")


def test_an_alert_leaves_the_page_when_its_mistake_is_undone(office, captain):
    captain.goto("/bridge/orders")
    alerts, crossed = captain.locator("#all-alerts"), "Influenza: 2 of 60 crew"
    for command in ("record case c30 c31 --disease influenza", "undo"):
        office.run(command)
        with Ship(office.folder) as ship:
            raise_due_alerts(ship, NOON)
        expect(alerts).to_contain_text("bear it out: " * (command == "undo") + crossed)
    expect(alerts.get_by_text("not acknowledged")).to_have_count(6)


def test_those_whom_a_trace_finds_have_names(office):
    contacts = office.folder.parent / "contacts.csv"
    contacts.write_text(f"date,a,b,minutes\n{march(7)},c0,p0,300\n")
    office.run(f"import contacts {contacts}")
    sources = office.run("trace p0 --disease norovirus").split("caught it from")[1]
    assert "c0 Name 0" in sources.split("passed it to")[0]
