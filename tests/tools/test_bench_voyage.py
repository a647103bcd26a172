import numpy as np
import pytest

from pratique_gateway.store import resolved
from pratique_tools.bench import voyage
from pratique_tools.bench.voyage.crew import INTERVALS, Company
from pratique_tools.simulator.voyage import FIRST_DAY


def test_a_badge_meets_a_hundred_people_in_a_thousand_records():
    company = Company(4800, np.random.default_rng(1))
    day = company.meet()
    met = np.concatenate([day.in_interval(n) for n in range(INTERVALS)])
    by_badges, coverage = len(met) + np.count_nonzero(day.b[met] < company.size), 24
    assert company.sensors == 200
    assert 2 * np.count_nonzero(day.b < company.size) / company.size == pytest.approx(100, 0.01)
    assert by_badges / company.size + coverage == pytest.approx(1000, 0.01)


def test_a_small_voyage_matches_its_tally_and_the_audit_sees_a_loss():
    with voyage.new_run(120) as run:
        [day] = run.sail(days=1, real_nodes=2)
        storm = run.come_back(wait_for_estimate=False)
        audit = run.audit()
        assert audit["faults"] == []
        assert audit["records_stored"] == day["records"] + storm["records"] > 200_000
        assert storm["connections"] == 125
        assert [watch.failures for watch in run.watches] == [[], []]

        run.ship.db.execute("DELETE FROM batches WHERE id = 1")
        resolved.forget_from(run.ship.db, FIRST_DAY + 1)
        assert [fault.split()[:2] for fault in run.audit()["faults"]] == [
            ["records", "stored:"],
            ["gaps:", "1"],
            ["the", "pairs"],
            ["the", "time"],
        ]
