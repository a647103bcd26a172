"""Checks of the ship's keys and its broker."""

import socket
import ssl
from collections.abc import Iterator
from pathlib import Path

from pratique_gateway.broker.folder import BrokerFolder
from pratique_gateway.broker.programs import is_installed
from pratique_gateway.errors import InputError
from pratique_gateway.ship import SETTINGS_FILE, InUseError, Settings, alone_in
from pratique_gateway.upkeep.doctor.findings import Finding, fault, fine, warning

_PATIENCE_S = 5


def check_broker(folder: Path, settings: Settings) -> Iterator[Finding]:
    broker = BrokerFolder(folder, settings.name, settings.broker, settings.shore)
    try:
        broker.check_keys()
    except InputError as error:
        mend = "Copy the broker folder from a backup. With new keys, every node must be reflashed."
        yield fault("certificates", str(error), mend)
        return
    if broker.is_certified():
        yield fine("certificates", "The keys are whole, and the broker's is for this machine.")
    else:
        said = "The broker's certificate is missing, or not for this machine's names and addresses."
        yield warning("certificates", said, "Start `pratique serve` again, which issues one.")
    is_served = _is_served(folder)
    if is_served or settings.broker.host:
        yield _answer(broker)
    if not is_served:
        yield warning("broker", "`pratique serve` is not running.", "Start it, to hear the nodes.")
        if not settings.broker.host:
            yield from _obstacles(broker)


def _is_served(folder: Path) -> bool:
    try:
        with alone_in(folder):
            return False
    except InUseError:
        return True


def _answer(broker: BrokerFolder) -> Finding:
    """A handshake only: logging in would throw the gateway off."""
    host, port = address = broker.settings.dialled, broker.port
    try:
        with (
            socket.create_connection(address, _PATIENCE_S) as connection,
            broker.client_context().wrap_socket(connection),
        ):
            return fine("broker", f"It answers at {host}:{port}, with the ship's certificate.")
    except ssl.SSLError as error:
        said = f"What answers at {host}:{port} is not the ship's broker ({error.reason})."
        return fault("broker", said, f"Stop it, and start the broker from {broker.path}.")
    except OSError as error:
        own = "See the log of `pratique serve`, and start it again."
        mend = f"Start Mosquitto from {broker.path}." if broker.settings.host else own
        return fault("broker", f"Nothing answers at {host}:{port} ({error}).", mend)


def _obstacles(broker: BrokerFolder) -> Iterator[Finding]:
    if not is_installed("mosquitto"):
        mend = "Install it, or run `pratique serve` once with the internet, before sailing."
        yield warning("broker", "Mosquitto is not on this machine.", mend)
    listen, port = str(broker.settings.listen), broker.settings.port
    try:
        with socket.socket() as probe:
            probe.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
            probe.bind((listen, port))
    except OSError as error:
        mend = f"Stop whatever has the port, or change [broker] in {SETTINGS_FILE}."
        yield fault("broker", f"It cannot listen on {listen}:{port}: {error.strerror}.", mend)
