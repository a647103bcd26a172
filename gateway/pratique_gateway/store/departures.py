"""When each person left for good, so that reading a voyage need not read the earlier ones."""

import json
from collections.abc import Iterable

from pratique_gateway.store.database import Database

_UPDATE = "UPDATE people SET gone_by = (SELECT day FROM departures WHERE person = people.id)"


def refresh(db: Database, people: Iterable[int]) -> None:
    """Call it when their stays have changed."""
    listed = json.dumps(list(people))
    db.execute(f"{_UPDATE} WHERE id IN (SELECT value FROM json_each(?))", (listed,))


def refresh_after(db: Database, change: int) -> None:
    """For those whose stays this change wrote or retracted. Call it when it is undone."""
    db.execute(
        f"""{_UPDATE} WHERE id IN (SELECT person FROM stays WHERE change = :change OR id IN
                (SELECT fact FROM retractions WHERE kind = 'stays' AND change = :change))""",
        {"change": change},
    )


def still_there(db: Database, day: int) -> list[int]:
    """Those who can be on a voyage that starts on `day` or later."""
    query = "SELECT json_group_array(id) FROM people WHERE gone_by IS NULL OR gone_by > ?"
    return json.loads(db.execute(query, (day,)).fetchone()[0])
