"""The words of the daily report and of the declaration. Text and HTML only lay them out."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import NamedTuple

from pratique_gateway.counts.document import Document
from pratique_gateway.counts.reporting_lines import once_a_group
from pratique_gateway.counts.status import severity
from pratique_gateway.views import wording
from pratique_gateway.views.wording import limits, number, percent, with_limits

_WORST = 3
_HALF_LINE = 44  # letters


class Figure(NamedTuple):
    title: str
    value: str
    note: str = ""


class Line(NamedTuple):
    text: str
    is_urgent: bool = False


@dataclass(frozen=True)
class ReportSheet:
    #: Of every watched disease, the worst first.
    warnings: list[Document]
    phase: str
    tally: list[Figure]
    #: Those with nothing to say are left out.
    sections: dict[str, list[Line]]
    advice: list[list[str]]
    footnote: str

    @property
    def length(self) -> int:
        """About how many lines of half a page's width its sections take."""
        lines = [line for said in self.sections.values() for line in said]
        wrapped = sum(1 + len(line.text) // _HALF_LINE for line in lines)
        return wrapped + 2 * (len(self.sections) + len(self.warnings) + len(self.advice))


@dataclass(frozen=True)
class DeclarationSheet:
    period: str
    figures: list[Figure]
    notes: str
    #: Illness, group, ill, people and share.
    groups: list[list[str]]
    alerts: list[str]
    measures: list[str]
    footnote = (
        "Not known here: whether a doctor was consulted, conditions aboard that may spread "
        "disease, stowaways and sick animals. These figures help fill in the form; they are not "
        "the form."
    )


def report_sheet(report: Document, utc_offset_s: int) -> ReportSheet:
    status, trust, proposed = report["status"], report["trust"], report["proposed_phase"]
    others = [
        other | {"warning_reason": other["warning_reason"] + wording.cases_now(other)}
        for other in report["other_diseases"]
    ]
    sections: dict[str, Iterable[Line | str | None]] = {
        "Source": [report["source_advice"] and Line(report["source_advice"], True)],
        "Due": [*once_a_group(report["reports_due"]), status["lines_note"]],
        "Since yesterday": report["changes"] or ["Nothing has changed."],
        "Ahead": [_ahead(report)],
        "Beds": [_beds(name, beds) for name, beds in report["beds"].items()],
        "Worst places": [
            f"{place['name']}: {wording.ill_in(place)}"
            for place in report["berthing"][:_WORST]
            if place["active_cases"]
        ],
        "Manning": _manning(report["manning"]),
        "In force": ["; ".join(measure["title"] for measure in report["measures_in_force"])],
        report["phase"].capitalize(): [
            " ".join([report["question"], *report["answers"][report["phase"]]])
        ],
        "Orders": [report["reasons"].get("advice")] * (report["phase"] != "response"),
        "Trust": [
            f"{report['grade']}: {trust['meaning']}.",
            *trust["biases"],
            *(f"To raise it: {remedy}" for remedy in trust["to_raise_it"][:1]),
        ],
    }
    lines = {
        title: [Line(line) if isinstance(line, str) else line for line in said if line]
        for title, said in sections.items()
    }
    times = [("Counted", report), ("estimated", report["estimate"])]
    made = (f"{v} at {wording.local_time(it['computed'], utc_offset_s)}" for v, it in times if it)
    return ReportSheet(
        warnings=sorted([report, *others], key=severity, reverse=True),
        phase=f"{report['phase']}."
        + (f" Consider moving to {proposed['phase']}. {proposed['why']}" if proposed else ""),
        tally=_tally(status, report["estimate"]),
        sections={title: said for title, said in lines.items() if said},
        advice=[[advice["title"], *advice_cells(advice)] for advice in report["advice"]],
        footnote=f"{', '.join(made)}, ship's time. Estimates and forecasts have 90% limits.",
    )


def advice_cells(advice: Document) -> list[str]:
    """Infections averted, person-days lost, and whether it is worth it."""
    lost = advice["person_days_lost"]["median"]
    return [with_limits(wording.averted(advice)), number(lost), wording.worth(advice)]


def _tally(status: Document, estimate: Document | None) -> list[Figure]:
    rt, ashore = status["rt"], wording.cases_ashore(status)
    counted = {"new today": status["new_cases"], "on the voyage": status["total_cases"]}
    if estimate:
        unseen = Figure(
            "Not yet found",
            number(estimate["unseen"]["value"]),
            f"{'estimated' if estimate['converged'] else 'roughly'}, {limits(estimate['unseen'])}",
        )
    else:
        unseen = Figure("Not yet found", wording.NO_FIGURE, "no estimate")
    return [
        Figure(
            "Current cases" + " aboard" * bool(ashore),
            number(status["active_cases"]),
            ", ".join(f"{number(n)} {when}" for when, n in counted.items() if n is not None),
        ),
        Figure(
            "Prevalence (IPR)",
            percent(status["ipr"]),
            f"of {number(status['population'])} aboard" + f"; {ashore}" * bool(ashore),
        ),
        Figure(
            "Attack rate",
            percent(status["cumulative_attack_rate"]),
            f"{percent(status['attack_rate'])} today"
            + f"; {number(status['deaths'])} died" * bool(status["deaths"]),
        ),
        Figure(
            "Rt",
            number(rt and rt["mean"], 1),
            limits(rt, 1) + wording.pace(status) if rt else "no estimate",
        ),
        unseen,
    ]


def _ahead(report: Document) -> str:
    if (forecast := report["forecast"]) is None:
        return f"No forecast. {report['reasons']['outlook']}"
    cases, days = with_limits(forecast["totals"]["new_cases"]), len(forecast["days"])
    return f"{cases} new cases in the next {days} days."


def _beds(name: str, beds: Document) -> Line:
    said = f"{name.replace('_', ' ').capitalize()}: {number(beds['now'])} needed"
    if beds["peak"]:
        said += f", {with_limits(beds['peak'])} at the peak"
    if beds["beds"] is not None:
        said += f"; there are {number(beds['beds'])}"
    is_short = bool(beds["short"])
    return Line(said + f": {wording.shortage(beds)}" * is_short + ".", is_short)


def _manning(centres: list[Document]) -> list[Line | str]:
    if not centres:
        return []
    short = [centre for centre in centres if centre["short_by"]]
    at_risk = sum(
        not c["short_by"] and c["fit_at_worst"] is not None and c["fit_at_worst"] < c["minimum"]
        for c in centres
    )
    whole = {key: sum(centre[key] for centre in centres) for key in ("people", "aboard", "fit")}
    return [
        f"{_strength(whole)}. Work centres that are short: {number(len(short))} of "
        f"{number(len(centres))}" + f"; {number(at_risk)} more could be" * bool(at_risk) + ".",
        *(
            Line(f"{c['name']}: {_strength(c)}: {wording.short_by(c)}.", True)
            for c in short[:_WORST]
        ),
    ]


def _strength(centre: Document) -> str:
    return (
        f"{number(centre['fit'])} fit and {number(centre['aboard'])} aboard, "
        f"of a complement of {number(centre['people'])}"
    )


def declaration_sheet(declared: Document) -> DeclarationSheet:
    titles = {
        "population": "People aboard",
        "crew": "Crew aboard",
        "passengers": "Passengers aboard",
        **({"ashore": "Ashore, and still the ship's"} if declared["ashore"] else {}),
        "deaths": "Deaths on the voyage, of any cause",
        "ill_on_voyage": "Ill on the voyage",
        "ill_now": "Ill on board now",
        "evacuated": "Evacuated",
    }
    other, start = declared["other_illness"], declared["voyage_start"]
    signs = ", ".join(other["symptoms"]).replace("_", " ") or "admitted"
    voyage = "the voyage" if declared["voyage"] == start else declared["voyage"]
    notes = [
        f"Of the ill, {number(other['people'])} had no watched disease ({signs})."
        * bool(other["people"]),
        *(it["lines_note"] for it in declared["diseases"]),
    ]
    return DeclarationSheet(
        period=f"on {declared['date']}" + f", for {voyage}, since {start}" * bool(start),
        figures=[
            Figure(title, number(declared[key]), declared["reasons"].get(key, ""))
            for key, title in titles.items()
        ],
        notes=" ".join(filter(None, notes)),
        groups=[
            [it["title"], g["group"], *map(number, (g["ill"], g["population"])), share]
            for it in declared["diseases"]
            for g in it["groups"]
            for share in [percent(g["share"], 2)]
        ],
        alerts=once_a_group(alert for it in declared["diseases"] for alert in it["alerts"]),
        measures=[
            f"{m['kind'].replace('_', ' ').capitalize()} from {m['since']}"
            + (f" to {m['until']}" if m["until"] else ", still in force")
            + f" ({number(m['people'])} in all, {number(m['standing'])} now)" * bool(m["people"])
            for m in declared["measures"]
        ]
        or ["None recorded"],
    )
