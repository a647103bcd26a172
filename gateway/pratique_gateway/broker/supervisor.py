"""Keeps the ship's own broker running."""

import logging
import time
from typing import Self

from pratique_gateway.broker.folder import BrokerFolder
from pratique_gateway.broker.process import Mosquitto, on_a_free_port
from pratique_gateway.errors import InputError, UnavailableError

log = logging.getLogger(__name__)

_RETRY_S = 2
_CERTIFY_PERIOD_S = 60


class ShipBroker:
    """Port 0 is the one that it had last time, if that is free, or else any."""

    process: Mosquitto

    def __init__(self, folder: BrokerFolder, port: int) -> None:
        self._folder, self._port = folder, port
        self._retry_at = self._certify_at = 0.0
        self.restarts = 0

    def __enter__(self) -> Self:
        folder = self._folder
        if self._port:
            self.process = self._start(self._port)
        else:
            last = folder.port if folder.port != folder.settings.port else 0
            self.process = on_a_free_port(self._start, str(folder.settings.listen), last)
        try:
            folder.remember_port(self.process.port)
        except OSError:
            self.process.close()
            raise
        return self

    def __exit__(self, *_: object) -> None:
        self.process.close()

    def tend(self) -> None:
        if not self.process.is_running:
            self._restart()
        elif time.monotonic() >= self._certify_at:
            self._certify()

    def _certify(self) -> None:
        """The machine may be given its address, or another, after the broker has started."""
        self._certify_at = time.monotonic() + _CERTIFY_PERIOD_S
        try:
            if self._folder.certify_broker():
                self.process.reload()
                log.info("The broker has a new certificate, for this machine's addresses.")
        except (OSError, InputError) as error:
            log.error("The broker's certificate cannot be renewed: %s", error)

    def _restart(self) -> None:
        if time.monotonic() < self._retry_at:
            return
        self._retry_at = time.monotonic() + _RETRY_S
        self.process.close()
        try:
            self.process = Mosquitto(self._folder.path, self.process.port)
        except (InputError, UnavailableError, OSError) as error:
            log.error("The broker has stopped, and does not start: %s", error)
            return
        self.restarts += 1
        log.warning("The broker had stopped. It runs again, as process %d.", self.process.pid)

    def _start(self, port: int) -> Mosquitto:
        self._folder.configure(port)
        return Mosquitto(self._folder.path, port)
