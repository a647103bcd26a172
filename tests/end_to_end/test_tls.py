"""TLS on addresses other than 127.0.0.1, and certificates that are renewed while serving."""

import fcntl
import http.client
import socket
import ssl
import struct
import subprocess
import sys
import time
from ipaddress import IPv4Address
from pathlib import Path

import pytest

from pratique_gateway.broker import supervisor
from pratique_gateway.clock import DAY_S, to_datetime
from pratique_gateway.health import Health
from pratique_gateway.web import part
from served import broker_of, eventually, new_ship

FIRST, SECOND = "192.0.2.1", "192.0.2.2"
NAMESPACE = ["unshare", "--map-root-user", "--net"]


def trusting(ship):
    return ssl.create_default_context(cafile=ship.broker.path / "ca.pem")


def certificate(ship, host, port):
    """None unless it passes a client's usual checks, the address included."""
    with socket.create_connection((host, port), timeout=30) as line:
        try:
            with trusting(ship).wrap_socket(line, server_hostname=host) as secured:
                return secured.getpeercert()
        except OSError:
            return None


def test_the_brokers_certificate_names_the_address_that_clients_are_told_to_dial(tmp_path):
    with new_ship(tmp_path, listen="127.0.0.2") as ship, broker_of(ship):
        assert ship.broker.host == "127.0.0.2"
        assert certificate(ship, "127.0.0.2", ship.broker.port)


def test_on_a_network_of_its_own_both_certificates_are_renewed_while_serving(tmp_path):
    if subprocess.run(" ".join([*NAMESPACE, "true"]), shell=True, capture_output=True).returncode:
        pytest.skip("this user cannot make a network namespace with `unshare`")
    tests = Path(__file__).parents[1]
    command = [*NAMESPACE, "env", f"PYTHONPATH={tests}", sys.executable, __file__, tmp_path]
    done = subprocess.run(command, capture_output=True, text=True, timeout=200)
    assert (done.returncode, done.stderr) == (0, "")


def add_address(label, address):
    """As `ifconfig LABEL ADDRESS up` would, which not every machine has."""
    set_address, set_flags, up = 0x8916, 0x8914, 1
    with socket.socket() as handle:
        packed = socket.inet_aton(address)
        fcntl.ioctl(handle, set_address, struct.pack("16sH2x4s16x", label, socket.AF_INET, packed))
        fcntl.ioctl(handle, set_flags, struct.pack("16sH22x", label, up))


def serve_in_the_namespace(folder):
    def login_page(host):
        line = http.client.HTTPSConnection(host, page.port, context=trusting(ship), timeout=30)
        line.request("GET", "/login")
        return line.getresponse().status

    def renewed(host, port, old=None):
        broker.tend()
        page.tend()
        return (new := certificate(ship, host, port)) != old and new

    add_address(b"lo", "127.0.0.1")
    add_address(b"lo:1", FIRST)
    supervisor._CERTIFY_PERIOD_S = part._CERTIFY_PERIOD_S = 0
    ship, now = new_ship(folder, listen="0.0.0.0"), int(time.time())
    ship.broker.certify_page(part.own_hosts(), to_datetime(now - 334 * DAY_S))
    page = part.Page(ship, lambda: Health(time=now), 0, IPv4Address("0.0.0.0"))
    with broker_of(ship) as broker, page:
        assert page.address == f"https://{FIRST}:{page.port}"
        assert certificate(ship, FIRST, ship.broker.port)
        old = certificate(ship, FIRST, page.port)
        assert ssl.cert_time_to_seconds(old["notAfter"]) == now + 31 * DAY_S

        now += 2 * DAY_S
        page.tend()
        page._process.join()
        new = eventually(lambda: renewed(FIRST, page.port, old))
        assert ssl.cert_time_to_seconds(new["notAfter"]) == now + 365 * DAY_S

        add_address(b"lo:2", SECOND)
        assert not certificate(ship, SECOND, ship.broker.port)
        page.tend()
        page._process.join()
        eventually(lambda: renewed(SECOND, ship.broker.port))
        assert login_page(SECOND) in (200, 303)
        assert broker.restarts == 0


if __name__ == "__main__":
    serve_in_the_namespace(Path(sys.argv[1]))
