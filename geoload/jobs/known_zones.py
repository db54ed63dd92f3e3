"""Zones as a forecast needs them: today's, and those that could have been drawn earlier."""

import os
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Any, Self

import geopandas as gpd
import numpy as np
import pandas as pd

from geoload.core import progress
from geoload.core.crs import at_one_point
from geoload.core.errors import InputError
from geoload.core.findings import Finding
from geoload.core.ids import is_among, one_to_one
from geoload.core.readings import Readings
from geoload.io.formats.district_layers import alike_names
from geoload.io.results.files import read_layer
from geoload.io.results.folder import read_summary
from geoload.jobs.base_result import Result
from geoload.jobs.edited_zones import check_agree, check_is_result, check_unedited
from geoload.jobs.inputs import Loaded, load
from geoload.jobs.options import ZonesInput
from geoload.jobs.read_as import ReadAs
from geoload.jobs.shared_options import WithReadings
from geoload.jobs.zone_names import names_of
from geoload.jobs.zones.district_zones import numbered, outside_districts
from geoload.jobs.zones.districts import Districts
from geoload.jobs.zones.result import ZoneStudy
from geoload.jobs.zones.settings import ZoneRecipe
from geoload.jobs.zones.workflow import Typed, draw_zones, find_types
from geoload.jobs.zones.zone_layers import Zones
from geoload.prepare import Repaired

NO_ZONE = Finding("no_zone", "in no zone")
GIVEN_TYPES = Finding(
    "given_types",
    "The types were given as labels, which may know the held-out weeks. So those weeks are tested "
    "without zone neighbours.",
)


@dataclass(frozen=True, eq=False)
class KnownZones:
    """The `meters` and `areas` of zones, and what it takes to draw them again.

    `neighbours` holds the `network`, `graph` or `mesh` that they followed, for `find_zones`.
    `period` is the start and the end of their readings, where that is known.
    """

    meters: gpd.GeoDataFrame
    areas: gpd.GeoDataFrame
    barriers: gpd.GeoDataFrame
    recipe: ZoneRecipe | None
    read_as: ReadAs | None
    period: tuple[pd.Timestamp, ...] = ()
    neighbours: dict[str, Any] = field(default_factory=dict)
    notes: list[Finding] = field(default_factory=list)

    @classmethod
    def of(cls, source: ZonesInput) -> Self:
        """Take a result folder, zones, or a result that has some."""
        if isinstance(source, str | os.PathLike):
            return cls._read(os.fspath(source))
        zones = source if isinstance(source, Zones) else getattr(source, "zones", None)
        period: tuple[pd.Timestamp, ...] = ()
        if isinstance(source, Result):
            if not isinstance(zones, Zones) and (known := source.part(cls)):
                return replace(known, notes=[])
            if repaired := source.part(Repaired):
                period = repaired.readings.times[0], repaired.readings.end
        if not isinstance(zones, Zones):
            raise InputError(
                f"This {type(source).__name__} has no zones. Give the result of run_zones, run "
                "or find_zones, or its folder."
            )
        check_agree(zones.zones, zones.meters)
        meters = _with_around(zones.meters.set_axis(zones.meters.index.astype("str")), zones.zones)
        near = {"network": zones.network, "graph": zones.given_graph, "mesh": zones.mesh}
        return cls(meters, zones.zones, zones.barriers, zones.recipe, zones.read_as, period, near)

    @classmethod
    def of_districts(cls, districts: Districts, meters: gpd.GeoDataFrame) -> Self:
        """Take districts as they are, without the work of finding types. `load` fills them."""
        meters, areas = numbered(districts, districts.of_meter, meters[["geometry"]])
        notes = [*outside_districts(districts.excluded), *alike_names(districts.names)]
        meters = _with_around(meters.assign(zone=pd.NA).astype({"zone": "Int64"}), areas)
        barriers = areas[["geometry"]].iloc[:0]
        return cls(meters, areas, barriers, None, None, notes=[*notes, *districts.notes])

    @classmethod
    def _read(cls, folder: str) -> Self:
        check_is_result(folder)
        summary, areas = read_summary(folder), read_layer(folder, "zones")
        meters = read_layer(folder, "meters")
        check_unedited(folder, summary, meters)
        check_agree(areas, meters)
        meters = meters.set_index("meter_id")
        meters = meters.astype(
            dict.fromkeys(meters.columns.intersection(["zone", "in_zone"]), "Int64")
        )
        # Results of 0.1.0 name no scaling.
        recipe, made = summary.get("zone_recipe"), {"scaling": "range"}
        return cls(
            _with_around(meters, areas),
            areas,
            read_layer(folder, "barriers"),
            ZoneRecipe(**made | recipe | {"sweep": summary["settings"]["sweep"]})
            if recipe
            else None,
            ReadAs.from_summary(summary) if recipe else None,
            tuple(pd.Timestamp(summary[key]) for key in ("start", "end") if key in summary),
            {"network": read_layer(folder, "network")} if summary.get("zone_network") else {},
        )

    @property
    def names(self) -> Mapping[int, str]:
        """The name of each zone, where they are the user's districts."""
        return names_of(self.areas)

    def check_placed(self, job: str) -> None:
        """Refuse districts that have no map, for a `job` that needs one."""
        if self.meters.geometry.isna().all():
            raise InputError(
                f"`geoload {job}` needs the meters' places, and these districts have none. Add "
                "lon and lat to the meters, and run `geoload zones` again."
            )

    def check_drawn(self) -> None:
        """Refuse districts, for a job that draws the zones again."""
        if self.names:
            raise InputError(
                "These zones are your own districts, which no readings can redraw. Give a result "
                "that was made without --districts."
            )

    def load(self, settings: WithReadings, chosen: pd.Index | None = None) -> tuple[Self, Loaded]:
        """Read readings as those of the zones were, and give the zones the ids that are read."""
        loaded = load(settings, self.meters, self.read_as, chosen)
        meters = (_in_districts if self.names else _handed_over)(
            self.meters, loaded.raw, loaded.read_as
        )
        return replace(self, meters=meters, read_as=loaded.read_as), loaded

    def cleaned(self, settings: WithReadings, until: float) -> tuple[Self, Repaired]:
        """`load` the readings and repair them, which takes the progress up to `until`."""
        with progress.stage("Reading", 0, 0.75 * until):
            known, loaded = self.load(settings)
        with progress.stage("Cleaning readings", 0.75 * until, until):
            return known, loaded.repaired()

    def retype(self, repaired: Repaired) -> Typed:
        """Do the part of `redraw` that touches no geometry, and so may run beside others."""
        assert self.recipe is not None
        return find_types(repaired, self._with_shops(), self.recipe)

    def redraw(self, repaired: Repaired, typed: Typed | None = None) -> ZoneStudy:
        """Follow the recipe on other readings, with the same map, grid and limits."""
        assert self.recipe is not None
        options = {"holdout": False, "test_zones": False, "details": False, **self.neighbours}
        meters = self._with_shops()
        return draw_zones(repaired, meters, [self.barriers], self.recipe, typed, **options)

    def _with_shops(self) -> gpd.GeoDataFrame:
        return self.meters.assign(commercial=self.meters.get("commercial", False))

    def blind_to(self, origin: pd.Timestamp) -> gpd.GeoDataFrame | None:
        """Return the meters with what owes nothing to readings after `origin`.

        None where the zones have to be drawn again for that.
        """
        if self.names:  # The user drew them, but the types know later readings.
            return self.meters.assign(type=pd.NA)
        if self.recipe is None:
            self.notes.append(GIVEN_TYPES)
            return self.meters.assign(around=pd.NA)
        if self.period and self.period[-1].tz_localize(None) <= origin.tz_localize(None):
            return self.meters
        return None

    def redrawn(self, repaired: Repaired) -> gpd.GeoDataFrame | None:
        """Return the meters with the zones of earlier readings, or None with a note on why not."""
        try:
            study = self.redraw(repaired)
        except InputError as error:
            origin = repaired.readings.end
            text = f"The week from {origin:%Y-%m-%d} is tested without zones. {error}"
            self.notes.append(Finding("tested_without_zones", text, week=origin))
            return None
        return _with_around(study.zones.meters, study.zones.zones)


