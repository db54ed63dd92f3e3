"""One meter's running totals as the energy of regular intervals."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from geoload.core.findings import Finding
from geoload.io.parse.stamps import HOUR, MINUTE
from geoload.io.readings.intervals import Intervals, each_once, unfold
from geoload.io.readings.spool import ENERGY, EXPORT, WHOLE, by_channel
from geoload.io.readings.tally import LONGEST_GAP, Tally

LEAP_KW, LEAP_TIMES_USUAL, LEAP_TIMES_BESIDE = 50, 30, 10
"""A step above all three is another meter's total, not a load."""

LONGEST_GLITCH_ROWS = 200
_STEPS = MINUTE * np.array([1, 2, 3, 5, 10, 15, 20, 30, 60])
_Found = dict[str, list[np.ndarray]]


def difference(rows: np.ndarray, tally: Tally) -> Iterator[Intervals]:
    """Yield the kWh of a meter whose rows, of any files, hold a total per register."""
    rows = rows[~np.isnan(rows["value"]).all(axis=1)]
    sides = defaultdict(list)
    for channel in by_channel(rows) if len(rows) else ():
        time, totals = channel["time"].copy(), channel["value"]
        if channel["fold_minutes"].any():
            unfold(time, np.nansum(totals, axis=1), channel["fold_minutes"], tally)
        side = int(channel["flags"][0]) & EXPORT, int(channel["channel"][0] != WHOLE)
        sides[side].append(_once(time, totals, tally))
    parts = [
        replace(part, flags=ENERGY | export, channel=channel)
        for (export, channel), tariffs in sides.items()
        for part in _rises(*_side_by_side(tariffs), tally)
    ]
    if tally.meter not in tally.faults:
        yield from parts


def _side_by_side(tariffs: list[tuple[np.ndarray, np.ndarray]]) -> tuple[np.ndarray, np.ndarray]:
    """Turn registers that came as rows into columns."""
    times = each_once(np.concatenate([time for time, _ in tariffs]))
    columns = np.full((len(tariffs), len(times), tariffs[0][1].shape[1]), np.nan)
    for column, (time, totals) in zip(columns, tariffs, strict=True):
        column[np.searchsorted(times, time)] = totals
    return times, np.hstack(list(columns))


def _rises(time: np.ndarray, totals: np.ndarray, tally: Tally) -> Iterator[Intervals]:
    if len(time) < 2 or tally.meter in tally.faults:
        return
    changes = np.diff(totals, axis=0)
    if (changes < 0).sum() > max(5, (changes > 0).sum() / 3):
        why = "its values fall too often for a cumulative register"
        tally.leave_blank(Finding("no_register", why), time)
        return
    usual = int(np.quantile(np.diff(time), 0.5, method="lower"))
    if usual > 1.25 * HOUR:
        yield Intervals(time, np.full(len(time), usual), np.full(len(time), np.nan), ENERGY)
        return
    step = int(_STEPS[np.argmax(min(0.9 * usual, HOUR) <= _STEPS)])
    edges = _edges(time, step)
    found: _Found = defaultdict(list)
    kwh = np.sum([_energy(time, one, edges, step, found) for one in _registers(totals)], axis=0)
    for what, times in found.items():
        tally.add(what, np.unique(np.concatenate(times)))
    if (known := ~np.isnan(kwh)).any():
        yield Intervals(edges[:-1][known], np.full(known.sum(), step), kwh[known], ENERGY)


def _once(time: np.ndarray, totals: np.ndarray, tally: Tally) -> tuple[np.ndarray, np.ndarray]:
    """Sort by time. Where rows of one stamp differ, no total is the mean: all are left out."""
    order = np.argsort(time, kind="stable")
    time, totals = time[order], totals[order]
    stamps, first, rows = np.unique(time, return_index=True, return_counts=True)
    if len(stamps) == len(time):
        return time, totals
    low, high = np.fmin.reduceat(totals, first), np.fmax.reduceat(totals, first)
    differ = (low < high).any(axis=1)
    tally.add("repeated_rows", np.repeat(stamps, (rows - 1) * ~differ))
    tally.add("register_conflict", stamps[differ])
    return stamps[~differ], low[~differ]


