"""What each kind of file does to the records."""

import pytest

ROSTER = "Crew ID,Name,Cabin / 007,Ann Lee,A1 / B2,Bo Wu,A1 / C3,Cy Ng,A2"


def groups(clerk, options):
    return {g["group"]: g["population"] for g in clerk.figures(options)["groups"]}


def test_a_dry_run_reports_and_changes_nothing(clerk):
    report = clerk.load("roster", ROSTER, "--dry-run")
    assert (report["tally"], report["change"], clerk.lines("roster")) == ((3, 0, 0), None, [])


def test_the_terminal_names_the_change_to_undo(clerk):
    shown = clerk.run(f"import roster {clerk.file(ROSTER.replace(' / ', chr(10)))}")
    assert "3 added" in shown
    clerk.run(shown.splitlines()[-1].split("pratique ")[1])
    assert clerk.lines("roster") == []


def test_a_file_without_a_column_erases_nothing_and_a_blank_in_a_roster_does(clerk):
    clerk.load("roster", ROSTER)
    assert clerk.load("roster", "id,CABIN,Deck / 007,A1, / B2,,4")["tally"] == (0, 1, 1)
    clerk.load("cases", "id,onset,cabin / C3,2026-03-01,")
    assert clerk.lines("roster") == ["007,,,Ann Lee,A1,", "B2,,,Bo Wu,,4", "C3,,,Cy Ng,A2,"]


def test_a_mapped_column_takes_the_products_name_and_ages_are_in_years(clerk):
    text = "Nr,Kabine,age,age_unit / 1,A1,6,months / 2,A1,40,years"
    clerk.load("roster", text, "--map id=Nr --map cabin=Kabine")
    assert clerk.run("export roster").split() == [
        "id,embarked,disembarked,cabin,age", "1,,,A1,0.5", "2,,,A1,40"
    ]  # fmt: skip


def test_a_role_is_known_in_any_case_and_with_a_full_stop(clerk):
    clerk.load("roster", "id,type / 1,CREW / 2,Pax.")
    assert groups(clerk, "--by role") == {"crew": 1, "passengers": 1}


def test_details_keep_quotes_backslashes_and_line_ends(clerk):
    clerk.load("roster", 'id,"a ""b""" / 1,"x\\""y\nz" / 2,')
    assert groups(clerk, """--by 'a "b"'""") == {'x\\"y\nz': 1, "unknown": 1}


def test_unknown_ids_do_not_enlarge_a_roster_unasked(clerk):
    clerk.load("roster", ROSTER)
    text = "id,onset / b2,2026-03-01 / 7,2026-03-01 / Z9,2026-03-01 / ,2026-03-01"
    assert "3 of 4 rows would be skipped" in clerk.refuses("cases", text)
    report = clerk.load("cases", text + " / 007,2026-03-01 / C3,2026-03-01")
    assert (report["added"], list(report["skipped"])) == (3, [3, 4, 5])
    assert "leading zeros" in report["skipped"][3]
    assert clerk.status("population", "total_cases") == (3, 3)
    clerk.load("cases", text, "--add-people")
    assert clerk.status("population", "total_cases") == (6, 6)


def test_a_sick_list_with_only_names_finds_them_on_the_roster(clerk):
    clerk.load("roster", ROSTER)
    assert clerk.load("cases", "name,onset / ann lee,2026-03-01 / Nobody,2026-03-01")["added"] == 1
    assert clerk.lines("cases")[0].startswith("007,")


def test_a_new_voyages_roster_keeps_the_past_and_proposes_who_left(clerk):
    clerk.load("roster", ROSTER)
    clerk.run("voyage --on 2026-03-10")
    second = "id,cabin / 007,A9 / B2,A1 / D4,A9"
    assert clerk.load("roster", second)["absent"] == ["C3"]
    assert clerk.status("population", options="--on 2026-03-10") == (4,)
    clerk.load("roster", second, "--disembark-absent --since 2026-03-10")
    assert groups(clerk, "--by cabin --on 2026-03-09") == {"A1": 2, "A2": 1}
    assert groups(clerk, "--by cabin --on 2026-03-10") == {"A1": 1, "A9": 2}
    assert clerk.load("roster", second)["change"] is None
    clerk.load("roster", ROSTER, "--since 2026-03-20")
    assert groups(clerk, "--by cabin --on 2026-03-20") == {"A1": 2, "A2": 1, "A9": 1}


