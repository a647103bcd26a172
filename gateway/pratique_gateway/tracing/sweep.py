"""One round of belief propagation: each person's belief, and their replies to strong partners.

A state is a row of infection and a class, laid out flat so that every inner loop is a plain run
over memory. docs/how-it-works/contact-inference.md gives the equations.
"""

from typing import NamedTuple

import numpy as np

from pratique_gateway.disease.course import Floats
from pratique_gateway.jit import inner_loop
from pratique_gateway.tracing.network import Strong

_TINY = 1e-13
_PAIRS_BETWEEN_RESCALING = 8


class Inputs(NamedTuple):
    #: By person and state: the prior of the class, times the likelihood of their own record.
    own: Floats
    immune_odds: Floats
    #: By row and person, from everything but strong pairs.
    hazard: Floats
    #: By row and person: the log gain in weak partners' evidence, for a unit of infectiousness.
    onward: Floats
    #: Infectiousness by class, from the oldest age down to 1, flat.
    curve: Floats
    rate: float
    #: How much more slowly than others a likely source's infectiousness follows their belief.
    inertia: float
    #: The infectiousness, summed over days, from which somebody counts as a likely source.
    likely: float


class Beliefs(NamedTuple):
    #: By person and state.
    states: Floats
    #: By person: not infected yet, and able to be.
    susceptible: Floats
    #: By person: the slope of the log evidence in the log dose of their strong pairs.
    strong_slope: Floats
    #: By row and person: the chance of infection on that day.
    incidence: Floats
    #: Expected infectiousness.
    shed: Floats
    #: The relative gain in the evidence, had they been exposed: the slope of its log in the hazard.
    gain: Floats
    #: The slope of that day's incidence in its hazard, as far as they are likely to be well.
    response: Floats


class _Scratch(NamedTuple):
    #: By state: its weight if infection were certain on reaching that day uninfected.
    reached: Floats
    #: By state: the share of that weight in which the day is survived after all.
    escapes: Floats
    work: Floats
    #: By pair: its factor on each state, and on never being infected.
    factors: Floats
    never_factors: Floats
    #: By meeting: each state's chance of first transmitting at it.
    firsts: Floats


