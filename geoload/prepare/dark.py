"""Zeros that are no habit: those of a blackout, or of an export that pads what it lacks.

A home that is switched off goes dark alone, and one that often reads zero does so at its usual
hours. Both keep their zeros.
"""

from functools import partial

import numpy as np
import pandas as pd
from numba import njit

from geoload.core.blocks import read_only
from geoload.core.readings import HOUR, WEEK_HOURS, Readings
from geoload.prepare.crowds import IN_A_DAY, OVER_WEEKS, crowded

HABIT = 0.02
"""A meter with this share of zeros elsewhere may well read some more."""
HABIT_HOURS = 20
"""Such a meter is dark only after this long, since sunshine takes many to zero at once."""
LONGEST_HOURS = 31 * 24
"""No blackout lasts longer, but heating that is off for the summer does. Padding may too."""
LONE_HOURS = 48
"""With a single meter there is no crowd to ask, and only this much of its end may be padding."""


def dark_onsets(readings: Readings) -> np.ndarray:
    """Mark where many meters went dark together: for any spell, and for one at an export's end.

    Padding may start wherever each meter was last read.
    """
    per_hour, times = HOUR // readings.step, readings.times
    found = list(readings.map(partial(_block_spells, per_hour=per_hour), "Finding blackouts"))
    meters = sum(in_use for in_use, _ in found)
    _, onsets, ends = np.concatenate([np.empty((0, 3), int), *(spells for _, spells in found)]).T
    padded = onsets[ends == len(times)]
    if meters == 1:
        padded = padded[len(times) - padded <= LONE_HOURS * per_hour]
        return np.outer([False, True], np.bincount(padded, minlength=len(times)) > 0)
    if not len(onsets):
        return np.zeros((2, len(times)), bool)
    together = crowded(onsets, times, meters, HOUR)
    return np.stack([together, together | crowded(padded, times, meters, IN_A_DAY, OVER_WEEKS)])


def find_dark(kw: np.ndarray, onsets: np.ndarray, per_hour: int) -> np.ndarray:
    """Mark the zeros of a (meter, interval) array that began at one of the `dark_onsets`."""
    dark = np.zeros(kw.shape, bool)
    for meter, onset, end in _spells(read_only(kw), per_hour) if onsets.any() else ():
        dark[meter, onset:end] = onsets[int(end == kw.shape[1]), onset] & (
            kw[meter, onset:end] == 0
        )
    return dark


def _block_spells(block: pd.DataFrame, per_hour: int) -> tuple[int, np.ndarray]:
    kw = read_only(block.to_numpy().T, np.float32)
    in_use = (np.fmax.reduce(kw, axis=1) > 0) | (np.fmin.reduce(kw, axis=1) < 0)
    return int(in_use.sum()), _spells(kw, per_hour)


@njit(cache=True, nogil=True)
def _spells(kw: np.ndarray, per_hour: int) -> np.ndarray:
    """Return the meter, onset and end of each run of zeros that is unlike its meter."""
    found = [(0, 0, 0)][:0]
    for meter in range(len(kw)):
        own = kw[meter]
        zeros = in_use = 0
        for at in range(len(own)):
            zeros += own[at] == 0
            in_use += abs(own[at]) > 0
        start = 0
        while zeros and in_use and start < len(own):
            end = start + 1
            if own[start] == 0:
                within = 1
                while end < len(own) and not abs(own[end]) > 0:
                    within += own[end] == 0
                    end += 1
                onset, least, most = start, per_hour, LONGEST_HOURS * per_hour
                if zeros - within > HABIT * in_use:
                    onset, least = _unusual_from(own, start, end, per_hour), HABIT_HOURS * per_hour
                elif start == 0 or end == len(own):
                    most = len(own)
                if within >= least and least <= end - onset <= most:
                    found.append((meter, onset, end))
            start = end
    spells = np.empty((len(found), 3), np.int64)
    for at, spell in enumerate(found):
        spells[at] = spell
    return spells


@njit(cache=True, nogil=True)
def _unusual_from(kw: np.ndarray, start: int, end: int, per_hour: int) -> int:
    """Return the first interval of a run at which the meter drew power in the week beside it."""
    week = WEEK_HOURS * per_hour
    for at in range(start, end):
        other = at - week if at >= week else at + week
        if other < len(kw) and abs(kw[other]) > 0:
            return at
    return end
