"""Whom and what a change concerned, read from the rows that it wrote.

Nothing is stored for the purpose, so an erasure leaves no name in the log.
"""

from itertools import chain

from pratique_gateway.store import tables
from pratique_gateway.store.database import Database
from pratique_gateway.store.undoing import PERSONAL, touched

#: An import may have a million rows, and its line in the log reads only so many of each kind.
MOST_READ = 50

_DATE = "date(day * 86400, 'unixepoch')"
_NODE = "(SELECT name FROM nodes WHERE nodes.id = node)"
#: For a kind of fact, an SQL expression that words one row and names nobody.
_FACTS = {
    tables.ILLNESSES: "disease",
    tables.TESTS: "disease || ' test ' || result",
    tables.OUTCOMES: "outcome",
    tables.ORDERS: "replace(kind, '_', ' ') || ' for ' || disease",
    tables.COUNTS: "disease",
    tables.VOYAGES: f"trim(name || ' from ' || {_DATE})",
    tables.NIL_RETURNS: _DATE,
    tables.POPULATIONS: "people || ' ' || coalesce(grouping, 'people')",
    tables.PREFERENCES: """replace(name, '_', ' ') || ' '
        || coalesce(nullif(json_extract(value, '$'), '{}'), 'not set')""",
    tables.PHASE_CHANGES: "phase",
    tables.GRADES: "'change ' || graded || ' as ' || grade",
    tables.INTELLIGENCE: "place",
}
_OTHERS = {
    "nodes": "name",
    **dict.fromkeys(["assignments", "revocations", "node_settings", "gangways", "stations"], _NODE),
    "clock_settings": "printf('UTC%+g', utc_offset_s / 3600.0)",
    "acknowledgements": "(SELECT rtrim(text, '.') FROM alerts WHERE key = alert)",
    "(SELECT id AS change, user FROM changes)": "user",
}


def people(db: Database, change: int) -> list[int]:
    """The first `MOST_READ`, and one more if there are more."""
    queries = [f"SELECT person FROM ({touched(table)})" for table in PERSONAL] + [
        f"SELECT {column} FROM {name} WHERE change = :change"
        for name, column in [
            ("merges", "duplicate"),
            ("merges", "survivor"),
            ("assignments", "person"),
        ]
    ]
    query = f"SELECT DISTINCT person FROM ({' UNION ALL '.join(queries)}) WHERE person NOTNULL"
    return [who for (who,) in db.execute(f"{query} LIMIT {MOST_READ + 1}", {"change": change})]


def things(db: Database, change: int) -> list[str]:
    """Results, orders, settings, nodes and the like. A cancelled voyage is named too."""
    written = {table.name: words for table, words in _FACTS.items()} | _OTHERS
    queries = [
        f"SELECT {words} FROM {name} WHERE change = :change" for name, words in written.items()
    ]
    queries.append(f"SELECT {_FACTS[tables.VOYAGES]} FROM ({touched(tables.VOYAGES)})")
    query = " UNION ALL ".join(f"SELECT * FROM ({each} LIMIT {MOST_READ + 1})" for each in queries)
    return list(dict.fromkeys(filter(None, chain(*db.execute(query, {"change": change})))))
