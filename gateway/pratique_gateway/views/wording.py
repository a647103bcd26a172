"""How figures are written, alike in a terminal, on the page and on paper."""

from datetime import datetime, timedelta

from pratique_gateway.counts.document import Document

NO_FIGURE = "\N{EN DASH}"
_BEDS_SHORT = {"now": "too few", "likely": "likely to run short", "possibly": "may run short"}


def number(value: float | None, decimals: int = 0) -> str:
    return NO_FIGURE if value is None else f"{value:z,.{decimals}f}"


def percent(share: float | None, decimals: int = 1) -> str:
    """A little is never shown as none, nor nearly all as all."""
    if share is None:
        return NO_FIGURE
    least = 10.0**-decimals
    if 0 < 100 * share < least / 2:
        return f"<{least:g}%"
    return f">{100 - least:g}%" if 0 < 100 - 100 * share < least / 2 else f"{share:.{decimals}%}"


def limits(figure: Document, decimals: int = 0) -> str:
    return f"{number(figure['low'], decimals)} to {number(figure['high'], decimals)}"


def with_limits(figure: Document) -> str:
    return f"{number(figure['median' if 'median' in figure else 'value'])} ({limits(figure)})"


def averted(comparison: Document) -> Document:
    """The difference of the two figures that a reader sees, within the run-by-run limits.

    The median of the differences can be nothing where the medians are far apart.
    """
    fewer = round(comparison["baseline"]["median"]) - round(comparison["scenario"]["median"])
    runs = comparison["averted"]
    return {"median": fewer, "low": min(runs["low"], fewer), "high": max(runs["high"], fewer)}


def worth(advice: Document) -> str:
    if not advice["worth_its_cost"]:
        return "No"
    return "Yes" if averted(advice)["median"] > 0 else "As a precaution"


def pace(status: Document) -> str:
    """A clause to follow Rt, or nothing."""
    trend = status["growth"] or {}
    return "".join(
        f", {word} in {number(days)} days"
        for word in ("doubling", "halving")
        if (days := trend.get(f"{word}_days"))
    )


def shortage(beds: Document) -> str:
    return _BEDS_SHORT.get(beds["short"], "")


def short_by(centre: Document) -> str:
    return f"short by {'at least ' * centre['is_shared']}{number(centre['short_by'])}"


def ill_in(place: Document) -> str:
    said = f"{number(place['active_cases'])} ill of {number(place['people'])}"
    expected = round(place["expected_infected"] or 0)
    return said + f", about {number(expected)} infected" * (expected > place["active_cases"])


def cases_now(warning: Document) -> str:
    """A sentence about another disease than the one on show, or nothing."""
    cases = warning["active_cases"]
    return f" Current cases: {number(cases)}." if cases else ""


def cases_ashore(status: Document) -> str:
    people, cases = (status["ashore"][key] for key in ("people", "active_cases"))
    if not people:
        return ""
    return f"{number(people)} ashore" + f", {number(cases)} of them ill" * (cases is not None)


def short_date(text: str | None) -> str:
    """Of a date, or of a date and time that is already the ship's."""
    if text is None:
        return "no date"
    when = datetime.fromisoformat(text)
    return f"{when.day} {when:%b}" + f" {when:%H:%M}" * (":" in text)


def local_time(time: str, utc_offset_s: int) -> str:
    return short_date(str(datetime.fromisoformat(time) + timedelta(seconds=utc_offset_s)))
