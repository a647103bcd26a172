"""The three detectors against pandas, a checkpoint's decision against a stride, and badge grading.

The detectors' times are CPU time, the least of three runs, from a table that is in memory. A
decision's is wall time, from the message's bytes to the answer's, with the commit between.
"""

import json
import tempfile
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from pratique_core import topics
from pratique_gateway.actions.checkpoints import SetStation
from pratique_gateway.actions.orders import OrderPeople
from pratique_gateway.watchlist import zoo
from pratique_gateway.watchlist.scores import Floats, Mask, ScoreTable, tally
from pratique_gateway.watchlist.station import Station
from pratique_tools.bench.result import Result
from pratique_tools.bench.watchlist.door import DOOR, TOPICS, Door
from pratique_tools.bench.watchlist.grading import trial

_ACCEPT, _MOST_ERRORS = 2.0, 0.1
_STRIDE_MS = 500
_DECISIONS = 100
_GRADING_SEEDS = range(1000, 1004)  # the limit was tuned on seeds below 100


def run() -> list[Result]:
    return [*detectors(5000), *decisions(5000, 1000), *graded_badges(400)]


def made_up_scores(people: int, seed: int) -> Floats:
    """People differ in how well they match themselves, and in how well they match others."""
    rng = np.random.default_rng(seed)
    scores = rng.standard_normal((people, people))
    scores += rng.normal(0, 0.3, people) + rng.normal(0, 0.3, (people, 1))
    np.fill_diagonal(scores, rng.normal(6, 1.5, people))
    return scores


def detectors(people: int) -> list[Result]:
    import pandas as pd

    scores, places = made_up_scores(people, 0), np.arange(people)
    ids = [str(place) for place in places]
    rows = {"probe": places.repeat(people), "gallery": np.tile(places, people)}
    wide, long = pd.DataFrame(scores), pd.DataFrame(rows | {"score": scores.ravel()})
    layouts = {
        "matrix": (ScoreTable(ids, places, places, scores), lambda: _pandas_wide(wide)),
        "rows": (
            ScoreTable(ids, rows["probe"], rows["gallery"], scores.ravel()),
            lambda: _pandas_long(long),
        ),
    }
    lines = []
    for layout, (table, peer) in layouts.items():
        (ours_ms, ours), (peer_ms, theirs) = _fastest(partial(_all_three, table)), _fastest(peer)
        if not np.array_equal(ours, theirs):
            raise AssertionError("pandas flags other people")
        name = f"three detectors, {people:,} by {people:,}, as {layout}, against pandas"
        lines.append(Result(name, ours_ms, peer_ms, "ms", peer_ms / ours_ms, 2))
    return lines


def decisions(people: int, listed: int) -> list[Result]:
    with tempfile.TemporaryDirectory() as folder, (door := Door(Path(folder), people)).ship:
        places = np.arange(min(people, 1000))
        tables = [
            ScoreTable(door.names[: len(places)], places, places, made_up_scores(len(places), seed))
            for seed in (1, 2)
        ]
        door.do(
            OrderPeople(kind="quarantine", people=door.names[-listed:]),
            SetStation(node=DOOR, station=Station.fit(tables, 0.001, 0.01)),
        )
        taps, matches, rng = [], [], np.random.default_rng(3)
        for n in rng.permutation(people)[:_DECISIONS].tolist():
            expected = "refer" if n >= people - listed else "clear"
            advert = door.badges[n].advert(door.uptime)
            began = time.perf_counter()
            answers = [door.tap((advert, -54))]
            taps.append(time.perf_counter() - began)
            for phase, shown in ((1, {}), (2, {"claimed": door.names[n]})):
                scores = rng.standard_normal(people) + 9 * (np.arange(people) == n)
                named = dict(zip(door.names, scores.round(4).tolist(), strict=True))
                asked = json.dumps({"passage": "x", "phase": phase, "scores": named, **shown})
                began = time.perf_counter()
                door.publish(TOPICS.checkpoint(DOOR, topics.SCORES), asked.encode())
                answer = door.answers()[0]
            matches.append(time.perf_counter() - began)
            if answers[0]["answer"] != expected or (expected, answer["answer"]) == (
                "refer",
                "clear",
            ):
                raise AssertionError("a checkpoint gave the wrong answer")
    return [
        Result(name, ours, _STRIDE_MS, "ms", _STRIDE_MS / ours, 2)
        for kind, times in (("a tap", taps), (f"{people:,} scores a phase", matches))
        for name in [f"decision on {kind}, {listed:,} listed, 95th percentile, against a stride"]
        for ours in [1000 * float(np.quantile(times, 0.95))]
    ]


