"""Plots of grade analysis."""

import numpy as np
import pandas as pd
from matplotlib.colors import BoundaryNorm, ListedColormap
from matplotlib.figure import Figure

from geoload.jobs.households.grade import Grades
from geoload.report.style import INK, PALETTE, panels, styled

LIMITS = (0, 0.66, 0.99, 1.01, 1.5, 2)
SHADES = ("#ffffff", "#d3d8de", "#9aa5b1", "#616e7c", INK)
MOST_ROWS = 400


@styled()
def over_representation_maps(grades: Grades, homes: pd.Series, features: pd.Series) -> Figure:
    """Draw the table as given and as ordered, there with the clusters of homes and features."""
    figure, axes = panels(1, 4.2, columns=2)
    shades, steps = ListedColormap(SHADES), BoundaryNorm(LIMITS, len(SHADES))
    for ax, ordered in zip(axes, (False, True), strict=True):
        table, title = grades.over_representation(ordered), "Ordered" if ordered else "As given"
        y = _edges(grades.shares.sum(axis=1).loc[table.index])
        x = _edges(grades.shares.sum(axis=0).loc[table.columns])
        every = -(-len(table) // MOST_ROWS)
        rows, cells = np.append(y[:-1:every], 1), table.to_numpy()[::every]
        mesh = ax.pcolormesh(x, rows, cells, cmap=shades, norm=steps, rasterized=True)
        ax.set(title=title, xlabel="Features", ylabel="Homes", xticks=[], yticks=[])
        ax.invert_yaxis()
    for cut in np.flatnonzero(np.diff(homes.loc[grades.rows])):
        ax.axhline(y[cut + 1], color=PALETTE[1], linewidth=1.5)
    for cut in np.flatnonzero(np.diff(features.loc[grades.columns])):
        ax.axvline(x[cut + 1], color=PALETTE[1], linewidth=1.5)
    widths = grades.shares.sum(axis=0).groupby(features).sum()
    names = [f"C{cluster} ({size})" for cluster, size in features.groupby(features).size().items()]
    ax.set_xticks(_edges(widths)[1:] - np.diff(_edges(widths)) / 2, names, size=8)
    figure.colorbar(mesh, ax=axes, ticks=LIMITS[1:-1], label="Value over its fair share")
    return figure


def _edges(mass: pd.Series) -> np.ndarray:
    sizes = mass.to_numpy() if mass.any() else np.ones(len(mass))
    return np.append(0, sizes.cumsum()) / sizes.sum()


@styled()
def rho_curves(grades: Grades, homes: int, features: int) -> Figure:
    """Draw rho* by number of clusters of homes and of features, and ring the numbers chosen."""
    figure, axes = panels(1, 2.4, columns=2)
    curves = {"Homes": grades.rho_curve("rows"), "Features": grades.rho_curve("columns")}
    for ax, (title, curve), chosen in zip(axes, curves.items(), (homes, features), strict=True):
        ax.plot(curve.index, curve, "o-", color=PALETTE[0], markersize=4)
        if chosen in curve.index:
            ax.plot(chosen, curve[chosen], "o", color=INK, markersize=11, fillstyle="none")
        ax.set(title=title, xlabel="Clusters", ylabel="rho*", xticks=curve.index)
        ax.grid(axis="y")
    return figure
