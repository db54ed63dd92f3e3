"""What a model may know when it forecasts an hour, or a period of another length."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import pandas as pd

from geoload.core.errors import InputError

DAY = 24
BLOCK = 5_000
"""Origins whose past is held at once: a week of ten minutes is a thousand values each."""
COLLINEAR, LEADING_VARIANCE, LEAST_LOADING = 0.9, 0.95, 0.5


class Lags(NamedTuple):
    """A model looks back over so many `cycles` of so many `periods`."""

    periods: int
    cycles: int

    @property
    def memory(self) -> int:
        return self.periods * self.cycles + 1


@dataclass(frozen=True, eq=False)
class GroupLoad:
    """The `kw` of some homes, the `shares` of their parts in it, and outer `conditions`.

    Periods are called hours, as they are in all but the paper's experiment. Hourly `conditions`
    run a day past `kw`. An origin is the position of the first unknown hour.
    """

    kw: np.ndarray
    shares: pd.DataFrame
    conditions: pd.DataFrame
    lags: Lags

    @classmethod
    def of(
        cls, hourly: pd.DataFrame, parts: pd.DataFrame, conditions: pd.DataFrame, lags: Lags
    ) -> "GroupLoad":
        """Add up the homes. Each column of `parts` groups them, as by building or floor."""
        whole = hourly.abs().sum(axis=1).replace(0, 1)
        shares = {
            f"latest share of {kind} {name}": hourly[homes].sum(axis=1) / whole
            for kind in parts
            for name, homes in hourly.columns.groupby(parts[kind].reindex(hourly.columns)).items()
            if pd.notna(name)
        }
        kw = hourly.sum(axis=1).to_numpy()
        return cls(kw, pd.DataFrame(shares, hourly.index), conditions, lags)

    def before(self, origins: np.ndarray) -> np.ndarray:
        return self.kw[origins[:, None] + np.arange(-self.lags.memory, 0)]

    def features(self, past: np.ndarray, origins: np.ndarray, lead: int = 0) -> pd.DataFrame:
        """Describe the hour `lead` after each origin, from the load in the hours `past`."""
        day = self.lags.periods
        last, same_hour, hour_before = past[:, -1], past[:, 1::day], past[:, :-1:day]
        steps = same_hour - hour_before
        lags = {
            "latest use": last,
            "latest step": last - past[:, -2],
            "step before": past[:, -2] - past[:, -3],
            "step a day ago": steps[:, -1],
            "step a week ago": steps[:, 0],
            "usual step at this hour": steps.mean(axis=1),
            "gap to a day ago": same_hour[:, -1] - last,
            "gap to a week ago": same_hour[:, 0] - last,
            "gap to the usual at this hour": same_hour.mean(axis=1) - last,
            "gap to the last day's mean": past[:, -day:].mean(axis=1) - last,
            "latest use above the usual": last - hour_before.mean(axis=1),
        }
        # Past the first hour the parts' latest use is unknown, so that of a day earlier stands in.
        shares = self.shares.iloc[origins + lead - 1 - (day if lead else 0)]
        tables = [pd.DataFrame(lags), self.conditions.iloc[origins + lead], shares]
        return pd.concat([table.reset_index(drop=True) for table in tables], axis=1)

    def examples(self, hours: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Return features, and each hour's step from the last: trees cannot extrapolate a level."""
        features = [self.features(self.before(at), at).to_numpy(float) for at in _blocks(hours)]
        return np.concatenate(features), self.kw[hours] - self.kw[hours - 1]

    def one_ahead(
        self, predict: Callable[[np.ndarray], np.ndarray], origins: np.ndarray
    ) -> np.ndarray:
        return np.concatenate([self.iterate(predict, at, 1)[:, 0] for at in _blocks(origins)])

    def iterate(
        self, predict: Callable[[np.ndarray], np.ndarray], origins: np.ndarray, hours: int = DAY
    ) -> np.ndarray:
        """Forecast `hours` from each origin, feeding each forecast to the next."""
        past = self.before(origins)
        floor = np.minimum.accumulate(np.minimum(self.kw, 0))[origins - 1]
        for lead in range(hours):
            step = predict(self.features(past, origins, lead).to_numpy(float))
            kw = past[:, -1] + step
            past = np.column_stack([past[:, 1:], np.where(floor < 0, kw, kw.clip(0))])
        return past[:, -hours:]


def _blocks(origins: np.ndarray) -> list[np.ndarray]:
    return np.split(origins, range(BLOCK, len(origins), BLOCK))


def calendar(hours: pd.DatetimeIndex, days_off: np.ndarray, dates: bool) -> pd.DataFrame:
    """Describe the hours. `dates` tell a model little until it has seen a year."""
    columns = {"hour": hours.hour, "day of the week": hours.day_of_week, "day off": days_off}
    if dates:
        columns |= {"year": hours.year, "month": hours.month, "day": hours.day}
    return pd.DataFrame({name: np.asarray(v, float) for name, v in columns.items()}, hours)


def screen_weather(training: pd.DataFrame) -> pd.DataFrame:
    """Judge each variable by its correlation with earlier ones and its part in the leading PCs."""
    usable = training.loc[:, (training.notna().mean() >= 0.5) & (training.nunique() > 1)]
    if usable.empty:
        raise InputError(
            f"The weather covers under half of the training part, {training.index[0].date()} to "
            f"{training.index[-1].date()}. Give weather for those days, or leave --weather out."
        )
    correlation = usable.corr().fillna(0)
    variances, axes = (part[..., ::-1] for part in np.linalg.eigh(correlation))
    leading = np.cumsum(variances) - variances < LEADING_VARIANCE * variances.sum()
    loading = pd.Series(np.square(axes[:, leading]) @ variances[leading], usable.columns)
    reasons: dict[str, str] = {}
    for name in training:
        twins = [k for k in usable if reasons.get(k) == "" and name in usable]
        twins = [k for k in twins if abs(correlation.loc[k, name]) > COLLINEAR]
        if name not in usable:
            reasons[name] = "mostly unknown, or constant"
        elif twins:
            reasons[name] = f"repeats {twins[0]}"
        else:
            reasons[name] = "" if loading[name] >= LEAST_LOADING else "not in the leading PCs"
    table = pd.DataFrame({"reason": pd.Series(reasons), "loading": loading}, training.columns)
    return table.assign(kept=table["reason"] == "").rename_axis("variable").reset_index()


def complete_weather(weather: pd.DataFrame, split: int) -> pd.DataFrame:
    """Give an unknown hour the last value known at that time of day, or the training median."""
    carried = weather.groupby(np.arange(len(weather)) % DAY).ffill()
    return carried.fillna(weather.iloc[:split].median()).add_prefix("weather: ")
