"""What the sick bay is shown. All of it is about people."""

import re

import polars as pl

from pratique_core.levels import LEVELS, level_of
from pratique_gateway.clock import iso_time
from pratique_gateway.counts.contacts import person_summary
from pratique_gateway.counts.document import Document
from pratique_gateway.counts.status import status
from pratique_gateway.counts.stored_estimate import latest
from pratique_gateway.disease.cases import relevant_symptoms
from pratique_gateway.disease.profile import Profile
from pratique_gateway.disease.symptoms import symptoms_text, to_names
from pratique_gateway.files.values import each_distinct
from pratique_gateway.history.command import preferences
from pratique_gateway.history.history import History
from pratique_gateway.history.people import People, codes_of, person_called
from pratique_gateway.history.records import Records
from pratique_gateway.ship import Ship
from pratique_gateway.store import access_log, change_stamps
from pratique_gateway.store.database import reading
from pratique_gateway.views.bridge.situation import alert_list, warnings
from pratique_gateway.views.housekeeping import first_steps
from pratique_gateway.views.paging import PAGE_ROWS, paging
from pratique_gateway.views.sick_bay.orders import order_list
from pratique_gateway.views.sick_bay.passages import BREACH_DAYS, breaches, list_checkpoints
from pratique_gateway.views.sick_bay.timeline import personal_record
from pratique_gateway.vocabulary.names import name_words, searchable

CONTACT_DAYS = 14
_NAME_LIKE = r"[\w\s\u0300-\u036f'`\xb4\u2018\u2019\u02bc.,-]+"
_BREACHES_TODAY = 5
_LISTED = ("name", "cabin", "work_centre")
_ESTIMATED = pl.Schema(
    [
        ("person", pl.Int64()),
        ("probability", pl.Float64()),
        ("test_turn", pl.Int64()),
        ("reasons", pl.List(pl.String)),
    ]
)

person = pl.col("person")


def today(ship: Ship, profile: Profile, now: int, page: int) -> Document:
    """The test list drops whoever has been sampled or isolated since it was drawn up."""
    with reading(ship.db):
        history, everyone = History.at(ship, now), _everyone(ship, profile, now)
        day = history.day
        tested = history.tests(profile).filter(day=day)["person"].implode()
        waiting = everyone.filter(
            "aboard", ~person.is_in(tested), pl.col("order").ne_missing("isolation")
        )
        to_test = waiting.drop_nulls("test_turn").sort("test_turn")
        reported = (
            history.records.symptoms.filter(pl.col("symptoms") > 0, day=day)
            .group_by("person")
            .agg(pl.col("symptoms").bitwise_or(), pl.max("centidegrees"))
            .join(everyone, on="person")
            .sort("is_case", "order", "id")  # those whom nobody has seen to come first
        )
        rows, place = paging(len(to_test), page)
        return {
            "computed": iso_time(now),
            "status": status(ship, profile, day, now),
            "tests_per_day": preferences(ship).daily_tests(int(everyone["aboard"].sum())),
            "to_test": place | {"rows": _lines(to_test[rows])},
            "reported": [
                line | {"text": symptoms_text(line["symptoms"], line["centidegrees"])}
                for line in _lines(reported.head(PAGE_ROWS))
            ],
            "confined": everyone["order"].count(),
            "due": int(everyone["is_due"].sum()),
            "breaches": breaches(ship, now, 1, _BREACHES_TODAY),
            "words": _usual_words(profile),
            "alerts": alert_list(ship),
            "warnings": warnings(ship, now),
            "steps": first_steps(ship, now),
            **_estimated(ship, profile),
        }


def people(ship: Ship, profile: Profile, now: int, search: str, page: int) -> Document:
    """The likeliest first. Every word of `search` must be in the id, name, cabin or work centre."""
    with reading(ship.db):
        found = _searched(_everyone(ship, profile, now), search)
        if search.strip() and found.is_empty():  # perhaps they were on an earlier voyage
            everyone = People.of(Records.since(ship, None))
            found = _searched(_described(everyone, ship, profile, now), search)
        rows, place = paging(len(found), page)
        return place | {"rows": _lines(found[rows]), **_estimated(ship, profile)}


def _searched(rows: pl.DataFrame, search: str) -> pl.DataFrame:
    """Titles, accents and punctuation make no difference, in the search or in the lists."""
    if not search.strip():
        return rows
    text = pl.concat_str("id", *_LISTED, separator=" ", ignore_nulls=True)
    texts = rows.select(text).to_series()
    spelt = each_distinct(texts, lambda each: searchable(each).replace("-", ""), pl.String)
    typed = [texts.str.to_lowercase().str.contains(w, literal=True) for w in search.lower().split()]
    words = name_words(search) if re.fullmatch(_NAME_LIKE, search) else ()
    named = [spelt.str.contains(word, literal=True) for word in words]
    return rows.filter(pl.all_horizontal(typed) | pl.all_horizontal(named or [False]))


