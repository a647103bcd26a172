"""Which column of a counts file holds what, and for whom. None that bears on a figure is lost."""

import re
from collections import defaultdict

import polars as pl

from pratique_gateway.errors import InputError
from pratique_gateway.files import values
from pratique_gateway.files.headings import either_way
from pratique_gateway.files.periods import YEAR_HEADINGS
from pratique_gateway.files.sheet import map_option
from pratique_gateway.imports.findings import diagnoses
from pratique_gateway.imports.rows import Rows
from pratique_gateway.words import choose, plain

COUNTED = ("new", "active", "tested", "positive", "deaths")
#: The field that holds each one's running total.
RUNNING = {"new": "cumulative"} | {f: f"cumulative_{f}" for f in ("tested", "positive", "deaths")}
FIGURES = (*COUNTED, *RUNNING.values())

FIELDS = {
    "date": f"{either_way('onset report reporting test', 'date day')} dates day onset "
    "fecha datum jour",
    "week": f"{either_way('iso epi mmwr cdc year calendar onset report reporting', 'week')} wk "
    "weeks weeknumber weekno weekof weekstart weekstarting weekbeginning weekcommencing "
    "weekstartdate epidemiologicalweek kw kalenderwoche meldewoche semaine semana",
    "week_ending": "weekended weekendingdate weekenddate",
    "month": "yearmonth",
    "days": "",
    "new": "newcases casesnew dailycases dailynewcases cases incidence onsets newonsets newill "
    "weeklycases numberofcases noofcases casecount ncases confirmed confirmedcases "
    "nouveauxcas cas casosnuevos nuevoscasos casos neuefalle falle count n i",
    "active": "activecases current currentcases inbed confinedtobed prevalence sicklist",
    "tested": "tests newtests testsdone testsperformed numbertested peopletested ntests samples",
    "positive": "pos positives positivetests testspositive newpositives testedpositive npositive",
    "deaths": "newdeaths deathsnew dailydeaths weeklydeaths death died dead deceased fatalities "
    "numberofdeaths noofdeaths deathcount ndeaths deces fallecidos defunciones muertes todesfalle",
    "cumulative": "cumulativecases casescumulative cumcases runningtotal totalcases casestotal "
    "casestodate totaltodate cumulativetotal",
    "cumulative_tested": "",
    "cumulative_positive": "",
    "cumulative_deaths": "totaldeaths deathstotal",
    "population": "aboard onboard peopleaboard pob crewsize",
    "group": "grouping role category type department",
    **diagnoses.DISEASE_FIELD,
}

_SAYS_RUNNING = re.compile(r"(?i)(?<![a-z])cum(?:ul(?:ative)?)?|running(?:.?total)?|to.?date")
_SAYS_DAILY = re.compile(r"(?i)new|nouveau|nuevo|neue|daily|weekly|today|inciden|onset")
_ROLES = {"crew": r"crew(?:.?members?)?|staff", "passengers": r"passengers?|pax|guests?"}
_GASTROENTERITIS = ("age", "gi", "agecases", "gicases")
_TOO_VAGUE = ("count", "n", "i")
#: Words that make a column bear on a field.
_BEARS_ON = {
    "deaths": r"death|died|dead|deceas|fatalities|d[eé]c[eè]s|tode|verstorb|muert|fallec|defunc",
    "positive": r"positiv",
    "tested": r"\btest(?:s|ed)\b",
    "new": r"cases?\b|\b(?:new|ill|sick|onsets?|confirmed|probable|suspect\w*|infect\w+)\b",
}
_DERIVED = r"%|\b(?:rate|ratio|per|percent\w*|average|avg|mean|since|fatality|positivity)\b"
# So many days with no fall are more likely a running total. Deaths are few, so fewer show it.
_SUSPICIOUS_RISES, _SUSPICIOUS_DEATHS = 7, 5

#: The headings that add up to each group's field. None is the ship, or the row's own group.
Columns = dict[tuple[str | None, str], list[str]]


