"""Columns of dates and times, onto the ship's days. What reads two ways is never guessed."""

import re
from dataclasses import dataclass, field
from datetime import date, datetime
from itertools import pairwise

import polars as pl

from pratique_gateway.clock import DAY_S, ShipClock, to_date, to_day
from pratique_gateway.files.date_parts import columns_of_dates, from_parts, may_be_weekdays
from pratique_gateway.files.sheet import Sheet, map_option
from pratique_gateway.files.spellings import TIME_PART, Written, time_of_day, written_date
from pratique_gateway.files.swapped_dates import could_be_swapped, seem_swapped, swapped_back
from pratique_gateway.files.values import as_numbers, each_distinct

UNIT_SECONDS = {"seconds": 1, "minutes": 60, "hours": 3600, "days": DAY_S, "weeks": 7 * DAY_S}
YEARS = range(1700, 2200)

_SERIAL_DAYS, _SERIAL_ZERO = (10_000, 80_000), to_day(date(1899, 12, 30))
_UNIX_SECONDS = (9 * 10**8, 4 * 10**9)
_COMPACT = (YEARS[0] * 10**4, YEARS[-1] * 10**4)
_MONTH_AND_DAY = ((1, 12), (1, 31))
_TWO_DIGIT_YEARS_AHEAD = 5
_OF_OTHER_THINGS = re.compile(r"(?i)bark|arriv|depart|joined|birth|born|dob|vaccin|expir")
_NOT_A_DATE = "is not a date. Write it as 2026-03-24, or give --missing VALUE if it means none."

day, second, east = pl.col("day"), pl.col("second"), pl.col("east")


