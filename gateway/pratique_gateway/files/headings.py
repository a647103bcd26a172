"""Which column holds what."""

import re
from collections.abc import Callable, Iterable, Mapping, Sequence
from unicodedata import normalize

from pratique_gateway.errors import InputError
from pratique_gateway.words import choose, folded, plain

#: For each field, the plain headings that mean it, parted by spaces, the likeliest first.
Fields = Mapping[str, str]


def either_way(subjects: str, nouns: str) -> str:
    """`onset` and `date` make `onsetdate dateonset dateofonset`."""
    pairs = [(subject, noun) for subject in subjects.split() for noun in nouns.split()]
    return " ".join(f"{s}{n} {n}{s} {n}of{s}" for s, n in pairs)


def without_remark(heading: str) -> str:
    """`Temperature (°C)` is `temperature`, and so is SORMAS's `symptoms.temperature`."""
    remark = r"\s*[(\[].*[)\]]|^(?:person|symptoms)\.(?=[a-z])"
    return _spelling(re.sub(remark, "", normalize("NFKC", heading)) or heading)


def _spelling(heading: str) -> str:
    return plain(folded(heading))


def heading_words(heading: str) -> list[str]:
    """`dateOfDeath` and `Date of death` are both date, of and death."""
    return re.findall(r"[^\W\d_]+", folded(re.sub(r"(?<=[a-z])(?=[A-Z])", " ", heading)))


def knows(fields: Fields, named: Iterable[str] = ()) -> Callable[[str], bool]:
    """Whether a heading means one of the fields, or is one that the user `named`."""
    known = {*map(plain, [*fields, *named]), *" ".join(fields.values()).split()}
    return lambda heading: plain(heading) in known or without_remark(heading) in known


def match_headings(
    file: str, headings: Sequence[str], fields: Fields, mapped: Mapping[str, str]
) -> dict[str, str]:
    """The heading for each field that has one. What the user `mapped` comes first."""
    found = {
        choose(field, fields, "field to --map"): choose(heading.strip(), headings, "column")
        for field, heading in mapped.items()
    }
    for spelling in (_spelling, without_remark):
        free: dict[str, list[str]] = {}
        for heading in headings:
            if heading not in found.values():
                free.setdefault(spelling(heading), []).append(heading)
        for field, names in fields.items():
            name = next((name for name in (plain(field), *names.split()) if name in free), None)
            if field in found or name is None:
                continue
            first, *rivals = free.pop(name)
            if rivals := rivals or [h for h in headings if h == f"{first} (2)"]:
                raise InputError(
                    f"{file}: both {first!r} and {rivals[0]!r} could be the {field}. "
                    f"Choose with --map {field}=COLUMN."
                )
            found[field] = first
    return found


def no_column(file: str, headings: Sequence[str], field: str) -> InputError:
    listed = ", ".join(heading[:40] for heading in headings[:40])
    return InputError(
        f"{file} has no column that reads as {field}; its headings are: {listed}. Name one with "
        f"--map {field}=COLUMN, or give --columns NAMES if the file has no headings."
    )
