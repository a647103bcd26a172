"""Real outbreaks, from the files as they were published, against their known answers."""

import csv

import pytest


@pytest.fixture
def outbreaks(reference):
    return reference / "data" / "outbreaks"


def ratio(line):
    return tuple(round(line["risk_ratio"][key], 2) for key in ("value", "low", "high"))


def curve(figures):
    return {day["date"]: day["cases"] for day in figures["curve"] if day["cases"]}


@pytest.mark.parametrize("name", ["oswego", "oswego_cr_only", "oswego_untidy"])
def test_oswego_blames_the_vanilla_ice_cream(clerk, outbreaks, name):
    assert clerk.load("cases", outbreaks / f"{name}.csv", "--year 1940")["tally"] == (75, 0, 0)
    figures = clerk.figures("--exposures")
    assert (figures["total_cases"], figures["population"]) == (46, 75)
    assert sum(hour["cases"] for hour in figures["curve_by_hour"]) == 46
    assert figures["exposures"][0]["column"].lower().startswith("van")
    assert {line["column"].lower()[:3]: ratio(line) for line in figures["exposures"]}.items() >= {
        "van": (5.57, 1.94, 16.03),
        "bak": (1.08, 0.74, 1.57),
        "mas": (1.00, 0.70, 1.43),
        "cho": (0.72, 0.51, 1.02),
    }.items()
    again = clerk.load("cases", outbreaks / f"{name}.csv", "--year 1940")
    assert (again["tally"], again["change"]) == ((0, 0, 75), None)


def test_copenhagen_blames_the_pasta(clerk, outbreaks):
    path = outbreaks / "copenhagen_raw.csv"
    assert "--case-if" in clerk.refusal(f"import cases {path}")
    report = clerk.load("cases", path, "--case-if 'diarrhoea=1 or bloody=1 or vomiting=1'")
    assert report["added"] == 397
    figures = clerk.figures("--where meal=1 --exposures")
    assert (figures["total_cases"], figures["population"]) == (216, 377)
    assert curve(figures) == {"2006-11-11": 9, "2006-11-12": 193, "2006-11-13": 14}
    ratios = {line["column"]: ratio(line) for line in figures["exposures"] if line["risk_ratio"]}
    assert ratios["pasta"] == (1.65, 1.06, 2.58)
    assert ratios["veal"] == (1.53, 1.01, 2.32)
    assert ratios["champagne"] == (1.35, 0.97, 1.89)


def test_derbyshire_has_as_many_cases_as_its_definition_says(clerk, outbreaks):
    path, start = outbreaks / "norovirus_derbyshire_2001_school.csv", "--start 2001-06-01"
    assert "--case-if" in clerk.refusal(f"import cases {path} {start}")
    assert (
        clerk.load("cases", path, f"{start} --missing 0 --case-if 'start_illness > 0'")["added"]
        == 492
    )
    figures = clerk.figures("--by class")
    assert (figures["total_cases"], figures["population"]) == (75, 492)
    assert max(curve(figures).items(), key=lambda day: day[1]) == ("2001-06-17", 23)
    worst = figures["groups"][0]
    assert (worst["group"], worst["total_cases"], worst["population"]) == ("10", 16, 24)
    for definition, cases in [
        ("day_absent > 0", 186), ("day_absent or start_illness", 201), ("day_vomiting != 0", 13)
    ]:  # fmt: skip
        clerk.load("cases", path, f"{start} --missing 0 --case-if '{definition}'")
        assert clerk.status("total_cases", "population") == (cases, 492)


def test_hagelloch_has_its_deaths_and_no_rate_without_a_population(clerk, outbreaks):
    clerk.load("cases", outbreaks / "measles_hagelloch_1861.csv")
    figures = clerk.figures("--by family_ID")
    assert (figures["total_cases"], figures["deaths"], len(figures["groups"])) == (188, 12, 69)
    assert (figures["cfr"], figures["cumulative_attack_rate"]) == (pytest.approx(12 / 188), None)
    assert (min(curve(figures)), max(curve(figures))) == ("1861-10-30", "1862-01-24")


