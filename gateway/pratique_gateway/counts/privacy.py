"""The one place that keeps the health of a few people from the bridge and the shore.

Everything for the bridge's views, the report and the `crew` and `alerts` topics passes through
here. The whole ship's totals are always shown, as a port's form needs them. After those come
roles, work centres and berths, each as far as it gives nobody away beside the ones before it.
"""

from collections import Counter
from collections.abc import Iterable, Mapping
from typing import NamedTuple

import numpy as np
import polars as pl

from pratique_gateway.counts import reporting_lines
from pratique_gateway.counts.counts import Counts
from pratique_gateway.counts.document import Document
from pratique_gateway.counts.status import as_shares, status, warning
from pratique_gateway.disease.profile import Profile
from pratique_gateway.epi.disclosure import SMALLEST_GROUP, Ints, join_groups
from pratique_gateway.history.history import History
from pratique_gateway.history.people import lists_everyone
from pratique_gateway.history.whereabouts import voyage_stays
from pratique_gateway.prose import listed
from pratique_gateway.vocabulary.roles import ROLES

WITHHELD = "Withheld, for it would tell of the health of fewer than five people."

person, value, name, label = pl.col("person"), pl.col("value"), pl.col("name"), pl.col("label")


class Grouping(NamedTuple):
    #: Columns `person`, `value`, `deck` and `name`. Each name's figures may be shown.
    members: pl.DataFrame
    #: A number for each person's group, also where they are in no row.
    numbers: Ints


def is_few(people: float | None) -> bool:
    """Nobody at all is not a few."""
    return 0 < (people or 0) < SMALLEST_GROUP


def public_status(history: History, profile: Profile, now: int) -> Document:
    """What `status` gives, less whatever is about a few people."""
    shown = status(history.ship, profile, history.day, now)
    shown |= {
        **_lines(history, profile),
        "other_diseases": warnings(history, but=profile),
        "testing": _public_testing(shown["testing"]),
    }
    if any(map(is_few, _ashore_by_role(history))):
        shown["ashore"] = _withheld(shown["ashore"] | {"reasons": {}}, "active_cases")
    if is_few((shown["secondary_attack_rate"] or {}).get("contacts")):
        shown = _withheld(shown, "secondary_attack_rate")
    if _a_few_joined_together(history):
        shown = _withheld(shown, "imported_cases")
    badges = shown["badges"]
    if is_few(badges["heard_lately"]) or is_few(len(history.aboard) - badges["worn"]):
        shown["badges"] = badges | {"levels": None, "expected_infected": None}
    return shown


def public_curve(history: History, curve: Document) -> Document:
    if not _a_few_joined_together(history):
        return curve
    return curve | {"curve": [day | {"imported": None} for day in curve["curve"]]}


def public_declaration(history: History, declared: Document) -> Document:
    """The form's own questions are about the whole ship, and are answered whatever its size."""
    diseases = [
        disease | {"groups": lines["by_role"], "alerts": lines["alerts"]}
        for disease in declared["diseases"]
        for lines in [_lines(history, history.ship.profiles[disease["disease"]])]
    ]
    return declared | {"diseases": diseases}


def public_places(places: Iterable[Document]) -> list[Document]:
    """Of compartments that people pass through, those with enough `visitors`."""
    return [place for place in places if place.get("visitors", SMALLEST_GROUP) >= SMALLEST_GROUP]


def warnings(history: History, but: Profile | None = None) -> list[Document]:
    """Each watched disease's level and crossed lines."""
    return [
        warning(history, profile) | {"alerts": _lines(history, profile)["alerts"]}
        for profile in history.ship.profiles.values()
        if profile is not but
    ]


def public_crossings(counts: Counts) -> list[tuple[reporting_lines.Crossing, str]]:
    """Every line that is crossed. Where its group is withheld, the text has no group or number."""
    shown, title = {*_roles_shown(counts), reporting_lines.EVERYONE}, counts.profile.title
    return [
        (it, it.text(title) if it.group.name in shown else it.text_without_figures(title))
        for it in reporting_lines.crossings(counts)
    ]


