"""The study's figures that need no network: its tables and worked examples."""

from collections.abc import Iterator
from itertools import combinations

from pratique_gateway.epi.rates import share
from pratique_gateway.epi.testing import error_risk
from pratique_tools.roosevelt.figures.figure import Figure, compare
from pratique_tools.roosevelt.model import survey
from pratique_tools.roosevelt.model.survey import AGES, EVERYONE, GENDERS, MEASURES

CREW = 4800
CASES_BY_5_MAY = 1156
CONTACTS_IN_QUARANTINE = 20
# Day, new cases; then as printed: people at risk, attack rate, prevalence.
FIRST_DAYS = [
    ("03_24", 3, "4800", "0.06", "0.06"),
    ("03_25", 5, "4797", "0.10", "0.17"),
    ("03_26", 25, "4789", "0.52", "0.69"),
    ("03_27", 3, "4756", "0.06", "0.75"),
    ("03_28", 10, "4720", "0.21", "0.96"),
    ("03_29", 7, "4674", "0.15", "1.10"),
]
# The rest are printed values, in the order of the survey's groups.
PRIORS = "91.88 93.19 37.96 74.08 80.37 65.97 50.26  75.65 24.35  29.58 20.42 38.74 11.26"
INFECTED_WITH_MEASURE = "62.11 61.52 53.79 55.83 63.52 61.90 54.69"
INFECTED_WITHOUT_MEASURE = "64.52 73.08 67.51 80.81 57.33 63.08 70.00"
INDICES = "1.0373 1.1582 1.2032 1.3091 0.8921 1.0186 1.2188"
SYMPTOMS_OF_HEALTHY = "0.3750 0.3403 0.0903 0.1111 0.0833"
SYMPTOMS_OF_INFECTED = "0.1849 0.2143 0.1555 0.2101 0.2353"
VULNERABILITY = {"male": "0.8035 0.7738 0.7322 0.7074", "female": "0.6947 0.6556 0.6034 0.5737"}


def arithmetic_figures() -> Iterator[Figure]:
    for part in (_ship_rates, _priors, _prevention, _symptoms, _vulnerability, _test_risks):
        yield from part()


def _ship_rates() -> Iterator[Figure]:
    slip = "Each day the paper takes off every case so far, not just the latest day's."
    cases = 0
    for day, new, at_risk, attack_rate, prevalence in FIRST_DAYS:
        yield compare(f"table1.at_risk.{day}", at_risk, CREW - cases, "people", slip)
        yield compare(f"table1.attack_rate.{day}", attack_rate, share(new, CREW - cases), "percent")
        cases += new
        yield compare(f"table1.ipr.{day}", prevalence, share(cases, CREW), "percent")
    yield compare("table1.ipr.05_05", "24.08", share(CASES_BY_5_MAY, CREW), "percent")


def _priors() -> Iterator[Figure]:
    groups = MEASURES | GENDERS | AGES
    for (name, group), printed in zip(groups.items(), PRIORS.split(), strict=True):
        yield compare(f"table2.{name}", printed, share(group.people, EVERYONE.people), "percent")


def _prevention() -> Iterator[Figure]:
    index = survey.prevention_index
    columns = (INFECTED_WITH_MEASURE.split(), INFECTED_WITHOUT_MEASURE.split(), INDICES.split())
    for (name, takers), alpha, beta, printed in zip(MEASURES.items(), *columns, strict=True):
        yield compare(f"table3.{name}.alpha", alpha, takers.infected_share, "percent")
        yield compare(f"table3.{name}.beta", beta, takers.others.infected_share, "percent")
        yield compare(f"table3.{name}.index", printed, index([name]), "index")
    yield compare("example1.index", "1.3091", index(["face_cover"]), "index")
    yield compare("example2.hand_wash", "1.0373", index(["hand_wash"]), "index")
    both = index(["hand_wash", "hand_sanitizer"])
    yield compare("example2.wash_and_sanitizer", "1.2014", both, "index")
    every = [index(taken) for n in range(len(MEASURES) + 1) for taken in combinations(MEASURES, n)]
    slip = "A typing error in the first digit: Table 3 has 0.8921 for workspace cleaning."
    yield compare("example2.minimum", "1.8921", min(every), "index", slip)
    slip = "The product, 2.34915, was cut short where it should round up."
    yield compare("example2.maximum", "2.3491", max(every), "index", slip)


def _symptoms() -> Iterator[Figure]:
    slip = "The paper divides by everyone surveyed, not by those of that infection status."
    healthy = {name: group.people - group.infected for name, group in survey.SYMPTOMS.items()}
    infected = {name: group.infected for name, group in survey.SYMPTOMS.items()}
    for status, counts, row, in_example in (
        ("covid_no", healthy, SYMPTOMS_OF_HEALTHY, "14.14"),
        ("covid_yes", infected, SYMPTOMS_OF_INFECTED, "11.52"),
    ):
        chances = {name: share(count, sum(counts.values())) for name, count in counts.items()}
        for (name, chance), printed in zip(chances.items(), row.split(), strict=True):
            yield compare(f"table4.{status}.{name}", printed, chance, "probability")
        yield compare(
            f"example4.no_symptoms.{status}", in_example, chances["none"], "percent", slip
        )


def _vulnerability() -> Iterator[Figure]:
    for gender, row in VULNERABILITY.items():
        for age, printed in zip(AGES, row.split(), strict=True):
            chance = survey.vulnerability(gender, age)
            yield compare(f"table5.{gender}.{age}", printed, chance, "probability")
    young_man = survey.vulnerability("male", "age_18_24")
    yield compare("example3.vulnerability", "0.8035", young_man, "probability")
    yield compare("dialogue1.vulnerable", "80", young_man, "percent")
    expected = young_man * CONTACTS_IN_QUARANTINE
    slip = "The paper's own 80% of 20 contacts makes 16."
    yield compare("report1.vulnerable_count", "18", expected, "people", slip)


def _test_risks() -> Iterator[Figure]:
    """A risk is the mean impact, from 1 to 4, of a test's wrong and right answers."""
    negative, positive = survey.TEST_RESULTS.values()
    infected = negative.infected + positive.infected
    missed = negative.infected / infected
    flagged = (positive.people - positive.infected) / (EVERYONE.people - infected)
    yield compare("example5.fpr", "10.88", flagged, "percent")
    yield compare("example5.fnr", "9.79", missed, "percent")
    rounded = "The error rate was rounded to four places before it was used."
    floor = "A test that misses nobody leaves just the impact of a true positive, which is 2."
    for name, printed, error_rate, wrong, right, slip in (
        ("risk_p", "2.1958", missed, 4, 2, rounded),
        ("risk_p_max", "4", 1, 4, 2, ""),
        ("risk_p_min", "3", 0, 4, 2, floor),
        ("risk_n", "1.2176", flagged, 3, 1, rounded),
        ("risk_n_max", "3", 1, 3, 1, ""),
        ("risk_n_min", "1", 0, 3, 1, ""),
    ):
        risk = error_risk(error_rate, wrong, right)
        yield compare(f"example5.{name}", printed, risk, "score", slip)
