"""GeNIe's XDSL, as GeNIe, pgmpy and pyAgrum write it."""

import re
from xml.etree.ElementTree import Element, ParseError, fromstring

import numpy as np
from numpy.typing import NDArray

from pratique_gateway.bayes.network import Variable, normalise_rows
from pratique_gateway.bayes.readers.draft import Draft, read_numbers
from pratique_gateway.bayes.readers.scanner import split_names
from pratique_gateway.errors import InputError

KINDS = ("cpt", "deterministic", "noisymax")
# aGrUM lists the parents in the reverse of GeNIe's order. The file reads as sound either way.
LAST_AGRUM_KNOWN = (3, 3)


def parse_xdsl(data: bytes) -> list[Variable]:
    root, draft = _document(data), Draft()
    nodes = [(node.get("id", ""), node) for node in root.iterfind("nodes/*")]
    for name, node in nodes:
        if node.tag not in KINDS:
            raise InputError(f"{name} is a {node.tag} node; only {', '.join(KINDS)} are read")
        if node.get("dynamic"):
            raise InputError(f"{name} is a temporal node; unroll the network in GeNIe first")
        draft.declare(name, tuple(state.get("id", "") for state in node.iterfind("state")))
    agrum = _agrum_version(root)
    for name, node in nodes:
        parents = tuple(node.findtext("parents", "").split())
        if agrum and agrum > LAST_AGRUM_KNOWN and len(parents) > 1:
            raise InputError("the order of tables from this aGrUM is not known; save as BIF or NET")
        table = draft.define(name, parents[::-1] if agrum else parents)
        if node.tag == "cpt":
            table[...] = read_numbers(node.findtext("probabilities", ""), table.shape, name)
        elif node.tag == "deterministic":
            table[...] = _deterministic(draft, name, node, table.shape)
        else:
            table[...] = _noisy_max(name, node, table.shape)
    return draft.finish()


def _document(data: bytes) -> Element:
    # pyAgrum does not escape a state such as <5.
    data = re.sub(rb'<state id="([^"]*)', lambda m: b"<" + m[0][1:].replace(b"<", b"&lt;"), data)
    try:
        root = fromstring(data)
    except (ParseError, LookupError, ValueError) as error:  # the last two: unusable encodings
        raise InputError(f"not readable as XML: {error}") from None
    if root.tag != "smile":
        raise InputError(f"an XDSL file starts with <smile>, not <{root.tag}>")
    return root


def _agrum_version(root: Element) -> tuple[int, int] | None:
    genie = root.find("extensions/genie")
    found = re.match(r"aGrUM (\d{1,4})\.(\d{1,4})", "" if genie is None else genie.get("app", ""))
    return (int(found[1]), int(found[2])) if found else None


def _deterministic(
    draft: Draft, name: str, node: Element, shape: tuple[int, ...]
) -> NDArray[np.bool_]:
    states = split_names(node.findtext("resultingstates", ""))
    results = [draft.state_index(name, state) for state in states]
    if len(results) != (rows := np.prod(shape[:-1], dtype=int)):
        raise InputError(f"expected {rows} resulting states for {name}, found {len(results)}")
    return np.reshape(np.equal.outer(results, np.arange(shape[-1])), shape)


def _noisy_max(name: str, node: Element, shape: tuple[int, ...]) -> NDArray[np.float64]:
    """Each parent, and a leak, draws a state of the node; the one that is listed first wins.

    The parameters hold a distribution for each state of each parent, in the order that
    `strengths` lists those states, and then one for the leak.
    """
    *sizes, states = shape
    strengths = read_numbers(node.findtext("strengths", ""), (sum(sizes),), name)
    draws = normalise_rows(
        read_numbers(node.findtext("parameters", ""), (sum(sizes) + 1, states), name),
        lambda row: f"distribution {row[0] + 1} in the parameters of {name}",
    )
    this_or_later = np.cumsum(draws[:, ::-1], axis=1)[:, ::-1]
    all_this_or_later: NDArray[np.float64] = this_or_later[-1]
    start = 0
    for size in sizes:
        order = strengths[start : start + size]
        if sorted(order) != list(range(size)):
            raise InputError(f"the strengths of {name} must list each state of a parent once")
        by_state = this_or_later[start + np.argsort(order)]
        all_this_or_later = all_this_or_later[..., np.newaxis, :] * by_state
        start += size
    return np.diff(-all_this_or_later, append=0)
