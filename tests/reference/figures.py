"""What the model says that each document holds. A key that is left out is not compared."""

from datetime import date
from math import ceil, inf

from reference.facts import (
    DAY,
    Diagnosis,
    HeadCount,
    Nil,
    Order,
    Outcome,
    Override,
    Sample,
    Symptoms,
)
from reference.model import GRADES, PROFILES

FINDINGS = (Symptoms, Sample, Diagnosis, Override, Outcome)
GROUPS = {"crew": "crew", "passenger": "passengers"}


def day_text(day):
    return None if day in (None, inf, -inf) else str(date.fromordinal(day))


def time_text(model, instant):
    minutes = (instant + model.offset(instant)) % DAY // 60
    return f"{day_text(model.day_at(instant))} {minutes // 60:02}:{minutes % 60:02}"


def share(count, out_of):
    return count / out_of if out_of else None


def orders(model):
    voyage = model.voyage_on(model.today())
    return [
        {
            "id": model.survivor(order.who),
            "kind": order.kind,
            "disease": order.disease,
            "since": time_text(model, order.instant),
            "due": order.who and time_text(model, model.due(order)),
            "is_due": bool(order.who) and model.due(order) <= model.now,
        }
        for order in model.standing(model.now)
        if not order.who or model.stays_on(model.survivor(order.who), voyage)
    ]


def voyages(model):
    return [
        {"name": each.name, "start": day_text(each.start), "end": day_text(each.end)}
        for each in model.voyages()[1:]
    ]


