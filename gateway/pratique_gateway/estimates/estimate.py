"""Making the estimate: the people first, because that is quick, and then the outlook."""

from collections.abc import Iterator
from dataclasses import asdict

import numpy as np
import polars as pl

from pratique_gateway.clock import to_date
from pratique_gateway.counts.counts import Counts
from pratique_gateway.counts.document import NO_POPULATION, Document
from pratique_gateway.disease.profile import Profile
from pratique_gateway.errors import InputError
from pratique_gateway.estimates.inference import Inference
from pratique_gateway.estimates.outlook import outlook
from pratique_gateway.estimates.ranking import Ranking
from pratique_gateway.history.command import preferences
from pratique_gateway.history.history import History
from pratique_gateway.ship import Ship
from pratique_gateway.store import estimates
from pratique_gateway.store.database import reading
from pratique_gateway.store.estimates import Estimate, Part, as_table
from pratique_gateway.tracing import badges
from pratique_gateway.tracing.rates import Route

_EXPLAINED = 300  # the likeliest, besides those to test


def estimate(ship: Ship, profile: Profile, day: int, now: int) -> Iterator[tuple[Part, Estimate]]:
    """A part that the records cannot give has only a `reason`."""
    with reading(ship.db):
        covers = estimates.facts_so_far(ship.db, day)
        inference = Inference(Counts(History.of(ship, day), profile))
    if inference.is_by_person:
        yield "people", Estimate(covers, now, *_ranked(inference))
    else:
        yield (
            "people",
            Estimate(covers, now, {"reason": "It needs people and their cases listed one by one."}),
        )
    try:
        inference.keep_only_the_outlook()
        ahead = outlook(inference)
    except InputError as error:
        ahead = {"reason": str(error)}
    yield "outlook", Estimate(covers, now, ahead)


def summarise(inference: Inference, ranking: Ranking) -> Document:
    """Intervals are 90%."""
    counts, records, posterior = inference.counts, inference.records, inference.posterior
    if not counts.population:
        return {"reason": NO_POPULATION.reason}
    infected, first = asdict(posterior.number_infected), records.origin + posterior.first_day
    passed = ranking.transmissions()
    usual = inference.course.transmission_per_minute
    unseen_by_day = posterior.infection_day[~posterior.confirmed].sum(axis=0)
    onsets = np.convolve(unseen_by_day, inference.course.incubation)[: len(unseen_by_day)]
    stays = records.evidence.stays
    visitors = np.bincount(np.unique(np.stack([stays.compartment, stays.person]), axis=1)[0])
    visited = dict(zip(records.names["compartment"], visitors.tolist(), strict=False))
    return {
        "converged": posterior.converged,
        "infected": infected,
        "unseen": asdict(posterior.number_unseen),
        "prevalence": {name: people / counts.population for name, people in infected.items()},
        "transmission_against_profile": {
            k: v / usual for k, v in asdict(posterior.rates[Route.CONTACT]).items()
        },
        "curve": [
            {"date": str(to_date(first + n)), "infections": infections, "unseen_onsets": unseen}
            for n, (infections, unseen) in enumerate(
                zip(posterior.infection_day.sum(axis=0).tolist(), onsets.tolist(), strict=True)
            )
            if first + n >= records.origin
        ],
        "passed_in_berths": passed.get("cabin", {}),
        "compartments": [
            {"name": name, "transmissions": count, "visitors": visited.get(name, 0)}
            for name, count in passed["compartment"].items()
        ],
    }


def _ranked(inference: Inference) -> tuple[Document, bytes]:
    """The ranking is large, and goes as this returns."""
    ranking = Ranking(inference)
    return summarise(inference, ranking), as_table(_people(inference, ranking))


def _people(inference: Inference, ranking: Ranking) -> pl.DataFrame:
    """Everyone aboard, the likeliest first, with their turn to be tested and their belief."""
    counts, posterior, numbers = inference.counts, inference.posterior, ranking.by_probability()
    budget = preferences(counts.ship).daily_tests(len(numbers))
    planned = ranking.to_test(budget).tolist() if counts.profile.tests else []
    turns = {number: turn for turn, number in enumerate(planned)}
    explained = {*numbers[:_EXPLAINED].tolist(), *planned}
    hazards = badges.hazard_per_minute(posterior)
    return pl.DataFrame(
        {
            "person": inference.records.people[numbers],
            "probability": posterior.infected_now[numbers],
            "confirmed": posterior.confirmed[numbers],
            "test_turn": pl.Series(
                [turns.get(number) for number in numbers.tolist()], dtype=pl.Int64
            ),
            "reasons": pl.Series(
                [ranking.reasons(n) if n in explained else [] for n in numbers.tolist()],
                dtype=pl.List(pl.String),
            ),
            "prevalence_ppm": badges.as_prevalence_ppm(inference.course, hazards)[numbers],
            "yesterday": badges.yesterday(posterior)[numbers].astype(np.float32),
        }
    )
