"""Plain words for what pydantic refuses. Its own quote regular expressions and Python's types."""

from collections.abc import Mapping
from typing import Any

_WHOLE, _NUMBER = "it must be a whole number", "it must be a number"
_DATE = "write a date as 2026-03-24"
_MOMENT = "write a date as 2026-03-24, or with its time as 2026-03-24 14:30"
_NAMED_VALUES = "it must be a set of names, each with its value"
#: By the type of the error, or else by that type's first word.
_WORDS = {
    "missing": "it is missing",
    "extra_forbidden": "there is no such field",
    "value_error": "{error}",
    "assertion_error": "{error}",
    "literal_error": "it must be {expected}",
    "enum": "it must be {expected}",
    "greater_than": "it must be more than {gt}",
    "greater_than_equal": "it must be {ge} or more",
    "less_than": "it must be less than {lt}",
    "less_than_equal": "it must be {le} or less",
    "too_short": "give at least {min_length}",
    "too_long": "give no more than {max_length}",
    "string_too_short": "it cannot be empty",
    "string_too_long": "it may have {max_length} characters at most",
    "string_pattern_mismatch": "{shape}",
    "string": "it must be text",
    "int": _WHOLE,
    "float": _NUMBER,
    "finite": _NUMBER,
    "bool": "it must be true or false",
    "date": _DATE,
    "datetime": _MOMENT,
    "list": "it must be a list",
    "tuple": "it must be a list",
    "dict": _NAMED_VALUES,
    "model": _NAMED_VALUES,
    "json": "it is not valid JSON",
}
#: By how a pattern begins.
_SHAPES = {
    "^[A-Za-z0-9][A-Za-z0-9_-]": "use 1 to 40 letters, digits, - and _, starting with no - or _",
    "^[A-Za-z0-9][A-Za-z0-9._-]": "it must be a host's name or address",
    "^[a-z][a-z0-9_]": "use small letters, digits and _, with a letter first",
    "^(ble|": "it must be ble, hci:PORT or esp-at:PORT, perhaps with @BAUD",
    "^[A-Fa-f][1-6]": "it must be a letter from A to F and a digit from 1 to 6, such as C3",
    "^[^\\x00-\\x1f]": "it must be one line of text",
}
_OTHERWISE = "it is not in a form that can be used"


def in_words(fault: Mapping[str, Any]) -> str:
    """What is wrong, for one of `ValidationError.errors()`. It never repeats the input."""
    kind, facts = fault["type"], dict(fault.get("ctx", {}))
    if kind == "literal_error":
        facts["expected"] = facts["expected"].replace("'", "")
    for name, value in facts.items():
        if isinstance(value, float):
            facts[name] = f"{value:g}"
    shapes = (text for start, text in _SHAPES.items() if facts.get("pattern", "").startswith(start))
    words = _WORDS.get(kind) or _WORDS.get(kind.partition("_")[0], _OTHERWISE)
    return words.format(**facts, shape=next(shapes, _OTHERWISE)).rstrip(".")


def explained(fault: Mapping[str, Any]) -> str:
    """A sentence that names the field."""
    name, words = next((p for p in fault["loc"] if isinstance(p, str)), "input"), in_words(fault)
    if not fault["loc"] and fault["type"] == "value_error":  # it is about the whole, and says so
        return f"{words[0].upper()}{words[1:]}."
    return f"{name.replace('_', ' ')}: {words}."
