"""The plot of a forecast."""

from collections.abc import Mapping

import pandas as pd
from matplotlib import dates
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from geoload.core.readings import clock
from geoload.report.style import GREY, PALETTE, styled


def forecast_week(recent_kw: pd.DataFrame, forecasts: Mapping[str, pd.DataFrame]) -> Figure:
    """Draw a panel per forecast table: the first across the page, the others below it."""
    first, *others = forecasts
    with styled():
        rows = -(-len(others) // 2)
        figure = Figure(figsize=(10, 2.8 + 1.7 * rows), layout="constrained")
        grid = figure.add_gridspec(1 + rows, 2, height_ratios=[1.6] + [1] * rows)
        top = figure.add_subplot(grid[0, :])
        _recent_and_forecast(top, recent_kw[first], forecasts[first], every_days=2)
        figure.legend(*top.get_legend_handles_labels(), loc="outside upper right", ncols=2)
        for place, name in enumerate(others):
            ax = figure.add_subplot(grid[1 + place // 2, place % 2])
            _recent_and_forecast(ax, recent_kw[name], forecasts[name], every_days=4)
    return figure


def _recent_and_forecast(ax: Axes, recent: pd.Series, ahead: pd.DataFrame, every_days: int) -> None:
    ax.plot(clock(recent.index), recent, color=GREY, linewidth=1, label="Last readings")
    times = clock(pd.DatetimeIndex(ahead["timestamp"]))
    ax.fill_between(
        times, ahead["kw_p10"], ahead["kw_p90"], color=PALETTE[0], alpha=0.2, linewidth=0
    )
    ax.plot(times, ahead["kw"], color=PALETTE[0], linewidth=1.4, label="Forecast")
    ax.xaxis.set_major_locator(dates.DayLocator(interval=every_days))
    ax.xaxis.set_major_formatter(dates.DateFormatter("%a %d %b"))
    ax.yaxis.set_major_formatter("{x:,.10g}")
    ax.set(title=str(recent.name), ylabel="kW")
    ax.set_ylim(bottom=min(0, ax.get_ylim()[0]))
    ax.margins(x=0)
    ax.grid(axis="y")
