"""The plot of a forecast."""

from collections.abc import Sequence

import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from geoload.core.readings import clock
from geoload.report.style import GREY, PALETTE, mark_dates, mark_load, styled


def forecast_week(panels: Sequence[tuple[str, pd.Series, pd.DataFrame]]) -> Figure:
    """Draw a panel per title, recent kW and forecast: the first across the page, others below."""
    first, *others = panels
    with styled():
        rows = -(-len(others) // 2)
        figure = Figure(figsize=(10, 2.8 + 1.7 * rows), layout="constrained")
        grid = figure.add_gridspec(1 + rows, 2, height_ratios=[1.6] + [1] * rows)
        top = figure.add_subplot(grid[0, :])
        _recent_and_forecast(top, *first)
        mark_dates(top, every_days=2, every_hours=12)
        figure.legend(*top.get_legend_handles_labels(), loc="outside upper right", ncols=2)
        for place, panel in enumerate(others):
            ax = figure.add_subplot(grid[1 + place // 2, place % 2])
            _recent_and_forecast(ax, *panel)
            mark_dates(ax, every_days=4, every_hours=24)
    return figure


def _recent_and_forecast(ax: Axes, title: str, recent: pd.Series, ahead: pd.DataFrame) -> None:
    ax.plot(clock(recent.index), recent, color=GREY, linewidth=1, label="Last readings")
    times = clock(pd.DatetimeIndex(ahead["timestamp"]))
    ax.fill_between(
        times, ahead["kw_p10"], ahead["kw_p90"], color=PALETTE[0], alpha=0.2, linewidth=0
    )
    ax.plot(times, ahead["kw"], color=PALETTE[0], linewidth=1.4, label="Forecast")
    ax.set(title=title, ylim=(min(0, ax.get_ylim()[0]), None))
    mark_load(ax)
    ax.margins(x=0)
    ax.grid(axis="y")
