"""Plots of single customers' weeks."""

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from geoload.report.style import QUIET, RED, mark_days, mark_load, panels, styled

USUAL = "median of its zone, or of the area if in none"


def week_pairs(own_kw: pd.DataFrame, usual_kw: pd.DataFrame) -> Figure:
    """Draw each row of `own_kw`, titled by its index, over the same row of `usual_kw`."""
    with styled():
        figure, axes = panels((len(own_kw) + 1) // 2, 1.7, columns=2)
        for ax, (title, own), usual in zip(axes, own_kw.iterrows(), usual_kw.values, strict=False):
            ax.stairs(own, np.arange(169), baseline=None, color=RED, label="the meter")
            ax.stairs(usual, np.arange(169), fill=True, color=QUIET, label=USUAL, zorder=0.9)
            ax.set_title(str(title))
            mark_load(ax)
            mark_days(ax)
        for ax in axes[len(own_kw) :]:
            ax.remove()
        figure.legend(*axes[0].get_legend_handles_labels(), loc="outside lower left", ncols=2)
    return figure
