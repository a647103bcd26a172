"""Orders for a person or for the ship, and their end."""

from collections import defaultdict
from collections.abc import Sequence

import polars as pl

from pratique_gateway.actions.change import Action, Change
from pratique_gateway.actions.crew import Code, people_for
from pratique_gateway.actions.moments import When, instant, moment
from pratique_gateway.clock import to_date
from pratique_gateway.errors import InputError
from pratique_gateway.history.history import History
from pratique_gateway.history.orders import PERSONAL_ORDERS, in_force, orders
from pratique_gateway.history.people import people_called
from pratique_gateway.history.records import Records
from pratique_gateway.history.whereabouts import FOREVER, with_the_ship
from pratique_gateway.prose import listed
from pratique_gateway.ship import Ship
from pratique_gateway.store.tables import ORDERS, TESTS
from pratique_gateway.words import choose


class _Order(Action):
    kind: str
    disease: str | None = None
    when: When = None
    until: When = None
    reason: str | None = None

    def _give(self, change: Change, kind: str, disease: str, people: Sequence[int | None]) -> None:
        ship, since = change.ship, instant(change, self.when)
        due = instant(change, self.until) if self.until else None
        if due is not None and due <= since:
            raise InputError("An order cannot be due to end before it begins.")
        # Given again, an order keeps its beginning and takes the new end.
        records = Records.of(ship, (person for person in people if person is not None))
        standing = orders(records, ship.clock().day(since)).filter(
            in_force(since), kind=kind, disease=disease
        )
        stored = records[ORDERS].join(standing, on="id", how="semi")
        before = {row["person"]: row for row in stored.rows(named=True)}
        news = {"due": due, "reason": self.reason}
        rows = [
            before.get(person, {"person": person, "disease": disease, "kind": kind, "since": since})
            | {name: value for name, value in news.items() if value}
            for person in dict.fromkeys(people)
        ]
        ship.ledger.write(change.id, ORDERS, pl.DataFrame(rows, ORDERS.schema))


def _named(change: Change, day: int, people: list[str], where: dict[str, str]) -> list[str]:
    if bool(people) == bool(where):
        raise InputError("Say who is meant, either by their ids or by a column's value.")
    if people:
        return people
    history = History.of(change.ship, day)
    return [history.people.codes[who] for who in history.chosen(where)]


def _current_cases(ship: Ship, day: int) -> dict[str, set[int]]:
    """By disease, in the ship's order."""
    history = History.of(ship, day)
    return {
        name: set(history.episodes(profile).filter("counted", "is_current")["person"])
        for name, profile in ship.profiles.items()
    }


class OrderPeople(_Order):
    """With no disease named, a current case is isolated for the one that they have."""

    summary = "order isolation or quarantine"
    people: list[Code] = []
    #: Instead of `people`, everyone who has all these values.
    where: dict[Code, str] = {}

    def write(self, change: Change) -> None:
        kind = choose(self.kind, PERSONAL_ORDERS, "order for a person")
        day = change.ship.clock().day(instant(change, self.when))
        named = _named(change, day, self.people, self.where)
        people = people_for(change, named)
        aboard = set(with_the_ship(Records.of(change.ship, people), day, FOREVER))
        if away := [c for c, who in zip(named, people, strict=True) if who not in aboard]:
            raise InputError(f"{away[0]} has left the ship by {to_date(day)}.")
        ship, usual = change.ship, change.ship.profile(self.disease).name
        is_open = kind == "isolation" and not self.disease and len(ship.profiles) > 1
        cases = _current_cases(ship, day) if is_open else {}
        by_disease: dict[str, dict[int, str]] = defaultdict(dict)
        for code, who in zip(named, people, strict=True):
            by_disease[next((name for name in cases if who in cases[name]), usual)][who] = code
        for disease, codes in by_disease.items():
            self._give(change, kind, disease, list(codes))
            ship.ledger.forget(derived_only=True)
            change.say(
                f"Ordered {kind} for {ship.profiles[disease].title}: {listed(codes.values())}. "
                "It stands until released."
            )


class OrderMeasure(_Order):
    summary = "order a measure"
    roles = ("bridge", "medical")

    def write(self, change: Change) -> None:
        profile = change.ship.profile(self.disease)
        kind = choose(self.kind, profile.measures, "measure for the whole ship")
        self._give(change, kind, profile.name, [None])
        change.say(
            f"Ordered {kind.replace('_', ' ')} as the whole ship's policy, for nobody by name. "
            "It stands until lifted."
        )


