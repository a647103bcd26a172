"""A heading may say what the codes under it mean, as `Ill (1=no, 2=yes)` does."""

import re
from dataclasses import replace
from unicodedata import normalize

from pratique_gateway.files.sheet import Sheet

_CODE = r"(?<![\w.])(?:-?\d{1,2}|[^\W\d_]|[+-])"
_REMARK = re.compile(r"[(\[](.*)[)\]]", re.DOTALL)
# `1=no`, `1: no` or `1 - no`, and then `no=1`.
_CODE_FIRST = re.compile(rf"(?:^|[,;/|\s])\s*({_CODE})\s*(?:[=:]|(?<=\d)\s*-(?=\s*[^\W\d]))\s*")
_CODE_LAST = re.compile(rf"([^\W\d][^=,;/|]*?)\s*=\s*({_CODE})(?!\w)")


def key_in(heading: str) -> dict[str, str]:
    """What each code means. Empty unless the heading explains at least two."""
    if not (remark := _REMARK.search(normalize("NFKC", heading))):
        return {}
    before, *parts = _CODE_FIRST.split(remark[1])
    pairs = list(zip(parts[::2], parts[1::2], strict=True))
    if "=" in before or len(pairs) < 2 or all(word.strip(" ,;/|").isdecimal() for _, word in pairs):
        pairs = [(code, word) for word, code in _CODE_LAST.findall(remark[1])]
    key = {code.lower(): word.strip(" ,;/|\n") for code, word in pairs}
    return key if len(key) > 1 and all(key.values()) else {}


def decoded(sheet: Sheet) -> Sheet:
    """With the words in place of the codes."""
    words = {}
    for heading, column in sheet.cells.items():
        if key := key_in(heading):
            texts = set(column.drop_nulls().unique()) - set(sheet.missing)
            meant = {text: key.get(text.lower().removesuffix(".0"), text) for text in texts}
            words[heading] = column.replace(meant)
    if not words:
        return sheet
    return replace(sheet, cells=sheet.cells | words, coded={h: sheet[h] for h in words})
