"""A score table's people by Doddington's categories, in the user's own units."""

from math import isnan
from typing import Any

import numpy as np

from pratique_gateway.watchlist import zoo
from pratique_gateway.watchlist.evaluation import equal_error_threshold
from pratique_gateway.watchlist.scores import ScoreTable, tally


def zoo_report(
    table: ScoreTable, detector: int, robust: bool, most_errors: float, accept: float | None
) -> dict[str, Any]:
    """`most_errors` and `accept` are for the third detector."""
    sign, kinds = table.sign, ["sheep", "goats", "wolves_lambs", "unknown"]
    report: dict[str, Any] = {"type": detector, "measure": "score" if sign > 0 else "distance"}
    if detector == 3:
        accept = sign * equal_error_threshold(*table.split()) if accept is None else accept
        totals = tally(table, sign * accept)
        found, kinds = zoo.by_error_rate(totals, most_errors), [*kinds, "wolves", "lambs"]
        (genuine, _, matched), (impostors, _, accepted) = np.sum(totals[:2], axis=2).tolist()
        report |= {
            "threshold": most_errors,
            "accept": accept,
            "genuine": {"scores": int(genuine), "rejected": int(genuine - matched)},
            "impostor": {"scores": int(impostors), "accepted": int(accepted)},
        }
        rule = (
            f"Flagged above {100 * most_errors:g}% errors. Accepting from {accept:g} rejects "
            f"{1 - matched / genuine:.1%} of genuine pairs and passes {accepted / impostors:.1%} "
            "of impostors."
        )
    else:
        totals = tally(table, np.inf)
        found = zoo.by_deviation(totals, robust) if detector == 1 else zoo.by_rank(totals)
        rule = (
            f"Flagged {zoo.DEVIATIONS:g} deviations beyond the {'median' if robust else 'mean'}."
            if detector == 1
            else "The worst 2.5% are flagged, however well they do."
        )
        if not found.is_judged.any():
            rule += f" It takes {zoo.FEWEST_PEOPLE} people with both kinds of score."
    genuine, impostor = (
        [None if isnan(mean) else sign * mean for mean in means.tolist()]
        for means in totals.means()
    )
    return report | {
        "rule": rule,
        **{kind: [table.ids[n] for n in np.flatnonzero(getattr(found, kind))] for kind in kinds},
        "people": [
            {"id": person, "genuine": own, "impostor": other}
            for person, own, other in zip(table.ids, genuine, impostor, strict=True)
        ],
    }
