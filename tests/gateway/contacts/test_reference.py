"""The published answers for real recordings, from the files as they are."""

import json
from collections import Counter
from datetime import date, datetime

import polars as pl
import pytest

from pratique_gateway.counts.contacts import contact_totals, ship_summary

START = {"start": date(2020, 3, 2)}


@pytest.mark.parametrize(
    ("name", "rows", "counts", "seconds", "longest", "busiest"),
    [
        ("hospital_lyon_contacts", 32424, (75, 1139, 186), 648480, ("1115", "1210"), ("1098", 61)),
        ("workplace_InVS15_tij", 78249, (217, 4274, 429), 1564980, ("119", "366"), ("884", 84)),
        ("SFHH_tij", 70261, (403, 9565, 279), 1405220, ("1650", "1668"), ("1599", 169)),
    ],
)
def test_sociopatterns(office, reference, name, rows, counts, seconds, longest, busiest):
    assert office.take(reference / f"data/contacts/{name}.dat.gz", **START).added == rows
    found = ship_summary(office.ship, None, None)
    assert (found["people"], found["pairs"], found["pairs_15_minutes"]) == counts
    assert found["minutes"] == seconds / 60
    assert (found["longest_pair"]["a"], found["longest_pair"]["b"]) == longest
    assert tuple(found["most_contacts"].values()) == busiest
    assert found["no_recorded_contact"] is None


def test_the_cruise_leaves_651_of_unknown_exposure(pratique, reference, tmp_path):
    folder, ship = reference / "data/contacts", ("--ship", tmp_path)
    pratique("init", tmp_path)
    pratique("import", "roster", folder / "cruise_roster.csv", *ship)
    over = ("--over", "2020-11-01..2020-11-03")
    pratique("import", "contacts", folder / "cruise_pairs.csv.gz", *over, *ship)
    found = json.loads(pratique("contacts", "--json", *ship).stdout)
    assert (found["people"], found["pairs"], found["minutes"]) == (1570, 117223, 98801368 / 60)
    assert (found["pairs_15_minutes"], found["no_recorded_contact"]) == (16010, 651)
    one = json.loads(pratique("contacts", "2B018122B", "--json", *ship).stdout)
    assert one["people"] == len(one["contacts"]) == 466
    assert "2020-11-02 to 2020-11-03" in pratique("contacts", "--from", "2020-11-02", *ship).stdout


def test_haslemere_at_each_distance(office, reference):
    path = reference / "data/contacts/haslemere_Kissler_DataS1.csv.gz"
    for within, rows, people, pairs in [
        (50, 102831, 469, 8277),
        (4, 17363, 412, 1262),
        (2, 13146, 392, 1086),
    ]:
        report = office.take(path, within=within, time_unit="5min", **START)
        assert (report.rows, report.rows - len(report.skipped)) == (102831, rows)
        assert vars(contact_totals(office.ship)) == {
            "people": people,
            "pairs": pairs,
            "minutes": rows * 5,
        }


def test_haslemere_has_the_days_that_its_own_table_of_times_gives(office, reference):
    folder = reference / "data/contacts"
    path = folder / "haslemere_Kissler_DataS1.csv.gz"
    start = datetime.fromisoformat("2017-10-12 07:00")
    options = {"within": 2, "time_unit": "5min", "start": start}
    notes = " ".join(office.take(path, dry_run=True, **options).notes)
    assert "to end at 2017-10-14 07:00" in notes
    assert "--steps-a-day" in notes

    office.take(path, steps_a_day=192, **options)
    times = pl.read_csv(folder / "haslemere_Kissler_DataS2.csv", has_header=False)
    day_of = {step: text.split()[1] for step, text in times.rows()}
    expected = Counter()
    for step, a, b, metres in pl.read_csv(path, has_header=False).rows():
        expected[" ".join([day_of[step], *sorted(map(str, (a, b)))])] += 300 * (metres <= 2)
    assert office.seconds() == +expected


def test_a_voyages_totals(office, reference):
    path = reference / "data/voyages/small-1/contacts.csv.gz"
    assert office.take(path, **START).added == 74840
    rows, found = pl.read_csv(path), contact_totals(office.ship)
    assert (found.pairs, found.minutes) == (rows.n_unique(["a", "b"]), rows["minutes"].sum())
