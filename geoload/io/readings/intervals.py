"""One meter's rows as intervals: each stamp once, with the length that its value covers."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np

from geoload.core.findings import Finding
from geoload.io.parse.stamps import HOUR, MINUTE, SECOND
from geoload.io.readings.spool import ENDS, ENERGY, SPARE, WHOLE, by_channel
from geoload.io.readings.tally import Tally

STEADY_ROWS = 12
"""This many equal distances in a row are a step. Fewer may be missing rows."""

_USUAL_STEPS = np.array(
    [1, 2, 5, 10, 15, 20, 30, 60, 120, 180, 300, 600, 900, 1200, 1800, 2700, 3600]
)


@dataclass(frozen=True)
class Intervals:
    """Readings of one meter, in order. `length` is 0 where too few stamps show it."""

    time: np.ndarray
    length: np.ndarray
    value: np.ndarray
    flags: int
    channel: int = WHOLE


def to_intervals(rows: np.ndarray, tally: Tally) -> Iterator[Intervals]:
    """Yield a meter's intervals, apart for each direction and channel."""
    channels = by_channel(rows)
    all_times = each_once(rows["time"]) if len(channels) > 1 else None
    parts = [part for channel in channels for part in _of_channel(channel, all_times, tally)]
    if any(part.flags & ENERGY and _is_register(part.value) for part in parts):
        why = "its values keep rising like a register: see --cumulative"
        tally.leave_blank(Finding("like_a_register", why), parts[0].time)
        parts = [replace(part, value=np.full_like(part.value, np.nan)) for part in parts]
    yield from parts


def _of_channel(
    rows: np.ndarray, all_times: np.ndarray | None, tally: Tally
) -> Iterator[Intervals]:
    """Yield a channel's intervals, apart for files that differ in step, unit or stamp."""
    for group in _alike(rows):
        time, value = group["time"].copy(), group["value"].copy()
        if group["fold_minutes"].any():
            unfold(time, value, group["fold_minutes"], tally)
        spare = np.flatnonzero(group["flags"] & SPARE)
        if len(spare):
            others = time[(group["flags"] & SPARE == 0) & ~np.isnan(value)]
            value[spare[np.isin(time[spare], others[np.isin(others, time[spare])])]] = np.nan
        time, value = _once(_snapped(time, tally), value, group["file"], tally)
        flags = int(group["flags"][0]) & ~SPARE
        if minutes := int(group["minutes"][0]):
            length = np.full(len(time), minutes * MINUTE)
        elif all_times is not None and not _has_own_step(time):
            # A tariff that runs for an hour a day does not show the step, but all together do.
            at = np.searchsorted(all_times, time).clip(max=len(all_times) - 1)
            length = _lengths(_snapped(all_times, Tally()), bool(flags & ENDS))[at]
        else:
            length = _lengths(time, bool(flags & ENDS))
        if spread := _as_values_show(time, length, value, flags, all_times is None):
            time, length, value = spread
            tally.add("sparse_values", time)
        if length.min() <= HOUR < length.max():
            fine = length <= HOUR
            tally.add("coarse_rows", time[~fine])
            time, length, value = time[fine], length[fine], value[fine]
        yield Intervals(time, length, value, flags, int(group["channel"][0]))


def _as_values_show(
    time: np.ndarray, length: np.ndarray, value: np.ndarray, flags: int, alone: bool
) -> tuple[np.ndarray, np.ndarray, np.ndarray] | None:
    """Give values that keep to every few rows their own longer step, if there are any.

    Unless the channel is `alone`, one with a value a day may be a tariff of one hour.
    """
    filled = ~np.isnan(value)
    if flags & ENERGY and length.max() < HOUR:
        filled &= ~_padding(time, value, int(length.max()))
    if filled.all() or filled.sum() <= STEADY_ROWS:
        return None
    time, row, value = time[filled], length[filled], value[filled]
    gaps = np.diff(time)
    starts = np.flatnonzero(np.diff(gaps, prepend=0))
    longer = starts[(np.diff(starts, append=len(gaps)) >= STEADY_ROWS) & (gaps > row[1:])[starts]]
    if not (alone or (gaps[longer] <= HOUR).all()) or not len(longer) or not row.all():
        return None
    ends = bool(flags & ENDS)
    own = np.maximum(_lengths(time, ends), row)
    # A value stands in the first row of its interval, or in the last.
    start = time - row * ends
    start = np.where((start + row) % own == 0, start + row - own, start)
    return start + own * ends, own, value