@dataclass
class DateReader:
    """For one file: what one column or batch shows about its dates holds for the others."""

    clock: ShipClock
    today: int
    order: str | None = None
    year: int | None = None
    #: What 0 means, where times are plain numbers, and the seconds in 1.
    start: date | None = None
    unit_s: int | None = None
    notes: list[str] = field(default_factory=list)
    #: The field that each heading is read as, so that a question can name its answer.
    fields: dict[str, str] = field(default_factory=dict)
    _first_month: int | None = None
    _is_swapped: bool = False

    def __post_init__(self) -> None:
        self._is_order_given = self.order in ("dmy", "mdy")

    def read(
        self,
        sheet: Sheet,
        heading: str,
        time_heading: str | None = None,
        *,
        may_be_ahead: bool = False,
        usual_unit_s: int | None = DAY_S,
    ) -> pl.DataFrame:
        """Columns `day` and `time` (UTC), which is null where the file gives no hour.

        Plain numbers are in `unit_s`, or else the heading's unit, or else `usual_unit_s`.
        """
        column = sheet[heading]
        numbers = _plain_numbers(column)
        if numbers is None:
            local = self._written(sheet, column)
        elif (whole := self._with_month_and_year(sheet, heading, numbers)) is not None:
            local = self._written(sheet, whole)
        else:
            local = self._counted(sheet, numbers, usual_unit_s)
        if time_heading:
            hours = _times_of_day(sheet[time_heading])
            unread = sheet[time_heading].is_not_null() & hours["second"].is_null()
            if unread.any():
                self.notes.append(
                    f"{unread.sum():,} under {time_heading!r} are no time of day, first in row "
                    f"{sheet.rows.filter(unread)[0]}. Their dates were kept."
                )
            local = local.with_columns(
                second=pl.coalesce(hours["second"], second), east=pl.coalesce(hours["east"], east)
            )
        moments = self._on_ships_clock(local)
        first, last = to_day(date(YEARS[0], 1, 1)), to_day(date(YEARS[-1], 12, 31))
        sheet.check(heading, ~moments["day"].is_between(first, last), _NOT_A_DATE)
        if not may_be_ahead and (ahead := moments["day"] > self.today + 1).any():
            when = to_date(moments["day"].filter(ahead)[0])
            sheet.check(heading, ahead, f"reads as {when}, which has not come yet.")
        return moments

    def learn(self, sheet: Sheet, headings: list[str]) -> None:
        """Look over all of a file's date columns before reading any."""
        columns = [sheet[heading] for heading in headings]
        if columns := [column for column in columns if _plain_numbers(column) is None]:
            texts = pl.concat([column.drop_nulls().unique() for column in columns])
            self._notice_swaps(sheet, columns, texts)
            self._learn(list(self._spelt(_parts(texts)["date"]).values()), " ".join(headings))

    def _notice_swaps(self, sheet: Sheet, columns: list[pl.Series], texts: pl.Series) -> None:
        if not seem_swapped(texts):
            return
        self._is_swapped = True
        for column in columns if not self._is_order_given else ():
            sheet.check(
                column.name,
                column != swapped_back(column),
                "may have its day and month swapped: the spreadsheet made dates of those that it "
                "could read either way, and left the others as text. To swap them back, say how "
                "they were typed: --date-order dmy or mdy. If this date is right, retype those "
                "that are text, as 2026-03-24.",
            )

    def _with_month_and_year(self, sheet: Sheet, heading: str, days: pl.Series) -> pl.Series | None:
        if self.start or (dates := from_parts(sheet, heading)) is None:
            return None
        if (days <= 7).all():
            self._ask_for_real_dates(sheet, days)
        if may_be_weekdays(days, dates):
            why = "may be a day of the week, as none is over 7. Give whole dates, as 2026-03-24."
            sheet.check(heading, days.is_not_null(), why)
        self.notes.append(f"{heading!r} was read as the day of the month that stands beside it.")
        return dates

    def _ask_for_real_dates(self, sheet: Sheet, numbers: pl.Series) -> None:
        """Beside a column of dates, numbers are more likely weekdays than days from a start."""
        others = [h for h in columns_of_dates(sheet) if h not in self.fields]
        if others := [h for h in others if not _OF_OTHER_THINGS.search(h)]:
            name = self.fields.get(numbers.name, "FIELD")
            ways = " or ".join(map_option(name, other) for other in others[:5])
            why = f"is a plain number, not a date. If another column has the date, give {ways}."
            sheet.check(numbers.name, numbers.is_not_null(), why)

    def _spelt(self, dates: pl.Series) -> dict[str, Written | None]:
        texts = dates.drop_nulls().unique(maintain_order=True)
        return {text: written_date(text, self.order == "ymd") for text in texts}

    def _learn(self, dates: list[Written | None], heading: str) -> None:
        open_dates = [w for w in dates if w and not w.is_settled]
        if self.order is None and open_dates:
            day_first = sum(w.month > 12 >= w.day for w in open_dates)
            month_first = sum(w.day > 12 >= w.month for w in open_dates)
            if day_first or month_first:
                self.order = "dmy" if day_first >= month_first else "mdy"
            elif hint := re.search(r"\b(dd?\W?mm?|mm?\W?dd?)\W?yy", heading.lower()):
                self.order = "dmy" if hint[1][0] == "d" else "mdy"
        months = sorted({self._month_and_day(w)[0] for w in dates if w and w.year is None})
        if self._first_month is None and months and self.year:
            # Dates in December and January are a month apart, not eleven.
            gap, month = max(((b - a, b) for a, b in pairwise(months)), default=(0, 1))
            self._first_month = month if gap > 6 else 1
            if gap > 6:
                self.notes.append(f"The dates run from {self.year} into {self.year + 1}.")

    def _month_and_day(self, written: Written) -> tuple[int, int]:
        swapped = self.order == "dmy" and not written.is_settled
        return (written.day, written.month) if swapped else (written.month, written.day)

    def _written(self, sheet: Sheet, column: pl.Series) -> pl.DataFrame:
        texts = column.drop_nulls().unique(maintain_order=True)
        self._notice_swaps(sheet, [column], texts)
        if self._is_swapped and could_be_swapped(texts):
            column, texts = swapped_back(column), swapped_back(texts)
            self.notes.append(
                f"Under {column.name!r}, the days and months that the spreadsheet had swapped "
                "were put back."
            )
        parts = _parts(texts)
        spelt = self._spelt(parts["date"])
        self._learn(list(spelt.values()), column.name)
        days = {}
        for text, written in spelt.items():
            try:
                days[text] = self._day(text, written)
            except ValueError as error:
                cell = texts.filter(parts["date"] == text)[0]
                sheet.check(column.name, column == cell, str(error))
        read = _times_of_day(parts["time"]).with_columns(
            text=texts, day=each_distinct(parts["date"], days.get, pl.Int64)
        )
        unread = texts.filter(parts["time"].is_not_null() & read["second"].is_null())
        sheet.check(column.name, column.is_in(unread.implode()), "has an impossible time of day.")
        if (read["second"] == 0).all():  # as spreadsheets write a date
            read = read.with_columns(second=pl.lit(None, pl.Int64))
        return column.rename("text").to_frame().join(read, "text", "left", maintain_order="left")

    def _day(self, text: str, written: Written | None) -> int:
        if written is None:
            if re.fullmatch(r"[1-7]\d{4}", text):  # a cell that lost its format
                return int(text) + _SERIAL_ZERO
            raise ValueError(_NOT_A_DATE)
        month, day = self._month_and_day(written)
        if not (written.is_settled or self.order or month == day or max(month, day) > 12):
            raise ValueError(
                "could have the day or the month first. Say which: --date-order dmy or mdy."
                + " Give its --year too." * (written.year is None and self.year is None)
            )
        if written.year is None:
            if self.year is None:
                raise ValueError("has no year. Give it with --year.")
            year = self.year + (month < (self._first_month or 1))
        elif len(written.year) == 2:
            latest = (self.year or to_date(self.today).year) + _TWO_DIGIT_YEARS_AHEAD
            year = latest - (latest - int(written.year)) % 100
        else:
            year = int(written.year)
        try:
            return to_day(date(year, month, day))
        except ValueError:
            order = "" if written.is_settled or not self.order else f" in the order {self.order}"
            raise ValueError(f"is not a possible date{order}.") from None

    def _counted(self, sheet: Sheet, numbers: pl.Series, usual_unit_s: int | None) -> pl.DataFrame:
        heading, zone = numbers.name, None
        sheet.check(heading, numbers.abs() > 10**13, _NOT_A_DATE)
        unit = self.unit_s or _unit_in(heading)
        first = numbers.is_not_null().arg_max() or 0
        if _all_within(numbers, _UNIX_SECONDS):
            origin, unit, zone = 0, 1, 0
        elif _all_within(numbers / 1000, _UNIX_SECONDS):
            origin, unit, zone, numbers = 0, 1, 0, numbers / 1000
        elif _all_within(numbers, _SERIAL_DAYS) and (unit or usual_unit_s) == DAY_S:
            origin, unit = _SERIAL_ZERO * DAY_S, DAY_S
        elif self.start is None:
            self._ask_for_real_dates(sheet, numbers)
            why = (
                "is a plain number. Write dates as 2026-03-24. Only if it counts the time since "
                "some date, say which date 0 means with --start DATE"
            )
            sheet.refuse(heading, first, why + ("." if unit else ", and the --time-unit."))
        elif isinstance(self.start, datetime):
            origin, zone = self.clock.time_of(self.start), 0
        else:
            origin = to_day(self.start) * DAY_S
        if not (unit := unit or usual_unit_s):
            sheet.refuse(heading, first, f"needs --time-unit: {', '.join(UNIT_SECONDS)}.")
        seconds = pl.lit((numbers * unit).round().cast(pl.Int64) + origin)
        has_hours = unit < DAY_S or zone == 0 or (numbers != numbers.floor()).any()
        return pl.select(
            day=seconds // DAY_S,
            second=seconds % DAY_S if has_hours else pl.lit(None, pl.Int64),
            east=pl.lit(zone, pl.Int64),
        )

    def _on_ships_clock(self, local: pl.DataFrame) -> pl.DataFrame:
        stamp = day * DAY_S + second
        stamps = local.select(stamp).to_series()
        if stamps.null_count() == len(stamps):
            return local.select("day", time=stamp)
        ours = pl.Series(self.clock.from_local(stamps.fill_null(0).to_numpy()))
        times = local.select(
            pl.coalesce(stamp - east, pl.when(stamp.is_not_null()).then(ours))
        ).to_series()
        days = pl.Series(self.clock.days(times.fill_null(0).to_numpy()))
        return local.select(day=pl.when(times.is_null()).then(day).otherwise(days), time=times)


