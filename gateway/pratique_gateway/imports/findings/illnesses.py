"""The illnesses of a case list: how its rows add up, and what they change on record."""

import polars as pl

from pratique_gateway.actions.change import Change
from pratique_gateway.actions.medical import same_episode
from pratique_gateway.disease.profile import CLASSIFICATIONS, Profile
from pratique_gateway.history.illnesses import episodes
from pratique_gateway.history.records import Records
from pratique_gateway.history.voyages import voyage_on
from pratique_gateway.imports.findings.classes import CLASSES
from pratique_gateway.imports.rows import Rows
from pratique_gateway.store.tables import ILLNESSES, OUTCOMES
from pratique_gateway.words import plain

day, person, classification = pl.col("day"), pl.col("person"), pl.col("classification")
is_case, day_old, symptomless = pl.col("is_case"), pl.col("day_old"), pl.col("symptomless")
was_case = pl.col("classification_old") != "none"
has_symptoms = pl.col("symptoms").fill_null(0) > 0


def added_up(rows: Rows, frame: pl.DataFrame) -> pl.DataFrame:
    """Give each row of an episode its earliest onset, strongest class and all its symptoms."""
    if frame["who"].n_unique() < len(frame):
        frame = _with_episodes(rows, rows.skip_repeats(frame))
        key = ["who", "disease", "episode", "visit"]
        is_joined = pl.col("row") > pl.col("row").min().over(key)
        rows.note(frame.filter(is_joined), "Rows that add to an earlier row about the same illness")
        frame = frame.with_columns(
            is_case.any().over(key),
            day.min().over(key),
            pl.col("time").filter(day == day.min()).min().over(key),
            pl.when(is_case).then(classification).cast(CLASSES).max().over(key).cast(pl.String),
            pl.col("symptoms").bitwise_or().over(key),
            pl.col("imported").max().over(key),
            symptomless.min().over(key),
        )
    return frame.with_columns(
        classification=pl.when(is_case)
        .then(classification.fill_null("probable"))
        .otherwise(pl.lit("none")),
        symptomless=pl.when(~has_symptoms).then(symptomless),
    )


def _with_episodes(rows: Rows, frame: pl.DataFrame) -> pl.DataFrame:
    """Add `episode`, and `visit`: the day of one that is no case and is not close to a case."""
    profiles, key, episode = rows.job.ship.profiles, ["who", "disease"], pl.col("episode")
    length = pl.col("disease").replace_strict({n: p.episode_days for n, p in profiles.items()})
    close = pl.col("disease").replace_strict({n: p.case_days for n, p in profiles.items()})
    frame = frame.with_columns(episode=0, length=length, close=close)
    onset = pl.coalesce(day.filter(is_case).min(), day.min()).over(*key, episode)
    is_later = (day >= onset + pl.col("length")).fill_null(False)
    # A case number, unlike a person's id, cannot have a second illness.
    is_case_number = plain(rows.found.get("id", "")).startswith("case")
    while not is_case_number and frame.select(is_later.any()).item():
        frame = frame.with_columns(episode + is_later)
    later = frame.filter(episode > 0, is_case)
    rows.note(later, "Rows that are a later illness of someone in another row")
    is_near = is_case.any().over(*key, episode) & ((day - onset).abs() < pl.col("close"))
    return frame.with_columns(visit=pl.when(~is_case & ~is_near).then(day)).drop("length", "close")


def news(rows: Rows, frame: pl.DataFrame) -> dict[str, pl.DataFrame]:
    """By disease, the rows that say more than the records already add up to."""
    ship = rows.job.ship
    parts = {name: frame.filter(disease=name) for name in frame["disease"].unique().sort()}
    if (frame["who"] < 0).all():  # all are new
        return parts
    records = Records.of(ship, frame["person"])
    return {name: _news(rows, records, ship.profile(name), part) for name, part in parts.items()}


