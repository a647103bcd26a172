"""A cursor over the text formats, BIF and NET, that steps over comments and quoted text.

There is no token stream, because tools write names bare whatever they hold (`<5`, `(0_2.5]`,
`very low`): what ends a name depends on where it stands.
"""

import re
from collections.abc import Iterator
from contextlib import contextmanager

from pratique_gateway.errors import InputError

QUOTED = r'"(?:[^"\\]|\\.)*+"'
# As R's cut() and pandas name a range, with a comma inside: (0,5] or [-Inf, 2.5).
_BOUND = r"\s*[-+]?(?:[\d.][\d.eE+-]{0,30}|(?i:inf\w{0,5}))\s*"
INTERVAL = rf"[(\[\]]{_BOUND}[,;]{_BOUND}[)\]\[]"


class Scanner:
    def __init__(self, data: bytes, comment: str) -> None:
        # Old files hold other encodings in comments and captions, which are never used.
        self._text = re.sub(r"\r\n?", "\n", data.decode("utf-8-sig", errors="replace"))
        self._comment = comment
        self._gap = re.compile(rf"(?:\s|{comment})*+", re.DOTALL)
        self._position = 0

    def mark(self) -> int:
        """Move to the next thing that is neither space nor comment, and say where it is."""
        if gap := self._gap.match(self._text, self._position):
            self._position = gap.end()
        return self._position

    def at_end(self) -> bool:
        return self.mark() == len(self._text)

    def accept(self, pattern: str) -> str | None:
        found = re.compile(pattern).match(self._text, self.mark())
        if found is None:
            return None
        self._position = found.end()
        return found[0]

    def expect(self, pattern: str, wanted: str) -> str:
        found = self.accept(pattern)
        if found is None:
            rest = self._text[self._position : self._position + 30].partition("\n")[0]
            instead = repr(rest) if rest else "the end of the file"
            raise self.error(f"expected {wanted}, found {instead}", self._position)
        return found

    def until(self, stop: str, wanted: str) -> str:
        """The text up to the pattern `stop`, without comments. Moves past the stop."""
        start = self.mark()
        landmarks = re.compile(
            rf"{QUOTED}|{INTERVAL}|(?P<comment>{self._comment})|(?P<stop>{stop})", re.DOTALL
        )
        pieces = []
        for found in landmarks.finditer(self._text, start):
            if found.lastgroup:
                pieces.append(self._text[self._position : found.start()])
                self._position = found.end()
            if found.lastgroup == "stop":
                return " ".join(pieces).strip()
        raise self.error(f"expected {wanted}, found the end of the file", start)

    def error(self, cause: object, position: int) -> InputError:
        line = self._text.count("\n", 0, position) + 1
        return InputError(f"line {line}: {cause}")

    @contextmanager
    def blaming(self, position: int) -> Iterator[None]:
        """Name the line of a marked position in any complaint from within."""
        try:
            yield
        except InputError as error:
            raise self.error(error, position) from None


def split_names(text: str) -> tuple[str, ...]:
    """Names that are quoted or apart by spaces."""
    return tuple(map(unquote, re.findall(rf"{QUOTED}|{INTERVAL}(?!\S)|\S+", text)))


def unquote(name: str) -> str:
    name = name.strip()
    if "\N{REPLACEMENT CHARACTER}" in name:
        raise InputError(f"the name {name} is not in UTF-8; save the file in that encoding")
    return re.sub(r'\\(["\\])', r"\1", name[1:-1]) if re.fullmatch(QUOTED, name) else name
