"""The error whose message is meant for users."""

from pydantic import ValidationError


class InputError(Exception):
    """Something that the user gave cannot be used. The message names the thing and the cause."""


def describe_invalid(error: ValidationError) -> str:
    """Each mistake with its place, such as "bodies[2].at: Field required". Lists count from 1."""
    mistakes = []
    for mistake in error.errors():
        place = "".join(f"[{step + 1}]" if isinstance(step, int) else f".{step}" for step in mistake["loc"])
        cause = "no such field" if mistake["type"] == "extra_forbidden" else mistake["msg"]
        mistakes.append(f"{place[1:]}: {cause}" if place else cause)
    return "; ".join(mistakes)
