"""The product, in this process: its commands, its HTTP API and its MQTT payloads."""

import asyncio
import io
import json
import shlex
import time
from contextlib import ExitStack, chdir, redirect_stderr, redirect_stdout
from dataclasses import asdict
from functools import cache
from pathlib import Path
from tempfile import TemporaryDirectory
from unittest.mock import patch

import httpx
from typer.main import get_command

from pratique_gateway.health import Health
from pratique_gateway.link.outbound import Outbound
from pratique_gateway.ship import Ship
from pratique_gateway.web.app import make_app
from pratique_gateway.web.office import Office
from pratique_gateway.web.part import Site
from pratique_gateway.web.visit import DEMO_COOKIE
from pratique_tools.cli.main import app

_commands = cache(lambda: get_command(app))  # building them takes longer than most take to run


class Product(ExitStack):
    def __init__(self, now, diseases):
        super().__init__()
        self.now, self._page, self._outbound = now, None, None
        self._folder = Path(self.enter_context(TemporaryDirectory())) / "ship"
        for module in ("options", "start.ship"):
            self.enter_context(patch(f"pratique_tools.cli.{module}.system_time", lambda: self.now))
        # The estimate takes seconds, and no counted figure rests on it.
        estimates = "pratique_gateway.estimates.current.current_estimates"
        self.enter_context(patch(estimates, return_value=(None, None)))
        self._folder.mkdir()
        self.run("init . --name ship --utc-offset 0" + "".join(f" --disease {d}" for d in diseases))

    def run(self, line, sheet=None):
        """A line that imports calls its file ../sheet.csv."""
        if sheet:
            self._folder.with_name("sheet.csv").write_text(sheet)
        printed = io.StringIO()
        with chdir(self._folder), redirect_stdout(printed), redirect_stderr(io.StringIO()):
            _commands().main(shlex.split(line), standalone_mode=False)
        return printed.getvalue()

    def json(self, line):
        return json.loads(self.run(f"{line} --json"))

    def last_change(self):
        return self.json("log")[0]["id"]

    def api(self, path):
        """The page stays up from one call to the next, so that a stale cache would show."""
        word = json.dumps([time.monotonic(), asdict(Health(self.now, broker_connected=True))])
        if self._page is None:
            site = Site(self._folder, ["localhost"], is_demo=True)
            self._office = self.enter_context(Office(site, word))
            self._page = httpx.AsyncClient(
                transport=httpx.ASGITransport(make_app(self._office)),
                base_url="http://localhost/api/",
                cookies={DEMO_COOKIE: "medical"},
            )
        self._office.hear(word)
        return asyncio.run(self._page.get(path)).raise_for_status().json()

    def mqtt(self):
        """The retained figures, by disease."""
        if self._outbound is None:
            self._outbound, self._retained = Outbound(self.enter_context(Ship(self._folder))), {}
        for message in self._outbound.figures(self.now):
            payload = json.loads(message.payload)
            self._retained[payload["disease"]] = payload
        return self._retained
