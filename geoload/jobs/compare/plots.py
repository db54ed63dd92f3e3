"""Plots of how types changed."""

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from geoload.report.style import BLUE, GREY, mark_days, panels, styled


def paired_weeks(types: pd.DataFrame, old: pd.DataFrame, new: pd.DataFrame) -> Figure:
    """Draw a panel for each row of `types`, with the week of its `old_type` and its `new_type`."""
    with styled():
        figure, axes = panels(len(types), 1.3)
        for ax, pair in zip(axes, types.itertuples(), strict=True):
            sides = ("before", pair.old_type, old, GREY), ("after", pair.new_type, new, BLUE)
            for side, label, weeks, colour in sides:
                if pd.notna(label):
                    name = f"Type {label} {side}"
                    ax.plot(np.arange(168) + 0.5, weeks.loc[label], color=colour, label=name)
            ax.legend(loc="lower left", bbox_to_anchor=(0, 0.95), ncols=2)
            mark_days(ax)
    return figure
