"""Rows with neither an id nor a name."""

import hashlib

import polars as pl

from pratique_gateway.history.people import People
from pratique_gateway.history.records import Records
from pratique_gateway.imports.rows import Rows
from pratique_gateway.words import plain

code = pl.col("code")


def made_up_ids(rows: Rows, blank: pl.Series) -> tuple[pl.Series, pl.Series]:
    """An id for each `blank` row, and the people of an earlier version that this one lacks.

    Such an id is `cases2-9f3a61c07be4-1`: the list, a digest of the row, and which of the
    identical rows it is. Two files are one list if most rows of either are in the other.
    """
    report, marks = rows.job.report, _marks(rows, blank)
    lists = People.of(Records.current(rows.job.ship)).ids.select(
        "person",
        number=code.str.extract(rf"^{report.kind}(\d{{1,9}})-[0-9a-f]{{12}}-\d+$").cast(pl.Int64),
        recurs=code.str.extract("-(.*)").is_in(marks.implode()),
    )
    lists = lists.drop_nulls("number")
    shares = lists.group_by("number").agg(size=pl.len(), shared=pl.sum("recurs"))
    # By chance, two people's rows may be alike, but hardly their cabins too.
    is_telling = rows.job.options.replace or bool(rows.found.keys() & {"cabin", "birth_date"})
    least = 0 if is_telling else pl.min_horizontal("size", len(marks)) / 2
    earlier = shares.filter(pl.col("shared") > least)
    earlier = earlier.sort("shared", "size", "number", descending=[False, True, False])
    if len(earlier):
        number = earlier["number"][-1]
    else:
        number = max(shares["number"], default=0) + 1
        report.notes.append(
            f"Rows with no id or name, each taken as a new person: {len(marks):,}."
            + " If a column holds ids, undo this and --map id=COLUMN." * ("id" not in rows.found)
            + " If they replace those of an earlier file, undo both and import this one again."
            * bool(len(lists))
        )
    return f"{report.kind}{number}-" + marks, lists.filter(number=number, recurs=False)["person"]


def _marks(rows: Rows, blank: pl.Series) -> pl.Series:
    """Neither the order of columns nor the spelling of dates changes a row's mark."""
    cells = (
        pl.lit(f"{plain(heading)}=" + rows.days.get(heading, column).cast(pl.String))
        for heading, column in sorted(rows.sheet.cells.items(), key=lambda cell: plain(cell[0]))
    )
    texts = pl.select(pl.concat_str(cells, separator="\x1f", ignore_nulls=True)).to_series()
    digest = pl.col("digest")
    digests = [hashlib.sha256(text.encode()).hexdigest()[:12] for text in texts.filter(blank)]
    marks = pl.format("{}-{}", digest, digest.cum_count().over(digest))
    return pl.DataFrame({"digest": digests}).select(marks).to_series()
