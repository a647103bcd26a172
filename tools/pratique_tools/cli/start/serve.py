"""Running a ship."""

from ipaddress import IPv4Address
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from pratique_gateway.errors import InputError
from pratique_tools.cli.options import HERE, ShipOption, open_ship, operator
from pratique_tools.cli.output import notices

if TYPE_CHECKING:
    from pratique_gateway.service import Service


def serve(
    folder: ShipOption = HERE,
    port: Annotated[
        int | None,
        typer.Option(min=0, max=65535, help="The page's. 0 picks a free one.", show_default="8470"),
    ] = None,
    listen: Annotated[
        str | None,
        typer.Option(
            metavar="ADDRESS",
            help="The page's. 0.0.0.0 opens it to the ship's network, over TLS.",
            show_default="127.0.0.1",
        ),
    ] = None,
    broker_port: Annotated[
        int | None,
        typer.Option(min=0, max=65535, help="0 picks a free one. Default: 8883, or the settings'."),
    ] = None,
    unit: Annotated[
        bool, typer.Option("--unit", help="Only print a systemd unit that runs this command.")
    ] = False,
    trust_clock: Annotated[
        bool,
        typer.Option(
            "--trust-clock", help="The system's clock is right, though records are later."
        ),
    ] = False,
    verbose: Annotated[
        bool, typer.Option("--verbose", help="Also log what Mosquitto says.")
    ] = False,
) -> None:
    """Run the gateway, the page and the ship's broker, until Ctrl-C or SIGTERM."""
    import logging
    import signal
    import sys

    from pratique_gateway import systemd
    from pratique_gateway.service import Service
    from pratique_gateway.web.part import DEFAULT_PORT, LOOPBACK, Page

    try:
        address = IPv4Address(listen or LOOPBACK)
    except ValueError:
        raise InputError(f"--listen takes an address such as 0.0.0.0, not {listen!r}.") from None
    with open_ship(folder) as ship:
        if unit:
            options = {"--port": port, "--listen": listen, "--broker-port": broker_port}
            given = [word for pair in options.items() if pair[1] is not None for word in pair]
            command = [Path(sys.argv[0]).absolute(), "serve", "--ship", folder.resolve(), *given]
            print(systemd.unit(command, folder.owner()), end="")
            return
        logging.basicConfig(format="%(asctime)s %(message)s", datefmt="%Y-%m-%d %H:%M:%S")
        logging.getLogger("pratique_gateway").setLevel("DEBUG" if verbose else "INFO")
        service = Service(ship, broker_port, operator() if trust_clock else None)
        for stop in (signal.SIGINT, signal.SIGTERM):
            signal.signal(stop, lambda *_: service.stop())
        with service:
            port = DEFAULT_PORT if port is None else port
            page = service.start(Page(ship, lambda: service.health, port, address))
            said = f"{_whereabouts(service)}\nThe page is at {page.address}"
            if page.setup_link:
                said += f"\nThere is no user yet. Make the first at {page.setup_link}"
            service.run(lambda: notices.print(said, soft_wrap=True))
    notices.print("Stopped.")


def _whereabouts(service: "Service") -> str:
    ship, (host, port) = service.ship, service.broker_address
    if service.broker is None:
        return f"Serving {ship.settings.name}, through the broker at {host}:{port} (MQTT over TLS)."
    return (
        f"Serving {ship.settings.name}. Its broker, process {service.broker.process.pid}, listens "
        f"on {ship.settings.broker.listen}:{port} (MQTT over TLS). Clients dial "
        f"{ship.broker.host}:{port}, and trust {ship.broker.path.resolve() / 'ca.pem'}"
    )
