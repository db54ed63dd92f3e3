"""The paper's five resolutions, from ten minutes to a month."""

import numpy as np
import pandas as pd

MINUTES = {"hour": 60, "day": 1440, "week": 7 * 1440, "month": 30 * 1440}


def widths(times: pd.Index) -> dict[str, int]:
    """Count the intervals in a period of each resolution. The finest is ten minutes or the step.

    >>> widths(pd.date_range("2024-01-01", periods=2, freq="15min"))
    {'15 min': 1, 'hour': 4, 'day': 96, 'week': 672, 'month': 2880}
    """
    step = (times[1] - times[0]) / pd.Timedelta(minutes=1)
    finest = step * np.ceil(10 / step)
    periods = ({f"{finest:g} min": finest} if finest < 60 else {}) | MINUTES
    return {name: round(minutes / step) for name, minutes in periods.items()}


def period_means(table: pd.DataFrame, width: int, start: int = 0) -> pd.DataFrame:
    """Average over whole periods of `width` rows from row `start`, so that none is a stub."""
    periods = (len(table) - start) // width
    rows = table.iloc[start : start + periods * width]
    means = rows.to_numpy().reshape(periods, width, rows.shape[1]).mean(axis=1, dtype=float)
    return pd.DataFrame(means, rows.index[::width], rows.columns)
