import json

import pytest
from typer.testing import CliRunner

from pratique_gateway.errors import InputError, UnavailableError
from pratique_tools.bench import own_process
from pratique_tools.bench.result import Result
from pratique_tools.cli.main import app
from pratique_tools.cli.models.bench import Benchmark


def test_a_benchmark_that_fails_or_lacks_its_peer_loses_no_other(monkeypatch):
    def run_apart(name, *_):
        if trouble := {"inference": UnavailableError, "ingest": MemoryError}.get(name):
            raise trouble
        return [Result("speed", 3, 2, "knots", 1.5, 2)]

    monkeypatch.setattr(own_process, "run_apart", run_apart)
    done = CliRunner().invoke(app, ["bench", "--json"])
    ran = {line["benchmark"] for line in json.loads(done.stdout)}
    assert ran == set(Benchmark) - {"inference", "ingest", "voyage"}
    assert done.exit_code == 1
    assert "Failed: ingest." in done.stderr
    assert CliRunner().invoke(app, ["bench"]).stdout.count("MISSED") == len(ran)


def test_a_missing_peer_is_named(monkeypatch):
    monkeypatch.setitem(own_process.PEERS, "records", "no_such_peer")
    with pytest.raises(UnavailableError, match="no_such_peer"):
        own_process.run_apart("records")


def test_a_refusal_comes_back_from_the_benchmarks_process(tmp_path):
    with pytest.raises(InputError, match="holds no BIF"):
        own_process.run_apart("inference", [tmp_path])
