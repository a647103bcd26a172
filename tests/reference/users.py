"""Everything that users do. Each deed gives the product a command, and the model its facts."""

from math import inf

from reference.comparison import Step
from reference.facts import (
    DAY,
    HOUR,
    Details,
    Diagnosis,
    Disembark,
    Embark,
    HeadCount,
    Merge,
    Move,
    Nil,
    Order,
    Outcome,
    Override,
    Release,
    Sample,
    Symptoms,
    Voyage,
    Zone,
)
from reference.figures import day_text, time_text
from reference.model import GRADES, PROFILES

COMPLAINTS = [
    *("diarrhoea", "diarrhoea", "diarrhoea,vomiting", "vomiting", "vomiting", "headache"),
    *("fever", "cough", "cough,sore_throat", "rash", "rash,fever"),
]
HALVES_OF_A_CASE = [("vomiting", "fever"), ("headache", "vomiting"), ("cough", "sore_throat")]
CENTRES = ["galley", "deck"]
#: A deed is here once for each time that it is done in a round.
DEEDS = []
#: Those whose effect is soon over, and so must be looked at before anything else is done.
FLEETING = []


def deed(times, is_fleeting=False):
    def add(method):
        DEEDS.extend([method] * times)
        FLEETING.extend([method] * is_fleeting)
        return method

    return add


