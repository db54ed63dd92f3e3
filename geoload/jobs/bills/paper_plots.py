"""The paper's figures that the default report lacks."""

from collections.abc import Mapping

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from scipy.cluster.hierarchy import dendrogram

from geoload.jobs.bills.paper_experiment import MapState
from geoload.jobs.bills.plots import MOST_DOTS
from geoload.report.style import BLUE, GREY, INK, PALETTE, panels, styled

MOST_LINES = 400
BRANCHES = 60
KWH = "kWh a month"


@styled()
def histograms(kwh: pd.DataFrame) -> Figure:
    """Draw the bills of each month, and the customers' mean bills."""
    table = kwh.assign(**{"Mean bill": kwh.mean(axis=1)})
    edges = np.linspace(0, np.nanquantile(kwh, 0.995), 31).tolist()
    figure, axes = _grid(table.shape[1], 5, 1.5)
    for ax, (month, bills) in zip(axes, table.items(), strict=True):
        ax.hist(bills.dropna().clip(upper=edges[-1]), edges, histtype="stepfilled", color=BLUE)
        ax.set_title(f"{month}: skew {bills.skew():.1f}")
    figure.supxlabel(KWH, size="medium")
    figure.supylabel("Customers", size="medium")
    return figure


@styled()
def imputation_boxes(mean_bills: Mapping[str, pd.DataFrame]) -> Figure:
    """Draw the mean bills of each subset of customers under each imputation."""
    figure, axes = panels(1, 2.6, len(mean_bills))
    for ax, (subset, means) in zip(axes, mean_bills.items(), strict=True):
        ax.boxplot(means, tick_labels=list(means), medianprops={"color": BLUE})
        ax.set(title=f"{subset.capitalize()}: {len(means):,}", ylabel=KWH, ylim=(0, None))
    return figure


@styled()
def examples(billed: pd.DataFrame, fillings: Mapping[str, pd.DataFrame]) -> Figure:
    """Draw a panel for each customer: the bills, and any fillings of the gaps."""
    figure, axes = panels(1, 2.2, len(billed))
    for ax, customer in zip(axes, billed.index, strict=True):
        for colour, (method, filled) in zip(PALETTE, fillings.items(), strict=False):
            ax.plot(filled.loc[customer].to_numpy(), ".--", color=colour, label=method, lw=1)
        ax.plot(billed.loc[customer].to_numpy(), "o-", color=INK, markersize=4, label="billed")
        ax.set(title=str(customer)[-20:], ylim=(0, 1.05 * ax.get_ylim()[1]))
        _mark_months(ax, billed)
    axes[0].set_ylabel(KWH)
    if fillings:
        figure.legend(*axes[0].get_legend_handles_labels(), loc="outside right upper")
    return figure


@styled()
def all_series(kwh: pd.DataFrame) -> Figure:
    """Draw the customers' bills through the year."""
    figure, (ax,) = panels(1, 2.8)
    _series(ax, kwh, BLUE)
    ax.set_xticks(range(kwh.shape[1]), list(kwh))
    ax.set_ylabel(KWH)
    return figure


@styled()
def class_series(kwh: pd.DataFrame, labels: pd.Series) -> Figure:
    """Draw each class's bills through the year, and then its customers' mean bills."""
    classes = sorted(labels.unique())
    figure, (*axes, boxes) = _grid(len(classes) + 1, 4, 2.5)
    for ax, number in zip(axes, classes, strict=True):
        own, colour = kwh[labels == number], PALETTE[number - 1]
        _series(ax, own, colour)
        ax.set(title=f"Class {number}: {len(own):,}", ylim=(0, 1.05 * kwh.to_numpy().max()))
        line = {"color": colour, "linewidth": 2}
        boxes.boxplot(own.mean(axis=1), positions=[number], widths=0.5, medianprops=line)
    axes[0].set_ylabel(KWH)
    boxes.set(title="Mean bills", xlabel="Class", ylim=axes[0].get_ylim())
    return figure


