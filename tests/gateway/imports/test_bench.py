from pratique_gateway.counts.status import status
from pratique_gateway.history.records import Records
from pratique_gateway.ship import Ship
from pratique_tools.bench import records
from pratique_tools.bench.records import ageing


def test_the_benchmark_runs_and_passes_its_own_checks(tmp_path, monkeypatch):
    monkeypatch.setattr(records, "_RUNS", 1)
    lines = [*records.case_import(tmp_path, 200), *records.status_cost(tmp_path, 50, 500)]
    assert [line.ours > 0 and line.peer > 0 for line in lines] == [True] * 5


def test_an_older_ship_gives_the_same_answers_in_the_ageing_benchmark(tmp_path):
    answers = []
    for weeks in (1, 3):
        with Ship(ageing.sail(tmp_path / f"ship{weeks}", weeks, 20_000, 30, 70)) as ship:
            shown = status(ship, ship.profile(None), 20_005, 20_006 * 86400)
            answers.append([shown[key] for key in ("population", "total_cases", "by_role")])
            assert len(Records.current(ship).codes) == 100
    assert answers[0] == answers[1]
    assert answers[0][:2] == [100, 20]
