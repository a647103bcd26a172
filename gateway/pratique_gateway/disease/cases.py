"""From what was recorded about people to their episodes of one disease."""

from dataclasses import dataclass

import polars as pl

from pratique_core.records import BODY_CENTIDEGREES
from pratique_gateway.disease.profile import CLASSIFICATIONS, Criterion, Profile
from pratique_gateway.disease.symptoms import BITS, to_bits

# Symptoms reported up to this long before the first test or listing are taken as the onset.
_ONSET_LOOKBACK_DAYS = 7
#: An outcome later than this after the onset is not that illness's.
LONGEST_ILLNESS_DAYS = 90
#: For so long after `case_days`, any of the disease's symptoms is still put down to the case.
LINGERING_DAYS = 7
_RANKS = {name: rank for rank, name in enumerate(("none", *CLASSIFICATIONS))}

day, person, rank = pl.col("day"), pl.col("person"), pl.col("rank")


@dataclass(frozen=True)
class Findings:
    """Frames with the columns of the store's tables, all of which bear on the one disease."""

    illnesses: pl.DataFrame
    symptoms: pl.DataFrame
    tests: pl.DataFrame
    outcomes: pl.DataFrame
    overrides: pl.DataFrame


def find_episodes(profile: Profile, findings: Findings) -> pl.DataFrame:
    """One row for each person and episode, however much was recorded about it.

    Its columns are `person`; `day` and `time` of onset (failing that, of the first test; null if
    unknown); `classification`; `counted`; `imported`; `symptoms`; `was_ill`, which a positive test
    alone does not show; the first `change` that listed it; `last_day` as a current case, unless
    the illness lingers; the ids of its `admissions`, `has_ended`, `died` and `death_day`.
    """
    reports = daily_symptoms(profile, findings.symptoms)
    evidence = _overridden(_evidence(profile, findings, reports), findings.overrides, profile)
    counted = rank >= _RANKS[profile.cases.counted_from]
    cases = _date_by_symptoms(_group(evidence.filter(counted), profile.episode_days), reports)
    lesser = _date_by_symptoms(_group(evidence.filter(~counted), profile.case_days), reports)
    absorbed = lesser.join(cases.select("person", began="day"), on="person").filter(
        ((day - pl.col("began")).abs() < profile.case_days).fill_null(True)
    )
    lesser = lesser.join(absorbed, on=["person", "day"], how="anti", nulls_equal=True)
    episodes = pl.concat([cases, lesser]).with_columns(
        classification=rank.replace_strict(
            {r: name for name, r in _RANKS.items()}, return_dtype=pl.String
        ),
        counted=counted,
    )
    episodes = episodes.sort("person", "day").with_row_index("episode")
    felt = episodes.join(reports.select("person", felt="day"), on="person").filter(
        (pl.col("felt") - day).is_between(0, profile.case_days + LINGERING_DAYS - 1)
    )
    episodes = episodes.with_columns(
        was_ill=pl.col("was_ill") | pl.col("episode").is_in(felt["episode"].implode())
    )
    return _with_outcomes(episodes.drop("rank", "stated", "lookback"), findings.outcomes, profile)


def daily_symptoms(profile: Profile, symptoms: pl.DataFrame) -> pl.DataFrame:
    """Each person-day with symptoms that bear on the disease, a measured fever among them.

    `last_time` is null if one of them has no hour. The day `meets` the clinical definition by
    itself or together with the day before, since midnight does not divide an illness.
    """
    bits = with_fever(profile.fever_celsius)
    time = pl.col("time").filter(bits & relevant_symptoms(profile) > 0)
    days = (
        symptoms.filter(bits > 0)
        .group_by("person", "day")
        .agg(
            time.min(),
            last_time=pl.when(time.null_count() == 0).then(time.max()),
            symptoms=bits.bitwise_or(),
            last_change=pl.max("change"),
        )
        .filter(pl.col("symptoms") & relevant_symptoms(profile) > 0)
        .sort("person", "day")
    )
    follows = (person == person.shift()) & (day == day.shift() + 1)
    both = pl.col("symptoms") | pl.when(follows).then(pl.col("symptoms").shift()).otherwise(0)
    return days.with_columns(meets=meets_definition(profile, both))


def meets_definition(profile: Profile, symptoms: pl.Expr) -> pl.Expr:
    """Whether these symptoms, as bits, meet any of the clinical criteria."""
    return pl.any_horizontal(False, *(_meets(rule, symptoms) for rule in profile.cases.clinical))


def with_fever(fever_celsius: float) -> pl.Expr:
    """The column `symptoms`, with a fever added where `centidegrees` shows one."""
    measured = (pl.col("centidegrees") >= round(fever_celsius * 100)).fill_null(False)
    return pl.col("symptoms") | measured.cast(pl.Int64) * BITS["fever"]


def as_centidegrees(degrees: pl.Expr) -> pl.Expr:
    """From °C or °F; null if it is a body temperature in neither."""
    readings = ((degrees * 100).round(), ((degrees - 32) * 500 / 9).round())
    possible = (
        pl.when(reading.is_between(*BODY_CENTIDEGREES)).then(reading) for reading in readings
    )
    return pl.coalesce(possible).cast(pl.Int64)


def relevant_symptoms(profile: Profile) -> int:
    names = (name for rule in profile.cases.clinical for name in (*rule.all_of, *rule.any_of))
    return to_bits(["unwell", *names])