class Users:
    def __init__(self, pair, random):
        self.pair, self.model, self.random, self._round = pair, pair.model, random, []
        self._serial = 0
        day = self.model.today() - random.choice([3, 10])
        crew = {
            f"c{n}": {"role": "crew", "work_centre": CENTRES[n % 2]}
            | {"food_handler": "no" if n % 2 else "yes"}
            for n in range(20)
        }
        self.import_roster(crew | self.new_passengers(36), day)
        self.do("set sick_bay_beds=2 isolation_beds=4")
        if random.random() < 0.5:
            self.do(f"voyage first --on {day_text(day)}", Voyage(day=day, name="first"))

    def work(self, most_deeds):
        for _ in range(most_deeds):
            self._round = self._round or self.random.sample(DEEDS, len(DEEDS))
            chosen = self._round.pop()
            chosen(self)
            if chosen in FLEETING:
                return

    def do(self, line, *facts, **more):
        self.pair.take(Step(self.model.now + 60, line, facts, **more))

    def load(self, kind, rows, facts, options="", **more):
        lines = [rows[0].keys(), *(row.values() for row in rows)]
        sheet = "".join(",".join(line) + "\n" for line in lines)
        self.do(f"import {kind} ../sheet.csv {options}".strip(), *facts, sheet=sheet, **more)

    # Choosing whom, what and when

    def name(self, prefix):
        self._serial += 1
        return f"{prefix}{self._serial}"

    def new_passengers(self, count):
        return {self.name("p"): {"role": "passenger"} for _ in range(count)}

    def staying(self, prefix=""):
        """Those whose last day is not known, less the undated cases, who are left alone."""
        model = self.model
        undated = {fact.who for disease in PROFILES for fact in model.undated(disease)}
        ours = [who for who in model.people if model.stays(who)[-1].end == inf]
        return [who for who in ours if who.startswith(prefix) and who not in undated]

    def anyone(self, prefix=None):
        return self.random.choice(self.staying(prefix or self.random.choice("cp")))

    def patient(self):
        """Mostly one of the last few who were seen."""
        staying = self.staying()
        seen = self.model.all((Symptoms, Sample, Diagnosis, Order, Outcome))
        seen = [fact.who for fact in seen if fact.who in staying][-8:]
        return self.random.choice(seen) if seen and self.random.random() < 0.75 else self.anyone()

    def disease(self):
        return self.random.choice(["norovirus", "norovirus", "covid19"])

    def now(self):
        return {"day": self.model.day_at(self.model.now + 60), "instant": self.model.now + 60}

    def when(self, days_back=4):
        """The option, and the fields of the fact: now, an earlier hour, or a bare date."""
        model, style = self.model, self.random.choice(["now", "now", "hour", "date"])
        if style == "now":
            return "", self.now()
        instant = model.now - self.random.randint(0, days_back * 24) * HOUR
        day = model.day_at(instant)
        # Around a change of zone, an hour on the ship's clock can mean two instants.
        if style == "date" or any(abs(z.entered - instant) < 4 * HOUR for z in model.all(Zone)):
            return f" --on {day_text(day)}", {"day": day}
        return f" --on '{time_text(model, instant)}'", {"day": day, "instant": instant}

    def wait(self, seconds):
        self.pair.set_time(self.model.now + seconds)

    def wait_until(self, hour):
        local = self.model.now + self.model.offset(self.model.now)
        self.wait(int(hour * HOUR - local) % DAY)

    # Time

    @deed(4)
    def hours_pass(self):
        self.wait(self.random.randint(1, 14) * HOUR)

    @deed(4)
    def days_pass(self):
        self.wait(self.random.choice([1, 1, 1, 2, 3, 5]) * DAY)

    @deed(1, is_fleeting=True)
    def weeks_pass(self):
        self.wait(self.random.choice([9, 14, 27, 30, 31, 45]) * DAY)

    @deed(1, is_fleeting=True)
    def change_zone(self):
        change = self.random.choice([-2, -1, 1])
        self.wait_until(0.4 if change < 0 else 23.4)
        self.symptoms(self.anyone(), "diarrhoea", ("", self.now()))
        hours = self.model.offset(self.model.now) // HOUR + change
        if abs(hours) < 12:
            self.do(f"clock UTC{hours:+}", Zone(hours=hours))

    # The sick bay

    @deed(5)
    def symptoms(self, who=None, names=None, when=None):
        who, names = who or self.patient(), names or self.random.choice(COMPLAINTS)
        option, when = when or self.when()
        fact = Symptoms(who, **when, names=set(names.split(",")))
        self.do(f"record symptom {who} -s {names}{option}", fact)

    @deed(1)
    def fall_ill_across_midnight(self):
        who = self.anyone()
        self.wait_until(23.5)
        for names in self.random.choice(HALVES_OF_A_CASE):
            self.symptoms(who, names, ("", self.now()))
            self.wait(HOUR)

    @deed(2, is_fleeting=True)
    def stay_ill(self):
        """A case comes back to the sick bay at about the time that it would have been over."""
        cases = [e for who in self.staying() for e in self.model.episodes(who, "norovirus")]
        if cases:
            case = max(cases, key=lambda each: each.onset)
            self.wait(max(0, case.onset + self.random.randint(2, 5) - self.model.today()) * DAY)
            self.symptoms(case.who, self.random.choice(COMPLAINTS[:6]), ("", self.now()))

    def _sample(self, who, disease, when):
        kind = self.random.choice(["pcr", "antigen"])
        result = self.random.choice(["positive", "positive", "negative"])
        return Sample(who, **when, disease=disease, kind=kind, result=result)

    @deed(3)
    def test(self):
        option, when = self.when()
        new = self._sample(self.patient(), self.disease(), when)
        details = f"--kind {new.kind} --result {new.result} --disease {new.disease}"
        self.do(f"record test {new.who} {details}{option}", new, may_refuse="--yes")

    @deed(1)
    def import_lab_sheet(self):
        disease, day = self.disease(), self.model.day_at(self.model.now) - self.random.randint(0, 2)
        people = sorted({self.patient(), self.anyone(), self.anyone()})
        facts = [self._sample(who, disease, {"day": day}) for who in people]
        rows = [
            {"id": f.who, "date": day_text(day), "kind": f.kind, "result": f.result} for f in facts
        ]
        self.load("tests", rows, facts, f"--disease {disease}")
        self.perhaps_withdraw(self.random.choice(people))

    @deed(2)
    def diagnose(self):
        who, disease, grade = self.patient(), self.disease(), self.random.choice(GRADES[1:])
        option, when = self.when()
        fact = Diagnosis(who, **when, disease=disease, grade=grade)
        self.do(f"record case {who} --class {grade} --disease {disease}{option}", fact)

    @deed(1)
    def import_case_list(self):
        disease, today = self.disease(), self.model.day_at(self.model.now)
        facts = [
            Diagnosis(who, today - self.random.randint(0, 5), disease=disease)
            for who in sorted({self.patient(), self.anyone(), self.anyone()})
        ]
        rows = [{"id": fact.who, "onset": day_text(fact.day)} for fact in facts]
        self.load("cases", rows, facts, f"--disease {disease}")
        self.perhaps_withdraw(self.random.choice(facts).who)

    @deed(1)
    def import_undated_case(self):
        who, disease = self.anyone("p"), self.disease()
        if not self.model.of(who, (Symptoms, Sample, Diagnosis, Override, Outcome, Order)):
            fact = Diagnosis(who, disease=disease)
            self.load(
                "cases", [{"id": who, "onset": "", "ill": "yes"}], [fact], f"--disease {disease}"
            )

    @deed(3)
    def import_head_count(self):
        day, new = self.model.day_at(self.model.now), self.random.randint(0, 3)
        # Head counts withhold many figures from then on, so they come late.
        if len(self.pair.steps) > 130:
            fact = HeadCount(day=day, disease="norovirus", new=new, active=new + 2)
            row = {"date": day_text(day), "new": str(fact.new), "active": str(fact.active)}
            self.load("counts", [row], [fact], "--disease norovirus")

    @deed(1)
    def override(self):
        who, disease, grade = self.patient(), self.disease(), self.random.choice(["none", *GRADES])
        line = f"record override {who} --class {grade} --reason review --disease {disease}"
        self.do(line, Override(who, **self.now(), disease=disease, grade=grade))

    @deed(4)
    def outcome(self):
        who = self.patient()
        what = self.random.choice(["recovered", "hospitalised"] * 3 + ["evacuated", "died"])
        if what in ("recovered", "hospitalised") or len(self.staying(who[0])) > 16:
            self.do(f"record outcome {who} --outcome {what}", Outcome(who, **self.now(), what=what))

    @deed(1)
    def nothing_to_report(self):
        self.do("record nil", Nil(**self.now()))

    # Orders

    @deed(4)
    def confine(self, who=None):
        who, disease = who or self.patient(), self.disease()
        kind = self.random.choice(["isolation", "isolation", "quarantine"])
        standing = self.model.standing(self.model.now)
        if any((each.who, each.kind, each.disease) == (who, kind, disease) for each in standing):
            return
        line, until = f"order {kind} {who} --disease {disease}", None
        if self.random.random() < 0.2:
            until = self.model.now + self.random.randint(5, 72) * HOUR
            line += f" --until '{time_text(self.model, until)}'"
        self.do(line, Order(who, **self.now(), kind=kind, disease=disease, until=until))

    @deed(2)
    def release(self):
        if people := [each.who for each in self.model.standing(self.model.now + 60) if each.who]:
            who = self.random.choice(people)
            self.do(f"release {who} --yes", Release(who, **self.now()))

    @deed(2)
    def order_or_lift_measure(self):
        kind = self.random.choice(["hand_wash", "face_cover"])
        if any(each.kind == kind for each in self.model.standing(self.model.now)):
            self.do(f"release --measure {kind}", Release(**self.now(), measure=kind))
        else:
            self.do(f"order {kind}", Order(**self.now(), kind=kind, disease="norovirus"))

    # Coming and going

    def import_roster(self, people, day, leavers=None):
        """With leavers, it is the whole roster of a new voyage, and gives no dates."""
        columns = ("role", "work_centre", "food_handler")
        rows, facts = [], [Disembark(who, day) for who in leavers or []]
        for who, values in people.items():
            row = {"id": who} | {column: values.get(column, "") for column in columns}
            rows.append(row if leavers else row | {"embarked": day_text(day)})
            if who not in self.model.people:
                facts += [Embark(who, day), Details(who, values=values)]
        if leavers:
            self.load("roster", rows, facts, "--disembark-absent", needs=self.pair.steps[-1])
        else:
            self.load("roster", rows, facts)

    @deed(2)
    def move(self):
        model, day = self.model, self.now()["day"]
        ashore = [who for who in self.staying() if model.is_ashore(who, day)]
        if ashore and self.random.random() < 0.5:
            people, to = self.random.sample(ashore, (len(ashore) + 1) // 2), "aboard"
        else:
            people, to = sorted({self.patient(), self.anyone("c")} - set(ashore)), "hotel"
        if people:
            facts = [Move(who, day, to=to) for who in people]
            self.do(f"record move {' '.join(people)} --to {to} --yes", *facts)

    @deed(2)
    def leave(self):
        who, day = self.patient(), self.now()["day"] + self.random.choice([0, 0, 1])
        if len(self.staying(who[0])) > 16:
            self.do(f"record disembark {who} --on {day_text(day)}", Disembark(who, day))

    @deed(1)
    def come_back(self):
        model, day = self.model, self.now()["day"]
        dead = {model.survivor(each.who) for each in model.all(Outcome) if each.what == "died"}
        left = [model.survivor(each.who) for each in model.all(Disembark)]
        left = [who for who in left if model.stays(who)[-1].end < day and who not in dead]
        if left:
            who = self.random.choice(left[-3:])
            self.do(f"record embark {who}", Embark(who, day))

    @deed(1)
    def join(self):
        self.import_roster(self.new_passengers(2), self.now()["day"])

    @deed(1)
    def change_work_centre(self):
        who, day = self.anyone("c"), self.now()["day"]
        values = {"work_centre": self.random.choice(CENTRES)}
        line = f"record details {who} work_centre={values['work_centre']} --since {day_text(day)}"
        self.do(line, Details(who, day, values=values))

    @deed(2, is_fleeting=True)
    def turn_round(self):
        """People fall ill on the morning on which most of the passengers change."""
        model = self.model
        self.wait(DAY)
        self.wait_until(7)
        day, passengers = model.today(), self.staying("p")
        leavers = self.random.sample(passengers, len(passengers) - 3)
        self.symptoms(leavers[0], "diarrhoea", ("", self.now()))
        self.confine(leavers[0])
        self.symptoms(self.anyone("c"), None, ("", self.now()))
        joiners, name = self.new_passengers(self.random.choice([18, 34])), self.name("v")
        if self.random.random() < 0.5:
            self.do(f"record disembark {' '.join(leavers)}", *(Disembark(w, day) for w in leavers))
            self.do(f"voyage {name} --yes", Voyage(day=day, name=name))
            self.import_roster(joiners, day)
        else:
            self.do(f"voyage {name} --yes", Voyage(day=day, name=name))
            ours = [w for w in model.people if model.stays(w)[-1].end >= day and w not in leavers]
            self.import_roster({w: model.details(w, day) for w in ours} | joiners, day, leavers)
        self.symptoms(next(iter(joiners)), None, self.when(days_back=2))

    # Putting things right

    @deed(1)
    def correct_voyage(self):
        *_, before, last = [None, *self.model.voyages()]
        if before is None or last.name == "first":
            return
        choice = self.random.choice(["redate", "redate", "rename", "cancel"])
        if choice == "cancel":
            self.do(f"voyage {last.name} --cancel --yes", Voyage(name=last.name))
            return
        name, day = last.name, last.start + self.random.choice([-1, 1])
        if choice == "rename":
            name, day = self.name("v"), last.start
        if before.start < day <= self.model.today():
            self.do(f"voyage {name} --on {day_text(day)} --yes", Voyage(day=day, name=name))

    @deed(1)
    def merge(self):
        """A patient turns out to be on the roster twice."""
        model, who = self.model, self.patient()
        for twin in self.random.sample(self.staying("p"), 8):
            is_alike = who[0] == "p" and twin != who and model.stays(twin) == model.stays(who)
            if is_alike and not model.of(twin, (Order, Move, Diagnosis, Outcome)):
                duplicate, survivor = self.random.sample([who, twin], 2)
                self.do(f"merge {duplicate} {survivor}", Merge(duplicate, survivor=survivor))
                return

    def perhaps_withdraw(self, who):
        """One person was in the last import by mistake."""
        last = self.pair.steps[-1]
        if last in self.model.changes and self.random.random() < 0.3:
            self.do(f"undo --person {who}", undoes=last, person=who)

    @deed(2)
    def undo(self):
        """The last change, or an earlier finding."""
        in_part = [step.undoes for step in self.pair.steps if step.person]
        steps = [step for step in list(self.model.changes)[3:] if step not in in_part]
        findings = [s for s in steps if isinstance(s.facts[0], Symptoms | Sample | Override)]
        if findings and self.random.random() < 0.5:
            self.do("undo", undoes=self.random.choice(findings[-6:]), may_refuse="builds on")
        elif steps and steps[-1] is list(self.model.changes)[-1]:
            if isinstance(steps[-1].facts[0], Zone):
                return  # the model has no rule for the entries that were dated by it
            self.do("undo", undoes=steps[-1])
            if self.random.random() < 0.4:
                self.do("redo", redoes=steps[-1])
