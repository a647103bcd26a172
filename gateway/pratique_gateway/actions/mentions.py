"""A person's id and name, where they turn up in text that is not their own record."""

import json
import re
from collections import defaultdict
from collections.abc import Collection
from functools import cache

from pratique_gateway.actions.crew import details_text
from pratique_gateway.history.people import FIELDS
from pratique_gateway.store import traces
from pratique_gateway.store.database import Database
from pratique_gateway.words import plain

ERASED = "[erased]"

_NAME_HEADING = re.compile(
    r"(?:full|first|given|fore|middle|last|sur|family|crew|patient|passenger|pax|guest)?names?"
)
# Another person's cabin or surname is their own, even if it reads like this one's id or name.
_OWN_FIELDS = set(" ".join(FIELDS.values()).split())
_SHORTEST_NUMBER = 5  # a shorter one is as likely an age, a cabin or a temperature
_SHORTEST_WORD = 3  # `de la` is no part of a name that tells whose it is

#: Its words, in lower case. Lists differ in their order.
Name = frozenset[str]


def bearers(db: Database) -> dict[Name, set[int]]:
    """Every name that a list has given, even one that was undone, and whose it is."""
    found = defaultdict(set)
    for person, details in traces.all_details(db):
        if name := _words(" ".join(text for h, text in details.items() if _is_name(h))):
            found[name].add(person)
    return found


class Mentions:
    """Whole words, in any letter case. What could be someone else's name is left alone."""

    def __init__(self, db: Database, selves: dict[int, str], names: dict[Name, set[int]]) -> None:
        people, codes = selves.keys(), selves.values()
        self._db, self._codes = db, codes
        self._names = [name for name, whose in names.items() if not whose.isdisjoint(people)]
        words = Name().union(*self._names)
        self._others = [n for n, whose in names.items() if n & words and whose.difference(people)]
        self._ids = _whole(_either([code for code in codes if _is_telling(code)]))
        self._runs = _whole(rf"{_either(words)}(?:[\W_]+{_either(words)})*")

    def are_in(self, text: str) -> bool:
        return text in self._codes or self._in_text(text) != text

    def strike_out(self) -> None:
        for table, column in traces.FREE_TEXT.items():
            traces.rewrite(self._db, table, column, self._in_text)
        traces.rewrite(self._db, "changes", "summary", self._in_summary, "summary LIKE 'import %'")
        traces.rewrite(self._db, "details", "details", self._in_details)
        traces.rewrite(self._db, "stations", "station", self._in_station)

    def _in_text(self, text: str) -> str:
        return self._runs.sub(self._in_run, self._ids.sub(ERASED, text))

    def _in_run(self, run: re.Match[str]) -> str:
        """Words of their name are struck if they are all of it, or two that mean nobody else."""
        words = _words(run[0])
        is_whole = words in self._names and _is_telling(run[0])
        is_enough = is_whole or sum(len(word) >= _SHORTEST_WORD for word in words) > 1
        return ERASED if is_enough and not any(words <= name for name in self._others) else run[0]

    def _in_summary(self, summary: str) -> str:
        what, of, file = summary.partition(" from ")
        return what + of + self._in_text(file)

    def _in_details(self, text: str) -> str:
        may_hide_one = "\\" in text  # an escape runs into the word after it
        if not (may_hide_one or self._ids.search(text) or self._runs.search(text)):
            return text
        old, new = json.loads(text), {}
        for heading, value in old.items():
            if _is_name(heading) or plain(heading) in _OWN_FIELDS:
                new[heading] = value
            else:
                new[self._in_text(heading)] = self._in_text(value)
        return text if new == old else details_text(new)

    def _in_station(self, text: str) -> str:
        """A checkpoint's matchers have figures for each id in their gallery."""
        station = json.loads(text)
        for matcher in station["matchers"]:
            entries = matcher["entries"].items()
            matcher["entries"] = {k: v for k, v in entries if k not in self._codes}
        return json.dumps(station)


@cache
def _is_name(heading: str) -> bool:
    return bool(_NAME_HEADING.fullmatch(plain(heading)))


def _words(text: str) -> Name:
    return Name(re.findall(r"[^\W_]+", text.lower()))


def _either(texts: Collection[str]) -> str:
    return f"(?:{'|'.join(map(re.escape, sorted(texts, key=len, reverse=True))) or '(?!)'})"


def _whole(pattern: str) -> re.Pattern[str]:
    return re.compile(rf"(?<![^\W_]){pattern}(?![^\W_])", re.IGNORECASE)


def _is_telling(text: str) -> bool:
    return len(text) >= (2 if any(map(str.isalpha, text)) else _SHORTEST_NUMBER)
