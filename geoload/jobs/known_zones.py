"""Zones as a forecast needs them: today's, and those that could have been drawn earlier."""

from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, Self

import geopandas as gpd
import numpy as np
import pandas as pd

from geoload.core.crs import sites_of
from geoload.core.errors import InputError
from geoload.core.ids import is_among
from geoload.core.readings import Readings
from geoload.io.results.files import read_layer
from geoload.io.results.folder import read_summary
from geoload.jobs.inputs import Loaded, load
from geoload.jobs.options import ZonesInput
from geoload.jobs.read_as import ReadAs
from geoload.jobs.shared_options import WithReadings
from geoload.jobs.zones.result import ZoneStudy
from geoload.jobs.zones.settings import ZoneRecipe
from geoload.jobs.zones.workflow import draw_zones
from geoload.jobs.zones.zone_layers import Zones
from geoload.prepare import Repaired


@dataclass(frozen=True, eq=False)
class KnownZones:
    """The `meters` and `areas` of zones, and what it takes to draw them again.

    `neighbours` holds the `network` or the `graph` that they followed, as `find_zones` takes it.
    """

    meters: gpd.GeoDataFrame
    areas: gpd.GeoDataFrame
    barriers: gpd.GeoDataFrame
    recipe: ZoneRecipe | None
    read_as: ReadAs | None
    learnt_until: pd.Timestamp | None = None
    neighbours: dict[str, Any] = field(default_factory=dict)
    notes: list[str] = field(default_factory=list)

    @classmethod
    def of(cls, source: ZonesInput) -> Self:
        """Take a result folder, zones, or a result that has some."""
        if not isinstance(source, str | Path):
            zones = source if isinstance(source, Zones) else getattr(source, "zones", None)
            if not isinstance(zones, Zones):
                raise InputError(
                    f"This {type(source).__name__} has no zones. Give the result of run_zones, run "
                    "or find_zones, or its folder."
                )
            meters = zones.meters.set_axis(zones.meters.index.astype("str"))
            return cls(
                _with_around(meters, zones.zones),
                zones.zones,
                zones.barriers,
                zones.recipe,
                zones.read_as,
                neighbours={"network": zones.network, "graph": zones.given_graph},
            )
        summary, areas = read_summary(source), read_layer(source, "zones")
        meters = read_layer(source, "meters").set_index("meter_id").astype({"zone": "Int64"})
        recipe = summary.get("zone_recipe")
        return cls(
            _with_around(meters, areas),
            areas,
            read_layer(source, "barriers"),
            ZoneRecipe(**recipe | {"sweep": summary["settings"]["sweep"]}) if recipe else None,
            ReadAs.from_summary(summary) if recipe else None,
            pd.Timestamp(summary["end"]) if recipe else None,
            {"network": read_layer(source, "network")} if summary.get("zone_network") else {},
        )

    def load(self, settings: WithReadings) -> tuple[Self, Loaded]:
        """Read readings as those of the zones were, and give the zones the ids that are read."""
        loaded = load(settings, self.meters, self.read_as)
        meters = _handed_over(self.meters, loaded.raw, loaded.read_as)
        return replace(self, meters=meters, read_as=loaded.read_as), loaded

    def redraw(self, repaired: Repaired) -> ZoneStudy:
        """Follow the recipe on other readings, with the same map, grid and limits."""
        assert self.recipe is not None
        meters = self.meters.assign(commercial=self.meters.get("commercial", False))
        return draw_zones(
            repaired,
            meters,
            [self.barriers],
            self.recipe,
            holdout=False,
            test_zones=False,
            **self.neighbours,
        )

    def before(self, repaired: Repaired) -> gpd.GeoDataFrame | None:
        """Return the meters with zones that owe nothing to readings after `repaired`."""
        origin = repaired.readings.end
        if self.recipe is None:
            self.notes.append(
                "The types were given as labels, which may know the held-out weeks. So those "
                "weeks are tested without zone neighbours."
            )
            return self.meters.assign(around=pd.NA)
        if self.learnt_until and self.learnt_until.tz_localize(None) <= origin.tz_localize(None):
            return self.meters
        try:
            study = self.redraw(repaired)
        except InputError as error:
            self.notes.append(f"The week from {origin:%Y-%m-%d} is tested without zones. {error}")
            return None
        return _with_around(study.zones.meters, study.zones.zones)


def _with_around(meters: gpd.GeoDataFrame, areas: gpd.GeoDataFrame) -> gpd.GeoDataFrame:
    """Add the zone that each home lies in, also if it is too new to have a type and a zone."""
    outside = meters[meters["zone"].isna() & np.logical_not(meters.get("commercial", False))]
    point, area = areas.sindex.query(outside.geometry.array, predicate="intersects")
    found = pd.Series(areas["zone"].to_numpy()[area], outside.index[point]).groupby(level=0).min()
    return meters.assign(around=meters["zone"].fillna(found.astype("Int64")))


def _handed_over(meters: gpd.GeoDataFrame, raw: Readings, read_as: ReadAs) -> gpd.GeoDataFrame:
    """Pass a zoned meter that is not read on to one at its point that is read and has no zone.

    Its zone then survives a swap, whether the zones were drawn before or after it.
    """
    meters, labels = meters.copy(), meters.columns.intersection(["zone", "type", "around"])
    meters.loc[meters.index.intersection(read_as.excluded), labels] = pd.NA
    read = is_among(meters.index, raw.meter_ids.difference([*raw.faults]))
    zoned, homes = meters["zone"].notna(), np.logical_not(meters.get("commercial", False))
    if not (zoned & ~read).any():
        return meters
    site = sites_of(meters.geometry).rename("site")
    old, new = (
        some.rename_axis("id").reset_index().assign(turn=some.groupby(some).cumcount().array)
        for some in (site[zoned & ~read], site[~zoned & read & homes])
    )
    pairs = old.merge(new, on=["site", "turn"], suffixes=("_old", "_new"))
    for label in labels:
        meters.loc[pairs["id_new"], label] = meters.loc[pairs["id_old"], label].array
    meters.loc[pairs["id_old"], labels] = pd.NA
    return meters
