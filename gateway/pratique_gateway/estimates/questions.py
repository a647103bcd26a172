"""Questions that run the models afresh, as jobs for a `Worker`."""

from pratique_gateway.clock import iso_time
from pratique_gateway.counts.counts import Counts
from pratique_gateway.counts.document import Document
from pratique_gateway.counts.status import profile_on_show
from pratique_gateway.history.history import History
from pratique_gateway.history.people import person_called
from pratique_gateway.ship import Ship


def side_by_side(
    ship: Ship,
    disease: str | None,
    now: int,
    options: list[list[str]],
    days: int,
    since: int | None,
) -> Document:
    """Each option is some measures together. All are run on the same luck."""
    from pratique_gateway.estimates.inference import Inference
    from pratique_gateway.estimates.outlook import compare

    history = History.at(ship, now)
    inference = Inference(Counts(history, profile_on_show(history, disease)))
    compared = [compare(inference, measures, days, since) for measures in options]
    return {"computed": iso_time(now), "options": compared}


def likely_links(ship: Ship, disease: str | None, now: int, code: str) -> Document:
    from pratique_gateway.estimates.inference import Inference
    from pratique_gateway.estimates.ranking import Ranking

    counts = Counts(History.at(ship, now), ship.profile(disease))
    person = person_called(ship, code)
    return Ranking(Inference(counts)).trace(person) | {"computed": iso_time(now)}
