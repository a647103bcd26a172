"""A request that comes twice, from a double tap or a retry, is done once."""

import hmac
import secrets
import time
from collections.abc import Callable
from typing import NamedTuple, Self

from pratique_gateway.actions.change import Action, Receipt
from pratique_gateway.errors import InputError

SAME_REQUEST_S = 5
_KEY_KEPT_S, _MOST_KEPT = 3600, 1000
_SALT = secrets.token_bytes(16)  # a request may hold a password


class Request(NamedTuple):
    actor: str
    key: str | None
    digest: bytes

    @classmethod
    def of(cls, actor: str, key: str | None, action: Action) -> Self:
        text = ascii((type(action), action.model_dump(exclude={"confirmed"})))
        return cls(actor, key, hmac.digest(_SALT, text.encode(), "sha256"))


class Repeats:
    """For the one thread that writes."""

    def __init__(self, monotonic: Callable[[], float] = time.monotonic) -> None:
        self._monotonic = monotonic
        self._answered: dict[tuple[str, str | None], tuple[bytes, float, Receipt]] = {}

    def answer_to(self, request: Request, last_change: int) -> Receipt | None:
        """With no key, only the newest change can be repeated: what follows another is meant."""
        if (earlier := self._answered.get(request[:2])) is None:
            return None
        digest, at, receipt = earlier
        age_s = self._monotonic() - at
        if request.key is None:
            is_same = digest == request.digest and receipt.change == last_change
            return receipt if is_same and age_s < SAME_REQUEST_S else None
        if age_s >= _KEY_KEPT_S:
            return None
        if digest != request.digest:
            raise InputError("That Idempotency-Key was used for another request.")
        return receipt

    def remember(self, request: Request, receipt: Receipt) -> None:
        self._answered.pop(request[:2], None)
        self._answered[request[:2]] = request.digest, self._monotonic(), receipt
        if len(self._answered) > _MOST_KEPT:
            del self._answered[next(iter(self._answered))]
