"""Documents as HTML, and the daily report as one file."""

from pathlib import Path

from jinja2 import Environment, FileSystemLoader, StrictUndefined, pass_context
from jinja2.runtime import Context

from pratique_gateway.counts.document import Document
from pratique_gateway.counts.reporting_lines import once_a_group
from pratique_gateway.decisions.phases import PHASES
from pratique_gateway.views import wording
from pratique_gateway.views.chart import epidemic_curve, what_if_charts
from pratique_gateway.views.sheet import declaration_sheet, report_sheet

TEMPLATES = Path(__file__).with_name("templates")
STYLES = Path(__file__).with_name("styles")


@pass_context
def ship_time(context: Context, time: str) -> str:
    return wording.local_time(time, context["utc_offset_s"])


def environment(*more_templates: Path) -> Environment:
    made = Environment(
        loader=FileSystemLoader([*more_templates, TEMPLATES, STYLES]),
        autoescape=True,
        undefined=StrictUndefined,
        auto_reload=False,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    numbers = (wording.number, wording.percent, wording.limits, wording.short_date, ship_time)
    made.filters |= {f.__name__: f for f in numbers}
    made.filters["once_a_group"] = once_a_group
    made.filters["words"] = lambda name: name.replace("_", " ")
    made.globals |= {
        "epidemic_curve": epidemic_curve,
        "what_if_charts": what_if_charts,
        "report_sheet": report_sheet,
        "declaration_sheet": declaration_sheet,
        "wording": wording,
        "PHASES": PHASES,
    }
    return made


def report_file(report: Document, utc_offset_s: int) -> str:
    """It needs nothing but itself, and runs no script."""
    template = environment().get_template("report_file.html")
    return template.render(report=report, utc_offset_s=utc_offset_s)
