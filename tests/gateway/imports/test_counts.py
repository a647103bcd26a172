"""Counts by week or month, deaths, and columns that leave a figure in doubt."""

import csv

import pytest


def stored(clerk, *fields):
    rows = csv.DictReader(clerk.run("export counts").splitlines())
    return [" ".join(row[field] or "-" for field in fields) for row in rows]


def march(heading, *rows):
    return " / ".join([f"date,{heading}", *(f"2026-03-{n:02},{r}" for n, r in enumerate(rows, 1))])


@pytest.mark.parametrize(
    ("text", "options"),
    [
        ("week,cases / 2026-W01,4 / 2026-W02,21", ""),
        ("date,cases / 2026w1,4 / 2026w2,21", ""),
        ("Year,Week,cases / 2026,1,4 / 2026,2,21", ""),
        ("ISO week,cases / 202601,4 / 202602,21", ""),
        ("week,cases / Week 1,4 / Week 2,21", "--year 2026"),
        ("week,cases / 0,4 / 1,21", "--start 2025-12-29"),
        ("Week starting,cases / 29/12/2025,4 / 05/01/2026,21", ""),
        ("Week ending,total cases / 2026-01-04,4 / 2026-01-11,25", ""),
        ("week,date,cases / 1,2026-01-04,4 / 2,2026-01-11,21", "--map week_ending=date"),
    ],
)
def test_weeks_are_kept_as_weeks(clerk, text, options):
    clerk.load("counts", text, options)
    assert stored(clerk, "date", "days", "new") == ["2025-12-29 7 4", "2026-01-05 7 21"]
    assert clerk.load("counts", clerk.run("export counts"))["change"] is None


@pytest.mark.parametrize(
    ("text", "options", "periods"),
    [
        ("MMWR week,cases / 53,1 / 1,2", "--year 2025", ["2025-12-28 7", "2026-01-04 7"]),
        ("month,cases / 2026-01,1 / Feb 2026,2", "", ["2026-01-01 31", "2026-02-01 28"]),
        ("year,month,day,week,cases / 2026,3,9,11,1", "", ["2026-03-09 -"]),
    ],
)
def test_other_periods(clerk, text, options, periods):
    clerk.load("counts", text, options)
    assert stored(clerk, "date", "days") == periods


@pytest.mark.parametrize(
    ("text", "options"),
    [
        (march("cases,deaths", "4,0", "5,1", "8,2"), ""),
        (march("cases,Deaths (cumulative)", "4,0", "5,1", "8,3"), ""),
        (march("total cases,total deaths", "4,0", "9,1", "17,3"), ""),
        (march("total cases,deaths", "4,0", "9,1", "17,3"), "--map cumulative_deaths=deaths"),
        (march("confirmed,probable,died", "4,0,0", "2,3,1", "7,1,2"),
         "--group all=confirmed --group all=probable"),
        (march("cases,male cases,female cases,dead", "4,1,3,0", "5,5,0,1", "8,4,4,2"), ""),
    ],
)  # fmt: skip
def test_deaths_are_counted(clerk, text, options):
    clerk.load("counts", text, options)
    assert stored(clerk, "new", "deaths") == ["4 0", "5 1", "8 2"]


def test_a_heading_may_name_a_role_and_a_running_total(clerk):
    headings = "Crew cases,Pax cases,crew_deaths,Tests to date,Crew aboard"
    clerk.load("counts", march(headings, "1,2,0,10,50", "3,4,1,25,50"))
    assert stored(clerk, "group", "new", "deaths", "tested", "population") == [
        "- - - 10 -", "crew 1 0 - 50", "passengers 2 - - -",
        "- - - 15 -", "crew 3 1 - 50", "passengers 4 - - -",
    ]  # fmt: skip


@pytest.mark.parametrize(
    ("text", "advice"),
    [
        (march("total cases,deaths", "4,1", "9,1"), "--map cumulative_deaths=deaths"),
        (march("cases", *range(1, 10)), "--map cumulative=cases"),
        (march("cases,deaths at sea", "4,1"), "--map deaths='deaths at sea'"),
        (march("confirmed,probable", "4,1"), "--group all=COLUMN"),
        (march("cases,total tests", "4,9"), "--map cumulative_tested='total tests'"),
        (march("cases,crew,passengers", "4,800,2000"), "crew aboard"),
        ("date,cases / 1 Mar 26,1 / 8 Mar 26,5 / 15 Mar 26,2 / 22 Mar 26,1", "--map week=date"),
        ("week,cases / 2,4", "--year"),
        ("week,cases / 2025-W53,4", "not a week of the year 2025"),
        (march("days,cases", "7,1", "7,2"), "another of its rows"),
    ],
)
def test_what_leaves_a_figure_in_doubt_is_asked_about(clerk, text, advice):
    assert advice in clerk.refuses("counts", text)


def test_counts_are_withdrawn_only_when_told(clerk):
    clerk.load("counts", march("cases", 1, 2, 3))
    gap = "date,cases / 2026-03-01,1 / 2026-03-03,3"
    assert clerk.load("counts", gap)["withdrawn"] == 0
    assert clerk.load("counts", gap, "--replace")["withdrawn"] == 1
    week = "week,cases / 2026-W10,9"
    assert "--replace" in clerk.refuses("counts", week)
    clerk.load("counts", week, "--replace")
    assert stored(clerk, "date", "days", "new") == ["2026-03-01 - 1", "2026-03-02 7 9"]
