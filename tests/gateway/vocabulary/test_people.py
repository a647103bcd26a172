"""Names, roles and ages as lists write them."""

from datetime import date

import pytest

from pratique_gateway.history.ages import ages_on, read_age
from pratique_gateway.vocabulary.names import NameIndex, is_same_name
from pratique_gateway.vocabulary.roles import role_of


@pytest.mark.parametrize(
    "spellings",
    [
        "José Müller|MULLER, Jose|Dr. Jose Mueller|MUELLER/JOSE MR",
        "Siobhan O\u2019Neill|siobhan o'neill|ONEILL Siobhán|Siobhan O Neill",
        "Anne-Marie de la Cruz|DELACRUZ, Anne Marie|Annemarie De La Cruz",
        "Søren Weiß|Soeren Weiss|Soren WEISS",
    ],
)
def test_spellings_of_one_name(spellings):
    first, *others = spellings.split("|")
    assert all(is_same_name(first, other) for other in others)


@pytest.mark.parametrize(
    "pair", ["Joe Lee|Jo Lee", "Michael Ng|Michal Ng", "Al Fox|Al Fox Jr", "Anonymous|Anonymous"]
)
def test_different_names(pair):
    assert not is_same_name(*pair.split("|"))


def test_parts_of_names():
    index = NameIndex([(1, "Maria Elena Santos"), (2, "Rui Santos"), (3, "Guest 101")])
    asked = ["santos", "M. Santos", "Maria Santos", "Rui A Santos", "Rui Santos Jr", "101", "R"]
    assert list(map(index.partly_called, asked)) == [[1, 2], [1], [1], [2], [], [], []]


def test_roles():
    passengers = "Guest|PAX|Passagère|Gäste|Passenger (child)|VIP guest|1st class passenger|P"
    crew = "Guest Relations Officer|Passenger Services|Guest entertainer|Non-passenger|Master|C|7"
    assert set(map(role_of, passengers.split("|"))) == {"passengers"}
    assert set(map(role_of, crew.split("|"))) == {"crew"}


def test_ages():
    bands = {
        "45 yrs": "40-49", "45 y.o.": "40-49", "4,5": "0-4", "2y 6m": "0-4", "72 mois": "5-17",
        "<5": "0-4", "under 18": "0-17", "65+": "65+", ">= 85 years": "80+", "30 to 34": "30-39",
        "6-11 months": "0-4", "50s": "50-59", "3 Wochen": "0-4",
    }  # fmt: skip
    assert {text: read_age(text).band for text in bands} == bands
    assert [read_age(text) for text in ("999", "-4", "adult", "40-30")] == [None] * 4


def test_a_birthday_that_could_be_either_way_round():
    today = date(2026, 3, 1)
    assert ages_on(today, ["02/06/08"]) == {"02/06/08": (17, 18)}
    assert ages_on(today, ["02/06/08", "25/12/1950"])["02/06/08"] == (17, 17)
