"""Spikes as they can be told when each reading arrives, for tests that must not look ahead."""

import numpy as np

from geoload.prepare.outliers import HOUSEHOLD_KW, find_outliers

LOOK_BACK_HOURS = 13 * 7 * 24


def outliers_as_read(kw: np.ndarray, per_hour: int, known: int) -> np.ndarray:
    """Mark the outliers of a (meter, interval) array, each by the readings up to it.

    The first `known` intervals are judged together. A level once taken for load stays load.
    """
    outliers = np.zeros(kw.shape, dtype=bool)
    outliers[:, :known] = find_outliers(kw[:, :known], per_hour)
    for own, marks in zip(kw, outliers, strict=True):
        size = np.abs(own)
        highest = np.fmax.reduce(size[:known][~marks[:known]], initial=HOUSEHOLD_KW)
        for at in known + np.flatnonzero(size[known:] > highest):
            if size[at] > highest:
                past = own[np.newaxis, max(0, at - LOOK_BACK_HOURS * per_hour) : at + 1]
                marks[at] = find_outliers(past, per_hour)[0, -1]
                highest = highest if marks[at] else size[at]
    return outliers