def graded_badges(people: int) -> list[Result]:
    trials = [trial(seed, people) for seed in _GRADING_SEEDS]
    found = 100 * sum(t.found for t in trials) / sum(t.faulty for t in trials)
    passed = 100 - 100 * sum(t.false_flags for t in trials) / sum(t.sound for t in trials)
    before, after = np.sum([t.faulty_error for t in trials], axis=0).tolist()
    return [
        Result("faulty badges found in 10 taps, against the goal", found, 90, "%", found / 90, 1),
        Result("sound badges not flagged, against the goal", passed, 98, "%", passed / 98, 1),
        Result(
            "error in faulty badges' contacts, corrected or not",
            after,
            before,
            "min",
            before / after,
            1,
        ),
    ]


def _fastest(job: Callable[[], list[Mask]]) -> tuple[float, list[Mask]]:
    times = []
    for _ in range(3):
        began = time.process_time()
        flags = job()
        times.append(1000 * (time.process_time() - began))
    return min(times), flags


def _all_three(table: ScoreTable) -> list[Mask]:
    totals = tally(table, _ACCEPT)
    found = zoo.by_deviation(totals), zoo.by_rank(totals), zoo.by_error_rate(totals, _MOST_ERRORS)
    return [flags for one in found for flags in (one.goats, one.wolves_lambs)]


def _pandas_wide(frame: Any) -> list[Mask]:
    """pandas is spared the masking: the diagonal is taken off its sums."""
    import pandas as pd

    own, accepted = pd.Series(frame.to_numpy().diagonal()), frame >= _ACCEPT
    sides = [
        pd.DataFrame(
            {"count": frame.count(axis=a), "sum": frame.sum(axis=a), "hit": accepted.sum(axis=a)}
        )
        for a in (1, 0)
    ]
    return _pandas_flags(pd.DataFrame({"count": 1, "sum": own, "hit": own >= _ACCEPT}), *sides)


def _pandas_long(frame: Any) -> list[Mask]:
    frame = frame.assign(hit=frame["score"] >= _ACCEPT)
    totals = {"count": ("score", "count"), "sum": ("score", "sum"), "hit": ("hit", "sum")}
    own = frame[frame["probe"] == frame["gallery"]].groupby("probe").agg(**totals)
    return _pandas_flags(own, *(frame.groupby(side).agg(**totals) for side in ("probe", "gallery")))


def _pandas_flags(own: Any, as_probe: Any, as_gallery: Any) -> list[Mask]:
    as_probe, as_gallery = as_probe - own, as_gallery - own
    both, quota = as_probe + as_gallery, len(own) // 40 + 1
    means = -own["sum"] / own["count"], both["sum"] / both["count"]
    wolves, lambs = (side["hit"] / side["count"] > _MOST_ERRORS for side in (as_probe, as_gallery))
    flags = [
        *(m > m.mean() + 2 * m.std(ddof=0) for m in means),
        *((m.rank(method="min", ascending=False) <= quota) & (m > m.median()) for m in means),
        1 - own["hit"] / own["count"] > _MOST_ERRORS,
        wolves | lambs,
    ]
    return [column.to_numpy() for column in flags]
