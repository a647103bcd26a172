"""Joining groups until no sum or difference of their counts is a count of only a few people.

A count of a group is a sum over its members, so the counts that a reader can work out are the span
of the groups' indicators. Let P project onto that span. If some f = Pf is zero on all but four
people, take the one, i, for whom |f| is greatest: then 1 <= the sum of |P[i, j]| over those four.
So nobody is exposed whose four greatest entries of P add up to less than 1. The test can err only
on the safe side.
"""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

SMALLEST_GROUP = 5
_FEW = SMALLEST_GROUP - 1
_ROUNDING = 1e-7
_ROWS_AT_ONCE = 200

Ints = NDArray[np.int64]


def join_groups(groups: Ints, shown: Sequence[Ints], is_unnamed: NDArray[np.bool_]) -> Ints:
    """Each person's group, after joining those that would expose somebody.

    Each of `shown` is a way of grouping the same people whose counts the reader has already, and
    which is safe. Groups are numbered from 0. One whose people are `is_unnamed` is joined to
    another only if no named one will do.
    """
    if not len(groups):
        return groups
    # A cell is the people who are in all the same groups.
    cells, cell_of, people = np.unique(
        np.column_stack([groups, is_unnamed, *shown]),
        axis=0,
        return_inverse=True,
        return_counts=True,
    )
    joined, unnamed, earlier = cells[:, 0].copy(), cells[:, 1], cells[:, 2:]
    while joined.min() < joined.max() and (exposed := _exposed(joined, earlier, people)):
        grown: set[int] = set()
        for cell in exposed:
            others = np.flatnonzero(joined != joined[cell])
            if joined[cell] in grown or not len(others):
                continue
            # It takes people who are like the exposed ones to hide them.
            likeness = (earlier[others] == earlier[cell]).cumprod(axis=1).sum(axis=1)
            sizes = np.bincount(joined, people)[joined[others]]
            partner = joined[others[np.lexsort((sizes, unnamed[others], -likeness))[0]]]
            joined[joined == joined[cell]] = partner
            grown.add(partner)
    return np.unique(joined, return_inverse=True)[1][cell_of.ravel()]


def _exposed(groups: Ints, earlier: Ints, people: Ints) -> list[int]:
    """The cells that fail the test, the smallest first. P is the groups' means, plus Q Q'."""
    sizes = np.bincount(groups, people)[groups]
    q = _beyond_the_groups(groups, earlier, people)
    small = np.flatnonzero(people < SMALLEST_GROUP)
    lengths = np.linalg.norm(q[small], axis=1)
    at_most = _FEW * (1 / sizes[small] + lengths * lengths.max(initial=0))
    everyone = np.repeat(small, people[small])
    their_groups, their_q = groups[everyone], q[everyone]

    def fail(cells: Ints) -> Ints:
        means = (their_groups == groups[cells, None]) / sizes[cells, None]
        rows = np.sort(np.abs(means + q[cells] @ their_q.T))
        return cells[rows[:, -_FEW:].sum(axis=1) >= 1 - _ROUNDING]

    doubtful = small[at_most >= 1 - _ROUNDING]
    batches = np.array_split(doubtful, 1 + len(doubtful) // _ROWS_AT_ONCE)
    failed = np.concatenate([fail(cells) for cells in batches]).tolist()
    return sorted(failed, key=lambda cell: (sizes[cell], people[cell]))


def _beyond_the_groups(groups: Ints, earlier: Ints, people: Ints) -> NDArray[np.float64]:
    """An orthonormal basis, by cell, of what the earlier groupings add to these groups' span."""
    indicators = [way[:, None] == np.unique(way) for way in earlier.T]
    rest = np.column_stack([np.ones(len(groups)), *indicators])
    totals = np.zeros((groups.max() + 1, rest.shape[1]))
    np.add.at(totals, groups, rest * people[:, None])
    rest -= totals[groups] / np.bincount(groups, people)[groups, None]
    strengths, directions = np.linalg.eigh(rest.T @ (rest * people[:, None]))
    kept = strengths > _ROUNDING
    basis: NDArray[np.float64] = rest @ (directions[:, kept] / np.sqrt(strengths[kept]))
    return basis
