"""The ship's figures, for people."""

from collections.abc import Iterable
from typing import Any

from rich.table import Table
from rich.text import Text

from pratique_gateway.counts.reporting_lines import once_a_group
from pratique_gateway.counts.status import severity
from pratique_gateway.disease.profile import CLASSIFICATIONS
from pratique_gateway.views.sheet import declaration_sheet
from pratique_gateway.views.wording import NO_FIGURE, cases_now, percent
from pratique_tools.cli.output import print_table, printable, results

Document = dict[str, Any]

LEVEL_STYLES = {"low": "green", "medium": "yellow", "high": "bold red", "unknown": "dim"}
_CURVE_DAYS = 14
_BAR_WIDTH = 40
_GROUPS_SHOWN = 40
_HOURLY_UP_TO_DAYS = 3


def print_warning(lead: str, level: str, reason: str) -> None:
    results.print(Text.assemble(f"{lead} ", (level.upper(), LEVEL_STYLES[level]), f". {reason}"))


def _print_others(others: list[Document]) -> None:
    for other in sorted(others, key=severity, reverse=True):
        reason = other["warning_reason"] + cases_now(other)
        print_warning(f"{other['title']}:", other["warning_level"], reason)
        for alert in once_a_group(other["alerts"]):
            results.print(alert, style="red", soft_wrap=True)


def print_status(shown: Document, title: str, counted_from: str) -> None:
    level, others = shown["warning_level"], shown["other_diseases"]
    worse = [other for other in others if severity(other) > severity(shown)]
    _print_others(worse)
    results.print(
        Text.assemble(
            (f"{title} on {shown['date']}", "bold"),
            "   warning level ",
            (level, LEVEL_STYLES[level]),
        )
    )
    results.print(shown["warning_reason"])
    if shown["voyage_start"]:
        name = "The voyage" if shown["voyage"] == shown["voyage_start"] else shown["voyage"]
        results.print(printable(f"{name} began on {shown['voyage_start']}."))
    for alert in once_a_group(shown["alerts"]):
        results.print(alert, style="red", soft_wrap=True)
    if shown["lines_note"]:
        results.print(shown["lines_note"])
    _print_others([other for other in others if other not in worse])
    results.print()
    _print_lines(_headlines(shown, counted_from))
    if "groups" in shown:
        _print_groups(shown["groups"])
    if "exposures" in shown:
        _print_exposures(shown["exposures"])
    if not {"groups", "exposures"} & set(shown):
        _print_curve(shown)


def _headlines(shown: Document, counted_from: str) -> list[tuple[str, str, str]]:
    classes, testing, ashore = dict(shown["classes"] or {}), shown["testing"], shown["ashore"]
    uncounted = {
        name: classes.pop(name) for name in list(classes)[: CLASSIFICATIONS.index(counted_from)]
    }
    kinds = [*classes.items(), ("with no date", shown["undated_cases"])]
    besides = [f"{n:,} {what}" for what, n in [*kinds, ("imported", shown["imported_cases"])] if n]
    besides += [f"not counting {n:,} {name}" for name, n in uncounted.items() if n]
    lines = [
        _count(shown, "aboard", "population"),
        *[_count(ashore, "ashore", "people", "still the ship's")] * bool(ashore["people"]),
        _count(shown, "still at risk", "at_risk"),
        _count(shown, "new cases", "new_cases"),
        _count(shown, "current cases" + " aboard" * bool(ashore["people"]), "active_cases"),
        *[_count(ashore, "current cases ashore", "active_cases")] * bool(ashore["people"]),
        _count(
            shown,
            "cases in all",
            "total_cases",
            ", ".join(besides),
        ),
        _rate(shown, "prevalence (IPR)", "ipr"),
        _rate(shown, "attack rate that day", "attack_rate"),
        _rate(shown, "cumulative attack rate", "cumulative_attack_rate"),
        *(
            (f"  ill among {g['group']}", percent(g["share"], 2), f"{g['ill']:,} of {people:,}")
            for g in shown["by_role"]
            if (people := g["population"]) and len(shown["by_role"]) > 1
        ),
        *[_count(shown, "deaths", "deaths")] * (shown["deaths"] != 0),
        _rate(shown, "case fatality", "cfr"),
        *[_rate(shown, "  allowing for delay", "cfr_adjusted")] * bool(shown["deaths"]),
        ("Rt", *_estimate(shown, "rt")),
    ]
    if trend := shown["growth"]:
        pace = "no clear trend"
        for word in ("doubling", "halving"):
            if days := trend[f"{word}_days"]:
                pace = f"{word} every {days:.1f} days"
        lines.append(
            ("growth per day", percent(trend["rate"]["value"]), f"{_limits(trend['rate'])}, {pace}")
        )
    if mates := shown["secondary_attack_rate"]:
        note = f"{_limits(mates['rate'])}, {mates['cases']:,} of {mates['contacts']:,}"
        lines.append(("among cabin mates", percent(mates["rate"]["value"]), note))
    if testing["tested"]:
        label, share, limits = _rate(testing, "tests positive", "positivity")
        lines.append((label, share, f"{limits}, {testing['positive']:,} of {testing['tested']:,}"))
        lines += [
            _rate(t, f"  true prevalence by {t['kind']}", "true_prevalence")
            for t in testing["recent"]
        ]
    if (badges := shown.get("badges")) and badges["worn"]:
        expected = badges["expected_infected"]
        note = f"a model's estimate, from {badges['heard_lately']:,} of {badges['worn']:,} badges"
        lines.append(
            ("infected, say the badges", NO_FIGURE if expected is None else f"{expected:.1f}", note)
        )
    return lines


