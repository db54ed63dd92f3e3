"""The one error that users are meant to see, and help with its wording."""

from collections.abc import Iterable
from itertools import islice


class InputError(ValueError):
    """Input that geoload cannot use. The message names the place, the cause and the remedy."""


def some(values: Iterable[object], limit: int = 3) -> str:
    """Quote the first few values for a message.

    >>> some(["a", "b", "c", "d"])
    '"a", "b", "c", ...'
    """
    first = [f'"{value}"' for value in islice(values, limit + 1)]
    return ", ".join(first if len(first) <= limit else [*first[:limit], "..."])


def count(number: int, noun: str) -> str:
    """Write a number with its noun.

    >>> count(1, "meter"), count(1200, "meter")
    ('1 meter', '1,200 meters')
    """
    return f"{number:,} {noun}{'' if number == 1 else 's'}"
