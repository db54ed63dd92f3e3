"""The paper's Figures 2, 3 and 5 to 8."""

from collections.abc import Mapping

import numpy as np
import pandas as pd
from matplotlib import dates
from matplotlib.figure import Figure

from geoload.jobs.ensemble.clusters import Sweep
from geoload.report.style import BLUE, GREY, INK, PALETTE, QUIET, mark_load, panels, styled

TITLES = {"mae": "MAE, kW", "mse": "MSE, kW²", "rmse": "RMSE, kW", "r2": "R²"}
SHORT = {
    "catboost": "CB",
    "lightgbm": "LGBM",
    "xgboost": "XGB",
    "random-forest": "RF",
    "decision-tree": "DT",
}


def short_name(model: str) -> str:
    """Name a model or a pairing as the paper does.

    >>> short_name("catboost+lightgbm")
    'CB-LGBM'
    """
    return "-".join(SHORT.get(part, part) for part in model.split("+"))


@styled()
def boxes(spread: pd.DataFrame) -> Figure:
    figure, (ax,) = panels(1, 2.8)
    names = ["label", "mean", "whislo", "q1", "med", "q3", "whishi"]
    marker = {"marker": "D", "markerfacecolor": BLUE, "markeredgecolor": BLUE}
    rows = [dict(zip(names, row, strict=True)) for row in spread.to_numpy()]
    ax.bxp(rows, showmeans=True, showfliers=False, meanprops=marker)
    mark_load(ax)
    return figure


@styled()
def mean_load(mean_kw: Mapping[str, pd.Series]) -> Figure:
    figure, axes = panels(len(mean_kw), 1.3)
    for ax, (name, kw) in zip(axes, mean_kw.items(), strict=True):
        few = len(kw) < 120
        times = pd.DatetimeIndex(kw.index).tz_localize(None)
        ax.plot(times, kw, ".-" if few else "-", color=BLUE, linewidth=1.2 if few else 0.5)
        ax.sharex(axes[0])
        ax.set_title(f"Per {name}")
        ax.label_outer()
        mark_load(ax)
    axes[0].xaxis.set_major_formatter(dates.ConciseDateFormatter(axes[0].xaxis.get_major_locator()))
    return figure


@styled()
def components(sweep: Sweep, k: int) -> Figure:
    rows = sweep.table[sweep.table["k"] == k]
    figure, axes = panels(1, 2.2, len(rows))
    for ax, row, name in zip(axes, rows.index, rows["resolution"], strict=True):
        colours = np.array(PALETTE)[sweep.labels[row]]
        first, second = sweep.components[name].T
        ax.scatter(
            first, second, s=np.clip(1500 / len(first), 9, 40), c=colours, alpha=0.8, linewidths=0
        )
        ax.set(title=f"Per {name}", xlabel="First component")
    axes[0].set_ylabel("Second component")
    return figure


@styled()
def day_profile(table: pd.DataFrame) -> Figure:
    figure, (ax,) = panels(1, 3.2)
    fixed = {"actual": (INK, 2.2, "-"), "persistence": (GREY, 0.8, ":")}
    for (model, rows), colour in zip(
        table.groupby("model", sort=False), [INK, *PALETTE], strict=False
    ):
        name = str(model)
        colour, width, line = fixed.get(name, (colour, 1.2, "-" if "+" in name else "--"))
        ax.plot(rows["kw"].to_numpy(), line, color=colour, linewidth=width, label=short_name(name))
    ax.set_xticks(range(0, 24, 2), table["timestamp"].iloc[:24:2].dt.strftime("%H:%M"))
    mark_load(ax)
    figure.legend(loc="outside right upper")
    return figure


@styled()
def ensembles(scores: pd.DataFrame, marks: Mapping[str, Mapping[str, str]]) -> Figure:
    """Draw each score's mean and SD, the best on top. `marks` are by score and model."""
    figure, axes = panels(2, 2.6, 2)
    for ax, (score, title) in zip(axes, TITLES.items(), strict=True):
        rows = scores.sort_values(score, ascending=score == "r2")
        names = [
            f"{short_name(model)} {marks[score].get(model, '')}".strip() for model in rows["model"]
        ]
        colours = [BLUE if "+" in model else QUIET for model in rows["model"]]
        bars = ax.barh(names, rows[score], xerr=rows[f"{score}_sd"].fillna(0), color=colours)
        ax.bar_label(
            bars, [f"{v:,.4g}" if v < 1e4 else f"{v:,.0f}" for v in rows[score]], padding=3
        )
        ax.margins(x=0.15)
        ax.set_title(title)
    return figure