def work_centres(history: History) -> Grouping:
    """Of everyone who has sailed, so that those who have gone are missed."""

    def find() -> Grouping:
        crew = _members(history, history.sailed, "work_centre")
        return _grouped(crew, history.aboard, "other work centres", [_role_numbers(history)])

    return history.records.derive(("work centres", history.day, history.voyage), find)


def berths(history: History) -> Grouping:
    def find() -> Grouping:
        decks = history.people.field("deck", history.day).rename({"value": "deck"})
        rows = _members(history, history.aboard, "cabin").drop("deck").join(decks, on="person")
        rows = rows.with_columns(pl.col("deck").min().over("value"))
        shown = [_role_numbers(history), work_centres(history).numbers]
        return _grouped(rows, history.aboard, "other cabins", shown)

    return history.records.derive(("berths", history.day, history.voyage), find)


def roles(history: History) -> pl.DataFrame:
    """Columns `person` and `name`, for those aboard whose role's figures may be shown."""
    rows = _members(history, history.aboard, "role").select("person", name="value")
    return rows.filter(name.is_in(_listed_roles_shown(history)))


def together(people: pl.Series, ways: Mapping[str, pl.DataFrame]) -> dict[str, pl.DataFrame]:
    """Groupings of the same people for one table. Each has columns `person` and `value`."""
    found: dict[str, Grouping] = {}
    for way, values in ways.items():
        rows = values.filter(person.is_in(people.implode()))
        rows = rows.with_columns(_one_spelling().fill_null("others"), deck=pl.lit(None, pl.String))
        found[way] = _grouped(rows, people, "others", [it.numbers for it in found.values()])
    return {way: grouping.members for way, grouping in found.items()}


def shown_apart(names: Iterable[str], *tallies: Mapping[str | None, int]) -> list[str]:
    """Those groups that are not a few by any tally, and leave no few over. None is the rest."""
    shown = [n for n in names if not any(is_few(tally.get(n)) for tally in tallies)]
    while shown and any(
        is_few(sum(people for n, people in tally.items() if n not in shown)) for tally in tallies
    ):
        shown.remove(min(shown, key=lambda n: tallies[0].get(n, 0)))
    return shown


def _lines(history: History, profile: Profile) -> Document:
    def find() -> Document:
        counts = Counts(history, profile)
        true, shown = reporting_lines.reportable(counts), _roles_shown(counts)
        groups = [group for group in true if group.name in shown]
        return {
            "by_role": as_shares(groups + [reporting_lines.everyone(counts)] * (groups != true)),
            "alerts": list(dict.fromkeys(text for _, text in public_crossings(counts))),
        }

    return history.records.derive(("lines", profile.name, history.day, history.voyage), find)


def _roles_shown(counts: Counts) -> list[str]:
    """Head counts may give roles that no roster does."""
    sizes: dict[str | None, int] = {g.name: g.people or 0 for g in reporting_lines.by_role(counts)}
    names = [role for role in _listed_roles_shown(counts.history) if role in sizes]
    sizes[None] = max((counts.voyage_population or 0) - sum(sizes.values()), 0)
    return shown_apart(names, sizes, *_role_tallies(counts.history))


def _listed_roles_shown(history: History) -> list[str]:
    return shown_apart(ROLES, *_role_tallies(history))


def _role_tallies(history: History) -> list[Counter[str | None]]:
    """On the voyage, and aboard. A list of the ill alone is no tally of anybody."""

    def find() -> list[Counter[str | None]]:
        crowds = (history.sailed, history.aboard) if lists_everyone(history.ship) else ()
        return [Counter(_members(history, people, "role")["value"]) for people in crowds]

    return history.records.derive(("role tallies", history.day, history.voyage), find)


def _role_numbers(history: History) -> Ints:
    rows = history.aboard.to_frame().join(roles(history), "person", "left", maintain_order="left")
    return _numbered(rows["name"])


