"""Plots of how well classes are told apart."""

from collections.abc import Mapping
from textwrap import shorten

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from geoload.report.style import GREY, INK, PALETTE, panels, styled


def score_bars(scores: pd.DataFrame) -> Figure:
    """Draw each model's AUC and accuracy with their spread. The last row is the baseline."""
    colours = [PALETTE[0], *[PALETTE[5]] * (len(scores) - 2), GREY]
    with styled():
        figure, axes = panels(1, 2.6, columns=2)
        for ax, measure, title in zip(axes, ("auc", "accuracy"), ("AUC", "Accuracy"), strict=True):
            spread = scores[f"{measure}_sd"].fillna(0)
            ax.barh(scores["model"], scores[measure], xerr=spread, color=colours, ecolor=INK)
            ax.axvline(scores[measure].iloc[-1], color=INK, linestyle=":", linewidth=1)
            ax.set(title=title, xlim=(0, 1.02))
            ax.invert_yaxis()
        axes[1].tick_params(labelleft=False)
    return figure


def confusion_panels(confusions: Mapping[str, pd.DataFrame]) -> Figure:
    """Draw a matrix per model, three abreast, with the shares of each true class."""
    classes = next(iter(confusions.values())).index
    places, letters = np.arange(len(classes)), [chr(ord("A") + c) for c in range(len(classes))]
    names = [
        f"{shorten(name[:60], 32, placeholder='...')} ({letter})"
        for name, letter in zip(classes, letters, strict=True)
    ]
    with styled():
        figure, axes = panels(len(confusions) // 3, 0.7 + 0.28 * len(classes), columns=3)
        for at, (ax, (model, counts)) in enumerate(zip(axes, confusions.items(), strict=True)):
            shares = counts.div(counts.sum(axis=1), axis=0).to_numpy()
            ax.imshow(shares, cmap="Blues", vmin=0, vmax=1, aspect="auto")
            for (row, column), share in np.ndenumerate(shares):
                colour, size = "white" if share > 0.55 else INK, min(9.5, 66 / len(classes))
                ax.text(column, row, f"{share:.0%}", ha="center", va="center", c=colour, size=size)
            ax.set_xticks(places, letters)
            ax.set_yticks(places, letters if at % 3 else names)
            ax.set_title(model)
    return figure
