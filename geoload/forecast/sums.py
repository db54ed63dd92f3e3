"""The forecast of the zones and of the area, from that of their meters."""

import numpy as np
import pandas as pd

from geoload.core.errors import count
from geoload.core.findings import Finding
from geoload.core.quantities import quantity
from geoload.core.readings import WEEK_HOURS
from geoload.forecast.group_forecasts import GroupSums
from geoload.forecast.history import History
from geoload.forecast.interface import Prediction
from geoload.forecast.predictions import MeterForecasts

COLUMNS = list(Prediction._fields)


def zones_and_area(
    history: History, weeks: MeterForecasts
) -> tuple[pd.DataFrame, pd.DataFrame, list[Finding]]:
    """Return both forecasts, and notes on what they hold and lack."""
    account, members = history.account, history.members
    counted = weeks.meter_ids.intersection(account.current, sort=False)
    zones = members.reindex(counted).dropna().convert_dtypes().rename("zone")
    by_zone = _total(history, zones, weeks)
    area = _total(history, pd.Series(0, counted, name="area"), weeks).drop(columns="area")
    outside_kwh, unread = area["kw"].sum() - by_zone["kw"].sum(), 0
    if len(zones):
        more = account.for_unread(members) - 1
        added = by_zone[COLUMNS].mul(by_zone["zone"].map(more).to_numpy(float), axis=0)
        by_zone[COLUMNS] += added
        area[COLUMNS] += added.groupby(added.index % WEEK_HOURS).sum()
        unread = len(members.index[members.map(more) > 0].difference(account.service.index))
    notes = [
        (
            "unread_members",
            unread,
            "The sums count {} that the readings lack as their zone's mean.",
        ),
        (
            "members_left_out",
            len(members) - len(zones) - unread,
            "The zones' sums leave out {} without a forecast.",
        ),
        (
            "outside_zones",
            len(zones) and len(counted) - len(zones),
            f"The area's total includes {quantity(outside_kwh, 'Wh')} of {{}} in no zone's sum. "
            "A new meter joins its zone when the zones are next drawn.",
        ),
        (
            "unmapped_swaps",
            len(weeks.meter_ids) - len(counted),
            "The map lacks {} that began as one on the map stopped. The sums count the old id in "
            "its place; add the new ids to the map.",
        ),
    ]
    told = [Finding(code, text.format(count(n, "meter")), meters=n) for code, n, text in notes if n]
    return by_zone, area, told


def _total(history: History, groups: pd.Series, weeks: MeterForecasts) -> pd.DataFrame:
    if groups.empty:
        nothing = Prediction(*np.empty((4, 0, WEEK_HOURS)))
        return long_table(pd.Index([], dtype=int, name=groups.name), history.next_week, nothing)
    totals = GroupSums.calibrate(history, groups)
    summed = totals.around(totals.add_up((meter_ids, week.kw) for meter_ids, week in weeks))
    return long_table(totals.names, history.next_week, summed)


def long_table(keys: pd.Index, times: pd.DatetimeIndex, week: Prediction) -> pd.DataFrame:
    """Give each key and hour a row."""
    labels = {
        keys.name: keys.repeat(WEEK_HOURS),
        "timestamp": times[np.tile(np.arange(WEEK_HOURS, dtype=np.uint8), len(keys))],
    }
    return pd.DataFrame(
        labels | {name: kw.ravel() for name, kw in week._asdict().items()}, copy=False
    )
