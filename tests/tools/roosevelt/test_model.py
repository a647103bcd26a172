import numpy as np

from pratique_gateway.bayes.readers import read_network
from pratique_tools.roosevelt.model import build_network, survey


def test_each_way_of_dividing_the_survey_adds_up_to_it():
    for groups in (survey.GENDERS, survey.AGES, survey.SYMPTOMS):
        assert tuple(np.sum(list(groups.values()), axis=0)) == survey.EVERYONE


def test_the_counts_give_the_reference_network(reference):
    ours = build_network().variables
    theirs = read_network(reference / "reference" / "roosevelt" / "uss_tr.bif").variables
    assert list(ours) == list(theirs)
    for name, variable in ours.items():
        assert (variable.states, variable.parents) == (theirs[name].states, theirs[name].parents)
        np.testing.assert_allclose(variable.table, theirs[name].table, atol=1e-14)
