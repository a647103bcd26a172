"""The one way in which a person writes to the store."""

from abc import abstractmethod
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import Any, ClassVar, Literal, TypeVar, get_args

from pydantic import BaseModel, ConfigDict, Field, ValidationError

from pratique_gateway.errors import InputError, QuestionError
from pratique_gateway.ship import Ship
from pratique_gateway.store import attempts, changes
from pratique_gateway.store.database import writing
from pratique_gateway.validation import explained

Role = Literal["bridge", "medical", "technician"]
ROLES: tuple[Role, ...] = get_args(Role)


class NotAllowedError(InputError):
    pass


@dataclass(frozen=True)
class Actor:
    """Whoever can open the ship's folder has every role."""

    name: str
    roles: tuple[Role, ...] = ROLES
    #: By a password, and not by having the folder.
    has_logged_in: bool = False

    def require(self, *roles: Role) -> None:
        if not set(roles) & set(self.roles):
            raise NotAllowedError(f"That needs the role {' or '.join(roles)}.")


@dataclass(frozen=True)
class Change:
    ship: Ship
    id: int
    now: int
    actor: Actor = Actor(changes.AUTOMATIC)
    #: What it did and to whom, in sentences for whoever asked for it.
    said: list[str] = field(default_factory=list)
    questions: list[str] = field(default_factory=list)

    def say(self, sentence: str) -> None:
        self.said.append(sentence)

    def ask(self, question: str) -> None:
        """Unless the action is `confirmed`, nothing is kept and the question goes to the user."""
        self.questions.append(question)


@dataclass(frozen=True)
class Receipt:
    #: None if things were so already.
    change: int | None
    said: list[str]


class Action(BaseModel):
    model_config = ConfigDict(
        frozen=True, extra="forbid", str_strip_whitespace=True, str_max_length=1000
    )
    #: Those who may do it, undo it, and see it in their log.
    roles: ClassVar[tuple[Role, ...]] = ("medical",)
    #: For the log, which names no person.
    summary: ClassVar[str]
    confirmed: bool = Field(default=False, description="Yes to whatever it would ask first.")

    @abstractmethod
    def write(self, change: Change) -> None: ...

    def finish(self, ship: Ship) -> None:
        """Whatever can only follow the commit."""


Model = TypeVar("Model", bound=BaseModel)


def validated(model: type[Model], fields: dict[str, Any]) -> Model:
    try:
        return model.model_validate(fields)
    except ValidationError as error:
        raise InputError(explained(error.errors()[0])) from error


@contextmanager
def changing(
    ship: Ship,
    actor: Actor,
    now: int,
    summary: str,
    dry_run: bool = False,
    roles: Sequence[Role] = Action.roles,
) -> Iterator[Change]:
    """All or nothing, under a name and a time. One that writes nothing leaves no trace."""
    db = ship.db
    try:
        with writing(db):
            change = changes.add(db, now, actor.name, summary, roles)
            written = db.total_changes
            yield Change(ship, change, now, actor)
            if is_void := dry_run or db.total_changes == written:
                db.rollback()
                ship.ledger.forget()
    except BaseException:
        ship.ledger.forget()
        raise
    if not is_void:
        attempts.succeed(ship.folder, actor.name)
    ship.ledger.forget(derived_only=True)


def perform(ship: Ship, actions: Sequence[Action], actor: Actor, now: int) -> Receipt:
    for action in actions:
        actor.require(*action.roles)
    summary = ", ".join(dict.fromkeys(action.summary for action in actions))
    roles = [role for role in ROLES if all(role in action.roles for action in actions)]
    if len(roles) in (0, len(ROLES)):  # what anyone may do is no other role's business
        roles = list(Action.roles)
    with changing(ship, actor, now, summary, roles=roles) as change:
        written = ship.db.total_changes
        for action in actions:
            action.write(change)
            ship.ledger.forget(derived_only=True)
            if change.questions and not action.confirmed:
                raise QuestionError(" ".join(dict.fromkeys(change.questions)))
            change.questions.clear()
        is_kept = ship.db.total_changes != written
    for action in actions:
        action.finish(ship)
    return Receipt(change.id, change.said) if is_kept else Receipt(None, [])
