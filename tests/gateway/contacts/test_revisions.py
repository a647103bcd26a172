from collections import Counter
from datetime import date

import numpy as np
import pytest

from harness import START as NEW_YEAR
from harness import Worn, meet
from pratique_gateway.actions.crew import Merge
from pratique_gateway.actions.undo import Undo
from pratique_gateway.errors import InputError
from pratique_gateway.files.writing import write_table
from pratique_gateway.imports import contacts
from pratique_gateway.views.paperwork.contact_export import contact_rows

START = {"start": date(2026, 3, 1)}
TOTALS, TIMED = "date,a,b,minutes\n", "start,a,b,minutes\n"


def totals(*rows):
    return TOTALS + "".join(f"2026-03-02,{row}\n" for row in rows)


def timed(*rows):
    return TIMED + "".join(f"2026-03-02 {row}\n" for row in rows)


@pytest.mark.parametrize(
    ("first", "second", "minutes"),
    [
        (totals("x,y,30"), totals("y,x,10"), 10),
        (totals("x,y,30"), totals("x,y,0"), 0),
        (timed("08:00,x,y,30"), timed("08:00,x,y,10"), 10),
        (timed("08:00,x,y,30"), timed("14:00,x,y,10"), 40),
        (timed("12:00,x,y,30"), timed("08:00,x,y,5", "18:00,x,y,5"), 40),
        (timed("08:00,x,y,30"), timed("08:20,x,y,20"), 40),
        (timed("08:00,x,y,30"), totals("x,y,10"), 10),
        (totals("x,y,10"), timed("08:00,x,y,30"), 30),
    ],
)
def test_a_second_file_corrects_or_adds_and_can_be_undone(office, first, second, minutes):
    office.take(first)
    before = office.seconds()
    office.take(second)
    assert office.seconds().get("2 x y", 0) == minutes * 60
    assert office.take(second).change is None
    office.do(Undo())
    assert office.seconds() == before


def test_a_file_sent_again_without_a_row_withdraws_it_only_when_told(office):
    office.take(totals("x,y,1", "x,z,2", "y,z,3", "x,typo,4"), "log.csv")
    office.take(totals("p,q,1"), "other.csv")
    again = totals("x,y,1", "x,z,2", "y,z,5", "x,q,4")
    report = office.take(again, "log.csv")
    assert (report.unchanged, report.updated, report.added, report.withdrawn) == (2, 1, 1, 0)
    assert "--replace" in report.notes[-1]
    with pytest.raises(InputError, match=r"log\.csv, other\.csv"):
        office.take(again, "new.csv", replace=True)
    assert office.take(again, "log.csv", replace=True).withdrawn == 1
    assert office.seconds() == {"2 x y": 60, "2 x z": 120, "2 y z": 300, "2 q x": 240, "2 p q": 60}


def test_a_correction_under_another_name_replaces_the_only_file_for_its_days(office):
    office.take(totals("x,y,1", "x,z,2", "y,z,3"), "log.csv")
    assert office.take(totals("x,y,1"), "log-2.csv", replace=True).withdrawn == 2
    assert office.seconds() == {"2 x y": 60}


def test_a_few_late_rows_under_the_same_name_withdraw_nothing(office):
    office.take(totals("x,y,1", "x,z,2", "y,z,3"), "log.csv")
    office.take(totals("x,y,9", "x,q,4"), "log.csv")
    assert office.seconds() == {"2 x y": 540, "2 x z": 120, "2 y z": 180, "2 q x": 240}


def test_a_log_that_moves_on_keeps_its_past(office):
    hours = [f"{hour}:00,x,y,1" for hour in range(10, 16)]
    office.take(timed(*hours[:5]), "log.csv")
    office.take(timed(*hours[1:]), "log.csv")
    assert office.seconds() == {"2 x y": 360}


def test_a_narrower_distance_takes_back_what_a_wider_one_counted(office):
    text = "t,i,j,distance\n20,x,y,3\n40,x,y,1\n60,x,y,3\n60,x,z,3\n"
    office.take(text, within=4, **START)
    office.take(text, within=2, **START)
    assert office.seconds() == {"1 x y": 20}


def test_a_total_beside_timed_rows_is_stable(office):
    text = TIMED + "2026-03-02,x,y,10\n2026-03-02 08:00,x,y,30\n"
    office.take(text)
    assert office.take(text).change is None
    assert office.seconds() == {"2 x y": 1800}


def test_a_dry_run_changes_nothing(office):
    assert office.take(totals("x,y,1"), dry_run=True).added == 1
    assert office.seconds() == {}


def test_merged_people_share_their_contacts_until_the_merge_is_undone(office):
    text = timed("08:00,x,z,10", "08:05,y,z,10", "09:00,x,y,10")
    office.take(text)
    apart = office.seconds()
    office.do(Merge(duplicate="x", survivor="y"))
    assert office.take(text).change is None
    assert office.seconds() == {"2 y z": 900}
    office.do(Undo())
    assert office.seconds() == apart


def test_the_larger_of_badges_and_files_stands(bench, new_office):
    a, b, c = (Worn(name).learn_time(NEW_YEAR) for name in "abc")
    meet(a, b, NEW_YEAR + 600, 10)
    meet(b, c, NEW_YEAR + 3600, 10)
    bench.upload(a, b, c)
    office = new_office(bench.ship)
    office.take(TOTALS + "2026-01-01,ann,bob,4\n2026-01-01,bob,cat,12\n2026-01-02,ann,bob,1\n")
    assert bench.minutes("bob") == {"ann": 11, "cat": 12}
    office.do(Merge(duplicate="ann", survivor="cat"))
    assert bench.minutes("bob") == {"cat": 21}


@pytest.mark.parametrize("name", ["out.csv", "out.xlsx"])
def test_an_export_reads_back_to_the_second(office, new_office, name):
    office.take(
        "day,a,b,seconds\n" + "".join(f"0,=1+1,00{n},{n}\n" for n in range(1, 200)), **START
    )
    write_table(contact_rows(office.ship), office.folder / name)
    other = new_office()
    other.take(office.folder / name)
    assert other.seconds() == office.seconds()
    assert sum(other.seconds().values()) == sum(range(200))
    assert office.take(office.folder / name).change is None


@pytest.mark.parametrize("seed", range(3))
def test_overlapping_files_count_each_second_once(office, monkeypatch, seed):
    monkeypatch.setattr(contacts, "_ROWS_AT_ONCE", 20)
    rng, covered = np.random.default_rng(seed), set()
    for starts in rng.choice(np.arange(2000), (3, 60), replace=False).tolist():
        lines = ["start,end,a,b"]
        for start in starts:
            (a, b), end = rng.choice(list("pqrs"), 2, replace=False), start + rng.integers(1, 200)
            lines.append(f"{start},{end},{a},{b}")
            covered |= {(second, min(a, b), max(a, b)) for second in range(start, end)}
        assert office.take("\n".join(lines), **START).added == 60
    assert office.seconds() == Counter(f"1 {a} {b}" for _, a, b in covered)
