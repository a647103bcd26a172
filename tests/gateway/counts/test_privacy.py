"""The bridge and the shore cannot work out the health of fewer than five people."""

import json
from itertools import combinations
from random import Random

import numpy as np
import pytest

from office import Office
from pratique_gateway.counts import privacy
from pratique_gateway.epi.disclosure import join_groups
from pratique_gateway.history.history import History
from pratique_gateway.link.outbound import Outbound
from pratique_gateway.ship import Ship
from pratique_gateway.views.bridge import situation
from pratique_tools.cli.options import now

HEADINGS = ("id", "role", "cabin", "deck", "work centre")


def readable_few(sets, people):
    """Up to four of `people` to whom some sum of multiples of the sets' counts is confined."""
    indicators = np.array([[who in members for members in sets] for who in people], float)
    unreadable = np.eye(len(people)) - indicators @ np.linalg.pinv(indicators, 1e-9)
    fours = np.array(list(combinations(range(len(people)), 4)))
    # Some figure about these four alone is in the span exactly when their block is singular.
    sizes = np.linalg.det(unreadable[fours[:, :, None], fours[:, None, :]])
    return [people[n] for n in fours[sizes.argmin()]] if sizes.min() < 1e-10 else None


def ship_of(folder, rows, ill=(), commands=()):
    office = Office(folder / "ship", "--disease norovirus")
    (folder / "roster.csv").write_text("\n".join(",".join(row) for row in [HEADINGS, *rows]))
    office.run(f"import roster {folder / 'roster.csv'}", *commands)
    if ill:
        office.run(f"record case {' '.join(ill)}")
    return office


def crew(prefix, count, role="", cabin="", centre=""):
    return [(f"{prefix}{n}", role, cabin, "", centre) for n in range(count)]


def seen_from_the_bridge(office):
    with Ship(office.folder) as ship:
        [topic] = Outbound(ship).figures(now(ship))
        return (
            situation.situation(ship, None, now(ship)),
            json.loads(topic.payload),
            situation.live_declaration(ship, None, False, now(ship)),
        )


def test_the_check_finds_a_difference_of_a_few_and_no_other():
    people = list(range(12))
    halves = [set(range(6)), set(range(6, 12))]
    assert readable_few([*halves, set(range(0, 12, 2))], people) is None
    assert {6, 7} <= set(readable_few([*halves, set(range(8))], people))


def test_joined_groups_expose_nobody_however_they_cross():
    kept = 0
    for seed in range(120):
        luck, shown = np.random.default_rng(seed), []
        size = int(luck.integers(8, 25))
        base = np.sort(luck.integers(0, 4, size))
        for _ in range(3):  # mostly alike, so that their differences are small
            groups = np.where(luck.random(size) < luck.random(), luck.integers(0, 4, size), base)
            shown.append(join_groups(groups, shown, luck.random(size) < 0.1))
        sets = [set(np.flatnonzero(way == group)) for way in shown for group in set(way)]
        assert readable_few(sets, list(range(size))) is None, seed
        kept += len(sets) - 3
    assert kept > 150


@pytest.mark.parametrize("seed", range(8))
def test_no_sum_or_difference_of_what_the_bridge_sees_is_about_a_few(tmp_path, seed):
    luck = Random(seed)
    passengers, untidy = luck.choice([0, 2, 7, 12]), luck.choice([0.03, 0.1, 0.3])

    def mostly(usual, *others):
        return luck.choice(["", *others]) if luck.random() < untidy else usual

    rows = [
        (f"p{n}", mostly("passenger"), mostly(f"P{n // 2}", "B0"), f"{n // 6}", "")
        for n in range(passengers)
    ] + [
        (f"c{n}", mostly("crew"), berth, "9", mostly(f"W{n // 12}", "W0", "X"))
        for n in range(24)
        for berth in [mostly(f"B{n // 6}", "B0", "own")]
    ]
    everyone = [row[0] for row in rows]
    away = luck.sample(everyone, 8)
    gone, ashore = set(away[: luck.choice([0, 0, 2])]), set(away[2 : 2 + luck.choice([0, 2, 6])])
    ill = set(luck.sample(sorted(set(everyone) - gone), 9))
    moves = [f"record disembark {' '.join(gone)} --on yesterday"] * bool(gone)
    moves += [f"record move {' '.join(ashore)} --to hotel"] * bool(ashore)
    office = ship_of(tmp_path, rows, ill, moves)
    situation, topic, declared = seen_from_the_bridge(office)
    report, aboard = situation["report"], set(everyone) - gone - ashore

    with Ship(office.folder) as ship:
        history = History.at(ship, now(ship))
        berths, centres = (
            {
                name: {history.people.codes[who] for who in part["person"]} & aboard
                for (name,), part in grouping(history).members.group_by("name")
            }
            for grouping in (privacy.berths, privacy.work_centres)
        )
        listed = history.people.field("role", history.day).rows()
        roles = {
            group: {history.people.codes[who] for who, role in listed if role == group}
            for group in ("crew", "passengers")
        } | {"people aboard": set(everyone)}
    # Each figure, with the people whom it is over.
    today = [(it["active_cases"], berths[it["name"]]) for it in report["berthing"]]
    today += [(it["aboard"] - it["fit"], centres[it["name"]]) for it in report["manning"]]
    today += [(declared["ill_now"], aboard)]
    voyage = [(g["ill"], roles[g["group"]]) for g in declared["diseases"][0]["groups"]]
    for status in (report["status"], topic):
        today += [(status["active_cases"], aboard), (status["ashore"]["active_cases"], ashore)]
        voyage += [(g["ill"], roles[g["group"]]) for g in status["by_role"]]
        voyage += [(status["total_cases"], set(everyone))]
    texts = [*report["reports_due"], *topic["alerts"], *(a["text"] for a in situation["alerts"])]
    voyage += [(len(ill & roles[g]), roles[g]) for g in roles if any(g in text for text in texts)]
    today = [(figure, people) for figure, people in today if figure is not None]
    assert all(figure == len(ill & people) for figure, people in today + voyage)
    assert topic["alerts"]

    # Nobody has recovered, so the voyage's figures can be set against today's.
    here = aboard | (ashore if topic["ashore"]["active_cases"] is not None else set())
    for figures, people in ((voyage, everyone), (today, everyone), (today + voyage, here)):
        assert readable_few([members for _, members in figures], sorted(people)) is None


