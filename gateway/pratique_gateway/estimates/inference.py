"""The models, run on one day's records: who is infected, and where forecasts start from."""

from functools import cached_property

from pratique_gateway.counts.counts import Counts
from pratique_gateway.counts.document import NO_POPULATION
from pratique_gateway.decisions.forecast_counts import from_counts
from pratique_gateway.errors import InputError
from pratique_gateway.estimates.evidence import ShipEvidence
from pratique_gateway.forecasting.from_tracing import from_posterior
from pratique_gateway.forecasting.outlook import Outlook
from pratique_gateway.store.database import reading
from pratique_gateway.tracing.inference import infer
from pratique_gateway.tracing.posterior import Posterior


class Inference:
    def __init__(self, counts: Counts) -> None:
        self.counts = counts
        self.course = counts.ship.course(counts.profile)
        with reading(counts.ship.db):
            self.records = ShipEvidence(counts)
            #: Cases that are only counted cannot be placed among the people.
            self.is_by_person = len(counts.aboard) > 0 and (counts.total_cases or 0) <= 2 * len(
                counts.cases
            )
            self.is_by_person &= counts.total_cases is not None
            if len(self.records.people):
                _ = self.records.evidence  # read while the records stand still

    @cached_property
    def posterior(self) -> Posterior:
        if self.counts.aboard.is_empty():
            raise InputError("Nobody is on record as aboard on that day. Import a roster.")
        return infer(self.course, self.records.evidence)

    @cached_property
    def outlook(self) -> Outlook:
        counts, since = self.counts, self.records.measures_since
        if not counts.population:
            raise InputError(NO_POPULATION.reason)
        if self.is_by_person:
            return from_posterior(self.posterior, since)
        if counts.total_cases is None:
            raise InputError("A forecast needs new cases by day, and only the ill were counted.")
        return from_counts(self.course, self.new_by_day, counts.population, since)

    def keep_only_the_outlook(self) -> None:
        """The solver's tables are the largest, and go before the forecasts make theirs."""
        if self.is_by_person:
            del self.posterior.solver.network
        _ = self.outlook
        vars(self).pop("posterior", None)

    @property
    def new_by_day(self) -> list[float]:
        """From the evidence's day 0."""
        new = self.counts.new_by_day[-self.records.days :]
        return [0.0] * (self.records.days - len(new)) + new.tolist()
