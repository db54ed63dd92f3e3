"""The readings and the zones as they were known before each held-out week."""

from dataclasses import dataclass, field

import geopandas as gpd
import pandas as pd

from geoload.core.ids import is_among
from geoload.core.memory import release_memory
from geoload.core.readings import Readings
from geoload.forecast import History, Plan
from geoload.forecast.stale_meters import NEIGHBOURS
from geoload.jobs.known_zones import KnownZones
from geoload.prepare import Repaired, repair

PAST_METERS = 30_000
"""A larger city's past is a sample of so many meters. Its models learn from far fewer."""


@dataclass(eq=False)
class Past:
    """Gives the `History` at one origin after another, the earliest first.

    Zones that know later readings are drawn again only once. Nobody redraws them each week, and a
    zone's scores can then be added up over the weeks.
    """

    today: Repaired
    known: KnownZones | None
    plan: Plan
    _redrawn: gpd.GeoDataFrame | None = field(default=None, init=False)

    def __call__(self, origin: pd.Timestamp) -> History:
        raw, whole = self.today.raw.between(end=origin), None
        meters = self.known.blind_to(origin) if self.known else None
        if self.known and meters is None:
            if self._redrawn is None:
                whole = self._repair(raw)
                self._redrawn = self.known.redrawn(whole)
            meters = self._redrawn
        if len(sample := self._sample(meters)) < len(raw.meter_ids):
            meters = None if meters is None else meters[is_among(meters.index, sample)]
        then = whole or self._repair(raw.select(sample))
        release_memory(len(raw.meter_ids))
        return History(then.readings.select(sample).packed(), meters)

    def _repair(self, raw: Readings) -> Repaired:
        return repair(raw, scored=False, earlier=self.today.estimates)

    def _sample(self, meters: gpd.GeoDataFrame | None) -> pd.Index:
        """Take the meters that are tested, and enough others for each zone to have a mean load."""
        order = self.plan.sample(self.today.raw.meter_ids)
        sample = order[: max(PAST_METERS, self.plan.test_meters or 0)]
        if meters is None:
            return sample
        zones = meters["around"].reindex(order).dropna()
        return sample.union(zones.groupby(zones).head(NEIGHBOURS).index)
