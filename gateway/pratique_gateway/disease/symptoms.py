"""The symptoms that can be recorded. A set of them is stored as a bit for each."""

from collections.abc import Iterable

from pratique_core.records import SYMPTOM_NAMES

# A name's place is its bit. The first 16 are a badge's; only ever append to the rest.
_BADGE_BITS = 16
BITS = {name: 1 << place for place, name in enumerate(SYMPTOM_NAMES)} | {
    name: 1 << place
    for place, name in enumerate(
        ("loose_stool", "bloody_stool", "chills", "rash", "joint_pain", "chest_pain"), _BADGE_BITS
    )
}


def to_bits(names: Iterable[str]) -> int:
    return sum({BITS[name] for name in names})


def to_names(bits: int) -> list[str]:
    return [name for name, bit in BITS.items() if bits & bit]


def symptoms_text(bits: int | None, centidegrees: int | None = None) -> str:
    names = [name.replace("_", " ") for name in to_names(bits or 0)]
    return ", ".join(names + ([f"{centidegrees / 100:.1f} °C"] if centidegrees else []))
