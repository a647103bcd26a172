"""The one way in which a person writes to the store."""

from abc import abstractmethod
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import Any, ClassVar, Literal, TypeVar, get_args

from pydantic import BaseModel, ConfigDict, Field, ValidationError

from pratique_gateway.errors import InputError, QuestionError
from pratique_gateway.ship import Ship
from pratique_gateway.store import changes
from pratique_gateway.store.database import writing

Role = Literal["bridge", "medical", "technician"]
ROLES: tuple[Role, ...] = get_args(Role)


class NotAllowedError(InputError):
    pass


@dataclass(frozen=True)
class Actor:
    """Whoever can open the ship's folder has every role."""

    name: str
    roles: tuple[Role, ...] = ROLES

    def require(self, *roles: Role) -> None:
        if not set(roles) & set(self.roles):
            raise NotAllowedError(f"That needs the role {' or '.join(roles)}.")


@dataclass(frozen=True)
class Change:
    ship: Ship
    id: int
    now: int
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
        fault = error.errors()[0]
        name = str(fault["loc"][0]).replace("_", " ") if fault["loc"] else "input"
        raise InputError(f"{name}: {fault['msg'].removeprefix('Value error, ')}.") from error


@contextmanager
def changing(
    ship: Ship, actor: Actor, now: int, summary: str, dry_run: bool = False
) -> Iterator[Change]:
    """All or nothing, under a name and a time. One that writes nothing leaves no trace."""
    db = ship.db
    try:
        with writing(db):
            change = changes.add(db, now, actor.name, summary)
            written = db.total_changes
            yield Change(ship, change, now)
            if dry_run or db.total_changes == written:
                db.rollback()
                ship.ledger.forget()
    except BaseException:
        ship.ledger.forget()
        raise
    ship.ledger.forget(derived_only=True)


def perform(ship: Ship, actions: Sequence[Action], actor: Actor, now: int) -> Receipt:
    for action in actions:
        actor.require(*action.roles)
    summary = ", ".join(dict.fromkeys(action.summary for action in actions))
    with changing(ship, actor, now, summary) as change:
        written = ship.db.total_changes
        for action in actions:
            action.write(change)
            ship.ledger.forget(derived_only=True)
            if change.questions and not action.confirmed:
                raise QuestionError(" ".join(change.questions))
            change.questions.clear()
        is_kept = ship.db.total_changes != written
    for action in actions:
        action.finish(ship)
    return Receipt(change.id, change.said) if is_kept else Receipt(None, [])