def confined(ship: Ship, now: int, page: int) -> Document:
    """Isolation and quarantine for every disease, those due first. Each risk is of its order's."""
    with reading(ship.db):
        orders = [order for order in order_list(ship, now) if order["id"] is not None]
        rows, place = paging(len(orders), page)
        shown = pl.col("id").is_in([order["id"] for order in orders[rows]])
        lines = {
            (disease, line["id"]): line
            for disease in {order["disease"] for order in orders[rows]}
            for line in _lines(_everyone(ship, ship.profiles[disease], now).filter(shown))
        }
    return place | {
        "computed": iso_time(now),
        "people": len({order["id"] for order in orders}),
        "due": sum(order["is_due"] for order in orders),
        "has_checkpoints": bool(list_checkpoints(ship, now)),
        "breach_days": BREACH_DAYS,
        "breaches": breaches(ship, now, limit=PAGE_ROWS),
        "rows": [
            order | {"person": lines[order["disease"], order["id"]]} for order in orders[rows]
        ],
    }


def person_file(ship: Ship, profile: Profile, now: int, code: str, page: int) -> Document:
    with reading(ship.db):
        who, day = person_called(ship, code), ship.clock().day(now)
        met = person_summary(ship, code, day - CONTACT_DAYS + 1, day)
        rows, place = paging(met["people"], page)
        everyone, shown = _everyone(ship, profile, now), met["contacts"][rows]
        others = everyone.filter(pl.col("id").is_in([contact["id"] for contact in shown]))
        if who not in everyone["person"]:
            everyone = _described(People.of(Records.of(ship, [who])), ship, profile, now)
        lines = {line["id"]: line for line in _lines(others)}
        return {
            "computed": iso_time(now),
            "person": _lines(everyone.filter(person=who))[0],
            "record": personal_record(ship, code),
            "words": [*_usual_words(profile), "release", "recovered", "hospitalised"],
            "contact_days": CONTACT_DAYS,
            "contacts": place | {"rows": [c | {"person": lines.get(c["id"])} for c in shown]},
            "access": _access(ship, who)[:PAGE_ROWS],
            **_estimated(ship, profile),
        }


def own_record(ship: Ship, now: int, code: str) -> Document:
    """To hand to that person, so it counts their contacts and names none of them."""
    with reading(ship.db):
        who, met = person_called(ship, code), person_summary(ship, code, None, None)
        return {
            "computed": iso_time(now),
            "record": personal_record(ship, code, to_hand_over=True),
            "estimates": [
                {"disease": profile.title, "probability": chance}
                for profile in ship.profiles.values()
                for chance in _everyone(ship, profile, now).filter(person=who)["probability"]
                if chance is not None
            ],
            "people_met": met["people"],
            "minutes": met["minutes"],
            "access": _access(ship, who),
        }


def look_log(ship: Ship, page: int) -> Document:
    with reading(ship.db):
        rows, place = paging(access_log.count(ship.db), page)
        found = access_log.newest(ship.db, PAGE_ROWS, rows.start)
        codes = codes_of(ship, (look.person for look in found if look.person))
    return place | {"rows": [_look(look) | {"id": codes.get(look.person or 0)} for look in found]}


def _usual_words(profile: Profile) -> list[str]:
    """Of those that `RecordFindings` reads, the ones worth a button."""
    symptoms = to_names(relevant_symptoms(profile))
    return ["positive", "negative", *profile.tests, *symptoms, "isolate", "quarantine"]


def _access(ship: Ship, who: int) -> list[Document]:
    merged = (old for old, survivor in ship.ledger.survivors().items() if survivor == who)
    return [_look(look) for look in access_log.about(ship.db, [who, *merged])]


def _look(look: access_log.Look) -> Document:
    return {"time": iso_time(look.time), "actor": look.actor, "what": look.what}


def _estimated(ship: Ship, profile: Profile) -> Document:
    made = latest(ship, profile, "people")
    return {
        "estimated": made and iso_time(made.computed),
        "no_estimate": made.document.get("reason") if made else "It has not been worked out yet.",
    }


def _lines(people: pl.DataFrame) -> list[Document]:
    return [
        line | {"level": None if chance is None else LEVELS[level_of(round(chance * 1e6))]}
        for line in people.drop("person").rows(named=True)
        for chance in [line["probability"]]
    ]


def _everyone(ship: Ship, profile: Profile, now: int) -> pl.DataFrame:
    """A row for each person of this voyage or a later one, the likeliest first."""
    return ship.ledger.keep(
        ("everyone", profile.name),
        change_stamps.situation(ship.db, now),
        lambda: _described(History.at(ship, now).people, ship, profile, now),
    )


def _described(people: People, ship: Ship, profile: Profile, now: int) -> pl.DataFrame:
    history, made = History.at(ship, now), latest(ship, profile, "people")
    rows = people.ids.select("person", id="code")
    for field in _LISTED:
        values = people.field(field, history.day).rename({"value": field})
        rows = rows.join(values, on="person", how="left")
    orders = (
        history.standing_orders(now)
        .group_by("person")
        .agg(order=pl.min("kind"), is_due=(pl.col("due") <= now).all())
    )
    estimated = made.people if made and made.table else _ESTIMATED.to_frame()
    cases = history.episodes(profile).filter("counted", "is_current")["person"]
    return (
        rows.join(orders, on="person", how="left")
        .join(history.whereabouts.select("person", "aboard", ashore="place"), "person", "left")
        .join(estimated.select(_ESTIMATED.names()), on="person", how="left")
        .with_columns(
            pl.col("is_due", "aboard").fill_null(False),
            pl.col("reasons").fill_null([]),
            is_case=person.is_in(cases.implode()),
        )
        .sort("aboard", "probability", "id", descending=[True, True, False], nulls_last=True)
    )
