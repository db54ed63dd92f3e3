"""The look that all plots share."""

from __future__ import annotations

from collections.abc import Hashable, Iterable, Iterator
from contextlib import contextmanager
from itertools import cycle
from typing import TYPE_CHECKING

import numpy as np

from geoload.core.quantities import prefix_for

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

INK, GREY, PALE = "#1f2933", "#7b8794", "#e4e7eb"
BARRIER = "#a9a9a6"
QUIET = "#b8c2cc"
"""The colour of what is ordinary, behind what stands out."""

# The first seven are Okabe and Ito's, which colour-blind readers can tell apart.
PALETTE = (
    *("#0072b2", "#e69f00", "#009e73", "#cc79a7", "#d55e00", "#56b4e9", "#f0e442"),
    *("#332288", "#882255", "#999933", "#44aa99", "#661100", "#aa4499", "#117733"),
    *("#ff9da7", "#9c755f", "#b3de69", "#bc80bd", "#005f73", "#ffd6a5"),
)
BLUE, ORANGE, GREEN, PINK, RED, SKY, _, _, WINE = PALETTE[:9]

# Zones lie behind the dots of the types, so theirs are pale.
TINTS = (
    *("#cfe3f5", "#fde6bd", "#cdebd8", "#f3d7e8", "#dedaf3", "#f5f2c0"),
    *("#f9d5c7", "#c9eef0", "#e3edc6", "#e8dccd", "#bfe0d9", "#fbd9dd"),
)

DAYS = ("Mon", "Tue", "Wed", "Thu", "Fri", "Sat", "Sun")


def type_colours(types: Iterable[Hashable]) -> dict[Hashable, str]:
    """Give each type its colour."""
    return dict(zip(types, cycle(PALETTE)))


def shades(count: int) -> list[str]:
    """Return colours for rising classes: viridis, from its light green to its dark end.

    >>> shades(2)
    ['#9bd93c', '#440154']
    """
    stops = np.array([[155, 217, 60], [38, 173, 129], [40, 124, 142], [62, 73, 137], [68, 1, 84]])
    mixed = [np.interp(np.linspace(0, 4, count), range(5), part) for part in stops.T]
    return [f"#{bytes(rgb).hex()}" for rgb in np.column_stack(mixed).round().astype(np.uint8)]


@contextmanager
def styled() -> Iterator[None]:
    """Draw in geoload's style, as a `with` block or a decorator, and leave the caller's alone."""
    import matplotlib

    with matplotlib.rc_context(
        {
            "font.size": 9.5,
            "text.color": INK,
            "text.parse_math": False,  # A dollar sign in a name is a dollar sign.
            "axes.edgecolor": GREY,
            "axes.spines.top": False,
            "axes.spines.right": False,
            "axes.titlelocation": "left",
            "axes.titlesize": 10.5,
            "axes.axisbelow": True,
            "grid.color": PALE,
            "legend.frameon": False,
            "xtick.color": GREY,
            "ytick.color": GREY,
            "xtick.labelcolor": INK,
            "ytick.labelcolor": INK,
        }
    ):
        yield


def panels(rows: int, height: float, columns: int = 1) -> tuple[Figure, list[Axes]]:
    """Return a figure as wide as the page, with rows of panels that are `height` inches high."""
    from matplotlib.figure import Figure

    figure = Figure(figsize=(10, 0.4 + rows * height), layout="constrained")
    return figure, list(figure.subplots(rows, columns, squeeze=False).flat)


def mark_days(ax: Axes, every_hours: int = 6) -> None:
    """Label an axis of 168 hours with the hours of the day, and the days of the week below them.

    A panel of half the page's width or less has room for `every_hours=12`.
    """
    ax.set_xlim(0, 168)
    ax.set_xticks(range(0, 169, 24), labels=[""] * 8)
    hours = [hour for hour in range(0, 168, every_hours) if hour % 24]
    labels = [f"{h % 24:02}" + (f"\n{DAYS[h // 24]}" if h % 24 == 12 else "") for h in hours]
    ax.set_xticks(hours, labels=labels, minor=True)
    ax.tick_params(axis="x", which="minor", labelsize=8.5)
    ax.grid(axis="x")


def mark_hours(ax: Axes, every_hours: int = 3) -> None:
    """Label an axis of 24 hours with the time of day."""
    hours = range(0, 25, every_hours)
    ax.set_xlim(0, 24)
    ax.set_xticks(hours, labels=[f"{hour:02}:00" for hour in hours])


def mark_load(ax: Axes, unit: str = "W") -> None:
    """Label the upright axis of a finished plot of kW or kWh with the prefix that fits."""
    prefix, divisor = prefix_for(max(map(abs, ax.get_ylim())) / 2)
    ax.yaxis.set_major_formatter(lambda kilo, _: f"{kilo / divisor:,.10g}")
    ax.set_ylabel(f"{prefix}{unit}")


def mark_dates(ax: Axes) -> None:
    """Label an axis of times with the hours of the day, and the dates below them."""
    from matplotlib import dates

    def label(days: float, _: float) -> str:
        time = dates.num2date(days)
        return f"{time:%H}" if time.hour else f"{time:%H}\n{time:%a %d %b}"

    ax.xaxis.set_major_locator(dates.HourLocator(range(0, 24, 6)))
    ax.xaxis.set_major_formatter(label)
    ax.tick_params(axis="x", labelsize=8.5)