def _meets(rule: Criterion, bits: pl.Expr) -> pl.Expr:
    required = to_bits(rule.all_of)
    enough = (bits & to_bits(rule.any_of)).bitwise_count_ones() >= rule.at_least
    return (bits & required == required) & (enough if rule.any_of else True)


def _evidence(profile: Profile, findings: Findings, reports: pl.DataFrame) -> pl.DataFrame:
    test_ranks = {kind: _RANKS[name] for kind, name in profile.cases.positive_tests.items()}
    listed = findings.illnesses.select(
        "person", "day", "time", "symptoms", "imported", "change",
        was_ill=~pl.col("symptomless").fill_null(False),
        rank=pl.col("classification").replace_strict(_RANKS, return_dtype=pl.Int64),
        stated=day.is_not_null(),
    )  # fmt: skip
    tested = findings.tests.filter(result="positive").select(
        "person",
        "day",
        rank=pl.col("kind").replace_strict(
            test_ranks, default=_RANKS["confirmed"], return_dtype=pl.Int64
        ),
    )
    clinical = (
        reports.filter("meets")
        .drop("last_time", "last_change", "meets")
        # So that nobody's illness is over by the day on which it first met the definition.
        .with_columns(rank=_RANKS["suspected"], lookback=profile.case_days - 1, was_ill=True)
    )
    return pl.concat([listed, tested, clinical], how="diagonal_relaxed").filter(rank > 0)


def _overridden(evidence: pl.DataFrame, overrides: pl.DataFrame, profile: Profile) -> pl.DataFrame:
    """The officer's word replaces what was known by then. Later evidence still counts."""
    for who, when, name in (
        overrides.sort("day", "id").select("person", "day", "classification").rows()
    ):
        covered = (person == who) & day.is_between(when - profile.episode_days + 1, when).fill_null(
            True
        )
        if evidence.filter(covered).is_empty():
            stated = pl.DataFrame({"person": [who], "day": [when], "was_ill": [True]})
            evidence = pl.concat([evidence, stated], how="diagonal_relaxed")
        evidence = evidence.with_columns(rank=pl.when(covered).then(_RANKS[name]).otherwise(rank))
    return evidence.filter(rank > 0)


def _group(evidence: pl.DataFrame, episode_days: int) -> pl.DataFrame:
    """Evidence within `episode_days` of a person's first is one episode, and so on."""
    episodes = []
    while True:
        first = day.min().over("person")
        later = (day >= first + episode_days).fill_null(False)
        episodes.append(
            evidence.filter(~later)
            .group_by("person")
            .agg(
                pl.col("day", "change").min(),
                pl.col("time", "lookback").filter(day == day.min()).min(),
                rank.max(),
                pl.col("stated", "imported", "was_ill").any(),
                pl.col("symptoms").bitwise_or().fill_null(0),
            )
        )
        if (evidence := evidence.filter(later)).is_empty():
            return pl.concat(episodes)


def _date_by_symptoms(cases: pl.DataFrame, reports: pl.DataFrame) -> pl.DataFrame:
    onsets = (
        cases.filter(~pl.col("stated"))
        .select("person", "day", lookback=pl.min_horizontal("lookback", _ONSET_LOOKBACK_DAYS))
        .join(reports.select("person", onset="day", onset_time="time"), on="person")
        .filter(pl.col("onset").is_between(day - pl.col("lookback"), day))
        .group_by("person", "day")
        .agg(pl.col("onset", "onset_time").sort_by("onset").first())
    )
    return (
        cases.join(onsets, on=["person", "day"], how="left")
        .with_columns(day=pl.coalesce("onset", "day"), time=pl.coalesce("onset_time", "time"))
        .drop("onset", "onset_time")
    )


def _with_outcomes(
    episodes: pl.DataFrame, outcomes: pl.DataFrame, profile: Profile
) -> pl.DataFrame:
    """An outcome belongs to the last episode that began before it.

    One that names no disease may be another's, so it must fall within the episode.
    """
    longest = (
        pl.when(pl.col("disease").is_null())
        .then(profile.episode_days - 1)
        .otherwise(max(profile.episode_days, LONGEST_ILLNESS_DAYS))
    )
    ended, outcome = pl.col("ended"), pl.col("outcome")
    endings = (
        outcomes.select("id", "person", "outcome", ended="day", longest=longest)
        .join(episodes.select("episode", "person", "day"), on="person")
        .filter((ended - day).is_between(0, "longest").fill_null(True))
        .filter(pl.col("episode") == pl.col("episode").max().over("id"))
        .group_by("episode")
        .agg(
            admissions=pl.col("id").filter(outcome == "hospitalised"),
            has_ended=(outcome != "hospitalised").any(),
            died=(outcome == "died").any(),
            death_day=ended.filter(outcome == "died").min(),
            recovered=ended.filter(outcome == "recovered").min(),
        )
    )
    # Someone who dies after recovering did not die of it.
    died = pl.col("died").fill_null(False) & (pl.col("death_day") <= pl.col("recovered")).fill_null(
        True
    )
    return (
        episodes.join(endings, on="episode", how="left")
        .with_columns(
            pl.col("has_ended").fill_null(False),
            died=died,
            death_day=pl.when(died).then("death_day"),
        )
        .with_columns(
            last_day=pl.coalesce(
                "death_day",
                pl.max_horizontal(
                    pl.col("recovered") - 1, pl.when(pl.col("recovered").is_not_null()).then(day)
                ),
                day + profile.case_days - 1,
            )
        )
        .drop("episode", "recovered")
        .sort("person", "day")
    )