class Figures:
    """The ship on one day of one voyage."""

    def __init__(self, model, day, voyage=None):
        self.model, self.day, self.voyage = model, day, voyage or model.voyage_on(day)
        self.instant = min(model.now, model.end_of(day) - 1)
        stays = {who: model.stays_on(who, self.voyage) for who in model.people}
        self.sailed = [who for who in stays if any(stay.start <= day for stay in stays[who])]
        self.ours = self.ours_on(day, self.sailed)
        self.ashore = [who for who in self.ours if model.is_ashore(who, day)]
        self.aboard = [who for who in self.ours if who not in self.ashore]
        self.episodes = {
            disease: [each for who in self.sailed for each in model.episodes(who, disease)]
            for disease in PROFILES
        }

    def ours_on(self, day, people):
        stays_on, voyage = self.model.stays_on, self.voyage
        return [who for who in people if any(s.covers(day) for s in stays_on(who, voyage))]

    def is_this_voyages(self, who, day):
        return day <= self.day and self.model.voyage_of(who, day) == self.voyage

    def is_next_voyages(self, who, day):
        return self.model.voyage_of(who, day).start > self.voyage.start

    def is_ill(self, who, day, whichever_voyage=False):
        """With anything at all."""
        model = self.model
        if any(f.day == day and f.what == "died" for f in model.of(who, Outcome)):
            return False
        ends = [each.day for each in model.of(who, Outcome) if each.what == "recovered"]
        episodes = [each for disease in PROFILES for each in model.episodes(who, disease)]
        began = [each.onset for each in episodes if model.is_current(each, day)]
        began += [
            each.day
            for each in model.other_symptoms(who)
            if each.day <= day < each.day + 3 and not any(each.day <= end <= day for end in ends)
        ]
        if model.has_bed(who, day):
            began += [each.day for each in model.of(who, Outcome) if each.day <= day][-1:]
        return any(whichever_voyage or not self.is_next_voyages(who, each) for each in began)

    def having(self, people, column, value):
        return [who for who in people if self.model.details(who, self.day).get(column) == value]

    def current(self, disease, people):
        cases = [e for e in self.episodes[disease] if e.is_case and e.who in people]
        cases = [each for each in cases if not self.is_next_voyages(each.who, each.onset)]
        return {each.who for each in cases if self.model.is_current(each, self.day)}

    def begun(self, disease):
        episodes = filter(self.model.is_had_aboard, self.episodes[disease])
        return [each for each in episodes if self.is_this_voyages(each.who, each.onset)]

    def undated(self, disease):
        model = self.model
        found = model.all((*FINDINGS, HeadCount, Nil))
        days = [f.day for f in found if f.day and self.voyage.covers(f.day)]
        if self.day < max(days, default=0):
            return []
        entered = {fact.who: model.day_at(fact.entered) for fact in model.undated(disease)}
        return [who for who, day in entered.items() if model.voyage_on(day) == self.voyage]

    def by_role(self, disease):
        ill = {e.who for e in self.begun(disease) if e.is_illness} | set(self.undated(disease))
        rows = []
        for role, group in GROUPS.items():
            count, people = (len(self.having(p, "role", role)) for p in (ill, self.sailed))
            rows.append(
                {"group": group, "population": people, "ill": count, "share": share(count, people)}
            )
        return rows

    def status(self, disease):
        model, day, profile = self.model, self.day, PROFILES[disease]
        cases = [each for each in self.begun(disease) if each.is_case]
        undated, active = self.undated(disease), len(self.current(disease, self.aboard))
        immune = {
            each.who
            for each in self.episodes[disease]
            if each.is_case and each.onset < day < each.onset + profile["episode_days"]
        }
        grades = [each.grade for each in self.begun(disease)] + ["probable"] * len(undated)
        shown = {
            "date": day_text(day),
            "voyage_start": day_text(self.voyage.start),
            "population": len(self.aboard),
            "ashore": {
                "people": len(self.ashore),
                "active_cases": len(self.current(disease, self.ashore)),
            },
        }
        counts = [f for f in model.all(HeadCount) if f.disease == disease and f.day <= day]
        if counts:
            return shown | self._with_head_counts(counts, cases, active, len(undated))
        return shown | {
            "at_risk": len(set(self.ours) - immune),
            "new_cases": sum(each.onset == day for each in cases),
            "active_cases": active,
            "total_cases": len(cases) + len(undated),
            "undated_cases": len(undated),
            "imported_cases": sum(
                each.onset <= model.stays_on(each.who, self.voyage)[0].start for each in cases
            ),
            "classes": {grade: grades.count(grade) for grade in GRADES[1:]},
            "deaths": sum((model.death(each) or inf) <= day for each in cases),
            "ipr": share(active, len(self.aboard)),
            "cumulative_attack_rate": share(
                len({each.who for each in cases} | set(undated)), len(self.sailed)
            ),
            "by_role": self.by_role(disease),
            "lines_crossed": sum(
                row["share"] >= line["share"]
                for row in self.by_role(disease)
                for line in profile["thresholds"]
                if row["population"]
            ),
        }

    def bridge_status(self, disease):
        """Less the figures that the bridge is not told when they are about a few people."""
        shown = self.status(disease)
        shown.pop("imported_cases", None)
        del shown["ashore"]["active_cases"]
        return shown

    def _with_head_counts(self, counts, cases, active, undated):
        counts = {f.day: f for f in counts if self.model.voyage_on(f.day) == self.voyage}
        onsets = [each.onset for each in cases]
        new = {day: onsets.count(day) for day in onsets}
        new |= {day: max(count.new, onsets.count(day)) for day, count in counts.items()}
        shown = {"total_cases": sum(new.values()) + undated}
        if self.day in counts:
            shown["new_cases"] = new[self.day]
            shown["active_cases"] = max(active, counts[self.day].active)
        return shown

    def declaration(self):
        model, day = self.model, self.day
        outcomes = [
            (who, each.what)
            for who in self.sailed
            for each in model.of(who, Outcome)
            if self.is_this_voyages(who, each.day)
        ]
        ill_now = {who for who in self.aboard if self.is_ill(who, day, True)}
        ill = {who for who, what in outcomes if what == "hospitalised"}
        for disease in PROFILES:
            ill |= {each.who for each in self.begun(disease)} | set(self.undated(disease))
        seen = [who for who in self.sailed if model.of(who, FINDINGS)]
        first = min((model.of(who, FINDINGS)[0].day or day for who in seen), default=day)
        for each in range(max(first, self.voyage.start), day + 1):
            ill |= {who for who in self.ours_on(each, seen) if self.is_ill(who, each)}
        for who in seen:
            days = [each.day for each in model.other_symptoms(who)]
            if any(self.is_this_voyages(who, d) and d >= model.stays(who)[0].start for d in days):
                ill.add(who)
        shown = {
            "date": day_text(day),
            "population": len(self.aboard),
            **{name: len(self.having(self.aboard, "role", role)) for role, name in GROUPS.items()},
            "ashore": len(self.ashore),
            "measures": self.measures(),
            "diseases": [self._declared(disease) for disease in PROFILES],
        }
        if not model.all(HeadCount):
            shown["deaths"] = sum(what == "died" for _, what in outcomes)
            shown["evacuated"] = len({who for who, what in outcomes if what == "evacuated"})
            shown |= {"ill_now": len(ill_now), "ill_on_voyage": max(len(ill), len(ill_now))}
        return shown

    def _declared(self, disease):
        status = self.status(disease)
        same = ("total_cases", "active_cases", "deaths", "lines_crossed")
        shown = {"disease": disease} | {key: status[key] for key in same if key in status}
        return shown | ({"groups": status["by_role"]} if "by_role" in status else {})

    def measures(self):
        model, by_kind = self.model, {}
        began = -inf if self.voyage.start == -inf else model.end_of(self.voyage.start - 1)
        for order in model.all(Order):
            is_ours = order.who is None or model.survivor(order.who) in self.sailed
            if is_ours and order.instant <= self.instant and model.ended(order) >= began:
                # People's orders share a row, and each spell of a measure has its own.
                spell = order.kind if order.who else order
                by_kind.setdefault(spell, []).append(order)
        rows = []
        for given in by_kind.values():
            standing = [each for each in given if model.ended(each) > self.instant]
            row = {"kind": given[0].kind, "stands": bool(standing)}
            if given[0].who:
                row["people"] = len({model.survivor(each.who) for each in given})
                row["standing"] = len({model.survivor(each.who) for each in standing})
            rows.append(row)
        return rows

    def report(self, disease):
        model, day = self.model, self.day
        standing = model.standing(self.instant)
        confined = {model.survivor(each.who) for each in standing} & set(self.aboard)
        in_bed = {who for who in self.aboard if model.has_bed(who, day)}
        cases = {who for each in PROFILES for who in self.current(each, self.aboard)}
        shown = {"date": day_text(day), "status": self.bridge_status(disease)}
        shown["measures_in_force"] = [{"name": each.kind} for each in standing if not each.who]
        if not model.all(HeadCount):
            shown["manning"] = self._manning(cases | confined | in_bed)
            shown["beds"] = {
                "sick_bay": {"now": len(in_bed)},
                "isolation": {"now": len(cases | confined)},
            }
        return shown

    def _manning(self, unfit):
        model, complements = self.model, {}
        first = max(self.voyage.start, min(model.stays(who)[0].start for who in self.sailed))
        dated = {fact.day for fact in model.facts if fact.day and first < fact.day < self.day}
        for day in {first, *dated, self.day}:
            ours = self.ours_on(day, self.sailed)
            centres = [model.details(who, self.day).get("work_centre") for who in ours]
            for centre in set(filter(None, centres)):
                complements[centre] = max(complements.get(centre, 0), centres.count(centre))
        rows = []
        for centre, people in complements.items():
            aboard = self.having(self.aboard, "work_centre", centre)
            fit, minimum = len(set(aboard) - unfit), ceil(0.75 * people)
            rows.append(
                {"name": centre, "people": people, "aboard": len(aboard), "fit": fit}
                | {"minimum": minimum, "short_by": max(0, minimum - fit)}
            )
        return rows
