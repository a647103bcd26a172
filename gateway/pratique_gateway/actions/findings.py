"""A sick parade's findings in a few keystrokes, such as `+ antigen 38.4 cough isolate`."""

import re
from collections import defaultdict
from typing import get_args

from pydantic import Field

from pratique_gateway.actions.change import Action, Change, validated
from pratique_gateway.actions.crew import Code
from pratique_gateway.actions.medical import (
    Outcome,
    RecordCase,
    RecordOutcome,
    RecordSymptoms,
    RecordTest,
    kinds_of_test,
)
from pratique_gateway.actions.moments import When
from pratique_gateway.actions.orders import OrderPeople, ReleasePeople
from pratique_gateway.disease.profile import Profile
from pratique_gateway.errors import InputError
from pratique_gateway.vocabulary.assays import read_assay
from pratique_gateway.vocabulary.results import read_result
from pratique_gateway.vocabulary.symptoms import read_symptoms, unknown_words
from pratique_gateway.words import plain

_WORDS = {
    "+": ("result", "positive"),
    "-": ("result", "negative"),
    "?": ("result", "inconclusive"),
    **dict.fromkeys(["iso", "isolate", "isolation"], ("order", "isolation")),
    **{order: ("order", order) for order in ("quarantine", "release")},
    **{outcome: ("outcome", outcome) for outcome in get_args(Outcome)},
    "case": ("case", "probable"),
}
# A sign is a word only by itself: `-cough` must not pass for a negative test and a cough.
_TOKEN = re.compile(r"(?:\d,\d|[^\s,;])+|[,;]")
_LONGEST_RESULT = 6  # in words


class RecordFindings(Action):
    """A result, a kind of test, a temperature, symptoms, `case`, an outcome and an order."""

    summary = "record findings"
    people: list[Code] = Field(min_length=1)
    findings: str = Field(min_length=1)
    when: When = None
    disease: str | None = None

    def write(self, change: Change) -> None:
        said = _read(self.findings, change.ship.profile(self.disease))
        shared = {"people": self.people, "when": self.when}

        def do(action: type[Action], **fields: object) -> None:
            validated(action, shared | fields).write(change)
            change.ship.ledger.forget(derived_only=True)

        def one(what: str) -> str | None:
            if len(found := list(dict.fromkeys(said[what]))) > 1:
                raise InputError(f"Give {found[0]} or {found[1]}, but not both at once.")
            return next(iter(found), None)

        if symptoms := " ".join(said["symptom"]).strip(",; "):
            do(RecordSymptoms, symptoms=[symptoms])
        if result := one("result"):
            do(RecordTest, result=result, kind=one("kind"), disease=self.disease)
        elif said["kind"]:
            raise InputError(f"Say whether the {one('kind')} test was positive or negative.")
        if said["case"]:
            do(RecordCase, classification=one("case"), disease=self.disease)
        if (order := one("order")) == "release":
            do(ReleasePeople, disease=self.disease)
        elif order:
            do(OrderPeople, kind=order, disease=self.disease)
        if outcome := one("outcome"):
            do(RecordOutcome, outcome=outcome)


def _read(text: str, profile: Profile) -> dict[str, list[str]]:
    """Sort the words into the page's own, a laboratory's, and the rest, which are symptoms."""
    known = _WORDS | {plain(kind): ("kind", kind) for kind in kinds_of_test(profile)}
    words, said = _TOKEN.findall(text), defaultdict(list)
    if not re.search(r"[^\s,;]", text):
        raise InputError("Say what was found.")
    while words:
        word, length = words[0], _result_length(words)
        if length:
            said["result"].append(" ".join(words[:length]))
        elif found := known.get(word) or (
            word[0].isalnum() and word[-1].isalnum() and known.get(plain(word))
        ):
            said[found[0]].append(found[1])
        elif (assay := read_assay(word)).kind and assay.is_known and read_symptoms(word) is None:
            said["kind"].append(assay.kind)
        else:
            said["symptom"].append(words.pop(0))
            continue
        # A denial must not reach past the word, or be left hanging: `no isolate` is refused.
        if said["symptom"] and said["symptom"][-1].lower() in ("no", "not"):
            raise InputError(f"Leave out what is not so: {said['symptom'][-1]} {word}.")
        said["symptom"].append(";")
        del words[: length or 1]
    return said


def _result_length(words: list[str]) -> int:
    """How many of the first words are one result, such as `norovirus not detected`."""
    for length in range(min(_LONGEST_RESULT, len(words)), 0, -1):
        phrase = " ".join(words[:length])
        # `Present` and `absent` are said of symptoms too.
        if unknown_words(phrase) and unknown_words(words[length - 1]) and read_result(phrase):
            return length
    return 0
