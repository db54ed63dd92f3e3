"""The forecast of the zones and of the area, from that of their meters."""

from typing import NamedTuple

import numpy as np
import pandas as pd

from geoload.core.blocks import meters_per_block
from geoload.core.errors import count
from geoload.core.findings import Finding
from geoload.core.quantities import quantity
from geoload.forecast.group_forecasts import PAST_DAYS, GroupSums
from geoload.forecast.interface import Prediction
from geoload.forecast.outlook import Outlook
from geoload.forecast.peaks import Peaks, peaks_of
from geoload.forecast.predictions import MeterForecasts

AREA = "all"


class Sums(NamedTuple):
    """The forecasts of the `zones` and the `area`, their `peaks`, and what they hold and lack."""

    zones: pd.DataFrame
    area: pd.DataFrame
    peaks: pd.DataFrame
    notes: list[Finding]


def zones_and_area(outlook: Outlook, weeks: MeterForecasts) -> Sums:
    account, members = outlook.history.account, outlook.history.members
    counted = weeks.meter_ids.intersection(account.current, sort=False)
    zones = members.reindex(counted).dropna().convert_dtypes().rename("zone")
    names = pd.Index(pd.factorize(zones, sort=True)[1], None if len(zones) else int, name="zone")
    loads, tops = _totals(outlook, pd.Series(AREA, counted), zones, weeks)
    (area, by_zone), (area_peaks, zone_peaks) = (
        np.split(one, [1], axis=1) for one in (loads, tops)
    )
    whole = pd.Index([AREA], dtype="str")
    outside_kwh, unread = (area[0].sum() - by_zone[0].sum()) / outlook.horizon.per_hour, 0
    if len(zones):
        more = account.for_unread(members) - 1
        shares = more[names].to_numpy(float)
        added = (shares @ by_zone)[:, None]
        area_peaks += (area + added)[0].max() - area[0].max()
        area += added
        by_zone *= 1 + shares[:, None]
        zone_peaks *= 1 + shares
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
    peaks = [peak_table("area", whole, area_peaks), peak_table("zone", names, zone_peaks)]
    return Sums(
        long_table(names, outlook.times, Prediction(*by_zone)),
        long_table(whole.rename("area"), outlook.times, Prediction(*area)).drop(columns="area"),
        pd.concat(peaks),
        [Finding(code, text.format(count(n, "meter")), meters=n) for code, n, text in notes if n],
    )


def _totals(
    outlook: Outlook, area: pd.Series, zones: pd.Series, weeks: MeterForecasts
) -> tuple[np.ndarray, np.ndarray]:
    """Return the loads (4, groups, intervals) and peaks (3, groups) of the area, then the zones."""
    size = meters_per_block(PAST_DAYS * 24 * outlook.horizon.per_hour)
    batches = [some for _, some in zones.groupby(pd.factorize(zones, sort=True)[0] // size)]
    loads, peaks = [], []
    for groupings in [area, *batches[:1]], *([some] for some in batches[1:]):
        for totals in GroupSums.calibrate(outlook, groupings):
            loads.append(totals.forecast(weeks.only(totals.group.index)))
            peaks.append(peaks_of(loads[-1], totals.recent))
    return np.concatenate(loads, axis=1), np.concatenate(peaks, axis=1, dtype=float)


def long_table(keys: pd.Index, times: pd.DatetimeIndex, week: Prediction) -> pd.DataFrame:
    """Give each key and interval a row."""
    labels = {
        keys.name: keys.repeat(len(times)),
        "timestamp": times[np.tile(np.arange(len(times), dtype=np.uint16), len(keys))],
    }
    return pd.DataFrame(
        labels | {name: kw.ravel() for name, kw in week._asdict().items()}, copy=False
    )


def peak_table(kind: str, keys: pd.Index, peaks: Peaks | np.ndarray) -> pd.DataFrame:
    """Give each key a row."""
    table = pd.DataFrame(np.asarray(peaks, np.float32).T, columns=Peaks._fields)
    return table.assign(kind=kind, key=keys.astype("str"))[["kind", "key", *Peaks._fields]]
