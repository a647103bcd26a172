"""The log of changes, each with whom and what it concerned."""

from pratique_gateway.clock import iso_time
from pratique_gateway.counts.document import Document
from pratique_gateway.history.people import codes_of
from pratique_gateway.prose import listed
from pratique_gateway.ship import Ship
from pratique_gateway.store import changes, subjects, undoing
from pratique_gateway.store.changes import Change
from pratique_gateway.store.database import reading

_NAMED_OF_MANY = 3


def log_lines(ship: Ship, limit: int, skip: int = 0, role: str | None = None) -> list[Document]:
    """Newest first. For a role, only its changes. The technician's give wearers' ids."""
    with reading(ship.db):
        return [_line(ship, change, role) for change in changes.log(ship.db, limit, skip, role)]


def _line(ship: Ship, change: Change, role: str | None) -> Document:
    is_plain = change.takes_back is None
    return {
        "id": change.id,
        "time": iso_time(change.time),
        "actor": change.actor,
        "summary": change.summary,
        "about": about(ship, change, names_people=role != "bridge"),
        "people": [] if role or not is_plain else _people(ship, change.id)[: subjects.MOST_READ],
        "undone": change.undone,
        "roles": change.roles,
        "can_be_undone": undoing.is_open_to_undo(ship.db, change),
        "can_be_redone": is_plain and undoing.last_undoing(ship.db, change.id) is not None,
    }


def about(ship: Ship, change: Change, names_people: bool) -> str:
    """As `covid19 test positive: A1 and A2`. For an undo or a redo, the change that it is of."""
    whom = _brief(_people(ship, change.id)) if names_people else ""
    if change.takes_back is None:
        return ": ".join(filter(None, [_brief(subjects.things(ship.db, change.id)), whom]))
    target = changes.numbered(ship.db, [change.takes_back])[change.takes_back]
    if target.takes_back is not None:
        return about(ship, target, names_people)
    if change.is_partial and whom:
        return f"change {target.id} ({target.summary}) for {whom}"
    return described(ship, target, names_people)


def described(ship: Ship, change: Change, names_people: bool) -> str:
    """As `change 7 (embark: A1 and A2)`."""
    words = filter(None, [change.summary, about(ship, change, names_people)])
    return f"change {change.id} ({': '.join(words)})"


def _people(ship: Ship, change: int) -> list[str]:
    if not (people := subjects.people(ship.db, change)):
        return []
    codes = codes_of(ship, people)
    return [codes[who] for who in people]


def _brief(names: list[str]) -> str:
    if len(names) > subjects.MOST_READ:
        return f"{', '.join(names[:_NAMED_OF_MANY])} and many more"
    return listed(names) if names else ""
