"""Puts the same steps to the model and the product, and says where their figures differ."""

from dataclasses import dataclass
from functools import cache

import pytest

from pratique_gateway.errors import InputError
from reference import figures
from reference.driver import Product
from reference.figures import Figures, day_text, time_text
from reference.model import PROFILES, Model

#: What tells one row of a list from another.
_ROW_KEYS = ("id", "kind", "disease", "group", "name")
#: Figures that the model does not always have, and that must be the same wherever they are shown.
_SAME_EVERYWHERE = ("warning_level", "attack_rate", "new_cases", "active_cases", "cfr", "deaths")


@dataclass(eq=False)
class Step:
    """A command, and what it means to the model."""

    now: int
    line: str
    facts: tuple = ()
    sheet: str | None = None
    undoes: "Step | None" = None
    redoes: "Step | None" = None
    #: The only one for whom it is undone.
    person: str | None = None
    #: An earlier step without which the line would mean something else.
    needs: "Step | None" = None
    #: A refusal that is no fault, as part of its message.
    may_refuse: str | None = None


@dataclass
class Look:
    """What to ask, besides today's figures."""

    disease: str
    day: int | None = None
    voyage: str | None = None
    #: Only the questions whose names start with this.
    only: str = ""


def differences(expected, actual, path=""):
    if path.endswith(".manning") and any(row.get("is_shared") for row in actual):
        return  # the model has no rule for joining the rows that would give someone away
    if isinstance(expected, dict) and isinstance(actual, dict):
        for key, value in expected.items():
            yield from differences(value, _figure(actual, key), f"{path}.{key}")
    elif isinstance(expected, list) and isinstance(actual, list) and _are_rows(expected + actual):
        keys = [key for key in _ROW_KEYS if key in (expected or actual)[0]]
        ours, theirs = (
            sorted(((" ".join(str(r[k]) for k in keys), r) for r in rows), key=lambda p: p[0])
            for rows in (expected, actual)
        )
        if (names := [name for name, _ in ours]) != (found := [name for name, _ in theirs]):
            yield path, names, found
        else:
            for (name, row), (_, other) in zip(ours, theirs, strict=True):
                yield from differences(row, other, f"{path}[{name}]")
    elif actual != (pytest.approx(expected) if isinstance(expected, float) else expected):
        yield path, expected, actual


def _are_rows(items):
    return bool(items) and all(isinstance(item, dict) for item in items)


def _figure(document, key):
    if key == "lines_crossed":
        return len(document["alerts"])
    if key == "stands":
        return document["until"] is None
    return document.get(key, "(missing)")


def _named(voyages):
    return [each for each in voyages if each["name"] != "earlier"]


class Pair:
    def __init__(self, now):
        self.start, self.steps, self._changes = now, [], {}
        self.model, self.product = Model(now), Product(now, PROFILES)

    def set_time(self, now):
        self.model.now = self.product.now = now

    def take(self, step):
        self.set_time(step.now)
        self.steps.append(step)
        earlier = step.undoes or step.redoes
        line = f"{step.line} {self._changes[earlier]}" if earlier else step.line
        try:
            self.product.run(line, step.sheet)
        except InputError as refusal:
            if step.may_refuse and step.may_refuse in str(refusal):
                return
            raise
        if step.undoes and step.person:
            self.model.undo_person(step.undoes, step.person)
        elif step.undoes:
            self.model.undo(step.undoes)
        elif step.redoes:
            self.model.redo(step.redoes)
        elif (change := self.product.last_change()) not in self._changes.values():
            self._changes[step] = change
            self.model.enter(step, step.facts)

    def questions(self, look):
        """Each is a name, the answer that is expected, and a way to get the product's."""
        model, product, disease = self.model, self.product, look.disease
        usual, today = Figures(model, model.default_day()), Figures(model, model.today())

        printed, api, mqtt = cache(product.json), cache(product.api), cache(product.mqtt)

        def command(line, expected):
            return line, expected, lambda: printed(line)

        yield command("orders", figures.orders(model))
        listed = figures.voyages(model)
        yield "voyage --list", listed, lambda: _named(product.json("voyage --list"))
        for each in PROFILES:
            yield command(f"status --disease {each}", usual.status(each))
        yield command("declaration", usual.declaration())
        if look.voyage:
            voyage = {each.name: each for each in model.voyages()}[look.voyage]
            then = Figures(model, min(voyage.end, usual.day), voyage)
            option = f"--voyage {look.voyage}"
        elif look.day:
            then, option = Figures(model, look.day), f"--on {day_text(look.day)}"
        if look.voyage or look.day:
            yield command(f"status --disease {disease} {option}", then.status(disease))
            yield command(f"declaration {option}", then.declaration())
        yield command(f"report --disease {disease}", usual.report(disease))
        route = f"report?disease={disease}"
        yield f"GET {route}", today.report(disease), lambda: api(route)
        yield "GET declaration", today.declaration(), lambda: api("declaration")
        yield "MQTT", {each: today.bridge_status(each) for each in PROFILES}, mqtt
        if usual.day == today.day and look.only in ("", "beside status"):
            status = printed(f"status --disease {disease}")
            same = {key: status[key] for key in _SAME_EVERYWHERE}
            yield (
                "beside status",
                {"MQTT": same, "API": same},
                lambda: {"MQTT": mqtt()[disease], "API": api(route)["status"]},
            )

    def disagreements(self, look):
        return [
            (name, *difference)
            for name, expected, ask in self.questions(look)
            if name.startswith(look.only)
            for difference in differences(expected, ask())
        ]

    def script(self):
        lines = []
        for step in self.steps:
            line = f"{step.line} (of: {step.undoes.line})" if step.undoes else step.line
            rows = step.sheet.split() if step.sheet else []
            sheet = " ".join(rows if len(rows) < 12 else [*rows[:4], "...", *rows[-2:]])
            lines.append(f"[{time_text(self.model, step.now)}] {line} {sheet}".strip())
        return "\n".join([*lines, f"[{time_text(self.model, self.model.now)}] compare"])


def explain(pair, look, found):
    """Leaves out every step that the first disagreement can do without."""
    name, path, *_ = found[0]
    look = Look(look.disease, look.day, look.voyage, only=name)

    def replay(steps):
        again = Pair(pair.start)
        with again.product:
            try:
                for step in steps:
                    if step.needs and step.needs not in steps:
                        return again, []
                    again.take(step)
                again.set_time(pair.model.now)
                return again, [each for each in again.disagreements(look) if each[1] == path]
            except (InputError, LookupError, ValueError):
                return again, []  # a step has lost one that it needs

    shortest = pair
    for group_of in (lambda step: step.facts[0].who if step.facts else step, lambda step: step):
        groups = list(dict.fromkeys(map(group_of, shortest.steps[1:])))
        size = len(groups)
        while size > 1:
            size = (size + 1) // 2
            for chunk in [groups[n : n + size] for n in range(0, len(groups), size)]:
                first, *rest = shortest.steps
                again, still = replay([first, *(s for s in rest if group_of(s) not in chunk)])
                if still:
                    shortest, found = again, still
                    groups = [group for group in groups if group not in chunk]
    lines = [f"{n} {p}: the model has {ours}, the product {theirs}" for n, p, ours, theirs in found]
    return "\n".join([shortest.script(), *lines])
