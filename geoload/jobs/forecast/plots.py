"""The plot of a forecast."""

from collections.abc import Sequence

import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from geoload.core.readings import DAY, clock
from geoload.report.style import GREY, PALETTE, mark_dates, mark_load, panels, styled


def forecast_week(loads: Sequence[tuple[str, pd.Series, pd.DataFrame]]) -> Figure:
    """Draw a panel for each title, with its recent kW and its forecast."""
    with styled():
        figure, axes = panels(len(loads), 1.5 if len(loads) > 1 else 2.6)
        for ax, load in zip(axes, loads, strict=True):
            _recent_and_forecast(ax, *load)
        for ax in axes[:-1]:
            ax.tick_params(labelbottom=False)
        figure.legend(*axes[0].get_legend_handles_labels(), loc="outside upper right", ncols=2)
    return figure


def _recent_and_forecast(ax: Axes, title: str, recent: pd.Series, ahead: pd.DataFrame) -> None:
    ax.plot(clock(recent.index), recent, color=GREY, linewidth=1, label="Last readings")
    times = clock(pd.DatetimeIndex(ahead["timestamp"]))
    ax.fill_between(
        times, ahead["kw_p10"], ahead["kw_p90"], color=PALETTE[0], alpha=0.2, linewidth=0
    )
    marker = "." if len(times) < 4 else None
    ax.plot(times, ahead["kw"], color=PALETTE[0], linewidth=1.4, marker=marker, label="Forecast")
    ax.set(title=title, ylim=(min(0, ax.get_ylim()[0]), None))
    days = (times[-1] - clock(recent.index)[0]) / DAY
    mark_dates(
        ax, every_days=1 + int(days // 7.5), every_hours=6 if days < 7 else 12 if days < 15 else 24
    )
    mark_load(ax)
    ax.margins(x=0.01 if marker else 0)
    ax.grid(axis="y")
