"""Yes and no."""

from collections.abc import Iterable

from pratique_gateway.words import folded

_YES = (
    "y yes true t 1 1.0 1,0 x + (+) ✓ ✔ ☑ ✅ checked oui vrai si verdadero ja j wahr sim vero tak "
    "да"
)
_NO = (
    "n no false f 0 0.0 0,0 (-) none nil unchecked non faux falso nein falsch nao nee nej nei nie "
    "нет"
)
_ANSWERS = dict.fromkeys(_YES.split(), True) | dict.fromkeys(_NO.split(), False)
# These mean yes only beside a no: alone, S is as likely a size, and O a blood group.
_INITIALS = {"o", "s"}
_NOT_KNOWN = {
    "dk", "don't know", "dont know", "do not know", "not known", "unknown", "unsure", "not sure",
    "nsp", "ne sait pas", "inconnu", "no sabe", "ns/nc", "desconocido", "unbekannt", "weiss nicht",
    "(.)",
}  # fmt: skip


def _bare(text: str) -> str:
    return folded(text).replace("\u2019", "'").strip(" .!\ufe0f")


def answer(text: str) -> bool | None:
    """None if the text is neither yes nor no."""
    return _ANSWERS.get(_bare(text))


def is_not_known(text: str) -> bool:
    return _bare(text) in _NOT_KNOWN


def column_answers(texts: Iterable[str]) -> dict[str, bool | None] | None:
    """What each of a column's different texts means, or None unless it is a yes-or-no column.

    A column of both 1 and 2 is a questionnaire's coding: 1 is yes, 2 is no and 9 is not known.
    Counts and decks can look the same, so the caller must have reason to expect an answer.
    """
    bare = {text: _bare(text).removesuffix(".0") for text in texts}
    said = {word for word in bare.values() if word not in _NOT_KNOWN}
    meanings = _ANSWERS
    if {"1", "2"} <= said <= {"1", "2", "9", "99"}:
        meanings, said = {"1": True, "2": False}, {"1", "2"}
    elif "n" in said and len(said) == 2:
        meanings = _ANSWERS | dict.fromkeys(_INITIALS, True)
    if not said or not said <= meanings.keys():
        return None
    return {text: meanings.get(word) for text, word in bare.items()}
