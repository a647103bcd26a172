"""A line list of the ill, or a questionnaire that lists the well too."""

import polars as pl

from pratique_gateway.actions.change import Change
from pratique_gateway.actions.imports import classes, diagnoses, laboratory, outcomes, signs
from pratique_gateway.actions.imports.details import DETAIL_FIELDS, ID_FIELD, SOURCES, Details
from pratique_gateway.actions.imports.identity import Identities
from pratique_gateway.actions.imports.job import Job
from pratique_gateway.actions.imports.populations import write_populations
from pratique_gateway.actions.imports.rows import Rows
from pratique_gateway.actions.medical import same_episode
from pratique_gateway.disease.profile import CLASSIFICATIONS, Profile
from pratique_gateway.errors import InputError
from pratique_gateway.files import values
from pratique_gateway.files.headings import either_way, no_column
from pratique_gateway.history.illnesses import episodes
from pratique_gateway.history.records import Records
from pratique_gateway.history.voyages import voyage_on
from pratique_gateway.store.tables import ILLNESSES, OUTCOMES, TESTS
from pratique_gateway.words import plain

_ONSET = (
    "onset symptomonset symptomsonset illnessonset onsetofsymptoms onsetofillness firstsymptom "
    "firstsymptoms symptomstart symptomsstarted startillness illnessstart startofillness prodrome"
)
_SEEN = "illness symptom symptoms report reported notification visit diagnosis"
FIELDS = {
    **ID_FIELD,
    "onset": f"{either_way(_ONSET, 'date day datetime')} {_ONSET} onsetdateandtime "
    f"fellill date day {either_way(_SEEN, 'date')}",
    "onset_time": f"{either_way(_ONSET, 'time hour')} starthour starttime time",
    **classes.FIELDS,
    "imported": "importedcase travel travelrelated travelassociated infectedashore",
    "test_date": laboratory.SAMPLE_DATES,
    **laboratory.RESULT_FIELDS,
    **outcomes.FIELDS,
    **signs.SYMPTOM_FIELDS,
    **diagnoses.DISEASE_FIELD,
    "listed_by": "",
    **DETAIL_FIELDS,
}
_HEAD_COUNTS = {"cases", "newcases", "count", "incidence", "inbed", "active", "new"}
_ORIGINS = {"imported": "import ashore travel", "local": "aboard onboard"}

day, person, classification = pl.col("day"), pl.col("person"), pl.col("classification")
is_case = classification != "none"


def import_cases(job: Job) -> None:
    rows = Rows(job, FIELDS)
    classes.claim_columns(rows)
    diagnoses.claim_diagnoses(rows)
    results = laboratory.results(rows)
    _check_kind_of_file(rows)
    rows.learn_dates("onset", "test_date", *list(outcomes.FIELDS)[1:])
    frame = rows.frame(
        **rows.moments("onset", "onset_time").to_dict(),
        symptoms=signs.symptom_bits(rows),
        imported=_imported(rows),
    )
    frame = classes.classify(rows, frame, results)
    tests, endings = _dated_tests(rows, results), outcomes.read_outcomes(rows)
    frame = frame.with_columns(
        pl.when(is_case).then(pl.col("day", "time")), source=_source(rows, frame)
    )
    details, identities = Details(rows), Identities(rows)
    frame = _one_row_an_episode(rows, diagnoses.diseases(rows, identities.attach(frame)))
    with job.changing() as change:
        frame = identities.register(change, frame)
        news = [
            (profile, _news(rows, profile, frame.filter(disease=profile.name)))
            for profile in map(job.ship.profile, frame["disease"].unique().sort())
        ]
        identities.withdraw_vanished(change, ILLNESSES, OUTCOMES, TESTS)
        details.write(change, frame)
        for profile, illnesses in news:
            _write_illnesses(rows, change, profile, illnesses)
        outcomes.write_outcomes(rows, change, frame, endings)
        if tests is not None:
            tests = tests.join(frame.select("row", "person", "disease"), on="row")
            tests = laboratory.by_target(rows, tests).drop_nulls("disease")
            rows.write(change, TESTS, tests.unique(TESTS.key), is_main=False)
        write_populations(job, change, job.options.population)
        rows.tally(frame)


def _check_kind_of_file(rows: Rows) -> None:
    sheet, found = rows.sheet, rows.found
    if "id" not in found and (counts := [h for h in rows.unread() if plain(h) in _HEAD_COUNTS]):
        raise InputError(
            f"{sheet.name} has no ids and a column {counts[0]!r}, so it seems to hold counts. "
            "Use: pratique import counts."
        )
    if "onset" in found:
        return
    if "onset_time" in found:
        found["onset"] = found.pop("onset_time")
        return
    has_dates = any(
        sheet[heading].head(100).str.contains(r"^\d+[-/. ]\w+[-/. ]\d+\b").any()
        for heading in rows.unread()
    )
    says_who = rows.job.options.case_if or found.keys() & {"ill", "classification", "outcome"}
    if not says_who and (has_dates or "id" not in found):
        raise no_column(sheet.name, list(sheet.cells), "onset")
    rows.job.report.notes.append("No column gives the onset. If one does: --map onset=COLUMN.")


