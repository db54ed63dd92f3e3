"""Tell a faulty spike from a real peak."""

import numpy as np
from numba import njit

from geoload.prepare.error_codes import VARIED, is_code
from geoload.prepare.gaps import runs

HOUSEHOLD_KW = 25.0
"""Any home can draw or export this much, however little it usually uses: a wallbox takes 22 kW."""

TIMES_USUAL_HIGH = 8
"""Heat waves and load transfers take real feeders to three or four times their usual high."""

LASTING_ALLOWANCE = 10
"""A high load that lasts over an hour is more likely a machine than a fault."""

SHIFT_HOURS = 6
"""One that lasts longer than this may be a large machine, though it runs only once."""

RECURRING_DAYS = 3
"""A level beyond the fence that comes back on this many days is load."""

STEADY_SPREAD = 1.2
"""How far the runs of one machine differ."""

CHARGER_KW, MACHINE_KW, PLANT_KW = 400, 1_000, 5_000
"""The most that can recur on a meter of little other load: briefly and at uneven heights, briefly
at one height, and for over an hour."""

GIGAWATT_KW = 1e6


def find_outliers(kw: np.ndarray, per_hour: int) -> np.ndarray:
    """Mark the readings of a (meter, interval) array that no real load explains."""
    highest = np.fmax(np.fmax.reduce(kw, axis=1, initial=0), -np.fmin.reduce(kw, axis=1, initial=0))
    large, outliers = np.flatnonzero(highest > HOUSEHOLD_KW), np.zeros(kw.shape, bool)
    rising = kw[large]
    np.abs(rising, out=rising).sort()
    for meter in large[(highest[large] > GIGAWATT_KW) | _may_spike(rising)]:
        size, marks = np.abs(kw[meter]), outliers[meter]
        marks |= np.isinf(size)
        size[marks] = np.nan
        marks |= _overflows(size)
        size[marks] = np.nan
        if (size > HOUSEHOLD_KW).any():
            marks |= _spikes(kw[meter], size, per_hour)
    return outliers


@njit(cache=True, nogil=True)
def _may_spike(rising: np.ndarray) -> np.ndarray:
    """Clear most large meters at once, with a fence that is surely below that of `_spikes`."""
    found = np.empty(len(rising), np.bool_)
    for meter in range(len(rising)):
        own, known, distinct, low, low_distinct = rising[meter], 0, 0, 0, 0
        for at in range(len(own)):
            known += not np.isnan(own[at])
        # With a usual high from here on, the meter's highest reading is within the fence.
        enough = (own[known - 1] / 0.99 - HOUSEHOLD_KW) / TIMES_USUAL_HIGH
        for at in range(1, known):
            rises, is_low = own[at] > own[at - 1], own[at - 1] < enough
            distinct, low, low_distinct = (
                distinct + rises,
                low + is_low,
                low_distinct + rises * is_low,
            )
        found[meter] = low >= 0.8 * (known - 1) or low_distinct > 0.8 * distinct
    return found


def _overflows(size: np.ndarray) -> np.ndarray:
    """Mark gigawatts that stand a thousandfold above the rest, even if they are common."""
    rising = np.sort(size[~np.isnan(size)])
    upper = rising[(len(rising) - 1) // 2 :]
    beyond = upper[1:][(upper[1:] > GIGAWATT_KW) & (upper[1:] / 1000 > HOUSEHOLD_KW + upper[:-1])]
    return size >= beyond.min(initial=np.inf)


def _spikes(kw: np.ndarray, size: np.ndarray, per_hour: int) -> np.ndarray:
    codes, large = np.zeros(len(size), dtype=bool), size > HOUSEHOLD_KW
    varied = len(np.unique(size)) >= VARIED
    codes[large] = is_code(size[large], per_hour, varied)
    # A plant's one steady level may look like a code, but is most of what there is.
    rest = size if codes.sum() > (~np.isnan(size)).sum() / 2 else np.where(codes, np.nan, size)
    fence = HOUSEHOLD_KW + TIMES_USUAL_HIGH * _usual_high(rest, 24 * per_hour)
    codes &= size > fence
    high = (size > fence) & ~codes
    if high.any():
        _, intervals, _, lengths = runs(high[np.newaxis])
        most = np.maximum(
            LASTING_ALLOWANCE * fence, MACHINE_KW * (lengths > SHIFT_HOURS * per_hour)
        )
        high[intervals] = (lengths <= per_hour) | (size[intervals] > most)
    for sign in np.unique(np.sign(kw[high])):
        load = np.where(codes | np.isnan(size), 0, sign * kw)
        high &= (load < 0) | (load > _recurring_kw(load, fence, per_hour))
    return high | codes


def _recurring_kw(kw: np.ndarray, fence: float, per_hour: int) -> float:
    """Return the top of the highest believable level that comes back on several days, or 0."""
    _, intervals, firsts, lengths = runs(kw[np.newaxis] > fence / 2)
    opens = np.flatnonzero(intervals == firsts)
    peaks = np.maximum.reduceat(kw[intervals], opens).astype(float)
    falling = np.argsort(-peaks, kind="stable")
    # The highest run of each day stands for it, so that one burst of faults counts once.
    daily = np.unique(firsts[opens][falling] // (24 * per_hour), return_index=True)[1]
    rising = falling[np.sort(daily)[::-1]]
    peaks, lasts = peaks[rising], lengths[opens][rising] > per_hour
    # A brief run that straddles two intervals shows as little as half its power.
    spread = np.where(lasts | (peaks <= CHARGER_KW + fence), 2, STEADY_SPREAD)
    top = peaks.searchsorted(peaks, "right")
    alike = top - peaks.searchsorted(peaks / spread)
    # Spikes of any size also fall near each other, but more of them lie above.
    above = peaks.searchsorted(10 * peaks, "right") - top
    possible = peaks <= np.where(lasts, PLANT_KW, MACHINE_KW) + LASTING_ALLOWANCE * fence
    level = peaks[possible & (alike >= RECURRING_DAYS) & (alike > above)].max(initial=0)
    return STEADY_SPREAD * float(level)


def _usual_high(size: np.ndarray, per_day: int) -> float:
    """Return a high load that spikes cannot raise while they are under a tenth of the readings."""
    known = size[~np.isnan(size)]
    high = float(np.quantile(known, 0.9))
    # An error code is one value, however long the meter is stuck on it.
    if len(distinct := np.unique(known)) >= VARIED:
        high = min(high, float(np.quantile(distinct, 0.9)))
    active = known[known > 0]
    # A plant that mostly stands still has its usual load in the few hours that it runs.
    if high == 0 and len(active) >= per_day:
        return float(np.median(active))
    return high
