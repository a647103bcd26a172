"""MQTT topic names. docs/integrating/asyncapi.yaml describes what each one carries."""

from binascii import crc32

# From a node.
RECORDS = "records"
STATE = "state"
ONLINE = "online"
# To a node.
ACK = "ack"
TIME = "time"
CONFIG = "config"
BELIEF = "belief"
MODEL = "model"
# From a checkpoint, and to it.
SCORES = "scores"
ANSWER = "answer"


def model_name(blob: "bytes | memoryview") -> str:
    """What briefings and states call the model that stands on a `model` topic."""
    return f"{crc32(blob):08x}"


class Topics:
    """One ship's topics."""

    def __init__(self, ship: str) -> None:
        self.root = "pratique/" + ship + "/"
        self.gateway_online = self.root + "gateway/online"
        self.alerts = self.root + "alerts"
        self._nodes = self.root + "node/"

    def crew(self, disease: str) -> str:
        return self.root + "crew/" + disease

    def node(self, node: str, channel: str, disease: str = "") -> str:
        return self._nodes + node + "/" + channel + ("/" + disease if disease else "")

    def checkpoint(self, node: str, channel: str) -> str:
        return self.root + "checkpoint/" + node + "/" + channel

    def split_node(self, topic: str) -> tuple[str, str, str]:
        """The inverse of `node`, or ValueError."""
        parts = topic[len(self._nodes) :].split("/")
        if not topic.startswith(self._nodes) or not 2 <= len(parts) <= 3:
            raise ValueError("not a node's topic")
        return parts[0], parts[1], parts[2] if len(parts) == 3 else ""