def sweep(beliefs: Beliefs, strong: Strong, inputs: Inputs) -> None:
    """Update everybody in place."""
    size = inputs.own.shape[1]
    meetings = np.append(0, np.diff(strong.starts)[strong.ends // 2].cumsum())
    most_pairs = np.diff(strong.person_starts).max()
    most_meetings = np.diff(meetings[strong.person_starts]).max()
    scratch = _Scratch(
        np.empty(size),
        np.empty(size),
        np.empty(size),
        np.empty((most_pairs, size)),
        np.empty(most_pairs),
        np.empty((most_meetings, len(inputs.curve))),
    )
    _sweep(beliefs, strong, inputs, scratch)


@inner_loop
def _sweep(beliefs: Beliefs, strong: Strong, inputs: Inputs, scratch: _Scratch) -> None:
    reached, escapes = scratch.reached, scratch.escapes
    for person in range(len(inputs.own)):
        never, immune = _alone(inputs, scratch, person), inputs.immune_odds[person]
        ends = strong.ends[strong.person_starts[person] : strong.person_starts[person + 1]]
        used = 0
        for n in range(len(ends)):
            used += _listen(strong, inputs, scratch, ends[n], n, used)
            never *= scratch.never_factors[n]
            if (n + 1) % _PAIRS_BETWEEN_RESCALING == 0:
                scale = 1 / (_sum(reached) + never + immune)
                _scale(reached, scale)
                never, immune = never * scale, immune * scale

        belief = beliefs.states[person]
        for x in range(len(belief)):
            belief[x] = reached[x] * (1 - escapes[x])
        scale = 1 / (_sum(belief) + never + immune)
        _scale(belief, scale)
        _scale(reached, scale)
        beliefs.susceptible[person], beliefs.strong_slope[person] = never * scale, 0
        pace = _summarise(beliefs, inputs, scratch, person)

        used = 0
        for n in range(len(ends)):
            used += _reply(beliefs, strong, scratch, person, ends[n], n, used, immune * scale, pace)


@inner_loop
def _alone(inputs: Inputs, scratch: _Scratch, person: int) -> float:
    """Weigh the states without any strong pair, and return the weight of never."""
    reached, work, own = scratch.reached, scratch.work, inputs.own[person]
    rows = len(inputs.hazard)
    classes, never = len(own) // rows, 1.0
    work[:] = 0
    for row in range(rows):
        if inputs.onward[row, person] != 0:
            before, shed = _overlap(work, inputs.curve, row * classes)
            add(before, shed, inputs.onward[row, person])
        survives = _decay(inputs.hazard[row, person])
        for x in range(row * classes, (row + 1) * classes):
            reached[np.uint32(x)], scratch.escapes[np.uint32(x)] = never, survives
        never *= survives
    for x in range(len(own)):
        reached[x] *= own[x] * _growth(work[x])
    return never


@inner_loop
def _listen(strong: Strong, inputs: Inputs, scratch: _Scratch, end: int, n: int, used: int) -> int:
    """Multiply in the person's `n`th pair, and return its number of meetings."""
    first, last, side = strong.starts[end // 2], strong.starts[end // 2 + 1], end % 2
    factor, missed = scratch.factors[n], scratch.work
    classes, untouched = len(factor) // len(inputs.hazard), 1.0
    factor[:] = 1
    missed[:] = 1
    for c in range(first, last):
        at, dose = strong.row[c] * classes, inputs.rate * strong.exposure[1 - side, c]
        gained, shed = _overlap(factor, inputs.curve, at)
        so_far, now = _overlap(missed, scratch.firsts[used + c - first], at)
        for x in range(len(shed)):
            still = so_far[x] / (1 + dose * shed[x])
            now[x], so_far[x] = so_far[x] - still, still
        add(gained, now, strong.gain[side, c])
        later, transmits = factor[at + classes :], strong.transmits[side, c]
        for x in range(len(later)):
            later[x] -= transmits
        untouched -= transmits
    for x in range(len(factor)):
        factor[x] = max(factor[x], _TINY)
        scratch.reached[x] *= factor[x]
    for c in range(first, last):
        today = slice(strong.row[c] * classes, (strong.row[c] + 1) * classes)
        escapes, factors = scratch.escapes[today], factor[today]
        for z in range(classes):
            escapes[z] *= max(1 - strong.transmits[side, c] / factors[z], _TINY)
    scratch.never_factors[n] = max(untouched, _TINY)
    return int(last - first)


@inner_loop
def _summarise(beliefs: Beliefs, inputs: Inputs, scratch: _Scratch, person: int) -> float:
    """Fill in the person's figures by row, and return the pace of their outgoing changes."""
    belief, rows = beliefs.states[person], len(inputs.hazard)
    classes, shed = len(belief) // rows, scratch.work[:rows]
    later = never = beliefs.susceptible[person]
    shed_before = 0.0
    for row in range(rows - 1, -1, -1):
        infected = exposed = 0.0
        for x in range(row * classes, (row + 1) * classes):
            infected += belief[np.uint32(x)]
            exposed += scratch.reached[np.uint32(x)]
        later += infected
        beliefs.incidence[row, person] = infected
        beliefs.gain[row, person] = exposed - later
        beliefs.response[row, person] = exposed * never
        shed[row] = _dot(*_overlap(belief, inputs.curve, row * classes))
        shed_before += beliefs.shed[row, person]
    # Rival explanations of one cluster would all rise together, then all fall. Slowing the rise,
    # and not the explaining away, lets them settle.
    most = max(_sum(shed), shed_before)
    pace = 1 / (1 + inputs.inertia * most / (most + inputs.likely))
    pace *= min(1, ((shed_before + inputs.likely) / (most + inputs.likely)) ** (inputs.inertia / 4))
    for row in range(rows):
        beliefs.shed[row, person] += pace * (shed[row] - beliefs.shed[row, person])
    return pace


@inner_loop
def _reply(
    beliefs: Beliefs,
    strong: Strong,
    scratch: _Scratch,
    person: int,
    end: int,
    n: int,
    used: int,
    immune: float,
    pace: float,
) -> int:
    """Tell the `n`th partner the belief as it would be without them: the cavity."""
    first, last, side = strong.starts[end // 2], strong.starts[end // 2 + 1], end % 2
    belief, factor, cavity = beliefs.states[person], scratch.factors[n], scratch.work
    classes = len(belief) // len(beliefs.gain)
    for state in range(len(belief)):
        cavity[state] = belief[state] / factor[state]
    for c in range(first, last):
        exposed = 0.0
        for state in range(strong.row[c] * classes, (strong.row[c] + 1) * classes):
            x = np.uint32(state)
            inverse = 1 / factor[x]
            escapes = scratch.escapes[x] / max(1 - strong.transmits[side, c] * inverse, _TINY)
            cavity[x] = scratch.reached[x] * inverse * max(1 - escapes, 0)
            exposed += scratch.reached[x] * inverse
        strong.exposed[side, c] = exposed
    later, summed_from = beliefs.susceptible[person] / scratch.never_factors[n], len(belief)
    scale = 1 / (_sum(cavity) + later + immune)
    for c in range(last - 1, first - 1, -1):
        at = strong.row[c] * classes
        later += _sum(cavity[at:summed_from])
        summed_from = at
        gain = strong.exposed[side, c] - later
        beliefs.strong_slope[person] += strong.transmits[side, c] * gain
        strong.gain[1 - side, c] = gain * scale
        transmits = _dot(*_overlap(cavity, scratch.firsts[used + c - first], at)) * scale
        strong.transmits[1 - side, c] += pace * (transmits - strong.transmits[1 - side, c])
    return int(last - first)


@inner_loop
def _overlap(states: Floats, curve: Floats, at: int) -> tuple[Floats, Floats]:
    """The states that can be infectious on the day that starts at `at`, and their ages' values."""
    length = min(at, len(curve))
    return states[at - length : at], curve[len(curve) - length :]


@inner_loop
def _decay(hazard: float) -> float:
    if hazard < 1e-3:  # nearly always, and the series is exact to rounding
        return 1 - hazard * (1 - hazard / 2 * (1 - hazard / 3 * (1 - hazard / 4)))
    return float(np.exp(-min(hazard, 15)))


@inner_loop
def _growth(x: float) -> float:
    """Like exp near 0, and tamer far from it, as the product that it stands for is."""
    grown = 1 + abs(x) * (1 + 0.5 * abs(x))
    return grown if x > 0 else 1 / grown


@inner_loop
def add(target: Floats, values: Floats, weight: float) -> None:
    for x in range(len(target)):
        target[x] += weight * values[x]


@inner_loop
def _scale(target: Floats, by: float) -> None:
    for x in range(len(target)):
        target[x] *= by


@inner_loop
def _dot(a: Floats, b: Floats) -> float:
    total = 0.0
    for x in range(len(a)):
        total += a[x] * b[x]
    return total


@inner_loop
def _sum(values: Floats) -> float:
    total = 0.0
    for x in range(len(values)):
        total += values[x]
    return total
