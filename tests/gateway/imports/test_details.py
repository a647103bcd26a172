"""Roles, ages and answers: what the preview says is what the figures use."""

import pytest

from office import march


def roles(clerk):
    shown = clerk.json("declaration")
    return shown["crew"], shown["passengers"]


def sizes(clerk, options):
    return {g["group"]: g["population"] for g in clerk.figures(options)["groups"]}


def column(heading, *texts):
    return " / ".join([f"id,{heading}", *(f"{n},{text}" for n, text in enumerate(texts))])


def test_whoever_is_not_a_passenger_is_crew(clerk):
    report = clerk.load("roster", column("role", "Guest", "Gast", "Cook", "Guest Services", ""))
    assert report["values"]["role"] == {
        "Guest": "passengers", "Gast": "passengers", "Cook": "crew", "Guest Services": "crew",
        "(blank)": "crew",
    }  # fmt: skip
    assert roles(clerk) == (3, 2)
    wanted = ("crew", "cook", "pax")
    assert [clerk.figures(f"--where role={role}")["population"] for role in wanted] == [3, 1, 2]


def test_passenger_or_crew_prevails_over_a_job_title(clerk):
    clerk.load("roster", column("Role,Type", "Teacher,Pax", "Guest,Crew", "Cook,Crew", ",Pax"))
    assert sizes(clerk, "--by role") == {"crew": 2, "passengers": 2}
    assert sizes(clerk, "--by Role") == {"Teacher": 1, "Guest": 1, "Cook": 1, "unknown": 1}
    assert clerk.figures("--where role=Cook")["population"] == 1


def test_a_cabins_category_is_no_role_until_someone_says_so(clerk):
    text = column("Category", "Inside", "Guest Suite", "Crew")
    assert clerk.load("roster", text)["columns"]["Category"] == "detail"
    assert roles(clerk) == (None, None)
    assert "There are: Inside" in clerk.refuses("roster", text, "--passengers Insde")
    clerk.load("roster", text, "--passengers 'inside,guest suite'")
    assert roles(clerk) == (1, 2)


def test_blanks_are_not_taken_for_crew_where_only_the_crew_have_titles(clerk):
    text = column("Position", "Cook", "Master", "")
    assert "(blank)" in clerk.load("roster", text)["notes"][0]
    clerk.load("roster", text, "--passengers '(blank)'")
    assert roles(clerk) == (2, 1)


def test_a_correction_lasts_for_later_files_and_into_a_new_ship(clerk, new_clerk):
    clerk.load("roster", column("role", "Owner", "Cook"), "--passengers Owner")
    clerk.load("roster", "id,role / 7,OWNER")
    clerk.load("roster", "id,cabin / 8,A1")
    path, other = clerk.file(clerk.run("export roster")), new_clerk("other")
    other.load("roster", path)
    assert roles(clerk) == roles(other) == (1, 2)
    assert clerk.load("roster", path)["change"] is None


@pytest.mark.parametrize(
    ("heading", "yes", "no"),
    [("Food handler (Y/N)", "Y", "N"), ("food_handler", "O", "N"), ("Food worker", "1", "2")],
)
def test_a_food_handler_is_isolated_for_longer(new_clerk, heading, yes, no):
    clerk = new_clerk(init="--disease norovirus")
    clerk.load("roster", column(heading, yes, no))
    clerk.run(f"order isolation 0 1 --on '{march(2)} 08:00'")
    assert [o["due"] for o in clerk.json("orders")] == [f"{march(3)} 08:00", f"{march(4)} 08:00"]
    assert "not yes or no" in clerk.refuses("roster", column(heading, "Galley"))


def test_everyone_is_in_one_age_band(clerk):
    ages = ["18 months,", "<1,", "20-29,", "10-19,", "90+,", ",3 May 1930", "old,", ","]
    assert "not understood" in clerk.load("roster", column("age,dob", *ages))["notes"][0]
    clerk.load("roster", "id,Age (months) / m,30")
    clerk.load("roster", "id,Edad en meses / n,30", "--map 'age=Edad en meses'")
    assert sizes(clerk, "--by age_band") == {
        "0-4": 4,
        "18-29": 1,
        "10-19": 1,
        "80+": 2,
        "unknown": 2,
    }


def test_those_who_are_only_counted_are_in_a_row_too(clerk):
    clerk.load("cases", f"id,deck,onset / a,4,{march(1)}", "--population 100")
    clerk.load("counts", f"date,new / {march(2)},3")
    groups = clerk.figures("--by deck")["groups"]
    assert {g["group"]: g["total_cases"] for g in groups} == {"4": 1, "unknown": 3}


def test_exposures_may_be_coded_or_in_another_language(clerk):
    rows = ["y,1,Sí,Ja,1", "y,1,Sí,Ja,2", "n,2,No,Nein,1", "n,9,No,weiss nicht,2"]
    clerk.load("cases", column("ill,egg,flan,Wurst,sex", *rows))
    found = {
        e["column"]: (e["exposed_cases"], e["unexposed"])
        for e in clerk.figures("--exposures")["exposures"]
    }
    assert found == {"egg": (2, 1), "flan": (2, 2), "Wurst": (2, 1)}
