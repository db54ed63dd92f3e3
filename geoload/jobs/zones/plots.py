"""Panels of the types' weeks."""

from collections.abc import Hashable, Mapping, Sequence

import numpy as np
import pandas as pd

from geoload.report.style import INK, shades, type_colours
from geoload.report.weeks import Line, Panel


def type_weeks(
    means: np.ndarray,
    members: Sequence[np.ndarray],
    names: Mapping[Hashable, str],
    area: np.ndarray,
) -> list[Panel]:
    """Set each type's mean week over the spread of its weeks, beside that of the whole `area`."""
    return [
        Panel(
            names[label],
            [Line(mean, colour, 2.5), Line(area, INK, 0.8)],
            [*np.quantile(weeks, [0.1, 0.9], axis=0)],
        )
        for (label, colour), mean, weeks in zip(
            type_colours(names).items(), means, members, strict=True
        )
    ]


def strata_weeks(weeks: Mapping[str, pd.DataFrame], bands: Sequence[str]) -> list[Panel]:
    """Make a panel per type. Each table has 168 hours of kW for each (band, meters)."""
    colours = dict(zip(bands, shades(len(bands)), strict=True))

    def lines(rows: pd.DataFrame) -> list[Line]:
        return [
            Line(kw.to_numpy(float), colours[band], 1.8, f"{band} ({meters:,})")
            for (band, meters), kw in rows.iloc[::-1].iterrows()
        ]

    return [Panel(title, lines(rows)) for title, rows in weeks.items()]
