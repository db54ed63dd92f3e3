"""Checks of the values and settings that callers hand to this package."""

from numbers import Integral, Real

import numpy as np
from numpy.typing import ArrayLike

from geoload.core.errors import InputError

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
