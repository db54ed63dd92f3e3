"""Plots of a community's clusters and of the forecasts of its total."""

import pandas as pd
from matplotlib.figure import Figure

from geoload.report.style import (
    GREY,
    INK,
    PALETTE,
    mark_dates,
    mark_load,
    panels,
    styled,
    type_colours,
)

INDICES = {
    "inertia": "Inertia, share of k = 2",
    "silhouette": "Silhouette",
    "calinski_harabasz": "Calinski-Harabasz",
    "dunn": "Dunn",
}


@styled()
def next_day(forecast: pd.DataFrame) -> Figure:
    figure, (ax,) = panels(1, 2.8)
    ax.plot(forecast["kw"], color=INK, linewidth=2, label="Total")
    for name, colour in type_colours(forecast.columns[2:]).items():
        ax.plot(forecast[name], color=colour, label=str(name).removesuffix("_kw"))
    ax.set_xticks(forecast.index[::2], forecast["timestamp"].dt.strftime("%H:%M")[::2])
    mark_load(ax)
    figure.legend(loc="outside right upper")
    return figure


@styled()
def backtest(table: pd.DataFrame) -> Figure:
    figure, axes = panels(2, 2.3)
    titles = {1: "One hour ahead", 24: "24 hours at a time"}
    for ax, (horizon, title) in zip(axes, titles.items(), strict=True):
        rows = table[table["horizon"] == horizon].tail(168)
        times = rows["timestamp"].dt.tz_localize(None)
        ax.plot(times, rows["persistence_kw"], color=GREY, linewidth=0.6, label="Persistence")
        ax.plot(times, rows["actual_kw"], color=INK, label="Actual")
        ax.plot(times, rows["ensemble_kw"], color=PALETTE[4], label="Ensemble")
        ax.set_title(title)
        mark_dates(ax)
        mark_load(ax)
    figure.legend(*axes[0].get_legend_handles_labels(), loc="outside upper right", ncols=3)
    return figure


@styled()
def components(homes: pd.DataFrame) -> Figure:
    figure, (ax,) = panels(1, 3)
    for (name, rows), colour in zip(homes.groupby("cluster"), PALETTE, strict=False):
        ax.scatter(rows["pc1"], rows["pc2"], s=14, color=colour, alpha=0.7, label=name)
    ax.set(xlabel="First component", ylabel="Second component")
    figure.legend(loc="outside right upper")
    return figure


@styled()
def indices(table: pd.DataFrame) -> Figure:
    figure, axes = panels(1, 2.4, len(INDICES))
    resolutions = table.groupby("resolution", sort=False)
    for ax, (index, title) in zip(axes, INDICES.items(), strict=True):
        for (name, rows), colour in zip(resolutions, PALETTE, strict=False):
            values = rows[index] / (rows[index].iloc[0] if index == "inertia" else 1)
            ax.plot(rows["k"], values, ".-", color=colour, label=name)
        ax.set(title=title, xlabel="k", xticks=table["k"].unique())
    figure.legend(*axes[0].get_legend_handles_labels(), loc="outside lower center", ncols=5)
    return figure


@styled()
def importance(table: pd.DataFrame) -> Figure:
    figure, (ax,) = panels(1, 3.6)
    shares = table.pivot_table("importance", "feature", "cluster", fill_value=0)
    shares = shares.loc[shares.sum(axis=1).nlargest(12).index[::-1]]
    (100 * shares).plot.barh(ax=ax, color=list(PALETTE), width=0.8)
    ax.set(xlabel="Importance, %", ylabel="")
    return figure
