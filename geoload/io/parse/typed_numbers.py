"""Lists of numbers as people type them into an option."""

import math
import re
from collections.abc import Callable
from contextlib import suppress

from geoload.core.errors import InputError


def number_list(
    given: object, flag: str, remedy: str, fits: Callable[[list[float]], object] = lambda _: True
) -> list[float]:
    """Read text, a number or a sequence. Refuse it with the `remedy` unless the list `fits`.

    >>> number_list("130; 500 1000", "--bands-kwh", "Give numbers.")
    [130.0, 500.0, 1000.0]
    """
    parts = given if hasattr(given, "__iter__") and not isinstance(given, str) else [given]
    text = " ".join(str(part) for part in parts if part is not None)
    with suppress(ValueError):
        numbers = [float(word) for word in re.findall(r"[^\s,;()\[\]]+", text)]
        if all(map(math.isfinite, numbers)) and fits(numbers):
            return numbers
    raise InputError(f'{flag} is "{given}". {remedy}')
