"""How far the picture can be trusted, and whom it leaves out."""

import polars as pl

from pratique_gateway.counts import privacy
from pratique_gateway.counts.contacts import contact_days, day_contacts
from pratique_gateway.counts.counts import Counts
from pratique_gateway.counts.coverage import coverage
from pratique_gateway.counts.document import Document
from pratique_gateway.counts.testing import results
from pratique_gateway.counts.warning import days_since_data
from pratique_gateway.decisions import trust
from pratique_gateway.decisions.warning import WEEK
from pratique_gateway.history.command import preferences
from pratique_gateway.history.exposures import weighed
from pratique_gateway.history.illnesses import listed_cases, symptom_days
from pratique_gateway.store import imported_contacts

_DOUBTFUL_WEIGHT = 0.6
_LEFT_OUT = 0.5  # of the rate among everyone aboard
_FEWEST_EXPECTED = 5  # fewer, and a group may have been missed by chance

day, person = pl.col("day"), pl.col("person")


def quality(counts: Counts) -> Document:
    people = _seen(counts)
    since_data, recent = days_since_data(counts), day > counts.day - WEEK
    cases = counts.cases.filter(recent)
    positives = results(counts).filter("positive")["person"].implode()
    basis = trust.Basis(
        has_population=bool(counts.population),
        has_data=since_data is not None,
        is_fresh=(since_data or 0) <= preferences(counts.ship).stale_days,
        is_listed=counts.is_listed,
        badge_coverage=float(people["covered"].sum()) / (counts.population or 1),
        share_tested=_screened(counts) / (counts.population or 1),
        share_of_cases_tested=cases.select(person.is_in(positives).mean()).item(),
        share_in_doubt=_share_in_doubt(counts),
    )
    grade, remedies = trust.grade_report(basis)
    return {
        "grade": grade,
        "meaning": trust.in_words(grade),
        "to_raise_it": remedies,
        "badge_coverage": basis.badge_coverage,
        "share_tested": basis.share_tested,
        "biases": _biases(counts, people),
    }


def _screened(counts: Counts) -> int:
    """People tested this week for no sign of illness: testing the sick finds no hidden case."""
    recent, sign = day > counts.day - WEEK, pl.col("sign")
    tests, history, profile = results(counts).filter(recent), counts.history, counts.profile
    reports, listed = symptom_days(history.records, profile), listed_cases(history.records, profile)
    # A case that a test found is dated by it, so only the tests after that are of a known case.
    cases = counts.episodes.filter("counted").select("person", day + 1)
    signs = pl.concat(rows.select("person", sign="day") for rows in (reports, listed, cases))
    of_the_sick = tests.join(signs, on="person").filter(
        (day - sign).is_between(0, max(profile.case_days, WEEK)).fill_null(True)
    )
    well = tests.join(of_the_sick, on="id", how="anti")
    # A sheet of positives alone says nothing of how many were looked at.
    people = 0 if well["positive"].all() else well["person"].n_unique()
    heads = counts.heads.filter(recent)
    return max(people, int(heads["tested"].sum()) - int(heads["positive"].sum()))


def _seen(counts: Counts) -> pl.DataFrame:
    """For each person aboard: the share of the last whole day `covered`, and whether `tested`."""
    ship = counts.ship
    days = contact_days(ship, counts.day - WEEK + 1, counts.day)
    last = days[-2] if len(days) > 1 and days[-1] == counts.day else max(days, default=counts.day)
    found = coverage(ship, last, last)
    shares = dict(zip(found.person.tolist(), found.share.tolist(), strict=True))
    if last in imported_contacts.days(ship.db):
        a, b, _ = day_contacts(ship, last)
        shares |= dict.fromkeys(pl.concat([pl.Series(a), pl.Series(b)]).unique(), 1.0)
    return counts.aboard.to_frame().with_columns(
        covered=person.replace_strict(shares, default=0.0, return_dtype=pl.Float64),
        tested=person.is_in(results(counts)["person"].implode()),
    )


def _share_in_doubt(counts: Counts) -> float:
    history = counts.history
    entered = history.records.symptoms.drop_nulls("change")
    findings = [counts.tests, listed_cases(history.records, counts.profile), entered]
    recent = pl.concat([rows.select("change", "day") for rows in findings]).filter(
        day.is_between(counts.day - WEEK + 1, counts.day)
    )
    weights = weighed(history.records, recent)["weight"]
    return int((weights <= _DOUBTFUL_WEIGHT).sum()) / max(len(weights), 1)


def _biases(counts: Counts, people: pl.DataFrame) -> list[str]:
    if people.is_empty() or not counts.is_listed:
        return []
    said, history = [], counts.history
    logged = imported_contacts.days(counts.ship.db)
    has_log = any(0 <= counts.day - last < WEEK for last in logged)
    unseen = "have no contact on record" if has_log else "wear no working badge"
    for seen, lacking in (
        (pl.col("covered") > 0, unseen),
        (pl.col("tested"), "have not been tested on this voyage"),
    ):
        usual = people.select(seen.mean()).item()
        if usual in (0, 1):
            continue
        said += [f"{1 - usual:.0%} of those aboard {lacking}."] * (usual < 0.99)
        for members in (privacy.roles(history), privacy.work_centres(history).members):
            worst = (
                members.join(people, on="person")
                .group_by("name")
                .agg(pl.len(), share=seen.mean())
                .filter(
                    pl.col("share") < _LEFT_OUT * usual, pl.col("len") * usual >= _FEWEST_EXPECTED
                )
                .sort("share", "len", "name", descending=[False, True, False])
            )
            said += [
                f"Of {name}, {1 - share:.0%} {lacking}." for name, _, share in worst.head(1).rows()
            ]
    return said
