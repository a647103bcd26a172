"""People who are ashore and still the ship's, and the manning that is left."""


def centres(liner):
    return {
        row["name"]: (row["people"], row["fit"], row["minimum"])
        for row in liner.report()["manning"]
    }


def test_those_ashore_are_still_cases_and_can_be_quarantined(liner):
    liner.at("03-04 09:00").fall_ill("C", 3)
    said = liner.run("record move --where department=engine --to 'Hotel Guam'")
    assert "Hotel Guam" in said
    liner.run("record move C2 --to aboard --yes", "order quarantine C10", "record case C11")
    assert liner.status("population", "active_cases", "total_cases", "ashore") == (
        253, 1, 4, {"people": 47, "active_cases": 3}
    )  # fmt: skip
    assert list(liner.due()) == ["C10"]
    assert liner.report()["beds"]["isolation"]["now"] == 1
    assert liner.status("population", options="--on yesterday") == (300,)


def test_bringing_a_current_case_aboard_asks_first(liner):
    liner.at("03-04 09:00").run("record case C1", "record move C1 C2 --to Hotel")
    question = liner.refusal("record move C1 C2 --to aboard")
    assert "C1 is a current case" in question
    assert "--yes" in question
    liner.at("03-08 09:00").run("record move C1 C2 --to aboard")
    assert liner.status("population") == (300,)


def test_manning_is_held_to_the_complement(liner):
    liner.at("03-04 09:00").run(f"record move {' '.join(f'C{n}' for n in range(30))} --to Hotel")
    liner.run(f"record disembark {' '.join(f'C{n}' for n in range(30, 40))} --on yesterday")
    assert centres(liner)["Engine"] == (48, 8, 36)


def test_a_small_centre_that_is_short_shows_as_short(liner):
    liner.at("03-04 09:00").run("set minimum_manning.medical=3 minimum_manning.Shop=1")
    liner.run("record case C94")
    assert [row["short_by"] for row in liner.report()["manning"] if row["short_by"]] == [1]
    assert "no work centre 'Engin'" in liner.refusal("set minimum_manning.Engin=30")


def test_a_hotel_is_quarantined_released_and_brought_back_by_its_name(liner):
    liner.at("03-04 09:00").run("record move C1 C2 --to Hilton", "record move C3 --to Hyatt")
    liner.run("order quarantine --where place=hilton")
    assert list(liner.due()) == ["C1", "C2"]
    assert "write `aboard`" in liner.refusal("record move C3 --to Abaord")
    liner.at("03-08 09:00").run("release --where role=crew")
    liner.run("record move --where place=Hilton --to aboard")
    assert (liner.due(), liner.status("population")) == ({}, (299,))


def test_a_roster_of_those_aboard_disembarks_nobody_who_is_ashore(liner):
    liner.at("03-04 09:00").run("record move C1 C2 --to Hotel")
    aboard = [f"C{n},crew" for n in range(4, 100)]
    report = liner.load("roster", ["id,role", *aboard], "--disembark-absent")
    assert report["absent"] == ["C0", "C3"]
    assert liner.status("ashore") == ({"people": 2, "active_cases": 0},)
