"""A meter's channels added up, and its export taken from its import."""

from collections import defaultdict

import numpy as np

from geoload.io.parse.stamps import HOUR
from geoload.io.readings.intervals import Intervals
from geoload.io.readings.spool import EXPORT, WHOLE
from geoload.io.readings.tally import Tally
from geoload.io.readings.time_grid import Grid


def added(one: np.ndarray, other: np.ndarray) -> np.ndarray:
    """Add channels, of which one is often blank while the other counts."""
    both = one + other
    return np.where(np.isnan(both), np.fmax(one, other), both)


def net_kw(meter: list[Intervals], grid: Grid, tally: Tally, registers: bool) -> np.ndarray:
    """Return import less export. A register is never idle where it is blank, but unknown."""
    fed_parts = [part for part in meter if part.flags & EXPORT]
    drawn_parts = [part for part in meter if not part.flags & EXPORT]
    drawn = _one_way(drawn_parts, grid, tally)
    if not fed_parts:
        return drawn
    fed = _one_way(fed_parts, grid, tally)
    if registers and drawn_parts:
        fed[np.isnan(drawn)] = np.nan
    tally.netted_kwh += np.nansum(np.minimum(drawn.clip(0), fed), dtype=float) * grid.step / HOUR
    return added(drawn, -fed)


def _one_way(parts: list[Intervals], grid: Grid, tally: Tally) -> np.ndarray:
    """Return the whole where it is given, and elsewhere the sum of the channels."""
    channels = defaultdict(list)
    for part in parts:
        channels[part.channel].append(part)
    whole = grid.lay(channels.pop(WHOLE, []), tally)
    if not channels:
        return whole
    summed = np.full_like(whole, np.nan)
    for channel in channels.values():
        summed = added(summed, grid.lay(channel, tally))
    unequal = np.abs(whole - summed) > 0.02 * np.abs(whole) + 0.01
    tally.add("unequal_total", grid.start + grid.step * np.flatnonzero(unequal))
    return np.where(np.isnan(whole), summed, whole)
