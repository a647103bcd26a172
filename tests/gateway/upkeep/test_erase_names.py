"""Which words of other people's records an erasure takes for the person's name."""

import re

import pytest

from pratique_gateway.actions.crew import Embark, details_text
from pratique_gateway.store import personal_data
from pratique_gateway.store.tables import TABLES, FreeText
from pratique_gateway.upkeep.erasure.erase import Erase
from pratique_gateway.upkeep.erasure.mentions import Mentions
from pratique_gateway.upkeep.erasure.names import bearers
from remains import on_disk

OTHERS = ["Ola Berg", "Maria D'Angelo", "Jo Müller", "王伟明"]
# Their name's cells; then a text, with what is to go between braces.
CASES = [
    ({"Surname": "Okonkwo", "First name": "Ola"}, "met {Okonkwo}; Ola Berg; Ola; {okonkwo}.csv"),
    ({"Name": "OKONKWO, Ada"}, "{Ada Okonkwo}, Mrs {Okonkwo}'s son, d'{Okonkwo}, Okonkwos"),
    ({"Passenger Last Name": "Berg", "Given name(s)": "Zed"}, "{Berg, Zed} and Berg and {ZedBerg}"),
    (
        {"Name of patient": "Seán O'Brien"},
        "{O\u2019Brien}, then {OBrien}'s, then O {Brien} or {sean}",
    ),
    ({"name": "Sean OBrien"}, "with {O'Brien}'s wife"),
    ({"Apellidos": "Núñez-Peña", "Nombre": "Maria"}, "{NUNEZ} or {Pen\u0303a}, not Maria"),
    ({"Nom": "Nunez"}, "cabine de {Núñez}"),
    ({"name": "Åse Sørensen"}, "{Soerensen} or {Sorensen}"),
    ({"name": "Angelo Mueller"}, "{Mueller} or {Angelo}, not D'Angelo or Müller"),
    ({"name": "Dr Will van der Ward"}, "Mr {Ward} says he will go by van to the ward, says the Dr"),
    ({"name": "Tom Cook"}, "Cook"),
    ({"name": "Li Ng"}, "{Ng} has an NG tube"),
    ({"name": "王伟"}, "接触了{王伟}和王伟明"),
    ({"name": "Ola Berg"}, "Ola Berg"),
    ({"name": "Guest 12", "Ship name": "Argo"}, "12 days on the Argo"),
]


@pytest.mark.parametrize(("cells", "marked"), CASES)
def test_a_word_that_only_they_bear_goes_and_no_other(bench, cells, marked):
    db, query = bench.ship.db, "INSERT INTO details (change, person, source, details) VALUES "
    text = marked.replace("{", "").replace("}", "")
    rows = [(1, cells), *((2, {"name": name}) for name in OTHERS), (3, {"notes": text})]
    db.executemany(query + "(1, ?, 'roster', ?)", [(who, details_text(row)) for who, row in rows])
    Mentions(db, {1: "ann"}, bearers(db)).strike_out()
    *_, (_, left) = personal_data.all_details(db, [3])
    assert left == {"notes": re.sub(r"{.*?}", "[erased]", marked)}


def test_their_surname_goes_from_every_column_that_is_declared_free_text(bench):
    db = bench.ship.db
    bench.do(Embark(people=["zed"]))
    db.execute("""UPDATE details SET details = '{"Surname": "Okonkwo"}' WHERE person = 4""")
    declared = [(table.name, column) for table in TABLES for column in table.columns_of(FreeText)]
    assert ("moves", "place") in declared
    for table, column in declared:
        needed = db.execute('SELECT name FROM pragma_table_info(?) WHERE "notnull"', (table,))
        row = {name: 1 for (name,) in needed} | {column: "with Okonkwo"}
        names, marks = ", ".join(row), ", ".join("?" * len(row))
        db.execute(f"INSERT INTO {table} ({names}) VALUES ({marks})", list(row.values()))
    bench.do(Erase(person="zed"))
    for table, column in declared:
        assert ("with [erased]",) in db.execute(f"SELECT {column} FROM {table}").fetchall()
    assert b"Okonkwo" not in on_disk(bench.ship.folder)


def test_their_rows_go_from_a_table_that_a_later_schema_adds(bench):
    db = bench.ship.db
    db.executescript("CREATE TABLE later (person); INSERT INTO later VALUES (1), (2)")
    bench.do(Erase(person="ann"))
    assert db.execute("SELECT person FROM later").fetchall() == [(2,)]
