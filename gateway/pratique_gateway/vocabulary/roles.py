"""Passengers and crew. Whoever is not a passenger is crew."""

import re
from unicodedata import normalize

from pratique_gateway.words import folded

CREW, PASSENGERS = ROLES = ("crew", "passengers")

_PASSENGER = (
    "passenger passengers pax psgr guest guests traveller traveler tourist customer resident "
    "client clients cliente croisieriste crucerista "
    "passager passagers passagere passageres gast gaste fahrgast passagier passagiere passagierin "
    "passagiers pasajero pasajera pasajeros huesped passeggero passeggera passeggeri ospite "
    "passageiro passageira passageiros passasjer passagerare matkustaja pasazer пассажир 乗客 乘客"
)
# These may stand beside the word, or for it. Any other makes a job, as in Guest Services.
_KIND_OF_PASSENGER = "p g vip adult child children infant minor teen"
_BESIDE = (
    "paying fare revenue non cruise transit in first 1st second 2nd class cabin deck day regular "
    "senior group new repeat returning complimentary embarking disembarking s"
)
_CABINS = "suite balcony veranda verandah inside interior outside oceanview ocean view stateroom"
_CREW = "c crew crewmember staff officer equipage besatzung tripulacion tripulante equipaggio"
_JOBS = (
    "master captain mate engineer rating cadet bosun seaman sailor deckhand ab oiler electrician "
    "cook chef waiter waitress steward stewardess bartender housekeeper cleaner purser doctor "
    "nurse contractor employee entertainer"
)
_PASSENGER_WORDS = frozenset(_PASSENGER.split())
_MEAN_PASSENGER = _PASSENGER_WORDS.union(_KIND_OF_PASSENGER.split())
_OF_PASSENGER = _MEAN_PASSENGER.union(_BESIDE.split(), _CABINS.split())
_CREW_WORDS = frozenset(_CREW.split())
_OF_CREW = _CREW_WORDS.union(_JOBS.split())
_GROUPS = dict.fromkeys([*_PASSENGER_WORDS, "p"], PASSENGERS) | (
    dict.fromkeys([*_CREW_WORDS, "crew member"], CREW)
)


def _words(text: str) -> list[str]:
    return re.findall(r"[^\W\d_]+|\d\w\w", folded(text))


def value_key(text: str) -> str:
    """One for every spelling of a value."""
    return " ".join(re.findall(r"[^\W_]+", folded(text))) or text


def role_of(text: str) -> str:
    words = _words(text)
    is_denied = "non" in words and not {"revenue", "paying"}.intersection(words)
    is_passenger = _OF_PASSENGER.issuperset(words) and not _MEAN_PASSENGER.isdisjoint(words)
    return PASSENGERS if is_passenger and not is_denied else CREW


def says_passenger(text: str) -> bool:
    """In so many words, as a cabin's category or an age group would not."""
    words = _words(text)
    is_passenger = role_of(text) == PASSENGERS and not _PASSENGER_WORDS.isdisjoint(words)
    return is_passenger and words[-1] not in _CABINS.split()


def sounds_like_a_role(text: str) -> bool:
    words = _words(text)
    return words in (["p"], ["g"]) or says_passenger(text) or not _OF_CREW.isdisjoint(words)


def group_key(name: str) -> str:
    """`Pax`, `passenger` and `PASSENGERS` are one group."""
    return _GROUPS.get(folded(name).removesuffix("."), normalize("NFKC", name).lower())


def named_role(name: str) -> str | None:
    """None unless it is just a word for the passengers or the crew."""
    return key if (key := group_key(name)) in ROLES else None