def _padding(time: np.ndarray, kwh: np.ndarray, step: int) -> np.ndarray:
    """Mark the zeros in long spells in which energy keeps to one row of each hour or half-hour.

    A timer may do that too, but with the same energy every time.
    """
    live, padding = np.flatnonzero(np.nan_to_num(kwh)), np.zeros(len(time), bool)
    if (np.diff(live) > 1).sum() < 2 * STEADY_ROWS - 1:
        return padding
    for every in (every for every in (HOUR // 2, HOUR) if every > step):
        edges = np.r_[0, np.flatnonzero(np.diff(time[live]) % every) + 1, len(live)]
        for at in np.flatnonzero(np.diff(edges) >= 2 * STEADY_ROWS):
            spell = live[edges[at] : edges[at + 1]]
            if kwh[spell].std() > 0.1 * abs(kwh[spell].mean()):
                rows = slice(max(spell[0] - every // step + 1, 0), spell[-1] + every // step)
                padding[rows] |= ((time[rows] - time[spell[0]]) % every != 0) & (kwh[rows] == 0)
    return padding


def _has_own_step(time: np.ndarray) -> bool:
    gaps = np.diff(time)
    return len(gaps) >= STEADY_ROWS and 0 < _commonest(gaps) <= HOUR


def _alike(rows: np.ndarray) -> list[np.ndarray]:
    """Group rows so that files with the same step are read as one."""
    if not len(rows):
        return []
    kinds = (rows["flags"] & (ENERGY | ENDS)).astype(np.int64)
    if rows["file"][0] != rows["file"][-1]:
        starts = np.flatnonzero(np.diff(rows["file"], prepend=-1))
        gaps = np.abs(np.diff(rows["time"], append=0))
        gaps[np.append(starts[1:], len(rows)) - 1] = 0
        steps = np.minimum.reduceat(np.where(gaps > 0, gaps, 2 * HOUR), starts)
        kinds += 4 * np.repeat(steps.clip(max=2 * HOUR), np.diff(starts, append=len(rows)))
    if rows["minutes"].any():
        stated = (rows["flags"] & (ENERGY | ENDS)) - 4 * rows["minutes"].astype(np.int64)
        kinds = np.where(rows["minutes"] > 0, stated, kinds)
    if (kinds == kinds[0]).all():
        return [rows]
    return [rows[kinds == kind] for kind in np.unique(kinds)]


def unfold(time: np.ndarray, value: np.ndarray, fold_minutes: np.ndarray, tally: Tally) -> None:
    """Tell the two runs of the repeated hour apart by the order of the rows."""
    newest_first = np.sign(np.diff(time)).sum() < 0
    twice = np.flatnonzero(fold_minutes)[:: -1 if newest_first else 1]
    stamps = time[twice]
    for stamp in np.unique(stamps):
        at = twice[stamps == stamp]
        if len(at) > 1:
            later = value[at] != value[at[0]]
            later[0], later[-1] = False, True
            other = stamp + int(fold_minutes[at[0]]) * MINUTE
            time[at] = np.where(later, max(stamp, other), min(stamp, other))
            tally.add("repeated_hour", time[at[:1]])


def _snapped(time: np.ndarray, tally: Tally) -> np.ndarray:
    """Move stamps that wander a little around a regular step onto it."""
    if not (time % (5 * MINUTE)).any():
        return time
    gaps = np.diff(np.sort(time))
    gaps = gaps[gaps > 0]
    if not len(gaps):
        return time
    typical = np.median(gaps) / SECOND
    step = int(_USUAL_STEPS[np.abs(_USUAL_STEPS - typical).argmin()])
    lattice = min(step * SECOND, 5 * MINUTE)
    odd_but_regular = abs(typical - step) >= 1 and (gaps == typical * SECOND).mean() > 0.5
    if abs(step - typical) > 0.1 * step or odd_but_regular or not (time % lattice).any():
        return time
    off = (gaps + step * SECOND // 2) % (step * SECOND) - step * SECOND // 2
    in_step = np.abs(off) <= SECOND
    drifts = in_step.mean() > 0.98 and np.abs(off[in_step].sum()) > lattice / 10
    first = np.sort(time)[:STEADY_ROWS] if drifts else time
    turn = np.angle(np.exp(2j * np.pi * (first % lattice) / lattice).sum()) / (2 * np.pi)
    grain = MINUTE if lattice >= MINUTE else SECOND
    phase = round(turn * lattice / grain) * grain if abs(turn) > 0.25 else 0
    snapped = (time - phase + lattice // 2) // lattice * lattice + phase
    if drifts:  # In time it would pass from one point of the lattice to the next.
        snapped = (
            snapped.min()
            + np.rint((time - snapped.min()) / SECOND / step).astype(int) * step * SECOND
        )
    if np.count_nonzero(np.diff(np.sort(snapped))) < 0.98 * len(gaps):
        return time
    tally.add("stamps_snapped", snapped[snapped != time])
    return snapped


def _once(
    time: np.ndarray, value: np.ndarray, file: np.ndarray, tally: Tally
) -> tuple[np.ndarray, np.ndarray]:
    """Sort by time. A stamp with several rows gets the mean of its distinct values."""
    if (time[1:] > time[:-1]).all():
        return time, value
    order = time.argsort(kind="stable")
    again = np.append(False, np.diff(time[order]) == 0)
    shared = order[tied := again | np.roll(again, -1)]
    order[tied] = shared[np.lexsort((value[shared], time[shared]))]
    time, value, file = time[order], value[order], file[order]
    repeat = again & (value == np.roll(value, 1))
    counted = ~repeat & ~np.isnan(value)
    tally.add("repeated_rows", time[repeat])
    tally.add("conflicting_rows", time[again & counted])
    tally.add("conflicting in one file", time[again & counted & (file == np.roll(file, 1))])
    stamp, counted = np.cumsum(~again[tied]) - 1, counted[tied]
    with np.errstate(invalid="ignore"):
        total = np.bincount(stamp, np.where(counted, value[tied], 0))
        value[tied] = (total / np.bincount(stamp, counted))[stamp]
    return time[~again], value[~again]


def each_once(times: np.ndarray) -> np.ndarray:
    """Do as `np.unique` does, which takes fifty times as long for times that are in order."""
    rising = np.sort(times, kind="stable")
    return rising[np.diff(rising, prepend=rising[:1] - 1) > 0]


def _is_register(value: np.ndarray) -> bool:
    return bool(keeps_rising((value[1:] > value[:-1]).sum(), (value[1:] < value[:-1]).sum()))


def keeps_rising(rises: np.ndarray, falls: np.ndarray) -> np.ndarray:
    """Say whether values keep rising, as a running total does and no load does."""
    return (rises >= 20) & (falls <= 0.02 * rises)


def _lengths(time: np.ndarray, ends: bool) -> np.ndarray:
    """Return each reading's step. A gap does not lengthen the reading beside it."""
    gaps = np.diff(time)
    if not len(gaps):
        return np.zeros(1, np.int64)
    if len(gaps) >= STEADY_ROWS and (gaps == gaps[0]).all():
        return np.full(len(time), gaps[0])
    starts = np.flatnonzero(np.diff(gaps, prepend=0))
    sizes = np.diff(starts, append=len(gaps))
    steady = sizes >= STEADY_ROWS
    steps = gaps[starts[steady]]
    if not len(steps):
        return np.full(len(time), _commonest(gaps))
    if (steps == steps[0]).all() and gaps.min() >= steps[0]:
        return np.full(len(time), steps[0])
    # Between two steady stretches, a reading has the step that its own distance shows.
    before = np.repeat(np.cumsum(steady) - 1, sizes)
    earlier, later = steps[before.clip(0)], steps[(before + 1).clip(max=len(steps) - 1)]
    lengths = np.where((gaps == later) | ((gaps < earlier) & (later < earlier)), later, earlier)
    finer = np.repeat(sizes >= 3, sizes) & (gaps < lengths)
    lengths = np.where(finer, gaps, lengths)
    return np.append(lengths[0], lengths) if ends else np.append(lengths, lengths[-1])


def _commonest(gaps: np.ndarray) -> int:
    """Return the step of a short or ragged series, or 0 if its stamps do not show one."""
    steps, counts = np.unique(gaps, return_counts=True)
    # Missing rows make multiples of the step, so take the least distance that is frequent.
    at = np.argmax(counts >= counts.max() / 2)
    sure = steps[at] <= HOUR or (counts[at] >= 3 and counts[at] > len(gaps) / 2)
    return int(steps[at]) if sure else 0
