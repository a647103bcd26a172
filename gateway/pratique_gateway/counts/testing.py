"""What the tests say: positivity, true prevalence, and one kind of test against another."""

import polars as pl

from pratique_gateway.counts.counts import Counts
from pratique_gateway.counts.document import Document, document
from pratique_gateway.disease.course import Course
from pratique_gateway.epi.rates import Interval, proportion
from pratique_gateway.epi.testing import accuracy, true_prevalence
from pratique_gateway.epi.undefined import Undefined

RECENT_DAYS = 7
_PAIRED_WITHIN_DAYS = 1

day, positive = pl.col("day"), pl.col("positive")


def results(counts: Counts) -> pl.DataFrame:
    """This voyage's conclusive results, with `positive` as true or false."""
    tests = counts.history.on_voyage(counts.tests)
    result = pl.col("result")
    return tests.filter(result != "inconclusive").with_columns(positive=result == "positive")


def testing(counts: Counts, course: Course) -> Document:
    listed = results(counts)
    daily = (
        pl.concat(
            [
                listed.group_by("day").agg(tested=pl.len(), positive=positive.sum()),
                counts.voyage_heads.select("day", "tested", "positive").drop_nulls(),
            ],
            how="vertical_relaxed",
        )
        .sort("tested")
        .unique("day", keep="last")
    )
    tested, hits = daily.select(pl.sum("tested", "positive")).row(0)
    tested_today, hits_today = (
        daily.filter(day == counts.day).select(pl.sum("tested", "positive")).row(0)
    )
    recent = listed.filter(day > counts.day - RECENT_DAYS)
    return document(
        {
            "positivity": _positivity(hits, tested),
            "positivity_today": _positivity(hits_today, tested_today),
        },
        tested=tested,
        positive=hits,
        tested_today=tested_today,
        positive_today=hits_today,
        recent=[
            _corrected(recent.filter(kind=kind), kind, course)
            for kind in course.sensitivity
            if kind in recent["kind"]
        ],
    )


def _positivity(hits: int, tested: int) -> Interval | Undefined:
    return proportion(hits, tested) if tested else Undefined("Nobody was tested.")


def _corrected(tests: pl.DataFrame, kind: str, course: Course) -> Document:
    """Each person's last test, read with the sensitivity averaged over an infection."""
    last = tests.sort("day", "time", "positive").unique("person", keep="last")["positive"]
    sensitivity = float(
        course.sensitivity[kind] @ course.still_infected / course.still_infected.sum()
    )
    specificity, hits = course.specificity[kind], int(last.sum())
    return document(
        {"true_prevalence": true_prevalence(hits, len(last), sensitivity, specificity)},
        kind=kind,
        people=len(last),
        positive=hits,
        sensitivity=sensitivity,
        specificity=specificity,
    )


def accuracy_against(counts: Counts, kind: str, reference: str) -> Document:
    """Each test is paired with the nearest reference test of that person, at most a day apart."""
    tests, gap = results(counts), (day - pl.col("day_reference")).abs()
    pairs = (
        tests.filter(kind=kind)
        .join(tests.filter(kind=reference), on="person", suffix="_reference")
        .filter(gap <= _PAIRED_WITHIN_DAYS)
        .sort(gap, "id_reference")
        .unique("id", keep="first")
    )
    names = ("true_positives", "false_positives", "false_negatives", "true_negatives")
    table = [
        len(pairs.filter(positive=ours, positive_reference=theirs))
        for ours in (True, False)
        for theirs in (True, False)
    ]
    found = accuracy(*table)
    rates = ("false_positive_rate", "false_negative_rate", "risk_infected", "risk_healthy")
    return document(
        {name: getattr(found, name) for name in rates},
        kind=kind,
        reference=reference,
        **dict(zip(names, table, strict=True)),
    )
