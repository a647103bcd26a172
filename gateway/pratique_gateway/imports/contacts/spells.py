"""One day's rows as spells, in which each second of each pair counts once."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from pratique_gateway.imports.contacts.rows import Rows
from pratique_gateway.imports.report import ImportReport
from pratique_gateway.nodes.pairs import Mask, pair_keys, run_starts
from pratique_gateway.nodes.spells import START_BITS, UNTIMED, Spells, join, make_spells
from pratique_gateway.nodes.timeline import Integers

Small = NDArray[np.int32]


@dataclass
class Claim:
    """What a file says of some pairs on one day."""

    spells: Spells
    #: The rows behind the spells, and the place of each one's spell.
    rows: Small
    places: Small
    are_totals: bool


def claims(rows: Rows, longest_s: int, report: ImportReport) -> list[Claim]:
    """The totals, then the timed spells, of rows that name people. Exact repeats are in neither."""
    sided = _sided(rows)
    order = np.argsort(sided)
    sided, rows = sided[order], rows.take(order)
    is_first = ~_repeats(sided, rows)
    is_total = rows["start"] == UNTIMED
    timed, totals = is_first & ~is_total, is_first & is_total
    found = []
    if totals.any():
        found.append(_totals(sided[totals], rows.compress(totals), longest_s, report))
    if timed.any():
        spells, firsts = join(sided[timed] >> 1, rows["seconds"][timed])
        found.append(Claim(spells, rows["row"][timed], _places(firsts, timed.sum()), False))
    return found


def _sided(rows: Rows) -> Integers:
    """The key of each row's spell, over a bit that tells whose side of the contact it gives."""
    a, b = rows["a"].astype(np.int64), rows["b"].astype(np.int64)
    return (pair_keys(a, b) << START_BITS | rows["start"]) << 1 | (a > b)


def _repeats(sided: Integers, rows: Rows) -> Mask:
    same = sided[1:] == sided[:-1]
    rivals = np.flatnonzero(np.append(same, False) | np.append(False, same))
    traits = [rows["rest"][rivals], rows["seconds"][rivals], sided[rivals]]
    order = np.lexsort([rows["row"][rivals], *traits])
    again = np.all([np.diff(trait[order]) == 0 for trait in traits], axis=0)
    repeats = np.zeros(len(rows), dtype=np.bool_)
    repeats[rivals[order][1:][again]] = True
    return repeats


def _totals(sided: Integers, rows: Rows, longest_s: int, report: ImportReport) -> Claim:
    """One side's rows are separate meetings. As with badges, the side that gives more stands."""
    possible = rows["seconds"] <= longest_s
    sides = run_starts(sided)
    seconds = np.add.reduceat(rows["seconds"] * possible, sides, dtype=np.int64)
    possible &= (seconds <= longest_s)[_places(sides, len(rows))]
    if not possible.all():
        why = f"gives its pair more than the {longest_s / 3600:,g} hours that there were"
        report.skipped.add(rows["row"][~possible], why)
        return _totals(sided[possible], rows.compress(possible), longest_s, report)
    pairs = run_starts(sided[sides] >> 1)
    if len(sides) < len(rows):
        report.notes.append("Where a pair has several rows with no time of day, they were added.")
    if len(pairs) < len(sides):
        report.notes.append("A pair listed in both directions counts once, by the larger figure.")
    firsts = sides[pairs]
    spells = make_spells(sided[firsts] >> 1, np.maximum.reduceat(seconds, pairs))
    return Claim(spells, rows["row"].copy(), _places(firsts, len(rows)), True)


def _places(firsts: Integers, count: int) -> Small:
    """For each of `count` items, the run that it is in."""
    return np.repeat(np.arange(len(firsts), dtype=np.int32), np.diff(firsts, append=count))
