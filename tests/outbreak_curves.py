"""The published outbreaks as daily onsets.

Run it to print the back-tests of docs/how-it-works/forecasts.md.
"""

import csv
import sys
from datetime import date
from pathlib import Path

import numpy as np

from pratique_gateway.disease.course import Course
from pratique_gateway.disease.profile import Profile, load_profile
from pratique_tools.bench.backtest import backtest
from pratique_tools.bench.forecast_scores import scores


def course(name):
    if name != "measles":
        return Course.from_profile(load_profile(name))
    # A ship's own profile, in round figures: ten days to the prodrome, and nearly all are seen.
    figures = load_profile("generic").model_dump()
    figures["timing"].update(
        incubation={"mean_days": 10, "sd_days": 2}, serial_interval={"mean_days": 11, "sd_days": 2}
    )
    figures["transmission"].update(reproduction_number=10)
    figures["symptoms"].update(symptomatic_share=0.99, reported_share=0.9)
    return Course.from_profile(Profile.model_validate(figures))


def curves(reference):
    """By name: the disease, the daily onsets, and the population."""

    def rows(name):
        with (reference / "data" / "outbreaks" / f"{name}.csv").open(newline="") as file:
            return list(csv.DictReader(file))

    def by_day(days):
        return np.bincount(np.array(days) - min(days)).astype(float)

    ship = [
        sum(int(row[group]) for group in ("pass_cc", "pass_other", "crew"))
        for row in rows("diamond_princess_onsets")
    ]
    flu = [int(row["cases"]) for row in rows("flu2009_incidence")]
    school = [int(row["start_illness"]) for row in rows("norovirus_derbyshire_2001_school")]
    village = [
        date.fromisoformat(row["date_of_prodrome"]) for row in rows("measles_hagelloch_1861")
    ]
    supper = [int(row["onset.date"][2:]) for row in rows("oswego") if row["ill"] == "Y"]
    dinner = [
        int(row["dayonset"][:2])
        for row in rows("copenhagen_raw")
        if row["meal"] == "1" and "1" in (row["diarrhoea"], row["bloody"], row["vomiting"])
    ]
    return {
        "Diamond Princess": ("covid19", np.array(ship, float), 3_711),
        "Derbyshire": ("norovirus", by_day([day for day in school if day]), 492),
        # Neither file gives a population. These two are assumptions.
        "Influenza 2009": ("influenza", np.array(flu, float), 500),
        "Hagelloch": ("measles", by_day([day.toordinal() for day in village]), 200),
        "Oswego": ("norovirus", by_day(supper), 75),
        "Copenhagen": ("norovirus", by_day(dinner), 377),
    }


if __name__ == "__main__":
    for name, (disease, counts, population) in curves(Path(sys.argv[1])).items():
        ours, peer = backtest(course(disease), counts, population)
        if ours:
            (held, score), (peer_held, peer_score) = scores(ours)[0], scores(peer)[0]
            print(f"{name} | {len(ours)} | {held:.0%} | {peer_held:.0%}", end=" | ")
            print(f"{score:.1f} | {peer_score:.1f}")
