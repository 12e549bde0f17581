"""Checks on the arguments that several of the package's functions share."""

from collections.abc import Collection, Hashable
from numbers import Integral

from graphomics.tables.names import listing, suggestion


def require_whole(least: int, **arguments: object) -> None:
    """Refuse any of the named arguments that is not a whole number of at least `least`."""
    for name, value in arguments.items():
        if not isinstance(value, Integral) or int(value) < least:
            raise ValueError(f"{name} must be a whole number of at least {least}, not {value!r}.")


def require_among(value: Hashable, choices: Collection, what: str) -> None:
    """Refuse a value that is not exactly one of the choices, and suggest the nearest."""
    if value not in choices:
        if str(value) in (spelt := {str(choice): choice for choice in choices}):
            raise ValueError(f"There is no {what} {value!r}. Write it as {spelt[str(value)]!r}.")
        raise ValueError(
            f"There is no {what} {value!r}.{suggestion(str(value), spelt)} "
            f"Choose from {listing(spelt, 10)}."
        )
