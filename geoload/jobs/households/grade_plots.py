"""Plots of grade analysis."""

from collections.abc import Mapping

import numpy as np
import pandas as pd
from matplotlib.colors import BoundaryNorm, ListedColormap
from matplotlib.figure import Figure

from geoload.report.style import INK, PALETTE, panels, styled

LIMITS = (0, 0.66, 0.99, 1.01, 1.5, 2)
SHADES = ("#ffffff", "#d3d8de", "#9aa5b1", "#616e7c", INK)
MOST_ROWS = 400


def over_representation_maps(
    before: pd.DataFrame,
    after: pd.DataFrame,
    shares: pd.DataFrame | None = None,
    row_clusters: pd.Series | None = None,
    column_clusters: pd.Series | None = None,
) -> Figure:
    """Draw both maps. `shares` sizes the rows and columns; clusters are marked on the second."""
    with styled():
        figure, axes = panels(1, 4.2, columns=2)
        for ax, table, title in zip(axes, (before, after), ("As given", "Ordered"), strict=True):
            y = _edges(table.index, None if shares is None else shares.sum(axis=1))
            x = _edges(table.columns, None if shares is None else shares.sum(axis=0))
            every = -(-len(table) // MOST_ROWS)
            mesh = ax.pcolormesh(
                x,
                np.append(y[:-1:every], 1),
                table.to_numpy()[::every],
                cmap=ListedColormap(SHADES),
                norm=BoundaryNorm(LIMITS, len(SHADES)),
                rasterized=True,
            )
            ax.set(title=title, xlabel="Features", ylabel="Homes", xticks=[], yticks=[])
            ax.invert_yaxis()
        for clusters, labels, edges, line in (
            (row_clusters, after.index, y, ax.axhline),
            (column_clusters, after.columns, x, ax.axvline),
        ):
            if clusters is not None:
                for cut in np.flatnonzero(np.diff(clusters.loc[labels])):
                    line(edges[cut + 1], color=PALETTE[1], linewidth=1.5)
        figure.colorbar(mesh, ax=axes, ticks=LIMITS[1:-1], label="Value over its fair share")
    return figure


def _edges(labels: pd.Index, mass: pd.Series | None) -> np.ndarray:
    sizes = np.ones(len(labels)) if mass is None or not mass.any() else mass.loc[labels].to_numpy()
    return np.append(0, sizes.cumsum()) / sizes.sum()


def rho_curves(curves: Mapping[str, pd.Series], chosen: Mapping[str, int] | None = None) -> Figure:
    """Draw rho* by number of clusters, a panel per title, and ring the number chosen."""
    with styled():
        figure, axes = panels(1, 2.4, columns=len(curves))
        for ax, (title, curve) in zip(axes, curves.items(), strict=True):
            ax.plot(curve.index, curve, "o-", color=PALETTE[0], markersize=4)
            if chosen and (number := chosen.get(title, 0)) in curve.index:
                ax.plot(number, curve[number], "o", color=INK, markersize=11, fillstyle="none")
            ax.set(title=title, xlabel="Clusters", ylabel="rho*", xticks=curve.index)
            ax.grid(axis="y")
    return figure
