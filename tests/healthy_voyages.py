"""Voyages with no outbreak, but with other illness and false positives, through a real ship.

`python tests/healthy_voyages.py` counts the highest warning level that each of 200 reached.
"""

import tempfile
from collections import Counter
from pathlib import Path

import numpy as np
import polars as pl

from pratique_gateway.actions.change import Actor, perform
from pratique_gateway.actions.command import SetPreferences
from pratique_gateway.clock import DAY_S, to_date
from pratique_gateway.counts.counts import Counts
from pratique_gateway.counts.warning import warning_level
from pratique_gateway.history.history import History
from pratique_gateway.imports.options import ImportOptions
from pratique_gateway.imports.run import import_file
from pratique_gateway.ship import Settings, Ship

FIRST_DAY, DAYS = 20_513, 30
NOW, MEDIC = (FIRST_DAY + DAYS) * DAY_S, Actor("medic")
# The disease, the people aboard, and the share of them screened each day.
SHIPS = [("covid19", 120, 0.1), ("covid19", 600, 0.02), ("norovirus", 3000, 0)]
SYMPTOMS = {"covid19": "cough;fever", "norovirus": "diarrhoea;vomiting"}


def highest_level(seed, disease, people, screened):
    rng = np.random.default_rng(seed)
    with (
        tempfile.TemporaryDirectory() as folder,
        Ship.create(Path(folder), Settings(name="well", diseases=[disease])) as ship,
    ):

        def take(kind, table):
            table.write_csv(path := Path(folder, "table.csv"))
            import_file(ship, kind, path, ImportOptions(), MEDIC, NOW)

        profile = ship.profile(None)
        take("roster", pl.DataFrame({"id": [f"p{n}" for n in range(people)]}))
        unwell = rng.random((DAYS, people)) < profile.symptoms.other_illness_per_day
        if disease == "norovirus" and seed % 2:  # some ships keep only a log of cases
            take("cases", rows(unwell).rename({"date": "onset"}))
        else:
            take("symptoms", rows(unwell).with_columns(symptoms=pl.lit(SYMPTOMS[disease])))
        tests = rows(unwell | (rng.random((DAYS, people)) < screened))
        is_false = rng.random(len(tests)) > profile.tests["antigen"].specificity
        result = np.where(is_false, "positive", "negative")
        take("tests", tests.with_columns(kind=pl.lit("antigen"), result=result))
        # Held for the whole voyage, the last day's level is the highest.
        perform(ship, [SetPreferences(values={"hold_days": DAYS, "stale_days": 60})], MEDIC, NOW)
        return warning_level(Counts(History.of(ship, FIRST_DAY + DAYS - 1), profile), []).level


def rows(by_day_and_person):
    days, people = np.nonzero(by_day_and_person)
    dates = [str(to_date(FIRST_DAY + day)) for day in days.tolist()]
    return pl.DataFrame({"id": [f"p{n}" for n in people], "date": dates})


if __name__ == "__main__":
    for kind in SHIPS:
        print(*kind, dict(Counter(highest_level(seed, *kind) for seed in range(200))))
