"""Plots of the types' weeks."""

from collections.abc import Hashable, Mapping, Sequence

import numpy as np
import pandas as pd
from matplotlib import colormaps
from matplotlib.figure import Figure

from geoload.report.style import INK, mark_days, panels, styled, type_colours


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
