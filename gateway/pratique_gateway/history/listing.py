"""What the columns of a list of people mean. Imports and figures both go by this."""

import re
from collections.abc import Mapping
from datetime import date
from functools import cached_property, lru_cache, partial

import polars as pl

from pratique_gateway.files.headings import without_remark
from pratique_gateway.files.values import each_distinct
from pratique_gateway.history.ages import Age, ages_on, read_age, unit_in
from pratique_gateway.vocabulary import roles
from pratique_gateway.vocabulary.answers import column_answers
from pratique_gateway.words import folded, plain

_SPLITS = (
    "passengerorcrew passengercrew paxcrew crewpax crewpassenger creworpassenger paxorcrew "
    "creworpax guestcrew crewguest guestorcrew creworguest"
)
#: Headings that give a role only if what stands under them does.
JOB_HEADINGS = "position rank rankorrating jobtitle job fonction funktion cargo puesto"
_VAGUE = f"type category persontype typ categorie categoria kategorie tipo pc cp {JOB_HEADINGS}"
#: The headings under which lists give what the product itself uses, the likeliest first.
FIELDS = {
    "cabin": "cabin cabinno cabinnumber stateroom stateroomno stateroomnumber room roomno "
    "roomnumber cabine kabine camarote berth berthing bay compartment familyid household",
    "work_centre": "workcentre workcenter department dept division cohort team class",
    "role": f"role {_SPLITS} rolle rol {_VAGUE}",
    "deck": "deck deckno decknumber",
    "age": "age ageyears ageinyears ageyrs agemonths ageinmonths ageweeks agedays ageindays "
    "agemths ageinmths agemos ageinweeks approximateage alter edad agegroup agerange",
    "birth_date": "birthdate dateofbirth dob born birthday datedenaissance geburtsdatum "
    "fechadenacimiento",
    "sex": "sex gender sexe sexo geschlecht",
    "vaccinated": "vaccinated vaccination vaccine vaccinationstatus fullyvaccinated geimpft "
    "vacunado",
    "food_handler": "foodhandler foodworker foodemployee isfoodhandler handlesfood foodhandling "
    "foodhandleryn workswithfood manipuladordealimentos manipuladoralimentos manipulaalimentos "
    "manipuledesaliments manipulateurdaliments manipulationdaliments lebensmittelkontakt "
    "umgangmitlebensmitteln alimentarista",
    "name": "name fullname passengername guestname crewname patientname paxname residentname "
    "employeename staffname yourname nom nombre",
    "first_name": "firstname firstnames givenname givennames forename forenames first namefirst "
    "prenom vorname",
    "middle_name": "middlename middlenames",
    "last_name": "lastname surname familyname last namelast nomdefamille nachname familienname "
    "apellido apellidos",
}
NAME_FIELDS = ("name", "first_name", "middle_name", "last_name")
YES_OR_NO_FIELDS = ("food_handler", "vaccinated")

_MEANINGS = {
    name: (field, place)
    for field, names in FIELDS.items()
    for place, name in enumerate(names.split())
}
_SOMEONE_ELSES = re.compile(r"kin\b|contact|emergency|mate\b|partner|parent|guardian|spouse")
_DOSES = re.compile(r"(?:[1-8]|one|two|three)(?:ormore)?doses?")
_STATES = dict.fromkeys(["foodhandler", "vaccinated", "fullyvaccinated", "boosted"], True) | (
    dict.fromkeys(["nonfoodhandler", "notfoodhandler", "unvaccinated", "notvaccinated"], False)
)


@lru_cache(maxsize=4096)
def _meaning(heading: str) -> tuple[str | None, bool, int]:
    """Its field, whether that is only so without a remark, and its place among the field's."""
    if _SOMEONE_ELSES.search(folded(heading)):
        return None, False, 0
    for has_remark, spelling in ((False, plain), (True, without_remark)):
        if found := _MEANINGS.get(spelling(folded(heading))):
            return found[0], has_remark, found[1]
    return None, False, 0


def field_of(heading: str) -> str | None:
    """`Food handler (Y/N)` is `food_handler`."""
    return _meaning(heading)[0]


def distinct(column: pl.Series) -> list[str]:
    return column.drop_nulls().unique(maintain_order=True).to_list()


def field_answers(column: pl.Series) -> dict[str, bool | None]:
    """What each text means in a column that should say yes or no. None is not understood."""
    texts = distinct(column)
    if "0" in texts and all(text.isdecimal() and len(text) == 1 and text < "9" for text in texts):
        return {text: text != "0" for text in texts}  # doses
    # One person's cell must mean what it does among everyone's, so each is read by itself.
    return {
        text: next(
            (found[text] for other in ("n", "1") if (found := column_answers([text, other]))),
            True if _DOSES.fullmatch(plain(text)) else _STATES.get(plain(text)),
        )
        for text in texts
    }