def _plain_numbers(column: pl.Series) -> pl.Series | None:
    """The column as numbers, if that is all it holds and they are not dates like 20260324."""
    if as_numbers(column.drop_nulls().head(20)).has_nulls():
        return None
    numbers = as_numbers(column)
    is_plain = numbers.null_count() == column.null_count() < len(column)
    if is_plain and _all_within(numbers, _COMPACT):
        is_plain = not all(map(_all_within, (numbers // 100 % 100, numbers % 100), _MONTH_AND_DAY))
    return numbers if is_plain else None


def _all_within(numbers: pl.Series, bounds: tuple[int, int]) -> bool:
    return numbers.is_between(*bounds).all()


def _unit_in(heading: str) -> int | None:
    return next((s for unit, s in UNIT_SECONDS.items() if unit[:-1] in heading.lower()), None)


def _parts(texts: pl.Series) -> pl.DataFrame:
    flat = texts.str.replace_all(r"\s", " ")
    # After a whole date, `0630` is a time, and `am` alone gives no hour.
    whole = r"(?i)^(\d+[-/.]\w+[-/.]\d+),? +"
    flat = flat.str.replace(whole + r"(\d\d)h?(\d\d) ?(?:h|hrs?)?$", "$1 $2:$3")
    flat = flat.str.replace(whole + r"\(?(?:[ap]\.?m\.?|morning|afternoon|evening|night)\)?$", "$1")
    return flat.str.extract_groups(TIME_PART).struct.unnest()


def _times_of_day(column: pl.Series) -> pl.DataFrame:
    texts = column.drop_nulls().unique()
    read = pl.DataFrame(
        [(text, *(time_of_day(text) or (None, None))) for text in texts],
        {"text": pl.String, "second": pl.Int64, "east": pl.Int64},
        orient="row",
    )
    return column.rename("text").to_frame().join(read, "text", "left", maintain_order="left")
