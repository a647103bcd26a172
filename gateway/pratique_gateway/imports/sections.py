"""A list in parts, each under a row that says only `Passengers` or `Crew`."""

from dataclasses import replace

import polars as pl

from pratique_gateway.files.sheet import Sheet
from pratique_gateway.files.values import each_distinct
from pratique_gateway.vocabulary.roles import CREW, PASSENGERS, named_role

SECTION = "passenger or crew"
_TITLE = r"(?i)^\W*([a-z ]{3,20}?)(?: list| manifest)?[\W\d]*$"


def with_sections(sheet: Sheet) -> Sheet:
    """Those rows are set aside, and what they say becomes the column `SECTION`."""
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
