"""A ship as docs/using/ describes it: slow, plain, and sharing no code with the product."""

import tomllib
from dataclasses import dataclass, field, replace
from functools import cache, partial
from math import inf
from pathlib import Path

from reference.facts import (
    DAY,
    HOUR,
    Details,
    Diagnosis,
    Disembark,
    Embark,
    Merge,
    Move,
    Order,
    Outcome,
    Override,
    Release,
    Sample,
    Symptoms,
    Voyage,
    Zone,
)

_FOLDER = Path(__file__).parents[2] / "gateway/pratique_gateway/disease/profiles"
PROFILES = {n: tomllib.loads((_FOLDER / f"{n}.toml").read_text()) for n in ("norovirus", "covid19")}
GRADES = ["none", "suspected", "probable", "confirmed"]
EPOCH = 719163  # 1970-01-01


def symptoms_of(disease):
    rules = PROFILES[disease]["cases"]["clinical"]
    return {name for rule in rules for name in rule.get("all_of", []) + rule.get("any_of", [])}


def meets_definition(disease, names):
    return any(
        names >= set(rule.get("all_of", []))
        and ("any_of" not in rule or len(names & set(rule["any_of"])) >= rule.get("at_least", 1))
        for rule in PROFILES[disease]["cases"]["clinical"]
    )


def is_counted(disease, grade):
    return GRADES.index(grade) >= GRADES.index(PROFILES[disease]["cases"]["counted_from"])


@dataclass
class Span:
    """A stay or a voyage. Both ends are included."""

    start: float
    end: float = inf
    name: str | None = None

    def covers(self, day):
        return self.start <= day <= self.end


@dataclass
class Episode:
    who: str
    disease: str
    first_sign: int
    signs: list = field(default_factory=list)
    grade: str = "none"
    onset: int | None = None
    symptoms: list = field(default_factory=list)
    outcomes: list = field(default_factory=list)

    def facts(self, kind):
        return [fact for fact in self.signs if isinstance(fact, kind)]

    def first(self, *outcomes):
        return min((each.day for each in self.outcomes if each.what in outcomes), default=None)

    @property
    def is_case(self):
        return is_counted(self.disease, self.grade)

    @property
    def is_illness(self):
        """More than a positive test."""
        usual_end = self.onset + PROFILES[self.disease]["case_days"]
        felt = [each for each in self.symptoms if each.day < usual_end + 7]
        return bool(felt or self.facts((Symptoms, Diagnosis, Override)))