def counted_columns(rows: Rows) -> Columns:
    """Refuses a file whose columns leave a figure in doubt."""
    columns: Columns = defaultdict(list)
    for name, column in dict.fromkeys(rows.job.options.group):
        heading = choose(column.strip(), rows.sheet.cells, "column")
        if _SAYS_RUNNING.search(heading):
            raise InputError(f"--group takes new cases, but {heading!r} is a running total.")
        columns[name, "new"].append(heading)
        rows.found = {field: h for field, h in rows.found.items() if h != heading}
        rows.read_as(heading, f"new, for {name}")
    for field in (*FIGURES, "population"):
        if heading := rows.found.get(field, ""):
            # `Cases (cumulative)` is not `cases`.
            is_running = _SAYS_RUNNING.search(heading) and not is_chosen(rows, field)
            if is_running and RUNNING.get(field, field) != field:
                del rows.job.report.columns[heading]
            else:
                columns[None, field].append(heading)
    _read_by_their_words(rows, columns)
    _ask_about_the_rest(rows, columns)
    if not any(field in FIGURES for _, field in columns):
        raise InputError(
            f"{rows.sheet.name} has no column that reads as {', '.join(COUNTED)} or cumulative. "
            "Name one of each day's new cases with --map new=COLUMN, or of a running total with "
            "--map cumulative=COLUMN, or each group's new cases with --group NAME=COLUMN. "
            f"The headings left are: {', '.join(rows.unread()[:40]) or 'none'}."
        )
    for heading in rows.unread():
        is_year = plain(heading) in YEAR_HEADINGS and "week" in rows.found
        rows.read_as(heading, "year" if is_year else "not used")
    return dict(columns)


def added_up(rows: Rows, headings: list[str]) -> pl.Series:
    counts = pl.DataFrame([values.counts(rows.sheet, heading) for heading in headings])
    said = pl.any_horizontal(pl.all().is_not_null())
    return counts.select(pl.when(said).then(pl.sum_horizontal(pl.all()))).to_series()


def ask_if_running(rows: Rows, columns: Columns, frame: pl.DataFrame) -> None:
    """`cases` and `deaths` are each day's in some files, and running totals in others."""
    has_only_totals = (None, "cumulative") in columns and (None, "new") not in columns
    for field in ("new", "deaths"):
        heading = columns.get((None, field), [""])[0]
        if not heading or is_chosen(rows, field) or _SAYS_DAILY.search(heading):
            continue
        series = frame.drop_nulls(["day", field]).sort("day")
        rise = pl.col(field).diff().over("disease", "grouping")
        days = series.select(fell=rise < 0, rose=rise > 0, again=pl.col(field) - rise > 0)
        is_long = days["rose"].sum() >= _SUSPICIOUS_RISES
        if field == "deaths":
            is_long = days["again"].sum() + 1 >= (2 if has_only_totals else _SUSPICIOUS_DEATHS)
        if is_long and not days["fell"].any():
            raise InputError(f"{rows.sheet.name}: {heading!r} never falls. {_ways(field, heading)}")


def _read_by_their_words(rows: Rows, columns: Columns) -> None:
    """Headings such as `Crew deaths` and `Tests to date`."""
    meanings = {heading: _meaning(heading) for heading in rows.unread()}
    bare = {h: role for h, (role, field) in meanings.items() if role and field == ""}
    if sorted(bare.values()) == sorted(_ROLES) and not rows.job.options.group:
        _check_roles_are_new_cases(rows, columns, list(bare))
        meanings |= {heading: (role, "new") for heading, role in bare.items()}
    for heading, (role, field) in meanings.items():
        if field and (role, field) not in columns:
            columns[role, field].append(heading)
            rows.read_as(heading, f"{field}, for {role}" if role else field)


