from datetime import date, datetime

import pytest

from pratique_gateway.actions.crew import Embark, SetClock
from pratique_gateway.errors import InputError

START = {"start": date(2026, 3, 1)}
OVER = {"over": (date(2026, 3, 1), date(2026, 3, 3))}


@pytest.mark.parametrize(
    ("text", "options", "expected"),
    [
        ("20 x y\n40 y x\n100 x z\n", START, {"1 x y": 40, "1 x z": 20}),
        ("20 a b\n40 a b\n", START, {"1 a b": 40}),
        ("60\tx\ty\tNUR\tPAT\n120\tx\ty\tNUR\tPAT\n", START, {"1 x y": 120}),
        ("300 x y\n900 x z\n", START, {"1 x y": 20, "1 x z": 20}),
        ("0 x y\n20 x y\n", START, {"1 x y": 40}),
        ("86400 x y\n86420 x y\n", START, {"1 x y": 20, "2 x y": 20}),
        ("1772366400 007 7\n1772366420 007 7\n", {}, {"1 007 7": 40}),
        ("time,a,b\n2026-03-02 08:00,x,y\n2026-03-02 08:05,x,y\n", {}, {"2 x y": 600}),
        ("time,a,b\n2026-03-02 08:00:07,x,y\n", {"time_unit": "1min"}, {"2 x y": 60}),
        ("day,a,b,minutes\n0,x,y,5\n2,x,y,0.5\n", START, {"1 x y": 300, "3 x y": 30}),
        ("day,a,b,duration\n1,x,y,5\n", {**START, "time_unit": "minutes"}, {"2 x y": 300}),
        ("1,x,y,5\n", {**START, "columns": ["day", "a", "b", "minutes"]}, {"2 x y": 300}),
        ("Date,ID,Contact ID,Duration (h)\n2026-03-02,x,y,1.5\n", {}, {"2 x y": 5400}),
        (
            "date,from,to,duration\n2026-03-02,x,y,1h 5min\n2026-03-02,x,z,0:01:30\n",
            {},
            {"2 x y": 3900, "2 x z": 90},
        ),
        (
            'date,a,b,seconds\n2026-03-02,x,y,"1,234"\n2026-03-02,x,z,5\n',
            {},
            {"2 x y": 1234, "2 x z": 5},
        ),
        ("start,a,b,seconds\n2026-03-02T23:59:00,x,y,90\n", {}, {"2 x y": 60, "3 x y": 30}),
        ("start,a,b,minutes\n2026-03-02T23:00-02:00,x,y,1\n", {}, {"3 x y": 60}),
        (
            "a,b,start,end\nx,y,2026-03-02 23:00,2026-03-04 00:00\n",
            {},
            {"2 x y": 3600, "3 x y": 86400},
        ),
        ("date,a,b,from,to\n2026-03-02,x,y,23:50,00:20\n", {}, {"2 x y": 600, "3 x y": 1200}),
        ("Badge log\n20,x,y\n", START, {"1 x y": 20}),
        ('t,i,j\n980,x,y\n"1,000",x,y\n', START, {"1 x y": 40}),
        ('date,a,b,minutes\n2026-03-02,x,y,"1,200.5"\n', {}, {"2 x y": 72030}),
        (
            'day,a,b,minutes\n1,x,y,"1,250"\n1,x,z,1.5\n',
            START,
            {"2 x y": 75000, "2 x z": 90},
        ),
        ("day;a;b;minutes\n1;x;y;1.250\n1;x;z;1,5\n", START, {"2 x y": 75000, "2 x z": 90}),
        ("day,a,b,minutes\n1,x,y,1.250\n1,x,z,1.5\n", START, {"2 x y": 75, "2 x z": 90}),
        (
            "0 x y\n1 x y\n2 x y\n",
            {**START, "time_unit": "1h", "steps_a_day": 2},
            {"1 x y": 7200, "2 x y": 3600},
        ),
        ("start,end,a,b\n46083.33333333,46083.5,x,y\n", {}, {"2 x y": 14400}),
        ("start,end,a,b\n100,130,x,y\n", START, {"1 x y": 30}),
        ("1,x,y,4\n2,x,y,5\n", {**START, "within": 4, "time_unit": "5min"}, {"1 x y": 300}),
        ("t,i,j,distance (ft)\n20,x,y,6\n40,x,y,7\n", {**START, "within": 2}, {"1 x y": 20}),
        (
            "a,b,seconds\nx,y,100\nx,z,1\n",
            OVER,
            {"1 x y": 34, "2 x y": 33, "3 x y": 33, "1 x z": 1},
        ),
    ],
)
def test_each_shape_gives_its_seconds_and_gives_them_once(office, text, options, expected):
    office.take(text, **options)
    assert office.seconds() == expected
    again = office.take(text, **options)
    assert (again.added, again.updated, again.change) == (0, 0, None)


