"""Carries the made-up nodes' traffic: on one connection for them all, or on one each."""

import asyncio
import socket
import ssl
import time
from collections.abc import Iterable
from dataclasses import dataclass
from unittest.mock import patch

from pratique_core import topics
from pratique_gateway.broker.access import node_password
from pratique_gateway.errors import UnavailableError
from pratique_gateway.link.messages import Message
from pratique_node import mqtt
from pratique_tools.bench.voyage.fleet import Fleet
from pratique_tools.bench.voyage.gateway import HOST, PATIENCE_S, Served

_READ_BYTES, _NODE_BUFFER_BYTES = 1 << 20, 4096
_NODE_PATIENCE_S = 30  # as a real node's, for an answer
_RETRY_S = 2
# One thread does every node's side. With more under way, nodes would time out on its account.
_HANDSHAKES_AT_ONCE = 250


class Relay:
    """Speaks for every node, so it needs a broker that lets anyone publish anything."""

    def __init__(self, port: int, fleet: Fleet) -> None:
        self._client = mqtt.Client("relay", [fleet.topics.node("+", topics.ACK)], ("relay", b""), 0)
        self._client.open(0)
        self._not_ours = {fleet.topics.node(fleet.names[n], topics.ACK) for n in fleet.real}
        self._socket = socket.create_connection((HOST, port), PATIENCE_S)
        self._unacknowledged = 0

    def close(self) -> None:
        self._socket.close()

    def send(self, messages: Iterable[Message], batches: int) -> None:
        for message in messages:
            self._client.publish(*message)
        self._socket.settimeout(PATIENCE_S)
        self._socket.sendall(self._client.take_output())
        self._unacknowledged += batches

    def wait(self, served: Served) -> None:
        self._socket.settimeout(1)
        for _ in served.patiently("acknowledgements"):
            if not self._unacknowledged:
                return
            try:
                heard = self._client.receive(0, self._socket.recv(_READ_BYTES))
            except TimeoutError:
                continue
            self._unacknowledged -= sum(topic not in self._not_ours for topic, _ in heard)


@dataclass
class Storm:
    """Every node dials the ship's broker at once, and keeps its connection until all are done."""

    fleet: Fleet
    served: Served
    tls: ssl.SSLContext
    connections: int = 0
    retries: int = 0
    all_connected_s: float = 0
    all_acknowledged_s: float = 0

    def run(self, backlogs: list[list[Message]]) -> None:
        self._began, self._dialling = time.monotonic(), asyncio.Semaphore(_HANDSHAKES_AT_ONCE)
        try:
            # asyncio would give each connection a buffer of 256 KB.
            with patch("asyncio.sslproto.SSLProtocol.max_size", _NODE_BUFFER_BYTES):
                asyncio.run(asyncio.wait_for(self._rage(backlogs), PATIENCE_S))
        except TimeoutError:
            left = sum(map(bool, backlogs))
            raise UnavailableError(f"{left} nodes had a backlog after {PATIENCE_S} s.") from None

    async def _rage(self, backlogs: list[list[Message]]) -> None:
        lines = await asyncio.gather(*map(self._deliver, range(len(backlogs)), backlogs))
        self.all_acknowledged_s = time.monotonic() - self._began
        self.connections = sum(not writer.is_closing() for _, writer in lines)
        for node, (client, writer) in enumerate(lines):
            client.publish(*self.fleet.hail(node, self.served.now(), asleep=True))
            client.disconnect()
            writer.write(client.take_output())
            writer.close()
        await asyncio.gather(*(w.wait_closed() for _, w in lines), return_exceptions=True)

    async def _deliver(
        self, node: int, backlog: list[Message]
    ) -> tuple[mqtt.Client, asyncio.StreamWriter]:
        name, topic = self.fleet.names[node], self.fleet.topics.node
        wanted = [topic(name, channel) for channel in (topics.ACK, topics.TIME, topics.CONFIG)]
        client = mqtt.Client(
            name,
            [*wanted, topic(name, topics.BELIEF, "+")],
            (topic(name, topics.ONLINE), b'{"online":false}'),
            PATIENCE_S,
            name,
            node_password(self.fleet.boots[node].secret),
        )
        while True:  # until `run` gives up
            try:
                return client, await self._report(node, client, backlog)
            except OSError:
                self.retries += 1
                await asyncio.sleep(_RETRY_S)

    async def _report(
        self, node: int, client: mqtt.Client, backlog: list[Message]
    ) -> asyncio.StreamWriter:
        async with self._dialling, asyncio.timeout(_NODE_PATIENCE_S):
            reader, writer = await asyncio.open_connection(
                HOST, self.served.broker_port, ssl=self.tls
            )
        self.all_connected_s = time.monotonic() - self._began

        async def ask(message: Message, channel: str) -> None:
            client.publish(*message)
            writer.write(client.take_output())
            async with asyncio.timeout(_NODE_PATIENCE_S):
                while data := await reader.read(_READ_BYTES):
                    if any(topic.endswith(channel) for topic, _ in client.receive(0, data)):
                        return
            raise ConnectionResetError

        try:
            client.open(0)
            await ask(self.fleet.hail(node, self.served.now(), asleep=False), topics.TIME)
            client.publish(*self.fleet.state(node, self.served.now()))
            while backlog:
                await ask(backlog[0], topics.ACK)
                del backlog[0]
        except BaseException:
            writer.transport.abort()
            raise
        return writer
