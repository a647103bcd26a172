import json

import pytest

from pratique_tools.roosevelt.figures import reproduce
from pratique_tools.roosevelt.figures.queries import REPORT_4, Study
from pratique_tools.roosevelt.model.network import INDEX_STATES, RATE_STATES
from pratique_tools.roosevelt.model.survey import SYMPTOMS


@pytest.fixture(scope="module")
def figures():
    return reproduce()


def test_every_published_figure_has_the_reference_value_and_verdict(figures, reference):
    document = json.loads((reference / "reference" / "roosevelt" / "figures.json").read_text())
    expected = {entry["id"]: entry for entry in document["figures"]}
    assert sorted(figure.id for figure in figures) == sorted(expected)
    for figure in figures:
        entry = expected[figure.id]
        keys = ("id", "unit", "printed", "decimals")
        assert [getattr(figure, key) for key in keys] == [entry[key] for key in keys]
        assert figure.agrees == entry["reproduced"], figure.id
        scale = 100 if figure.unit == "percent" else 1
        tolerance = 1e-5 * scale if entry["kind"] == "network" else 1e-9
        assert figure.computed == pytest.approx(entry["correct"], abs=tolerance), figure.id


def test_a_figure_has_an_explanation_exactly_when_it_differs(figures):
    assert [figure.id for figure in figures if figure.agrees == bool(figure.why)] == []


def test_report_4_has_one_column_misplaced_and_one_that_no_index_gives():
    study = Study()
    index_of_column = {
        " ".join(
            f"{100 * study.mean('infection_rate', RATE_STATES, **given):.0f}"
            for given in ({"prevention_index": index, "symptoms": count} for count in SYMPTOMS)
        ): index
        for index in INDEX_STATES
        if index != "pi_2_1"  # no set of measures gives it
    }
    assert index_of_column[REPORT_4["pi_0_9"]] == "pi_2_3"
    assert REPORT_4["pi_2_3"] not in index_of_column
