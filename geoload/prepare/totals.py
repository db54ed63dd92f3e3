"""What meters read together: their plain sum, and when they stop reporting."""

from collections.abc import Callable
from functools import partial, reduce
from operator import add

import numpy as np
import pandas as pd
from numba import njit

from geoload.core.blocks import read_only
from geoload.core.readings import Readings

Prepare = Callable[[pd.DataFrame], pd.DataFrame]


def summed(readings: Readings, groups: pd.Series, prepare: Prepare = pd.DataFrame) -> pd.DataFrame:
    """Sum the values of each group, once `prepare` has seen each block. NaN adds nothing.

    This is what was read. What a group drew is `Account.load`.
    """
    codes, names = pd.factorize(groups, sort=True)
    kw = np.zeros((len(names), len(readings.times)))
    known = np.zeros(kw.shape, dtype=bool)
    sums = partial(_block_sums, codes=pd.Series(codes, groups.index), prepare=prepare)
    for rows, block_kw, block_known in readings.select(groups.index).map(sums, "Adding up load"):
        kw[rows] += block_kw
        known[rows] |= block_known
    kw[~known] = np.nan
    return pd.DataFrame(kw.T, readings.times, names, copy=False)


def common_end(readings: Readings) -> pd.Timestamp:
    """Return the end of the last interval that a quarter of the recently active meters reported.

    Blank rows and a few late meters must not decide where a forecast starts.
    """
    counts = readings.map(lambda block: block.notna().sum(axis=1), "Finding the last reading")
    reporting = reduce(add, counts)
    common = (reporting > 0) & (reporting >= reporting.rolling("35D").max() / 4)
    return readings.times[common][-1] + readings.step if common.any() else readings.end


def _block_sums(
    block: pd.DataFrame, codes: pd.Series, prepare: Prepare
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    rows, member_of = np.unique(codes[block.columns], return_inverse=True)
    kw = read_only(prepare(block).to_numpy().T)
    return rows, *_sums(kw, member_of, len(rows))


@njit(cache=True, nogil=True)
def _sums(kw: np.ndarray, member_of: np.ndarray, groups: int) -> tuple[np.ndarray, np.ndarray]:
    sums, known = np.zeros((groups, kw.shape[1])), np.zeros((groups, kw.shape[1]), np.bool_)
    for meter in range(len(kw)):
        own, total, read = kw[meter], sums[member_of[meter]], known[member_of[meter]]
        for at in range(len(own)):
            total[at] += 0 if np.isnan(own[at]) else own[at]
            read[at] |= not np.isnan(own[at])
    return sums, known
