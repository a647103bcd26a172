"""Which rows of a table are its headings: under any titles, perhaps two deep, over any captions."""

import re
from collections import Counter
from collections.abc import Callable
from itertools import zip_longest

from pratique_gateway.files.grids import Rows
from pratique_gateway.files.sheet import BLANKS, NO_VALUE
from pratique_gateway.files.spellings import is_date
from pratique_gateway.words import plain

MAX_COLUMNS = 1000
FIGURE = re.compile(r"[\d\s.,:/-]+")

_UNIT = re.compile(r"[(\[].*[)\]]|[%°].*|years?|yrs|days|n|units?|count|[dmy/.-]{8,10}|y/n|-", re.I)
#: These say too little without the heading above them.
_VAGUE = ("date", "day", "time", "result", "type", "status")
_PARTS_OF_NAME = ("first", "given", "middle", "last", "family")

IsKnown = Callable[[str], bool]


def tidy(heading: str) -> str:
    return re.sub(r"^'(?='*[=+@-])", "", " ".join(heading.strip(BLANKS).split()))


def find_headings(top: Rows, is_known: IsKnown) -> tuple[list[str], range]:
    """The headings, and the places of the rows that they were read from. `top` is tidy."""
    place = _likeliest(top, is_known)
    for upper in (place, place - 1):
        if 0 <= upper < len(top) - 1 and (both := _joined(top[upper], top[upper + 1], is_known)):
            return both, range(upper, upper + 2)
    return top[place], range(place, place + 1)


def is_caption(headings: list[str], below: Rows, is_known: IsKnown) -> bool:
    """Whether the first of the rows `below` gives units, tags, or the headings in other words."""
    row, cells = below[0], _filled(below[0])
    if _are_tags(cells) or (set(cells) - {"n", "N"} and all(map(_UNIT.fullmatch, cells))):
        return True
    if len(set(cells)) < len(_filled(headings)) or any(map(_has_digit, cells)):
        return False
    # To drop a person would be worse than to refuse a caption, so it takes two signs.
    over_figures = has_dates = 0
    for heading, cell, *rest in zip_longest(headings, row, *below[1:], fillvalue=""):
        data = [text for text in rest if text not in NO_VALUE]
        if heading and (cell in NO_VALUE or cell in data):
            return False
        if heading and data and all(map(_has_digit, data)):
            over_figures += 1 + (plain(cell) == plain(heading) or is_known(cell))
            has_dates |= plain(cell) == plain(heading) or all(map(is_date, data))
    return over_figures > 1 and bool(has_dates)


def _likeliest(top: Rows, is_known: IsKnown) -> int:
    """A title is narrower than the table, and data has figures in it."""
    widest = max(len(_filled(row)) for row in top)

    def merit(place: int) -> tuple[bool, bool, bool, int]:
        cells = _filled(top[place][:MAX_COLUMNS])
        known = sum(map(is_known, set(cells)))
        is_wordy = known > sum(bool(FIGURE.fullmatch(cell)) for cell in cells)
        is_wide = len(cells) * 2 > min(widest, MAX_COLUMNS) or known > 1
        return is_wide, is_wordy, not _are_tags(cells), known * is_wordy

    return max(range(len(top)), key=merit)


def _joined(upper: list[str], lower: list[str], is_known: IsKnown) -> list[str] | None:
    """One row of headings from two. None if the upper is a title, or the lower is data."""
    pairs = list(zip_longest(upper, lower, fillvalue=""))[: MAX_COLUMNS + 1]
    pairs = pairs[: max((n + 1 for n, pair in enumerate(pairs) if any(pair)), default=0)]
    first = next((pair for pair in pairs if any(pair)), ("", ""))
    is_title = bool(first[0]) and len(set(_filled(upper))) == 1 and bool(first[1])
    if is_title or not _filled(upper) or _are_tags(_filled(lower)):
        return None
    if any(FIGURE.fullmatch(cell) or is_date(cell) for cell in _filled(lower)):
        return None
    # Text has no merged cells: a heading stands over the blanks to its right.
    groups: list[str] = []
    for above, _ in pairs:
        groups.append(above or "".join(groups[-1:]))
    widths = Counter(group for group, (_, cell) in zip(groups, pairs, strict=True) if cell)
    copies = Counter(lower)
    headings, is_needed, has_groups = [], first[1] in ("", first[0]), False
    for group, (above, cell) in zip(groups, pairs, strict=True):
        both, is_group = f"{group} {cell}", widths[group] > 1
        if not group or cell in ("", above) or (_UNIT.fullmatch(cell) and not is_group):
            headings.append(above or cell)
        elif plain(group) == "name" and plain(cell) in _PARTS_OF_NAME:
            headings.append(f"{cell} {group}")
            has_groups = True
        elif is_known(both) and not _UNIT.fullmatch(cell):
            headings.append(both)
            is_needed = has_groups = True
        elif is_group:
            is_vague = plain(cell) in _VAGUE and group != first[0]
            headings.append(both if copies[cell] > 1 or is_vague else cell)
            is_needed |= is_known(cell) and (copies[cell] > 1 or not first[0] or "" in lower)
            has_groups = True
        elif first[1] in ("", first[0]):
            headings.append(both)
        else:
            return None
    return headings if is_needed and has_groups else None


def _are_tags(cells: list[str]) -> bool:
    """As SORMAS marks its captions, or as the Humanitarian Exchange Language tags columns."""
    is_hxl = bool(cells) and all(re.match(r"#[a-z]+\b(?![/!?])", cell) for cell in cells)
    return is_hxl or any(re.match(r"##\w", cell) for cell in cells[:1])


def _has_digit(cell: str) -> bool:
    return bool(re.search(r"\d", cell))


def _filled(row: list[str]) -> list[str]:
    return [cell for cell in row if cell]
