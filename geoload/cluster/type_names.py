"""Plain words for each type, read from the mean profile of its members."""

from collections import Counter

import numpy as np
import pandas as pd

from geoload.core.readings import WEEK_HOURS

NIGHT, MORNING, MIDDAY = [23, 0, 1, 2, 3, 4, 5], [6, 7, 8, 9, 10], [11, 12, 13]
AFTERNOON, EVENING = [14, 15, 16], [17, 18, 19, 20, 21, 22]
PARTS_OF_DAY = {
    "night": NIGHT,
    "morning": MORNING,
    "midday": MIDDAY,
    "afternoon": AFTERNOON,
    "evening": EVENING,
}
DAYTIME = list(range(9, 17))

FLAT = 0.2
"""A day is flat if its range is at most this share of its peak."""

CLEAR = 0.25
"""A dip or a quiet weekend counts from this share of the day's range."""

HIGH = 0.75
"""An hour is near the peak from this share of the day's range."""


def describe(means: np.ndarray, columns: pd.Index) -> list[str]:
    """Return a different short phrase for each row of `means`.

    Rows of 168 values are read as weeks from Monday 00:00. Others are named by their top column.
    """
    if means.shape[1] != WEEK_HOURS:
        return _numbered([f"highest at {columns[row.argmax()]}" for row in means])
    weeks = means.reshape(-1, 7, 24)
    phrases = [_main_trait(week) for week in weeks]
    for phrase in set(phrases):
        alike = [n for n, other in enumerate(phrases) if other == phrase]
        if len(alike) > 1:
            for n, ending in zip(alike, _endings(phrase, weeks[alike]), strict=True):
                phrases[n] += ending
    return _numbered(phrases)


def _main_trait(week: np.ndarray) -> str:
    day, weekday, weekend = week.mean(axis=0), week[:5].mean(axis=0), week[5:].mean(axis=0)
    if np.ptp([weekday, weekend]) <= FLAT * np.abs(day).max():
        return "flat"
    if np.ptp(day) <= FLAT * np.abs(day).max():
        return "busy weekdays" if weekday.mean() > weekend.mean() else "busy weekends"
    # Weekdays alone, because a quiet weekend can move the mean day's peak to the evening.
    if weekday[DAYTIME].mean() - weekday.min() > HIGH * np.ptp(weekday):
        quiet_weekend = (weekday - weekend)[DAYTIME].mean() >= CLEAR * np.ptp(day)
        return "weekday daytime" if quiet_weekend else "daytime"
    level = (day - day.min()) / np.ptp(day)
    part = next(name for name, hours in PARTS_OF_DAY.items() if day.argmax() in hours)
    if part == "night":
        return "night peak"
    morning, midday, evening = level[MORNING].max(), level[MIDDAY].min(), level[EVENING].max()
    if min(morning, evening) - midday >= CLEAR:
        if day.argmin() in DAYTIME:
            return "midday dip"
        if min(morning, evening) >= HIGH:
            return "morning and evening peaks"
    return f"{part} peak"


def _endings(phrase: str, weeks: np.ndarray) -> list[str]:
    """Tell weeks with one main trait apart: by the peak's hour, or by where each stands out."""
    days = weeks.mean(axis=1)
    hours = days.argmax(axis=1)
    apart = np.abs((hours[:, None] - hours + 12) % 24 - 12)[np.triu_indices(len(hours), 1)]
    if phrase.endswith("peak") and apart.min() >= 2:
        return [f" at {hour:02}:00" for hour in hours]
    levels = {
        "by day": days[:, DAYTIME].mean(axis=1),
        "at night": days[:, NIGHT].mean(axis=1),
        "in the evening": days[:, EVENING].mean(axis=1),
        "at weekends": weeks[:, 5:].mean(axis=(1, 2)),
    }
    words = ("higher", "lower") if len(weeks) == 2 else ("highest", "lowest")
    claims = []
    for when, values in levels.items():
        if when.split()[-1] in phrase.split():
            continue
        for word, signed in zip(words, (values, -values), strict=True):
            second, first = np.sort(signed)[-2:]
            claims.append((first - second, signed.argmax(), f", {word} {when}"))
    # In rising order of margin, so that each week is left with its clearest claim.
    endings = {week: ending for margin, week, ending in sorted(claims) if margin > 0}
    return [endings.get(week, "") for week in range(len(weeks))]


def _numbered(phrases: list[str]) -> list[str]:
    seen: Counter[str] = Counter()
    numbered = []
    for phrase in phrases:
        seen[phrase] += 1
        numbered.append(phrase if seen[phrase] == 1 else f"{phrase} ({seen[phrase]})")
    return numbered
