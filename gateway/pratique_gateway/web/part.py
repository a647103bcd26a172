"""The page as a part of the service, in a process of its own: neither waits for the other."""

import json
import logging
import multiprocessing
import os
import secrets
import socket
import time
from collections.abc import Callable
from contextlib import ExitStack, suppress
from dataclasses import asdict, dataclass, replace
from ipaddress import IPv4Address
from pathlib import Path
from typing import Self

from pratique_gateway.broker.certificates import own_addresses, own_hosts
from pratique_gateway.clock import to_datetime
from pratique_gateway.errors import InputError
from pratique_gateway.estimates.worker import starting_a_process
from pratique_gateway.health import Health
from pratique_gateway.ship import Ship
from pratique_gateway.store import users

log = logging.getLogger(__name__)

DEFAULT_PORT = 8470
LOOPBACK = IPv4Address("127.0.0.1")
_RESTART_GAP_S = 5
_STOP_S = 3
_CERTIFY_PERIOD_S = 60


@dataclass(frozen=True)
class Site:
    """What the page's process is told at its start."""

    folder: Path
    #: The names by which a browser may ask for it.
    hosts: list[str]
    #: The certificate and its key.
    tls: tuple[Path, Path] | None = None
    #: Makes the first user.
    setup_token: str | None = None
    #: Anyone may take any role. Only for a ship that is made up.
    is_demo: bool = False


class Page:
    """`health` also gives the time: the page's process reads no clock of its own."""

    def __init__(
        self,
        ship: Ship,
        health: Callable[[], Health],
        port: int = DEFAULT_PORT,
        listen: IPv4Address = LOOPBACK,
        is_demo: bool = False,
    ) -> None:
        if is_demo and not listen.is_loopback:
            raise ValueError("a page with no logins must stay on loopback")
        self._health, self._listen, self.port = health, listen, port
        self._ship, self._certify_at, self._is_renewing = ship, 0.0, False
        hosts, tls, self._host = ["localhost", str(listen)], None, str(listen)
        if not listen.is_loopback:
            broker = ship.broker
            tls = broker.path / "page.pem", broker.path / "page.key"
            if listen.is_unspecified:
                self._host = next(iter(broker.settings.names), None) or own_addresses()[0]
        needs_user = not (is_demo or users.everyone(ship.db))
        token = secrets.token_urlsafe(24) if needs_user else None
        self._site = Site(ship.folder, hosts, tls, token, is_demo)

    @property
    def address(self) -> str:
        return f"{'https' if self._site.tls else 'http'}://{self._host}:{self.port}"

    @property
    def setup_link(self) -> str | None:
        """The token is in the fragment, which a browser does not send."""
        return self._site.setup_token and f"{self.address}/setup#{self._site.setup_token}"

    def __enter__(self) -> Self:
        with ExitStack() as cleanup:
            try:  # here, so that a browser that comes early only waits
                listener = socket.create_server((str(self._listen), self.port))
            except OSError as error:
                raise InputError(
                    f"The page cannot listen on {self._listen}:{self.port}: "
                    f"{os.strerror(error.errno or 0).lower()}. Choose another --port or --listen."
                ) from error
            self._listener = cleanup.enter_context(listener)
            # Connections inherit this. Without it each answer's body waits 40 ms behind its head.
            listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
            self.port = listener.getsockname()[1]
            ends = socket.socketpair(type=socket.SOCK_DGRAM)
            self._ours, self._theirs = map(cleanup.enter_context, ends)
            self._certify()
            self._start()
            cleanup.callback(self._stop)
            self._cleanup = cleanup.pop_all()
        return self

    def __exit__(self, *_: object) -> None:
        self._cleanup.close()

    def tend(self) -> None:
        with suppress(OSError):  # it is not reading just now, and the next word will do
            self._ours.send(self._word(), socket.MSG_DONTWAIT)
        if time.monotonic() >= self._certify_at and self._certify():
            log.info("The page has a new certificate, and starts again to use it.")
            self._process.terminate()
            self._may_restart_at, self._is_renewing = 0.0, True
        if not self._process.is_alive() and time.monotonic() >= self._may_restart_at:
            if not self._is_renewing:
                log.error(
                    "The page stopped (status %s). Starting it again.", self._process.exitcode
                )
            self._is_renewing = False
            self._start()

    def _certify(self) -> bool:
        """Follow the date, and the machine's names and addresses. True if either needed it."""
        self._certify_at = time.monotonic() + _CERTIFY_PERIOD_S
        if self._site.tls is None:
            return False
        broker = self._ship.broker
        self._site = replace(self._site, hosts=[*broker.settings.names, *own_hosts()])
        now = max(self._health().time, int(time.time()))  # a Pi may start in 1970
        try:
            return broker.certify_page(self._site.hosts, to_datetime(now))
        except (OSError, InputError) as error:
            log.error("The page's certificate cannot be renewed: %s", error)
            return False

    def _word(self) -> bytes:
        return json.dumps([time.monotonic(), asdict(self._health())]).encode()

    def _start(self) -> None:
        arguments = self._site, self._listener, self._theirs, self._word()
        self._process = multiprocessing.get_context("spawn").Process(target=_run, args=arguments)
        with starting_a_process():
            self._process.start()
        self._may_restart_at = time.monotonic() + _RESTART_GAP_S

    def _stop(self) -> None:
        self._process.terminate()
        self._process.join(_STOP_S)
        self._process.kill()
        self._process.join()


def _run(site: Site, listener: socket.socket, words: socket.socket, first_word: bytes) -> None:
    from pratique_gateway.web.server import serve  # the gateway's own process needs none of it

    serve(site, listener, words, first_word)
