"""Small files that release 0.1.0 misread or refused, from the command line and on the page."""

import csv
import json
import shlex
import time

import pytest

from office import Office
from page import USERS, running, users
from pratique_gateway.errors import InputError
from pratique_gateway.ship import Ship
from served import do


class Terminal:
    def __init__(self, office):
        self.office = office

    def send(self, kind, path, options):
        typed = [
            f"--{name.replace('_', '-')} {shlex.quote(text)}"
            for name, value in options.items()
            for text in ([f"{k}={v}" for k, v in value.items()] if type(value) is dict else [value])
        ]
        return json.loads(self.office.run(f"import {kind} {path} {' '.join(typed)} --json"))


class Browser:
    def __init__(self, doctor):
        self.doctor = doctor

    def send(self, kind, path, options):
        query = {"name": path.name, "options": json.dumps(options)}
        answer = self.doctor.post(f"/api/imports/{kind}", params=query, content=path.read_bytes())
        if answer.status_code == 400:
            raise InputError(answer.json()["error"])
        return answer.raise_for_status().json()


@pytest.fixture(scope="module")
def office(tmp_path_factory):
    return Office(tmp_path_factory.mktemp("awkward") / "ship", "--disease norovirus")


@pytest.fixture(scope="module", params=["terminal", "page"])
def way_in(request, office):
    if request.param == "terminal":
        yield Terminal(office)
        return
    with Ship(office.folder) as ship:
        do(ship, *(user for user in users() if user.granted == ["medical"]))
        with running(ship) as site:
            site.tell(time=int(time.time()))
            with site.caller(USERS["medical"]) as doctor:
                yield Browser(doctor)


def exported(kind, *columns):
    def read(office):
        rows = csv.DictReader(office.run(f"export {kind}").splitlines())
        return sorted(" ".join(filter(None, (row[name] for name in columns))) for row in rows)

    return read


def figures(*keys):
    return lambda office: [json.loads(office.run("status --json"))[key] for key in keys]


def sizes(options):
    return lambda office: {
        group["group"]: group["population"] for group in office.json(f"status {options}")["groups"]
    }


results, classes = exported("tests", "id", "result"), exported("cases", "id", "classification")
MIXED = ["Positive (antigen negative)", "POS (was neg 2/3)", "Positive - retest negative"]

# Each step is a kind and a file. If the import asks, the step also has the words that it must
# use, and the options that answer it.
STORIES = [
    ([("tests", "lab-negatives.csv")], results, [f"P{n} negative" for n in (1, 2, 3, 4)]),
    ([("tests", "lab-plain.csv")], results, ["P1 positive", "P2 negative", "P3 negative"]),
    (
        [
            (
                "tests",
                "lab-mixed.csv",
                [*MIXED, "--read"],
                {"read": dict.fromkeys(MIXED, "positive")},
            )
        ],
        results,
        [f"P{n} positive" for n in (1, 2, 3, 4)],
    ),
    ([("tests", "lab-other-pathogen.csv")], results, ["P3 inconclusive"]),
    ([("tests", "lab-unrelated.csv")], classes, []),
    ([("cases", "cases-other-pathogen.csv")], classes, ["P1 probable"]),
    (
        [("cases", "cases-row-per-event.csv")],
        exported("cases", "id", "onset", "hospitalised", "died"),
        ["P1 2026-03-01 2026-03-02 2026-03-04"],
    ),
    (
        [("cases", "cases-reportable.csv")],
        lambda office: (classes(office), exported("cases", "id", "symptoms")(office)[::2]),
        (["P1 probable", "P2 none", "P3 probable"], ["P1 diarrhoea", "P3 vomiting; loose_stool"]),
    ),
    ([("cases", "cases-and-contacts.csv")], classes, ["1 probable", "2 probable"]),
    (
        [
            (
                "cases",
                "cases-weekday.csv",
                ["--map onset=studydate"],
                {"map": {"onset": "studydate"}},
            )
        ],
        exported("cases", "onset"),
        ["2026-01-16", "2026-03-17", "2026-06-19"],
    ),
    (
        [("cases", "cases-merged-cells.xlsx")],
        exported("cases", "id", "onset"),
        ["Q1 2026-03-01", "Q2 2026-03-01", "Q3 2026-03-01", "Q4 2026-03-02"],
    ),
    (
        [("cases", "cases-merged-heading.xlsx")],
        exported("cases", "id", "onset_time", "symptoms"),
        ["P1 06:00:00 vomiting", "P2 07:00:00 diarrhoea"],
    ),
    ([("cases", "cases-caption-row.csv")], classes, ["AB1 confirmed"]),
    ([("cases", "cases-unclassified.csv")], classes, ["AB1 confirmed", "AB2 probable"]),
    ([("counts", "counts-deaths.csv")], figures("deaths"), [3]),
    (
        [("counts", "counts-weeks.csv")],
        exported("counts", "date", "days", "new"),
        ["2026-01-05 7 4", "2026-01-12 7 21"],
    ),
    (
        [("contacts", "contacts-running-seconds.csv", ["--start"], {"start": "2026-03-01"})],
        lambda office: round(sum(map(float, exported("contacts", "minutes")(office)))),
        10,
    ),
    ([("cases", f"sick-today-{day}.csv") for day in (1, 2, 3)], figures("total_cases"), [16]),
    (
        [("roster", "roster-namesakes.csv"), ("cases", "cases-namesakes.csv")],
        classes,
        ["2 probable"],
    ),
    (
        [("roster", "roster-crew-list.csv"), ("cases", "cases-other-details.csv")],
        lambda office: (
            exported("cases", "id", "First name", "Last name", "Cabin")(office),
            [office.json("declaration")[role] for role in ("crew", "passengers")],
            sizes("--by role --where food_handler=yes")(office),
            [
                office.json(f'person "{n}"')["id"]
                for n in ("maria santos", "jose muller", "o'neill")
            ],
        ),
        (["S4 Siobhan O\u2019Neill A7"], [3, 1], {"crew": 1}, ["S1", "S3", "S4"]),
    ),
    ([("roster", "roster-ages.csv")], sizes("--by age_band"), {"0-4": 2, "40-49": 2, "80+": 1}),
    ([("roster", "roster-months.csv")], sizes("--by age_band"), {"0-4": 2}),
    (
        [("cases", "questionnaire-french.csv")],
        lambda office: [
            [
                each[key]
                for key in ("column", "exposed_cases", "exposed", "unexposed_cases", "unexposed")
            ]
            for each in office.json("status --exposures")["exposures"]
        ],
        [["soup", 2, 3, 0, 2]],
    ),
]


@pytest.mark.parametrize(("steps", "look", "right"), STORIES, ids=[s[0][-1][1] for s in STORIES])
def test_each_file_gives_its_right_answer(reference, office, way_in, steps, look, right):
    changes = []
    try:
        for kind, name, *asked in steps:
            path, (words, options) = reference / "data" / "awkward" / name, asked or ([], {})
            if words:
                with pytest.raises(InputError) as question:
                    way_in.send(kind, path, {})
                assert [word for word in words if word not in str(question.value)] == []
            changes.append(way_in.send(kind, path, options)["change"])
        assert look(office) == right
    finally:
        for change in filter(None, reversed(changes)):
            office.run(f"undo {change}")
