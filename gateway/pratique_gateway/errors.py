"""The failures that are not bugs."""


class InputError(Exception):
    """The user's input is at fault. The message names the cause, and nothing was changed."""


class UnavailableError(Exception):
    """A program or service that we need is missing or silent. The message says what to do."""


class QuestionError(InputError):
    """What was asked for may be a slip, so it is done only once it has been confirmed."""
