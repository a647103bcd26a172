"""The `broker` folder of a ship: keys, accounts and mosquitto.conf. No path in it is absolute."""

import json
import os
import secrets
import ssl
import tempfile
from collections.abc import Iterable
from contextlib import suppress
from datetime import datetime
from pathlib import Path

from pratique_core.topics import Topics
from pratique_gateway.broker import access, certificates
from pratique_gateway.broker.certificates import Identity
from pratique_gateway.broker.process import COMMON_SETTINGS, CONFIG_FILE
from pratique_gateway.broker.settings import BrokerSettings, ShoreSettings
from pratique_gateway.errors import InputError

_SETTINGS = """\
certfile broker.pem
keyfile broker.key
tls_version tlsv1.2
# So that no client can throw another off by taking its identifier.
use_username_as_clientid true
max_connections -1
allow_anonymous false
password_file passwords
acl_file acl
persistent_client_expiration 1d
"""


class BrokerFolder:
    def __init__(
        self, ship_folder: Path, ship: str, settings: BrokerSettings, shore: ShoreSettings | None
    ) -> None:
        self.path = ship_folder / "broker"
        self.settings = settings
        self._ship, self._shore = ship, shore
        self._root = Topics(ship).root

    def create(self) -> None:
        """Make the ship's authority. One that exists is never replaced: nodes depend on it."""
        if self.path.exists():
            return
        draft = Path(tempfile.mkdtemp(dir=self.path.parent, prefix=".broker-"))
        authority = certificates.new_authority(self._ship)
        _write(draft / "ca.key", authority.key_pem)
        _write(draft / "ca.pem", authority.certificate_pem)
        _write(draft / "gateway.password", secrets.token_hex(16).encode())
        _write(draft / "crew.key", secrets.token_hex(16).encode())
        draft.rename(self.path)

    def configure(self, port: int) -> None:
        """Write mosquitto.conf, and a certificate for the names that this machine has now."""
        self.certify_broker()
        config = (
            "# Written by pratique from pratique.toml. Run Mosquitto from this folder.\n"
            f"listener {port} {self.settings.listen}\n{_SETTINGS}{COMMON_SETTINGS}"
        )
        _write(self.path / CONFIG_FILE, (config + self._shore_bridge()).encode())

    def certify_broker(self) -> bool:
        """Keep broker.pem fit for this machine's names and addresses. True if it had to change."""
        return self._save("broker", self._old_and_due_identity()[1])

    def certify_page(self, hosts: Iterable[str], now: datetime) -> bool:
        """Keep page.pem and page.key fit for browsers. True if they had to change."""
        due = certificates.page_identity(self._authority(), hosts, self._old("page"), now)
        return self._save("page", due)

    def check_keys(self) -> None:
        """Raises InputError for one that cannot be made again."""
        self._old_and_due_identity()
        self.gateway_password()
        self.crew_key()

    def is_certified(self) -> bool:
        """Whether the broker's certificate is the one that `configure` would keep."""
        old, due = self._old_and_due_identity()
        return old is due

    def admit(self, diseases: Iterable[str], accounts: Iterable[access.Account]) -> bool:
        """Let in the gateway and these, and nobody else. True if that is a change."""
        password = access.hash_random_password(self.gateway_password())
        everyone = [access.Account(access.GATEWAY, password, (access.GATEWAY,)), *accounts]
        rules = access.access_list(self._root, diseases, everyone)
        changed = _write(self.path / "acl", rules.encode())
        return _write(self.path / "passwords", access.password_file(everyone).encode()) or changed

    def gateway_password(self) -> str:
        return self._secret("gateway.password")

    def crew_key(self) -> str:
        """What every node of the ship seals its adverts with."""
        return self._secret("crew.key")

    def authority_der(self) -> bytes:
        try:
            return certificates.to_der(self._read("ca.pem"))
        except ValueError as error:
            raise self._damaged("ca.pem", "it is damaged") from error

    def client_context(self) -> ssl.SSLContext:
        context = ssl.create_default_context(cadata=self.authority_der())
        context.check_hostname = False  # the authority signs only for the ship's own gateway
        return context

    @property
    def host(self) -> str:
        """Where nodes should look for the broker."""
        settings = self.settings
        if named := settings.host or next(iter(settings.names), None):
            return named
        everywhere = settings.listen.is_unspecified
        return certificates.own_addresses()[0] if everywhere else str(settings.listen)

    @property
    def port(self) -> int:
        """Where the broker last listened, unless the setting has changed since."""
        with suppress(OSError, ValueError, TypeError, KeyError):
            return int(json.loads((self.path / "port.json").read_bytes())[str(self.settings.port)])
        return self.settings.port

    def remember_port(self, port: int) -> None:
        _write(self.path / "port.json", json.dumps({self.settings.port: port}).encode())

    def _shore_bridge(self) -> str:
        if (shore := self._shore) is None:
            return ""
        try:
            authority = (self.path.parent / shore.ca).read_bytes()
            secret = (self.path.parent / shore.password_file).read_text(errors="replace").strip()
            certificates.to_der(authority)
        except OSError as error:
            raise InputError(f"{error.filename}, named in [shore]: {error.strerror}.") from error
        except ValueError as error:
            raise InputError(f"{shore.ca}, named in [shore], is not a PEM certificate.") from error
        if not secret or not secret.isprintable():
            raise InputError(f"{shore.password_file} must hold a password, on one line.")
        _write(self.path / "shore-ca.pem", authority)
        lines = [
            "connection shore",
            f"address {shore.host}:{shore.port}",
            "bridge_cafile shore-ca.pem",
            f"remote_clientid pratique-{self._ship}",
            f"remote_username {shore.username}",
            f"remote_password {secret}",
            "cleansession false",  # alerts queue up while the link is down
            "restart_timeout 1 30",
            "notifications false",
            "try_private false",
            *(f"topic {self._root}{topic} out 1" for topic in access.AGGREGATES),
        ]
        return "\n".join(["", *lines, ""])

    def _old_and_due_identity(self) -> tuple[Identity | None, Identity]:
        hosts = [
            *self.settings.names,
            *filter(None, [self.settings.host]),
            *certificates.own_hosts(),
            *([] if self.settings.listen.is_unspecified else [str(self.settings.listen)]),
        ]
        old = self._old("broker")
        return old, certificates.broker_identity(self._authority(), hosts, old)

    def _authority(self) -> Identity:
        try:
            return self._identity("ca")
        except ValueError as error:
            raise self._damaged("ca.key or ca.pem", "it is damaged") from error

    def _old(self, name: str) -> Identity | None:
        """One that is missing or damaged can be made again."""
        with suppress(InputError, ValueError):
            return self._identity(name)
        return None

    def _save(self, name: str, identity: Identity) -> bool:
        _write(self.path / f"{name}.key", identity.key_pem)
        return _write(self.path / f"{name}.pem", identity.certificate_pem)

    def _identity(self, name: str) -> Identity:
        return Identity.load(self._read(f"{name}.key"), self._read(f"{name}.pem"))

    def _secret(self, name: str) -> str:
        if secret := self._read(name).decode(errors="replace").strip():
            return secret
        raise self._damaged(name, "it is empty")

    def _read(self, name: str) -> bytes:
        try:
            return (self.path / name).read_bytes()
        except OSError as error:
            raise self._damaged(name, error.strerror) from error

    def _damaged(self, name: str, cause: str | None) -> InputError:
        return InputError(f"{self.path / name}: {cause}. Restore it from a backup.")


def _write(path: Path, content: bytes) -> bool:
    """All or nothing, for its owner alone. False if it was so already, which needs no space."""
    with suppress(FileNotFoundError):
        if path.read_bytes() == content:
            path.chmod(0o600)  # a copied folder may have lost its permissions
            return False
    draft = path.with_name(path.name + ".new")
    with open(draft, "wb", opener=lambda name, flags: os.open(name, flags, 0o600)) as file:
        file.write(content)
        file.flush()
        os.fsync(file.fileno())
    draft.replace(path)
    return True
