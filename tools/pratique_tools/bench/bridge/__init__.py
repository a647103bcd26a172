"""How soon the bridge knows, and how soon each view loads, on a large ship under `pratique serve`.

The disease is norovirus, for which a symptom pressed on a badge is a case. The time runs from
before the badge connects. The page is read as a browser reads it, but is not painted.
"""

import json
import queue
import re
import secrets
import subprocess
import sys
import tempfile
import threading
import time
from collections import defaultdict
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from http.client import HTTPException, HTTPResponse
from itertools import cycle
from pathlib import Path
from urllib.request import HTTPCookieProcessor, ProxyHandler, Request, build_opener

import numpy as np
from paho.mqtt.client import Client
from paho.mqtt.enums import CallbackAPIVersion

from pratique_core import records, topics
from pratique_gateway.actions.change import ROLES, perform
from pratique_gateway.actions.users import AddUser
from pratique_gateway.errors import UnavailableError
from pratique_gateway.ship import Ship
from pratique_tools.bench.bridge import ship as bridge_ship
from pratique_tools.bench.bridge.ship import BENCH, DISEASE, HOST, Badge
from pratique_tools.bench.result import Result

_PEOPLE, _DAYS, _REPORTS = 5_000, 30, 100
_BUDGET_MS = 1000
_SENDERS = 50  # they send for everyone, at the rate of an hourly report from each
_REPORTS_BETWEEN_VIEWS = 4
_PATIENCE_S = 900
_LOG = "serve.log"
_DIARRHOEA = 1 << records.SYMPTOM_NAMES.index("diarrhoea")
_VIEWS = (
    "/bridge /bridge/orders /bridge/report /sick-bay /sick-bay/people "
    "/sick-bay/people/one?id=P1 /sick-bay/isolation /sick-bay/log /technician"
)


def run(people: int = _PEOPLE, days: int = _DAYS, reports: int = _REPORTS) -> list[Result]:
    rng, password = np.random.default_rng(0), secrets.token_hex(12)
    with ExitStack() as cleanup:
        enter = cleanup.enter_context
        folder = Path(enter(tempfile.TemporaryDirectory(prefix="pratique-bench-")))
        ship = enter(bridge_ship.make(folder, people, days, _SENDERS + reports, rng))
        user = AddUser(name=BENCH.name, granted=list(ROLES), password=password)
        perform(ship, [user], BENCH, int(time.time()))
        browser = _Browser(enter(_serving(ship)), password)
        badges = [Badge(ship, number) for number in range(_SENDERS + reports)]
        _wait(ship, lambda: json.loads(browser.get("/api/report"))["forecast"])
        enter(_ingesting(badges[:_SENDERS], 3600 / people, rng))
        on_crew, on_page = enter(_subscribed(ship, password)), browser.watch()
        cases, timings = max(on_crew.get()[0], on_page.get()[0]), defaultdict(list)
        for nth, badge in enumerate(badges[_SENDERS:]):
            time.sleep(rng.random())  # so as to fall anywhere in the gateway's cycle
            batches, cases, began = badge.report(_DIARRHOEA), cases + 1, time.monotonic()
            _send(badge, batches)
            timings["report to crew/"].append(_when_it_reached(on_crew, cases) - began)
            timings["report to the page"].append(_when_it_reached(on_page, cases) - began)
            if nth % _REPORTS_BETWEEN_VIEWS == 0:
                for path in _VIEWS.split():
                    began = time.monotonic()
                    browser.get(path)
                    timings[f"load {path.partition('?')[0]}"].append(time.monotonic() - began)
    return [
        Result(
            f"{name} (median {median:,.0f})", worst, _BUDGET_MS, "ms, p99", _BUDGET_MS / worst, 1
        )
        for name, seconds in timings.items()
        for median, worst in [(1000 * np.quantile(seconds, [0.5, 0.99])).tolist()]
    ]


#: Each figure for the current cases, with the moment at which it was seen.
Figures = queue.Queue[tuple[int, float]]


def _when_it_reached(figures: Figures, cases: int) -> float:
    while True:
        try:
            figure, when = figures.get(timeout=_PATIENCE_S)
        except queue.Empty:
            raise UnavailableError("A badge's report never showed in the figures.") from None
        if figure >= cases:
            return when


