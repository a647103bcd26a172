"""A result that contradicts a positive of the same day: a correction, or a second sample."""

from datetime import datetime

import polars as pl

from pratique_gateway.actions.change import Change
from pratique_gateway.actions.moments import When
from pratique_gateway.clock import to_date
from pratique_gateway.history.people import codes_of
from pratique_gateway.prose import listed
from pratique_gateway.store.tables import TESTS

_SAME_SAMPLE_S = 60


def write_tests(change: Change, rows: pl.DataFrame, when: When) -> None:
    """Another kind of test, another day or a stated hour is a second sample. Otherwise it asks."""
    ledger, others = change.ship.ledger, rows.filter(pl.col("result") != "positive")
    positives = ledger.of(TESTS, others["person"]).filter(result="positive")
    ledger.write(change.id, TESTS, rows)
    if when is not None:  # it has superseded the one whose kind and time it repeats
        positives = positives.join(others, on=TESTS.key, how="anti", nulls_equal=True)
    pairs = positives.join(others, on=["person", "disease", "day"], suffix="_new")
    is_same_time = (pl.col("time") - pl.col("time_new")).abs() < _SAME_SAMPLE_S
    is_same = (pl.col("kind") == pl.col("kind_new")).fill_null(True) & (
        is_same_time.fill_null(False) | pl.lit(not isinstance(when, datetime))
    )
    if len(mistaken := pairs.filter(is_same)):
        whose, day = _whose(change, mistaken), to_date(mistaken["day"][0])
        change.ask(
            f"{whose} tested positive on {day}. If this is a second sample, enter it with its "
            "time, and both will stand. Was the positive a mistake, which this replaces?"
        )
        ledger.retract(change.id, TESTS, mistaken["id"])
        change.say(f"Withdrew the positive test of {whose}.")
    if len(standing := pairs.filter(~is_same)):
        change.say(f"That day's positive test of {_whose(change, standing)} still stands.")


def _whose(change: Change, tests: pl.DataFrame) -> str:
    codes = codes_of(change.ship, tests["person"])
    return listed(codes[who] for who in tests["person"])