def test_rows_give_one_person_several_stays_and_a_row_replaces_what_it_overlaps(clerk):
    text = (
        "id,cabin,sign on,sign off / A,1,2026-03-01,2026-03-05 / A,2,2026-03-10, / A,2,2026-03-12,"
    )
    assert clerk.load("roster", text)["skipped"] == {4: "conflicts with row 3, which was kept"}
    assert clerk.load("roster", text)["change"] is None
    assert groups(clerk, "--by cabin --on 2026-03-02") == {"1": 1}
    assert clerk.load("roster", "id,embarked / A,2026-03-11")["tally"] == (0, 1, 0)
    aboard = [clerk.status("population", options=f"--on 2026-03-{d}")[0] for d in ("05", 10, 11)]
    assert aboard == [1, 0, 1]


def test_a_corrected_case_list_updates_onset_and_outcome(clerk):
    clerk.load("cases", "id,onset,outcome,cough / A,2026-03-01,Died,y / B,2026-03-02,,n")
    assert clerk.status("total_cases", "deaths", "population") == (2, 1, None)
    text = "id,onset,outcome / A,2026-03-03,Recovered / B,2026-03-02,"
    report = clerk.load("cases", text, "--replace")
    assert report["tally"] == (0, 1, 1)
    assert clerk.lines("cases")[1] == "A,covid19,2026-03-03,,probable,cough,,,yes,,,"


def test_an_old_file_does_not_take_back_what_the_officer_entered(clerk):
    text = "id,onset,outcome / A,2026-03-01,"
    clerk.load("cases", text)
    clerk.run("record outcome A --outcome died --on 2026-03-04")
    assert clerk.load("cases", text)["change"] is None


def test_a_repeat_is_skipped_and_a_later_illness_is_a_case_of_its_own(clerk):
    text = "id,onset / A,2025-03-01 / A,2025-03-01 / A,2025-03-02 / A,2026-03-01"
    report = clerk.load("cases", text)
    assert report["skipped"] == {3: "repeats row 2"}
    assert clerk.status("total_cases") == (2,)


def test_rows_without_ids_are_people_and_a_corrected_file_replaces_them(clerk):
    first = "onset,sex / 2026-03-13,F / 2026-03-13,F / 2026-03-14,M"
    assert clerk.load("cases", first)["added"] == 3
    respelt = "Sex;Onset / M;14/03/2026 / F;13/03/2026 / F;13/03/2026"
    assert clerk.load("cases", respelt)["change"] is None
    corrected = clerk.load("cases", first.replace("14,M", "15,M"), "--replace")
    assert (corrected["tally"], corrected["withdrawn"]) == ((1, 0, 2), 1)
    assert clerk.load("cases", "onset,sex / 2026-03-13,F / 2026-03-16,M")["added"] == 2
    assert clerk.status("total_cases") == (5,)


def test_a_case_lists_class_travel_and_result_are_understood(clerk):
    clerk.load(
        "cases",
        "id,onset,status,travel,PCR / A,2026-03-01,Suspect,no, / B,2026-03-01,,yes,Detected"
        " / C,2026-03-01,,no,Not detected / D,2026-03-01,Not a case,no, / E,2026-03-01,,,pending",
        "--population 100",
    )
    classes = {"suspected": 2, "probable": 1, "confirmed": 1}
    assert clerk.status("classes", "imported_cases", "population") == (classes, 1, 100)


@pytest.mark.parametrize(
    ("condition", "cases"),
    [
        ("d=1 or v=1", "AB"), ("d==yes & v", "A"), ("not d", "BC"), ("d != 1", "B"),
        ("(d | v) and Max temp >= 38", "B"), ("`Max temp` < 38", "A"), ("all", "ABC"),
        ("id in (a, 'C')", "AC"), ("onset > 2026-03-01", "B"),
    ],
)  # fmt: skip
def test_case_if_reads_as_people_write_it(clerk, condition, cases):
    text = "id;onset;d;v;Max temp / A;2026-03-01;Y;1;37,5 / B;2026-03-02;N;1;38 / C;;;;"
    clerk.load("cases", text, f'--case-if "{condition}"')
    assert "".join(line[0] for line in clerk.lines("cases") if "probable" in line) == cases


def test_a_positive_result_is_never_lost_to_a_negative(clerk):
    report = clerk.load(
        "tests",
        "Patient ID,Collected,Test,Result / A,2026-03-01,RT-PCR,NEG / A,2026-03-01,PCR,POS"
        " / B,2026-03-01,Rapid antigen,Pending / C,2026-03-01,LFT,SARS-CoV-2 not detected",
    )
    assert report["skipped"] == {2: "conflicts with row 3, which was kept", 4: "has no result yet"}
    assert clerk.lines("tests") == [
        "A,2026-03-01,,covid19,pcr,positive", "C,2026-03-01,,covid19,antigen,negative"
    ]  # fmt: skip


