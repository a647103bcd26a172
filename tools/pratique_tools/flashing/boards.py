"""Board files: what is wired to which pin. They go into the node's settings."""

from collections import Counter
from pathlib import Path
from typing import Annotated, Any, Literal, NamedTuple, Self

from pydantic import BaseModel, ConfigDict, Field, ValidationError, model_validator

import pratique_node
from pratique_core.records import SYMPTOM_NAMES
from pratique_gateway.errors import InputError
from pratique_gateway.toml import read_toml
from pratique_gateway.validation import in_words

_FOLDER = Path(pratique_node.__file__ or "").with_name("boards")
_BUTTONS = ("level", "temperature", *SYMPTOM_NAMES)

Gpio = Annotated[int, Field(ge=0, le=48)]


class Chip(NamedTuple):
    architecture: str
    #: In an Espressif image's header, or a UF2 file's family.
    image_id: int
    image_offset: int = 0


CHIPS = {
    "esp32": Chip("xtensawin", 0, 0x1000),
    "esp32c3": Chip("rv32imc", 5),
    "esp32s3": Chip("xtensawin", 9),
    "rp2040": Chip("armv6m", 0xE48BFF56),
}


class _Table(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid", strict=True)


class I2c(_Table):
    sda: Gpio
    scl: Gpio


class Uart(_Table):
    tx: Gpio
    rx: Gpio


class Battery(_Table):
    pin: Gpio
    #: The cell's voltage over the pin's.
    divider: float = Field(ge=1, le=20)
    #: High while the badge has outside power.
    charger_pin: Gpio


class Pad(_Table):
    """A checkpoint's switch and lamps."""

    switch: Gpio
    clear: Gpio
    refer: Gpio
    unknown: Gpio


class Board(_Table):
    chip: Literal["esp32", "esp32c3", "esp32s3", "rp2040"] | None = None
    signal_offset_db: int = Field(0, ge=-40, le=40)
    tx_power_dbm: int = Field(0, ge=-40, le=20)
    radio: str = Field("ble", pattern=r"^(ble|(hci|esp-at):[^@]+(@\d+)?)$")
    cpu_mhz: Literal[80, 160, 240] | None = None
    light_sleep: bool = False
    pause_radio_for_tls: bool = False
    led: Gpio | None = None
    buttons: dict[str, Gpio] = {}
    i2c: I2c | None = None
    uart: Uart | None = None
    battery: Battery | None = None
    pad: Pad | None = None

    @model_validator(mode="after")
    def _is_wired_soundly(self) -> Self:
        if unknown := [name for name in self.buttons if name not in _BUTTONS]:
            raise ValueError(f"no button is called {unknown[0]}; choose from {', '.join(_BUTTONS)}")
        if "temperature" in self.buttons and not self.i2c:
            raise ValueError("a temperature button needs [i2c], for the thermometer")
        if (self.chip, self.cpu_mhz) == ("esp32c3", 240):
            raise ValueError("an ESP32-C3 runs at 80 or 160 MHz")
        pins = Counter([self.led, *self.buttons.values()])
        for table in filter(None, (self.i2c, self.uart, self.battery, self.pad)):
            pins.update(table.model_dump(exclude={"divider"}).values())
        if twice := [pin for pin, uses in pins.items() if uses > 1]:
            raise ValueError(f"pin {twice[0]} is used twice")
        return self

    def settings(self) -> dict[str, Any]:
        return self.model_dump(exclude_defaults=True, exclude={"chip"})


def built_in_boards() -> list[str]:
    return sorted(path.stem for path in _FOLDER.glob("*.toml"))


def load_board(source: str) -> Board:
    """A built-in name, or a file."""
    path = _FOLDER / f"{source}.toml" if source in built_in_boards() else Path(source)
    try:
        return Board.model_validate(read_toml(path))
    except FileNotFoundError:
        raise InputError(
            f"{source} is neither a file nor one of {', '.join(built_in_boards())}."
        ) from None
    except ValidationError as error:
        first = error.errors()[0]
        cause = [".".join(map(str, first["loc"])), in_words(first)]
        raise InputError(f"{path}: {': '.join(filter(None, cause))}.") from error
    except OSError as error:
        raise InputError(f"{path}: {error.strerror}.") from error