class Listing:
    """Text columns by heading. Lists differ in their headings, so several may give one field.

    `stated_roles` has the role of each value that someone has corrected, by its `value_key`.
    """

    def __init__(
        self, columns: Mapping[str, pl.Series], size: int, stated_roles: Mapping[str, str]
    ) -> None:
        self.columns, self.stated_roles = columns, stated_roles
        self._blank = pl.Series("value", dtype=pl.String).clear(size)

    def headings(self, field: str) -> list[str]:
        """In the order in which they are asked."""
        return self._role_headings if field == "role" else self._headed(field)

    def field(self, field: str) -> pl.Series:
        """Each person's, from the first column that has one. A role is crew or passengers."""
        if field == "name":
            return self._names
        columns = [self.columns[heading] for heading in self.headings(field)]
        if field == "role":
            columns = [each_distinct(column, self.role_of, pl.String) for column in columns]
        elif field == "age":
            columns = list(map(_in_years, columns, self.headings(field)))
        return self._first(columns)

    def says_yes(self, field: str) -> pl.Series:
        texts = self.field(field)
        return texts.is_in([text for text, yes in field_answers(texts).items() if yes])

    def role_of(self, text: str) -> str:
        return self.stated_roles.get(roles.value_key(text)) or roles.role_of(text)

    def age_bands(self, today: date | None) -> pl.Series:
        """A date of birth stands in for an age."""
        ages, births = self.field("age"), self.field("birth_date")
        by_birth = ages_on(today, distinct(births)) if today else {}
        return self._first(
            [
                each_distinct(ages, lambda text: _band(read_age(text)), pl.String),
                each_distinct(births, lambda text: _band(by_birth.get(text)), pl.String),
            ]
        )

    def gives_roles(self, heading: str, texts: list[str]) -> bool:
        """`Category` may be the cabin's, and `Type` that of a ticket."""
        if without_remark(folded(heading)) not in _VAGUE.split():
            return True
        stated = [self.stated_roles.get(roles.value_key(text)) for text in texts]
        if roles.PASSENGERS in stated or any(map(roles.says_passenger, texts)):
            return True
        likely = [t for t, s in zip(texts, stated, strict=True) if s or roles.sounds_like_a_role(t)]
        return len(likely) * 2 > len(texts)

    def _headed(self, field: str) -> list[str]:
        """A column that only a few have, as from a sick list, comes after the roster's."""
        filled = {h: column.count() for h, column in self.columns.items() if field_of(h) == field}
        return sorted(filled, key=lambda h: (filled[h] * 2 < max(filled.values()), _meaning(h)))

    @cached_property
    def _role_headings(self) -> list[str]:
        """A column that says passenger or crew comes before one of job titles."""
        texts = {heading: distinct(self.columns[heading]) for heading in self._headed("role")}
        found = [heading for heading in texts if self.gives_roles(heading, texts[heading])]
        most = max((self.columns[heading].count() for heading in found), default=0)

        def rank(heading: str) -> tuple[bool, float]:
            words = sum(roles.named_role(text) is not None for text in texts[heading])
            return self.columns[heading].count() * 2 < most, -words / (len(texts[heading]) or 1)

        return sorted(found, key=rank)

    @cached_property
    def _names(self) -> pl.Series:
        """Beside `Surname`, a column `Name` may hold the whole name or only the rest of it."""
        parts = {f: self._first([self.columns[h] for h in self._headed(f)]) for f in NAME_FIELDS}
        whole = pl.col("name")

        def beside(field: str) -> pl.Expr:
            part = pl.col(field)
            has_it = whole.str.to_lowercase().str.contains(part.str.to_lowercase(), literal=True)
            return pl.when(~has_it.fill_null(False)).then(part)

        if parts["name"].count() == len(self._blank) and not any(
            map(self._headed, NAME_FIELDS[1:])
        ):
            return parts["name"]
        has_both = pl.col("first_name").is_not_null() & pl.col("last_name").is_not_null()
        words = beside("first_name"), whole, beside("middle_name"), beside("last_name")
        joined = pl.concat_str(words, separator=" ", ignore_nulls=True).replace("", None)
        name = pl.when(has_both & whole.is_not_null()).then(whole).otherwise(joined)
        return pl.DataFrame(parts).select(value=name).to_series()

    def _first(self, columns: list[pl.Series]) -> pl.Series:
        first, *others = columns or [self._blank]
        for column in others:
            first = first.fill_null(column)
        return first.rename("value")


def _band(age: Age | None) -> str | None:
    return age.band if age else None


def age_in_years(text: str, unit: str) -> str:
    """So that it needs its heading no longer."""
    if unit == "years" or (age := read_age(text, unit)) in (None, read_age(text)):
        return text
    return f"{round(age.least, 2):g}" if age and age.least == age.most else f"{text} {unit}"


def _in_years(column: pl.Series, heading: str) -> pl.Series:
    if (unit := unit_in(heading)) == "years":
        return column
    return each_distinct(column, partial(age_in_years, unit=unit), pl.String)
