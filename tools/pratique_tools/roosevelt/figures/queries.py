"""The study's figures that come from its network, here on the badge's fixed-point evaluator."""

from collections.abc import Iterator, Mapping

from pratique_gateway.bayes.compiler import compile_network
from pratique_gateway.bayes.query import Question, ask
from pratique_gateway.epi.rates import share
from pratique_tools.roosevelt.figures.figure import Figure, compare
from pratique_tools.roosevelt.model.network import INDEX_STATES, RATE_STATES, build_network
from pratique_tools.roosevelt.model.survey import SYMPTOMS

STILL_ABOARD = 2000
# Printed chances of infection by prevention index: of the vulnerable, and of the rest.
REPORT_1 = {
    "pi_0_9": ("82", "49"),
    "pi_1_0": ("79", "47"),
    "pi_1_5": ("68", "39"),
    "pi_2_0": ("59", "33"),
    "pi_2_3": ("55", "31"),
    "pi_unknown": ("67", "39"),
}
# Printed by number of symptoms: the chance of infection, and the mean rate at two indices.
REPORT_2 = "30 35 60 62 71"
REPORT_4 = {"pi_0_9": "49 50 57 57 60", "pi_2_3": "48 50 58 58 61"}
REPORT_4_SLIPS = {
    "pi_0_9": "This column is under the wrong heading: it rounds from the answers for index 2.3.",
    "pi_2_3": "Unexplained: the network gives this column at none of its indices.",
}


class Study:
    """One circuit for every query. The paper's answers all need `in_study=yes`."""

    def __init__(self) -> None:
        self._network = build_network()
        nodes = list(self._network.variables)
        self._blob = compile_network(self._network, targets=nodes, observable=nodes).blob

    def posterior(self, target: str, **evidence: str) -> dict[str, float]:
        question = Question(targets=[target], evidence=evidence | {"in_study": "yes"})
        return ask(self._network, self._blob, question)[target]

    def infected(self, **evidence: str) -> float:
        return self.posterior("has_covid", **evidence)["yes"]

    def mean(self, target: str, values: Mapping[str, float], **evidence: str) -> float:
        return sum(values[state] * p for state, p in self.posterior(target, **evidence).items())


def network_figures() -> Iterator[Figure]:
    study = Study()
    for part in (_prevention, _symptoms, _next_cases, _prevalence, _figure_7):
        yield from part(study)
    yield from _projections()


def _prevention(study: Study) -> Iterator[Figure]:
    # Report 1 names no rate; 70% is the one at which it holds.
    for index, pair in REPORT_1.items():
        known = {"prevention_index": index} if index in INDEX_STATES else {}
        for vulnerable, printed in zip(("yes", "no"), pair, strict=True):
            chance = study.infected(infection_rate="pct_70", vulnerable=vulnerable, **known)
            yield compare(f"report1.{index}.vulnerable_{vulnerable}", printed, chance, "percent")
    for index, printed in (("pi_1_0", "71.71"), ("pi_2_3", "48.92")):
        chance = study.infected(infection_rate="pct_70", prevention_index=index)
        yield compare(f"section7_4.{index}", printed, chance, "percent")


def _symptoms(study: Study) -> Iterator[Figure]:
    chances = {symptoms: study.infected(symptoms=symptoms) for symptoms in SYMPTOMS}
    for (symptoms, chance), printed in zip(chances.items(), REPORT_2.split(), strict=True):
        yield compare(f"report2.{symptoms}", printed, chance, "percent")
    yield compare("report2.no_evidence", "46", study.infected(), "percent")
    for symptoms, printed in (("none", "29.67"), ("n_4_5", "59.57")):
        yield compare(f"section7_2.{symptoms}", printed, chances[symptoms], "percent")
    slip = "The captain is told the chance of the symptoms given infection, not the reverse."
    for symptoms, printed in (("none", "19"), ("n_1_3", "21")):
        yield compare(f"dialogue2.{symptoms}", printed, chances[symptoms], "percent", slip)


def _next_cases(study: Study) -> Iterator[Figure]:
    for status, printed in (("yes", "84"), ("no", "67")):
        chance = study.posterior("vulnerable", has_covid=status)["yes"]
        yield compare(f"report3.covid_{status}", printed, chance, "percent")
    slip = "The paper seems to round to whole sailors out of 20, and give their share."
    for node, state, printed in (("gender", "male", "75"), ("age", "age_30_39", "40")):
        chance = study.posterior(node, has_covid="yes")[state]
        yield compare(f"report3.{state}", printed, chance, "percent", slip)


def _prevalence(study: Study) -> Iterator[Figure]:
    for index, column in REPORT_4.items():
        slip = REPORT_4_SLIPS[index]
        for symptoms, printed in zip(SYMPTOMS, column.split(), strict=True):
            rate = study.mean(
                "infection_rate", RATE_STATES, prevention_index=index, symptoms=symptoms
            )
            yield compare(f"report4.{index}.{symptoms}", printed, rate, "percent", slip)


def _figure_7(study: Study) -> Iterator[Figure]:
    sailor = {"face_cover": "no", "keeping_distance": "no", "age": "age_40_59"}
    misread = "Probably a blend of the two bars, which stand at 70.18 and 29.82."
    miscopied = "At least one of the pair is miscopied: together they make 99.98%."
    for name, node, state, printed, slip in (
        ("has_covid", "has_covid", "yes", "52.02", ""),
        ("vulnerable", "vulnerable", "yes", "69.82", misread),
        ("hand_wash_no", "hand_wash", "no", "8.17", miscopied),
        ("hand_wash_yes", "hand_wash", "yes", "91.81", miscopied),
    ):
        chance = study.posterior(node, **sailor)[state]
        yield compare(f"figure7.{name}", printed, chance, "percent", slip)
    middles = {state: lower_edge + 0.05 for state, lower_edge in INDEX_STATES.items()}
    index = study.mean("prevention_index", middles, **sailor)
    yield compare("figure7.prevention_index", "1.17", index, "index")


def _projections() -> Iterator[Figure]:
    """Cases in a month. These start from Report 4 as printed, so that its slip counts once."""
    slip = "The quotient was rounded up, where it should round down."
    for index, best, worst, worst_share in (
        ("pi_0_9", "1089", "1333", "67"),
        ("pi_2_3", "418", "530", "26.5"),
    ):
        cases = {
            symptoms: float(percent) / 100 / INDEX_STATES[index] * STILL_ABOARD
            for symptoms, percent in zip(SYMPTOMS, REPORT_4[index].split(), strict=True)
        }
        for symptoms, printed in (("none", best), ("over_8", worst)):
            name = f"section7_4.infected.{index}.{symptoms}"
            yield compare(name, printed, cases[symptoms], "people", slip)
        of_crew = share(round(cases["over_8"]), STILL_ABOARD)
        yield compare(f"report4.share.{index}", worst_share, of_crew, "percent")
