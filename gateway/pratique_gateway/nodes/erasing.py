"""Takes one person out of what nodes sent and of the totals, and leaves everyone else in."""

import os
from functools import partial
from typing import NamedTuple

import numpy as np

from pratique_core.identifiers import IDENTIFIER_BYTES, INTERVAL_S
from pratique_core.records import CLOCK, RECORD_BYTES
from pratique_gateway.nodes import pairs, presence, spells
from pratique_gateway.nodes.clocks import HORIZON_S, Clocks
from pratique_gateway.nodes.columns import Mask, Records
from pratique_gateway.nodes.directory import identifiers
from pratique_gateway.nodes.timeline import Integers
from pratique_gateway.store import badges, batches, personal_data, resolved
from pratique_gateway.store.badges import NOBODY
from pratique_gateway.store.batches import Batch
from pratique_gateway.store.database import Database

_FOR_EVER = 2**62


class Wearing(NamedTuple):
    """The periods for which the person wore one badge."""

    node: int
    since: Integers
    until: Integers
    was_shared: bool

    def covers(self, earliest: Integers, latest: Integers) -> Mask:
        """What may fall in their time counts as theirs."""
        overlaps = (latest[:, None] >= self.since) & (earliest[:, None] < self.until)
        return np.logical_or.reduce(overlaps, axis=1)


def wearings(db: Database, people: list[int], now: int) -> list[Wearing]:
    nodes, since, _, wearers = badges.assignments(db)
    until = np.where(np.append(nodes[1:], 0) == nodes, np.roll(since, -1), _FOR_EVER)
    is_worn = (wearers != NOBODY) & (since < until) & (since <= now)
    is_theirs = np.isin(wearers, people)
    return [
        Wearing(node, since[own], until[own], bool((is_worn & ~is_theirs)[nodes == node].any()))
        for node in np.unique(nodes[is_worn & is_theirs]).tolist()
        for own in [is_worn & is_theirs & (nodes == node)]
    ]


def erase_records(db: Database, wearing: Wearing, now: int) -> None:
    """Of a shared badge, the others' records stay, and so do the identifiers that they sent."""
    stored = personal_data.batches_of(db, wearing.node)
    if not stored:
        return
    found = Records(stored)
    is_theirs = np.ones(len(found.kind), dtype=np.bool_)
    if wearing.was_shared:
        clocks = _clocks(db, stored, now)
        is_theirs = wearing.covers(*clocks.window(found)) & (found.kind != CLOCK)
        for boot in np.flatnonzero(clocks.node == wearing.node).tolist():
            personal_data.keep_identifiers(
                db, boot, _others_identifiers(clocks, boot, wearing, now)
            )
    personal_data.delete_reports(db, found.keys(is_theirs).tolist())
    for (batch, mask), (*_, body) in zip(found.masks(is_theirs), stored, strict=True):
        if mask:
            kept = b"".join(
                bytes(RECORD_BYTES) if mask >> place & 1 else record
                for place, record in batches.numbered(0, body)
            )
            batches.blank(db, batch, kept)


def _clocks(db: Database, stored: list[Batch], now: int) -> Clocks:
    """As they will be when the resolver has caught up. Saving that is left to the resolver."""
    clocks, last = Clocks(db), resolved.progress(db).last_batch
    if unresolved := [batch for batch in stored if batch[0] > last]:
        db.execute("SAVEPOINT dating")
        clocks.learn(Records(unresolved), now)
        db.execute("ROLLBACK TO dating")
        db.execute("RELEASE dating")
    return clocks


def _others_identifiers(clocks: Clocks, boot: int, wearing: Wearing, now: int) -> bytes:
    longest = min(now - clocks.boots[boot].enrolled, clocks.last_uptime[boot] + HORIZON_S)
    uptimes = np.arange(0, max(longest, 0) + 1, INTERVAL_S)
    if clocks.is_clocked[boot]:
        earliest = latest = clocks.timeline.to_time(np.full_like(uptimes, boot), uptimes)
    else:
        earliest, latest = clocks.earliest[boot] + uptimes, clocks.latest[boot] + uptimes
    sent = identifiers(clocks.boots[boot], range(len(uptimes)))
    real, noise = (
        np.frombuffer(source, f"V{IDENTIFIER_BYTES}") for source in (sent, os.urandom(len(sent)))
    )
    return np.where(wearing.covers(earliest, latest + INTERVAL_S - 1), noise, real).tobytes()


def erase_contacts(db: Database, people: list[int]) -> None:
    layouts = {"pair_chunks": pairs, "presence_chunks": presence, "imported_contacts": spells}
    for table, column in personal_data.ARRAYS.items():
        personal_data.rewrite(db, table, column, partial(layouts[table].without, people))
