"""Which meters have nothing to repair, of which a city has hundreds of thousands.

Their rows are what `to_intervals` would give. Each array operation here looks at many meters.
"""

import numpy as np

from geoload.io.parse.stamps import HOUR, MINUTE
from geoload.io.readings.intervals import STEADY_ROWS, keeps_rising
from geoload.io.readings.series import Series
from geoload.io.readings.spool import ENDS, ENERGY


def steady_steps(series: Series, span: tuple[int, int]) -> np.ndarray:
    """Return each meter's step, or 0 if it needs a closer look.

    A steady meter has one channel, in order, with every reading a whole number of steps apart.
    """
    heads, firsts = series.heads, series.firsts("meter")
    meter, time, flags, minutes = (heads[name] for name in ("meter", "time", "flags", "minutes"))
    lasts = time + heads["step"] * (heads["size"] - 1)
    steps = _steps(heads, firsts, lasts)
    odd = (heads["fold_minutes"] != 0) | (heads["channel"] != 0) | (time % (5 * MINUTE) != 0)
    odd |= (time < span[0]) | (lasts >= span[1]) | (flags | ENERGY | ENDS != ENERGY | ENDS)
    odd |= (flags != flags[firsts][meter]) | (minutes != minutes[firsts][meter])
    odd |= (minutes != 0) & (minutes * np.int64(MINUTE) != steps[meter])
    # Each of a meter's files must show that step too, with its first two rows.
    files = series.firsts("file")
    files = files[files != firsts[meter[files]]]
    opens = np.append(files, firsts[meter[files]])
    odd[opens] |= heads["step"][opens] != steps[meter[opens]]
    steady = ~np.logical_or.reduceat(odd, firsts) & (steps <= HOUR) & (steps % (5 * MINUTE) == 0)
    return steps * (steady & ~_values_need_a_look(series.values, series.edges[firsts]))


def _steps(heads: np.ndarray, firsts: np.ndarray, lasts: np.ndarray) -> np.ndarray:
    """Return the one step that each meter's stamps show beyond doubt, or 0."""
    goes_on = np.diff(heads["meter"], append=-1) == 0
    gap = np.column_stack([heads["step"], np.roll(heads["time"], -1) - lasts]).ravel()
    times = np.column_stack([heads["size"] - 1, goes_on]).ravel()
    meter, gap, times = (one[times > 0] for one in (heads["meter"].repeat(2), gap, times))
    runs = np.flatnonzero(np.diff(gap, prepend=0) | np.diff(meter, prepend=-1))
    meter, gap, long = meter[runs], gap[runs], np.add.reduceat(times, runs) >= STEADY_ROWS
    steps, shown = np.full(len(firsts), 2 * HOUR), np.zeros(len(firsts), bool)
    np.minimum.at(steps, meter, gap)
    step = steps[meter].clip(1)
    shown[meter[long]] = True
    shown[meter[(gap % step != 0) | (long & (gap != step))]] = False
    return steps.clip(0) * shown


def _values_need_a_look(value: np.ndarray, starts: np.ndarray) -> np.ndarray:
    """Mark the meters that keep rising, or have many lone values between blanks or zeros."""

    def counts(marks: np.ndarray) -> np.ndarray:
        return np.add.reduceat(marks, starts, dtype=np.int32)

    def lone(filled: np.ndarray) -> np.ndarray:
        marks = np.zeros(len(filled), bool)
        marks[1:-1] = filled[1:-1] > (filled[:-2] | filled[2:])
        return np.diff(np.flatnonzero(marks).searchsorted(np.append(starts, len(marks))))

    moves = np.zeros((2, len(value)), bool)
    moves[0, 1:], moves[1, 1:] = value[1:] > value[:-1], value[1:] < value[:-1]
    moves[:, starts] = False
    known = ~np.isnan(value)
    live = known & (value != 0)
    sparse = (lone(known) >= STEADY_ROWS - 1) | (
        lone(live) >= (counts(live) / 50).clip(STEADY_ROWS)
    )
    return sparse | keeps_rising(*map(counts, moves))
