"""When each supply point was in service, which is not the same as when its meter reported."""

import numpy as np
import pandas as pd

from geoload.core.ids import is_among
from geoload.core.readings import DAY, Readings
from geoload.prepare.crowds import IN_A_DAY, OVER_WEEKS, crowded

GONE_AFTER, LOST_AT_MOST = 14 * DAY, 91 * DAY
"""How long a meter may be silent before its customer has left: alone, and in a crowd."""
LONGEST_OVERLAP, SWAP_WITHIN = 2 * DAY, 10 * DAY
"""A new id that starts so near an old one's end takes its place."""
ROLLOUT_SLACK = 4
"""A crowd that starts as another stops is a rollout, though it be this many times as far off."""
LEAST_REPORTING = 0.05
"""The share of the meters below which readings are strays, and do not lengthen the period."""


def spans(block: pd.DataFrame, known: np.ndarray | None = None) -> pd.DataFrame:
    """Return the `start` and `end` of each meter's values in a block, or of the `known` ones."""
    known, times = block.notna().to_numpy() if known is None else known, block.index
    edges = times.append(times[-1:] + (times[-1] - times[-2]))
    ends = {"start": known.argmax(axis=0), "end": len(times) - known[::-1].argmax(axis=0)}
    table = pd.DataFrame({name: edges[at] for name, at in ends.items()}, block.columns)
    return table[known.any(axis=0)]


def find_service(readings: Readings, placed: pd.Index) -> pd.DataFrame:
    """Return the `start` and `end` of service of each meter that counts in a sum.

    Many meters that stop or start together have lost their data, and are in service throughout.
    One that does so alone belongs to a customer who has left or is new. Swaps among the meters
    that the map has `placed` are joined already. Others can only be told by their dates.
    """
    tables, counts = zip(*readings.map(_spans_and_counts, "Finding who is in service"), strict=True)
    read, reporting = pd.concat(tables), np.sum(counts, axis=0)
    if read.empty:
        return read
    period = readings.times[reporting > LEAST_REPORTING * reporting.max()]
    start, end = period[0], period[-1] + readings.step
    early, late = read["end"][read["end"] < end], read["start"][read["start"] > start + DAY]
    stopped, begun = (_together(side, readings.times, len(read)) for side in (early, late))
    # A meter with under a day of readings cannot yet speak for its supply point.
    ready = late <= end - DAY
    swaps: dict[str, str] = {}
    for sides in ((False, True), (True, False), (False, False)):
        old, new = (
            is_among(one.index, placed) == side
            for one, side in zip((early, late), sides, strict=True)
        )
        _pair(swaps, early[old], late[new & ready], 1)
    _pair(swaps, early[stopped], late[begun & ready], ROLLOUT_SLACK)
    old, new = pd.Index(swaps, dtype="str"), pd.Index(swaps.values(), dtype="str")
    left = early[end - early >= np.where(stopped, LOST_AT_MOST, GONE_AFTER)].drop(
        old, errors="ignore"
    )
    came = late[~begun | (late - start >= LOST_AT_MOST)].drop(new, errors="ignore")

    service = pd.DataFrame({"start": start, "end": end}, read.index)
    service.loc[left.index, "end"], service.loc[came.index, "start"] = left, came
    # Where the map has one of the two ids, that one stands for both, so its zone lacks neither.
    old_placed, new_placed = is_among(old, placed), is_among(new, placed)
    both = old_placed == new_placed
    service.loc[old[both], "end"] = service.loc[new[both], "start"] = late[new[both]].array
    return service.drop(old[new_placed & ~both].union(new[old_placed & ~both]))


def _spans_and_counts(block: pd.DataFrame) -> tuple[pd.DataFrame, np.ndarray]:
    return spans(block), block.notna().to_numpy().sum(axis=1)


def _together(moments: pd.Series, times: pd.DatetimeIndex, meters: int) -> np.ndarray:
    at = times.searchsorted(moments)
    return crowded(at, times, meters, IN_A_DAY, OVER_WEEKS)[at]


def _pair(swaps: dict[str, str], ends: pd.Series, starts: pd.Series, slack: int) -> None:
    """Add to `swaps` the most old and new ids that are still free, by the closest dates that do."""
    ends = ends.drop([*swaps], errors="ignore").sort_values(kind="stable")
    starts = starts.drop([*swaps.values()], errors="ignore").sort_values(kind="stable")
    pauses = (slack * SWAP_WITHIN / part for part in (4, 2, 1))
    found = [_in_turn(ends, starts, pause, slack * LONGEST_OVERLAP) for pause in pauses]
    swaps |= found[np.argmax([*map(len, found)])]


def _in_turn(
    ends: pd.Series, starts: pd.Series, pause: pd.Timedelta, overlap: pd.Timedelta
) -> dict[str, str]:
    waiting, swaps = [*ends.items()][::-1], {}
    for meter, start in starts.items():
        while waiting and waiting[-1][1] < start - pause:
            waiting.pop()
        if waiting and waiting[-1][1] <= start + overlap and waiting[-1][0] != meter:
            swaps[waiting.pop()[0]] = meter
    return swaps