def _meaning(heading: str) -> tuple[str | None, str | None]:
    """A role, and a field. That is empty if the heading is the role alone."""
    words = _spaced(heading)
    roles = [role for role, said in _ROLES.items() if re.search(rf"\b(?:{said})\b", words)]
    role = roles[0] if len(roles) == 1 else None
    rest = re.sub(rf"\b(?:{_ROLES[role]})\b", "", words) if role else words
    rest, is_running = _SAYS_RUNNING.subn("", rest)
    name = re.sub(r"[\W_]", "", rest) or ("new" if is_running else "")
    if role and name in _GASTROENTERITIS:
        name = "new"
    for field in (*FIGURES, "population"):
        if name in (plain(field), *FIELDS[field].split()) and name not in _TOO_VAGUE:
            return role, RUNNING.get(field, field) if is_running else field
    return role, None if name else ""


def _check_roles_are_new_cases(rows: Rows, columns: Columns, headings: list[str]) -> None:
    """Beside a column of cases, `crew` and `passengers` may be how many are aboard."""
    parts = added_up(rows, headings)
    if whole := columns.get((None, "new")):
        is_doubtful = (parts > added_up(rows, whole)).any()
    elif whole := columns.get((None, "cumulative")):
        is_doubtful = (parts.cum_sum() > added_up(rows, whole).max()).any()
    if whole and is_doubtful:
        raise InputError(
            f"{rows.sheet.name}: {headings[0]!r} and {headings[1]!r} come to more than "
            f"{whole[0]!r}. Say in their headings what they hold, as in 'crew new cases', "
            "'crew cumulative' or 'crew aboard'."
        )


def _ask_about_the_rest(rows: Rows, columns: Columns) -> None:
    left: dict[str, list[str]] = defaultdict(list)
    for heading in rows.unread():
        words, cells = _spaced(heading), rows.sheet[heading]
        if cells.str.contains(r"^[1-9][\d,]*(?:\.0)?(?: \D|$)").any() and not re.search(
            _DERIVED, words
        ):
            field = next((f for f, said in _BEARS_ON.items() if re.search(said, words)), "")
            left[field].append(heading)
    for field, headings in left.items():
        read = [h for (_, f), hs in columns.items() if f in (field, RUNNING.get(field)) for h in hs]
        is_settled = is_chosen(rows, field) or is_chosen(rows, RUNNING.get(field, ""))
        is_settled |= bool(rows.job.options.group) if field == "new" else False
        if not field or is_settled or (read and field in ("tested", "positive")):
            continue
        if not read:
            hint = _ways(field, headings[0])
            if field == "new":
                hint += f" If it is those ill on the day, give {map_option('active', headings[0])}."
        elif (whole := columns.get((None, field))) and _are_its_parts(rows, headings, whole):
            continue
        else:
            used = rows.job.report.columns[read[0]].partition(",")[0]
            hint = f"If {read[0]!r} includes it, give {map_option(used, read[0])}."
            if (None, field) not in columns and (None, RUNNING[field]) not in columns:
                hint = _ways(field, headings[0]) + " Or take the column out."
            elif used == "new":
                hint += " To add up columns of new cases, give --group all=COLUMN for each."
            else:
                hint += " Otherwise add them up in one column."
        raise InputError(f"{rows.sheet.name}: {headings[0]!r} would not be counted. {hint}")


def _are_its_parts(rows: Rows, parts: list[str], whole: list[str]) -> bool:
    numbers = pl.DataFrame([values.as_numbers(rows.sheet[heading]) for heading in parts])
    return len(parts) > 1 and (numbers.sum_horizontal() == added_up(rows, whole)).all()


def _ways(field: str, heading: str) -> str:
    return (
        f"If it is each day's own number for everyone, give {map_option(field, heading)}. "
        f"If it is a running total, give {map_option(RUNNING[field], heading)}."
    )


def is_chosen(rows: Rows, field: str) -> bool:
    return plain(field) in map(plain, rows.job.options.map)


def _spaced(heading: str) -> str:
    return re.sub(r"(?<=[a-z])(?=[A-Z])|[_.]", " ", heading).lower()
