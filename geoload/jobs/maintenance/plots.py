"""The plot of windows for planned work."""

from collections.abc import Mapping

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from geoload.core.readings import WEEK_HOURS
from geoload.jobs.maintenance.windows import Slots
from geoload.jobs.zone_names import label
from geoload.report.style import GREEN, INK, PALE, mark_days, mark_load, panels, styled


def window_weeks(
    weeks_kw: pd.DataFrame, windows: pd.DataFrame, slots: Slots, names: Mapping[int, str]
) -> Figure:
    """Draw each zone's week with its windows, and the hours that are not allowed."""
    hours, allowed = slots.minutes / 60, slots.allowed
    with styled():
        figure, axes = panels(len(weeks_kw), 1.45)
        for ax, (zone, week) in zip(axes, weeks_kw.iterrows(), strict=True):
            full_height = ax.get_xaxis_transform()
            minutes = np.arange(len(allowed)) / 60
            ax.fill_between(minutes, 0, 1, ~allowed, color=PALE, lw=0, transform=full_height)
            own = windows[windows["zone"] == zone]
            for rank, start in zip(own["rank"], own["week_hour"], strict=True):
                for left in (start, start - WEEK_HOURS):
                    ax.axvspan(left, left + hours, color=GREEN, alpha=0.45, lw=0)
                middle = (start + hours / 2) % WEEK_HOURS
                ax.text(middle, 0.88, rank, ha="center", weight="bold", transform=full_height)
            ax.stairs(week, baseline=None, color=INK)
            ax.set_title(label(zone, names))
            mark_load(ax)
            ax.set_ylim(bottom=min(0, week.min()))
            mark_days(ax)
    return figure
