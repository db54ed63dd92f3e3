"""Checks of the values and settings that callers hand to this package."""

from collections.abc import Sequence
from numbers import Integral, Real

import numpy as np
from numpy.typing import ArrayLike

from geoload.core.errors import InputError, count, some

MAX_TYPES = 50

LARGEST = 1e50
"""Values up to this size, and gammas down to its inverse, keep every cost a finite float."""


def checked_series(values: ArrayLike, name: str) -> np.ndarray:
    """Return `values` as a float64 array with a row per series. One series may be 1-D."""
    try:
        series = np.atleast_2d(np.asarray(values, dtype=np.float64))
    except (TypeError, ValueError) as error:
        raise InputError(f"{name} must hold series of numbers, all of one length.") from error
    if series.ndim != 2 or not series.shape[1]:
        raise InputError(f"{name} has shape {series.shape}. Pass an array of (series, values).")
    if len(bad := unusable_rows(series)):
        raise InputError(
            f"Row {bad[0]} of {name} has a value that is missing, infinite or beyond "
            f"{LARGEST:g}. Fill it, or leave the row out."
        )
    return series


def unusable_rows(series: np.ndarray) -> np.ndarray:
    """Return the positions of the rows with a missing or absurd value."""
    return np.flatnonzero(~(np.abs(series) <= LARGEST).all(axis=1))


def checked_gamma(gamma: float) -> float:
    if not isinstance(gamma, Real) or not 1 / LARGEST <= float(gamma) <= LARGEST:
        raise InputError(
            f"--gamma is {gamma!r}, but must be a number from {1 / LARGEST:g} to {LARGEST:g}, "
            "such as 1. For no smoothing at all, use the method dtw."
        )
    return float(gamma)


def checked_band(band: int | None) -> int | None:
    return None if band is None else checked_whole(band, "--band", least=0)


def checked_whole(number: int, name: str, least: int) -> int:
    if not isinstance(number, Integral) or number < least:
        raise InputError(f"{name} is {number!r}, but must be a whole number of {least} or more.")
    return int(number)


def checked_names(given: str | Sequence[str] | None) -> list[str]:
    """Return the user's names for the types. A single text is split at its commas."""
    names = [given] if isinstance(given, str) else [] if given is None else [*map(str, given)]
    names = [name.strip() for name in (names[0].split(",") if len(names) == 1 else names)]
    if "" in names or len(set(names)) < len(names):
        raise InputError(
            f"--type-names has an empty or a repeated name: {some(names)}. "
            "Give each type a name of its own."
        )
    return names


def checked_k(k: int | None, names: list[str]) -> int | None:
    """Return the number of types that `k` or the `names` ask for, if either does."""
    if k is None and not names:
        return None
    k = len(names) if k is None else checked_whole(k, "--k", least=1)
    if k > MAX_TYPES:
        raise InputError(f"--k is {k:,}, but the limit is {MAX_TYPES} types. Pass a smaller one.")
    if names and len(names) != k:
        raise InputError(
            f"--type-names has {count(len(names), 'name')} ({some(names)}), but --k is {k}. "
            f"Give a name for each type, the largest first, or pass --k {len(names)}."
        )
    return k