class _Browser:
    def __init__(self, address: str, password: str) -> None:
        self._address = address
        self._opener = build_opener(ProxyHandler({}), HTTPCookieProcessor())
        login = json.dumps({"name": BENCH.name, "password": password}).encode()
        self._open("/api/session", login).close()

    def _open(self, path: str, body: bytes | None = None) -> HTTPResponse:
        request = Request(self._address + path, body, {"Content-Type": "application/json"})
        response: HTTPResponse = self._opener.open(request, timeout=_PATIENCE_S)
        return response

    def get(self, path: str) -> str:
        with self._open(path) as response:
            return response.read().decode()

    def watch(self) -> Figures:
        """As static/live.js does: fetch the view again whenever a beat shows that it is old."""
        figures = Figures()

        def follow() -> None:
            shown = None
            with suppress(OSError, HTTPException), self._open("/api/events") as stream:
                for beat in (json.loads(line[5:]) for line in stream if line.startswith(b"data:")):
                    if beat["versions"]["situation"] != shown:
                        shown, view = beat["versions"]["situation"], self.get("/bridge")
                        (cases,) = re.findall(r'id="active-cases">([\d,]+)', view)
                        figures.put((int(cases.replace(",", "")), time.monotonic()))

        threading.Thread(target=follow, daemon=True).start()
        return figures


def _wait(ship: Ship, is_ready: Callable[[], object]) -> None:
    give_up = time.monotonic() + _PATIENCE_S
    while not is_ready():
        said = (ship.folder / _LOG).read_text()
        if "Traceback" in said or time.monotonic() > give_up:
            raise UnavailableError(f"The gateway did not get ready. It said: {said}")
        time.sleep(0.5)


@contextmanager
def _serving(ship: Ship) -> Iterator[str]:
    command = [sys.executable, "-c", "from pratique_tools.cli.main import main; main()", "serve"]
    command += ["--ship", str(ship.folder), "--port", "0"]
    log = ship.folder / _LOG
    with log.open("w") as sink, subprocess.Popen(command, stderr=sink) as process:
        try:
            _wait(ship, lambda: "http://" in log.read_text() or process.poll() is not None)
            if not (address := re.search(r"http://\S+", log.read_text())):
                raise UnavailableError(log.read_text())
            yield address[0]
        finally:
            process.terminate()


@contextmanager
def _subscribed(ship: Ship, password: str) -> Iterator[Figures]:
    figures, client = Figures(), Client(CallbackAPIVersion.VERSION2)
    client.on_message = lambda _, __, message: figures.put(
        (json.loads(message.payload)["active_cases"], time.monotonic())
    )
    client.tls_set_context(ship.broker.client_context())
    client.username_pw_set(BENCH.name, password)
    client.connect(HOST, ship.broker.port)
    client.subscribe(topics.Topics(ship.settings.name).crew(DISEASE))
    client.loop_start()
    try:
        yield figures
    finally:
        client.disconnect()
        client.loop_stop()


def _send(badge: Badge, batches: list[bytes]) -> None:
    kit = badge.kit
    topic = topics.Topics(kit["ship"]).node(kit["node"], topics.RECORDS)
    client = Client(CallbackAPIVersion.VERSION2)
    client.tls_set(badge.authority)
    client.username_pw_set(kit["node"], kit["password"])
    client.connect(HOST, kit["broker_port"])
    sent = [client.publish(topic, batch, qos=1) for batch in batches]
    while not all(message.is_published() for message in sent):
        if client.loop():
            raise UnavailableError(f"The broker turned {kit['node']} away.")
    client.disconnect()


@contextmanager
def _ingesting(senders: list[Badge], gap_s: float, rng: np.random.Generator) -> Iterator[None]:
    traffic, done = cycle(bridge_ship.hourly_reports(senders, rng)), threading.Event()

    def send() -> None:
        while not done.wait(gap_s):
            _send(*next(traffic))

    sender = threading.Thread(target=send)
    sender.start()
    try:
        yield
    finally:
        done.set()
        sender.join()