def test_a_lab_sheet_may_have_a_column_for_each_test_and_name_its_disease(new_clerk):
    clerk = new_clerk(init="--disease covid19 --disease influenza")
    text = "id,date,pathogen,PCR,antigen / A,2026-03-01,Flu A,+,- / B,2026-03-01,RSV,+,"
    assert list(clerk.load("tests", text)["skipped"]) == [3]
    assert sorted(line[14:] for line in clerk.lines("tests")) == [
        "influenza,antigen,negative", "influenza,pcr,positive"
    ]  # fmt: skip


def test_symptoms_of_one_moment_add_up(clerk):
    text = (
        "id,day,complaint,Temp (°F) / A,1,cough,101.3 / A,1,Sore throat and dizzy, / B,2,no fever,"
    )
    assert clerk.load("symptoms", text, "--start 2026-03-01")["added"] == 3
    assert clerk.lines("symptoms") == [
        "A,2026-03-02,,unwell; cough; sore_throat,38.5", "B,2026-03-03,,none,"
    ]  # fmt: skip
    assert clerk.load("symptoms", text, "--start 2026-03-01")["change"] is None


def test_an_order_whose_end_has_passed_is_released(clerk):
    clerk.load("orders", "id,Isolated from,until / A,2026-03-01,2026-03-05 / B,2026-03-02,")
    clerk.load("orders", "measure,start / Face cover,2026-03-03")
    assert [line.split(",")[::5] for line in clerk.lines("orders")] == [
        ["A", "2026-03-05 00:00:00"], ["B", ""], ["", ""]
    ]  # fmt: skip


def test_counts_merge_by_field(clerk):
    clerk.load("counts", 'date,cases / 2026-03-01,"1,200" / Total,1200')
    assert clerk.load("counts", "date,tests / 2026-03-01,3000")["tally"] == (0, 1, 0)
    assert clerk.lines("counts") == ["2026-03-01,covid19,,1200,,3000,,,,"]


@pytest.mark.parametrize(
    ("kind", "text", "options", "words"),
    [
        ("cases", "id,onset / A,03/04/2026", "", ["list.csv, row 2", "03/04/2026", "--date-order"]),
        ("cases", "id,onset / A,13/04/2026 / B,04/14/2026", "", ["row 3", "not a possible"]),
        ("cases", "id,onset / A,2026-02-30", "", ["2026-02-30"]),
        ("cases", "id,onset / A,2126-02-03", "", ["not come yet"]),
        ("cases", "id,onset / A,3 March", "", ["--year"]),
        ("cases", "id,Beginn / A,2026-03-01", "", ["--map onset="]),
        ("cases", "id,onset,onset / A,2026-03-01,2026-03-02", "", ["--map onset="]),
        ("cases", "id,ill / A,maybe", "", ["'maybe'", "--read"]),
        ("cases", "date,cases / 2026-03-01,4", "", ["import counts"]),
        ("cases", "id,d / A,1", "--case-if 'd or'", ["expected a column"]),
        ("cases", "id,d / A,1", "--case-if 'e=1'", ["no column 'e'"]),
        ("counts", "day,new / 1,2", "", ["--start"]),
        ("counts", "date,new / 2026-03-01,-2", "", ["'-2'"]),
        ("counts", "date,a,b / 2026-03-01,1,2", "", ["--group"]),
        ("counts", "date,total cases / 2026-03-01,5 / 2026-03-02,4", "", ["row 3", "--map new="]),
        ("symptoms", "id,date,temp / A,2026-03-01,385", "", ["'385'"]),
        ("tests", "id,date,result / A,2026-03-01,false positive", "", ["'false positive'"]),
        ("orders", "id,kind,start,end / A,isolation,2026-03-02,2026-03-01", "", ["before"]),
        ("roster", "id,name / 1,Lee, Ann", "", ["row 2", "more cells"]),
        ("roster", 'id,name / 1,"Lee / 2,Wu', "", ["row 2", "quotation mark"]),
        ("roster", "id / 1.23457E+11", "", ["rounded"]),
        ("roster", "id / 1", "--case-if x", ["only for cases"]),
        ("roster", "", "", ["empty"]),
    ],
)
def test_a_faulty_file_is_refused_whole_with_its_cause(clerk, kind, text, options, words):
    message = clerk.refuses(kind, text, options)
    assert [word for word in words if word not in message] == [], message
