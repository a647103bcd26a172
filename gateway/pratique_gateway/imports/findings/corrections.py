"""What an import takes back: release 0.1.0's misreadings, and what `--replace` drops."""

import polars as pl

from pratique_gateway.actions.change import Change
from pratique_gateway.imports.rows import Rows
from pratique_gateway.store import imports
from pratique_gateway.store.tables import TESTS, Table

made_by = pl.col("change")


def guessed_files(rows: Rows) -> dict[int, str]:
    """By change, the files of this kind that release 0.1.0 imported."""
    db = rows.job.ship.db
    last = imports.guessed_until(db)
    return {n: file for n, file in imports.files(db, rows.job.report.kind).items() if n <= last}


def was_guessed(rows: Rows) -> bool:
    """If so, rows in which release 0.1.0 saw no id must be found again under the codes it made."""
    return rows.job.report.file in guessed_files(rows).values()


def diseases_tested(rows: Rows) -> set[str]:
    """Those under which release 0.1.0 stored this file's tests, perhaps as `--disease` said."""
    own = [change for change, name in guessed_files(rows).items() if name == rows.job.report.file]
    if not own:
        return set()
    return {*rows.job.ship.ledger[TESTS].filter(pl.col("change").is_in(own))["disease"].unique()}


def withdraw_misread(
    rows: Rows, change: Change, table: Table, listed: pl.DataFrame, stated: pl.DataFrame
) -> None:
    """Withdraw what 0.1.0 stored from this file's rows, and they turn out not to say.

    `listed` has the `row`, `person` and `day` of every row, skipped or not. `stated` has what the
    file is now read to say: facts that agree with it in its columns are left to be updated.
    """
    report, guessed = rows.job.report, guessed_files(rows)
    if not guessed:
        return
    old = change.ship.ledger.of(table, listed["person"].drop_nulls())
    old = old.filter(made_by.is_in(list(guessed))).join(
        listed, listed.drop("row").columns, nulls_equal=True
    )
    old = old.join(stated, stated.columns, "anti", nulls_equal=True).unique("id").sort("row")
    # Another file may rightly hold another test of the same sample.
    same = [n for n, file in guessed.items() if file == report.file or rows.job.options.replace]
    misread, doubtful = old.filter(made_by.is_in(same)), old.filter(~made_by.is_in(same))
    change.ship.ledger.retract(change.id, table, misread["id"])
    change.ship.ledger.forget(derived_only=True)
    report.withdrawn += len(misread)
    rows.job.corrects |= not misread.is_empty()
    rows.note(misread, f"Withdrawn, as release 0.1.0 misread them as {table.name}")
    if len(doubtful):
        rows.note(
            doubtful,
            f"Release 0.1.0 stored other {table.name} for these people and days from "
            f"{guessed[doubtful['change'][0]]}. If this is that file, --replace withdraws them",
        )


def withdraw_dropped(
    rows: Rows, change: Change, listed: pl.DataFrame, key: list[str], *tables: Table
) -> None:
    """With `--replace`, withdraw what the earlier file had under a `key` that this one lacks.

    The earlier file is the last of the same name, and any that shares a `person` and `day` with
    this one in the first of the tables.
    """
    if not rows.job.options.replace:
        return
    db, ledger, report = change.ship.db, change.ship.ledger, rows.job.report
    files = {n: file for n, file in imports.files(db, report.kind).items() if n != change.id}
    shared = ledger.of(tables[0], listed["person"].drop_nulls())
    shared = shared.join(listed, ["person", "day"], "semi", nulls_equal=True)
    earlier = [
        *files.keys() & {*shared["change"]},
        *[n for n in files if files[n] == report.file][-1:],
    ]
    gone = []
    for table in tables:
        old = ledger.of(table, pl.Series(imports.people_in(db, table, earlier), dtype=pl.Int64))
        old = old.filter(made_by.is_in(earlier)).join(listed, key, "anti", nulls_equal=True)
        ledger.retract(change.id, table, old["id"])
        gone.append(old.select(key))
    ledger.forget(derived_only=True)
    if count := pl.concat(gone).n_unique():
        report.withdrawn += count
        names = ", ".join(sorted({files[n] for n in earlier}))
        report.notes.append(f"Withdrawn, as {names} had them and this file does not: {count:,}.")
