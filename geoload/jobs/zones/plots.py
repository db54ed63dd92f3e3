"""Plots of load over time."""

from collections.abc import Hashable, Mapping, Sequence

import numpy as np
import pandas as pd
from matplotlib import colormaps, dates
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from geoload.core.readings import clock
from geoload.report.style import GREY, INK, PALETTE, mark_days, panels, styled, type_colours


def type_weeks(
    centres: np.ndarray, members: Sequence[np.ndarray], names: Mapping[Hashable, str]
) -> Figure:
    """Draw each type's centre over the spread of its members' typical weeks."""
    with styled():
        figure, axes = panels(len(centres), 1.6)
        hours = np.arange(168) + 0.5
        for ax, (label, colour), centre, weeks in zip(
            axes, type_colours(names).items(), centres, members, strict=True
        ):
            low, middle, high = np.quantile(weeks, [0.1, 0.5, 0.9], axis=0)
            ax.fill_between(hours, low, high, color=colour, alpha=0.2, linewidth=0)
            ax.plot(hours, middle, color=colour, linewidth=2)
            # A k-Shape centre has no scale of its own, so it would not fit this axis.
            if np.ptp(centre) < 2:
                ax.plot(hours, centre, color=INK, linewidth=0.6)
            ax.set(title=names[label], ylim=(-0.05, 1.05), yticks=[0, 0.5, 1])
            mark_days(ax)
    return figure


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


def strata_weeks(weeks: Mapping[str, pd.DataFrame], bands: Sequence[str]) -> Figure:
    """Draw a panel per type. Each table has 168 hours of kW for each (band, meters)."""
    shades = dict(zip(bands, colormaps["viridis"](np.linspace(0.85, 0, len(bands))), strict=True))
    with styled():
        figure, axes = panels(len(weeks), 1.8)
        for ax, (title, rows) in zip(axes, weeks.items(), strict=True):
            for (band, meters), kw in rows.iloc[::-1].iterrows():
                ax.plot(np.arange(168) + 0.5, kw, color=shades[band], label=f"{band} ({meters:,})")
            ax.set(title=title, ylabel="kW per meter")
            ax.legend(loc="upper left", bbox_to_anchor=(1, 1))
            mark_days(ax)
    return figure
