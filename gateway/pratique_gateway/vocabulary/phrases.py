"""Cuts a text into known phrases. Accents, letter case and hyphens make no difference."""

import re
from collections.abc import Mapping
from functools import cached_property
from typing import NamedTuple

from pratique_gateway.words import folded

#: The roles of what no phrase covers.
NUMBER, UNKNOWN = "9", "?"

# A hyphen or a full stop within a word only joins it, as in COVID-19, but `-ve` is a sign.
_JOINS = re.compile(r"(?<=\w)-(?!ve\b)(?=\w)|(?<=[a-z])\.(?=\w)|[_'\u2019`\xae\ufe0f]")
_TOKEN = re.compile(r"\d{1,20}(?:[.,]\d{1,9})?|[^\W\d]+|\n|\S")
_DASHES = str.maketrans("\u2010\u2011\u2012\u2013\u2014\u2212", "-" * 6)
_LONGEST_PHRASE = 8  # in words


class Phrase(NamedTuple):
    #: One letter, so that the roles of a text's phrases spell its shape.
    role: str
    meaning: str = ""
    text: str = ""


def tokens(text: str) -> list[str]:
    if text.isascii() and text.replace(" ", "").isalpha():  # most phrases, which need no more
        return text.lower().split()
    return _TOKEN.findall(_JOINS.sub(" ", folded(text.replace("\u2122", " ")).translate(_DASHES)))


def shape(phrases: list[Phrase]) -> str:
    return "".join(phrase.role for phrase in phrases)


class Phrasebook:
    """Each key is a role's letter and then any meaning. Its spellings are parted by `|`."""

    def __init__(self, *spellings: Mapping[str, str]) -> None:
        self._spellings = spellings

    @cached_property
    def _phrases(self) -> dict[tuple[str, ...], Phrase]:
        """A phrase may be written as one word, but never a word as two: `no se` is no nose."""
        return {
            tuple(words): Phrase(key[0], key[1:].strip(), text)
            for spellings in self._spellings
            for key, texts in spellings.items()
            for text in texts.split("|")
            for words in (tokens(text), tokens("".join(tokens(text))))
        }

    def cut(self, text: str) -> list[Phrase]:
        """The longest phrase that fits is taken first."""
        words, phrases, start = tokens(text), [], 0
        while start < len(words):
            word = words[start]
            found, end = Phrase(NUMBER if word[0].isdecimal() else UNKNOWN, word, word), start
            for last in range(start, min(start + _LONGEST_PHRASE, len(words))):
                if (key := tuple(words[start : last + 1])) in self._phrases:
                    found, end = self._phrases[key], last
            phrases.append(found)
            start = end + 1
        return phrases


class Choices:
    """A few meanings, one of which a whole text must have. Spellings are parted by `|`."""

    def __init__(self, spellings: Mapping[str, str], padding: str = "") -> None:
        self.meanings = list(spellings)
        chosen = {f"M {name}": f"{name}|{others}" for name, others in spellings.items()}
        self._book = Phrasebook({"_": f"{padding}|.|,|:|-|/|(|)", **chosen})

    def __call__(self, text: str) -> str | None:
        said = [phrase for phrase in self._book.cut(text) if phrase.role != "_"]
        is_clear = {phrase.role for phrase in said} == {"M"} and len({p.meaning for p in said}) == 1
        return said[0].meaning if is_clear else None