def test_the_untidy_ebola_list_accounts_for_every_row(clerk, outbreaks):
    path = outbreaks / "epirhandbook_linelist_raw.xlsx"
    report = clerk.load("cases", path)
    assert report["rows"] == 6611
    # 5,888 ids, and 137 rows whose id is empty or a space.
    assert clerk.status("total_cases") == (report["added"],) == (5888 + 137,)
    assert clerk.load("cases", path)["change"] is None


def test_the_diamond_princess_by_group_and_by_test(new_clerk, outbreaks):
    onsets, tests = new_clerk("onsets"), new_clerk("tests")
    onsets.load(
        "counts",
        outbreaks / "diamond_princess_onsets.csv",
        "--year 2020 --group passengers=pass_cc --group passengers=pass_other --group crew=crew "
        "--population passengers=2666 --population crew=1045",
    )
    figures = onsets.figures("--by group")
    assert (figures["total_cases"], curve(figures)["2020-02-07"]) == (199, 31)
    first = figures["groups"][0]
    assert (first["group"], first["total_cases"]) == ("passengers", 150)
    assert ratio(first) == (1.20, 0.88, 1.64)
    tests.load("counts", outbreaks / "diamond_princess_tests.csv", "--year 2020 --population 3711")
    assert tests.status("total_cases", "cumulative_attack_rate") == (634, pytest.approx(634 / 3711))
    assert sum(int(line.split(",")[5]) for line in tests.lines("counts")) == 3063


def test_boys_in_bed_are_prevalence_and_give_no_attack_rate(clerk, outbreaks):
    clerk.load("counts", outbreaks / "influenza_england_1978_school.csv", "--population 763")
    found = clerk.status("active_cases", "ipr", "cumulative_attack_rate", options="--on 1978-01-27")
    assert found == (298, pytest.approx(298 / 763), None)


def test_rt_for_the_2009_influenza_is_epiestims(clerk, outbreaks):
    clerk.load("counts", outbreaks / "flu2009_incidence.csv")
    text = (outbreaks / "flu2009_epiestim_rt_nonparametric.csv").read_text()
    interval = outbreaks / "flu2009_serial_interval.csv"
    for window in list(csv.DictReader(text.splitlines()))[::4][:-1]:
        rt = clerk.figures(f"--on {window['date_end']} --serial-interval {interval}")["rt"]
        expected = [float(window[name]) for name in ("Mean(R)", "Quantile.0.975(R)")]
        assert [rt["mean"], rt["high"]] == pytest.approx(expected, abs=1e-6)
    assert clerk.status("total_cases") == (129,)


@pytest.mark.parametrize(
    "table",
    [
        "date,new cases / 24 Mar,3 / 25 Mar,5 / 26 Mar,25 / 27 Mar,3 / 28 Mar,10 / 29 Mar,7",
        "date,Cases (cumulative) / 24 Mar,3 / 25 Mar,8"
        " / 26 Mar,33 / 27 Mar,36 / 28 Mar,46 / 29 Mar,53",
    ],
)
def test_the_roosevelts_table_comes_out_with_corrected_denominators(clerk, table):
    clerk.load("counts", table, "--year 2020 --population 4800")
    days = [clerk.figures(f"--on 2020-03-{day}") for day in range(24, 30)]
    assert [day["at_risk"] for day in days] == [4800, 4797, 4792, 4767, 4764, 4754]
    assert [round(day["ipr"] * 100, 2) for day in days] == [0.06, 0.17, 0.69, 0.75, 0.96, 1.10]
    rates = [round(day["attack_rate"] * 100, 2) for day in days]
    assert rates == [0.06, 0.10, 0.52, 0.06, 0.21, 0.15]
    clerk.load("counts", "date,running total / 2020-05-05,1156")
    assert clerk.status("cumulative_attack_rate") == (pytest.approx(0.2408, abs=5e-5),)


def test_the_cruise_roster_tells_passengers_from_crew(clerk, reference):
    clerk.load("roster", reference / "data" / "contacts" / "cruise_roster.csv")
    groups = clerk.figures("--by role")["groups"]
    assert {g["group"]: g["population"] for g in groups} == {"passengers": 1142, "crew": 1079}
