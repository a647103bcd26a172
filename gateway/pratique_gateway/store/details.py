"""Where people's details came from."""

import json
from collections import defaultdict
from collections.abc import Iterable

from pratique_gateway.store.database import Database


def given_by_lists(db: Database, people: Iterable[int]) -> dict[int, set[str]]:
    """For each, the headings whose value came from a list other than a roster, and not by hand."""
    query = """SELECT person, details, summary LIKE 'import %' AND summary NOT LIKE 'import roster%'
               FROM details JOIN changes ON changes.id = change
               WHERE person IN (SELECT value FROM json_each(?)) AND change NOT IN undone
               ORDER BY details.id"""
    found: dict[int, set[str]] = defaultdict(set)
    before: dict[int, dict[str, str]] = {}
    for person, text, is_list in db.execute(query, (json.dumps(list(people)),)):
        details, old = json.loads(text), before.get(person, {})
        changed = {heading for heading, value in details.items() if old.get(heading) != value}
        found[person] = found[person] | changed if is_list else found[person] - changed
        before[person] = details
    return found
