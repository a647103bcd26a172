"""One set of facts, written down in many ways, always gives those facts or a refusal."""

import csv
import io
import json
from datetime import date

import xlsxwriter
from hypothesis import given, settings
from hypothesis import strategies as st

from pratique_gateway.errors import InputError

ROSTER = "id,name / 1,José Müller / 2,Siobhan O'Neill / 3,Ana Reyes / 4,Ivo Brandt / 5,Mei Tan"
# The name, day of onset, symptoms, result, whether it is reportable, and outcomes with their days.
FACTS = [
    ("José Müller", 13, "both", "positive", True, [("hospitalised", 14), ("died", 16)]),
    ("Siobhan O'Neill", 2, "diarrhoea", "negative", True, []),
    ("Ana Reyes", 3, "both", "other", True, [("recovered", 5)]),
    ("Ivo Brandt", 14, "loose", "pending", False, []),
]
RIGHT = [
    "1 2026-03-13 confirmed vomiting; diarrhoea 2026-03-14 2026-03-16",
    "2 2026-03-02 suspected diarrhoea",
    "3 2026-03-03 probable vomiting; diarrhoea 2026-03-05",
]
COLUMNS = ["id", "onset", "classification", "symptoms", "recovered", "hospitalised", "died"]
WORDINGS = {
    "both": ["D&V", "vomiting, loose stools x4", "diarrhée et vomissements", "D+V, no fever"],
    "diarrhoea": ["diarrhea", "5 loose stools", "Durchfall", "diarrhoea but no vomiting"],
    "loose": ["loose stools", "diarrhoea x1"],
    "positive": ["POS", "positif", "Norovirus detected, rotavirus not detected", "Detected (Ct 22)",
                 "GI not detected; GII detected"],
    "negative": ["None detected", "négatif", "nicht nachgewiesen", "No norovirus RNA detected",
                 "Rotavirus detected, norovirus not detected"],
    "other": ["Salmonella detected", "Rotavirus negative", "No growth"],
    "pending": ["", "pending", "en attente", "not done"],
    True: ["yes", "Y", "Oui", "Sí", "Ja", "1", "TRUE"],
    False: ["no", "N", "Non", "Nein", "0", "FALSE"],
    "hospitalised": ["hospitalized", "Admitted", "hospitalisé"],
    "died": ["died", "Deceased", "décédé"],
    "recovered": ["recovered", "guéri"],
}  # fmt: skip
HEADINGS = [
    ["Onset", "Date of onset", "symptoms.onsetDate"],
    ["Symptoms", "Complaint"],
    ["Result", "Stool result", "Norovirus PCR", "Résultat"],
    ["Reportable", "Reportable case (Y/N)"],
    ["Outcome"],
    ["Outcome date", "date_of_outcome"],
]
NAMES = {
    ("Name",): lambda first, last: [f"{first} {last}"],
    ("Full name",): lambda first, last: [f"{last.upper()}, {first}"],
    ("Passenger name",): lambda first, last: [f"Dr {last} {first}"],
    ("Surname", "First name"): lambda first, last: [last, first],
}
DATES = ["%Y-%m-%d", "%d/%m/%Y", "%m/%d/%Y", "%d.%m.%y", "%d %b %Y", "%B %d, %Y", None]


@st.composite
def renderings(draw):
    def any_of(choices):
        return draw(st.sampled_from(list(choices)))

    form, names, case = any_of(DATES), any_of(NAMES), any_of([str, str.upper, str.lower])

    def march(day):
        return date(2026, 3, day).strftime(form) if form else date(2026, 3, day)

    rows = []
    for name, onset, symptoms, result, is_reportable, outcomes in FACTS:
        cells = [any_of(WORDINGS[fact]) for fact in (symptoms, result, is_reportable)]
        cells = [*NAMES[names](*name.split()), march(onset), *cells]
        ends = [[any_of(WORDINGS[outcome]), march(day)] for outcome, day in outcomes]
        rows += [cells + end for end in ends + [["", ""]] * (not ends or draw(st.booleans()))]
    rows = [[*names, *map(any_of, HEADINGS)], *draw(st.permutations(rows))]
    order = draw(st.permutations(range(len(rows[0]))))
    rows = [[case(row[n]) if type(row[n]) is str else row[n] for n in order] for row in rows]
    if draw(st.booleans()):
        return "list.xlsx", workbook(rows)
    text = io.StringIO()
    csv.writer(text, delimiter=any_of(",;\t|")).writerows(rows)
    return "list.csv", text.getvalue().encode(any_of(["utf-8", "utf-8-sig", "utf-16", "cp1252"]))


def workbook(rows):
    content = io.BytesIO()
    with xlsxwriter.Workbook(content, {"default_date_format": "dd/mm/yyyy"}) as book:
        sheet = book.add_worksheet()
        for number, row in enumerate(rows):
            sheet.write_row(number, 0, row)
    return content.getvalue()


def test_every_rendering_gives_the_same_facts_or_is_refused(new_clerk):
    clerk, refusals, tried = new_clerk(init="--disease norovirus"), [], 30
    clerk.load("roster", ROSTER)

    @settings(max_examples=tried)
    @given(renderings())
    def check(rendering):
        name, content = rendering
        try:
            report = json.loads(clerk.run(f"import cases {clerk.file(content, name)} --json"))
        except InputError as error:
            refusals.append(str(error))
            return
        rows = list(csv.DictReader(clerk.run("export cases").splitlines()))
        clerk.run(f"undo {report['change']}")
        cases = [row for row in rows if row["classification"] != "none"]
        assert sorted(" ".join(filter(None, map(row.get, COLUMNS))) for row in cases) == RIGHT
        assert (report["skipped"], len(rows)) == ([], len(FACTS))

    check()
    assert len(refusals) <= tried // 10, refusals