def _ashore_by_role(history: History) -> Iterable[int]:
    if history.ashore.is_empty():
        return ()
    shown, ashore = _listed_roles_shown(history), _members(history, history.ashore, "role")
    return Counter(role if role in shown else None for role in ashore["value"]).values()


def _a_few_joined_together(history: History) -> bool:
    """An imported case would then be known to be one of them."""

    def find() -> bool:
        stays = voyage_stays(history.records, history.voyage, history.day).drop_nulls("embarked")
        return any(map(is_few, stays["embarked"].unique_counts()))

    return history.records.derive(("a few joined", history.day, history.voyage), find)


def _public_testing(testing: Document) -> Document:
    """Today's tests are among the week's, and those among the voyage's."""
    in_all, today = testing["tested"], testing["tested_today"]
    kinds = [kind["people"] for kind in testing["recent"]]
    if any(map(is_few, [*kinds, in_all - sum(kinds), abs(sum(kinds) - today)])):
        testing = testing | {"recent": []}
    if is_few(today) or is_few(in_all - today):
        testing = _withheld(testing, "positive_today", "positivity_today")
    return _withheld(testing, "positive", "positivity") if is_few(in_all) else testing


def _withheld(shown: Document, *keys: str) -> Document:
    shown = shown | dict.fromkeys(keys)
    if "intervals" in shown:
        shown["intervals"] = {k: it for k, it in shown["intervals"].items() if k not in keys}
    return shown | {"reasons": shown["reasons"] | dict.fromkeys(keys, WITHHELD)}


def _members(history: History, people: pl.Series, field: str) -> pl.DataFrame:
    rows = history.people.field(field, history.day).filter(person.is_in(people.implode()))
    return rows.with_columns(_one_spelling(), deck=pl.lit(None, pl.String))


def _one_spelling() -> pl.Expr:
    return value.min().over(value.str.normalize("NFKC").str.to_lowercase())


def _numbered(labels: pl.Series) -> Ints:
    return labels.rank("dense").fill_null(0).cast(pl.Int64).to_numpy()


def _grouped(rows: pl.DataFrame, counted: pl.Series, rest: str, shown: list[Ints]) -> Grouping:
    """Small groups become the `rest`, deck by deck, and then groups are joined as far as needed.

    Figures are over the `counted`. Those with no value are in no row, unless they are so few that
    subtraction would show them.
    """
    of_deck = pl.format("{}, deck {}", pl.lit(rest), "deck").fill_null(rest)
    rows = rows.with_columns(label=value)
    for fold in (of_deck, pl.lit(rest)):
        is_small = value.is_not_null() & (pl.len().over("label") < SMALLEST_GROUP)
        rows = rows.with_columns(label=pl.when(is_small).then(fold).otherwise(label))
    seen = counted.to_frame().join(rows, on="person", how="left", maintain_order="left")
    own, is_blank = _numbered(seen["label"]), seen["label"].is_null().to_numpy()
    if shown:  # a few crew with no work centre do not hide among the passengers
        own = np.where(is_blank, own.max(initial=0) + 1 + shown[0], own)
    numbers = join_groups(own, shown, is_blank)
    if is_few(len(counted)):
        return Grouping(rows.clear().rename({"label": "name"}), numbers)
    seen = seen.with_columns(number=numbers)
    parts = seen.group_by("number").agg(label.unique().sort(nulls_last=True)).rows()
    names = {number: _joint_name(labels, rest) for number, labels in parts}
    seen = seen.with_columns(name=pl.col("number").replace_strict(names, return_dtype=pl.String))
    away = rows.join(seen, on="person", how="anti").drop_nulls("label")
    away = away.join(seen.select("label", "name").unique(), on="label", how="left")
    members = pl.concat([seen, away.with_columns(name.fill_null(label))], how="diagonal")
    return Grouping(members.drop_nulls("name").select("person", "value", "deck", "name"), numbers)


def _joint_name(labels: list[str | None], rest: str) -> str | None:
    named = sorted(filter(None, labels), key=lambda text: text.startswith(rest))
    if not named:
        return None
    return listed(named + ["others"] * (None in labels and rest not in named))
