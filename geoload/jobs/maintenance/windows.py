"""When in the week a zone can be switched off at the least cost."""

from dataclasses import dataclass
from typing import Self

import numpy as np
import pandas as pd

from geoload.core.errors import InputError
from geoload.core.readings import WEEK_HOURS
from geoload.io.parse.typed_times import DAY_MINUTES, DAYS, allowed_minutes
from geoload.prepare import Account
from geoload.prepare.mean_week import mean_week

WEEK_MINUTES = 7 * DAY_MINUTES
START_EVERY_MINUTES = 15


@dataclass(frozen=True, eq=False)
class Slots:
    """The windows to choose from: their `starts` in minutes from Monday 00:00, and their length."""

    starts: np.ndarray
    minutes: int
    allowed: np.ndarray

    @classmethod
    def of(cls, duration_hours: float, days: str, hours: str) -> Self:
        allowed, minutes = allowed_minutes(days, hours), max(1, round(60 * duration_hours))
        so_far, start = np.r_[0, np.tile(allowed, 2).cumsum()], np.arange(WEEK_MINUTES)
        fits = so_far[start + minutes] - so_far[start] == minutes
        if not fits.any():
            raise InputError(
                f'No window of {duration_hours:g} hours fits into --days "{days}" and --hours '
                f'"{hours}". Shorten --duration, or allow more.'
            )
        at_edge = ~(np.roll(fits, 1) & np.roll(fits, -1))
        return cls(start[fits & (at_edge | (start % START_EVERY_MINUTES == 0))], minutes, allowed)

    def energy_kwh(self, week_kw: np.ndarray) -> np.ndarray:
        """Return each window's energy. Load is even within an hour, and the week is a circle."""
        so_far, hours = np.r_[0, np.tile(week_kw, 2).cumsum()], np.arange(2 * WEEK_HOURS + 1)
        start, end = self.starts / 60, (self.starts + self.minutes) / 60
        return np.interp(end, hours, so_far) - np.interp(start, hours, so_far)


def zone_weeks(account: Account, zones: pd.Series) -> pd.DataFrame:
    """Return each zone's mean week in kW, a row per zone."""
    if (hours := len(account.readings.times)) < WEEK_HOURS - 1:
        raise InputError(
            f"The readings cover {hours / 24:.1f} days, so some days of the week are unknown. "
            "Give a week or more."
        )
    table = pd.concat(map(mean_week, account.loads(zones))).dropna(how="all")
    if table.empty:
        raise InputError(
            "No meter of a zone is in service at the end of the readings. "
            "Give the readings that the zones were drawn from."
        )
    return table.rename_axis("zone")


def best_windows(weeks_kw: pd.DataFrame, slots: Slots, best: int) -> pd.DataFrame:
    """List each zone's `best` windows that do not overlap, beside its average and worst one."""
    rows = []
    for zone, week_kw in zip(weeks_kw.index, weeks_kw.to_numpy(), strict=True):
        energy = slots.energy_kwh(week_kw)
        # Export that is cut off is a loss too. Rounding lets the earliest of equals win.
        cost = slots.energy_kwh(np.abs(week_kw)).round(6)
        others = {"mean_kwh": energy.mean(), "worst_kwh": energy[cost.argmax()]}
        for rank in range(1, best + 1):
            if np.isinf(cost[at := cost.argmin()]):
                break
            start = slots.starts[at]
            span = {"start": _label(start), "end": _label(start + slots.minutes)}
            figures = {"week_hour": start / 60, "energy_kwh": energy[at], **others}
            rows.append({"zone": zone, "rank": rank, **span, **figures})
            apart = (slots.starts - start) % WEEK_MINUTES
            cost[np.minimum(apart, WEEK_MINUTES - apart) < slots.minutes] = np.inf
    return pd.DataFrame(rows)


def _label(minute: int) -> str:
    day, rest = divmod(minute % WEEK_MINUTES, DAY_MINUTES)
    return f"{DAYS[day]} {rest // 60:02}:{rest % 60:02}"
