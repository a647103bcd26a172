"""A person's id and name, where they turn up in text that is not their own record."""

import json
import re
from collections.abc import Collection, Iterator
from typing import NamedTuple

from pratique_gateway.actions.crew import details_text
from pratique_gateway.history.listing import FIELDS
from pratique_gateway.store import personal_data
from pratique_gateway.store.database import Database
from pratique_gateway.upkeep.erasure.everyday_names import EVERYDAY, PARTICLES
from pratique_gateway.upkeep.erasure.names import (
    APOSTROPHE,
    UNSPACED,
    WORD,
    Name,
    aliases,
    folded,
    is_name_heading,
    name_cells,
    spellings,
)
from pratique_gateway.words import plain

ERASED = "[erased]"

# Another person's cabin or surname is their own, even if it reads like this one's id or name.
_OWN_FIELDS = set(" ".join(FIELDS.values()).split())
_SHORTEST_NUMBER = 5  # a shorter one is as likely an age, a cabin or a temperature
_SHORTEST_WORD = 3  # `de la` is no part of a name that tells whose it is

_GAP = re.compile(r"[^\w;:]*|_+")  # between two words of one name


class _Found(NamedTuple):
    start: int
    end: int
    #: The words of their name that it stands for.
    words: Name
    #: Nobody else bears it, and it is no everyday word.
    is_theirs_alone: bool


class Mentions:
    """Whole words, however spelt. What could be someone else's name is left alone."""

    def __init__(self, db: Database, selves: dict[int, str], names: dict[Name, set[int]]) -> None:
        people, codes = selves.keys(), selves.values()
        self._db, self._codes = db, codes
        self._names = [name for name, whose in names.items() if not whose.isdisjoint(people)]
        self._aliases = aliases(name_cells(own) for _, own in personal_data.all_details(db, people))
        self._words = Name().union(*self._names)
        others = [name for name, whose in names.items() if whose.difference(people)]
        self._others = [name for name in others if name & self._words]
        self._others_words = Name().union(*others)
        self._ids = _whole(_either([code for code in codes if _is_telling(code)]))
        self._hint = re.compile(_either(self._aliases))
        unspaced = [
            word
            for word in (*self._aliases, *self._others_words)
            if not word.isascii() and re.match(f"[{UNSPACED}]", word) and self._hint.search(word)
        ]
        self._word = re.compile(f"{_either(unspaced)}|{WORD}")

    def are_in(self, text: str) -> bool:
        return text in self._codes or self._in_text(text) != text

    def strike_out(self) -> None:
        for table, column in personal_data.FREE_TEXT:
            personal_data.rewrite(self._db, table, column, self._in_text)
        personal_data.rewrite(
            self._db, "changes", "summary", self._in_summary, "summary LIKE 'import %'"
        )
        personal_data.rewrite(self._db, "details", "details", self._in_details)
        personal_data.rewrite(self._db, "stations", "station", self._in_station)

    def _may_be_in(self, text: str) -> bool:
        """A quick look, which spares most texts the slow one."""
        return bool(self._ids.search(text) or any(map(self._hint.search, spellings(text))))

    def _in_text(self, text: str) -> str:
        if not self._may_be_in(text):
            return text
        text = self._ids.sub(ERASED, text)
        runs: list[list[_Found]] = []
        for found in self._find(text):
            if not (runs and _GAP.fullmatch(text, runs[-1][-1].end, found.start)):
                runs.append([])
            runs[-1].append(found)
        for run in filter(self._means_them, reversed(runs)):
            text = text[: run[0].start] + ERASED + text[run[-1].end :]
        return text

    def _find(self, text: str) -> Iterator[_Found]:
        for word in self._word.finditer(text):
            start, whole = word.start(), folded(word[0])
            if whole in self._others_words and whole not in self._words:
                continue
            # The name may be only a part of it, as in `O'Brien's` and `d'Okonkwo`.
            parts = APOSTROPHE.split(word[0])
            for first, last in ((0, None), (0, -1), (1, None)):
                typed = "'".join(parts[first:last])
                if words := next(filter(None, map(self._aliases.get, spellings(typed))), None):
                    start += (len(parts[0]) + 1) * first
                    is_alone = words.isdisjoint(self._others_words) and _is_a_name(typed, text)
                    yield _Found(start, start + len(typed), words, is_alone)
                    break

    def _means_them(self, run: list[_Found]) -> bool:
        """A word that only they bear; or all of their name, or two words, that nobody shares."""
        if any(found.is_theirs_alone for found in run):
            return True
        words = Name().union(*(found.words for found in run))
        is_whole = len(words) > 1 and words in self._names
        is_enough = is_whole or sum(len(word) >= _SHORTEST_WORD for word in words) > 1
        return is_enough and not any(words <= name for name in self._others)

    def _in_summary(self, summary: str) -> str:
        what, of, file = summary.partition(" from ")
        return what + of + self._in_text(file)

    def _in_details(self, text: str) -> str:
        may_hide_one = "\\" in text  # an escape runs into the word after it
        if not (may_hide_one or self._may_be_in(text)):
            return text
        old, new = json.loads(text), {}
        for heading, value in old.items():
            if is_name_heading(heading) or plain(heading) in _OWN_FIELDS:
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


def _is_a_name(word: str, text: str) -> bool:
    """Whether a word of a name, standing alone in this text, is to be read as the name."""
    plainly = folded(word)
    if len(plainly) < 2 or plainly in PARTICLES or not _is_telling(word):
        return False
    if len(plainly) < _SHORTEST_WORD:
        return not (word.islower() or word.isupper())
    # A cell that holds only `Cook` is a job.
    return plainly not in EVERYDAY or not (word.islower() or word == text.strip())


def _either(texts: Collection[str]) -> str:
    return f"(?:{'|'.join(map(re.escape, sorted(texts, key=len, reverse=True))) or '(?!)'})"


def _whole(pattern: str) -> re.Pattern[str]:
    return re.compile(rf"(?<![^\W_]){pattern}(?![^\W_])", re.IGNORECASE)


def _is_telling(text: str) -> bool:
    return len(text) >= (2 if any(map(str.isalpha, text)) else _SHORTEST_NUMBER)
