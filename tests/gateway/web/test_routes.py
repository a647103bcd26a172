"""Every route, with every role and with none."""

import json
import re
import time
from pathlib import Path

import pytest
from fastapi.routing import iter_route_contexts

from page import SCRIPT
from pratique_gateway.web.app import make_app
from pratique_gateway.web.office import Office
from pratique_gateway.web.part import Site

EVERYONE = {None, "bridge", "medical", "technician"}
LOGGED_IN, COMMAND = EVERYONE - {None}, {"bridge", "medical"}
# Stated here, apart from the code. The first that matches holds, and the rest is the sick bay's.
WHO_MAY = {
    r"(GET /(login|setup|health|metrics|openapi.json)|POST /api/(session|setup))": EVERYONE,
    r"\w+ /(|password|api/(session|events|password|actions/(un|re)do))": LOGGED_IN,
    r"GET /(bridge.*|api/log/bridge)": COMMAND,
    r"GET /api/(situation|orders|what-if|report.*|declaration|settings)": COMMAND,
    r"GET /(technician.*|api/fleet|api/log/technician)": {"technician"},
    r".*/(acknowledge|add-intelligence|set-preferences|\w+-voyage|\w+-measure)": COMMAND,
    r".*/(change-phase|\w+-silence)": {"bridge"},
    r".*/(revoke|enrol-numbered|issue-badges|set-node-settings)": {"technician"},
    r".*/assign": {"technician", "medical"},
    r".*/set-clock": {"technician", "bridge"},
    r".*": {"medical"},
}
QUERY = {"id": "zq03", "a": "face_cover", "days": 3}
PERSONAL = r"zq|surname|privatereason|lonely|badge-1"
MEDICAL = r"surname|privatereason|positive|cough|38\.6|covid|probability|isolation|_cases|warning"


def every_route(is_demo=False):
    office = Office(
        Site(Path(), ["localhost"], is_demo=is_demo), json.dumps([time.monotonic(), {}])
    )
    return sorted(
        (method, route.path.replace("{kind}", "tests"))
        for route in iter_route_contexts(make_app(office).routes)
        for method in (route.methods or set()) - {"HEAD"}
    )


def ask(caller, method, path):
    """A write is sent with a body that no action takes, so that it changes nothing."""
    if method != "GET":
        answer = caller.request(method, path, json={"no such field": 1})
        return answer, answer.text
    with caller.stream("GET", path, params=QUERY) as answer:
        is_stream = "event-stream" in answer.headers.get("content-type", "")
        return answer, next(answer.iter_lines()) if is_stream else answer.read().decode()


@pytest.mark.parametrize("role", sorted(EVERYONE, key=str))
def test_each_role_gets_its_own_routes_and_no_data_that_is_not_its_own(callers, role):
    seen = ""
    for method, path in every_route():
        if role and method == "DELETE":
            continue  # it would log out
        allowed = next(v for k, v in WHO_MAY.items() if re.fullmatch(k, f"{method} {path}"))
        answer, text = ask(callers[role], method, path)
        if role in allowed:
            expected = 422 if method == "POST" else 303 if path == "/" else 200
        else:
            expected = 403 if role else 401 if path.startswith("/api/") else 303
        assert answer.status_code == expected, (method, path, text)
        assert "default-src 'none'" in answer.headers["content-security-policy"]
        assert answer.headers["cache-control"] == "no-store"
        if "html" in answer.headers.get("content-type", ""):
            assert SCRIPT not in text, path
        seen += text * (path != "/openapi.json")
    assert bool(re.search(PERSONAL, seen, re.I)) == (role in ("medical", "technician"))
    assert bool(re.search(MEDICAL, seen, re.I)) == (role in COMMAND)
    assert role != "medical" or all(word in seen.lower() for word in PERSONAL.split("|")[:4])


def test_the_description_has_every_route_of_the_api_with_the_type_of_its_answer(callers):
    described = callers[None].read("/openapi.json")["paths"]
    operations = {
        (method.upper(), path.replace("{kind}", "tests")): operation
        for path, methods in described.items()
        for method, operation in methods.items()
    }
    assert {route for route in every_route() if route[1].startswith("/api/")} <= operations.keys()
    for route, operation in operations.items():
        content = operation["responses"].get("200", {}).get("content", {})
        assert "$ref" in content.get("application/json", {"schema": ["$ref"]})["schema"], route


def test_only_the_demo_lets_a_visitor_pick_a_role(site):
    assert set(every_route(is_demo=True)) - set(every_route()) == {("GET", "/as/{role}")}
    with site.caller() as stranger:
        stranger.cookies.update({"pratique_demo_role": "medical", "pratique_session": "medical"})
        assert stranger.get("/api/people").status_code == 401


def test_the_bridge_sees_no_place_of_fewer_than_five(callers):
    shown = callers["bridge"].read("/api/situation")
    places = [place for deck in shown["decks"] for place in deck["places"]]
    for groups in (places, shown["report"]["manning"]):
        assert min(group["people"] for group in groups) >= 5
        assert sum(group["people"] for group in groups) == 31
