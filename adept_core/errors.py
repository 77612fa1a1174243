"""The error whose message is meant for users."""

from pydantic import ValidationError


class InputError(Exception):
    """Something that the user gave cannot be used. The message names the thing and the cause."""


def describe_failure(error: Exception, about: object = None) -> str:
    """One line for any error, naming the file that it is about."""
    if isinstance(error, InputError):
        return str(error)
    if isinstance(error, OSError) and error.strerror:
        about, cause = error.filename or about, error.strerror
    else:
        cause = f"unexpected {type(error).__name__}: {error}"
    return f"{about}: {cause}" if about else cause


def describe_invalid(error: ValidationError) -> str:
    """Each mistake with its place, such as "bodies[2].at: Field required". Lists count from 1."""
    mistakes = []
    for mistake in error.errors():
        place = "".join(f"[{step + 1}]" if isinstance(step, int) else f".{step}" for step in mistake["loc"])
        cause = "no such field" if mistake["type"] == "extra_forbidden" else mistake["msg"]
        mistakes.append(f"{place[1:]}: {cause}" if place else cause)
    return "; ".join(mistakes)
