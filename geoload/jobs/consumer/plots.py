"""Plots of one consumer's forecast and features."""

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from geoload.core.readings import clock
from geoload.report.style import GREY, PALETTE, mark_dates, mark_load, panels, styled


def against_load(measured: pd.Series, forecasts: dict[str, pd.Series]) -> Figure:
    """Draw a panel per forecast, over the measured load."""
    with styled():
        figure, axes = panels(len(forecasts), 2.2)
        for ax, (title, kw) in zip(axes, forecasts.items(), strict=True):
            ax.plot(clock(measured.index), measured, color=GREY, linewidth=1, label="Measured")
            ax.plot(clock(kw.index), kw, color=PALETTE[0], linewidth=1.6, label="Forecast")
            ax.set(title=title, ylim=(min(0, ax.get_ylim()[0]), None))
            mark_dates(ax)
            mark_load(ax)
        figure.legend(*axes[0].get_legend_handles_labels(), loc="outside upper right", ncols=2)
    return figure


def correlations(features: pd.DataFrame) -> Figure:
    """Draw each feature's correlation with the load: blue if kept, grey if dropped."""
    with styled():
        figure, (ax,) = panels(1, 2.8)
        colours = np.where(features["kept"], PALETTE[0], GREY)
        ax.bar(features.index, features["correlation"], color=colours)
        ax.tick_params(axis="x", rotation=90, labelsize=8)
        ax.set(ylabel="Correlation", xmargin=0.01)
    return figure


def information_matrix(shared: pd.DataFrame) -> Figure:
    """Draw the normalized mutual information of every pair of features."""
    with styled():
        figure, (ax,) = panels(1, 7.5)
        image = ax.imshow(shared, cmap="Blues", vmin=0, vmax=1)
        ax.set_xticks(range(len(shared)), shared.index, rotation=90, fontsize=7)
        ax.set_yticks(range(len(shared)), shared.index, fontsize=7)
        figure.colorbar(image, shrink=0.5, label="Normalized mutual information")
    return figure