def zone_at(points: gpd.GeoSeries, areas: gpd.GeoDataFrame) -> pd.Series:
    """Return the zone that each point lies in, or null. On a border, the lower number wins."""
    point, area = areas.sindex.query(points.to_crs(areas.crs).array, predicate="intersects")
    found = pd.Series(areas["zone"].to_numpy()[area], point).groupby(level=0).min()
    return found.astype("Int64").reindex(range(len(points))).set_axis(points.index)


def _with_around(meters: gpd.GeoDataFrame, areas: gpd.GeoDataFrame) -> gpd.GeoDataFrame:
    """Add the zone that each home lies in, also if it is too new to have a type and a zone."""
    if names_of(areas):
        return meters.assign(around=meters["in_zone"])
    outside = meters[meters["zone"].isna() & np.logical_not(meters.get("commercial", False))]
    return meters.assign(around=meters["zone"].fillna(zone_at(outside.geometry, areas)))


def _in_districts(meters: gpd.GeoDataFrame, raw: Readings, read_as: ReadAs) -> gpd.GeoDataFrame:
    """Count each meter that is read now in its district, and none that is replaced or excluded."""
    replaced = [meter for meter, fault in raw.faults.items() if fault.code == "replaced"]
    gone = is_among(meters.index, pd.Index([*read_as.excluded, *replaced], dtype="str"))
    read = is_among(meters.index, raw.meter_ids.difference([*raw.faults]))
    around = meters["around"].mask(gone)
    return meters.assign(zone=around.where(read | meters["zone"].notna()), around=around)


def _handed_over(meters: gpd.GeoDataFrame, raw: Readings, read_as: ReadAs) -> gpd.GeoDataFrame:
    """Pass a zoned meter that is not read on to one at its point that is read and has no zone.

    Its zone then survives a swap, whether the zones were drawn before or after it.
    """
    meters, labels = meters.copy(), meters.columns.intersection(["zone", "type", "around"])
    meters.loc[meters.index.intersection(read_as.excluded), labels] = pd.NA
    read = is_among(meters.index, raw.meter_ids.difference([*raw.faults]))
    zoned, homes = meters["zone"].notna(), np.logical_not(meters.get("commercial", False))
    near = at_one_point(meters.geometry[zoned & ~read], meters.geometry[~zoned & read & homes])
    heirs = one_to_one(near.sort_values("metres", kind="stable"))
    for label in labels:
        meters.loc[heirs, label] = meters.loc[heirs.index, label].array
    meters.loc[heirs.index, labels] = pd.NA
    return meters
