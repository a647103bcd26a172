"""People's names. Order, titles, accents, punctuation and letter case make no difference."""

import re
from collections import defaultdict
from collections.abc import Iterable
from difflib import SequenceMatcher
from functools import cached_property, lru_cache
from itertools import combinations

from pratique_gateway.words import folded

_SEX_OF_TITLE = {
    **dict.fromkeys(["mr", "mister", "mstr", "master", "sir", "herr", "monsieur", "senor"], "m"),
    **dict.fromkeys(["mrs", "ms", "miss", "lady", "frau", "mme", "mlle", "madame", "sra"], "f"),
    **dict.fromkeys(["mx", "dr", "doctor", "prof", "professor", "capt", "captain", "rev"]),
    # Only those ranks that are nobody's name, as Po and Ab are.
    **dict.fromkeys(["lt", "ltjg", "lieutenant", "cdr", "lcdr", "cmdr", "commander", "cpo"]),
    **dict.fromkeys(["sgt", "cpl", "lcpl", "pte", "pvt"]),
}
_PLACEHOLDERS = {"anon", "anonymous", "redacted", "withheld", "tba", "tbc"}
_GENERATIONS = {"jr", "sr", "jnr", "snr", "junior", "senior", "ii", "iii"}
#: Unicode takes no accent off these letters.
STROKED = str.maketrans(
    {"ø": "o", "ł": "l", "đ": "d", "ð": "d", "\u0131": "i", "æ": "ae", "œ": "oe", "þ": "th"}
)
#: Each joins what it stands between.
APOSTROPHES = "'`\u00b4\u2018\u2019\u02bb\u02bc"
_LETTERS = STROKED | dict.fromkeys(map(ord, APOSTROPHES), "")
# Mueller is Müller, but Joe is not Jo, and Michael is not Michal.
_UMLAUT = re.compile(r"(?<=[aou])e(?=[a-z])(?!l\b)")
_WORD = re.compile(r"[^\W_]+")
_MOST_WORDS = 8
_MISSPELT = 0.8


def searchable(text: str) -> str:
    """With every way to write a letter made one."""
    text = folded(text.replace("\xb4", ""))
    is_plain = text.isascii() and "'" not in text and "`" not in text
    return _UMLAUT.sub("", text if is_plain else text.translate(_LETTERS))


@lru_cache(maxsize=2**14)
def name_words(name: str) -> tuple[str, ...]:
    """Without titles. There are none in what only stands in for a name."""
    words = _WORD.findall(searchable(name))[:_MOST_WORDS]
    bare = [word for word in words if word not in _SEX_OF_TITLE] or words
    return () if _PLACEHOLDERS.issuperset(bare) else tuple(bare)


def title_of(name: str) -> str | None:
    """Such as tells Mr Lee from Mrs Lee."""
    return next((word for word in _WORD.findall(folded(name)) if _SEX_OF_TITLE.get(word)), None)


def sex_of_title(title: str | None) -> str | None:
    return _SEX_OF_TITLE.get(title or "")


def _keys(name: str) -> set[str]:
    """Run together from each word on, so that `DELACRUZ, Ana` is `Ana de la Cruz`."""
    words = name_words(name)
    turns = {"".join(words[n:] + words[:n]) for n in range(len(words))}
    return turns | {" ".join(sorted(words))} if words else turns


def is_same_name(one: str, other: str) -> bool:
    return not _keys(one).isdisjoint(_keys(other))


def is_part_of_name(part: str, whole: str) -> bool:
    """As `Mr Brown` and `Brown, A.` are of `Albert Brown`."""
    words = name_words(whole)
    return {*name_words(part)} <= {*words, *(word[0] for word in words)}


def is_spelt_alike(one: str, other: str) -> bool:
    """Letter for letter, so that it tells Müller from Muller. Lists differ in their order."""
    words = [set(_WORD.findall(name.casefold())).difference(_SEX_OF_TITLE) for name in (one, other)]
    return words[0] == words[1]


def may_be_same_name(one: str, other: str) -> bool:
    """Whether one could be the other, shortened or misspelt."""

    def is_like(word: str, full: str) -> bool:
        if word == full or not (word + full).isalpha():
            return word == full
        is_initial = 1 in (len(word), len(full)) and word[0] == full[0]
        return is_initial or SequenceMatcher(None, word, full).ratio() > _MISSPELT

    short, long = sorted((name_words(one), name_words(other)), key=len)
    return is_same_name(one, other) or all(any(is_like(w, f) for f in long) for w in short)


class NameIndex:
    """Finds numbered people by name."""

    def __init__(self, names: Iterable[tuple[int, str]] = ()) -> None:
        self.names: dict[int, str] = {}
        self._by_key: dict[str, list[int]] = defaultdict(list)
        for who, name in names:
            self.add(who, name)

    def add(self, who: int, name: str) -> None:
        self.names[who] = name
        for key in _keys(name):
            self._by_key[key].append(who)

    def called(self, name: str) -> list[int]:
        """Those whose whole name it is."""
        return sorted({who for key in _keys(name) for who in self._by_key.get(key, ())})

    def partly_called(self, name: str) -> list[int]:
        """Those of whose name it is a part, perhaps with initials, or has a middle name more.

        It looks only among those who had been added when it was first asked.
        """
        words = name_words(name)
        full = [self._by_word.get(word, set()) for word in words if len(word) > 1]
        if not any(full) or not any(len(word) > 1 and word.isalpha() for word in words):
            return []
        found = {
            who
            for who in set.intersection(*full)
            if all(
                any(theirs[0] == word for theirs in name_words(self.names[who]))
                for word in words
                if len(word) == 1
            )
        }
        for size in range(2, len(words)):
            for some in combinations(sorted(words), size):
                found.update(self._by_key.get(" ".join(some), ()))
        generation = _GENERATIONS.intersection(words)
        return sorted(who for who in found if generation.issubset(name_words(self.names[who])))

    @cached_property
    def _by_word(self) -> dict[str, set[int]]:
        found = defaultdict(set)
        for who, name in self.names.items():
            for word in name_words(name):
                found[word].add(who)
        return found
