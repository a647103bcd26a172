"""A ship's folder: its settings and its database."""

import fcntl
import json
import os
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Self

from pydantic import BaseModel, ConfigDict, Field, ValidationError

from pratique_gateway.broker.settings import BrokerSettings, ShoreSettings
from pratique_gateway.clock import ShipClock
from pratique_gateway.disease.course import Course
from pratique_gateway.disease.profile import Profile, built_in_names, load_profile
from pratique_gateway.errors import InputError
from pratique_gateway.store import changes
from pratique_gateway.store.database import create_database, open_database
from pratique_gateway.store.ledger import Ledger
from pratique_gateway.store.unfinished_restore import require_none
from pratique_gateway.toml import read_toml
from pratique_gateway.validation import in_words
from pratique_gateway.words import choose

if TYPE_CHECKING:
    from pratique_gateway.broker.folder import BrokerFolder

SETTINGS_FILE = "pratique.toml"
DATABASE_FILE = "pratique.db"

# Safe as one level of an MQTT topic.
Slug = Annotated[str, Field(pattern=r"^[A-Za-z0-9][A-Za-z0-9_-]{0,39}$")]


class Settings(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid")

    name: Slug
    #: Built-in names, or profiles in the ship's folder. The first is the default.
    diseases: list[str] = Field(min_length=1)
    broker: BrokerSettings = BrokerSettings()
    shore: ShoreSettings | None = None


class Ship:
    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.settings = read_settings(folder / SETTINGS_FILE)
        self.db = open_database(folder / DATABASE_FILE)
        self.ledger = Ledger(self.db)
        self._courses: dict[str, Course] = {}

    @classmethod
    def create(cls, folder: Path, settings: Settings) -> Self:
        require_none(folder, holds_ship=False)
        if (folder / SETTINGS_FILE).exists() or (folder / DATABASE_FILE).exists():
            raise InputError(f"{folder} already holds a ship.")
        try:
            folder.mkdir(mode=0o700, parents=True, exist_ok=True)
            create_database(folder / DATABASE_FILE)
        except OSError as error:
            raise InputError(f"{folder}: {error.strerror}.") from error
        values = settings.model_dump(mode="json", exclude_defaults=True)
        (folder / SETTINGS_FILE).write_text(_toml(values))
        return cls(folder)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.db.close()

    @cached_property
    def profiles(self) -> dict[str, Profile]:
        built_in = built_in_names()
        sources = (d if d in built_in else self.folder / d for d in self.settings.diseases)
        return {profile.name: profile for profile in map(load_profile, sources)}

    @cached_property
    def broker(self) -> "BrokerFolder":
        """A ship that has no keys yet is given them."""
        from pratique_gateway.broker.folder import BrokerFolder  # most commands need no TLS

        settings = self.settings
        folder = BrokerFolder(self.folder, settings.name, settings.broker, settings.shore)
        folder.create()
        return folder

    def profile(self, disease: str | None) -> Profile:
        """The named disease, or else the first that the ship watches."""
        if disease is None:
            return next(iter(self.profiles.values()))
        return self.profiles[choose(disease, self.profiles, "watched disease")]

    def course(self, profile: Profile) -> Course:
        if profile.name not in self._courses:
            self._courses[profile.name] = Course.from_profile(profile)
        return self._courses[profile.name]

    def clock(self) -> ShipClock:
        return ShipClock(changes.clock_settings(self.db))


class InUseError(InputError):
    pass


@contextmanager
def alone_in(folder: Path) -> Iterator[None]:
    """The folder itself is locked: that needs no free space, and a crash leaves nothing stale."""
    handle = os.open(folder, os.O_RDONLY)
    try:
        try:
            fcntl.flock(handle, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            raise InUseError(f"pratique serve is already running on {folder.resolve()}.") from None
        yield
    finally:
        os.close(handle)


def _toml(values: dict[str, object]) -> str:
    tables = {key: value for key, value in values.items() if isinstance(value, dict)}
    lines = [f"{key} = {json.dumps(value)}\n" for key, value in values.items() if key not in tables]
    return "".join(lines + [f"\n[{key}]\n{_toml(table)}" for key, table in tables.items()])


def read_settings(path: Path) -> Settings:
    require_none(path.parent, holds_ship=os.path.exists(path))
    try:
        return Settings(**read_toml(path))
    except (FileNotFoundError, NotADirectoryError):
        raise InputError(
            f"{path.parent.resolve()} holds no ship. Name one with --ship, or make one with init."
        ) from None
    except ValidationError as error:
        first = error.errors()[0]
        raise InputError(
            f"{path}: {'.'.join(map(str, first['loc']))}: {in_words(first)}."
        ) from error
    except OSError as error:
        raise InputError(f"{path}: {error.strerror}.") from error
