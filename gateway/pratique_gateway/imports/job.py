"""One import under way: its file, its options and its report."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path

from pratique_gateway.actions.change import Actor, Change, changing
from pratique_gateway.disease.profile import Profile
from pratique_gateway.errors import InputError, UnavailableError
from pratique_gateway.files.dates import DateReader
from pratique_gateway.files.headings import Fields, knows, match_headings, no_column
from pratique_gateway.files.tables import MAX_BYTES, Table, open_table
from pratique_gateway.imports.options import ImportOptions
from pratique_gateway.imports.report import ImportReport
from pratique_gateway.ship import Ship
from pratique_gateway.store import changes, erasures, imports
from pratique_gateway.words import choose


@dataclass
class Job:
    """Each kind is a function `import_KIND(job)` that fills in `job.report`."""

    ship: Ship
    path: Path
    options: ImportOptions
    actor: Actor
    now: int
    report: ImportReport
    #: Told the share of the work that is done.
    progress: Callable[[float], None] = lambda share: None
    #: Whether it has put right what release 0.1.0 stored, which is worth doing whatever it skips.
    corrects: bool = False
    _erasure: int = field(init=False)

    def __post_init__(self) -> None:
        self._erasure = erasures.latest(self.ship.db)

    @cached_property
    def profile(self) -> Profile:
        return self.ship.profile(self.options.disease)

    @cached_property
    def dates(self) -> DateReader:
        clock, options = self.ship.clock(), self.options
        return DateReader(
            clock,
            clock.day(self.now),
            options.date_order,
            options.year,
            options.start,
            options.time_unit,
            self.report.notes,
            self.report.columns,
        )

    @contextmanager
    def open(
        self, fields: Fields, *required: str, max_bytes: int = MAX_BYTES
    ) -> Iterator[tuple[Table, dict[str, str]]]:
        """The file, and the heading of each field that it has."""
        options = self.options
        named = [*options.map.values(), *(heading for _, heading in options.group)]
        with open_table(
            self.path,
            knows(fields, named),
            name=self.report.file,
            headings=options.columns,
            missing=options.missing,
            sheet=options.sheet,
            max_bytes=max_bytes,
        ) as table:
            kept = [choose(heading, table.headings, "column") for heading in options.detail]
            self.report.columns |= dict.fromkeys(kept, "detail")
            free = [heading for heading in table.headings if heading not in kept]
            found = match_headings(table.name, free, fields, options.map)
            for name in required:
                if name not in found:
                    raise no_column(table.name, table.headings, name)
            self.report.notes += table.notes
            self.report.columns |= {heading: name for name, heading in found.items()}
            yield table, found

    @contextmanager
    def changing(self) -> Iterator[Change]:
        """All or nothing; on a dry run, nothing."""
        summary = imports.summary(self.report.kind, self.report.file)
        with changing(self.ship, self.actor, self.now, summary, self.options.dry_run) as change:
            if erasures.latest(self.ship.db) != self._erasure:  # ids were looked up before the lock
                raise UnavailableError("Someone was erased while the file was read. Try again.")
            yield change
            self._check_most_rows_are_used()
        if changes.latest(self.ship.db) >= change.id:
            self.report.change = change.id

    def _check_most_rows_are_used(self) -> None:
        report = self.report
        faults, commonest = report.skipped.faults()
        if not self.corrects and faults > report.rows - faults:
            ((row, why),) = commonest.items()
            raise InputError(
                f"{report.file}: {faults:,} of {report.rows:,} rows would be skipped, so nothing "
                f"was imported. The commonest reason is that of row {row}: {why}."
            )