def _edges(time: np.ndarray, step: int) -> np.ndarray:
    """Return the bounds of the intervals: the stamps' own if they are regular, else the clock's."""
    phases, counts = np.unique(time % step, return_counts=True)
    phase = phases[counts.argmax()]
    phase = phase if counts.max() > len(time) / 2 and phase % (5 * MINUTE) == 0 else 0
    return np.arange(time[0] + (phase - time[0]) % step, time[-1] + 1, step)


def _registers(totals: np.ndarray) -> Iterator[np.ndarray]:
    """Yield the registers in use. Where a row shows only the running tariff, the others rest."""
    known = ~np.isnan(totals)
    used = np.flatnonzero(known.any(axis=0))
    in_turns = len(used) > 1 and known[:, used].all(axis=1).mean() < 0.1
    for at in used:
        rows = np.flatnonzero(known[:, at])
        latest = rows[(np.cumsum(known[:, at]) - 1).clip(0)]
        yield totals[latest, at] if in_turns else totals[:, at]


def _energy(
    time: np.ndarray, total: np.ndarray, edges: np.ndarray, step: int, found: _Found
) -> np.ndarray:
    """Return the kWh between `edges`; NaN where an interval touches an unsound step."""
    time, total = time[~np.isnan(total)], total[~np.isnan(total)]
    most_kw = _most_kw(time, total)
    glitch = _glitches(time, total, most_kw)
    found["register_glitch"].append(time[glitch])
    time, total = time[~glitch], total[~glitch]
    if len(time) < 2:
        return np.full(max(len(edges) - 1, 0), np.nan)
    gap, kwh = np.diff(time), np.diff(total)
    kw = kwh * HOUR / gap
    beside = np.maximum(np.append(0, kw[:-1]), np.append(kw[1:], 0))
    broken = (kwh < 0) | ((kw > most_kw) & (kw > LEAP_TIMES_BESIDE * beside))
    lost = broken | (gap > LONGEST_GAP)
    found["register_reset"].append(time[1:][broken])
    found["register_long_gap"].append(time[:-1][lost & ~broken])
    found["register_short_gap"].append(time[:-1][~lost & (gap >= 2 * step)])

    def between_edges(amounts: np.ndarray) -> np.ndarray:
        running = np.append(0, np.cumsum(amounts))
        return np.diff(np.interp(edges - time[0], time - time[0], running, np.nan, np.nan))

    return np.where(between_edges(lost) == 0, between_edges(np.where(lost, 0, kwh)), np.nan)


def _most_kw(time: np.ndarray, total: np.ndarray) -> float:
    kw = np.diff(total) * HOUR / np.diff(time)
    usual = np.quantile(kw[kw > 0], 0.75, method="lower") if (kw > 0).any() else 0
    return float(max(LEAP_KW, LEAP_TIMES_USUAL * usual))


def _glitches(time: np.ndarray, total: np.ndarray, most_kw: float) -> np.ndarray:
    """Mark the totals that dip or soar, after which the register goes on where it was."""
    total = total.copy()
    for fall in np.flatnonzero(np.diff(total) < 0).tolist():
        drop = total[fall] - total[fall + 1]
        first = max(fall - LONGEST_GLITCH_ROWS, 0)
        ends = fall + 1 + np.flatnonzero(total[fall + 1 :][:LONGEST_GLITCH_ROWS] >= total[fall])
        starts = first + np.flatnonzero(total[first:fall] <= total[fall + 1])
        # After a reset the register climbs back slowly. After a glitch it is back in one step.
        spans = [(fall, end) for end in ends[:1] if total[end] - total[end - 1] > drop / 2]
        spans += [(at, fall + 1) for at in starts[-1:] if not total[at + 1] - total[at] < drop / 2]
        spans = [
            (a, b) for a, b in spans if (total[b] - total[a]) * HOUR / (time[b] - time[a]) < most_kw
        ]
        shortest = min((int(b - a) for a, b in spans), default=0)
        for a, b in spans:
            if b - a == shortest:
                total[a + 1 : b] = np.nan
    return np.isnan(total)