def _news(rows: Rows, records: Records, profile: Profile, frame: pl.DataFrame) -> pl.DataFrame:
    known = episodes(records, profile).with_columns(symptomless=~pl.col("was_ill"))
    frame = _with_what_it_lacks(rows, profile, frame, records.about(ILLNESSES, profile))
    blanks = pl.col("symptoms").fill_null(0), pl.col("imported", "symptomless").fill_null(False)
    alike = [person, day, pl.col("time"), classification, *blanks]
    frame = frame.join(known, on=alike, how="anti", nulls_equal=True)
    listed = pl.concat([records.about(table, profile)["person"] for table in (ILLNESSES, OUTCOMES)])
    is_settled = person.is_in(listed.implode()) & ~person.is_in(known["person"].implode())
    return frame.filter(is_case | day.is_not_null() | has_symptoms | ~is_settled)


def _with_what_it_lacks(
    rows: Rows, profile: Profile, frame: pl.DataFrame, standing: pl.DataFrame
) -> pl.DataFrame:
    """A file without a column erases nothing, and takes back no confirmation."""
    read = set(rows.job.report.columns.values())
    lacks = {
        "day": "onset" not in rows.found,
        "time": "onset_time" not in rows.found,
        "symptoms": not read & {"symptom", "symptoms", "episodes"},
        "imported": "imported" not in read,
        "symptomless": not read & {"symptom", "symptoms", "symptomless", "symptomatic", "ill"},
    }
    old = frame.filter(is_case).join(standing, on="person", suffix="_old")
    old = old.filter(was_case, same_episode(profile))
    old = old.sort("day_old").unique("row", keep="last").select("row", "^.*_old$")
    frame = frame.join(old, on="row", how="left", maintain_order="left")
    same_day = (day == day_old).fill_null("onset" not in rows.found)
    frame = frame.with_columns(time_old=pl.when(same_day).then("time_old"))
    if not (
        read & {"classification", "confirmed", "result", "disease"} or rows.job.options.replace
    ):
        strongest = pl.max_horizontal(pl.col("classification", "classification_old").cast(CLASSES))
        frame = frame.with_columns(classification=strongest.cast(pl.String))
    return frame.with_columns(
        pl.coalesce(name, f"{name}_old") for name, is_lacking in lacks.items() if is_lacking
    ).drop("^.*_old$")


def write(rows: Rows, change: Change, news: dict[str, pl.DataFrame]) -> None:
    for name, frame in news.items():
        profile = change.ship.profile(name)
        uncounted = CLASSIFICATIONS[: CLASSIFICATIONS.index(profile.cases.counted_from)]
        rows.note(
            frame.filter(classification.is_in(uncounted)),
            f"Cases that are less than {profile.cases.counted_from}, and so not in the figures",
        )
        facts = frame.unique(ILLNESSES.key, keep="first", maintain_order=True)
        rows.write(change, ILLNESSES, facts, _replaces(rows, profile))
        if len(well := frame.filter(~is_case, pl.col("who") > 0)):
            standing = change.ship.ledger.of(ILLNESSES, well["person"]).filter(disease=name)
            kept = well.join(standing, on="person", suffix="_old").filter(was_case)
            rows.note(
                kept.filter(same_episode(profile), ~_is_past(rows)).join(
                    frame.filter(is_case), "person", "anti"
                ),
                "Rows that are no case, of people who stay cases unless you give --replace",
            )


def _is_past(rows: Rows) -> pl.Expr:
    """An illness of an earlier voyage is not put right by being well, or undated, on this one."""
    start = pl.lit(voyage_on(rows.job.ship, rows.job.dates.today).start, pl.Int64)
    return (day.is_null() & (day_old < start)).fill_null(False)


def _replaces(rows: Rows, profile: Profile) -> pl.Expr:
    """To be well on another day, or on none, takes back no illness."""
    is_close = ((day - day_old).abs() < profile.case_days).fill_null(True)
    corrects = day.eq_missing(day_old) | (rows.job.options.replace & same_episode(profile))
    return ~_is_past(rows) & (
        pl.when(classification != "none")
        .then(pl.when(was_case).then(same_episode(profile)).otherwise(is_close))
        .otherwise(corrects | (~was_case & day_old.is_null()))
    )
