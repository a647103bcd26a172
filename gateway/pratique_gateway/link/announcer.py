"""Publishes each stored alert, and marks it so only once the broker has it."""

from paho.mqtt.client import MQTTMessageInfo

from pratique_core.topics import Topics
from pratique_gateway.clock import iso_time
from pratique_gateway.link.messages import encode
from pratique_gateway.link.mqtt import Link
from pratique_gateway.ship import Ship
from pratique_gateway.store import alerts
from pratique_gateway.store.database import writing

_MOST_UNDER_WAY = 1000  # MQTT has 65,535 numbers for them


class Announcer:
    def __init__(self, ship: Ship, link: Link) -> None:
        self._db, self._link = ship.db, link
        self._topic = Topics(ship.settings.name).alerts
        self._under_way: dict[str, MQTTMessageInfo] = {}

    def publish(self, alert: alerts.Alert) -> MQTTMessageInfo:
        time = iso_time(alert.time)
        body = {"id": alert.key, "kind": alert.kind, "time": time, "text": alert.text}
        if alert.withdraws:
            body["withdraws"] = alert.withdraws
        return self._link.deliver(self._topic, encode(body))

    def announce(self) -> None:
        self._under_way = {key: sent for key, sent in self._under_way.items() if not sent.rc}
        confirmed = [key for key, sent in self._under_way.items() if sent.is_published()]
        if confirmed:
            with writing(self._db):
                for key in confirmed:
                    alerts.set_published(self._db, key)
            for key in confirmed:
                del self._under_way[key]
        for alert in alerts.unpublished(self._db)[:_MOST_UNDER_WAY]:
            if alert.key not in self._under_way:
                self._under_way[alert.key] = self.publish(alert)