def _print_lines(lines: Iterable[tuple[str, str, str]]) -> None:
    grid = Table.grid(padding=(0, 2))
    grid.add_column(no_wrap=True)
    grid.add_column(justify="right", style="bold", no_wrap=True)
    grid.add_column(style="dim")
    said = set()
    for label, figure, note in lines:
        grid.add_row(label, figure, "" if figure == NO_FIGURE and note in said else note)
        said.add(note)
    results.print(grid)


def _count(shown: Document, label: str, key: str, note: str = "") -> tuple[str, str, str]:
    return (
        (label, NO_FIGURE, shown["reasons"][key])
        if shown[key] is None
        else (label, f"{shown[key]:,}", note)
    )


def _rate(shown: Document, label: str, key: str) -> tuple[str, str, str]:
    if shown[key] is None:
        return label, NO_FIGURE, shown["reasons"][key]
    decimals = 2 if shown[key] < 0.1 else 1
    return label, percent(shown[key], decimals), _limits(shown["intervals"][key], decimals)


def _limits(interval: Document, decimals: int = 1) -> str:
    return f"{percent(interval['low'], decimals)} to {percent(interval['high'], decimals)}"


def _estimate(shown: Document, key: str) -> tuple[str, str]:
    if (found := shown[key]) is None:
        return NO_FIGURE, shown["reasons"][key]
    return (
        f"{found.get('mean', found.get('value')):.2f}",
        f"{found['low']:.2f} to {found['high']:.2f}",
    )


def _print_groups(groups: list[Document]) -> None:
    results.print()
    rows = (
        (
            g["group"],
            g["population"] or NO_FIGURE,
            g["total_cases"],
            percent(g["cumulative_attack_rate"]),
            *_estimate(g, "risk_ratio"),
            g["compared_with"] if g["risk_ratio"] else "",
        )
        for g in groups[:_GROUPS_SHOWN]
    )
    headings = ["group", ">people", ">cases", ">attack rate", ">risk ratio", "95% limits"]
    print_table([*headings, "against"], rows)
    if len(groups) > _GROUPS_SHOWN:
        results.print(
            f"The {_GROUPS_SHOWN} worst of {len(groups):,} groups. --json gives all.", style="dim"
        )


def _print_exposures(exposures: list[Document]) -> None:
    results.print()
    if not exposures:
        results.print("No column holds only yes and no.")
        return
    rows = (
        (
            e["column"],
            *(f"{e[f'{side}_cases']}/{e[side]}" for side in ("exposed", "unexposed")),
            *_estimate(e, "risk_ratio"),
            f"{e['p_value']:.3f}" if e["p_value"] >= 0.001 else "<0.001",
        )
        for e in exposures
    )
    print_table(["exposure", ">ill if yes", ">ill if no", ">risk ratio", "95% limits", ">p"], rows)


def _print_curve(shown: Document) -> None:
    days, hours = shown["curve"], shown["curve_by_hour"]
    timed = sum(hour["cases"] for hour in hours)
    if not (dated := sum(day["cases"] or 0 for day in days)):
        return
    if len(days) <= _HOURLY_UP_TO_DAYS and timed == dated > 9:
        bars = [(f"{hour['date']} {hour['hour']:02}h", hour["cases"], "") for hour in hours]
    else:
        last = max(nth for nth, day in enumerate(days) if day["cases"] or day["incomplete"])
        bars = [
            (_period(d), d["cases"], " incomplete" * d["incomplete"])
            for d in days[: last + 1][-_CURVE_DAYS:]
        ]
    scale = min(1, _BAR_WIDTH / max(1, *(cases or 0 for _, cases, _ in bars)))
    results.print("\nCases by onset", style="bold")
    for label, cases, note in bars:
        bar = "█" * max(round((cases or 0) * scale), bool(cases))
        results.print(
            Text.assemble(
                f"{label} {NO_FIGURE if cases is None else cases:>5} ", (bar, "red"), (note, "dim")
            )
        )


def _period(entry: Document) -> str:
    begins, days = entry["date"], entry["days"]
    return {1: begins, 7: f"week from {begins}"}.get(days, f"{days} days from {begins}")


def print_accuracy(shown: Document) -> None:
    results.print(f"{shown['kind']} against {shown['reference']}", style="bold")
    rows = [
        ("positive", shown["true_positives"], shown["false_positives"]),
        ("negative", shown["false_negatives"], shown["true_negatives"]),
    ]
    print_table(
        [shown["kind"], f">{shown['reference']} positive", f">{shown['reference']} negative"], rows
    )
    results.print()
    risks = (
        ("risk to the infected", "risk_infected", "2 to 4"),
        ("risk to the healthy", "risk_healthy", "1 to 3"),
    )
    _print_lines(
        [
            _rate(shown, "false positives", "false_positive_rate"),
            _rate(shown, "false negatives", "false_negative_rate"),
            *(
                (label, f"{shown[key]:.4f}", f"on a scale of {scale}")
                for label, key, scale in risks
                if shown[key]
            ),
        ]
    )


def print_declaration(shown: Document) -> None:
    sheet = declaration_sheet(shown)
    heading = f"For the Maritime Declaration of Health, {sheet.period}"
    results.print(printable(heading), style="bold")
    results.print()
    _print_lines(sheet.figures)
    if sheet.notes:
        results.print(sheet.notes)
    results.print()
    print_table(["illness", "among", ">ill", ">of", ">share"], sheet.groups)
    for alert in sheet.alerts:
        results.print(alert, style="red", soft_wrap=True)
    results.print(f"\nSanitary measures: {'; '.join(sheet.measures)}.")
    results.print(sheet.footnote, style="dim")
