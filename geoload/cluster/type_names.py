"""Plain words for each type, read from the mean profile of its members."""

from collections import Counter
from collections.abc import Iterator, Mapping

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
MONTHS = pd.date_range("2024", periods=12, freq="MS").month_name()

FLAT = 0.2
"""A day is flat if its range is at most this share of its peak."""

CLEAR = 0.25
"""A dip or a quiet weekend counts from this share of the day's range."""

HIGH = 0.75
"""An hour is near the peak from this share of the day's range."""


HOUR, DAY = np.arange(WEEK_HOURS) % 24, np.arange(WEEK_HOURS) // 24
TIMES = {
    "at night": np.isin(HOUR, NIGHT),
    "in the morning": np.isin(HOUR, MORNING[:3]),
    "by day": np.isin(HOUR, DAYTIME),
    "in the evening": np.isin(HOUR, EVENING),
    "at weekends": DAY >= 5,
}


def describe(means: np.ndarray, columns: pd.Index, monthly: Mapping[int, np.ndarray]) -> list[str]:
    """Return a different short phrase for each row of `means`, which come largest type first.

    Rows of 168 values are read as weeks from Monday 00:00. Others are named by their top column.
    `monthly` may hold the types' weeks by the month's number in the year.
    """
    if means.shape[1] != WEEK_HOURS:
        return _numbered([f"highest at {columns[row.argmax()]}" for row in means])
    traits = [_main_trait(week) for week in means.reshape(-1, 7, 24)]
    phrases = traits.copy()
    for trait in dict.fromkeys(traits):
        alike = [n for n, other in enumerate(traits) if other == trait]
        if len(alike) == 1:
            continue
        hours = means[alike].reshape(-1, 7, 24).mean(axis=1).argmax(axis=1)
        if trait.endswith("peak") and _hours_apart(hours) >= 2:
            for n, hour in zip(alike, hours, strict=True):
                phrases[n] = f"{trait} at {hour:02}:00"
            continue
        # The largest keeps the trait. The others go from the nearest, so that "much" is earned.
        for n in sorted(alike[1:], key=lambda n: np.linalg.norm(means[n] - means[alike[0]])):
            extra = {m: weeks[n] - weeks[alike[0]] for m, weeks in (monthly or {0: means}).items()}
            contrasts = _contrasts(trait, pd.DataFrame(extra).T.sort_index())
            phrases[n] = next((words for words in contrasts if words not in phrases), trait)
    return _numbered(phrases)


def _main_trait(week: np.ndarray) -> str:
    day, weekday, weekend = week.mean(axis=0), week[:5].mean(axis=0), week[5:].mean(axis=0)
    if np.ptp([weekday, weekend]) <= FLAT * np.abs(day).max():
        return "flat"
    if day[MIDDAY].mean() < 0 < day[EVENING].mean():
        return "midday export"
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


def _hours_apart(hours: np.ndarray) -> int:
    return np.abs((hours[:, None] - hours + 12) % 24 - 12)[np.triu_indices(len(hours), 1)].min()


def _contrasts(trait: str, extra: pd.DataFrame) -> Iterator[str]:
    """Say how a type differs from a larger one with its `trait`, the clearest difference first.

    `extra` is its week less the other's, with a row per month.
    """
    by_time = pd.DataFrame({when: extra.loc[:, at].mean(axis=1) for when, at in TIMES.items()})
    more = by_time.max() >= -by_time.min()
    # In a week of fixed mean, more at one time is less at the others, and says more of the cause.
    sizes = (by_time**2).mean() ** 0.5 * np.where(more, 1.5, 1)
    for when in sizes[sizes > sizes.max() / 3].sort_values(ascending=False).index:
        months = _months(by_time[when] if more[when] else -by_time[when])
        if trait == f"{when.split()[-1]} peak":
            words = f"{'sharper' if more[when] else 'milder'} {trait}{months}"
        else:
            words = f"{'more' if more[when] else 'less'} use {when}{months}"
        yield from (words, f"much {words}")


def _months(extra: pd.Series) -> str:
    """Name the run of months that has the difference, if most of the others lack it."""
    marked = set(extra.index[extra >= extra.max() / 2])
    first = [month for month in marked if (month - 2) % 12 + 1 not in marked]
    last = [month for month in marked if month % 12 + 1 not in marked]
    others = extra.drop(list(marked))
    if len(first) != 1 or len(others) < max(3, len(marked)) or others.median() > extra.max() / 4:
        return ""
    start, end = MONTHS[first[0] - 1], MONTHS[last[0] - 1]
    return f" in {start}" if start == end else f" from {start} to {end}"


def _numbered(phrases: list[str]) -> list[str]:
    seen: Counter[str] = Counter()
    numbered = []
    for phrase in phrases:
        seen[phrase] += 1
        numbered.append(phrase if seen[phrase] == 1 else f"{phrase} ({seen[phrase]})")
    return numbered
