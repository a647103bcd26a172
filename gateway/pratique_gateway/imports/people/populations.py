"""`--population`, for a ship with no roster."""

from collections.abc import Iterable, Mapping

from pratique_gateway.actions.change import Change, validated
from pratique_gateway.actions.crew import SetPopulation
from pratique_gateway.history.people import lists_everyone
from pratique_gateway.imports.job import Job
from pratique_gateway.words import plain


def write_populations(
    job: Job, change: Change, populations: Mapping[str | None, int], groups: Iterable[str] = ()
) -> None:
    """`groups` are the spellings that the records use."""
    spellings = {plain(group): group for group in groups}
    for group, people in populations.items():
        fields = {"people": people, "group": group and spellings.get(plain(group), group)}
        validated(SetPopulation, fields).write(change)
    if populations and lists_everyone(job.ship):
        job.report.notes.append("The list of everyone on record prevails over a stated population.")
