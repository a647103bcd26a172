"""A condition on a table's rows, such as `diarrhoea=1 or (vomiting and temp >= 38)`."""

import operator
import re
from collections.abc import Callable
from dataclasses import replace
from datetime import date
from typing import Any, NoReturn

import polars as pl

from pratique_gateway.clock import to_day
from pratique_gateway.errors import InputError
from pratique_gateway.files import values
from pratique_gateway.files.code_keys import key_in
from pratique_gateway.files.dates import DateReader
from pratique_gateway.files.sheet import Sheet
from pratique_gateway.vocabulary.answers import answer
from pratique_gateway.words import choose

_MAX_TOKENS = 300
_TOKEN = re.compile(r"""'[^']*'|"[^"]*"|`[^`]*`|[<>=!]=|<>|&&|\|\||[^\s()<>=!&|~,]+|\S""")
_COMPARISONS: dict[str, Callable[[Any, Any], Any]] = {
    "=": operator.eq, "==": operator.eq, "is": operator.eq, "!=": operator.ne, "<>": operator.ne,
    "<": operator.lt, "<=": operator.le, ">": operator.gt, ">=": operator.ge,
}  # fmt: skip
_OR, _AND, _NOT = ("or", "|", "||"), ("and", "&", "&&"), ("not", "!", "~")
_RESERVED = {*_COMPARISONS, *_OR, *_AND, *_NOT, "in", "(", ")", ",", ""}


def rows_where(condition: str, sheet: Sheet, dates: DateReader) -> pl.Series:
    """True or false for each row. A test of a blank cell is false."""
    return _Reader(condition, sheet, dates).whole()


class _Reader:
    def __init__(self, condition: str, sheet: Sheet, dates: DateReader) -> None:
        self._sheet, self._dates = sheet, dates
        self._tokens = _TOKEN.findall(condition)[::-1]
        if len(self._tokens) > _MAX_TOKENS or condition.count("(") > _MAX_TOKENS // 6:
            raise InputError("--case-if is too long.")

    def whole(self) -> pl.Series:
        met = self._either()
        if self._tokens:
            self._expected("and or or")
        return met

    def _either(self) -> pl.Series:
        met = self._both()
        while self._take(*_OR):
            met |= self._both()
        return met

    def _both(self) -> pl.Series:
        met = self._term()
        while self._take(*_AND):
            met &= self._term()
        return met

    def _term(self) -> pl.Series:
        if self._take(*_NOT):
            return ~self._term()
        if self._take("("):
            met = self._either()
            self._close()
            return met
        name = self._phrase("a column")
        if name.lower() in ("all", "true") and name not in self._sheet.cells:
            return self._sheet.rows > 0
        heading = choose(name, self._sheet.cells, "column")
        if self._take("in"):
            if not self._take("("):
                self._expected("(")
            met = self._compare(heading, "=")
            while self._take(","):
                met |= self._compare(heading, "=")
            self._close()
            return met
        if sign := self._take(*_COMPARISONS):
            return self._compare(heading, "!=" if sign == "is" and self._take("not") else sign)
        return values.presence(self._sheet, heading).fill_null(False)

    def _compare(self, heading: str, sign: str) -> pl.Series:
        text, column, compare = self._phrase("a value"), self._sheet[heading], _COMPARISONS[sign]
        number, said = values.as_numbers(pl.Series([text]))[0], answer(text)
        if heading in self._sheet.coded and (number is not None or text.lower() in key_in(heading)):
            column = self._sheet.coded[heading]
        answers = values.as_answers(column)
        if re.fullmatch(r"\d{4}-\d\d-\d\d", text):
            try:
                day = to_day(date.fromisoformat(text))
            except ValueError:
                raise InputError(f"--case-if: {text} is not a possible date.") from None
            met = compare(self._dates.read(self._sheet, heading, may_be_ahead=True)["day"], day)
        elif compare not in (operator.eq, operator.ne):
            if number is None:
                raise InputError(f"--case-if: {sign} needs a number or a date, not {text!r}.")
            met = compare(
                values.numbers(replace(self._sheet, cells={heading: column}), heading), number
            )
        else:
            same = column.str.to_lowercase() == text.lower()
            if number is not None:
                same |= (values.as_numbers(column) == number).fill_null(False)
            if said is not None:
                same |= (answers == said).fill_null(False)
            if not same.any():
                self._dates.notes.append(f"--case-if: no row has {text!r} under {heading!r}.")
            met = compare(same, True)
        return met.fill_null(False)

    def _phrase(self, what: str) -> str:
        """Quoted, or the words up to the next operator."""
        if re.fullmatch(r"""(['"`]).*\1""", self._next(), re.DOTALL):
            return self._tokens.pop()[1:-1]
        words = []
        while self._next().lower() not in _RESERVED:
            words.append(self._tokens.pop())
        return " ".join(words) or self._expected(what)

    def _close(self) -> None:
        if not self._take(")"):
            self._expected(")")

    def _next(self) -> str:
        return self._tokens[-1] if self._tokens else ""

    def _take(self, *wanted: str) -> str | None:
        return self._tokens.pop().lower() if self._next().lower() in wanted else None

    def _expected(self, what: str) -> NoReturn:
        found = repr(self._next()) if self._tokens else "the end"
        raise InputError(f"--case-if: expected {what}, but found {found}.")
