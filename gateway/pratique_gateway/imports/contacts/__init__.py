"""Importing contacts: each day's claims are held against what stands, and the difference kept."""

from bisect import bisect_left, bisect_right
from collections.abc import Iterator
from dataclasses import replace

import numpy as np
import polars as pl
from numpy.typing import NDArray

from pratique_gateway.actions.change import Change
from pratique_gateway.clock import DAY_S, to_day
from pratique_gateway.errors import InputError
from pratique_gateway.history.people import find_people
from pratique_gateway.imports.contacts.rows import READING_SHARE, ContactRows, Rows
from pratique_gateway.imports.contacts.spells import Claim, claims
from pratique_gateway.imports.job import Job
from pratique_gateway.imports.people.ids import (
    find_or_add,
    may_add_people,
    why_unknown,
)
from pratique_gateway.nodes import pairs, spells
from pratique_gateway.nodes.spells import UNTIMED, Spells, make_spells
from pratique_gateway.nodes.timeline import Integers
from pratique_gateway.store import imported_contacts

MAX_PERIOD_DAYS = 366
_NOBODY = 0
# A row that reaches into several days takes the highest.
_SKIPPED, _REPEAT, _UNCHANGED, _ADDED, _UPDATED = range(5)
_ROWS_AT_ONCE = 750_000


def import_contacts(job: Job) -> None:
    period = _period_days(job)
    file, report = ContactRows(job), job.report
    with job.changing() as change:
        people = _people(job, change, file)
        days = sorted(file.days)
        earlier = _earlier_file(job, [day + nth for day in days for nth in range(period)])
        revision = _Revision(job, change, file.last_row, earlier)
        for done, day in enumerate(days, 1):
            parts = file.days.pop(day)
            for place, part in enumerate(parts):
                parts[place] = _between_two(job, part, file.codes, people)
                revision.expect(parts[place]["row"])
            length_s = job.dates.clock.start_of(day + 1) - job.dates.clock.start_of(day)
            longest_s = max(length_s, period * DAY_S)
            shards = _shards(parts, int(people.max()))
            found = [claim for rows in shards for claim in claims(rows, longest_s, report)]
            for nth in range(period):
                revision.revise(day + nth, [_share(claim, nth, period) for claim in found])
            job.progress(READING_SHARE + (1 - READING_SHARE) * done / len(days))
        revision.finish()


def _period_days(job: Job) -> int:
    """How many days each of the file's totals covers."""
    if job.options.over is None:
        return 1
    first, last = map(to_day, job.options.over)
    if last > job.dates.today + 1:
        raise InputError(f"--over ends on {job.options.over[1]}, which has not come yet.")
    if last - first >= MAX_PERIOD_DAYS:
        raise InputError(f"--over may cover at most {MAX_PERIOD_DAYS} days.")
    return last - first + 1


def _earlier_file(job: Job, days: list[int]) -> str:
    """The name of the file that this one may correct: its own, or the only one for these days."""
    name = job.report.file
    if not job.options.replace:
        return name
    names = {file for day in days for file, _ in imported_contacts.layers(job.ship.db, day)}
    if name not in names and len(names) > 1:
        raise InputError(
            f"These days have contacts from {', '.join(sorted(names))}. To --replace one, give "
            "this file its name."
        )
    return name if name in names else next(iter(names), name)


def _share(claim: Claim, nth: int, days: int) -> Claim:
    if days == 1:
        return claim
    each, left_over = np.divmod(claim.spells["seconds"], days)
    return replace(claim, spells=make_spells(claim.spells["key"], each + (nth < left_over)))


def _people(job: Job, change: Change, file: ContactRows) -> Integers:
    """The person for each code. A merged id keeps its own number, so the merge can be undone."""
    if may_add_people(job):
        in_contact = np.zeros(len(file.codes), dtype=np.bool_)
        for rows in (part for parts in file.days.values() for part in parts):
            for side in ("a", "b"):
                in_contact[rows[side][rows["seconds"] > 0]] = True
        find_or_add(change, file.codes.filter(in_contact).sort())
    found = file.codes.to_frame().with_columns(person=find_people(job.ship, file.codes))
    found = found.join(
        job.ship.ledger.codes(found["person"]), ["code", "person"], "left", maintain_order="left"
    )
    people = found.select(pl.coalesce("own", "person", _NOBODY)).to_series().to_numpy()
    _note_look_alikes(job, found.drop_nulls("person"))
    if people.max(initial=0) > pairs.MAX_PEOPLE:
        raise InputError(f"Contacts can be kept for at most {pairs.MAX_PEOPLE:,} people.")
    return people


def _note_look_alikes(job: Job, found: pl.DataFrame) -> None:
    alike = pl.col("code").str.normalize("NFKC").str.to_lowercase().str.strip_suffix(".0")
    groups = found.unique("person").sort("code").group_by(like=alike).agg("code")["code"]
    if len(groups := groups.filter(groups.list.len() > 1).sort()):
        job.report.notes.append(
            f"Ids as alike as {groups[0][0]!r} and {groups[0][1]!r} were kept as two people "
            f"({len(groups):,} in all). If they are one, `pratique merge` joins them."
        )