def test_two_passengers_are_not_the_difference_between_the_ship_and_its_crew(tmp_path):
    rows = crew("c", 40, "crew", centre="Deck") + crew("p", 2, "passenger")
    office = ship_of(tmp_path, rows, ["p0", "p1"])
    situation, topic, declared = seen_from_the_bridge(office)
    [row] = situation["report"]["manning"]
    assert (row["name"], row["fit"], row["aboard"], row["minimum"]) == (
        "Deck and others",
        40,
        42,
        30,
    )
    for groups in (topic["by_role"], declared["diseases"][0]["groups"]):
        assert [(g["group"], g["ill"]) for g in groups] == [("people aboard", 2)]
    assert (declared["passengers"], declared["ill_now"]) == (2, 2)
    true = [(g["group"], g["ill"], g["population"]) for g in office.json("status")["by_role"]]
    assert true == [("crew", 0, 40), ("passengers", 2, 2)]


def test_a_line_that_a_crew_of_four_crosses_reaches_the_bridge_without_figures(tmp_path):
    office = ship_of(tmp_path, crew("c", 4, "crew") + crew("p", 96, "passenger"), ["c0"])
    situation, topic, declared = seen_from_the_bridge(office)
    texts = [alert["text"] for alert in reversed(situation["alerts"])]
    assert texts == topic["alerts"] == declared["diseases"][0]["alerts"]
    assert [text.split("figures. ")[1][:5] for text in texts] == ["At 2%", "At 3%"]
    assert "crew" not in json.dumps([situation["alerts"], topic["alerts"], topic["by_role"]])
    assert "1 of 4 crew" in office.json("declaration")["diseases"][0]["alerts"][0]


def test_a_second_alert_does_not_tell_that_one_of_two_passengers_is_ill(tmp_path):
    office = ship_of(tmp_path, crew("c", 20, "crew") + crew("p", 2, "passenger"), ["c0"])
    before = seen_from_the_bridge(office)[0]["alerts"]
    office.run("record case p0")
    assert seen_from_the_bridge(office)[0]["alerts"] == before != []


def test_a_small_centre_that_is_short_shows_as_short_but_not_by_how_many(tmp_path):
    office = ship_of(tmp_path, crew("d", 20, centre="Deck") + crew("m", 3, centre="Medical"))
    office.run("record case m0 m1")
    [row] = seen_from_the_bridge(office)[0]["report"]["manning"]
    assert (row["people"], row["fit"], row["short_by"], row["is_shared"]) == (23, 21, 1, True)


def test_the_results_of_a_few_tests_and_of_a_few_ashore_are_withheld(tmp_path):
    commands = ["record test c0 c1 --result positive", "record move c0 --to hospital"]
    office = ship_of(tmp_path, crew("c", 20), commands=commands)
    topic, true = seen_from_the_bridge(office)[1], office.json("status")
    assert (true["testing"]["positive"], true["ashore"]["active_cases"]) == (2, 1)
    assert (topic["testing"]["positive"], topic["ashore"]["active_cases"]) == (None, None)
    assert (topic["testing"]["recent"], topic["testing"]["intervals"]) == ([], {})
    assert "fewer than five" in topic["ashore"]["reasons"]["active_cases"]