class Model:
    def __init__(self, now):
        self.now = now
        #: Each change that stands, as the facts that it added and those that it superseded.
        self.changes, self.undone = {}, {}
        self._gather()

    # Corrections

    def enter(self, change, facts):
        added, superseded = [], []
        for fact in facts:
            fact = replace(fact, entered=self.now)
            old = [each for each in self.all(type(fact)) if self._supersedes(fact, each)]
            if isinstance(fact, Diagnosis) and fact.grade is None:
                fact.grade = old[-1].grade if old else "probable"
            if isinstance(fact, Release):
                fact.orders = self._ended_by(fact)
            if isinstance(fact, Voyage) and old and fact.day:
                dated = [f for f in self.all((Embark, Disembark, Details)) if f.day == old[0].day]
                wrong = [f for f in dated if f.entered >= old[0].entered and f.day != fact.day]
                added += [replace(f, day=fact.day, entered=self.now) for f in wrong]
                fact.entered, old = old[0].entered, old + wrong
            added.append(fact)
            superseded += old
        self.changes[change] = added, superseded
        self._gather()

    def undo(self, change):
        self.undone[change] = self.changes.pop(change)
        self._gather()

    def undo_person(self, change, who):
        parts = self.changes[change]
        self.changes[change] = [[fact for fact in part if fact.who != who] for part in parts]
        self._gather()

    def redo(self, change):
        self.changes[change] = self.undone.pop(change)
        self._gather()

    def _gather(self):
        gone = {fact for _, superseded in self.changes.values() for fact in superseded}
        self.facts = [f for added, _ in self.changes.values() for f in added if f not in gone]
        self.merges, self.by_person = self.all(Merge), {}
        for fact in self.facts:
            self.by_person.setdefault(self.survivor(fact.who), []).append(fact)
        self.people = [who for who in self.by_person if who]
        for question in ("of", "stays", "episodes", "_episodes", "voyages"):
            setattr(self, question, cache(partial(getattr(Model, question), self)))

    def _supersedes(self, new, old):
        if self.survivor(new.who) != self.survivor(old.who):
            return False
        if isinstance(new, Sample):
            same = ("disease", "kind", "day", "instant")
            return all(getattr(new, name) == getattr(old, name) for name in same)
        if isinstance(new, Diagnosis) and new.disease == old.disease:
            if None in (new.day, old.day):
                return True
            return abs(new.day - old.day) < PROFILES[new.disease]["episode_days"]
        return isinstance(new, Voyage) and (new.name == old.name or new.day == old.day)

    def survivor(self, who):
        for merge in self.merges:
            if merge.who == who:
                who = merge.survivor
        return who

    def all(self, kind):
        return [fact for fact in self.facts if isinstance(fact, kind)]

    def of(self, who, kind):
        """In the order in which they happened, and within a day, were entered."""
        found = [fact for fact in self.by_person.get(who, []) if isinstance(fact, kind)]
        return sorted(found, key=lambda fact: fact.day or 0)

    # Which day

    def offset(self, instant):
        zones = [zone.hours for zone in self.of(None, Zone) if zone.entered <= instant]
        return zones[-1] * HOUR if zones else 0

    def day_at(self, instant):
        return EPOCH + (instant + self.offset(instant)) // DAY

    def end_of(self, day):
        midnight = (day + 1 - EPOCH) * DAY
        hours = [midnight + n * HOUR for n in range(-14, 15)]
        return max(instant for instant in hours if self.day_at(instant - 1) <= day)

    def today(self):
        borne = [f.day for f in self.facts if f.day and f.day <= self.day_at(f.entered)]
        return max([self.day_at(self.now), *borne])

    def default_day(self):
        last = max(fact.day for fact in self.facts if fact.day and fact.day <= self.today())
        return last if self.today() - last > 30 else self.today()

    # Who counts

    def stays(self, who):
        stays = []
        events = self.of(who, Embark) + self.of(who, Disembark)
        for fact in sorted(events, key=lambda fact: fact.day):
            if isinstance(fact, Disembark):
                stays[-1].end = min(stays[-1].end, fact.day)
            elif not (stays and stays[-1].covers(fact.day)):
                stays.append(Span(fact.day))
        for outcome in self.of(who, Outcome):
            for stay in stays:
                if outcome.what in ("evacuated", "died") and stay.covers(outcome.day):
                    stay.end = outcome.day
        return stays

    def details(self, who, day):
        known = [each for each in self.of(who, Details) if each.who == who]
        return {k: v for each in known if (each.day or 0) <= day for k, v in each.values.items()}

    def is_ashore(self, who, day):
        stays = [stay for stay in self.stays(who) if stay.covers(day)]
        moves = [m for m in self.of(who, Move) if stays and stays[0].start <= m.day <= day]
        return bool(moves) and moves[-1].to != "aboard"

    # Voyages

    def voyages(self):
        voyages = [Span(-inf, name="earlier")]
        for started in self.of(None, Voyage):
            if started.day:
                voyages[-1].end = started.day
                voyages.append(Span(started.day, name=started.name))
        return voyages

    def voyage_on(self, day):
        return [voyage for voyage in self.voyages() if voyage.covers(day)][-1]

    def stays_on(self, who, voyage):
        return [
            stay
            for stay in self.stays(who)
            if stay.start < voyage.end and (stay.end > voyage.start or stay.start >= voyage.start)
        ]

    def voyage_of(self, who, day):
        """The voyage to which something that happened to a person belongs."""
        stay = next((stay for stay in self.stays(who) if day <= stay.end), None)
        if stay is None:
            stay = self.stays(who)[-1]
        day = min(max(day, stay.start), stay.end)
        return self.voyage_on(day - 1 if stay.start < day == stay.end else day)

    # What makes a case

    def episodes(self, who, disease):
        episodes, case_days = self._episodes(who, disease), PROFILES[disease]["case_days"]
        onsets = [each.onset for other in PROFILES for each in self._episodes(who, other)]
        for episode in episodes:
            later = min((day for day in onsets if day >= episode.onset + case_days), default=inf)
            episode.outcomes = [each for each in episode.outcomes if each.day < later]
        return episodes

    def _episodes(self, who, disease):
        profile, signs = PROFILES[disease], self._signs(who, disease)
        case_days, episode_days = profile["case_days"], profile["episode_days"]
        strong = [sign for sign in signs if is_counted(disease, sign[1])]
        cases = self._grouped(who, disease, strong, episode_days)
        lesser = self._grouped(who, disease, [s for s in signs if s not in strong], case_days)
        lesser = [e for e in lesser if all(abs(e.onset - c.onset) >= case_days for c in cases)]
        episodes = sorted(cases + lesser, key=lambda episode: episode.onset)
        for episode, later in zip(episodes, [*episodes[1:], None], strict=False):
            over = min(episode.onset + episode_days, later.onset if later else inf)
            days = Span(episode.onset, over - 1)
            episode.symptoms = [s for s in self.symptoms(who, disease) if days.covers(s.day)]
            episode.outcomes = [o for o in self.of(who, Outcome) if days.covers(o.day)]
        return episodes

    def _grouped(self, who, disease, signs, days):
        episodes = []
        for fact, grade in signs:
            if not episodes or fact.day - episodes[-1].first_sign >= days:
                episodes.append(Episode(who, disease, fact.day))
            episodes[-1].signs.append(fact)
            episodes[-1].grade = max(episodes[-1].grade, grade, key=GRADES.index)
        for episode in episodes:
            episode.onset = self._onset(episode)
        return episodes

    def undated(self, disease):
        return [f for f in self.all(Diagnosis) if f.day is None and f.disease == disease]

    def symptoms(self, who, disease):
        return [each for each in self.of(who, Symptoms) if each.names & symptoms_of(disease)]

    def meets_definition_on(self, who, disease, day):
        lately = [each for each in self.symptoms(who, disease) if day - 1 <= each.day <= day]
        return meets_definition(disease, {name for each in lately for name in each.names})

    def _signs(self, who, disease):
        grades = PROFILES[disease]["cases"]["positive_tests"]
        signs = [
            (each, "suspected")
            for each in self.symptoms(who, disease)
            if self.meets_definition_on(who, disease, each.day)
        ]
        for fact in self.of(who, (Sample, Diagnosis)):
            if fact.disease != disease or fact.day is None:
                continue
            if not isinstance(fact, Sample):
                signs.append((fact, fact.grade))
            elif fact.result == "positive":
                signs.append((fact, grades[fact.kind]))
        for override in self.of(who, Override):
            if override.disease == disease:
                days = Span(override.day - PROFILES[disease]["episode_days"] + 1, override.day)
                known = [fact for fact, _ in signs if days.covers(fact.day)] or [override]
                signs = [sign for sign in signs if sign[0] not in known]
                signs += [(fact, override.grade) for fact in known]
        return sorted((sign for sign in signs if sign[1] != "none"), key=lambda sign: sign[0].day)

    def _onset(self, episode):
        stated, positive, met = (
            [fact.day for fact in episode.facts(kind)] for kind in (Diagnosis, Sample, Symptoms)
        )
        if stated:
            return min(stated + positive + met)
        case_days = PROFILES[episode.disease]["case_days"]
        ruled = [fact.day for fact in episode.facts(Override)]
        windows = [Span(day - 7, day) for day in positive[:1] + ruled[:1]]
        windows += [Span(day - case_days + 1, day) for day in met[:1]]
        days = [each.day for each in self.symptoms(episode.who, episode.disease)]
        return min([episode.first_sign, *(d for d in days if any(w.covers(d) for w in windows))])

    def is_current(self, episode, day):
        case_days = PROFILES[episode.disease]["case_days"]
        recovered, died = episode.first("recovered"), episode.first("died")
        if not episode.onset <= day < (died or inf):
            return False
        if day == episode.onset or day < (recovered or died or episode.onset + case_days):
            return True
        for sign in episode.symptoms + episode.facts(Sample):
            is_symptom = isinstance(sign, Symptoms)
            if recovered and not (is_symptom and sign.day > recovered):
                continue
            if sign.day <= day <= sign.day + 1 and (
                sign.day < episode.onset + case_days + 7
                or (is_symptom and self.meets_definition_on(episode.who, episode.disease, sign.day))
            ):
                return True
        return self.is_in_bed(episode.outcomes, day) and self.has_bed(episode.who, day)

    def is_in_bed(self, outcomes, day):
        past = [each for each in outcomes if each.day <= day]
        return bool(past) and past[-1].what == "hospitalised" and day < past[-1].day + 90

    def has_bed(self, who, day):
        return self.is_in_bed(self.of(who, Outcome), day)

    def death(self, episode):
        """The day of a death that counts against it."""
        died, recovered = episode.first("died"), episode.first("recovered")
        return None if recovered else died

    def other_symptoms(self, who):
        """Those of the days that no episode of a watched disease explains."""
        explained = [
            each.day
            for disease, profile in PROFILES.items()
            for episode in self.episodes(who, disease)
            for each in episode.symptoms
            if each.day < episode.onset + profile["case_days"] + 7
        ]
        return [each for each in self.of(who, Symptoms) if each.day not in explained]

    def is_had_aboard(self, episode):
        """Not so, if it was over before they came."""
        stays = [stay for stay in self.stays(episode.who) if episode.onset <= stay.end]
        if not stays or stays[0].covers(episode.onset):
            return True
        days = range(stays[0].start, min(stays[0].end, self.today()) + 1)
        return any(self.is_current(episode, day) or self.death(episode) == day for day in days)

    # Orders

    def due(self, order):
        who, profile = self.survivor(order.who), PROFILES[order.disease]
        free = profile.get("symptom_free")
        is_handler = self.details(who, order.day).get("food_handler") == "yes"
        wait = HOUR * (free["food_handler_hours" if is_handler else "hours"] if free else 24)
        listed = [f for f in self.of(who, Diagnosis) if f.disease == order.disease and f.day]
        ill = [f.instant or self.end_of(f.day) for f in self.symptoms(who, order.disease) + listed]
        ill += [self.end_of(f.day - 1) for f in self.of(who, Outcome) if f.what == "recovered"]
        if order.until:
            due = order.until
        elif free and order.kind == "isolation":
            last = max(ill, default=0)
            due = (order.instant if last <= order.instant - DAY else last) + wait
        else:
            due = order.instant + DAY * profile[f"{order.kind}_days"]
        if order.kind == "quarantine":
            samples = [s for s in self.of(who, Sample) if s.disease == order.disease]
            taken = [s.instant or self.end_of(s.day) for s in samples if s.result == "positive"]
            if taken := [instant for instant in taken if instant >= order.instant]:
                due = max(due, min(taken) + DAY * profile["isolation_days"])
        return max([due, *(instant + wait for instant in ill if instant > order.instant)])

    def ended(self, order):
        """The instant, which may be still to come."""
        ends = [each.instant for each in self.all(Release) if order in each.orders]
        if who := self.survivor(order.who):
            stays = self.stays(who)
            if order.day > stays[-1].end:
                return order.instant
            for stay, back in zip(stays, [*stays[1:], Span(inf)], strict=True):
                if not order.day <= stay.end < inf:
                    continue
                if back.start > max(stay.end + 1, self.day_at(self.due(order))):
                    ends.append(self._left(who, stay.end))
        return min(ends, default=inf)

    def _left(self, who, day):
        facts = self.of(who, Disembark) + [o for o in self.of(who, Outcome) if o.day == day]
        facts = [f for f in facts if getattr(f, "what", "died") in ("died", "evacuated")]
        at_once = [f.entered for f in facts if f.day == day == self.day_at(f.entered)]
        is_turnaround = any(voyage.start == day for voyage in self.voyages())
        return min([self.end_of(day), *at_once * (not is_turnaround)])

    def standing(self, instant):
        return [each for each in self.all(Order) if each.instant <= instant < self.ended(each)]

    def _ended_by(self, release):
        who = self.survivor(release.who)
        theirs = [each for each in self.standing(self.now) if self.survivor(each.who) == who]
        if release.measure:
            return [each for each in theirs if each.kind == release.measure]
        return [each for each in theirs if self.due(each) <= self.now] or theirs
