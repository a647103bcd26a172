"""The daily report and the what-ifs, for people."""

from collections.abc import Iterable
from typing import Any

from pratique_gateway.views.chart import past_periods
from pratique_gateway.views.sheet import advice_cells, report_sheet
from pratique_gateway.views.wording import averted, with_limits
from pratique_tools.cli.output import print_sections, print_table, printable, results
from pratique_tools.cli.sick_bay.figures_text import print_warning

Document = dict[str, Any]

_CURVE_DAYS = 28
_BLOCKS = " ▁▂▃▄▅▆▇█"


def print_report(report: Document, utc_offset_s: int) -> None:
    sheet = report_sheet(report, utc_offset_s)
    results.print(printable(f"{report['ship']}: {report['title']}, {report['date']}"), style="bold")
    if report["out_of_date"]:
        results.print(f"NOT TODAY'S. {report['out_of_date']}", style="bold")
    for warning in sheet.warnings:
        lead = f"{warning['title']}:" if report["other_diseases"] else "Warning level"
        print_warning(lead, warning["warning_level"], warning["warning_reason"])
    results.print()
    print_sections(
        {
            "Phase": [sheet.phase[0].upper() + sheet.phase[1:]],
            "Cases": [f"{it.title}: {it.value} ({it.note})." for it in sheet.tally],
            "By day": [_curve(report)],
            **{title: [line.text for line in lines] for title, lines in sheet.sections.items()},
        }
    )
    if sheet.advice:
        _print_orders(sheet.advice, report["advice_days"])
    results.print(sheet.footnote, style="dim")


def _curve(report: Document) -> str | None:
    past = [cases for _, days, cases in past_periods(report) for _ in range(days)][-_CURVE_DAYS:]
    future = [day["new_cases"]["median"] for day in (report["forecast"] or {}).get("days", [])]
    if not (top := max(past + future)):
        return None
    return f"so far {_sparkline(past, top)}" + f"│{_sparkline(future, top)} forecast" * bool(future)


def _sparkline(values: Iterable[float], top: float) -> str:
    return "".join(_BLOCKS[-int(-value * 8 // max(top, 1))] for value in values)


def _print_orders(rows: list[list[str]], days: int) -> None:
    results.print(f"\nOrders that would help most, over {days} days", style="bold")
    print_table(["order", ">infections averted", ">person-days lost", "worth it"], rows)


def print_advice(advice: list[Document], days: int) -> None:
    _print_orders([[it["name"], *advice_cells(it)] for it in advice], days)


def print_what_if(shown: Document, title: str) -> None:
    period = f"from {shown['from']} to {shown['to']}"
    results.print(f"{title}: infections {period}, with 90% limits", style="bold")
    labels = {"baseline": "as things are"}
    if shown["measures"]:
        labels |= {
            "scenario": "with the order",
            "averted": "averted",
            "person_days_lost": "more person-days lost",
        }
    shown = shown | {"averted": averted(shown)}
    for key, label in labels.items():
        results.print(f"  {label:22}{with_limits(shown[key])}")
    for measure in shown["measures"]:
        effect = "reaches" if measure["is_mechanism"] else "leaves the risk at"
        results.print(
            f"{measure['title']}: {effect} {measure['effect']:.0%}. {measure['source']}",
            style="dim",
        )


def print_drill(shown: Document) -> None:
    results.print(
        f"If {shown['index_cases']} were infected today: "
        f"the next {shown['days']} days, with 90% limits",
        style="bold",
    )
    for group, ending in (("totals", "in all"), ("peaks", "at the peak")):
        for name, limits in shown[group].items():
            results.print(f"  {name.replace('_', ' ') + ' ' + ending:30}{with_limits(limits)}")
