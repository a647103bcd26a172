"""Taking back a change, and putting it back. Its rows stay on record throughout."""

from typing import Annotated

from pydantic import Field

from pratique_gateway.actions.change import ROLES, Action, Change, NotAllowedError
from pratique_gateway.actions.crew import Code
from pratique_gateway.errors import InputError
from pratique_gateway.history.people import people_called
from pratique_gateway.prose import listed
from pratique_gateway.store import attempts, changes, reassigning, subjects, undoing
from pratique_gateway.views.sick_bay.change_log import about, described

ChangeNumber = Annotated[int, Field(ge=1, le=10**12)]


class Undo(Action):
    """For whoever has a role that could have made the change."""

    summary = "undo"
    roles = ROLES
    #: None is the last that a person made, of those that the caller's roles may undo.
    change: ChangeNumber | None = None
    #: Only what it says of these people. The rest of it stands.
    people: list[Code] = []

    def write(self, change: Change) -> None:
        db, target = change.ship.db, self._target(change)
        words = described(change.ship, target, _sees_people(change))
        if not undoing.can_be_undone(db, target.id):
            hint = " To undo an earlier one, name it." * (self.change is None)
            raise InputError(f"{_capital(words)} cannot be undone.{hint}")
        if self.change is None and (doubt := _doubt(change, target)):
            change.ask(f"{doubt} Undo {words}?")
        people = self._only(change, target)
        if later := undoing.built_on(db, target.id, people) or reassigning.overtaken_by(
            db, target.id
        ):
            raise InputError(f"Change {later} builds on change {target.id}. Undo that one first.")
        if people is None:
            undoing.set_undoes(db, change.id, target)
            change.say(f"Undid {words}.")
        elif undoing.take_out(db, change.id, target.id, people):
            whom = listed(self.people)
            change.say(
                f"Took {whom} out of change {target.id} ({target.summary}). The rest stands."
            )

    def _target(self, change: Change) -> changes.Change:
        if self.change is None:
            target = undoing.last_standing(change.ship.db, change.id, change.actor.roles)
            if target is None:
                raise InputError("There is nothing that can be undone.")
        else:
            _require_role(change, target := _numbered(change, self.change))
        if target.takes_back is not None:
            raise InputError(f"Change {target.id} is an undo or a redo. Name the change it is of.")
        if target.undone:
            raise InputError(f"Change {target.id} is undone already.")
        return target

    def _only(self, change: Change, target: changes.Change) -> list[int] | None:
        """Every number by which `people` have been known. None if the whole change is meant."""
        if not self.people:
            return None
        change.actor.require("medical")
        ship, selves = change.ship, set()
        for code, who in zip(self.people, people_called(ship, self.people), strict=True):
            own = set(ship.ledger.codes([who])["own"])
            if not undoing.concerns(ship.db, target.id, own):
                raise InputError(f"Change {target.id} entered nothing about {code}.")
            selves |= own
        if undoing.wrote(ship.db, target.id, ["merges", "imported_contacts", "voyages", "renames"]):
            raise InputError(f"Change {target.id} ({target.summary}) can only be undone whole.")
        everyone = subjects.people(ship.db, target.id)
        is_all = len(everyone) <= subjects.MOST_READ and selves.issuperset(everyone)
        return None if is_all and not target.summary.startswith("import") else list(selves)


class Redo(Action):
    """Puts back what an undo took away, unless the same records have been changed since."""

    summary = "redo"
    roles = ROLES
    #: The change that was undone. None is the last that was.
    change: ChangeNumber | None = None

    def write(self, change: Change) -> None:
        db = change.ship.db
        if self.change is not None:
            _require_role(change, _numbered(change, self.change))
        if (undo := undoing.last_undoing(db, self.change, change.actor.roles)) is None:
            which = f"Change {self.change} is not undone" if self.change else "Nothing is undone"
            raise InputError(f"{which}, so there is nothing to redo.")
        target, words = undo.takes_back or 0, about(change.ship, undo, _sees_people(change))
        if self.change is None and undo.actor != change.actor.name:
            change.ask(f"The last undo was {undo.actor}'s. Redo {words}?")
        # An undo that took people out has rows of its own, which are just those that come back.
        back = undo.id if undo.is_partial else target
        if (later := undoing.overtaken_by(db, back, undo.id)) is not None:
            raise InputError(
                f"Change {later} has since changed the same records. Undo that one first, or "
                f"enter change {target} afresh."
            )
        undoing.set_undoes(db, change.id, undo)
        for earlier in undoing.undone_since(db, target):
            if undoing.built_on(db, earlier) is not None:
                raise InputError(
                    f"Change {target} builds on change {earlier}. Redo that one first."
                )
        change.say(f"Redid {words}.")


def _numbered(change: Change, number: int) -> changes.Change:
    if number >= change.id:
        raise InputError(f"There is no change {number} in the log.")
    return changes.numbered(change.ship.db, [number])[number]


def _require_role(change: Change, target: changes.Change) -> None:
    """The refusal says nothing of what the change was."""
    if not set(target.roles) & set(change.actor.roles):
        raise NotAllowedError(f"Change {target.id} needs the role {' or '.join(target.roles)}.")


def _sees_people(change: Change) -> bool:
    return "medical" in change.actor.roles


def _doubt(change: Change, target: changes.Change) -> str | None:
    """Why the last change may not be the one that the caller has in mind."""
    if attempts.was_in_vain(change.ship.folder, change.actor.name):
        return "Your last attempt failed or changed nothing, so it needs no undoing."
    if target.actor != change.actor.name:
        return f"The last change was {target.actor}'s."
    if undoing.last_undoing(change.ship.db, target.id):
        return "Some people have been taken out of the last change already."
    return None


def _capital(text: str) -> str:
    return text[0].upper() + text[1:]