@styled()
def months_and_plane(kwh: pd.DataFrame, scores: pd.DataFrame) -> Figure:
    """Draw the correlation of the months, and the customers on the first two components."""
    figure, (grid, plane) = panels(1, 4.0, 2)
    _correlations(grid, kwh, "Correlation of months")
    dots = scores.iloc[:: 1 + len(scores) // MOST_DOTS]
    plane.scatter(dots["pc1"], dots["pc2"], 6, BLUE, linewidths=0)
    plane.set(title="Customers", xlabel="Component 1", ylabel="Component 2")
    return figure


@styled()
def variance(explained: pd.Series, scores: pd.DataFrame) -> Figure:
    """Draw the variance that the components explain, and the correlation of their `scores`."""
    figure, (bars, grid) = panels(1, 3.2, 2)
    numbers = np.arange(len(explained)) + 1
    bars.bar(numbers, 100 * explained, color=BLUE, label="each")
    bars.plot(numbers, 100 * explained.cumsum(), "o-", color=INK, markersize=4, label="together")
    bars.set(title="Variance explained", xlabel="Component", ylabel="%", xticks=numbers)
    bars.legend(loc="center right")
    _correlations(grid, scores, "Correlation of the components clustered")
    return figure


@styled()
def cut_tree(tree: np.ndarray, sizes: Mapping[int, pd.Series]) -> Figure:
    """Draw the top of Ward's dendrogram, and where it is cut into classes of these `sizes`."""
    figure, (ax,) = panels(1, 3.4)
    dendrogram(tree, BRANCHES, "lastp", no_labels=True, ax=ax, link_color_func=lambda _: GREY)
    for colour, (k, size) in zip(PALETTE, sizes.items(), strict=False):
        label = f"k = {k}" + (": " + " + ".join(f"{n:,}" for n in size) if k <= 5 else "")
        ax.axhline(tree[-k:, 2][:2].mean(), color=colour, linestyle="--", label=label)
    ax.set_ylabel("Distance")
    figure.legend(loc="outside right upper", title="Customers, from low use to high")
    return figure


@styled()
def maps(states: Mapping[str, MapState], labels: pd.Series) -> Figure:
    """Draw each state's U-matrix, and then the cells that the classes' customers fall in."""
    figure, axes = panels(1, 2.4, 2 * len(states))
    for (when, state), left, right in zip(states.items(), axes, axes[len(states) :], strict=False):
        left.imshow(state.u_matrix, cmap="Greys", vmin=0, vmax=1)
        right.imshow(state.u_matrix, cmap="Greys", vmin=0, vmax=1, alpha=0.3)
        hits = state.cells.assign(label=labels).value_counts(sort=True).reset_index()
        areas = (150 / len(state.u_matrix)) ** 2 * hits["count"] / hits["count"].max()
        right.scatter(hits["column"], hits["row"], areas, np.array(PALETTE)[hits["label"] - 1])
        for ax in (left, right):
            ax.set(title=when, xticks=[], yticks=[])
    return figure


def _grid(count: int, most_columns: int, height: float) -> tuple[Figure, list[Axes]]:
    columns = min(count, most_columns)
    figure, axes = panels(-(-count // columns), height, columns)
    for spare in axes[count:]:
        spare.remove()
    return figure, axes[:count]


def _series(ax: Axes, kwh: pd.DataFrame, colour: str) -> None:
    ranked = kwh.mean(axis=1).to_numpy().argsort()
    shown = ranked[np.linspace(0, len(kwh) - 1, min(len(kwh), MOST_LINES)).astype(int)]
    # One line with a break after each customer draws far quicker than a line for each.
    bills = np.pad(kwh.to_numpy()[shown], [(0, 0), (0, 1)], constant_values=np.nan)
    months = np.tile(np.arange(bills.shape[1]), len(bills))
    ax.plot(months, bills.ravel(), color=colour, alpha=0.5, linewidth=0.4)
    ax.plot(kwh.mean().to_numpy(), color=INK, linewidth=2)
    _mark_months(ax, kwh)


def _mark_months(ax: Axes, kwh: pd.DataFrame) -> None:
    every = 1 + kwh.shape[1] // 5
    ax.set_xticks(range(0, kwh.shape[1], every), list(kwh)[::every])


def _correlations(ax: Axes, table: pd.DataFrame, title: str) -> None:
    pearson, size = table.corr().to_numpy(), min(9.5, 84 / table.shape[1])
    ax.imshow(pearson, cmap="Blues", vmin=min(np.nanmin(pearson), 0.5), vmax=1, aspect="auto")
    for (row, column), r in np.ndenumerate(pearson):
        text, colour = "" if np.isnan(r) else f"{r:z.2f}", "white" if r > 0.78 else INK
        ax.text(column, row, text, ha="center", va="center", c=colour, size=size, in_layout=False)
    ax.set_xticks(range(len(pearson)), list(table), rotation=90)
    ax.set_yticks(range(len(pearson)), list(table))
    ax.set_title(title)
