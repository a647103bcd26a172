"""The Bayesian Interchange Format, as bnlearn, pgmpy, pyAgrum and JavaBayes write it."""

import re
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from pratique_gateway.bayes.network import Variable
from pratique_gateway.bayes.readers.draft import Draft, read_numbers
from pratique_gateway.bayes.readers.scanner import INTERVAL, QUOTED, Scanner, split_names, unquote
from pratique_gateway.errors import InputError

COMMENT = r"//[^\n]*|/\*.*?(?:\*/|\Z)"
# Free text, in which `//` is more often part of an address than a comment.
PROPERTY = r'property\b(?:"[^"\n]*"|[^;])*+;'


class Entry(NamedTuple):
    """A statement in a probability block. `kind` is `table`, `default`, or `(` for a row."""

    position: int
    kind: str
    text: str


def parse_bif(data: bytes) -> list[Variable]:
    scanner, draft = Scanner(data, COMMENT), Draft()
    blocks = []
    while not scanner.at_end():
        position = scanner.mark()
        keyword = scanner.expect(
            r"(network|variable|probability)\b", "network, variable or probability"
        )
        heading = scanner.until(r"\{", "{")
        if keyword == "probability":
            blocks.append((position, heading, list(_entries(scanner))))
        elif keyword == "variable":
            count, states = _type(scanner)
            with scanner.blaming(position):
                draft.declare(unquote(heading), _counted_names(states, count))
        else:
            _close_block(scanner)
    for position, heading, entries in blocks:
        _fill_table(scanner, draft, position, heading, entries)
    return draft.finish()


def _skip_properties(scanner: Scanner) -> None:
    while scanner.accept(f"{PROPERTY}|;"):
        pass


def _close_block(scanner: Scanner) -> None:
    _skip_properties(scanner)
    scanner.expect(r"\};?", "}")


def _type(scanner: Scanner) -> tuple[int, str]:
    _skip_properties(scanner)
    scanner.expect(r"type\s+discrete\s*\[", "'type discrete ['")
    count = scanner.expect(r"[0-9]{1,9}", "the number of states")
    scanner.expect(r"\]", "]")
    scanner.expect(r"\{", "{")
    states = scanner.until(r"\}", "}")
    _close_block(scanner)
    return int(count), states


def _entries(scanner: Scanner) -> Iterator[Entry]:
    _skip_properties(scanner)
    while not scanner.accept(r"\};?"):
        position = scanner.mark()
        kind = scanner.expect(r"table\b|default\b|\(", "table, default, a row or }")
        yield Entry(position, kind, scanner.until(";", ";"))
        _skip_properties(scanner)


def _fill_table(
    scanner: Scanner, draft: Draft, position: int, heading: str, entries: list[Entry]
) -> None:
    with scanner.blaming(position):
        name, parents = _family(draft, heading)
        table = draft.define(name, parents)
    given = np.zeros(table.shape[:-1], dtype=bool)
    default = None
    for entry in entries:
        with scanner.blaming(entry.position):
            if entry.kind == "default":
                if default is not None:
                    raise InputError(f"{name} has two default rows")
                default = read_numbers(entry.text, table.shape[-1:], name)
                continue
            row, numbers = _rows(draft, entry, name, parents, table.shape)
            if given[row].any():
                raise InputError(f"this repeats a row of {name}")
            table[row], given[row] = numbers, True
    if default is not None:
        table[~given] = default
    elif not given.all():
        missing = zip(parents, np.argwhere(~given)[0], strict=True)
        labels = ", ".join(draft.states[parent][state] for parent, state in missing)
        raise scanner.error(f"{name} has no row ({labels})", position)


def _rows(
    draft: Draft, entry: Entry, name: str, parents: tuple[str, ...], shape: tuple[int, ...]
) -> tuple[tuple[int, ...], NDArray[np.float64]]:
    """Which part of the table an entry covers, and its numbers."""
    if entry.kind == "table":
        # In a whole table, the node's own state changes slowest.
        return (), np.moveaxis(read_numbers(entry.text, (shape[-1], *shape[:-1]), name), 0, -1)
    labels, _, numbers = entry.text.rpartition(")")
    states = _counted_names(labels, len(parents))
    return tuple(map(draft.state_index, parents, states)), read_numbers(numbers, shape[-1:], name)


def _family(draft: Draft, heading: str) -> tuple[str, tuple[str, ...]]:
    """Reads `( child | a, b )`, and the older `( child a b )`."""
    names: list[str] = []
    for part in _split(heading.removeprefix("(").removesuffix(")"), ",|"):
        names += draft.join_names(split_names(part))
    if not names:
        raise InputError("this table names no node")
    return names[0], tuple(names[1:])


def _counted_names(text: str, count: int) -> tuple[str, ...]:
    """Names that are apart by commas or, failing that, by spaces."""
    parts = _split(text, ",")
    if len(parts) != count:
        parts = _split(text, ",", whole=f"{QUOTED}|{INTERVAL}")
    names = split_names(parts[0]) if len(parts) == 1 != count else tuple(map(unquote, parts))
    if len(names) != count:
        raise InputError(f"expected {count} states, found {len(names)} in {text[:60]!r}")
    return names


def _split(text: str, separators: str, whole: str = QUOTED) -> list[str]:
    return [part for part in re.findall(rf"(?:{whole}|[^{separators}])+", text) if part.strip()]
