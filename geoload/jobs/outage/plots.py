"""The plot of an outage."""

import pandas as pd
from matplotlib import dates
from matplotlib.figure import Figure

from geoload.core.readings import HOUR, clock
from geoload.report.style import INK, PALETTE, mark_load, panels, styled


def outage_load(read_kw: pd.Series, load: pd.DataFrame, step: pd.Timedelta) -> Figure:
    """Draw the load that was read around an outage, and what would have been drawn in it."""
    with styled():
        figure, (ax,) = panels(1, 3)
        edges = clock(load.index.append(load.index[-1:] + step))
        ax.stairs(
            load["usual_kw"],
            dates.date2num(edges),
            fill=True,
            color=(PALETTE[4], 0.5),
            label="Would have been drawn",
        )
        if read_kw.notna().any():
            ax.step(clock(read_kw.index), read_kw, where="post", color=INK, lw=1, label="Read")
        ax.set_xlim(edges[0] - 24 * HOUR, edges[-1] + 24 * HOUR)
        ax.xaxis.set_major_locator(dates.AutoDateLocator())
        ax.xaxis.set_major_formatter(dates.DateFormatter("%H:%M\n%a %d %b"))
        ax.yaxis.set_major_formatter("{x:,.10g}")
        mark_load(ax)
        ax.grid(axis="y")
        figure.legend(loc="outside upper right", ncols=2)
    return figure
