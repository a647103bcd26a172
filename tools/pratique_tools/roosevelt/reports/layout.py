"""What the four reports share, whichever model answers them."""

from collections.abc import Iterable, Mapping

from pratique_gateway.counts.document import Document
from pratique_gateway.errors import InputError

TITLES = {
    1: "Prevention against infection",
    2: "Symptoms against infection",
    3: "Who is vulnerable",
    4: "The infection rate, from symptoms and prevention",
}


def heading(scenario: int) -> Document:
    if scenario not in TITLES:
        raise InputError(f"There is no scenario {scenario}. Choose from 1 to {len(TITLES)}.")
    return {"scenario": scenario, "title": TITLES[scenario]}


def table(
    caption: str,
    columns: Iterable[str],
    rows: Iterable[tuple[str, Iterable[Document]]],
    units: Mapping[str, str] | None = None,
) -> Document:
    """A cell has a `value`, and may have `low`, `high` and `printed`. Most are fractions."""
    return {
        "caption": caption,
        "columns": [{"title": it, "unit": (units or {}).get(it, "fraction")} for it in columns],
        "rows": [{"label": label, "cells": list(cells)} for label, cells in rows],
    }


def scaled(figure: Mapping[str, float], factor: float) -> Document:
    """A figure and its limits. A forecast's median is its value."""
    value = figure["value"] if "value" in figure else figure["median"]
    return {"value": value * factor, "low": figure["low"] * factor, "high": figure["high"] * factor}


def in_words(people: Mapping[str, float]) -> str:
    return "{value:,.0f} ({low:,.0f} to {high:,.0f})".format_map(people)
