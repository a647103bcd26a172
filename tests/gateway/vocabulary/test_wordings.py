"""Wordings that were gathered without sight of the vocabulary. See wordings/README.md."""

import csv
from pathlib import Path

from pratique_gateway.vocabulary.assays import read_assay
from pratique_gateway.vocabulary.results import read_result

WATCHED = {"norovirus", "covid19", "influenza"}


def table(name):
    with (Path(__file__).parent / "wordings" / name).open(encoding="utf-8", newline="") as file:
        return list(csv.DictReader(file))


def result_reading(row):
    """None if it is refused."""
    if (findings := read_result(row["wording"])) is None:
        return None
    own = [f for f in findings if f.pathogen in (None, row["disease"])]
    if any(finding.kind == "antibody" for finding in own):
        return "ambiguous"  # it is kept as an antibody test, which makes no case
    return own[-1].result if own else "other"


def name_reading(row):
    """None if the test counts for nothing until --test says what it is for."""
    assay = read_assay(row["name"])
    if assay.targets and not assay.targets & WATCHED:
        return "other"
    if not assay.is_known:
        return None
    if len(assay.targets) > 1:
        return "several"
    return min(assay.targets, default="unnamed")


def misread(rows, read, column):
    return {next(iter(r.values())): got for r in rows if (got := read(r)) not in (None, r[column])}


def refused(rows, read):
    return [next(iter(r.values())) for r in rows if r["plain"] == "yes" and read(r) is None]


def test_no_result_is_misread_and_the_plain_ones_are_accepted():
    rows = table("results.csv")
    assert len(rows) >= 300
    assert misread(rows, result_reading, "reading") == {}
    assert refused(rows, result_reading) == []


def test_no_name_is_misread_and_the_plain_ones_are_accepted():
    rows = table("tests.csv")
    assert misread(rows, name_reading, "disease") == {}
    assert refused(rows, name_reading) == []


def test_a_name_that_gives_a_kind_is_read_as_that_kind():
    rows = [r for r in table("tests.csv") if r["kind"] and name_reading(r) in {*WATCHED, "unnamed"}]
    assert {row["name"]: read_assay(row["name"]).kind for row in rows} == {
        row["name"]: row["kind"] for row in rows
    }
