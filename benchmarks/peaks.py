"""Next week's peaks, and the intervals of sums, in every other week of three real sets.

The weeks between these, and gefcom2012 before July 2007, served to choose the methods.
"""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np
import pandas as pd

from benchmarks.measure import Figure
from benchmarks.real_sets import WITH_WEATHER, Case
from benchmarks.routine import Routine, days, wide
from geoload.core.readings import HOUR
from geoload.forecast import Forecast, Horizon
from geoload.forecast.horizon import WEEK

GEFCOM, SYDNEY = WITH_WEATHER
ROUTINES = (
    Routine(Case("iowa", {"unit": "kW"}, days("2017-02-13", "2017-12-24", 14), country="US")),
    Routine(replace(SYDNEY, first_days=days("2020-08-17", "2021-04-19", 14))),
    Routine(replace(GEFCOM, first_days=days("2007-07-16", "2008-06-22", 14))),
)
KINDS = {"meter": "Meters", "zone": "Zones", "area": "The area"}


def beside_truth(routine: Routine, forecast: Forecast, truth: pd.DataFrame) -> pd.DataFrame:
    """Return a row for each meter, zone and the area that was read in this week and the last."""
    times = pd.DatetimeIndex(forecast.area["timestamp"])
    kw = truth.loc[times[0] - WEEK : times[-1], forecast.meter_ids]
    # A member with a gap would leave its sums unknown, so its last values stand in.
    whole = kw.fillna(kw.shift(len(times))).fillna(kw.shift(-len(times))).fillna(0)
    loads = {"meter": kw, "area": whole.sum(axis=1).to_frame("all")}
    rows = {"meter": forecast.meters, "area": forecast.area.assign(area="all")}
    if routine.meters is not None:
        zones = routine.meters["zone"].dropna().astype("str")
        loads["zone"], rows["zone"] = whole.T.groupby(zones).sum().T, forecast.zones
    tables = []
    for kind, load in loads.items():
        real, key = load.loc[times], "meter_id" if kind == "meter" else kind
        low, high = (wide(rows[kind], key, name)[real.columns] for name in ("kw_p10", "kw_p90"))
        table = forecast.peaks_of(kind).assign(
            kind=kind,
            real=real.max(),
            last=load.drop(times).max(),
            within=((low <= real) & (real <= high)).sum() / real.count(),
        )
        tables.append(table.loc[load.columns[load.notna().mean() >= 0.95]])
    return pd.concat(tables).assign(novelty=novelty(routine, times[0]))


def novelty(routine: Routine, origin: pd.Timestamp) -> float:
    """Return how far the week's mean temperature lay from that of the three weeks before."""
    if routine.weather is None:
        return np.nan
    degrees = routine.weather.hourly.iloc[:, 0]
    return abs(degrees[origin : origin + WEEK].mean() - degrees[origin - 3 * WEEK : origin].mean())


def column(routine: Routine) -> dict[str, str]:
    truth = routine.published(HOUR)
    weeks = pd.concat(beside_truth(routine, one, truth) for one in routine.forecasts(Horizon()))
    cells = {}
    for kind, rows in weeks.groupby("kind"):
        name, real = KINDS[kind], rows["real"]
        ratio = (rows["peak_p50"] - real).abs().sum() / (rows["last"] - real).abs().sum()
        unusual = rows[rows["novelty"] >= weeks["novelty"].quantile(0.75)]
        cells[f"{name}: error of `peak_p50`; last week's peak is 1"] = f"{ratio:.2f}"
        cells[f"{name}: peaks up to `peak_p90`"] = f"{(real <= rows['peak_p90']).mean():.0%}"
        cells[f"{name}: hours within p10 to p90"] = f"{rows['within'].mean():.0%}"
        if len(unusual):
            what = f"{name}: the same in the quarter of weeks whose temperature changed most"
            cells[what] = f"{unusual['within'].mean():.0%}"
    return cells


def figures() -> Iterator[Figure]:
    columns = [column(routine) for routine in ROUTINES]
    for name in KINDS.values():
        for what in (what for what in columns[1] if what.startswith(name)):
            yield Figure(what, *(one.get(what, "") for one in columns))
