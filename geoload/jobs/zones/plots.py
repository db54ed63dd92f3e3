"""Plots of the types' weeks."""

from collections.abc import Hashable, Mapping, Sequence

import numpy as np
import pandas as pd
from matplotlib import colormaps
from matplotlib.figure import Figure

from geoload.report.style import INK, styled, type_colours, week_panels


def type_weeks(
    means: np.ndarray,
    members: Sequence[np.ndarray],
    names: Mapping[Hashable, str],
    area: np.ndarray,
) -> Figure:
    """Draw each type's mean week over the spread of its weeks, beside that of the whole `area`."""
    with styled():
        figure, axes = week_panels(len(means), 1.7)
        hours = np.arange(168) + 0.5
        for ax, (label, colour), mean, weeks in zip(
            axes, type_colours(names).items(), means, members, strict=True
        ):
            low, high = np.quantile(weeks, [0.1, 0.9], axis=0)
            ax.fill_between(hours, low, high, color=colour, alpha=0.2, linewidth=0)
            ax.plot(hours, mean, color=colour, linewidth=2)
            ax.plot(hours, area, color=INK, linewidth=0.6)
            ax.set_title(names[label], y=1)
            ax.set_ylim(bottom=min(0, ax.get_ylim()[0]))
    return figure


def strata_weeks(weeks: Mapping[str, pd.DataFrame], bands: Sequence[str]) -> Figure:
    """Draw a panel per type. Each table has 168 hours of kW for each (band, meters)."""
    shades = dict(zip(bands, colormaps["viridis"](np.linspace(0.85, 0, len(bands))), strict=True))
    with styled():
        figure, axes = week_panels(len(weeks), 1.8, legend=2.6)
        for ax, (title, rows) in zip(axes, weeks.items(), strict=True):
            for (band, meters), kw in rows.iloc[::-1].iterrows():
                ax.plot(np.arange(168) + 0.5, kw, color=shades[band], label=f"{band} ({meters:,})")
            ax.set_title(title, y=1)
            ax.set_ylabel("kW per meter")
            ax.legend(loc="upper left", bbox_to_anchor=(1, 1))
    return figure