def _between_two(job: Job, rows: Rows, codes: pl.Series, people: Integers) -> Rows:
    """The rows that name two different people on record, who take the place of the codes."""
    skipped = job.report.skipped
    a, b = people[rows["a"]], people[rows["b"]]
    unknown = (a == _NOBODY) | (b == _NOBODY)
    if unknown.any():
        strangers = np.where(a == _NOBODY, rows["a"], rows["b"])[unknown]
        strangers, which = np.unique(strangers, return_inverse=True)
        reasons = why_unknown(job.ship, codes.gather(strangers)).to_list()
        skipped.add_each(rows["row"][unknown], reasons, which)
    alone = (a == b) & ~unknown
    skipped.add(rows["row"][alone], "is a contact with oneself")
    rows["a"], rows["b"] = a, b
    return rows.compress(~(unknown | alone))


def _shards(parts: list[Rows], last_person: int) -> Iterator[Rows]:
    """A day's rows, few enough at a time to sort in little memory. Each has a range of pairs."""
    rows_of = np.zeros(last_person + 1, np.int64)
    for part in parts:
        rows_of += np.bincount(np.minimum(part["a"], part["b"]), minlength=len(rows_of))
    home_of = np.cumsum(rows_of) // _ROWS_AT_ONCE
    shards: list[list[Rows]] = [[] for _ in range(home_of[-1] + 1)]
    while parts:
        part = parts.pop()
        homes = home_of[np.minimum(part["a"], part["b"])]
        for home, shard in enumerate(shards):
            shard.append(part.compress(homes == home))
    while shards:
        yield np.concatenate(shards.pop(0))


class _Revision:
    def __init__(self, job: Job, change: Change, last_row: int, earlier: str) -> None:
        self._db, self._change, self._report = job.ship.db, change.id, job.report
        self._fates = np.full(last_row + 1, _SKIPPED, dtype=np.uint8)
        self._earlier, self._replaces = earlier, job.options.replace
        # Of what the earlier file brought: how much is here again, and what is not.
        self._restated = 0
        self._dropped: dict[int, Integers] = {}

    def expect(self, rows: NDArray[np.int32]) -> None:
        """Those of these rows that turn out to be behind no spell are repeats."""
        self._fates[rows] = np.maximum(self._fates[rows], _REPEAT)

    def revise(self, day: int, found: list[Claim]) -> None:
        if not found:
            return
        old, its_own = spells.standing(self._db, day, self._earlier)
        stands = np.ones(len(old), dtype=np.bool_)
        for are_totals in (True, False):  # totals first, since each replaces its pair's whole day
            layer = []
            for claim in (claim for claim in found if claim.are_totals == are_totals):
                near = _within_its_pairs(claim.spells, old)
                near = near[stands[near]]
                rivals = old.take(near)
                fates, named = _compare(rivals, claim.spells), spells.named_by(claim.spells, rivals)
                self._fates[claim.rows] = np.maximum(self._fates[claim.rows], fates[claim.places])
                self._restated += int(np.count_nonzero(its_own[near] & named))
                its_own[near] &= ~named
                is_news = fates != _UNCHANGED
                layer.append(claim.spells if is_news.all() else claim.spells.compress(is_news))
                stands[near] = ~spells.named_by(layer[-1], rivals)
            self._write(day, layer)
        self._dropped[day] = old["key"][its_own]

    def finish(self) -> None:
        report, dropped = self._report, sum(map(len, self._dropped.values()))
        if self._replaces:
            report.withdrawn = dropped
            for day, keys in self._dropped.items():
                self._write(day, [make_spells(keys, np.zeros_like(keys))])
        elif self._restated > dropped > 0:
            report.notes.append(
                f"Contacts of the earlier {self._earlier} that this one lacks were kept: "
                f"{dropped:,}. If they were mistakes, import it again with --replace."
            )
        skipped = report.skipped.rows()
        self._fates[skipped[: np.searchsorted(skipped, len(self._fates))]] = _SKIPPED
        report.skipped.add(np.flatnonzero(self._fates == _REPEAT), "repeats an earlier row")
        report.unchanged, report.added, report.updated = (
            int(np.count_nonzero(self._fates == fate)) for fate in (_UNCHANGED, _ADDED, _UPDATED)
        )

    def _write(self, day: int, layer: list[Spells]) -> None:
        if pieces := [piece.data for piece in layer if len(piece)]:
            imported_contacts.add_layer(self._db, self._change, day, self._report.file, pieces)


def _within_its_pairs(new: Spells, old: Spells) -> Integers:
    """The places in `old` from the first pair of `new` to its last."""
    if not len(new):
        return np.arange(0)
    first, last = new["key"][[0, -1]]
    keys = old["key"]
    return np.arange(bisect_left(keys, first & ~UNTIMED), bisect_right(keys, last | UNTIMED))


def _earliest(new: Spells) -> int:
    return int(spells.starts_of(new).min(initial=UNTIMED))


def _compare(old: Spells, new: Spells) -> NDArray[np.uint8]:
    """What each new spell would do. A total is held against the pair's whole day as well."""
    before = _seconds_of(old["key"], old["seconds"], new["key"])
    if _earliest(old) < _earliest(new) == UNTIMED:
        whole_day = _seconds_of(*spells.pair_totals(old), spells.pairs_of(new))
        before = np.where((before == new["seconds"]) & (before > 0), before, whole_day)
    fates = np.where(before > 0, np.uint8(_UPDATED), np.uint8(_ADDED))
    fates[before == new["seconds"]] = _UNCHANGED
    return fates


def _seconds_of(keys: Integers, seconds: Integers, asked: Integers) -> Integers:
    known, places = pairs.look_up(keys, asked)
    found = np.zeros_like(asked)
    found[known] = seconds[places[known]]
    return found
