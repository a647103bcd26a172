"""Lay recorded steps out in memory, and write them as a blob (docs/how-it-works/inference.md)."""

import struct
import zlib
from dataclasses import dataclass

import numpy as np

from pratique_core import layout
from pratique_core.fixed import SCALE
from pratique_core.kernel import HEADER_WORDS, INDEX_BITS, INDEX_MASK, STEP_WORDS, VARIABLE_WORDS
from pratique_gateway.bayes.factors import Indices, Step, Vector, run_lengths, run_starts


@dataclass
class Port:
    """A variable that the circuit's user can name."""

    name: str
    states: tuple[str, ...]
    evidence: Vector | None = None
    result: Vector | None = None
    rank: int = 0


def write_blob(ports: list[Port], steps: list[Step]) -> bytes:
    lasting = [vector for port in ports for vector in (port.evidence, port.result) if vector]
    _drop_unused_sums(steps, set(lasting))
    slots = _assign_slots(steps, lasting)

    records, text, size = [], b"", 0
    for port in ports:
        text += "\0".join([port.name, *port.states]).encode()
        evidence, result = (vector.slot if vector else 0 for vector in (port.evidence, port.result))
        records += [len(port.states), evidence, result, size, port.rank, len(text)]
        size += len(port.states) if port.result else 0

    pool = np.unique(np.concatenate([[0], *(s.rights for s in steps if s.right is None)]))
    pool_start = HEADER_WORDS + VARIABLE_WORDS * len(ports)
    start = end = pool_start + len(pool)
    code = []
    for step in steps:
        tiles = _tiles(step, pool, pool_start)
        end += STEP_WORDS + len(tiles)
        # Enough to keep the longest sum from passing 1, where its cost would turn negative.
        headroom = (int(np.bincount(step.sums).max()) - 1).bit_length() * SCALE
        ranks = step.ranks.start & INDEX_MASK, len(step.ranks)
        code += [np.array([end, *ranks, step.output.slot, step.output.size, headroom]), tiles]

    header = [layout.VERSION, len(ports), slots, size, start, end]
    words = np.concatenate([header, records, pool, *code], dtype="<u4", casting="unsafe")
    body = words.tobytes() + text + bytes(-len(text) % 4)
    return layout.MAGIC + struct.pack("<I", zlib.crc32(body)) + body


def _drop_unused_sums(steps: list[Step], lasting: set[Vector]) -> None:
    """Remove sums that only ever meet a zero, and close the gaps."""
    used = {step.output: np.full(step.output.size, step.output in lasting) for step in steps}
    for step in reversed(steps):
        keep = used[step.output][step.sums]
        step.sums, step.lefts, step.rights = step.sums[keep], step.lefts[keep], step.rights[keep]
        for vector, entries in ((step.left, step.lefts), (step.right, step.rights)):
            if vector in used:
                used[vector][entries] = True
    numbers = {vector: np.cumsum(mask) - 1 for vector, mask in used.items()}
    steps[:] = [step for step in steps if len(step.sums)]
    for step in steps:
        step.sums = numbers[step.output][step.sums]
        step.output.size = int(numbers[step.output][-1]) + 1
        if step.left in numbers:
            step.lefts = numbers[step.left][step.lefts]
        if step.right in numbers:
            step.rights = numbers[step.right][step.rights]


def _assign_slots(steps: list[Step], lasting: list[Vector]) -> int:
    """Place each vector, reusing the room of those no longer needed. Slot 0 always holds 1."""
    floor = 1
    for vector in lasting:
        vector.slot, floor = floor, floor + vector.size
    last_reader = {vector: step for step in steps for vector in (step.left, step.right)}
    taken = bytearray()
    temporary = {step.output for step in steps}.difference(lasting)
    for step in steps:
        if step.output in temporary:
            size = step.output.size
            start = taken.find(bytes(size))
            if start < 0:
                start = len(taken.rstrip(b"\0"))
            taken[start : start + size] = b"\1" * size
            step.output.slot = floor + start
        for read in (step.left, step.right):
            if read in temporary and last_reader[read] is step:
                taken[read.slot - floor : read.slot - floor + read.size] = bytes(read.size)
    return floor + len(taken)


def _tiles(step: Step, pool: Indices, pool_start: int) -> Indices:
    """A step's terms, in runs that share a left factor, in tiles that 15-bit indices can span."""
    lefts, rights, bases = step.lefts, step.rights, [step.left.slot, pool_start, step.output.slot]
    if step.right is None:
        rights = np.searchsorted(pool, rights)
    else:
        bases[1] = step.right.slot
        # The kernel skips a whole run when its left factor is zero: put the likelier zeros there.
        left_work = step.left.size + step.alive[0] * len(lefts)
        right_work = step.right.size + step.alive[1] * len(lefts)
        if right_work < left_work:
            lefts, rights, bases[0], bases[1] = rights, lefts, bases[1], bases[0]

    terms = np.stack([lefts, rights, step.sums])
    terms = terms[:, np.lexsort((lefts, *terms >> INDEX_BITS))]
    words: list[Indices | list[int]] = []
    for tile in np.split(terms, run_starts(*terms >> INDEX_BITS)[1:], axis=1):
        lefts, rights, sums = tile & INDEX_MASK
        starts = run_starts(lefts, np.arange(len(lefts)) // INDEX_MASK)
        runs = run_lengths(starts, len(lefts)) << INDEX_BITS | lefts[starts]
        corner = bases + (tile[:, 0] & ~INDEX_MASK)
        words += [corner, [step.right is None, len(runs)], runs, sums << INDEX_BITS | rights]
    return np.concatenate(words)
