"""Soft-DTW and DTW between arrays of series, with the gradient and the barycentre."""

import numpy as np
from numpy.typing import ArrayLike

from geoload.cluster.alignment import Bundles, Warping
from geoload.cluster.value_checks import checked_band, checked_gamma, checked_series
from geoload.core.errors import InputError

BARYCENTRE_STEPS = 500
BARYCENTRE_TOLERANCE = 1e-7


def soft_dtw(a: ArrayLike, b: ArrayLike, gamma: float = 1.0, band: int | None = None) -> np.ndarray:
    """Return raw soft-DTW between every row of `a` and every row of `b`.

    Parameters
    ----------
    a, b
        Series in rows, (n, t) and (m, t). The two lengths may differ.
    gamma
        How soft the minimum over alignments is, in squared units of the values.
    band
        By how many steps an alignment may shift a value. None is no limit.

    Returns
    -------
    numpy.ndarray
        (n, m). Raw values can be negative; see `soft_dtw_divergence`.

    Examples
    --------
    Three alignments cost nothing here, so the value is -log(3).

    >>> soft_dtw([[1, 1]], [[1, 1]]).round(4)
    array([[-1.0986]])
    """
    return _pairwise(Warping(checked_gamma(gamma), checked_band(band)), a, b)


def soft_dtw_divergence(
    a: ArrayLike, b: ArrayLike, gamma: float = 1.0, band: int | None = None
) -> np.ndarray:
    """Return d(x, y) - (d(x, x) + d(y, y)) / 2 in `soft_dtw`, which is 0 for equal series.

    A band can leave that difference below 0; it is then returned as 0.
    """
    warping = Warping(checked_gamma(gamma), checked_band(band))
    a, b = checked_series(a, "a"), checked_series(b, "b")
    own_a, own_b = (warping.to_itself(Bundles.of(series)) for series in (a, b))
    return np.maximum(_pairwise(warping, a, b) - (own_a[:, None] + own_b) / 2, 0)


def dtw(a: ArrayLike, b: ArrayLike, band: int | None = None) -> np.ndarray:
    """Return the root of the least summed squared difference over alignments, as (n, m).

    Examples
    --------
    >>> early, late = [[0, 3, 0, 0, 0]], [[0, 0, 0, 3, 0]]
    >>> dtw(early, late), dtw(early, late, band=1).round(2)
    (array([[0.]]), array([[4.24]]))
    """
    return np.sqrt(_pairwise(Warping(0.0, checked_band(band)), a, b))


def soft_dtw_gradient(
    x: ArrayLike, b: ArrayLike, gamma: float = 1.0, band: int | None = None
) -> np.ndarray:
    """Return the gradient in the series `x` (t,) of `soft_dtw` to each row of `b`, as (m, t)."""
    warping = Warping(checked_gamma(gamma), checked_band(band))
    x = checked_series(x, "x")
    if len(x) != 1:
        raise InputError(f"x has shape {x.shape}. Pass one series.")
    matches, sums = warping.align(x[0], Bundles.of(checked_series(b, "b")))
    return 2 * (x * matches - sums)


def soft_dtw_barycentre(
    series: ArrayLike, gamma: float = 1.0, band: int | None = None
) -> np.ndarray:
    """Return the series (t,) with the least summed `soft_dtw` to the rows of `series`.

    The minimum is a local one, reached from the rows' mean.
    """
    warping = Warping(checked_gamma(gamma), checked_band(band))
    series = checked_series(series, "series")
    if not len(series):
        raise InputError("series is empty. A barycentre needs one row or more.")
    members, weights, centre = Bundles.of(series), np.ones(len(series)), series.mean(axis=0)
    tolerance = BARYCENTRE_TOLERANCE * np.ptp(series)
    for _ in range(BARYCENTRE_STEPS):
        previous, centre = centre, warping.improve(centre, members, weights)
        if np.abs(centre - previous).max() <= tolerance:
            break
    return centre


def _pairwise(warping: Warping, a: ArrayLike, b: ArrayLike) -> np.ndarray:
    a, b = checked_series(a, "a"), checked_series(b, "b")
    # The larger set fills the lanes better.
    if len(a) > len(b):
        return warping.between(b, Bundles.of(a)).T
    return warping.between(a, Bundles.of(b))
