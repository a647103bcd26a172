"""The figures behind a Maritime Declaration of Health. The master answers; these only inform."""

import polars as pl

from pratique_gateway.clock import date_text, to_date
from pratique_gateway.counts.counts import Counts
from pratique_gateway.counts.document import (
    NO_OUTCOMES,
    NO_POPULATION,
    NOT_REPORTED,
    Document,
    document,
    known_or,
)
from pratique_gateway.counts.reporting_lines import crossings, lines_note, reportable
from pratique_gateway.counts.status import as_shares
from pratique_gateway.disease.symptoms import to_names
from pratique_gateway.epi.undefined import Undefined
from pratique_gateway.history.history import History
from pratique_gateway.store.database import reading
from pratique_gateway.vocabulary.roles import ROLES, group_key

_NO_ROLES = Undefined("Nothing on record tells crew from passengers.")

person = pl.col("person")


def declaration(history: History, now: int) -> Document:
    with reading(history.ship.db):
        watched = [Counts(history, profile) for profile in history.ship.profiles.values()]
        first, others = watched[0], history.other_illnesses
        ill, ill_now = _ill(watched)
        return document(
            {},
            date=date_text(history.day),
            voyage=history.voyage.start and history.voyage.name,
            voyage_start=date_text(history.voyage.start),
            population=known_or(first.population, NO_POPULATION),
            **_aboard_by_role(first),
            ashore=len(history.ashore),
            **_outcomes(watched),
            ill_on_voyage=ill,
            ill_now=known_or(ill_now, NOT_REPORTED),
            other_illness={
                "people": others.filter("on_voyage")["person"].n_unique(),
                "symptoms": to_names(
                    others.filter("on_voyage").select(pl.col("symptoms").bitwise_or()).item() or 0
                ),
            },
            measures=_measures(history, history.time(now)),
            diseases=[_disease(counts) for counts in watched],
        )


def _aboard_by_role(counts: Counts) -> dict[str, int | Undefined]:
    roles = counts.people.field("role", counts.day)
    aboard = roles.filter(person.is_in(counts.aboard.implode()))["value"]
    if counts.is_listed and roles["value"].count():
        return {role: int((aboard == role).sum()) for role in ROLES}
    stated = {group_key(name): n for name, n in counts.stated_populations.items() if name}
    return {role: stated.get(role, _NO_ROLES) for role in ROLES}


def _outcomes(watched: list[Counts]) -> dict[str, int | Undefined]:
    """Of any cause. Head counts say nothing of evacuations, and only sometimes of deaths."""
    outcomes = watched[0].history.outcomes
    died, evacuated = (
        outcomes.filter(outcome=name)["person"].n_unique() for name in ("died", "evacuated")
    )
    died += sum((counts.deaths or 0) - len(counts.listed_deaths) for counts in watched)
    return {
        "deaths": died or (NO_OUTCOMES if any(c.deaths is None for c in watched) else 0),
        "evacuated": evacuated or (NO_OUTCOMES if any(c.only_counted for c in watched) else 0),
    }


def _ill(watched: list[Counts]) -> tuple[int, int | None]:
    """People, on the voyage and aboard now. Every illness counts, and nobody twice."""
    history = watched[0].history
    unlisted_now = sum((c.active_cases or 0) - len(c.current) for c in watched)
    ill_now = len(history.ill_aboard) + unlisted_now
    ill = len(history.ill_on_voyage) + sum(c.only_counted for c in watched)
    is_known = ill_now or all(counts.active_cases is not None for counts in watched)
    return max(ill, ill_now), ill_now if is_known else None


def _measures(history: History, time: int) -> list[Document]:
    """All that were applied on the voyage. `until` is null while one stands.

    Orders for people are summed by kind: how many `people` were given one, and how many are
    `standing`.
    """
    clock = history.ship.clock()
    stands = pl.col("id").is_in(history.standing_orders(time)["id"].implode())
    summary = (
        history.voyage_orders.filter(pl.col("since") <= time)
        .group_by("kind", spell=pl.when(person.is_null()).then("since"))
        .agg(
            pl.min("since"),
            until=pl.when(~stands.any()).then(pl.max("ended")),
            people=person.drop_nulls().n_unique(),
            standing=person.filter(stands).drop_nulls().n_unique(),
        )
    )
    return [
        {
            "kind": kind,
            "since": str(to_date(clock.day(since))),
            "until": until and str(to_date(clock.day(min(until, time)))),
            "people": people or None,
            "standing": standing if people else None,
        }
        for kind, _, since, until, people, standing in summary.sort("since", "kind").rows()
    ]


def _disease(counts: Counts) -> Document:
    return {
        "disease": counts.profile.name,
        "title": counts.profile.title,
        "total_cases": counts.total_cases,
        "active_cases": counts.active_cases,
        "deaths": counts.deaths,
        "groups": as_shares(reportable(counts)),
        "lines_note": lines_note(counts),
        "alerts": [crossing.text(counts.profile.title) for crossing in crossings(counts)],
    }
