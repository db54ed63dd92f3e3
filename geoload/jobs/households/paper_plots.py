"""The paper's figures that the default report lacks."""

from textwrap import fill

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from geoload.core.errors import count
from geoload.jobs.households.classifiers import CLASSIFIERS
from geoload.jobs.households.learning import MAJORITY
from geoload.jobs.households.trials import FEATURE_SETS
from geoload.report.style import BLUE, INK, PALETTE, mark_days, panels, styled

ABREAST = 4


@styled()
def aggregation(week: pd.DataFrame) -> Figure:
    """Draw the week of each group of homes."""
    figure, axes = panels(week.shape[1], 1.25)
    for ax, homes in zip(axes, week, strict=True):
        ax.plot(np.arange(len(week)) + 0.5, week[homes].to_numpy(), color=BLUE, linewidth=1.2)
        ax.set(title=count(int(homes), "home"), ylim=(0, None))
        mark_days(ax)
        ax.tick_params(axis="x", which="both", labelbottom=ax is axes[-1])
    figure.supylabel("Load over its mean", size="medium")
    return figure


@styled()
def scores_by_target(scores: pd.DataFrame, measure: str, title: str) -> Figure:
    """Draw a panel per target: a bar per classifier and set of features, and the baseline."""
    targets = scores.groupby("target", sort=False)
    columns = min(len(targets), ABREAST)
    figure, axes = panels(-(-len(targets) // columns), 2.4, columns)
    places = np.arange(len(CLASSIFIERS))
    for ax, (target, own) in zip(axes, targets, strict=False):
        for at, features in enumerate(FEATURE_SETS):
            bars = own[own["features"] == features].set_index("classifier").loc[list(CLASSIFIERS)]
            spread = bars[f"{measure}_sd"].fillna(0)
            ax.bar(
                places + (at - 1) * 0.27,
                bars[measure],
                0.27,
                yerr=spread,
                color=PALETTE[at],
                ecolor=INK,
                label=f"{features} features",
            )
        baseline = own.loc[own["classifier"] == MAJORITY, measure].item()
        ax.axhline(baseline, color=INK, linestyle=":", linewidth=1, label=MAJORITY)
        ax.set(title=fill(str(target), 96 // columns, max_lines=2), ylim=(0, 1.02))
        ax.set_xticks(places, list(CLASSIFIERS))
    for spare in axes[len(targets) :]:
        spare.remove()
    axes[0].set_ylabel(title)
    figure.legend(*axes[0].get_legend_handles_labels(), loc="outside lower center", ncols=4)
    return figure
