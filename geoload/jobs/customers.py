"""The mean week of each customer, for the jobs that ask about single ones."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property

import geopandas as gpd
import pandas as pd

from geoload.core import progress
from geoload.core.errors import InputError
from geoload.core.excluded import first_reasons
from geoload.core.readings import Readings
from geoload.jobs.inputs import unmatched
from geoload.jobs.known_zones import KnownZones
from geoload.jobs.own_columns import own_columns, with_own_columns
from geoload.jobs.zone_names import named
from geoload.prepare import Repaired, screen
from geoload.report import Picture
from geoload.report.maps import kinds_map


@dataclass(frozen=True, eq=False, repr=False)
class Customers:
    """The `readings` of each meter that takes part, and why each other one does not."""

    known: KnownZones
    repaired: Repaired
    readings: Readings
    excluded: pd.DataFrame

    @cached_property
    def weeks_kw(self) -> pd.DataFrame:
        """Each one's mean week."""
        with progress.stage("Building mean weeks", 0.6, 0.7):
            return self.repaired.account.mean_weeks(self.readings)

    def located(self, table: pd.DataFrame) -> gpd.GeoDataFrame:
        """Give each meter of a table its point, and its zone's name."""
        table = named(table, self.known.names)
        return gpd.GeoDataFrame(table, geometry=self.known.meters.geometry.reindex(table.index))

    def files(self, name: str, layer: gpd.GeoDataFrame) -> dict[str, pd.DataFrame]:
        """Return the files of a layer of meters, with the columns of the user's own layer."""
        layer = with_own_columns(layer, own_columns(self.known.meters))
        layer.attrs = {"geometry_type": "Point"}
        return layer_and_table(name, layer)

    def map(
        self, points: gpd.GeoDataFrame, kinds: pd.Series, colours: Mapping[str, str], caption: str
    ) -> Picture | None:
        """Draw points by their kind over the zones, if there are any."""
        if self.known.areas.geometry.isna().all():
            return None
        areas = self.known.areas.dropna(subset=self.known.areas.geometry.name)
        figure = kinds_map(points, kinds, colours, areas, self.known.barriers)
        return Picture(figure, f"{caption} Points far from the zones are off the map.")


def customers_of(repaired: Repaired, known: KnownZones, unwanted: pd.DataFrame) -> Customers:
    readings = repaired.readings
    strangers = unmatched(readings.meter_ids, known.meters.index)
    with progress.stage("Checking each meter", 0.5, 0.6):
        cleaned = screen(repaired)
    excluded = first_reasons(strangers, cleaned.excluded, unwanted)
    kept = cleaned.readings.select(readings.meter_ids.difference(excluded["meter_id"]))
    if not len(kept.meter_ids):
        raise InputError(
            f"No meter is left to work with; most are: {excluded['reason'].mode()[0]}. "
            "Give a week or more of readings for the zones' meters."
        )
    return Customers(known, repaired, kept, excluded)


def layer_and_table(name: str, layer: gpd.GeoDataFrame) -> dict[str, pd.DataFrame]:
    """Return the files of a layer that people without a GIS want too."""
    return {f"{name}.gpkg": layer, f"{name}.csv": pd.DataFrame(layer.drop(columns="geometry"))}
