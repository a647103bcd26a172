"""A ship with its own TLS broker on loopback, and clients that log in to it."""

import json
import os
import queue
import re
import subprocess
import sys
import time
from contextlib import contextmanager
from pathlib import Path

from paho.mqtt.client import CallbackAPIVersion, Client, MQTTv5

from pratique_gateway.actions.change import Actor, perform
from pratique_gateway.broker.settings import BrokerSettings
from pratique_gateway.broker.supervisor import ShipBroker
from pratique_gateway.ship import Settings, Ship
from pratique_gateway.views.technician.fleet import accounts, node_kit

HOST = "127.0.0.1"
ROOT = "pratique/test/"
PASSWORD = "correct horse battery"
PATIENCE_S = 30


def new_ship(folder, *actions, name="test", **broker):
    settings = BrokerSettings(**{"listen": HOST, "port": 0, **broker})
    ship = Ship.create(folder, Settings(name=name, diseases=["covid19"], broker=settings))
    do(ship, *actions)
    return ship


def do(ship, *actions, now=None):
    perform(ship, actions, Actor("test"), now or int(time.time()))


def broker_of(ship, port=0):
    """The broker alone, with no gateway."""
    ship.broker.admit(ship.profiles, accounts(ship.db))
    return ShipBroker(ship.broker, port)


def eventually(look):
    give_up = time.monotonic() + PATIENCE_S
    while not (found := look()):
        assert time.monotonic() < give_up, "it never happened"
        time.sleep(0.02)
    return found


@contextmanager
def serving(ship, *options, **environment):
    """`pratique serve` as a process. `said` is its log so far."""
    command = [Path(sys.executable).with_name("pratique"), "serve", "--ship", ship.folder]
    command += ["--port", "0", *options]
    with subprocess.Popen(command, stderr=subprocess.PIPE, env=os.environ | environment) as process:
        os.set_blocking(process.stderr.fileno(), False)
        log = bytearray()

        def said():
            log.extend(process.stderr.read() or b"")
            return log.decode()

        try:
            eventually(lambda: "Serving" in said() or process.poll() is not None)
            assert process.poll() is None, said()
            process.said = said
            process.broker_pid = lambda: int(re.findall(r"process (\d+)", said())[-1])
            yield process
        finally:
            process.kill()


class Visitor:
    """MQTT 5, in which the broker says when it refuses a message. `refusal` is None if let in."""

    def __init__(self, ship, name, password=None, identifier="", will=None):
        if password is None and name is not None:
            is_user = ship.db.execute("SELECT 1 FROM users WHERE name = ?", (name,)).fetchone()
            password = (
                ship.broker.gateway_password()
                if name == "gateway"
                else (PASSWORD if is_user else node_kit(ship, name).settings["password"])
            )
        self.heard, self.dropped, self._answers = [], False, queue.Queue()
        client = self._client = Client(
            CallbackAPIVersion.VERSION2, identifier, protocol=MQTTv5, reconnect_on_failure=False
        )
        client.tls_set(str(ship.broker.path / "ca.pem"))
        if name is not None:
            client.username_pw_set(name, password)
        if will:
            client.will_set(ROOT + will, b'{"online":false}', retain=True)
        client.on_connect = client.on_publish = client.on_subscribe = self._answered
        client.on_message = lambda _, __, m: self.heard.append((m.topic, m.payload))
        client.on_disconnect = lambda *_: setattr(self, "dropped", True)
        client.connect(HOST, ship.broker.port)
        client.loop_start()
        answer = self._answers.get(timeout=PATIENCE_S)
        self.refusal = str(answer) if answer.is_failure else None

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self._client.disconnect()
        self._client.loop_stop()

    def _answered(self, _, __, ___, reason, ____):
        self._answers.put(reason)

    def listen(self, topic="#"):
        self._client.subscribe(topic)
        self._answers.get(timeout=PATIENCE_S)
        return self

    def say(self, topic, payload=b"{}", retain=False):
        """Whether the broker took it."""
        self._client.publish(ROOT + topic, payload, qos=1, retain=retain)
        return not self._answers.get(timeout=PATIENCE_S).is_failure

    def flood(self, topic, payload, times):
        for _ in range(times):
            self._client.publish(ROOT + topic, payload)

    def topics(self):
        return {topic.removeprefix(ROOT) for topic, _ in list(self.heard)}

    def payloads(self, topic):
        return [payload for heard, payload in list(self.heard) if heard == ROOT + topic]

    def alerts(self):
        return [json.loads(payload)["kind"] for payload in self.payloads("alerts")]


def is_let_in(ship, name, password=None):
    with Visitor(ship, name, password) as visitor:
        return visitor.refusal is None


def retained(ship, name, topic="#"):
    """The broker delivers what it holds before it answers the next request."""
    with Visitor(ship, name) as visitor:
        return visitor.listen(topic).listen("nothing").topics()
