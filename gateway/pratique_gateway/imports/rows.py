"""A file's rows on their way in, each of which ends up counted or skipped with a reason."""

from collections.abc import Callable, Iterable

import polars as pl

from pratique_gateway.actions.change import Change
from pratique_gateway.files.code_keys import decoded
from pratique_gateway.files.headings import Fields, no_column, without_remark
from pratique_gateway.files.sheet import Sheet
from pratique_gateway.imports.job import Job
from pratique_gateway.imports.sections import with_role_answers, with_sections
from pratique_gateway.store.tables import Table

# Of the progress bar.
_SHARE_FOR_READING = 0.3
_DATE = r"^\d+[-/. ]\w+[-/. ]\d+|^\d{1,2}[- ]?[A-Za-z]{3}|^[A-Za-z]{3,9}\.? \d{1,2},? \d{4}"
NO_DATE = "has no date (fill it in, or name the column of dates with --map date=COLUMN)"

row, verdict = pl.col("row"), pl.col("verdict")


class Rows:
    """Frames made here have a column `row`, which ties them to the file."""

    def __init__(self, job: Job, fields: Fields, *required: str) -> None:
        with job.open(fields, *required) as (table, found):
            sheet = table.read(lambda share: job.progress(share * _SHARE_FOR_READING))
        self.sheet: Sheet = decoded(sheet)
        if "role" in fields:
            self.sheet = with_role_answers(with_sections(self.sheet))
        self.job, self.found = job, found
        #: Parsed days by heading, which say the same however the file spelt them.
        self.days: dict[str, pl.Series] = {}
        self._verdicts: list[pl.DataFrame] = []
        job.report.skipped.update(self.sheet.aside)
        job.report.skipped.excuse(self.sheet.aside.values())

    def frame(self, **columns: pl.Series | pl.Expr) -> pl.DataFrame:
        return self.sheet.rows.to_frame().with_columns(**columns)

    def beside(self, frame: pl.DataFrame, **columns: pl.Series) -> pl.DataFrame:
        """Add whole columns of the file to a frame that may have lost or repeated rows."""
        if frame["row"].equals(self.sheet.rows):
            return frame.with_columns(**columns)
        return frame.join(self.frame(**columns), on="row", maintain_order="left")

    def text(self, field: str) -> pl.Series:
        """Null throughout if the file lacks the field."""
        if field in self.found:
            return self.sheet[self.found[field]]
        return pl.Series(field, dtype=pl.String).clear(len(self.sheet))

    def unread(self) -> list[str]:
        return [heading for heading in self.sheet.cells if heading not in self.job.report.columns]

    def read_as(self, heading: str, field: str) -> None:
        self.job.report.columns[heading] = field

    def take(self, heading: str, field: str) -> None:
        """Read a column as a field, in place of whatever its heading suggested."""
        self.found = {f: h for f, h in self.found.items() if h != heading} | {field: heading}
        self.read_as(heading, field)

    def claim(
        self, field: str, names: str, fits: Callable[[str], object], every: bool = True
    ) -> None:
        """A heading as vague as `status` is the field only if every cell, or any, fits that."""
        spare = [h for h, f in self.job.report.columns.items() if f == "role"] + self.unread()
        for heading in spare:
            if field not in self.found and without_remark(heading) in names.split():
                texts = self.sheet[heading].unique().drop_nulls()
                if len(texts) and (all if every else any)(map(fits, texts)):
                    self.take(heading, field)

    def holds_dates(self, heading: str) -> bool:
        return bool(self.sheet[heading].drop_nulls().head(100).str.contains(_DATE).any())

    def learn_dates(self, *fields: str) -> None:
        self.job.dates.learn(self.sheet, [self.found[f] for f in fields if f in self.found])

    def moments(self, field: str, time_field: str = "", may_be_ahead: bool = False) -> pl.DataFrame:
        """Columns `day` and `time`, which are null throughout if the file lacks the field."""
        if field not in self.found:
            return pl.DataFrame(schema={"day": pl.Int64, "time": pl.Int64}).clear(len(self.sheet))
        heading, hours = self.found[field], self.found.get(time_field)
        read = self.job.dates.read(self.sheet, heading, hours, may_be_ahead=may_be_ahead)
        self.days[heading] = read["day"]
        if hours:
            self.days[hours] = read["time"]
        return read

    def dated(self, field: str, time_field: str) -> pl.DataFrame:
        """A frame with `day` and `time`, for a file that must have them. One column may do."""
        if field not in self.found and time_field in self.found:
            self.found[field] = self.found.pop(time_field)
        if field not in self.found:
            raise no_column(self.sheet.name, list(self.sheet.cells), field)
        return self.frame(**self.moments(field, time_field).to_dict())

    def note(self, flagged: pl.DataFrame, what: str) -> None:
        if len(numbers := flagged["row"].unique(maintain_order=True)):
            some = ", ".join(map(str, numbers.head(5))) + ", ..." * (len(numbers) > 5)
            self.job.report.notes.append(f"{what}: {len(numbers):,} (row {some}).")

    def skip(
        self, frame: pl.DataFrame, where: pl.Expr, why: pl.Expr | str, is_fault: bool = True
    ) -> pl.DataFrame:
        """The rows that are left. A file is refused if most of its rows are skipped for faults."""
        where, why = where.fill_null(False), pl.lit(why) if isinstance(why, str) else why
        skipped = frame.filter(where).select(row, why=why)
        self.job.report.skipped.update(dict(skipped.rows()))
        if not is_fault:
            self.job.report.skipped.excuse(skipped["why"].unique())
        return frame.filter(~where) if len(skipped) else frame

    def skip_rivals(
        self, frame: pl.DataFrame, key: Iterable[str], prefer: pl.Expr | None = None
    ) -> pl.DataFrame:
        """Of the rows that share a key keep the first, or the first that `prefer` is true of."""
        key = list(key)
        if frame.n_unique(key) == len(frame):
            return frame
        first = row.min() if prefer is None else pl.coalesce(row.filter(prefer).min(), row.min())
        frame = frame.with_columns(kept=first.over(key))
        frame = frame.join(self._twins(), on="row", maintain_order="left")
        why = (
            pl.when(pl.col("twin") < row)
            .then(pl.format("repeats row {}", "twin"))
            .otherwise(pl.format("conflicts with row {}, which was kept", "kept"))
        )
        return self.skip(frame, row != pl.col("kept"), why, is_fault=False).drop("kept", "twin")

    def skip_repeats(self, frame: pl.DataFrame) -> pl.DataFrame:
        """Without the rows that are about the same person as an earlier one, cell for cell."""
        frame = frame.join(self._twins(), on="row", maintain_order="left")
        is_repeat = row > row.min().over("twin", "who")
        return self.skip(frame, is_repeat, pl.format("repeats row {}", "twin"), False).drop("twin")

    def _twins(self) -> pl.DataFrame:
        cells = pl.DataFrame({str(n): c for n, c in enumerate(self.sheet.cells.values())})
        return cells.with_columns(self.sheet.rows).select(row, twin=row.min().over(cells.columns))

    def write(
        self,
        change: Change,
        table: Table,
        frame: pl.DataFrame,
        replaces: pl.Expr | None = None,
        is_main: bool = True,
    ) -> None:
        if len(frame):
            verdicts = change.ship.ledger.write(change.id, table, frame, replaces)
            self.judge(frame.with_columns(verdict=verdicts), is_main)
        self.job.progress(1 - (1 - _SHARE_FOR_READING) / (len(self._verdicts) + 1))

    def judge(self, verdicts: pl.DataFrame, is_main: bool = True) -> None:
        """A row is `added` only if the main fact in it is."""
        changed = verdicts.filter(verdict != "unchanged")
        self._verdicts.append(changed.select(row, is_new=(verdict == "added") & is_main))

    def tally(self, frame: pl.DataFrame) -> None:
        """Count the rows of `frame`, which are those that were used."""
        report, used = self.job.report, frame["row"].sort().unique()
        for number, why in report.skipped.take_back(used.to_numpy()).items():
            if why.startswith("conflicts"):
                report.notes.append(f"Part of row {number} {why}.")
        if self._verdicts:
            changed = pl.concat(self._verdicts)
            report.added = changed.filter("is_new")["row"].n_unique()
            report.updated = changed["row"].n_unique() - report.added
        report.unchanged = len(used) - report.added - report.updated
