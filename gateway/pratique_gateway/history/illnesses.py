"""Everyone's illnesses, of a watched disease or of none, and who is ill or in a bed on a day."""

from dataclasses import replace

import polars as pl

from pratique_gateway.disease.cases import (
    LINGERING_DAYS,
    LONGEST_ILLNESS_DAYS,
    Findings,
    daily_symptoms,
    find_episodes,
    relevant_symptoms,
    with_fever,
)
from pratique_gateway.disease.profile import Profile
from pratique_gateway.history.records import Records
from pratique_gateway.history.voyages import Voyage
from pratique_gateway.history.whereabouts import overlaps, stays
from pratique_gateway.store.tables import ILLNESSES, OUTCOMES, OVERRIDES, TESTS

# An illness of no watched disease lasts so long, counting the day of its last symptom.
_OTHER_ILLNESS_DAYS = 3

day, person, outcome = pl.col("day"), pl.col("person"), pl.col("outcome")
recovered = pl.col("recovered")


def episodes(records: Records, profile: Profile, voyage: Voyage | None = None) -> pl.DataFrame:
    """See `find_episodes`. An illness that began before its person came aboard is imported.

    If they were ill at any time after they embarked, `boarded` is that day. `first` and `last`
    list the spells for which its signs keep it current. Given a voyage, it leaves out the undated
    cases of earlier ones, which must not be taken for part of a later illness.
    """

    since_change = voyage.started_by if voyage else 0

    def find() -> pl.DataFrame:
        findings = _findings(records, profile, since_change)
        found = find_episodes(profile, replace(findings, outcomes=_outcomes(records, profile)))
        spells = _lingering(records, profile, found).group_by("person", "day").agg("first", "last")
        found = found.join(spells, ["person", "day"], "left", maintain_order="left")
        embarked = pl.col("embarked")
        ill_until = pl.max_horizontal(
            "last_day",
            pl.col("last").list.max(),
            pl.when(pl.col("admissions").list.len() > 0, ~pl.col("has_ended")).then(
                day + LONGEST_ILLNESS_DAYS
            ),
        )
        arrivals = (
            found.join(stays(records), on="person")
            .with_columns(
                local=(embarked < day).fill_null(True),
                is_aboard=overlaps(day, day - 1),
                boarded=pl.when(embarked.is_between(day, ill_until)).then(embarked),
            )
            .group_by("person", "day")
            .agg(pl.col("local", "is_aboard").any(), pl.min("boarded"))
        )
        boarded = pl.when(~pl.col("is_aboard")).then("boarded")
        is_imported = pl.col("imported") | ~pl.col("local").fill_null(False) | boarded.is_not_null()
        return (
            found.join(arrivals, ["person", "day"], "left", nulls_equal=True, maintain_order="left")
            .with_columns(imported=is_imported, boarded=boarded)
            .drop("local", "is_aboard")
        )

    return records.derive(("episodes", profile.name, since_change), find)


def _findings(records: Records, profile: Profile, since_change: int = 0) -> Findings:
    listed, tests, *others = (
        records.about(table, profile) for table in (ILLNESSES, TESTS, OUTCOMES, OVERRIDES)
    )
    if len(deaths := records[OUTCOMES].filter(outcome="died").drop_nulls("day").unique("person")):
        # A sample that is taken after a death shows what they had when they died.
        died = person.replace_strict(deaths["person"], deaths["day"], default=None)
        tests = tests.with_columns(day=pl.min_horizontal(day, died))
    listed = listed.filter(day.is_not_null() | (pl.col("change") >= since_change))
    return Findings(listed, records.symptoms, tests, *others)


def _outcomes(records: Records, profile: Profile) -> pl.DataFrame:
    """One that names no disease is not this one's if another began after this one's usual days."""
    outcomes = records.about(OUTCOMES, profile)
    vague = outcomes.filter(pl.col("disease").is_null()).select("id", "person", ended="day")
    if vague.is_empty() or len(records.ship.profiles) == 1:
        return outcomes

    def onsets() -> pl.DataFrame:
        return pl.concat(
            find_episodes(each, _findings(records, each)).select("person", "day", of=pl.lit(name))
            for name, each in records.ship.profiles.items()
        )

    before = vague.join(records.derive("onsets", onsets), on="person").filter(
        day <= pl.col("ended")
    )
    own = day.filter(pl.col("of") == profile.name).max()
    overtaken = before.group_by("id").agg(is_over=day.max() >= own + profile.case_days)
    return outcomes.join(overtaken.filter("is_over"), on="id", how="anti")


def samples(records: Records, profile: Profile) -> pl.DataFrame:
    """Every test for the disease, whatever its result."""
    return records.about(TESTS, profile)


def listed_cases(records: Records, profile: Profile) -> pl.DataFrame:
    """The lines of case lists that say someone is a case."""
    return records.about(ILLNESSES, profile).filter(pl.col("classification") != "none")


def symptom_days(records: Records, profile: Profile) -> pl.DataFrame:
    """See `daily_symptoms`."""
    return records.derive(
        ("symptom days", profile.name), lambda: daily_symptoms(profile, records.symptoms)
    )


