"""When each supply point was in service, which is not the same as when its meter reported."""

import numpy as np
import pandas as pd

from geoload.core.ids import is_among
from geoload.core.readings import Readings
from geoload.prepare.crowds import crowded

DAY = pd.Timedelta(days=1)
GONE_AFTER = 14 * DAY
"""A meter that falls silent alone is late until then, and afterwards its customer has left."""
SWAP_WITHIN = 7 * DAY
"""A new id that starts so soon after an old one's end, or a day before it, takes its place."""
LEAST_REPORTING = 0.05
"""The share of the meters below which readings are strays, and do not lengthen the period."""


def spans(block: pd.DataFrame) -> pd.DataFrame:
    """Return the `start` and `end` of each meter's values in a block, if it has any."""
    known, times = block.notna().to_numpy(), block.index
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
    # A meter with under a day of readings cannot yet speak for its supply point.
    old, new = _successions(early, late[late <= end - DAY], placed)
    early, late = early.drop(old), late.drop(new)
    left = early[~_together(early, readings.times, len(read)) & (early <= end - GONE_AFTER)]
    came = late[~_together(late, readings.times, len(read))]

    service = pd.DataFrame({"start": start, "end": end}, read.index)
    handover = read["start"][new].array
    service.loc[left.index, "end"], service.loc[came.index, "start"] = left, came
    # Where the map has one of the two ids, that one stands for both, so its zone lacks neither.
    old_placed, new_placed = is_among(old, placed), is_among(new, placed)
    nowhere = ~old_placed & ~new_placed
    service.loc[old[nowhere], "end"] = service.loc[new[nowhere], "start"] = handover[nowhere]
    return service.drop(old[new_placed].union(new[old_placed]))


def _spans_and_counts(block: pd.DataFrame) -> tuple[pd.DataFrame, np.ndarray]:
    return spans(block), block.notna().to_numpy().sum(axis=1)


def _together(moments: pd.Series, times: pd.DatetimeIndex, meters: int) -> np.ndarray:
    at = times.searchsorted(moments)
    events = pd.Series(np.bincount(at, minlength=len(times)), times)
    # A feed breaks in a day, and a failing system loses one meter after another for weeks.
    return (crowded(events, DAY / 2, meters) | crowded(events, GONE_AFTER, meters))[at]


def _successions(ends: pd.Series, starts: pd.Series, placed: pd.Index) -> tuple[pd.Index, pd.Index]:
    """Pair old and new ids by their dates, unless the map has both and shows them apart."""
    old: list[str] = []
    new: list[str] = []
    for old_placed, new_placed in ((False, True), (True, False), (False, False)):
        stopped = ends[is_among(ends.index, placed) == old_placed].drop(old, errors="ignore")
        begun = starts[is_among(starts.index, placed) == new_placed].drop(new, errors="ignore")
        waiting = list(stopped.sort_values(kind="stable").items())[::-1]
        for meter, start in begun.sort_values(kind="stable").items():
            while waiting and waiting[-1][1] < start - SWAP_WITHIN:
                waiting.pop()
            if waiting and waiting[-1][1] <= start + DAY:
                old.append(waiting.pop()[0])
                new.append(meter)
    return pd.Index(old, dtype="str"), pd.Index(new, dtype="str")