def _imported(rows: Rows) -> pl.Series:
    def read(column: pl.Series) -> pl.Series:
        return values.as_answers(column).fill_null(values.as_words(column, _ORIGINS) == "imported")

    rows.claim("imported", "origin travelhistory recenttravel", read)
    column = rows.text("imported")
    return values.checked(rows.sheet, column, read(column), "yes or no")


def _dated_tests(rows: Rows, results: pl.DataFrame | None) -> pl.DataFrame | None:
    """A result with no date of its own only classifies the case, and stays among its details."""
    if results is not None and "test_date" in rows.found:
        dated = results.join(rows.frame(**rows.moments("test_date").to_dict()), on="row")
        return dated.drop_nulls(["day", "result"])
    for heading, field in rows.job.report.columns.items():
        if field in ("result", "kind", "test_date"):
            rows.read_as(heading, "detail")
    return None


def _source(rows: Rows, frame: pl.DataFrame) -> pl.Series:
    """A file that lists the well is its own denominator, unless another is stated."""
    is_survey = not frame["ill"].all() and not rows.job.options.population
    return values.as_words(rows.text("listed_by"), SOURCES).fill_null(
        "survey" if is_survey else "mention"
    )


def _one_row_an_episode(rows: Rows, frame: pl.DataFrame) -> pl.DataFrame:
    if frame["who"].n_unique() == len(frame):
        return frame
    lengths = {name: profile.episode_days for name, profile in rows.job.ship.profiles.items()}
    key, episode = ["who", "disease"], pl.col("episode")
    frame = frame.with_columns(episode=0, length=pl.col("disease").replace_strict(lengths))
    is_later = (day >= day.min().over(*key, episode) + pl.col("length")).fill_null(False)
    # A case number, unlike a person's id, cannot have a second illness.
    is_case_number = plain(rows.found.get("id", "")).startswith("case")
    while not is_case_number and frame.select(is_later.any()).item():
        frame = frame.with_columns(episode + is_later)
    rows.note(frame.filter(episode > 0), "Rows that are a later illness of someone in another row")
    rank = classification.cast(pl.Enum(list(classes.CLASSES))).to_physical() * 2 + day.is_not_null()
    return rows.skip_rivals(frame, [*key, "episode"], prefer=rank == rank.max())


def _news(rows: Rows, profile: Profile, frame: pl.DataFrame) -> pl.DataFrame:
    """Without the rows that say only what the records already add up to."""
    ship = rows.job.ship
    if (frame["who"] < 0).all():  # all are new
        return frame
    records = Records.of(ship, frame["person"])
    known = episodes(records, profile)
    frame = _with_what_it_lacks(rows, profile, frame)
    blanks = pl.col("symptoms").fill_null(0), pl.col("imported").fill_null(False)
    alike = [person, day, pl.col("time"), classification, *blanks]
    frame = frame.join(known, on=alike, how="anti", nulls_equal=True)
    listed = pl.concat([records.about(table, profile)["person"] for table in (ILLNESSES, OUTCOMES)])
    is_settled = person.is_in(listed.implode()) & ~person.is_in(known["person"].implode())
    return frame.filter(is_case | ~is_settled)


def _with_what_it_lacks(rows: Rows, profile: Profile, frame: pl.DataFrame) -> pl.DataFrame:
    """A file without a column erases nothing."""
    read = set(rows.job.report.columns.values())
    lacks = {
        "day": "onset" not in rows.found,
        "time": "onset_time" not in rows.found,
        "symptoms": not read & {"symptom", "symptoms"},
        "imported": "imported" not in read,
    }
    old = rows.job.ship.ledger.of(ILLNESSES, frame["person"]).filter(is_case, disease=profile.name)
    old = frame.filter(is_case).join(old, on="person", suffix="_old").filter(same_episode(profile))
    old = old.sort("day_old").unique("row", keep="last").select("row", "^.*_old$")
    frame = frame.join(old, on="row", how="left", maintain_order="left")
    same_day = (day == pl.col("day_old")).fill_null("onset" not in rows.found)
    frame = frame.with_columns(time_old=pl.when(same_day).then("time_old"))
    return frame.with_columns(
        pl.coalesce(name, f"{name}_old") for name, is_lacking in lacks.items() if is_lacking
    ).drop("^.*_old$")


def _write_illnesses(rows: Rows, change: Change, profile: Profile, frame: pl.DataFrame) -> None:
    uncounted = CLASSIFICATIONS[: CLASSIFICATIONS.index(profile.cases.counted_from)]
    rows.note(
        frame.filter(classification.is_in(uncounted)),
        f"Cases that are less than {profile.cases.counted_from}, and so not in the figures",
    )
    # An illness of an earlier voyage is not put right by being well, or undated, on this one.
    start = pl.lit(voyage_on(change.ship, rows.job.dates.today).start)
    is_past = (day.is_null() & (pl.col("day_old") < start)).fill_null(False)
    rows.write(change, ILLNESSES, frame, same_episode(profile) & ~is_past)
