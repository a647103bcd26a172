"""Who may log in."""

import sys
from typing import Annotated

import typer

from pratique_gateway.errors import InputError
from pratique_tools.cli.options import HERE, ShipOption, act, open_ship, parse_list
from pratique_tools.cli.output import JsonOption, print_json, print_table

app = typer.Typer(help="Who may log in, to the page and to the broker.", no_args_is_help=True)


@app.command()
def add(
    name: str,
    role: Annotated[list[str], typer.Option(help="bridge, medical or technician. Repeatable.")],
    folder: ShipOption = HERE,
) -> None:
    """Add a user. The password is asked for, or read from standard input."""
    from pratique_gateway.actions.change import ROLES
    from pratique_gateway.actions.users import AddUser, require_free_name
    from pratique_gateway.words import choose

    granted = [choose(given, ROLES, "role") for given in parse_list(role) or [""]]
    with open_ship(folder) as ship:
        require_free_name(ship.db, name)
        act(ship, AddUser, f"Added {name}.", name=name, granted=granted, password=new_password())


@app.command()
def password(name: str, folder: ShipOption = HERE) -> None:
    """Set a user's password, which ends their connections to the broker."""
    from pratique_gateway.actions.users import SetPassword

    with open_ship(folder) as ship:
        act(ship, SetPassword, f"{name} has a new password.", name=name, password=new_password())


@app.command()
def remove(name: str, folder: ShipOption = HERE) -> None:
    """Remove a user, which ends their connections to the broker."""
    from pratique_gateway.actions.users import RemoveUser

    with open_ship(folder) as ship:
        act(ship, RemoveUser, f"Removed {name}.", name=name)


@app.command("list")
def list_users(folder: ShipOption = HERE, as_json: JsonOption = False) -> None:
    """Every user, with their roles."""
    from pratique_gateway.store import users

    with open_ship(folder) as ship:
        found = users.everyone(ship.db).values()
    if as_json:
        print_json([{"name": user.name, "roles": user.roles} for user in found])
    else:
        print_table(["user", "roles"], ((user.name, ", ".join(user.roles)) for user in found))


def new_password() -> str:
    """Never an option, which the shell's history and the list of processes would show."""
    if sys.stdin.isatty():
        return str(typer.prompt("Password", hide_input=True, confirmation_prompt=True, err=True))
    try:
        line = sys.stdin.buffer.readline(4096).decode().rstrip("\r\n")
    except UnicodeDecodeError:
        raise InputError("The password is not UTF-8 text.") from None
    if not line:
        raise InputError("There is no password on standard input. Pipe one in, or use a terminal.")
    return line