@pytest.mark.parametrize(
    ("text", "options", "asked"),
    [
        ("20 x y\n40 x y\n", {}, "--start"),
        ("1 x y\n2 x y\n", START, "--time-unit"),
        ("1,7,8,4\n2,7,8,5\n", START, "--within METRES.*--columns"),
        ("t,i,j,metres\n20,x,y,6\n", START, "--within"),
        ("t,i,j\n20,x,y\n", {**START, "within": 2}, "--map distance="),
        ("a,b,minutes\nx,y,5\n", {}, "--over"),
        ("t,a,b,minutes\n1,x,y,5\n", {**START, "time_unit": "1h", "steps_a_day": 2}, "only for"),
        ("date,a,b,minutes\n2026-03-02,x,y,5\n", OVER, "leave out --over"),
        ("date,a,b,duration\n2026-03-02,x,y,5\n", {}, "--map minutes=duration"),
        ("date,a,b,length of chat\n2026-03-02,x,y,5\n", {}, "--map duration="),
        ("date,a,b\n2026-03-02 00:00:00,x,y\n", {}, "no time of day"),
        ("date,a,b,time\n2026-03-02,x,y,15\n", {}, "--map minutes=time"),
        ("date,a,b,minutes\n02/03/2026,x,y,5\n", {}, "--date-order"),
        ("date,a,b,minutes\n2026-03-02,x,y,-5\n", {}, "row 2.*not a possible duration"),
        ("date,a,b,minutes\n2026-03-02,x,y,ages\n", {}, "row 2.*not a duration"),
        ('date,a,b,minutes\n2026-03-02,x,y,"1,200"\n', {}, "thousands or a decimal"),
        ("date,who,whom,minutes\n2026-03-02,x,y,5\n", {}, "--map a="),
    ],
)
def test_what_a_file_cannot_say_is_asked_for(office, text, options, asked):
    with pytest.raises(InputError, match=asked):
        office.take(text, **options)
    assert office.seconds() == {}


def test_every_row_is_accounted_for(office):
    office.do(Embark(people=["x", "y", "z"]))
    rows = ["0,x,y,5", "0,y,x,7", "0,x,y,5", "0,x,X,5", "0,x,,5", "0,x,z,", "0,x,q,5", "0,y,z,1441"]
    report = office.take("\n".join(["day,a,b,minutes", *rows, "0,x,y,5", "0,x,y,5"]), **START)
    assert (report.rows, report.added, office.seconds()) == (10, 2, {"1 x y": 420})
    reasons = [
        "repeats",
        "oneself",
        "two people",
        "no duration",
        "q is not on the roster",
        "24 hours",
    ]
    for row, reason in enumerate(reasons, 4):
        assert reason in report.skipped.first(99)[row]


def test_skipped_rows_are_all_counted_though_only_so_many_are_listed(office, monkeypatch):
    monkeypatch.setattr("pratique_gateway.imports.report.MOST_LISTED", 2)
    shown = office.take("day,a,b,minutes\n" + "0,x,y,5\n" * 6, **START).document()
    assert (shown["rows"], shown["added"], shown["skipped_rows"]) == (6, 1, 5)
    assert [line["row"] for line in shown["skipped"]] == [3, 4]
    assert shown["notes"] == ["Of 5 skipped rows, the first 2 are listed."]


def test_two_meetings_in_a_day_add_up(office):
    office.take("day,a,b,minutes,place\n0,x,y,5,mess\n0,x,y,5,gym\n0,x,y,1,gym\n", **START)
    assert office.seconds() == {"1 x y": 660}


def test_ids_that_look_alike_stay_apart_with_a_word_of_warning(office):
    report = office.take("day,a,b,minutes\n0,7,8.0,1\n0,8,9.0,1\n", **START)
    assert office.seconds() == {"1 7 8.0": 60, "1 8 9.0": 60}
    assert "'8' and '8.0'" in report.notes[0]


def test_a_stranger_joins_a_roster_only_when_asked(office):
    office.do(Embark(people=["x"]))
    with pytest.raises(InputError, match="--add-people"):
        office.take("20 x q\n", **START)
    office.take("20 x q\n", add_people=True, **START)
    assert office.seconds() == {"1 q x": 20}


def test_midnight_is_the_ships_and_an_hour_lived_twice_counts_twice(office):
    office.do(SetClock(utc_offset_s=7200, since=date(2026, 3, 1)))
    office.do(SetClock(utc_offset_s=3600, since=datetime.fromisoformat("2026-03-03T01:00Z")))
    rows = ["2026-03-02T21:30Z,x,y,60", "2026-03-03T00:00Z,x,y,60", "2026-03-03T01:00Z,x,y,60"]
    office.take("\n".join(["start,a,b,minutes", *rows]))
    assert office.seconds() == {"2 x y": 1800, "3 x y": 9000}


@pytest.mark.parametrize(
    ("step", "options", "seconds"), [(20, {}, 80), (5, {"time_unit": "minutes"}, 1200)]
)
def test_a_contact_time_that_runs_on_is_a_clock(office, step, options, seconds):
    ticks = [(0, n * step) for n in range(4)] + [(1, 90_000 + n * step) for n in range(4)]
    text = "day,contact_time,id1,id2\n" + "".join(f"{day},{t},x,y\n" for day, t in ticks)
    assert office.take(text, **START, **options).columns["contact_time"] == "time"
    assert office.seconds() == {"1 x y": seconds, "2 x y": seconds}


def test_any_other_contact_time_is_asked_about(office):
    text = "date,contact_time,a,b\n2026-03-02,20,x,y\n2026-03-02,40,x,z\n"
    with pytest.raises(InputError, match=r"--map minutes=contact_time.*--map time=contact_time"):
        office.take(text)
    office.take(text, map={"minutes": "contact_time"})
    assert office.seconds() == {"2 x y": 1200, "2 x z": 2400}
