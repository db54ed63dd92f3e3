"""What meters do together: their summed load, and when they stop reporting."""

from collections.abc import Iterator
from functools import partial, reduce
from operator import add

import numpy as np
import pandas as pd
from scipy import sparse

from geoload.readings import Readings

BATCH_VALUES = 2**24


def group_load(readings: Readings, groups: pd.Series) -> pd.DataFrame:
    """Sum the kW of each group: a row per interval and a column per group.

    `groups` is indexed by meter id. A meter adds nothing where it has no reading, and a sum is
    NaN where none of its meters has one.
    """
    groups = groups.dropna()
    codes, names = pd.factorize(groups, sort=True)
    kw = np.zeros((len(names), len(readings.times)))
    known = np.zeros(kw.shape, dtype=bool)
    sums = partial(_block_sums, codes=pd.Series(codes, groups.index))
    for rows, block_kw, block_known in readings.select(groups.index).map(sums, "Adding up load"):
        kw[rows] += block_kw
        known[rows] |= block_known
    kw[~known] = np.nan
    return pd.DataFrame(kw.T, readings.times, names, copy=False)


def group_loads(readings: Readings, groups: pd.Series) -> Iterator[pd.DataFrame]:
    """Yield `group_load` for some groups at a time. A year of a city's zones takes gigabytes."""
    groups, size = groups.dropna(), max(BATCH_VALUES // len(readings.times), 1)
    codes = pd.factorize(groups, sort=True)[0]
    for first in range(0, codes.max(initial=0) + 1, size):
        yield group_load(readings, groups[(codes >= first) & (codes < first + size)])


def common_end(readings: Readings) -> pd.Timestamp:
    """Return the end of the last interval that a quarter of the recently active meters reported.

    Blank rows and a few late meters must not decide where a forecast starts.
    """
    counts = readings.map(lambda block: block.notna().sum(axis=1), "Finding the last reading")
    reporting = reduce(add, counts)
    common = (reporting > 0) & (reporting >= reporting.rolling("35D").max() / 4)
    return readings.times[common][-1] + readings.step if common.any() else readings.end


def _block_sums(block: pd.DataFrame, codes: pd.Series) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    rows, member_of = np.unique(codes[block.columns], return_inverse=True)
    members = sparse.csr_array((np.ones(len(member_of)), (member_of, np.arange(len(member_of)))))
    kw = block.to_numpy().T
    known = ~np.isnan(kw)
    return rows, members @ np.where(known, kw, 0), members @ known > 0