def beds(records: Records, on: int) -> pl.DataFrame:
    """The `id` and `person` of each admission that no recovery, death or evacuation has ended."""
    outcomes = records[OUTCOMES]
    admissions = outcomes.filter(outcome="hospitalised")
    if admissions["day"].has_nulls():
        # With no date it goes by the onset, or failing that by the day on which it was entered.
        known = pl.concat(episodes(records, p) for p in records.ship.profiles.values())
        onsets = known.group_by("person").agg(onset=day.max())
        admissions = records.with_entry(admissions).join(onsets, on="person", how="left")
        admissions = admissions.with_columns(day=pl.coalesce("day", "onset", "entry_day"))
    admissions = admissions.filter(day.is_between(on - LONGEST_ILLNESS_DAYS, on))
    ends = outcomes.filter(outcome != "hospitalised").select(
        "person", ended="day", how="outcome", said="change"
    )
    # Within one day, the later entry stands.
    is_readmitted = (pl.col("ended") == day) & (pl.col("said") < pl.col("change"))
    over = admissions.join(ends, on="person").filter(
        pl.col("ended").is_between(day, on).fill_null(True),
        ~(is_readmitted & (pl.col("how") == "recovered")).fill_null(False),
    )
    return admissions.join(over, on="id", how="anti").select("id", "person")


def episodes_on(
    records: Records, profile: Profile, voyage: Voyage, on: int, taken: pl.DataFrame
) -> pl.DataFrame:
    """`episodes`, with whether each `is_current`: in its usual days, lingering, or in a bed.

    Those whose person has had a lingering sign at any time on the voyage have `lingered`.
    """
    found = episodes(records, profile, voyage)
    has_begun = day <= on
    is_latest = day.eq_missing(day.filter(has_begun).max().over("person"))
    is_alive = ~pl.col("died") | (pl.col("death_day") >= on).fill_null(False)
    spells = found.select("person", "day", "first", "last").explode("first", "last")
    lingers = spells.filter(pl.lit(on).is_between("first", "last"))["person"]
    has_bed = pl.col("admissions").list.eval(pl.element().is_in(taken["id"].implode())).list.any()
    found = found.with_columns(has_bed=has_bed.fill_null(False) & has_begun.fill_null(True))
    lasts = (is_latest & person.is_in(lingers.implode())) | pl.col("has_bed")
    is_current = (has_begun & (pl.col("last_day") >= on)) | (is_alive & lasts)
    start = pl.lit(voyage.start, pl.Int64)
    lingered = spells.filter(pl.col("first") <= on, pl.col("last") >= start)["person"]
    return found.with_columns(
        is_current=is_current.fill_null(False), lingered=person.is_in(lingered.implode())
    ).drop("first", "last", "admissions")


def _lingering(records: Records, profile: Profile, found: pl.DataFrame) -> pl.DataFrame:
    """For each sign that an episode gave, the `first` and `last` day that it keeps it current.

    After a recovery, only a later symptom does: a test may stay positive for weeks.
    """
    shown = records.about(TESTS, profile).filter(result="positive")
    signs = pl.concat(
        [
            symptom_days(records, profile).select("person", "meets", first="day", is_felt=True),
            shown.select("person", meets=False, first="day", is_felt=False),
        ]
    )
    first, usual = pl.col("first"), profile.case_days + LINGERING_DAYS
    longest = pl.when("meets").then(profile.episode_days).otherwise(usual)
    recoveries = records.about(OUTCOMES, profile).filter(outcome="recovered")
    ends_it = recovered >= pl.when("is_felt").then(first).otherwise(day)
    return (
        signs.join(found.select("person", "day"), on="person")
        .filter(first >= day)
        .filter(day == day.max().over("person", "first"), first - day < longest)
        .join(recoveries.select("person", recovered="day"), on="person", how="left")
        .group_by("person", "day", "first", "is_felt")
        .agg(recovered.filter(ends_it).min())
        .select("person", "day", "first", last=pl.min_horizontal(first + 1, recovered - 1))
        .filter(pl.col("last") >= first)
    )


def other_illnesses(records: Records, voyage: Voyage, on: int, in_bed: pl.Series) -> pl.DataFrame:
    """A row for each day by `on` with a sign of illness that no watched disease explains.

    Its columns are `person`, `day`, `change`, `symptoms`, and whether it `is_current`.
    """
    profiles = records.ship.profiles.values()
    fever_celsius = min(profile.fever_celsius for profile in profiles)
    columns = ["person", "day", "change", "symptoms"]
    felt = records.symptoms.with_columns(symptoms=with_fever(fever_celsius))
    visits = records[ILLNESSES].filter(classification="none")
    admitted = records[OUTCOMES].filter(outcome="hospitalised")
    signs = pl.concat(
        [
            *(rows.filter(pl.col("symptoms") > 0).select(columns) for rows in (felt, visits)),
            admitted.select(*columns[:3], symptoms=pl.lit(0, pl.Int64)),
        ]
    ).filter((day <= on).fill_null(True))
    signs = signs.with_row_index("id")
    for profile in profiles:
        spans = episodes(records, profile, voyage).select("person", "last_day", onset="day")
        within = day.is_between("onset", pl.col("last_day") + LINGERING_DAYS).fill_null(True)
        that_day = pl.col("symptoms").bitwise_or().over("person", "day")
        fits = (that_day == 0) | (that_day & relevant_symptoms(profile) > 0)
        explained = signs.filter(fits).join(spans, on="person").filter(within)
        signs = signs.join(explained, on="id", how="anti")
    is_fresh = (day > on - _OTHER_ILLNESS_DAYS) & (recovered < day).fill_null(True)
    is_current = is_fresh.fill_null(False) | person.is_in(in_bed.implode())
    return signs.join(_last_recoveries(records[OUTCOMES], on), on="person", how="left").select(
        *columns, is_current=is_current
    )


def _last_recoveries(outcomes: pl.DataFrame, on: int) -> pl.DataFrame:
    return (
        outcomes.filter(day <= on, outcome="recovered").group_by("person").agg(recovered=day.max())
    )
