"""People's names as lists give them, and the ways in which someone might type one."""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Iterable
from functools import cache

from pratique_gateway.store import personal_data
from pratique_gateway.store.database import Database
from pratique_gateway.vocabulary.names import APOSTROPHES, STROKED
from pratique_gateway.words import plain

#: Its words, folded. Lists differ in their order.
Name = frozenset[str]

APOSTROPHE = re.compile(f"[{APOSTROPHES}]")
#: Chinese and Japanese put no space around a name.
UNSPACED = "\u3040-\u30ff\u3400-\u9fff"
_LETTERS = rf"(?:[^\W_{UNSPACED}]|[\u0300-\u036f])+"
WORD = rf"{_LETTERS}(?:{APOSTROPHE.pattern}{_LETTERS})*"
_ACCENT = re.compile("[\u0300-\u036f]")
_NAME_WORD = re.compile(rf"{WORD}|[{UNSPACED}]+")

_WHOSE = "(?:the)?(?:crew|crewmember|patient|passenger|pax|guest|resident|person|employee|case)s?"
_WHICH = "full|first|given|fore|middle|last|sur|family|maiden|nick|preferred|other|christian|legal"
_NAME_HEADING = re.compile(
    rf"(?:{_WHOSE})?(?:(?:{_WHICH}|f|l|and)*names?(?:{_WHICH})*)+(?:of{_WHOSE})?\d?|first|last"
    "|(?:pre)?noms?|nomdefamille|nombres?|apellidos?|(?:cog|sobre)?nome"
    "|(?:vor|nach|familien)name|(?:voor|achter)?naam|(?:for|etter|efter)?na[vm]n"
)
_AS_IN_A_PASSPORT = {"ä": "ae", "ö": "oe", "ü": "ue", "ø": "oe", "å": "aa"}


def bearers(db: Database) -> dict[Name, set[int]]:
    """Every name that a list has given, even one that was undone, and whose it is."""
    found = defaultdict(set)
    for person, details in personal_data.all_details(db):
        if name := Name(_NAME_WORD.findall(folded(" ".join(name_cells(details))))):
            found[name].add(person)
    return found


def name_cells(details: dict[str, str]) -> list[str]:
    return [text for heading, text in details.items() if is_name_heading(heading)]


@cache
def is_name_heading(heading: str) -> bool:
    return bool(_NAME_HEADING.fullmatch(plain(folded(heading))))


def folded(text: str) -> str:
    """Without letter case, accents or apostrophes."""
    text = APOSTROPHE.sub("", text).casefold()
    if text.isascii():
        return text
    text = _ACCENT.sub("", unicodedata.normalize("NFKD", text))
    return text if text.isascii() else unicodedata.normalize("NFC", text.translate(STROKED))


def spellings(text: str) -> list[str]:
    """`Müller` is typed as `muller` or as `mueller`."""
    if text.isascii():
        return [folded(text)]
    spelt = unicodedata.normalize("NFC", text.casefold())
    for letter, pair in _AS_IN_A_PASSPORT.items():
        spelt = spelt.replace(letter, pair)
    return [folded(text), folded(spelt)]


def aliases(names: Iterable[list[str]]) -> dict[str, Name]:
    """From one person's name cells: each word that may be typed, and the words it stands for."""
    found: dict[str, Name] = {}
    for cells in names:
        words = _NAME_WORD.findall(" ".join(cells))
        for together in (*map(_NAME_WORD.findall, cells), words, words[::-1], *zip(words)):
            found |= dict.fromkeys(spellings("".join(together)), Name(map(folded, together)))
        for word in words:  # the `Brien` of `O Brien`
            if len(last := folded(APOSTROPHE.split(word)[-1])) > 3:
                found.setdefault(last, Name([folded(word)]))
    found.pop("", None)
    return found
