"""Wordings in which part of the text would give the wrong answer."""

import pytest

from pratique_gateway.vocabulary.answers import column_answers
from pratique_gateway.vocabulary.results import read_result
from pratique_gateway.vocabulary.symptoms import read_symptoms, symptom_counted


@pytest.mark.parametrize(
    ("text", "right"),
    [
        ("Nothing detected", "negative"),
        ("No se detecta norovirus", "negative norovirus"),
        ("GI not detected GII detected", "positive norovirus"),
        ("GI+GII not detected", "negative norovirus"),
        ("Norovirus not detected, rotavirus detected", "negative norovirus, positive rotavirus"),
        ("Negative for flu A, flu B and RSV", "negative RSV, negative influenza"),
        (
            "Rota, noro not detected; giardia seen",
            "negative norovirus, negative rotavirus, positive giardia",
        ),
        ("Norovirus (-), rotavirus (+)", "negative norovirus, positive rotavirus"),
        ("Positive (Salmonella)", "positive salmonella"),
        ("No growth", "negative bacteria"),
        ("PCR positive, antigen negative", "negative antigen, positive pcr"),
        ("Detected (Ct 22,5)", "positive"),
        ("Negative; internal control not detected", "inconclusive"),
        ("Norovirus not tested, rotavirus positive", "pending norovirus, positive rotavirus"),
    ],
)
def test_a_result_is_read_clause_by_clause(text, right):
    assert ", ".join(sorted(" ".join(filter(None, f)) for f in read_result(text))) == right


@pytest.mark.parametrize(
    "text",
    [
        "not positive", "false positive", "Ct 22", "Not detected (Ct 22)", "Positive, Ct 45",
        "Norovirus/rotavirus positive", "No norovirus, rotavirus detected", "Flu A - Flu B +",
        "Norovirus not rotavirus detected", "GI panel positive", "Detected, control failed",
        "Noro + rota not detected", "Positive, rotavirus negative", "S gene not detected", "", "()",
    ],
)  # fmt: skip
def test_a_result_with_two_readings_has_none(text):
    assert read_result(text) is None


@pytest.mark.parametrize(
    ("text", "right"),
    [
        ("N/V/D", "diarrhoea nausea vomiting"),
        ("3 loose stools, vomited twice", "diarrhoea vomiting"),
        ("diarrhoea x1", "loose_stool"),
        ("diarrhoea x 2 days", "diarrhoea"),
        ("no fever, vomiting or diarrhoea", ""),
        ("fever: no, cough", "cough"),
        ("fever 38,5", "fever 38.5"),
        ("Diarrhée et vomissements, pas de fièvre", "diarrhoea vomiting"),
        ("denies fever, cough", None),
        ("diarrhoea resolved", None),
        ("wife has diarrhoea", None),
        ("?fever", None),
        ("temp 83", None),
    ],
)
def test_symptoms_are_understood_whole_or_not_at_all(text, right):
    said = read_symptoms(text)
    assert (said and " ".join([*sorted(said.names), str(said.temperature or "")]).strip()) == right


def test_a_heading_may_count_episodes():
    headings = ["Diarrhea episodes", "No. of loose stools in 24h", "vomit_count", "Vomiting"]
    assert list(map(symptom_counted, headings)) == ["diarrhoea", "loose_stool", "vomiting", None]


def test_a_column_as_a_whole_says_what_its_codes_mean():
    assert column_answers(["1", "2", "9"]) == {"1": True, "2": False, "9": None}
    assert column_answers(["Sí", "No", "no sabe"]) == {"Sí": True, "No": False, "no sabe": None}
    assert column_answers(["O", "N"]) == {"O": True, "N": False}
    assert [column_answers(texts) for texts in (["0", "1", "2"], ["S"], ["S", "M"])] == [None] * 3
