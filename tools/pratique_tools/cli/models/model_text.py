"""A network's answers, for people."""

from collections.abc import Iterator
from typing import TYPE_CHECKING, Any

from rich.table import Column, Table

from pratique_gateway.bayes.inquiry import Inquiry
from pratique_tools.cli.output import percent, print_table, results

if TYPE_CHECKING:
    from pratique_tools.roosevelt.figures.figure import Figure

Document = dict[str, Any]

_VERBS = {"evidence": "seen", "likelihoods": "weighed", "do": "set", "had": "had"}
_NOTICEABLE = 0.00005


def print_answer(inquiry: Inquiry, answer: Document) -> None:
    roles = {node: f"{node} ({_VERBS[kind]})" for kind, node in inquiry.givens()}
    headings = [">as it was", ">would have been"] if inquiry.had else [">probability"]
    headings += [">95% limits"] * ("intervals" in answer)
    rows = (
        ["" if number else roles.get(node, node), state, *_figures(answer, node, state)]
        for node, posterior in answer["posteriors"].items()
        for number, state in enumerate(posterior)
    )
    print_table(["node", "state", *headings], rows)
    if "intervals" in answer:
        results.print("\nThe limits cover chance in the survey's counts, and not its formulas.")
    if "influences" in answer:
        _print_influences(inquiry, answer)
    if inquiry.had:
        results.print(f"\n{answer['assumption']}")


def print_figures(figures: "list[Figure]") -> None:
    slips = list(dict.fromkeys(figure.why for figure in figures if figure.why))
    numbers = [Column(heading, justify="right") for heading in ("printed", "ours")]
    table = Table(Column("figure", overflow="fold"), *numbers, "", box=None)
    for figure in figures:
        sign = "%" if figure.unit == "percent" else ""
        note = f" [{slips.index(figure.why) + 1}]" if figure.why else ""
        table.add_row(
            figure.id,
            f"{figure.printed:.{figure.decimals}f}{sign}",
            f"{figure.computed:.{figure.decimals + 1}f}{sign}",
            "agrees" if figure.agrees else f"differs{note}",
            style=None if figure.agrees else "yellow",
        )
    results.print(table)
    agreeing = sum(figure.agrees for figure in figures)
    results.print(f"\n{agreeing} of {len(figures)} figures agree to the last printed digit.")
    for number, slip in enumerate(slips, 1):
        results.print(f"[{number}] {slip}")


def chance(probability: float) -> str:
    """Only what is impossible reads as 0, and only what is certain as 100%."""
    if 0 < probability < 0.0001:
        return "<0.01%"
    return ">99.99%" if 0.9999 < probability < 1 else percent(probability, 2)


def _figures(answer: Document, node: str, state: str) -> Iterator[str]:
    for world in ("as_it_was", "posteriors"):
        if world in answer:
            yield chance(answer[world][node][state])
    if "intervals" in answer:
        low, high = (percent(limit) for limit in answer["intervals"][node][state].values())
        yield "" if low == high else f"{low} to {high}"


def _print_influences(inquiry: Inquiry, answer: Document) -> None:
    rows = [row for node in answer["posteriors"] for row in _movers(inquiry, answer, node)]
    if rows:
        results.print("\nWhat moved each answer, in percentage points", style="bold")
        print_table(["answer", "moved by", ">given the rest", ">alone"], rows)
    else:
        results.print("\nNothing that was given moves another node that was asked about.")


def _movers(inquiry: Inquiry, answer: Document, node: str) -> Iterator[list[str]]:
    """For the state that moved most, each thing that moved it, the strongest first."""
    others = [influence for influence in answer["influences"] if influence["node"] != node]

    def changes(influence: Document, state: str) -> list[float | None]:
        return [
            influence[way] and influence[way][node][state] for way in ("given_the_rest", "alone")
        ]

    def sizes(influence: Document, state: str) -> list[float]:
        return [round(abs(change or 0), 5) for change in changes(influence, state)]

    # Two states move alike, and the later is the one that people ask about: yes, or positive.
    state = max(
        reversed(answer["posteriors"][node]),
        key=lambda state: sum(sum(sizes(influence, state)) for influence in others),
    )
    label = f"{node}={state}"
    for influence in sorted(others, key=lambda it: sizes(it, state), reverse=True):
        if max(sizes(influence, state)) >= _NOTICEABLE:
            kind, cause = influence["kind"], influence["node"]
            given = cause if kind == "likelihoods" else f"{cause}={getattr(inquiry, kind)[cause]}"
            points = (
                "-" if it is None else f"{100 * it:+z.2f}" for it in changes(influence, state)
            )
            yield [label, f"{given} ({_VERBS[kind]})", *points]
            label = ""
