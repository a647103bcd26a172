"""The evaluator's inner loops: viper machine code on MicroPython, plain Python on CPython.

Viper checks no bounds. `words` must be a blob that `layout.validate` accepted, and `values` as
long as that blob asks. A caller's own sequence arrives as an `object`, whose indexing is checked.
Every value stays in 0..IMPOSSIBLE, so no word read here is negative (viper would not extend its
sign on 64 bits) and nothing computed reaches 2**30. docs/how-it-works/inference.md has the blob.
"""

# mypy: disable-error-code="index"
import sys
from array import array

from pratique_core.fixed import FINE, FINE_BITS, IMPOSSIBLE, SCALE_BITS, fine_discount, fine_log2

if sys.implementation.name != "micropython":
    from pratique_core.no_viper import const, micropython, ptr32

# Only a module's own constants compile to immediates, so the format's are defined here.
HEADER_WORDS = const(8)
_STEPS_START = const(6)
_STEPS_END = const(7)

VARIABLE_WORDS = const(6)
STATE_COUNT = const(0)
EVIDENCE_SLOT = const(1)  # 0: not observable
RESULT_SLOT = const(2)  # 0: not a target
OFFSET = const(3)
RANK = const(4)

STEP_WORDS = const(6)
TILE_WORDS = const(5)
INDEX_BITS = const(15)
INDEX_MASK = const((1 << INDEX_BITS) - 1)
EVERY_RANK = const(-1)

_KNOT_BITS = const(15)  # the table below has a knot every 2**15 units of cost
_KNOT_MASK = const((1 << _KNOT_BITS) - 1)
NEGLIGIBLE_GAP = const(22 << 20)  # a term this much costlier than another cannot change their sum
_RESCALE_ABOVE = const(32 << 20)
_TRUSTED_RESCALING = const(320 << 20)


def _gain(knot: int) -> int:
    """log2(1 + 2**-gap), in half units: what a sum gains on its larger term."""
    smaller = fine_discount(FINE, knot << _KNOT_BITS)
    return (fine_log2(FINE + smaller, FINE) >> (FINE_BITS - SCALE_BITS - 2)) + 1 >> 1


GAINS = array("i", range((NEGLIGIBLE_GAP >> _KNOT_BITS) + 2))
for _knot in GAINS:
    GAINS[_knot] = _gain(_knot)


@micropython.viper
def word(words: ptr32, at: int) -> int:
    return words[at]


@micropython.viper
def observe(words: ptr32, values: ptr32, first: int, count: int, states: object) -> bool:
    """Set hard evidence on `count` variables from `first` on. If any is refused, set none."""
    impossible = int(IMPOSSIBLE)
    record = HEADER_WORDS + first * VARIABLE_WORDS
    for index in range(count):
        state = int(states[index])
        if state != -1 and (
            state < 0 or state >= words[record + STATE_COUNT] or words[record + EVIDENCE_SLOT] == 0
        ):
            return False
        record += VARIABLE_WORDS
    for index in range(count):
        record -= VARIABLE_WORDS
        slot = words[record + EVIDENCE_SLOT]
        if slot:
            state = int(states[count - 1 - index])
            for each in range(words[record + STATE_COUNT]):
                values[slot + each] = 0 if state < 0 or state == each else impossible
    return True


@micropython.viper
def weigh(words: ptr32, values: ptr32, record: int, costs: object, count: int) -> bool:
    """Set soft evidence, scaled so that its best state costs nothing."""
    if count != words[record + STATE_COUNT]:
        return False
    slot = words[record + EVIDENCE_SLOT]
    impossible = int(IMPOSSIBLE)
    least = impossible
    for state in range(count):
        cost = int(costs[state])
        if cost < 0 or cost > impossible:
            return False
        if cost < least:
            least = cost
    for state in range(count):
        cost = int(costs[state])
        values[slot + state] = cost - least if cost < impossible else impossible
    return True


@micropython.viper
def read(words: ptr32, values: ptr32, first: int, count: int, out: object) -> object:
    """Copy out the marginals of the targets among `count` variables, each over its total."""
    offset = 0
    impossible = int(IMPOSSIBLE)
    for variable in range(first, first + count):
        record = HEADER_WORDS + variable * VARIABLE_WORDS
        slot = words[record + RESULT_SLOT]
        if slot:
            states = words[record + STATE_COUNT]
            total = values[slot + states]
            for state in range(states):
                cost = values[slot + state]
                if cost < impossible:
                    cost = cost - total if cost > total else 0
                out[offset] = cost
                offset += 1
    return out  # viper cannot declare that it returns nothing


@micropython.viper
def run(values: ptr32, words: ptr32, gains: ptr32, rank: int) -> bool:
    """Run the steps that the target of this rank needs. False: the evidence is impossible."""
    impossible = int(IMPOSSIBLE)
    faint = impossible - NEGLIGIBLE_GAP  # any nearer, and an empty sum would add to a term
    # Once a term has been too small to hold, rescaling may magnify what was dropped.
    underflowed = 0
    magnified = 0
    step_end = words[_STEPS_START]
    while step_end < words[_STEPS_END]:
        step = step_end
        step_end = words[step]
        if rank != EVERY_RANK and (rank - words[step + 1]) & INDEX_MASK >= words[step + 2]:
            continue
        first = words[step + 3]
        last = first + words[step + 4]
        headroom = words[step + 5]
        slot = first
        while slot < last:
            values[slot] = impossible
            slot += 1

        at = step + STEP_WORDS
        while at < step_end:
            lefts = words[at]
            rights = words[at + 1]
            sums = words[at + 2]
            source = values
            if words[at + 3]:
                source = words
            runs_end = at + TILE_WORDS + words[at + 4]
            next_run = at + TILE_WORDS
            at = runs_end
            while next_run < runs_end:
                term = words[next_run]
                next_run += 1
                terms_end = at + (term >> INDEX_BITS)
                left = values[lefts + (term & INDEX_MASK)]
                if left == impossible:
                    at = terms_end
                    continue
                left += headroom
                while at < terms_end:
                    term = words[at]
                    at += 1
                    cost = left + source[rights + (term & INDEX_MASK)]
                    if cost < faint:
                        slot = sums + (term >> INDEX_BITS)
                        gap = values[slot] - cost
                        if gap < NEGLIGIBLE_GAP:
                            sign = gap >> 30
                            cost += gap & sign
                            gap = (gap ^ sign) - sign
                            if gap < NEGLIGIBLE_GAP:
                                # A parabola through three knots.
                                knot = gap >> _KNOT_BITS
                                gap &= _KNOT_MASK
                                gain = gains[knot]
                                middle = gains[knot + 1]
                                bend = gain - middle - middle + gains[knot + 2]
                                slope = gain - middle + (bend * (gap ^ _KNOT_MASK) >> 16)
                                cost -= gain - (slope * gap >> _KNOT_BITS) >> 1
                                if cost < 0:
                                    cost = 0
                        values[slot] = cost
                    elif cost - left < impossible:
                        underflowed = 1

        least = impossible
        slot = first
        while slot < last and least > _RESCALE_ABOVE:
            if values[slot] < least:
                least = values[slot]
            slot += 1
        if least > _RESCALE_ABOVE:
            magnified += least * underflowed
            if least == impossible or magnified > _TRUSTED_RESCALING:
                return False
            for slot in range(first, last):
                if values[slot] < impossible:
                    values[slot] = values[slot] - least
    return True
