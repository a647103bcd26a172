"""The facts that stand today. Rows are only ever added: a correction retracts, an undo hides."""

import json
from collections.abc import Callable, Hashable, Iterable
from typing import Any, TypeVar

import polars as pl

from pratique_gateway.store import departures, erasures, renames
from pratique_gateway.store.database import Database
from pratique_gateway.store.tables import DETAILS, MERGES, STAYS, Table

T = TypeVar("T")

_ROWS_PER_INSERT = 500  # one statement for many rows takes half the time
_FEW = 100
_LISTED = "(SELECT value FROM json_each(:listed))"
_CODES = {"person": pl.Int64, "code": pl.String}


def _stands(table: Table) -> str:
    return f"""{table.name}.change NOT IN undone AND NOT EXISTS (SELECT 1 FROM retractions
        WHERE kind = '{table.name}' AND fact = {table.name}.id AND change NOT IN undone)"""


class Ledger:
    """Reads and writes tables as frames, and keeps each until it changes."""

    def __init__(self, db: Database) -> None:
        self._db = db
        self._kept: dict[Hashable, tuple[object, Any]] = {}
        self._erasure = 0

    def __getitem__(self, table: Table) -> pl.DataFrame:
        """The standing rows with their `id` and `change`. Merged people go by the survivor."""
        return self.keep(table, self._stamp(table), lambda: self._read(table))

    def of(self, table: Table, people: Iterable[int | None]) -> pl.DataFrame:
        """As `self[table]`, but only about these people. None among them is the whole ship."""
        wanted = set(people.to_list() if isinstance(people, pl.Series) else people)
        if self._is_most(wanted):
            is_wanted = pl.col("person").is_in(list(wanted - {None}))
            return self[table].filter(is_wanted.fill_null(None in wanted))
        where = f"person IN {_LISTED}" + " OR person IS NULL" * (None in wanted)
        return self._read(table, where, self._selves(wanted))

    def kept_of(self, table: Table, people: tuple[int, ...], name: Hashable) -> pl.DataFrame:
        """As `of`, with the whole ship's rows, and kept under `name` for the next call."""
        ship = [None] * (table not in (DETAILS, STAYS))  # these have none, and go by an index
        stamp = self._stamp(table), people
        return self.keep((table, name), stamp, lambda: self.of(table, [*people, *ship]))

    def has(self, table: Table, where: str) -> bool:
        """Whether a standing row meets an SQL condition."""
        query = f"SELECT 1 FROM {table.name} WHERE {where} AND {_stands(table)} ORDER BY id DESC"
        return self._db.execute(f"{query} LIMIT 1").fetchone() is not None

    def people_since(self, table: Table, day: int) -> list[int]:
        """Whom the standing rows of that day or later are about."""
        query = f"SELECT DISTINCT person FROM {table.name} WHERE day >= ? AND {_stands(table)}"
        survivors = self.survivors()
        return [survivors.get(who, who) for (who,) in self._db.execute(query, (day,))]

    def greatest(
        self, table: Table, column: str, up_to: int, disease: str | None = None
    ) -> int | None:
        where = f"{column} <= :up_to AND {_stands(table)}" + " AND disease = :of" * bool(disease)
        query = f"SELECT max({column}) FROM {table.name} WHERE {where}"
        return self._db.execute(query, {"up_to": up_to, "of": disease}).fetchone()[0]

    def derive(self, name: Hashable, compute: Callable[[], T]) -> T:
        """Compute once for as long as no fact changes, and no badge reports anything."""
        stamp = self._db.execute(
            """SELECT (SELECT max(id) FROM changes), (SELECT max(rowid) FROM badge_reports),
                      last_change FROM resolution"""
        ).fetchone()
        derived: dict[Hashable, T] = self.keep("derived", stamp, dict)
        if name not in derived:
            derived[name] = compute()
        return derived[name]

    def forget(self, derived_only: bool = False) -> None:
        """Within a change, and after a rollback, the stamps do not show what is stale."""
        self._kept = {k: v for k, v in self._kept.items() if derived_only and _is_of_rows(k)}

    def write(
        self, change: int, table: Table, rows: pl.DataFrame, replaces: pl.Expr | None = None
    ) -> pl.Series:
        """Make `rows` stand, and say of each whether it is `added`, `updated` or `unchanged`.

        A row retracts those with its key. Or, given `replaces`, those with the same person (and
        disease) for which that is true, where the older row's columns end in `_old`.
        """
        rows = rows.match_to_schema(
            table.schema, missing_columns="insert", extra_columns="ignore", integer_cast="upcast"
        )
        rows = rows.with_row_index("row")
        is_personal = "person" in table.schema and self._stamp(table)[0] is not None
        standing = self.of(table, rows["person"]) if is_personal else self[table]
        same = rows.join(standing, on=table.schema.names(), nulls_equal=True)
        new = rows.join(same, on="row", how="anti", maintain_order="left")
        on = (
            table.key
            if replaces is None
            else [c for c in ("person", "disease") if c in table.schema]
        )
        replaced = new.join(
            standing.join(same, on="id", how="anti"), on=on, nulls_equal=True, suffix="_old"
        )
        replaced = replaced if replaces is None else replaced.filter(replaces)
        self.retract(change, table, replaced["id"].unique())
        self._insert(table.name, new.drop("row").with_columns(change=pl.lit(change)))
        if table is STAYS:
            departures.refresh(self._db, new["person"].unique())
        row = pl.col("row")
        return rows.select(
            pl.when(row.is_in(same["row"].implode()))
            .then(pl.lit("unchanged"))
            .when(row.is_in(replaced["row"].implode()))
            .then(pl.lit("updated"))
            .otherwise(pl.lit("added"))
        ).to_series()

    def retract(self, change: int, table: Table, ids: Iterable[int]) -> None:
        rows = [(table.name, change, fact) for fact in ids]
        self._db.executemany("INSERT INTO retractions VALUES (?, ?, ?)", rows)
        if table is STAYS and rows:
            departures.refresh_after(self._db, change)

    def history(self, table: Table, person: int) -> pl.DataFrame:
        """Every row ever written about one person, and whether it still `stands`."""
        schema = {"change": pl.Int64, **table.schema, "stands": pl.Boolean}
        columns = ", ".join(["change", *table.schema, _stands(table)])
        query = f"SELECT {columns} FROM {table.name} WHERE person = ?"
        return self._frame(query, (person,), schema)

    def codes(self, people: Iterable[int] | None = None) -> pl.DataFrame:
        """Every `code` ever seen, or these people's, with the `person` that it now means.

        `own` is whom it meant before any merge. DETAILS says who stands.
        """
        if people is not None:
            return self._codes(f"id IN {_LISTED}", self._selves(set(people)))
        stamp = self.last_person(), self.survivors(), renames.stamp(self._db)
        return self.keep("codes", stamp, lambda: self._codes("TRUE", []))

    def codes_like(self, codes: Iterable[str | None]) -> pl.DataFrame:
        """As `codes`, for at least those spelt like one of these in any letter case."""
        if not self.last_person():
            return self.codes()
        if self._is_most(spelt := {code for code in codes if code is not None}):
            return self.codes()
        exact = self._codes(f"code IN {_LISTED}", list(spelt))
        if not (rest := spelt.difference(exact["code"].to_list())):
            return exact
        # SQLite folds only the letters of ASCII.
        cased = {other for code in rest if not code.isascii() for other in _cases(code)}
        loose = self._codes(f"code COLLATE NOCASE IN {_LISTED}", [*rest, *cased])
        return pl.concat([exact, loose]).unique(maintain_order=True)

    def last_person(self) -> int:
        return self._db.execute("SELECT coalesce(max(id), 0) FROM people").fetchone()[0]

    def register(self, codes: pl.Series) -> pl.Series:
        """The person that each code means. A new code gets a new number, but no details."""
        asked = codes.rename("code").to_frame()
        last = self.last_person()
        known = self._codes(f"code IN {_LISTED}", codes.to_list() if last else []).drop("own")
        new = asked.join(known, on="code", how="anti", maintain_order="left").unique(
            maintain_order=True
        )
        new = new.select(person=pl.int_range(pl.len()) + last + 1, code="code")
        self._insert("people", new.select("code"))  # SQLite numbers them just so, and faster
        if len(new) == len(asked):
            return new["person"]
        return asked.join(pl.concat([known, new]), on="code", maintain_order="left")["person"]

    def survivors(self) -> dict[int, int]:
        """For each person who was merged into another, who they are now."""
        into: dict[int, int] = dict(self[MERGES].select("duplicate", "survivor").rows())
        for duplicate in into:
            while into[duplicate] in into:
                into[duplicate] = into[into[duplicate]]
        return into

    def keep(self, name: Hashable, stamp: object, compute: Callable[[], T]) -> T:
        """Compute again only when the stamp differs, or after an erasure, which removes rows."""
        if (erasure := erasures.latest(self._db)) != self._erasure:
            self._kept, self._erasure = {}, erasure
        kept = self._kept  # should `compute` meet an erasure, its result is not kept
        if name not in kept or kept[name][0] != stamp:
            kept[name] = (stamp, compute())
        return kept[name][1]

    def _stamp(self, table: Table) -> tuple[int | None, ...]:
        return self._db.execute(
            f"""SELECT (SELECT max(id) FROM {table.name}), (SELECT max(id) FROM merges),
                       (SELECT max(change) FROM retractions WHERE kind = ?),
                       (SELECT max(id) FROM changes WHERE undoes IS NOT NULL)""",
            (table.name,),
        ).fetchone()

    def _is_most(self, some: set[Any]) -> bool:
        """Then it is quicker to read the whole table, which is kept, than to pick their rows."""
        return len(some) > _FEW and len(some) * 2 > self.last_person()

    def _selves(self, people: set[Any]) -> list[int]:
        """With those who were merged into them."""
        merged = (old for old, survivor in self.survivors().items() if survivor in people)
        return [*(people - {None}), *merged]

    def _read(self, table: Table, where: str = "TRUE", listed: object = ()) -> pl.DataFrame:
        schema = {"id": pl.Int64, "change": pl.Int64, **table.schema}
        query = f"SELECT {', '.join(schema)} FROM {table.name} WHERE ({where}) AND {_stands(table)}"
        rows = self._frame(query, {"listed": json.dumps(listed)}, schema)
        return self._merged(table, rows.sort("id"))

    def _codes(self, where: str, listed: object) -> pl.DataFrame:
        query = f"SELECT id, code FROM people WHERE {where} ORDER BY +id"
        people, person = (
            self._frame(query, {"listed": json.dumps(listed)}, _CODES),
            pl.col("person"),
        )
        return people.with_columns(person.replace(self.survivors()), own=person)

    def _merged(self, table: Table, rows: pl.DataFrame) -> pl.DataFrame:
        if "person" not in table.schema or not (survivors := self.survivors()):
            return rows
        if table in (DETAILS, STAYS):  # the merge gave the survivor what it lacked
            return rows.filter(~pl.col("person").is_in(list(survivors)))
        return rows.with_columns(pl.col("person").replace(survivors))

    def _frame(self, query: str, parameters: Any, schema: dict[str, Any]) -> pl.DataFrame:
        return pl.DataFrame(self._db.execute(query, parameters).fetchall(), schema, orient="row")

    def _insert(self, name: str, rows: pl.DataFrame) -> None:
        """A value that all rows share is bound once a statement.

        OR FAIL spares SQLite a journal for each statement: the whole change is rolled back anyway.
        """
        if rows.is_empty():
            return
        first, *others = rows
        shared = {c.name: c[0] for c in others if c.eq_missing(c[0]).all()}
        varied = [first, *(column for column in others if column.name not in shared)]
        width = len(varied)
        cells: list[object] = [None] * (width * len(rows))
        for place, column in enumerate(varied):
            cells[place::width] = column.to_list()
        names = ", ".join([*shared, *(column.name for column in varied)])
        insert = f"INSERT OR FAIL INTO {name} ({names}) SELECT {'?, ' * len(shared)} * FROM"
        row = f"({', '.join('?' * width)})"
        for start in range(0, len(cells), width * _ROWS_PER_INSERT):
            chunk = cells[start : start + width * _ROWS_PER_INSERT]
            values = ", ".join([row] * (len(chunk) // width))
            self._db.execute(f"{insert} (VALUES {values})", [*shared.values(), *chunk])


def _is_of_rows(name: Hashable) -> bool:
    return isinstance(name[0] if isinstance(name, tuple) else name, Table)


def _cases(code: str) -> tuple[str, ...]:
    return code.lower(), code.upper(), code.title()
