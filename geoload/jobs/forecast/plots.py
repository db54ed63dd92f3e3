"""The picture of a forecast."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from geoload.core.readings import DAY, HOUR
from geoload.report.style import GREY, PALETTE
from geoload.report.weeks import Axis, Line, Panel, Tick, Weeks

MINUTE = HOUR / 60


def forecast_week(
    loads: Sequence[tuple[str, pd.Series, pd.DataFrame]], step: pd.Timedelta, caption: str
) -> Weeks:
    """Draw a panel for each title, with its recent hourly kW and its forecast."""
    _, recent, ahead = loads[0]
    start, times = recent.index[0], pd.DatetimeIndex(ahead["timestamp"])
    before = np.asarray((recent.index + HOUR / 2 - start) / MINUTE)
    after = np.asarray((times - start) / MINUTE)
    # The line goes on to the ends of its first and last interval, so that a single one shows.
    after = np.r_[after[0], after + step / MINUTE / 2, after[-1] + step / MINUTE]

    def panel(title: str, recent: pd.Series, ahead: pd.DataFrame) -> Panel:
        kw, *spread = (np.pad(ahead[name], 1, "edge") for name in ("kw", "kw_p10", "kw_p90"))
        last = Line(recent.to_numpy(), GREY, 1.3, across=before)
        return Panel(title, [Line(kw, PALETTE[0], 1.8, across=after), last], spread)

    return Weeks([panel(*load) for load in loads], caption, "{}", _dates(start, times[-1] + step))


def _dates(start: pd.Timestamp, end: pd.Timestamp) -> Axis:
    """Mark the hours, and name a day at its noon. Beyond a week, only some have room."""
    days, hours = (end - start) / DAY, pd.date_range(start, end, freq=HOUR, inclusive="left")
    every = 6 if days < 8 else 12
    noons = hours[(hours.hour == 12) & (hours < end - days * HOUR)][:: 1 + int(days // 8)]
    ticks = [
        Tick((time - start) / MINUTE, time.hour, f"{time:%a %d %b}" if time in noons else "")
        for time in hours[hours.hour % every == 0]
    ]
    return Axis((end - start) / MINUTE, ticks)
