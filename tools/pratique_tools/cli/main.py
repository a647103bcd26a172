"""The entry point: gathers the commands, and turns expected failures into plain messages."""

import gc
import io
import os
import sqlite3
import sys
from typing import Any

import typer
from typer.core import TyperGroup

from pratique_gateway.errors import InputError, UnavailableError
from pratique_tools.cli.bridge import decisions, orders, report, silence
from pratique_tools.cli.models import bench, model, simulate, watchlist
from pratique_tools.cli.nodes import badge, checkpoint, configure, hardware, sensing
from pratique_tools.cli.sick_bay import contacts, exports, figures, people, record, tracing
from pratique_tools.cli.start import demo, imports, serve, ship
from pratique_tools.cli.upkeep import backup, doctor, erase, user

_PANELS = {
    "Start here": "demo init import serve",
    "Sick bay": "record person status rank plan trace contacts accuracy export merge",
    "Command": "report whatif drill order release orders phase intelligence declaration silence",
    "The ship": "set voyage clock user log undo redo grade backup restore doctor erase",
    "Nodes": "badge configure checkpoint compartments coverage node",
}


class _ByPanel(TyperGroup):
    """`--help` lists the commands by who uses them, and the rest last."""

    def __init__(self, **settings: Any) -> None:
        super().__init__(**settings)
        panels = {name: panel for panel, names in _PANELS.items() for name in names.split()}
        commands: dict[str, Any] = {name: self.commands[name] for name in [*panels, *self.commands]}
        for name, found in commands.items():
            found.rich_help_panel = panels.get(name, "Models and checks")
        self.commands = commands


app = typer.Typer(
    cls=_ByPanel,
    help="An outbreak monitor for ships and other closed communities.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
)
app.command()(demo.demo)
app.add_typer(ship.app)
app.command()(serve.serve)
badge.app.command()(hardware.flash)
badge.app.command()(hardware.check)
app.add_typer(badge.app, name="badge")
app.command()(hardware.node)
app.add_typer(user.app, name="user")
app.command("import")(imports.import_)
app.command()(exports.export)
app.add_typer(figures.app)
app.add_typer(record.app, name="record")
app.add_typer(orders.app)
app.add_typer(people.app)
app.add_typer(report.app)
app.add_typer(tracing.app)
app.add_typer(decisions.app)
app.command()(contacts.contacts)
app.command()(silence.silence)
app.command()(configure.configure)
app.add_typer(sensing.app)
app.add_typer(model.app, name="model")
app.add_typer(checkpoint.app, name="checkpoint")
app.add_typer(watchlist.app, name="watchlist")
app.add_typer(backup.app)
app.command()(doctor.doctor)
app.command()(erase.erase)
app.command()(simulate.simulate)
app.command()(bench.bench)


def _run() -> None:
    try:
        app()
    except sqlite3.DatabaseError as error:
        from pratique_gateway.store.database import explained

        raise explained(error, "SQLite") or error from None


def _prepare() -> None:
    if sys.argv[1:2] not in (["serve"], ["node"], ["demo"]):
        # A command is mostly the loading of libraries, among which a collection frees nothing.
        gc.set_threshold(20_000)
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")  # they spin, and our matrices are small
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="replace")  # for a terminal that lacks a letter


def main() -> None:
    _prepare()
    try:
        _run()
    except (InputError, UnavailableError) as error:
        print(f"pratique: {error}", file=sys.stderr)
        sys.exit(2 if isinstance(error, InputError) else 1)
    finally:
        gc.freeze()  # or the interpreter collects once more on its way out
