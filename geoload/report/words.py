"""Figures as a sentence gives them."""

import pandas as pd


def share(part: float, whole: float) -> str:
    """Write a share in per cent. Only the whole is 100%, and only nothing is 0%.

    >>> share(1, 3), share(2639, 2641), share(5, 5), share(1, 500)
    ('33%', 'over 99%', '100%', 'under 1%')
    """
    if 0 < part <= 0.005 * whole:
        return "under 1%"
    return "over 99%" if 0.99 * whole < part < whole else f"{part / whole:.0%}"


def day(time: pd.Timestamp) -> str:
    """Write a date.

    >>> day(pd.Timestamp("2024-04-01"))
    '1 April 2024'
    """
    return f"{time.day} {time:%B %Y}"
