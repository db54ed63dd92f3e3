"""Plots of monthly bills and their classes."""

import numpy as np
import pandas as pd
from matplotlib.figure import Figure
from scipy.cluster.hierarchy import dendrogram

from geoload.report.style import GREY, INK, PALETTE, panels, styled

MOST_DOTS = 4000


def months(kwh: pd.DataFrame) -> Figure:
    """Draw each month's spread, and the correlation of the months."""
    with styled():
        figure, (boxes, grid) = panels(1, 3.4, 2)
        boxes.boxplot(kwh, tick_labels=list(kwh), showfliers=False, medianprops={"color": INK})
        boxes.set(title="Bills by month", ylabel="kWh")
        figure.colorbar(grid.imshow(kwh.corr(), cmap="Blues", vmax=1))
        grid.set_xticks(range(kwh.shape[1]), list(kwh), rotation=90)
        grid.set_yticks(range(kwh.shape[1]), list(kwh))
        grid.set_title("Correlation of months")
    return figure


def classes(kwh: pd.DataFrame, labels: pd.Series, names: dict[int, str]) -> Figure:
    """Draw each class's seasonal curve, and its customers' mean bills."""
    with styled():
        figure, (curves, boxes) = panels(1, 3.0, 2)
        for number in sorted(labels.unique()):
            own, colour = kwh[labels == number], PALETTE[number - 1]
            low, middle, high = own.quantile([0.25, 0.5, 0.75]).to_numpy()
            curves.fill_between(list(kwh), low, high, color=colour, alpha=0.2, linewidth=0)
            curves.plot(list(kwh), middle, color=colour, label=f"{number}: {names[number]}")
            line = {"color": colour, "linewidth": 2}
            boxes.boxplot(own.mean(axis=1), positions=[number], widths=0.5, medianprops=line)
        curves.set(title="Seasonal curves", ylabel="kWh a month", ylim=(0, None))
        boxes.set(title="Customers' mean bills", xlabel="Class", ylim=(0, None))
        figure.legend(loc="outside right upper")
    return figure


def choice_of_k(sweep: pd.DataFrame, k: int) -> Figure:
    """Draw the elbow and the mean silhouettes."""
    with styled():
        figure, (errors, widths) = panels(1, 2.4, 2)
        errors.plot(sweep["sse"], "o-", color=INK)
        for method, mark in zip(sweep.columns.drop("sse"), ("o-", "s--", "^:"), strict=True):
            widths.plot(sweep[method].iloc[1:], mark, color=INK, label=method, markersize=4)
        widths.legend()
        for ax, title in ((errors, "Squared error of k-means"), (widths, "Mean silhouette")):
            ax.axvline(k, color=GREY, linewidth=1)
            ax.set(title=title, xlabel="Classes", xticks=sweep.index)
    return figure


def methods(scores: pd.DataFrame, labels: pd.DataFrame, silhouettes: pd.DataFrame) -> Figure:
    """Draw each method's classes on the first two components, and their silhouettes below."""
    palette, shown = np.array(PALETTE), slice(None, None, 1 + len(scores) // MOST_DOTS)
    with styled():
        figure, axes = panels(2, 2.6, labels.shape[1])
        for method, plane, bars in zip(labels, axes, axes[labels.shape[1] :], strict=False):
            own, dots = labels[method], scores.iloc[shown]
            plane.scatter(dots["pc1"], dots["pc2"], 6, palette[own.iloc[shown] - 1], linewidths=0)
            centres = scores.groupby(own).mean()
            plane.scatter(centres["pc1"], centres["pc2"], 60, INK, marker="X", edgecolors="white")
            plane.set(title=method, xlabel="Component 1", ylabel="Component 2")
            rows = pd.DataFrame({"width": silhouettes[method], "class": own[silhouettes.index]})
            rows = rows.sort_values(["class", "width"], ignore_index=True)
            for number in rows["class"].unique():
                part = rows["width"][rows["class"] == number]
                bars.fill_betweenx(part.index, part, color=palette[number - 1], linewidth=0)
            bars.axvline(rows["width"].mean(), color=INK, linestyle="--", linewidth=1)
            bars.set(xlabel="Silhouette", ylabel="Customers", yticks=[])
    return figure


def tree_and_map(tree: np.ndarray, u_matrix: np.ndarray) -> Figure:
    """Draw the top of Ward's dendrogram, and the U-matrix of the self-organizing map."""
    with styled():
        figure, (left, right) = panels(1, 3.0, 2)
        dendrogram(tree, 40, "lastp", no_labels=True, ax=left, link_color_func=lambda _: INK)
        left.set(title="Ward's dendrogram", ylabel="Distance")
        figure.colorbar(right.imshow(u_matrix, cmap="Greys"), label="Distance to neighbours")
        right.set(title="U-matrix", xticks=[], yticks=[])
    return figure
