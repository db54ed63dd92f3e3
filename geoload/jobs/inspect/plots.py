"""Which meters have readings on which days."""

import numpy as np
import pandas as pd
from matplotlib import dates
from matplotlib.colors import BoundaryNorm, ListedColormap
from matplotlib.figure import Figure
from matplotlib.patches import Patch

from geoload.core.errors import count
from geoload.report.style import PALETTE, panels, styled

MOST_NAMES = 24
_SHADES = {"None": PALETTE[4], "Under half": PALETTE[1], "Most": PALETTE[5], "All": PALETTE[0]}
_BOUNDS = (0, 1e-9, 0.5, 0.99, 1)


def coverage(shares: pd.DataFrame, meters: int) -> Figure:
    """Draw shares from 0 to 1, with a row per meter or group of meters and a column per day."""
    first, days = dates.date2num(shares.columns[0]), len(shares.columns)
    with styled():
        figure, (ax,) = panels(1, min(1.1 + 0.2 * len(shares), 5.5))
        ax.imshow(
            shares,
            cmap=ListedColormap(list(_SHADES.values())),
            norm=BoundaryNorm(_BOUNDS, len(_SHADES), clip=True),
            extent=(first, first + days, len(shares) - 0.5, -0.5),
            aspect="auto",
            interpolation="nearest",
        )
        named = np.arange(0, len(shares), -(-len(shares) // MOST_NAMES))
        names = [name if len(name) <= 28 else f"{name[:27]}…" for name in shares.index[named]]
        ax.set_yticks(named, labels=names)
        ticks = dates.AutoDateLocator(minticks=3) if days > 6 else dates.DayLocator()
        ax.xaxis.set(
            major_locator=ticks,
            major_formatter=dates.ConciseDateFormatter(ticks, show_offset=False),
        )
        grouped = ", several to a row" if meters > len(shares) else ""
        span = f"{shares.columns[0].date()} to {shares.columns[-1].date()}"
        ax.set_title(f"Intervals with a value, {span}: {count(meters, 'meter')}{grouped}")
        key = [Patch(color=colour, label=name) for name, colour in _SHADES.items()]
        figure.legend(handles=key, loc="outside lower center", ncols=len(key))
    return figure
