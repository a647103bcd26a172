"""Names as people type them: letter case, spaces and punctuation make no difference."""

import re
from collections.abc import Collection
from unicodedata import combining, normalize

from pratique_gateway.errors import InputError


def plain(name: str) -> str:
    """`Date of onset`, `date.of.onset` and `DATE_OF_ONSET` are all `dateofonset`."""
    return re.sub(r"[\W_]+", "", name.casefold()) or name


def folded(text: str) -> str:
    """In lower case and without accents, so that `Négatif` is `negatif`."""
    if text.isascii():
        return text.lower()
    return "".join(c for c in normalize("NFKD", text).casefold() if not combining(c))


def choose(name: str, choices: Collection[str], what: str) -> str:
    """The choice that `name` means."""
    if name in choices:
        return name
    for choice in choices:
        if plain(choice) == plain(name):
            return choice
    listed = ", ".join(list(choices)[:60])
    raise InputError(
        f"There is no {what} {name!r}." + (f" Choose from: {listed}." if listed else "")
    )
