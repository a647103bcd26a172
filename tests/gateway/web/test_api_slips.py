"""Slips through the API: repeats, bad input, and what must not leak."""

import re

from pratique_gateway.actions.change import Receipt
from pratique_gateway.web.repeats import SAME_REQUEST_S, Repeats, Request
from served import PASSWORD

PYDANTIC = (
    r"[\^$\\\[]|Field required|Input should|should (match|have)|Extra inputs|Value error|valid \w+,"
)


def test_an_identical_request_is_done_once_unless_it_has_a_key_of_its_own(callers):
    doctor, entry = callers["medical"], {"people": ["zq22"], "kind": "isolation"}
    first, again = (doctor.act("order-people", **entry) for _ in range(2))
    assert again == first | {"repeated": True}
    doctor.act("undo", change=first["change"])
    assert doctor.act("order-people", **entry)["change"] == first["change"] + 2

    def send(key, reason):
        body = entry | {"reason": reason}
        return doctor.post("/api/actions/order-people", json=body, headers={"Idempotency-Key": key})

    answers = [send(*request).json() for request in ("1a", "2b", "1a", "1c")]
    assert answers[2] == answers[0] | {"repeated": True}
    assert "used for another request" in answers[3]["error"]


def test_the_same_request_is_meant_again_after_a_few_seconds():
    repeats = Repeats(iter([0, SAME_REQUEST_S - 1, SAME_REQUEST_S]).__next__)
    repeats.remember(request := Request("sparks", None, b"enrol"), receipt := Receipt(7, []))
    assert [repeats.answer_to(request, 7) for _ in range(2)] == [receipt, None]


def test_a_bare_undo_asks_after_a_request_that_was_refused(callers):
    doctor = callers["medical"]
    doctor.act("record-symptoms", people=["zq23"], symptoms=["headache"])
    doctor.act("record-symptoms", 422)
    assert "Your last attempt failed" in doctor.act("undo", 409)["error"]


def test_a_technician_cannot_search_by_name(callers):
    for name in ("Surname07", "Surname"):
        refusal = callers["technician"].act("assign", 400, wearers={"badge-1": name})
        assert refusal["error"] == f"Nobody on record has the id {name!r}."


def test_no_refusal_of_any_field_of_any_action_is_in_pydantics_words(callers):
    described, errors = callers[None].read("/openapi.json"), set()
    for path, methods in described["paths"].items():
        if not path.startswith("/api/actions/"):
            continue
        caller = callers[re.search(r"role (\w+)", methods["post"]["description"])[1]]
        model = methods["post"]["requestBody"]["content"]["application/json"]["schema"]["$ref"]
        fields = described["components"]["schemas"][model.rpartition("/")[2]]["properties"]
        for value in ("2026-13-45 !", -1e30, []):
            answer = caller.post(path, json=dict.fromkeys([*fields, "unknown"], value))
            assert answer.status_code == 422
            errors.add(answer.json()["error"])
    assert [error for error in errors if re.search(PYDANTIC, error)] == []
    doctor = callers["medical"]
    assert doctor.act("record-test", 422)["error"] == "people: it is missing."
    assert "such as C3" in doctor.act("grade-change", 422, change=1, grade="Z9")["error"]
    assert "letters, digits" in doctor.act("remove-user", 422, name="a b")["error"]
    assert "as 2026-03-24" in doctor.act("nil-return", 422, when="soon")["error"]


def test_a_printout_has_no_free_text(callers):
    doctor, mention = callers["medical"], "shares with Okonkwo"
    doctor.act("order-people", people=["zq24"], kind="quarantine", reason=mention)
    doctor.act("override", people=["zq24"], classification="none", reason=mention)
    doctor.act("set-details", person="zq24", details={"notes": mention})
    moved = doctor.act("move-people", people=["zq24"], to=mention)
    printout = doctor.get("/api/person/own-record", params={"id": "zq24"}).text
    doctor.act("undo", change=moved["change"])
    assert all(word in printout for word in ("quarantine", "ruled none", "ashore", "Surname24"))
    assert "Okonkwo" not in printout
    assert "roster.csv" not in printout


def test_setting_a_password_is_no_way_round_giving_the_old_one(callers):
    refusal = callers["medical"].act("set-password", 400, name="doctor", password=PASSWORD)
    assert "needs the old one" in refusal["error"]
