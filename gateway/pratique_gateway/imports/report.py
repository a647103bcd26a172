"""What became of each row of a file."""

from dataclasses import dataclass, field
from typing import Any

from pratique_gateway.imports.skipped import Skipped

MOST_LISTED = 150_000


@dataclass
class ImportReport:
    kind: str
    file: str
    dry_run: bool = False
    added: int = 0
    updated: int = 0
    unchanged: int = 0
    skipped: Skipped = field(default_factory=Skipped)
    #: What each heading was read as.
    columns: dict[str, str] = field(default_factory=dict)
    #: By heading, how each value was read, such as `{"Role": {"Guest": "passengers"}}`.
    values: dict[str, dict[str, str]] = field(default_factory=dict)
    #: By heading, how many people have that detail changed, and how many have it erased.
    details_changed: dict[str, int] = field(default_factory=dict)
    details_erased: dict[str, int] = field(default_factory=dict)
    notes: list[str] = field(default_factory=list)
    #: Ids that are on record and aboard, but not in this roster.
    absent: list[str] = field(default_factory=list)
    #: Rows of an earlier version of the file that this one no longer has.
    withdrawn: int = 0
    #: For `undo`. None if nothing was changed.
    change: int | None = None

    @property
    def rows(self) -> int:
        return self.added + self.updated + self.unchanged + len(self.skipped)

    def document(self) -> dict[str, Any]:
        count, listed = len(self.skipped), self.skipped.first(MOST_LISTED)
        more = f"Of {count:,} skipped rows, the first {len(listed):,} are listed."
        return {
            "rows": self.rows,
            **vars(self),
            "skipped_rows": count,
            "skipped": [{"row": row, "reason": why} for row, why in listed.items()],
            "notes": self.notes + [more] * (count > len(listed)),
        }
