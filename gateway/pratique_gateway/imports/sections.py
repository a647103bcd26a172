"""Lists that tell passengers from crew with no column of roles."""

from dataclasses import replace

import polars as pl

from pratique_gateway.files.headings import without_remark
from pratique_gateway.files.sheet import Sheet
from pratique_gateway.files.values import each_distinct
from pratique_gateway.vocabulary.answers import column_answers
from pratique_gateway.vocabulary.roles import CREW, PASSENGERS, named_role

SECTION = "passenger or crew"
_ASKED = dict.fromkeys(["crew", "crewmember"], CREW) | (
    dict.fromkeys(["passenger", "pax", "guest"], PASSENGERS)
)
_TITLE = r"(?i)^\W*([a-z ]{3,20}?)(?: list| manifest)?[\W\d]*$"


def role_asked(heading: str) -> str | None:
    """The role that a yes gives under a heading such as `Crew (Y/N)` or `Is passenger`."""
    return _ASKED.get(without_remark(heading).removeprefix("is").removesuffix("yn"))


def with_role_answers(sheet: Sheet) -> Sheet:
    """With roles in place of such answers. Where only some are ticked, the rest are the others."""
    for heading in sheet.cells:
        if (role := role_asked(heading)) is None:
            continue
        column, other = sheet[heading], PASSENGERS if role == CREW else CREW
        said = column_answers(column.drop_nulls().unique())
        if said and "2" not in said and said.keys() != {"1"}:  # which may count a party
            meant = {text: role if yes else other for text, yes in said.items() if yes is not None}
            roles = column.replace_strict(meant, default=None)
            roles = roles if other in meant.values() else roles.fill_null(other)
            return replace(sheet, cells=sheet.cells | {heading: roles})
    return sheet


def with_sections(sheet: Sheet) -> Sheet:
    """Rows that say only `Passengers` or `Crew` are set aside, and become the column `SECTION`."""
    if len(sheet.cells) < 2 or SECTION in sheet.cells:
        return sheet
    first, second, *rest = sheet.cells.values()
    is_alone = second.is_null() | (second == first)  # a merged title fills its row
    for column in rest:
        is_alone &= column.is_null() | (column == first)
    if not is_alone.any():
        return sheet
    titles = first.set(~is_alone.fill_null(False), None).str.extract(_TITLE)
    roles = each_distinct(titles, named_role, pl.String)
    if not roles.count():
        return sheet
    # The first part's title may stand above the headings.
    above = PASSENGERS if roles.drop_nulls()[0] == CREW else CREW
    filled = roles.forward_fill().fill_null(above).rename(SECTION)
    aside = dict.fromkeys(sheet.rows.filter(roles.is_not_null()), "is the title of a part")
    sheet = replace(sheet, cells=sheet.cells | {SECTION: filled}, aside=sheet.aside | aside)
    return sheet.filter(roles.is_null())