class _Release(Action):
    disease: str | None = None
    when: When = None

    def _open_orders(self, change: Change, records: Records) -> pl.DataFrame:
        """Those that can be ended at that time, each with when it would be `released`."""
        ship, time = change.ship, instant(change, self.when)
        day = ship.clock().day(time)
        found = orders(records, day).filter(
            (pl.col("released") > max(time, change.now)).fill_null(True),
            (pl.col("lapses") > time).fill_null(True),
            # On the day that it was given, a date alone falls before the order.
            pl.col("since") < ship.clock().start_of(day + 1),
        )
        if self.disease:
            found = found.filter(disease=ship.profile(self.disease).name)
        return found.with_columns(released=pl.max_horizontal("since", time))


def _end(change: Change, records: Records, chosen: pl.DataFrame) -> None:
    stored = records[ORDERS].drop("released").join(chosen.select("id", "released"), on="id")
    change.ship.ledger.write(change.id, ORDERS, stored)


def _ask_about_cases(change: Change, records: Records, day: int, codes: dict[int, str]) -> None:
    """A quarantine, or another disease's order, may be all that keeps a current case apart."""
    ship = change.ship
    isolations = orders(records, day).filter(
        (pl.col("ended") >= ship.clock().start_of(day)).fill_null(True), kind="isolation"
    )
    for disease, cases in _current_cases(ship, day).items():
        unguarded = cases - set(isolations.filter(disease=disease)["person"])
        if ill := [code for who, code in codes.items() if who in unguarded]:
            are = "is a current case" if len(ill) == 1 else "are current cases"
            title = ship.profiles[disease].title
            change.ask(f"{listed(ill)} {are} of {title}, and not in isolation for it.")


class ReleasePeople(_Release):
    """Of someone's several orders it ends only those that are due, unless none is."""

    summary = "release"
    people: list[Code] = []
    #: Instead of `people`, everyone under an order who has all these values.
    where: dict[Code, str] = {}
    kind: str | None = None

    def write(self, change: Change) -> None:
        ship, clock = change.ship, change.ship.clock()
        day, time = moment(change, self.when, may_be_ahead=True)
        named = _named(change, day, self.people, self.where)
        codes = dict(zip(people_called(ship, named), named, strict=True))
        records = Records.of(ship, codes)
        if time is None:  # a bare date is any time of that day, as far as it has come
            time = max(clock.start_of(day), min(change.now, clock.start_of(day + 1) - 1))
        found = self._open_orders(change, records).drop_nulls("person")
        if self.kind:
            found = found.filter(kind=choose(self.kind, PERSONAL_ORDERS, "order for a person"))
        ordered = set(found["person"])
        free = [code for who, code in codes.items() if who not in ordered]
        if free and not (self.where and ordered):
            which = (
                f" for {ship.profile(self.disease).title}"
                if self.disease and len(ship.profiles) > 1
                else ""
            )
            raise InputError(f"No order{which} stands for {listed(free)} at that time.")
        is_due = pl.col("due") <= time
        is_chosen = is_due | ~is_due.any().over("person")
        chosen, kept = found.filter(is_chosen), found.filter(~is_chosen)

        def by_order(rows: pl.DataFrame) -> list[tuple[str, str, int]]:
            """For each kind of order and disease: it in words, whose it is, and the last due."""
            groups = (
                rows.group_by("kind", "disease").agg("person", pl.max("due")).sort(pl.nth(0, 1))
            )
            return [
                (
                    f"{kind} for {ship.profile(disease).title}",
                    listed(map(codes.__getitem__, who)),
                    due,
                )
                for kind, disease, who, due in groups.rows()
            ]

        for order, whose, due in by_order(chosen.filter(~is_due)):
            change.ask(f"The {order} of {whose} is not due to end until {clock.text(due)}.")
        positive = (
            records[TESTS].filter(result="positive", day=day).join(chosen, "person")["person"]
        )
        if len(positive):
            change.ask(f"{listed(codes[who] for who in positive)} tested positive that day.")
        others = set(chosen["person"]) - set(positive)
        _ask_about_cases(change, records, day, {w: codes[w] for w in codes if w in others})
        if change.questions:
            change.ask("Release all the same?")
        _end(change, records, chosen)
        for order, whose, _ in by_order(chosen):
            done = f"To be released at {clock.text(time)}" if time > change.now else "Released"
            change.say(f"{done} from {order}: {whose}.")
        for order, whose, due in by_order(kept):
            change.say(f"Still in {order}, until {clock.text(due)}: {whose}.")


class LiftMeasure(_Release):
    summary = "lift a measure"
    roles = ("bridge", "medical")
    kind: str

    def write(self, change: Change) -> None:
        measures = {name for profile in change.ship.profiles.values() for name in profile.measures}
        kind, records = choose(self.kind, sorted(measures), "measure"), Records.of(change.ship, ())
        if (found := self._open_orders(change, records).filter(kind=kind)).is_empty():
            raise InputError(f"No order stands for {kind} at that time.")
        _end(change, records, found)
        change.say(f"Lifted {kind.replace('_', ' ')}.")
