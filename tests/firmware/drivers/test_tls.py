import errno
import hashlib
import json
import socket
import ssl
from concurrent.futures import ThreadPoolExecutor

import pytest

from interpreters import alike, cpython
from pratique_gateway.actions.badges import Enrol
from pratique_gateway.views.technician.fleet import node_kit
from pratique_node.drivers.network import connect
from served import HOST, broker_of, new_ship

HEAD = """
import gc, json, sys, time
from pratique_node.drivers import network
from pratique_node.mqtt import Client
settings = json.loads(open(sys.argv[1]).read())
def log_in():
    will = ("pratique/test/node/a/online", b"")
    client = Client("x", ["pratique/#"], will, 60, "a", settings["password"])
    link = network.connect(settings)
    try:
        client.open(0)
        link.write(client.take_output())
        while not client.ready:
            client.receive(0, link.read())
            link.flush()
        return "in"
    except OSError as error:
        return str(error)
    finally:
        link.close()
"""


def settings_for(ship, **changed):
    settings, ca = node_kit(ship, "a")
    (ship.folder / "ca.der").write_bytes(ca)
    path = ship.folder / "settings.json"
    path.write_text(json.dumps(settings | {"ca": str(ship.folder / "ca.der")} | changed))
    return path


@pytest.fixture(scope="module")
def ship(tmp_path_factory):
    with new_ship(tmp_path_factory.mktemp("ship"), Enrol(node="a")) as made, broker_of(made):
        yield made


def test_a_node_verifies_its_broker_and_logs_in(micropython, ship):
    assert alike(micropython, HEAD + "print(log_in())", settings_for(ship)) == ["in"]


def test_no_handshake_is_slowed_by_eager_collection(micropython, ship):
    script = """
class Watched:
    def __init__(self, link):
        self.link, self.close = link, link.close
    def read(self, size):
        during.add(gc.threshold())
        return self.link.read(size)
    def write(self, data):
        during.add(gc.threshold())
        return self.link.write(data)
during, wrap = set(), network.SecureConnection._wrap
network.SecureConnection._wrap = lambda *arguments: Watched(wrap(*arguments))
gc.threshold(1024)
print(log_in(), during, gc.threshold())
"""
    assert micropython(HEAD + script, settings_for(ship)).split() == ["in", "{-1}", "1024"]


def test_a_wrong_password_is_refused_in_words(micropython, ship):
    (said,) = alike(micropython, HEAD + "print(log_in())", settings_for(ship, password="wrong"))
    assert "not authorised" in said


def test_the_broker_may_move_to_an_address_that_its_certificate_does_not_name(
    micropython, tmp_path
):
    with new_ship(tmp_path / "s", Enrol(node="a"), listen="127.0.0.2") as ship, broker_of(ship):
        moved = settings_for(ship)
        assert '"broker_host": "127.0.0.2"' in moved.read_text()
        assert alike(micropython, HEAD + "print(log_in())", moved) == ["in"]


def test_another_ships_broker_is_refused_though_it_has_the_same_name(micropython, ship, tmp_path):
    with new_ship(tmp_path / "s", Enrol(node="a")) as other, broker_of(other):
        password = node_kit(other, "a").settings["password"]
        astray = settings_for(ship, broker_port=other.broker.port, password=password)
        for run in (micropython, cpython):
            assert "certificate" in run(HEAD + "print(log_in())", astray)


def test_a_password_is_never_sent_in_the_clear():
    with pytest.raises(OSError, match="no ca"):
        connect({"password": "secret"})


def test_a_peer_that_never_answers_the_handshake_is_never_waited_for(micropython, ship):
    script = """
link = network.connect(settings)
while not link.connected:
    pass
link.write(b"secret")
print([link.read() for _ in range(3)], link.queued)
"""
    with socket.create_server((HOST, 0)) as silent:
        settings = settings_for(ship, broker_port=silent.getsockname()[1])
        assert alike(micropython, HEAD + script, settings) == ["[b'', b'', b''] 6"]


def test_no_memory_for_tls_is_an_error_like_any_other_and_leaks_nothing(micropython, ship):
    script = """
def starved(self, plain):
    raise MemoryError if attempt % 2 else OSError(12)
wrap, network.SecureConnection._wrap = network.SecureConnection._wrap, starved
causes, files = set(), set()
for attempt in range(10):
    link = network.connect(settings)
    files.add(link.pollable.fileno())
    try:
        while True:
            link.read()
    except OSError as error:
        causes.add(error.args[0])
    link.close()
network.SecureConnection._wrap = wrap
def used_after(logins):
    assert {log_in() for _ in range(logins)} == {"in"}
    gc.collect()
    return gc.mem_alloc()
print(list(causes), len(files), -used_after(2) + used_after(20))
"""
    causes, files, growth = micropython(HEAD + script, settings_for(ship)).split()
    assert (causes, files) == (f"[{errno.ENOMEM}]", "1")
    assert int(growth) < 1000


def test_what_is_queued_behind_a_write_that_had_to_wait_arrives_whole(micropython, ship):
    script = """
link = network.SecureConnection("127.0.0.1", settings["broker_port"], settings["ca"], 1 << 16)
while not link.read():
    pass
sent = 0
while link.queued < 5000:
    link.write(sent.to_bytes(4, "big") * 250)
    sent += 1
network.Connection("127.0.0.1", settings["broker_port"]).close()  # tells the server to read
link.write(b"end")
reply = b""
while not reply:
    link.flush()
    reply = link.read()
print(sent, reply.decode())
"""
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain(ship.broker.path / "broker.pem", ship.broker.path / "broker.key")

    def digest_what_arrives(server):
        with context.wrap_socket(server.accept()[0], server_side=True) as link:
            link.settimeout(20)
            link.sendall(b"go")
            server.accept()[0].close()
            received = bytearray()
            while not received.endswith(b"end") and (data := link.recv(1 << 20)):
                received += data
            link.sendall(hashlib.sha256(received).hexdigest().encode())

    for run in (micropython, cpython):
        with socket.create_server((HOST, 0)) as server, ThreadPoolExecutor() as pool:
            server.settimeout(20)
            pool.submit(digest_what_arrives, server)
            settings = settings_for(ship, broker_port=server.getsockname()[1])
            sent, digest = run(HEAD + script, settings).split()
        written = b"".join(n.to_bytes(4, "big") * 250 for n in range(int(sent))) + b"end"
        assert digest == hashlib.sha256(written).hexdigest()
